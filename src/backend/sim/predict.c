/* A virtual machine made of copies of real devices, for predictions. */
#include "backend/sim/state.h"
#include "base/alloc.h"

#include <stdlib.h>
#include <uv.h>

/* A real kernel, with its facts repeated for each copy of a device. */
typedef struct copied_kernel {
    cwi_kernel_facts facts;
    cwi_kernel_facts *real;
} copied_kernel;

static cwi_backend *real_of(cwi_backend *backend)
{
    return CWI_CONTAINER(backend, cwi_sim, backend)->real;
}

static cwi_program_facts *build(cwi_backend *backend, const cwi_source *source, cwi_error *error)
{
    return real_of(backend)->functions->build(real_of(backend), source, error);
}

static void release_program(cwi_backend *backend, cwi_program_facts *program)
{
    real_of(backend)->functions->release_program(real_of(backend), program);
}

static cwi_kernel_facts *open_kernel(cwi_backend *backend, cwi_program_facts *program,
                                     const char *name, cwi_error *error)
{
    const cwi_sim *sim = CWI_CONTAINER(backend, cwi_sim, backend);
    copied_kernel *kernel = cwi_alloc(1, sizeof *kernel);
    if (!kernel) {
        cwi_fail_memory(error);
        return NULL;
    }
    kernel->real = sim->real->functions->open_kernel(sim->real, program, name, error);
    if (!kernel->real) {
        free(kernel);
        return NULL;
    }
    cwi_kernel_facts *facts = &kernel->facts;
    *facts = *kernel->real;
    facts->devices = 0;
    facts->sliceable = 0;
    for (unsigned device = 0; device < backend->device_count; device++) {
        size_t original = device / sim->copies;
        facts->devices |= (kernel->real->devices >> original & 1) << device;
        facts->sliceable |= (kernel->real->sliceable >> original & 1) << device;
        facts->max_work_group[device] = kernel->real->max_work_group[original];
        facts->own_local_bytes[device] = kernel->real->own_local_bytes[original];
    }
    return facts;
}

static void release_kernel(cwi_backend *backend, cwi_kernel_facts *facts)
{
    copied_kernel *kernel = CWI_CONTAINER(facts, copied_kernel, facts);
    real_of(backend)->functions->release_kernel(real_of(backend), kernel->real);
    free(kernel);
}

static cwi_text_traits text_traits(cwi_backend *backend, const cwi_stage *stage)
{
    const copied_kernel *kernel = (const copied_kernel *)stage->kernel;
    return real_of(backend)->functions->text_traits(real_of(backend),
                                                    &(cwi_stage){kernel->real, stage->name});
}

static const cwi_backend_functions functions = {
    .close = cwi_sim_close,
    .build = build,
    .release_program = release_program,
    .open_kernel = open_kernel,
    .release_kernel = release_kernel,
    .submit = cwi_sim_submit,
    .text_traits = text_traits,
    .step = cwi_sim_step,
    .now = cwi_sim_now,
};

static cwi_backend *open_copies(const cwi_backend *real, size_t copies, cwi_error *error)
{
    if (copies < 1 || copies > CWI_MAX_DEVICES / real->device_count) {
        cwi_fail(error, CW_ERROR_INVALID,
                 "cannot simulate %zu copies of %u devices: a runtime has 1 to %d devices", copies,
                 real->device_count, CWI_MAX_DEVICES);
        return NULL;
    }
    cwi_sim_device devices[CWI_MAX_DEVICES];
    cwi_sim_machine machine = {
        .devices = devices,
        .device_count = real->device_count * (unsigned)copies,
        .host_workers = uv_available_parallelism(),
        .latency_seconds = real->devices[0].handover_seconds,
    };
    for (unsigned device = 0; device < machine.device_count; device++) {
        const cw_device *original = &real->devices[device / copies];
        devices[device] = (cwi_sim_device){
            .launch_seconds = original->launch_seconds,
            .compute_units = original->info.compute_units,
            .memory_bytes = SIZE_MAX,
        };
    }
    return cwi_sim_open(&machine, error);
}

cwi_backend *cwi_sim_predict(cwi_backend *real, size_t copies, cwi_error *error)
{
    cwi_backend *backend = open_copies(real, copies, error);
    if (!backend) {
        real->functions->close(real);
        return NULL;
    }
    cwi_sim *sim = CWI_CONTAINER(backend, cwi_sim, backend);
    sim->real = real;
    sim->copies = copies;
    backend->functions = &functions;
    for (unsigned position = 0; position < backend->device_count; position++) {
        cw_device *device = &backend->devices[position];
        *device = real->devices[position / copies];
        device->position = position;
        sim->lanes[position].group_items = device->group_items;
        device->native_device = NULL;
        device->native_context = NULL;
    }
    return backend;
}
