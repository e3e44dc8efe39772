/* Turns the description of a machine into a backend, with its devices, programs and kernels. */
#include "backend/sim/state.h"
#include "base/alloc.h"
#include "base/hash.h"

#include <stdlib.h>

enum { MAX_WORK_GROUP = 1024, MAX_IMAGE_SIDE = 16384, SMALL_MEMORY_BYTES = 65536 };

#define DEFAULT(field, value) ((field) = (field) > 0 ? (field) : (value))

static cwi_sim_device with_defaults(cwi_sim_device device)
{
    DEFAULT(device.kind, device.in_place ? CW_DEVICE_CPU : CW_DEVICE_GPU);
    DEFAULT(device.speed, 1);
    DEFAULT(device.claimed_speed, device.speed);
    cw_device gpu = {.info.kind = CW_DEVICE_GPU};
    cwi_guess_figures(&gpu);
    DEFAULT(device.launch_seconds, gpu.launch_seconds);
    DEFAULT(device.link_bytes_per_second, gpu.link_bytes_per_second);
    DEFAULT(device.link_seconds, gpu.launch_seconds);
    DEFAULT(device.memory_bytes_per_second, gpu.memory_bytes_per_second);
    DEFAULT(device.largest_unstaged, gpu.largest_unstaged);
    DEFAULT(device.compute_units, 1);
    DEFAULT(device.compute_queues, 1);
    DEFAULT(device.budget_bytes, (size_t)16 << 30);
    DEFAULT(device.memory_bytes, device.budget_bytes);
    DEFAULT(device.max_allocation_bytes, device.memory_bytes);
    cwi_phrase traits = cwi_phrase_of("%d %a %zu", device.kind, device.speed, device.compute_units);
    DEFAULT(device.model, cwi_hash_text(CWI_HASH_START, traits.text));
    return device;
}

static void describe(cw_device *record, const cwi_sim_device *device, unsigned position)
{
    *record = (cw_device){
        .info = {.name = device->kind == CW_DEVICE_CPU ? "simulated CPU" : "simulated GPU",
                 .vendor = "clweave",
                 .platform = "simulation",
                 .driver = "1",
                 .index = position,
                 .kind = device->kind,
                 .numa_node = -1,
                 .zero_copy = device->in_place,
                 .has_images = !device->no_images,
                 .compute_units = device->compute_units,
                 .memory_bytes = device->memory_bytes,
                 .budget_bytes = device->budget_bytes,
                 .max_allocation_bytes = device->max_allocation_bytes,
                 .local_memory_bytes = SMALL_MEMORY_BYTES,
                 .max_work_group = MAX_WORK_GROUP},
        .position = position,
        .model = device->model,
        .compute_queues = device->compute_queues,
        .alignment = 128,
        .stages = device->stages,
        .max_work_items = {MAX_WORK_GROUP, MAX_WORK_GROUP, MAX_WORK_GROUP},
        .max_constant_bytes = SMALL_MEMORY_BYTES,
        .max_image2d = {MAX_IMAGE_SIDE, MAX_IMAGE_SIDE},
        .max_image3d = {MAX_IMAGE_SIDE, MAX_IMAGE_SIDE, MAX_IMAGE_SIDE},
    };
    cwi_guess_figures(record);
    record->first_launch_seconds = device->first_launch_seconds;
    record->largest_unstaged = device->largest_unstaged;
    record->speed = device->claimed_speed;
    record->launch_seconds = device->launch_seconds;
    record->link_bytes_per_second = device->link_bytes_per_second;
    /* As on PoCL, two and three channels are padded to four. */
    static const uint8_t stored_channels[2][4] = {{1, 4, 4, 4}, {1, 4, 4, 4}};
    for (cw_type type = CW_I8; type <= CW_F64 && !device->no_images; type++) {
        if (cw_type_bytes(type) <= 4) {
            memcpy(record->image_channels[type], stored_channels, sizeof stored_channels);
        }
    }
}

static cwi_program_facts *build(cwi_backend *backend, const cwi_source *source, cwi_error *error)
{
    const cwi_sim *sim = CWI_CONTAINER(backend, cwi_sim, backend);
    cwi_program_facts facts = {
        .fingerprint = cwi_hash_text(cwi_hash_text(CWI_HASH_START, source->text),
                                     source->options ? source->options : ""),
        .kernel_names = sim->kernel_names,
        .kernel_count = sim->machine.kernel_count,
    };
    cwi_program_facts *program = cwi_duplicate(&facts, sizeof facts);
    if (!program) {
        cwi_fail_memory(error);
    }
    return program;
}

static void release_program(cwi_backend *backend, cwi_program_facts *program)
{
    (void)backend;
    free(program);
}

static cwi_kernel_facts *open_kernel(cwi_backend *backend, cwi_program_facts *program,
                                     const char *name, cwi_error *error)
{
    (void)program;
    const cwi_sim_kernel *kernel = CWI_CONTAINER(backend, cwi_sim, backend)->machine.kernels;
    while (strcmp(kernel->name, name) != 0) {
        kernel++;
    }
    cwi_kernel_facts *facts = cwi_alloc(1, sizeof *facts);
    if (!facts) {
        cwi_fail_memory(error);
        return NULL;
    }
    facts->handle = (void *)kernel;
    facts->devices = UINT64_MAX >> (CWI_MAX_DEVICES - backend->device_count) & ~kernel->unbuilt;
    facts->sliceable = facts->devices & ~kernel->unsliceable;
    facts->packable = kernel->packable;
    facts->parameters = kernel->parameters;
    facts->parameter_count = kernel->parameter_count;
    facts->observes_groups = kernel->observes_groups;
    facts->unsplittable = kernel->unsplittable;
    memcpy(facts->required_local, kernel->required_local, sizeof facts->required_local);
    for (unsigned device = 0; device < backend->device_count; device++) {
        facts->max_work_group[device] = MAX_WORK_GROUP;
    }
    return facts;
}

static void release_kernel(cwi_backend *backend, cwi_kernel_facts *kernel)
{
    (void)backend;
    free(kernel);
}

void cwi_sim_close(cwi_backend *backend)
{
    cwi_sim *sim = CWI_CONTAINER(backend, cwi_sim, backend);
    if (sim->real) {
        sim->real->functions->close(sim->real);
    }
    for (unsigned lane = 0; sim->lanes && lane <= backend->device_count; lane++) {
        free(sim->lanes[lane].workers);
    }
    free(sim->lanes);
    free(sim->events);
    free(sim->kernel_names);
    free(backend->devices);
    free(sim);
}

static const cwi_backend_functions functions = {
    .close = cwi_sim_close,
    .build = build,
    .release_program = release_program,
    .open_kernel = open_kernel,
    .release_kernel = release_kernel,
    .submit = cwi_sim_submit,
    .step = cwi_sim_step,
    .now = cwi_sim_now,
};

static bool set_up_lane(cwi_sim_lane *lane, cwi_sim_device device, unsigned workers)
{
    lane->device = with_defaults(device);
    lane->free_units = lane->device.compute_units;
    lane->workers = cwi_alloc(workers, sizeof *lane->workers);
    if (!lane->workers) {
        return false;
    }
    lane->worker_count = workers;
    for (unsigned worker = 0; worker < workers; worker++) {
        lane->workers[worker].lane = lane;
    }
    for (unsigned queue = 0; queue < CWI_QUEUE_COUNT; queue++) {
        lane->queues[queue].lane = lane;
    }
    return true;
}

static bool set_up(cwi_sim *sim)
{
    cwi_sim_machine *machine = &sim->machine;
    DEFAULT(machine->host_workers, 4);
    DEFAULT(machine->host_bytes_per_second, 10e9);
    DEFAULT(machine->call_seconds, 10e-6);

    size_t count = machine->device_count;
    size_t runners = count * (CWI_QUEUE_COUNT + CWI_SIM_DEVICE_WORKERS) + machine->host_workers;
    sim->backend.devices = cwi_alloc(count, sizeof *sim->backend.devices);
    sim->lanes = cwi_alloc(count + 1, sizeof *sim->lanes);
    sim->events = cwi_alloc(2 * runners, sizeof *sim->events);
    sim->kernel_names = cwi_alloc(machine->kernel_count, sizeof *sim->kernel_names);
    if (!sim->backend.devices || !sim->lanes || !sim->events || !sim->kernel_names) {
        return false;
    }
    for (size_t kernel = 0; kernel < machine->kernel_count; kernel++) {
        sim->kernel_names[kernel] = machine->kernels[kernel].name;
    }
    for (unsigned device = 0; device < count; device++) {
        if (!set_up_lane(&sim->lanes[device], machine->devices[device], CWI_SIM_DEVICE_WORKERS)) {
            return false;
        }
        describe(&sim->backend.devices[device], &sim->lanes[device].device, device);
        sim->lanes[device].group_items = sim->backend.devices[device].group_items;
    }
    cwi_sim_device host = {.memory_bytes_per_second = machine->host_bytes_per_second};
    return set_up_lane(&sim->lanes[count], host, machine->host_workers);
}

cwi_backend *cwi_sim_open(const cwi_sim_machine *machine, cwi_error *error)
{
    if (machine->device_count < 1 || machine->device_count > CWI_MAX_DEVICES) {
        cwi_fail(error, CW_ERROR_INVALID, "a simulation has 1 to %d devices", CWI_MAX_DEVICES);
        return NULL;
    }
    cwi_sim *sim = cwi_alloc(1, sizeof *sim);
    if (!sim) {
        cwi_fail_memory(error);
        return NULL;
    }
    sim->backend = (cwi_backend){.functions = &functions, .device_count = machine->device_count};
    sim->machine = *machine;
    if (!set_up(sim)) {
        cwi_sim_close(&sim->backend);
        cwi_fail_memory(error);
        return NULL;
    }
    return &sim->backend;
}
