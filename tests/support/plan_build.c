/* Hands a plan to the library, through the public API. */
#include "support/plan.h"

#include <clweave/opencl.h>
#include <stdlib.h>

enum { ALIGNMENT = 128, MOST_DEVICES = 64 };

static cw_size size_of(unsigned rank, const size_t sides[3])
{
    return (cw_size){rank, sides[0], sides[1], sides[2]};
}

void plan_allocate_memory(const plan *of, plan_objects *objects)
{
    for (size_t data = 0; data < of->data_count; data++) {
        if (of->data[data].origin != PLAN_BORROWED) {
            continue;
        }
        /* Exactly as large as it needs to be, so that a sanitizer sees a step past its end. */
        size_t skipped = of->data[data].misaligned;
        size_t bytes = (skipped + plan_words(&of->data[data])) * sizeof(uint32_t);
        if (posix_memalign(&objects->memory[data], ALIGNMENT, bytes ? bytes : 1)) {
            abort();
        }
        objects->borrowed[data] = (uint32_t *)objects->memory[data] + skipped;
    }
}

void plan_create_data(const plan *of, plan_objects *objects, size_t data, const uint32_t *words)
{
    const plan_data *described = &of->data[data];
    if (objects->borrowed[data]) {
        memcpy(objects->borrowed[data], words, plan_words(described) * sizeof *words);
    }
    const char name[] = {(char)('a' + data), 0};
    objects->data[data] = cw_data_create(
        objects->runtime,
        cw_data_params(.name = name, .type = CW_U32, .read_only = described->read_only,
                       .size = size_of(described->rank, described->size),
                       .channels = described->channels, .host = objects->borrowed[data],
                       .initial = described->origin == PLAN_INITIALISED ? words : NULL));
}

void plan_free_memory(plan_objects *objects)
{
    for (size_t data = 0; data < PLAN_MAX_DATA; data++) {
        free(objects->memory[data]);
    }
}

cw_devices plan_choose_devices(cw_runtime *runtime, uint64_t devices, cw_device **room)
{
    size_t count = 0;
    for (; devices; devices &= devices - 1) {
        room[count++] = cw_runtime_device(runtime, (size_t)__builtin_ctzll(devices));
    }
    return (cw_devices){count ? room : NULL, count};
}

uint32_t plan_fill_word(const plan_task *task, size_t number, uint32_t salt, size_t channel)
{
    return scramble(salt, (uint32_t)(4 * number + (task->fills_each_channel ? channel : 0)));
}

/* The argument that follows the data. `room` keeps a fill's value. */
static cw_arg salt_argument(const plan *of, size_t number, uint32_t salt, uint32_t room[4])
{
    const plan_task *task = &of->tasks[number];
    if (task->kind != PLAN_FILL) {
        return cw_u32(salt);
    }
    for (size_t channel = 0; channel < 4; channel++) {
        room[channel] = plan_fill_word(task, number, salt, channel);
    }
    size_t channels = of->data[task->accesses[0].data].channels;
    return cw_vector(CW_U32, task->fills_each_channel ? channels : 1, room);
}

static cw_arg data_argument(const plan_objects *objects, const plan_access *access)
{
    cw_data *data = objects->data[access->data];
    if (access->automatic) {
        return cw_use(data);
    }
    return cw_also_reads(cw_access(data, access->mode, access->region), access->further,
                         access->further_count);
}

static cw_task add_of_kind(const plan_task *task, const plan_objects *objects, cw_graph *graph,
                           cw_task_params *params)
{
    switch (task->kind) {
    case PLAN_KERNEL:
        params->kernel = objects->kernels[task->shape];
        params->range = size_of(task->rank, task->asked_range);
        params->local = size_of(task->local[0] ? task->rank : 0, task->local);
        params->round_up = memcmp(task->asked_range, task->whole.extent, sizeof task->local) != 0;
        params->split = task->split;
        return cw_graph_add_kernel(graph, params);
    case PLAN_HOST:
        params->function = objects->function;
        return cw_graph_add_host(graph, params);
    case PLAN_LIBRARY:
        params->function = objects->function;
        return cw_graph_add_library(graph, params);
    case PLAN_FILL:
        params->args.count = 2;
        return cw_graph_add_fill(graph, params);
    default:
        params->args.count = task->access_count;
        return (task->kind == PLAN_COPY ? cw_graph_add_copy : cw_graph_add_fetch)(graph, params);
    }
}

void plan_add_task(const plan *of, plan_objects *objects, size_t graph, size_t number,
                   uint32_t salt, cw_arg description)
{
    const plan_task *task = &of->tasks[number];
    cw_arg args[PLAN_MAX_ACCESSES + 2];
    uint32_t pattern[4];
    for (size_t i = 0; i < task->access_count; i++) {
        args[i] = data_argument(objects, &task->accesses[i]);
    }
    args[task->access_count] = salt_argument(of, number, salt, pattern);
    args[task->access_count + 1] = description;

    cw_task after[PLAN_MAX_TASKS];
    size_t after_count = 0;
    for (uint64_t left = task->after; left; left &= left - 1) {
        after[after_count++] = objects->tasks[__builtin_ctzll(left)];
    }
    cw_device *devices[MOST_DEVICES];
    cw_task_params params = {
        .struct_size = sizeof params,
        .args = cw_args_of(args, task->access_count + 2),
        .devices = plan_choose_devices(objects->runtime, task->devices, devices),
        .device_kind = task->device_kind,
        .priority = task->priority,
        .after = {after, after_count},
        .on_done = task->has_callback ? objects->on_done : NULL,
        .user = objects->user,
    };
    objects->tasks[number] = add_of_kind(task, objects, objects->graphs[graph], &params);
    if (task->before) {
        cw_graph_add_edge(objects->graphs[graph], objects->tasks[number],
                          objects->tasks[__builtin_ctzll(task->before)]);
    }
}

cw_status plan_set_salt(const plan *of, plan_objects *objects, size_t graph, size_t number,
                        uint32_t salt)
{
    const plan_task *task = &of->tasks[number];
    if (task->kind == PLAN_COPY || task->kind == PLAN_FETCH) {
        return CW_OK;
    }
    uint32_t pattern[4];
    return cw_graph_set_values(objects->graphs[graph], objects->tasks[number], task->access_count,
                               CW_ARGS(salt_argument(of, number, salt, pattern)));
}
