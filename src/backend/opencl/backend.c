/* Opens and closes the real backend. */
#include "backend/opencl/compiler/compiler.h"
#include "backend/opencl/devices/locality.h"
#include "backend/opencl/fusion/fusion.h"
#include "backend/opencl/launches/launch.h"
#include "backend/opencl/queues/queues.h"
#include "backend/opencl/transfers/memory.h"

typedef struct opened_backend {
    cwi_cl_backend backend;
    cwi_cl_builder *builders[CWI_MAX_DEVICES];
    cwi_cl_queues *queues[CWI_MAX_DEVICES];
    cwi_clang *clang;
} opened_backend;

static opened_backend *opened_of(cwi_backend *public)
{
    return CWI_CONTAINER(public, opened_backend, backend.public);
}

static void close_backend(cwi_backend *public)
{
    cwi_cl_backend *backend = cwi_cl_backend_of(public);
    for (unsigned position = 0; position < public->device_count; position++) {
        cwi_cl_queues_stop(opened_of(public)->queues[position]);
    }
    for (unsigned position = 0; position < public->device_count; position++) {
        cwi_cl_builder_close(opened_of(public)->builders[position]);
        cwi_cl_release_placeholder(&backend->devices[position]);
        cwi_cl_queues_close(opened_of(public)->queues[position]);
        cwi_cl_release_device(&backend->devices[position]);
    }
    cwi_cl_forget_locations(backend);
    cwi_clang_close(opened_of(public)->clang);
    free(backend);
}

static void submit(cwi_backend *public, unsigned lane, cwi_command *commands)
{
    cwi_cl_queues_submit(opened_of(public)->queues[lane], commands);
}

static cwi_program_facts *build(cwi_backend *public, const cwi_source *source, cwi_error *error)
{
    const opened_backend *opened = opened_of(public);
    return cwi_cl_build_program(public, opened->builders, opened->clang, source, error);
}

static const cwi_backend_functions functions = {
    .close = close_backend,
    .build = build,
    .release_program = cwi_cl_release_program,
    .open_kernel = cwi_cl_open_kernel,
    .release_kernel = cwi_cl_release_kernel,
    .submit = submit,
    .allocate_host = cwi_cl_allocate_host,
    .free_host = cwi_cl_free_host,
    .launch_isolated = cwi_cl_launch_isolated,
    .variant = cwi_cl_part_status,
    .text_traits = cwi_cl_text_traits,
    .write_fused = cwi_cl_write_fused,
};

static void create_context(cwi_cl_device *device, void *codes)
{
    cl_int *code = (cl_int *)codes + (device - device->backend->devices);
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)device->platform, 0};
    device->context = clCreateContext(properties, 1, &device->id, NULL, NULL, code);
}

/* Describes the devices that start, and closes the ranks over those that do not. */
static void start_devices(cwi_cl_backend *backend, const cwi_opencl_options *options,
                          cwi_error *error)
{
    unsigned chosen = backend->public.device_count;
    cl_int codes[CWI_MAX_DEVICES];
    cwi_cl_each_device(backend, cwi_first_devices(chosen), create_context, codes);
    unsigned kept = 0;
    for (unsigned position = 0; position < chosen; position++) {
        cwi_cl_device *device = &backend->devices[kept];
        if (kept != position) {
            *device = backend->devices[position];
            backend->facts[kept] = backend->facts[position];
            device->facts = &backend->facts[kept];
        }
        device->facts->position = kept;
        cwi_cl_enter(&device->quirks);
        cl_int code = codes[position] ? codes[position] : cwi_cl_describe(device, options);
        cwi_cl_leave(&device->quirks);
        if (code == CL_SUCCESS) {
            kept++;
            continue;
        }
        cwi_warn(&backend->log, "skipped the device '%s', which did not start: %s",
                 device->name.text, cwi_cl_code_phrase(code).text);
        if (kept == 0 && position + 1 == chosen) {
            cwi_fail(error, CW_ERROR_NO_DEVICE,
                     "no device started: '%s' answered %s; check its driver, and that no other "
                     "program holds it",
                     device->name.text, cwi_cl_code_phrase(code).text);
        }
        cwi_cl_release_device(device);
    }
    backend->public.device_count = kept;
}

cwi_backend *cwi_opencl_open(const cwi_opencl_options *options, cwi_error *error)
{
    opened_backend *opened = cwi_alloc(1, sizeof *opened);
    if (!opened || !(opened->clang = cwi_clang_open())) {
        free(opened);
        cwi_fail_memory(error);
        return NULL;
    }
    cwi_cl_backend *backend = &opened->backend;
    backend->public = (cwi_backend){.functions = &functions, .devices = backend->facts};
    backend->log = options->log;
    if (cwi_cl_choose(backend, options->devices, error) == CW_OK) {
        start_devices(backend, options, error);
        cwi_cl_set_budgets(backend, options);
        cwi_cl_locate_devices(backend);
    }
    for (unsigned i = 0; i < backend->public.device_count && error->status == CW_OK; i++) {
        cwi_cl_device *device = &backend->devices[i];
        device->wakeup = cwi_cl_wakeup_create();
        if (device->wakeup) {
            opened->builders[i] = cwi_cl_builder_open(device, error);
            opened->queues[i] = cwi_cl_queues_open(device, error);
        } else {
            cwi_fail_memory(error);
        }
    }
    if (error->status != CW_OK) {
        close_backend(&backend->public);
        return NULL;
    }
    return &backend->public;
}
