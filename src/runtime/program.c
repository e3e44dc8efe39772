/* Program handles: reads their source and has it built. */
#include "base/params.h"
#include "runtime/runtime.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_SOURCE = 64 << 20 };

static void destroy_program(cwi_object *object)
{
    cw_program *program = (cw_program *)object;
    cw_runtime *runtime = object->runtime;
    if (program->shared) {
        uv_mutex_lock(&runtime->handles_lock);
        cwi_list_remove(&runtime->programs, &program->link);
        uv_mutex_unlock(&runtime->handles_lock);
    }
    cwi_program_code_destroy(program->code);
    if (program->facts) {
        runtime->backend->functions->release_program(runtime->backend, program->facts);
    }
    cwi_error_clear(&object->error);
    free(program->file);
    free(program->text);
    free(program->options);
    free(program);
}

static char *read_source(const char *path, cwi_error *error)
{
    CWI_ARRAY(char) text = {0};
    FILE *file = fopen(path, "rbe");
    bool has_room = true;
    while (file && !feof(file) && !ferror(file) && text.count <= LARGEST_SOURCE &&
           (has_room = CWI_RESERVE(text, BUFSIZ + 1))) {
        text.count += fread(text.items + text.count, 1, BUFSIZ, file);
        text.items[text.count] = '\0';
    }
    if (!file || ferror(file)) {
        char reason[128];
        cwi_fail(error, CW_ERROR_FILE, "cannot read the kernel file %s: %s", path,
                 strerror_r(errno, reason, sizeof reason));
    } else if (!has_room || !text.items) {
        cwi_fail_memory(error);
    } else if (strlen(text.items) < text.count) {
        cwi_fail(error, CW_ERROR_FILE,
                 "the kernel file %s has NUL bytes, so it is UTF-16 or not text; save it as UTF-8",
                 path);
    } else if (text.count > LARGEST_SOURCE) {
        cwi_fail(error, CW_ERROR_FILE, "the kernel file %s is larger than the limit of %s", path,
                 cwi_bytes_phrase(LARGEST_SOURCE).text);
    }
    if (file) {
        (void)fclose(file);
    }
    return text.items;
}

static cw_program *load(cw_runtime *runtime, const cw_program_params *params)
{
    cw_program *program = cwi_handle_create(runtime, sizeof *program, destroy_program);
    cwi_error *error = program ? &program->object.error : NULL;
    cw_program_params known;
    if (!program || error->status != CW_OK ||
        cwi_read_params(&known, sizeof known, params, "cw_program_params", error) != CW_OK) {
        return program;
    }
    if (!known.source && !known.file) {
        cwi_fail(error, CW_ERROR_INVALID, "a program needs a .file or a .source");
        return program;
    }
    program->text = known.source ? cwi_strdup(known.source) : read_source(known.file, error);
    program->file = cwi_strdup(known.file ? known.file : "");
    program->options = cwi_strdup(known.options ? known.options : "");
    if (!program->text || !program->file || !program->options) {
        cwi_fail_memory(error);
    }
    return program;
}

static void build(cw_program *program)
{
    static const char mark[] = "\xEF\xBB\xBF";
    cw_runtime *runtime = program->object.runtime;
    cwi_source source = {
        .text = program->text + (strncmp(program->text, mark, 3) == 0 ? 3 : 0),
        .file = *program->file ? program->file : NULL,
        .options = program->options,
        .listing = runtime->infers ? CWI_LISTING_WANTED : CWI_LISTING_SWITCHED_OFF,
        .cache = runtime->cache,
    };
    double start = cw_runtime_seconds(runtime);
    program->facts =
        runtime->backend->functions->build(runtime->backend, &source, &program->object.error);
    const cwi_program_facts *facts = program->facts;
    if (facts) {
        program->code =
            cwi_program_code_create(facts->listings, facts->listing_count, facts->unlisted);
    }
    if (facts && !program->code) {
        cwi_fail_memory(&program->object.error);
    }
    cw_trace_span(runtime, "build", source.file ? source.file : "source", start);
}

cw_program *cw_program_create(cw_runtime *runtime, const cw_program_params *params)
{
    cw_program *program = load(runtime, params);
    if (cw_program_status(program) == CW_OK) {
        build(program);
    }
    return program;
}

/* A program whose last reference has gone is still listed until it has been destroyed. */
static bool revive(cwi_object *object)
{
    size_t count = atomic_load(&object->references);
    while (count && !atomic_compare_exchange_weak(&object->references, &count, count + 1)) {
    }
    return count != 0;
}

static cw_program *find_twin(const cw_program *program)
{
    cw_runtime *runtime = program->object.runtime;
    cw_program *twin = NULL;
    uv_mutex_lock(&runtime->handles_lock);
    CWI_EACH(cw_program, other, runtime->programs, link) {
        if (strcmp(other->text, program->text) == 0 && strcmp(other->file, program->file) == 0 &&
            strcmp(other->options, program->options) == 0 && revive(&other->object)) {
            twin = other;
            break;
        }
    }
    uv_mutex_unlock(&runtime->handles_lock);
    return twin;
}

cw_program *cwi_program_share(cw_runtime *runtime, const cw_program_params *params)
{
    cw_program *program = load(runtime, params);
    if (program) {
        cwi_handle_withdraw(&program->object);
    }
    if (cw_program_status(program) != CW_OK) {
        return program;
    }
    cw_program *twin = find_twin(program);
    if (twin) {
        cwi_release(&program->object);
        return twin;
    }
    build(program);
    /* An included file may have changed by the time that the same text is asked for again. */
    program->shared = program->code && !strstr(program->text, "include");
    if (program->shared) {
        uv_mutex_lock(&runtime->handles_lock);
        cwi_list_append(&runtime->programs, &program->link);
        uv_mutex_unlock(&runtime->handles_lock);
    }
    return program;
}

void cw_program_release(cw_program *program)
{
    cwi_handle_release((cwi_object *)program);
}

cw_status cw_program_status(const cw_program *program)
{
    return cwi_handle_status((const cwi_object *)program);
}

const char *cw_program_error(const cw_program *program)
{
    return cwi_handle_error((const cwi_object *)program);
}

const char *cw_program_kernel_name(const cw_program *program, size_t position)
{
    bool exists = program && program->facts && position < program->facts->kernel_count;
    return exists ? program->facts->kernel_names[position] : NULL;
}

uint64_t cw_program_fingerprint(const cw_program *program)
{
    return program && program->facts ? program->facts->fingerprint : 0;
}
