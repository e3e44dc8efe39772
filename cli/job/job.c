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
    *added = (variable){.name = name, .value = value, .outer = names->variables};
    added->value.text = arena_keep(&work->memory, strdup(value.text));
    work->parameters = names->variables = added;
    work->digest = digest_text(work->digest, added->value.text);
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
    return work->tasks || work->table || saves ||
           mistake(trouble, root, "the job has no `tasks` and saves nothing");
}

bool tasks_have(const node *tasks, const char *key)
{
    bool found = false;
    for (size_t i = 0; !found && i < node_count(tasks); i++) {
        const node *task = node_at(tasks, i);
        found = node_find(task, key) || tasks_have(node_get(task, "tasks"), key);
    }
    return found;
}

static void add_to_computation(job *work, const node *part)
{
    work->computation =
        part ? node_digest(work->computation, part) : digest_byte(work->computation, 0);
    mentions_add(&work->computed_from, part);
    mentions_add(&work->used, part);
}

static void find_computation(job *work)
{
    work->computation = DIGEST_START;
    add_to_computation(work, work->programs);
    add_to_computation(work, work->data);
    add_to_computation(work, work->tasks);
    const node *columns = node_get(work->table, "columns");
    for (size_t i = 0; i < node_count(columns); i++) {
        if (columns->entries[i].value->kind == NODE_MAP) {
            add_to_computation(work, columns->entries[i].value);
        }
    }
    mentions_add(&work->used, columns);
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
    work->table = node_get(root, "table");
    work->has_file_tasks = tasks_have(work->tasks, "load") || tasks_have(work->tasks, "save");
    work->has_loops = tasks_have(work->tasks, "repeat");
    work->digest = node_digest(DIGEST_START, root);
    find_computation(work);
    const node *parameters = node_get(root, "params");
    bool is_sweep = work->for_each && work->for_each->kind == NODE_MAP;
    return check_purpose(work, root, trouble) && check_count(parameters, "parameters", trouble) &&
           check_count(work->programs, "programs", trouble) &&
           check_count(is_sweep ? work->for_each : NULL, "keys in the sweep", trouble) &&
           check_count(node_get(work->table, "columns"), "columns", trouble) &&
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
    mentions_clear(&work->used);
    mentions_clear(&work->computed_from);
    arena_clear(&work->memory);
}

const node *program_file(const node *program)
{
    return program->kind == NODE_TEXT ? program : node_get(program, "file");
}
