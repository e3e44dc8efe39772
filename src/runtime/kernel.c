/* Kernel handles. */
#include "base/hash.h"
#include "base/params.h"
#include "runtime/runtime.h"

#include <stdlib.h>

static void destroy_kernel(cwi_object *object)
{
    cw_kernel *kernel = (cw_kernel *)object;
    cwi_backend *backend = object->runtime->backend;
    if (kernel->facts) {
        backend->functions->release_kernel(backend, kernel->facts);
    }
    if (kernel->program) {
        cwi_release(&kernel->program->object);
    }
    cwi_error_clear(&object->error);
    free(kernel->name);
    free(kernel);
}

static cw_status find_program(cw_kernel *kernel, const cw_kernel_params *params)
{
    cwi_error *error = &kernel->object.error;
    if (!params->name) {
        return cwi_fail(error, CW_ERROR_INVALID, "a kernel needs a .name");
    }
    if ((params->program != NULL) == (params->file || params->source) ||
        (params->program && params->options)) {
        return cwi_fail(error, CW_ERROR_INVALID,
                        "kernel \"%s\" needs either a .program, or a .file or .source with any "
                        ".options%s",
                        params->name,
                        params->program || params->file || params->source
                            ? ""
                            : "; none was given, or there was no memory for the program");
    }
    if (params->program && params->program->object.runtime != kernel->object.runtime) {
        return cwi_fail(error, CW_ERROR_INVALID,
                        "the program of kernel \"%s\" belongs to another runtime", params->name);
    }
    if (params->program) {
        kernel->program = params->program;
        cwi_retain(&kernel->program->object);
    } else {
        kernel->program =
            cwi_program_share(kernel->object.runtime,
                              cw_program_params(.file = params->file, .source = params->source,
                                                .options = params->options));
    }
    kernel->name = cwi_strdup(params->name);
    return kernel->program && kernel->name ? cwi_fail_from(error, &kernel->program->object.error)
                                           : cwi_fail_memory(error);
}

static cw_status check_name(cw_kernel *kernel)
{
    const cw_program *program = kernel->program;
    cwi_phrase names = {"none"};
    for (size_t i = 0; i < program->facts->kernel_count; i++) {
        const char *name = program->facts->kernel_names[i];
        if (strcmp(name, kernel->name) == 0) {
            return CW_OK;
        }
        names = i ? cwi_phrase_of("%s, %s", names.text, name) : cwi_phrase_of("%s", name);
    }
    return cwi_fail(&kernel->object.error, CW_ERROR_INVALID, "%s has no kernel \"%s\"; it has %s",
                    *program->file ? program->file : "the source", kernel->name, names.text);
}

cw_kernel *cw_kernel_create(cw_runtime *runtime, const cw_kernel_params *params)
{
    cw_kernel *kernel = cwi_handle_create(runtime, sizeof *kernel, destroy_kernel);
    cw_kernel_params known;
    if (cw_kernel_status(kernel) == CW_OK &&
        cwi_read_params(&known, sizeof known, params, "cw_kernel_params", &kernel->object.error) ==
            CW_OK &&
        find_program(kernel, &known) == CW_OK && check_name(kernel) == CW_OK) {
        cwi_program_facts *program = kernel->program->facts;
        kernel->key = cwi_hash_text(program->fingerprint, kernel->name);
        kernel->facts = runtime->backend->functions->open_kernel(
            runtime->backend, program, kernel->name, &kernel->object.error);
    }
    if (kernel && kernel->facts) {
        kernel->code = cwi_kernel_code_of(kernel->program->code, kernel->name, kernel->facts);
        if (!kernel->code) {
            cwi_fail_memory(&kernel->object.error);
        }
    }
    return kernel;
}

void cw_kernel_release(cw_kernel *kernel)
{
    cwi_handle_release((cwi_object *)kernel);
}

cw_status cw_kernel_status(const cw_kernel *kernel)
{
    return cwi_handle_status((const cwi_object *)kernel);
}

const char *cw_kernel_error(const cw_kernel *kernel)
{
    return cwi_handle_error((const cwi_object *)kernel);
}

const cw_parameter *cw_kernel_parameter(const cw_kernel *kernel, size_t position)
{
    bool exists = kernel && kernel->facts && position < kernel->facts->parameter_count;
    return exists ? &kernel->facts->parameters[position] : NULL;
}
