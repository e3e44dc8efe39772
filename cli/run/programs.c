/* The job's programs, each built once for all the items that need it. */
#include "run/programs.h"

#include "support/digest.h"
#include "support/nearest.h"
#include "support/path.h"

#include <stdlib.h>

struct program {
    const node *declared;
    const char *file;
    const char *options;
    const char *name; /* "" for a source that was given none */
    cw_program *built;
    cw_kernel **kernels; /* in the order of cw_program_kernel_name */
    size_t kernel_count;
    program *next;
};

static program *build(program_cache *cache, cw_runtime *runtime, const program *wanted)
{
    program *made = arena_keep(&cache->memory, allocate(1, sizeof *made));
    *made = (program){
        .declared = wanted->declared,
        .file = arena_keep(&cache->memory, strdup(wanted->file)),
        .options = arena_keep(&cache->memory, strdup(wanted->options)),
        .name = arena_keep(&cache->memory, strdup(wanted->name)),
        .next = cache->first,
    };
    cache->first = made;

    /* The compiler then names the lines of the job file. */
    const node *source = node_get(made->declared, "source");
    char *text =
        source ? text_format("#line %u\n%s", source->line + source->is_block, source->text) : NULL;
    made->built = cw_program_create(
        runtime, cw_program_params(.file = made->file, .source = text, .options = made->options));
    free(text);

    while (cw_program_kernel_name(made->built, made->kernel_count)) {
        made->kernel_count++;
    }
    made->kernels = arena_keep(&cache->memory, allocate(made->kernel_count, sizeof *made->kernels));
    for (size_t i = 0; i < made->kernel_count; i++) {
        const char *name = cw_program_kernel_name(made->built, i);
        made->kernels[i] =
            cw_kernel_create(runtime, cw_kernel_params(.name = name, .program = made->built));
    }
    return made;
}

static const program *find_or_build(program_cache *cache, cw_runtime *runtime,
                                    const program *wanted)
{
    pthread_mutex_lock(&cache->lock);
    const program *found = cache->first;
    while (found &&
           (found->declared != wanted->declared || strcmp(found->file, wanted->file) != 0 ||
            strcmp(found->options, wanted->options) != 0 ||
            strcmp(found->name, wanted->name) != 0)) {
        found = found->next;
    }
    found = found ? found : build(cache, runtime, wanted);
    pthread_mutex_unlock(&cache->lock);
    return found;
}

static bool read_program(scope *names, const node *declared, program *wanted)
{
    *wanted = (program){.declared = declared, .file = declared->file, .options = "", .name = ""};
    if (!value_path(names, program_file(declared), &wanted->file)) {
        return false;
    }
    if (program_file(declared)) {
        const char *name = path_name(wanted->file);
        wanted->name =
            arena_keep(&names->scratch, strndup(name, (size_t)(path_extension(name) - name)));
    }
    return value_text(names, node_get(declared, "options"), &wanted->options) &&
           value_text(names, node_get(declared, "name"), &wanted->name);
}

bool programs_find(program_cache *cache, cw_runtime *runtime, item *subject, program_set *set)
{
    const node *programs = subject->work->programs;
    *set = (program_set){.count = node_count(programs), .digest = DIGEST_START};
    set->items = arena_keep(&subject->memory, allocate(set->count, sizeof *set->items));
    for (size_t i = 0; i < set->count; i++) {
        program wanted;
        if (!read_program(&subject->names, node_at(programs, i), &wanted)) {
            return false;
        }
        set->items[i] = find_or_build(cache, runtime, &wanted);
        const cw_program *built = set->items[i]->built;
        cw_status status = cw_program_status(built);
        if (status != CW_OK) {
            fail_with_status(&subject->trouble, status == CW_ERROR_FILE ? CW_ERROR_BUILD : status,
                             cw_program_error(built));
            subject->trouble.of_job = true;
            return locate(&subject->trouble, wanted.declared);
        }
        set->digest = digest_number(set->digest, cw_program_fingerprint(built));
    }
    return true;
}

void programs_clear(program_cache *cache)
{
    arena_clear(&cache->memory);
    cache->first = NULL;
}

static cw_kernel *kernel_in(const program *each, const char *name)
{
    for (size_t i = 0; i < each->kernel_count; i++) {
        if (strcmp(cw_program_kernel_name(each->built, i), name) == 0) {
            return each->kernels[i];
        }
    }
    return NULL;
}

static bool has_name(const program *each, const char *name, const char *end)
{
    size_t length = (size_t)(end - name);
    return strlen(each->name) == length && strncmp(each->name, name, length) == 0;
}

static void refuse_unknown(const program_set *set, const char *name, problem *trouble)
{
    arena memory = {0};
    nearest search = {.word = name};
    for (size_t i = 0; i < set->count; i++) {
        const program *each = set->items[i];
        for (size_t j = 0; j < each->kernel_count; j++) {
            const char *kernel = cw_program_kernel_name(each->built, j);
            nearest_offer(&search, kernel);
            nearest_offer(&search, arena_keep(&memory, text_format("%s.%s", each->name, kernel)));
        }
    }
    problem_record(trouble, OUTCOME_MISTAKE, "there is no kernel \"%s\"%s", name,
                   set->count ? nearest_hint(&search).text : "; the job has no `programs`");
    arena_clear(&memory);
}

cw_kernel *programs_kernel(const program_set *set, const char *name, problem *trouble)
{
    const char *dot = strrchr(name, '.');
    const char *kernel_name = dot ? dot + 1 : name;
    const program *owner = NULL;
    for (size_t i = 0; i < set->count; i++) {
        const program *each = set->items[i];
        if ((dot && !has_name(each, name, dot)) || !kernel_in(each, kernel_name)) {
            continue;
        }
        if (owner) {
            problem_record(trouble, OUTCOME_MISTAKE,
                           "the kernel \"%s\" is in the programs of lines %u and %u; write "
                           "PROGRAM.%s, by a `name` key or file's stem that only one of them has",
                           name, owner->declared->line, each->declared->line, kernel_name);
            return NULL;
        }
        owner = each;
    }
    if (!owner) {
        refuse_unknown(set, name, trouble);
    }
    return owner ? kernel_in(owner, kernel_name) : NULL;
}

const node *programs_source(const program_set *set, const cw_kernel *kernel)
{
    for (size_t i = 0; i < set->count; i++) {
        for (size_t j = 0; j < set->items[i]->kernel_count; j++) {
            if (set->items[i]->kernels[j] == kernel) {
                return set->items[i]->declared;
            }
        }
    }
    return NULL;
}
