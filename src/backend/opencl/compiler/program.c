/* Builds a program for all devices at once. */
#include "backend/opencl/compiler/internal.h"

/* OpenCL 2.0's CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE. */
enum { GLOBAL_VARIABLE_BYTES = 0x1185 };

/* Where the driver counts no bytes there are none, but it may count more than variables. */
static bool has_variables(const cwi_cl_build *build)
{
    const char *options = build->source.options;
    size_t bytes = 0;
    if (strstr(options, "-cl-std=CL2") || strstr(options, "-cl-std=CL3") ||
        strcasestr(options, "-cl-std=CLC++")) {
        (void)clGetProgramBuildInfo(build->program, build->device->id, GLOBAL_VARIABLE_BYTES,
                                    sizeof bytes, &bytes, NULL);
    }
    return bytes > 0 && cwi_cl_may_have_variables(&build->source);
}

static void compile(cwi_cl_build *build, cwi_cl_lister *lister)
{
    const cwi_cl_marked *marked = &build->marked;
    char *use_kernels = cwi_cl_write_use_kernels(&build->source);
    char *after = use_kernels && cwi_cl_lister_prepare(lister, build)
                      ? cwi_format("%s%s", use_kernels, marked->kernels ? marked->kernels : "")
                      : NULL;
    free(use_kernels);
    if (!after) {
        cwi_fail_memory(&build->failure);
        return;
    }
    cwi_cl_source source = build->source;
    source.text = marked->text ? marked->text : source.text;
    double start = cwi_wall_seconds();
    build->program = cwi_cl_compile(build->device, &source, "", after, &build->failure);
    build->seconds = cwi_wall_seconds() - start;
    free(after);
}

typedef struct order {
    cwi_cl_program *program;
    const cwi_source *source;
    cwi_cl_lister *lister;
} order;

static void build_for(cwi_cl_device *device, void *argument)
{
    const order *given = argument;
    cwi_cl_build *build = &given->program->builds[device->facts->position];
    if (atomic_load(&device->lost)) {
        cwi_fail(&build->failure, CW_ERROR_DEVICE_LOST, "'%s' was lost: %s", device->name.text,
                 device->loss.text);
    } else if (cwi_cl_prepare_source(given->source, cwi_cl_ask_compiler, device, &build->source,
                                     &build->failure) == CW_OK) {
        compile(build, given->lister);
    }
    if (!build->program) {
        return;
    }
    build->has_variables = has_variables(build);
    build->uses = build->source.uses;
    cl_int code = cwi_cl_read_signatures(build);
    if (code != CL_SUCCESS) {
        cwi_cl_fail(&build->failure, code,
                    cwi_phrase_of("'%s' did not describe its kernels", device->name.text).text);
        clReleaseProgram(build->program);
        build->program = NULL;
    }
}

/* One device of each model goes first, so that its twins find the result in the driver's cache. */
static void build_everywhere(cwi_cl_backend *backend, cwi_cl_program *program,
                             const cwi_source *source, cwi_cl_lister *lister)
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
    cwi_cl_each_device(backend, all & ~twins, build_for, &(order){program, source, lister});
    cwi_cl_each_device(backend, twins, build_for, &(order){program, source, lister});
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

/* It is the same for any number of devices, unless they include different files. */
static uint64_t fingerprint_of(const cwi_cl_program *program)
{
    uint64_t sum = 0;
    for (cwi_device_set set = program->devices; set; set &= set - 1) {
        uint64_t own = program->builds[cwi_lowest_device(set)].source.fingerprint;
        cwi_device_set later = set & (set - 1);
        while (later && program->builds[cwi_lowest_device(later)].source.fingerprint != own) {
            later &= later - 1;
        }
        sum += later ? 0 : own;
    }
    return sum;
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
    program->facts = (cwi_program_facts){.fingerprint = fingerprint_of(program),
                                         .kernel_names = program->names.items,
                                         .kernel_count = program->names.count};
}

cwi_program_facts *cwi_cl_build_program(cwi_backend *backend, cwi_cl_builder *const *builders,
                                        cwi_clang *clang, const cwi_source *source,
                                        cwi_error *error)
{
    cwi_cl_program *program =
        cwi_alloc(1, sizeof *program + backend->device_count * sizeof(cwi_cl_build));
    cwi_cl_lister *lister = program ? cwi_cl_lister_open(clang, source) : NULL;
    if (!lister) {
        free(program);
        cwi_fail_memory(error);
        return NULL;
    }
    pthread_mutex_init(&program->typing, NULL);
    atomic_init(&program->live_builds, backend->device_count);
    for (unsigned position = 0; position < backend->device_count; position++) {
        program->builds[position] =
            (cwi_cl_build){.device = &cwi_cl_backend_of(backend)->devices[position],
                           .builder = builders[position],
                           .owner = program};
    }
    build_everywhere(cwi_cl_backend_of(backend), program, source, lister);
    explain_failures(cwi_cl_backend_of(backend), program,
                     source->file ? source->file : "the source", error);
    list_kernels(program, error);
    cwi_cl_lister_finish(lister, program, error);
    for (unsigned position = 0; position < backend->device_count; position++) {
        cwi_cl_release_marked(&program->builds[position].marked);
    }
    if (error->status != CW_OK) {
        cwi_cl_release_program(backend, &program->facts);
        return NULL;
    }
    return &program->facts;
}

static void release_build(cwi_cl_build *build)
{
    if (build->program) {
        cwi_cl_enter(&build->device->quirks);
        clReleaseProgram(build->program);
        cwi_cl_leave(&build->device->quirks);
    }
    cwi_cl_release_signatures(build);
    cwi_cl_free_outline(build->outline);
    cwi_cl_release_source(&build->source);
    cwi_error_clear(&build->failure);
    cwi_cl_program *program = build->owner;
    if (atomic_fetch_sub(&program->live_builds, 1) == 1) {
        pthread_mutex_destroy(&program->typing);
        for (size_t i = 0; i < program->listings.count; i++) {
            free(program->listings.items[i]);
        }
        free((void *)program->listings.items);
        free(program->unlisted);
        free((void *)program->names.items);
        free(program);
    }
}

void cwi_cl_release_program(cwi_backend *backend, cwi_program_facts *facts)
{
    cwi_cl_program *program = CWI_CONTAINER(facts, cwi_cl_program, facts);
    for (unsigned position = 0; position < backend->device_count; position++) {
        cwi_cl_retire_variants(&program->builds[position], release_build);
    }
}
