/* Opens and closes the real backend. */
#include "backend/opencl/kernel.h"
#include "backend/opencl/launch.h"
#include "backend/opencl/locality.h"
#include "backend/opencl/memory.h"
#include "backend/opencl/stage.h"
#include "backend/opencl/stream.h"

static void close_backend(cwi_backend *public)
{
    cwi_cl_backend *backend = cwi_cl_backend_of(public);
    for (unsigned position = 0; position < public->device_count; position++) {
        cwi_cl_stream_stop(backend->devices[position].stream);
    }
    for (unsigned position = 0; position < public->device_count; position++) {
        cwi_cl_device *device = &backend->devices[position];
        cwi_cl_stager_close(device->stager);
        cwi_cl_stream_close(device->stream);
        cwi_cl_release_device(device);
    }
    cwi_cl_forget_locations(backend);
    free(backend);
}

static void submit(cwi_backend *public, unsigned lane, cwi_command *commands)
{
    cwi_cl_stream_submit(cwi_cl_backend_of(public)->devices[lane].stream, commands);
}

static const cwi_backend_functions functions = {
    .close = close_backend,
    .build = cwi_cl_build_program,
    .release_program = cwi_cl_release_program,
    .open_kernel = cwi_cl_open_kernel,
    .release_kernel = cwi_cl_release_kernel,
    .submit = submit,
    .allocate_host = cwi_cl_allocate_host,
    .free_host = cwi_cl_free_host,
    .launch_isolated = cwi_cl_launch_aside,
};

static void create_context(cwi_cl_device *device, void *unused)
{
    (void)unused;
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)device->platform, 0};
    device->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &device->start_code);
}

/* Describes the devices that start, and closes the ranks over those that do not. */
static void start_devices(cwi_cl_backend *backend, const cwi_opencl_options *options,
                          cwi_error *error)
{
    unsigned chosen = backend->public.device_count;
    cwi_cl_each_device(backend, cwi_first_devices(chosen), create_context, NULL);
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
        cl_int code = device->context ? cwi_cl_describe(device, options) : device->start_code;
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
    cwi_cl_backend *backend = cwi_alloc(1, sizeof *backend);
    if (!backend) {
        cwi_fail_memory(error);
        return NULL;
    }
    backend->public = (cwi_backend){.functions = &functions, .devices = backend->facts};
    backend->log = options->log;
    if (cwi_cl_choose(backend, options->devices, error) == CW_OK) {
        start_devices(backend, options, error);
        cwi_cl_set_budgets(backend, options->memory_limit);
        cwi_cl_locate_devices(backend);
    }
    for (unsigned i = 0; i < backend->public.device_count && error->status == CW_OK; i++) {
        cwi_cl_stream_open(&backend->devices[i], error);
    }
    if (error->status != CW_OK) {
        close_backend(&backend->public);
        return NULL;
    }
    return &backend->public;
}
