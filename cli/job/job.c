/* Reads a job file, checks it and settles its parameters. */
#include "job/job.h"

#include "job/grammar.h"
#include "support/digest.h"
#include "support/limit.h"
#include "support/nearest.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The value that the last --set of `name` gives, or NULL. */
static const char *find_override(settings overrides, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = overrides.count; i-- > 0;) {
        if (strncmp(overrides.items[i], name, length) == 0 && overrides.items[i][length] == '=') {
            return overrides.items[i] + length + 1;
        }
    }
    return NULL;
}

static bool check_overrides(job *work, const node *parameters, settings overrides, problem *trouble)
{
    for (size_t i = 0; i < overrides.count; i++) {
        const char *text = overrides.items[i];
        nearest search = {.word = arena_keep(&work->memory, strndup(text, strcspn(text, "=")))};
        if (node_find(parameters, search.word)) {
            continue;
        }
        for (size_t j = 0; j < node_count(parameters); j++) {
            nearest_offer(&search, parameters->entries[j].key->text);
        }
        return fail(trouble, OUTCOME_MISTAKE, "--set %s: %s has no parameter \"%s\"%s", text,
                    work->path, search.word, nearest_hint(&search).text);
    }
    return true;
}

static bool add_parameter(job *work, scope *names, const node_entry *declared, settings overrides)
{
    const char *name = declared->key->text;
    expansion value = {.text = find_override(overrides, name), .is_from_caller = true};
    if (!check_new_name(names, declared->key, name)) {
        return false;
    }
    if (!value.text && declared->value->kind == NODE_NULL) {
        return mistake(names->trouble, declared->key,
                       "the parameter \"%s\" has no default; give --set %s=VALUE", name, name);
    }
    if (!value.text && !scope_expand(names, declared->value->text, NULL, &value)) {
        return locate(names->trouble, declared->value);
    }
    variable *added = arena_keep(&work->memory, allocate(1, sizeof *added));
    *added = (variable){
        .name = name,
        .text = arena_keep(&work->memory, strdup(value.text)),
        .is_from_caller = value.is_from_caller,
        .outer = names->variables,
    };
    work->parameters = names->variables = added;
    work->digest = digest_text(work->digest, added->text);
    return true;
}

static bool settle_parameters(job *work, const node *parameters, settings overrides,
                              problem *trouble)
{
    scope names = {.trouble = trouble};
    bool valid = check_overrides(work, parameters, overrides, trouble);
    for (size_t i = 0; valid && i < node_count(parameters); i++) {
        valid = add_parameter(work, &names, &parameters->entries[i], overrides);
        arena_clear(&names.scratch);
    }
    arena_clear(&names.scratch);
    return valid;
}

static bool check_count(const node *section, const char *what, problem *trouble)
{
    size_t count = node_count(section);
    return count <= LIMIT_NAMES ||
           mistake(trouble, section, "there are %zu %s; the limit is %d", count, what, LIMIT_NAMES);
}

/* Without `tasks` a job can still convert files; otherwise its end has probably been lost. */
static bool check_purpose(const job *work, const node *root, problem *trouble)
{
    bool saves = false;
    for (size_t i = 0; i < node_count(work->data); i++) {
        saves |= node_get(work->data->entries[i].value, "save") != NULL;
    }
    return work->tasks || saves ||
           mistake(trouble, root, "the job has no `tasks` and saves nothing");
}

bool job_parse(job *work, const char *path, const void *bytes, size_t size, settings overrides,
               problem *trouble)
{
    *work = (job){.path = path};
    const node *root = document_parse(path, bytes, size, &work->memory, trouble);
    if (!root || !grammar_check(root, trouble)) {
        return false;
    }
    work->for_each = node_get(root, "for_each");
    work->programs = node_get(root, "programs");
    work->data = node_get(root, "data");
    work->tasks = node_get(root, "tasks");
    work->digest = node_digest(DIGEST_START, root);
    const node *parameters = node_get(root, "params");
    bool is_sweep = work->for_each && work->for_each->kind == NODE_MAP;
    return check_purpose(work, root, trouble) && check_count(parameters, "parameters", trouble) &&
           check_count(work->programs, "programs", trouble) &&
           check_count(is_sweep ? work->for_each : NULL, "keys in the sweep", trouble) &&
           settle_parameters(work, parameters, overrides, trouble);
}

bool job_read(job *work, const char *path, settings overrides, problem *trouble)
{
    *work = (job){.path = path};
    char *bytes = allocate(LIMIT_JOB_BYTES + 1, 1);
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(bytes, 1, LIMIT_JOB_BYTES + 1, file) : 0;
    bool valid = false;
    if (!file || ferror(file)) {
        problem_record(trouble, OUTCOME_MISTAKE, "cannot read %s: %s", path, strerror(errno));
    } else if (size > LIMIT_JOB_BYTES) {
        problem_record(trouble, OUTCOME_MISTAKE, "%s is too large for a job; the limit is %s", path,
                       bytes_phrase(LIMIT_JOB_BYTES).text);
    } else {
        valid = job_parse(work, path, bytes, size, overrides, trouble);
    }
    if (file) {
        fclose(file);
    }
    free(bytes);
    return valid;
}

void job_clear(job *work)
{
    arena_clear(&work->memory);
}

const node *program_file(const node *program)
{
    return program->kind == NODE_TEXT ? program : node_get(program, "file");
}
