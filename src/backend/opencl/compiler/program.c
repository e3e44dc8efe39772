/* Builds a program for all devices at once. */
#include "backend/opencl/compiler/internal.h"

/* OpenCL 2.0's CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE. */
enum { GLOBAL_VARIABLE_BYTES = 0x1185 };

static void fail_with_log(cwi_cl_device *device, cl_program program, const char *text, cl_int code,
                          cwi_error *error)
{
    size_t bytes = 0;
    (void)clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *raw = cwi_alloc(bytes + 1, 1);
    if (raw) {
        (void)clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, bytes, raw, NULL);
    }
    char *log = raw ? cwi_cl_translate_log(raw, text) : NULL;
    if (!log) {
        cwi_fail_memory(error);
    } else {
        cwi_fail(error, CW_ERROR_BUILD, "the compiler of '%s' rejected %s:\n%s", device->name.text,
                 code == CL_INVALID_BUILD_OPTIONS ? "the options" : "it",
                 *log ? log : cwi_cl_code_phrase(code).text);
    }
    free(log);
    free(raw);
}

cl_program cwi_cl_compile(cwi_cl_device *device, const cwi_cl_source *source, const char *before,
                          const char *after, cwi_error *error)
{
    char *text = cwi_format("%s%s#line 1 \"clweave\"\n%s", before, source->text, after);
    char *options = device->identity
                        ? cwi_format("%s -DCLWEAVE_BUILD=%u", source->options, device->identity)
                        : cwi_strdup(source->options);
    if (!text || !options) {
        free(options);
        free(text);
        cwi_fail_memory(error);
        return NULL;
    }
    cl_int code = CL_SUCCESS;
    cl_program program =
        clCreateProgramWithSource(device->context, 1, &(const char *){text}, NULL, &code);
    if (code == CL_SUCCESS) {
        code = clBuildProgram(program, 1, &device->id, options, NULL, NULL);
    }
    /* NVIDIA reports what its assembler rejects as an invalid binary. */
    if (code == CL_BUILD_PROGRAM_FAILURE || code == CL_INVALID_BUILD_OPTIONS ||
        code == CL_INVALID_BINARY) {
        fail_with_log(device, program, text, code, error);
    } else if (code != CL_SUCCESS) {
        cwi_cl_fail(error, code, cwi_phrase_of("'%s' could not build it", device->name.text).text);
    }
    free(options);
    free(text);
    if (code != CL_SUCCESS && program) {
        clReleaseProgram(program);
    }
    return code == CL_SUCCESS ? program : NULL;
}

static bool has_variables(cwi_cl_device *device, const cwi_cl_source *source, cl_program program)
{
    size_t bytes = 0;
    if (strstr(source->options, "-cl-std=CL2") || strstr(source->options, "-cl-std=CL3")) {
        (void)clGetProgramBuildInfo(program, device->id, GLOBAL_VARIABLE_BYTES, sizeof bytes,
                                    &bytes, NULL);
    }
    return bytes > 0;
}

static void build_for(cwi_cl_device *device, void *argument)
{
    cwi_cl_program *program = argument;
    cwi_cl_build *build = &program->builds[device->facts->position];
    if (atomic_load(&device->lost)) {
        cwi_fail(&build->failure, CW_ERROR_DEVICE_LOST, "'%s' was lost: %s", device->name.text,
                 device->loss.text);
        return;
    }
    build->program = cwi_cl_compile(device, &program->source, "", "", &build->failure);
    if (!build->program) {
        return;
    }
    build->has_variables = has_variables(device, &program->source, build->program);
    cl_int code = cwi_cl_read_signatures(device, build);
    if (code != CL_SUCCESS) {
        cwi_cl_fail(&build->failure, code,
                    cwi_phrase_of("'%s' did not describe its kernels", device->name.text).text);
        clReleaseProgram(build->program);
        build->program = NULL;
    }
}

/* One device of each model goes first, so that its twins find the result in the driver's cache. */
static void build_everywhere(cwi_cl_backend *backend, cwi_cl_program *program)
{
    cwi_device_set all = cwi_first_devices(backend->public.device_count);
    cwi_device_set twins = 0;
    for (unsigned position = 0; position < backend->public.device_count; position++) {
        for (unsigned earlier = 0; earlier < position; earlier++) {
            if (backend->facts[earlier].model == backend->facts[position].model &&
                !backend->devices[position].identity) {
                twins |= cwi_device_bit(position);
            }
        }
    }
    cwi_cl_each_device(backend, all & ~twins, build_for, program);
    cwi_cl_each_device(backend, twins, build_for, program);
    for (unsigned position = 0; position < backend->public.device_count; position++) {
        program->devices |= program->builds[position].program ? cwi_device_bit(position) : 0;
    }
}

static void explain_failures(cwi_cl_backend *backend, cwi_cl_program *program, const char *file,
                             cwi_error *error)
{
    const cwi_error *worst = NULL;
    for (unsigned position = 0; position < backend->public.device_count; position++) {
        const cwi_error *failure = &program->builds[position].failure;
        if (failure->status == CW_ERROR_NO_MEMORY) {
            cwi_fail_from(error, failure);
        } else if (failure->status != CW_OK && program->devices) {
            cwi_warn(&backend->log, "%s will not run on device %u: %s", file, position,
                     cwi_error_text(failure));
        }
        if (!worst || (worst->status != CW_ERROR_BUILD && failure->status == CW_ERROR_BUILD)) {
            worst = failure;
        }
    }
    if (!program->devices && worst) {
        cwi_fail(error, worst->status, "%s did not build: %s", file, cwi_error_text(worst));
    }
}

static bool add_name(cwi_cl_program *program, const char *name)
{
    for (size_t i = 0; i < program->names.count; i++) {
        if (strcmp(program->names.items[i], name) == 0) {
            return true;
        }
    }
    return CWI_PUSH(program->names, name);
}

static void list_kernels(cwi_cl_program *program, cwi_error *error)
{
    for (cwi_device_set set = program->devices; set; set &= set - 1) {
        const cwi_cl_build *build = &program->builds[cwi_lowest_device(set)];
        for (size_t i = 0; i < build->signature_count; i++) {
            if (!add_name(program, build->signatures[i].name)) {
                cwi_fail_memory(error);
            }
        }
    }
    program->facts = (cwi_program_facts){.fingerprint = program->source.fingerprint,
                                         .kernel_names = program->names.items,
                                         .kernel_count = program->names.count};
}

cwi_program_facts *cwi_cl_build_program(cwi_backend *backend, const cwi_source *source,
                                        cwi_error *error)
{
    cwi_cl_program *program =
        cwi_alloc(1, sizeof *program + backend->device_count * sizeof(cwi_cl_build));
    if (!program) {
        cwi_fail_memory(error);
        return NULL;
    }
    pthread_mutex_init(&program->typing, NULL);
    for (unsigned position = 0; position < backend->device_count; position++) {
        pthread_mutex_init(&program->builds[position].lock, NULL);
    }
    if (cwi_cl_prepare_source(source, &program->source, error) == CW_OK) {
        build_everywhere(cwi_cl_backend_of(backend), program);
        explain_failures(cwi_cl_backend_of(backend), program,
                         source->file ? source->file : "the source", error);
        list_kernels(program, error);
    }
    if (error->status != CW_OK) {
        cwi_cl_release_program(backend, &program->facts);
        return NULL;
    }
    return &program->facts;
}

static void release_build(cwi_cl_build *build)
{
    while (build->variants) {
        cwi_cl_variant *variant = build->variants;
        build->variants = variant->next;
        clReleaseProgram(variant->program);
        free(variant);
    }
    if (build->program) {
        clReleaseProgram(build->program);
    }
    cwi_cl_release_signatures(build);
    cwi_error_clear(&build->failure);
    pthread_mutex_destroy(&build->lock);
}

void cwi_cl_release_program(cwi_backend *backend, cwi_program_facts *facts)
{
    cwi_cl_program *program = CWI_CONTAINER(facts, cwi_cl_program, facts);
    for (unsigned position = 0; position < backend->device_count; position++) {
        const cwi_cl_quirks *quirks = &cwi_cl_backend_of(backend)->devices[position].quirks;
        cwi_cl_enter(quirks);
        release_build(&program->builds[position]);
        cwi_cl_leave(quirks);
    }
    cwi_cl_release_source(&program->source);
    pthread_mutex_destroy(&program->typing);
    free((void *)program->names.items);
    free(program);
}
