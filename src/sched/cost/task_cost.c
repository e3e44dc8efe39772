/* What the cost model knows a task by, and how much of a device it occupies. */
#include "sched/cost/task_cost.h"
#include "backend/command.h"
#include "base/hash.h"

const cw_device *cwi_cost_device(const cw_device *device)
{
    static const cw_device host = {.speed = 1, .launch_seconds = 1e-6, .compute_queues = 1};
    return device ? device : &host;
}

/* A function is known by its place in its page, which is the same in every process, and by its
 * task's name less the digits, which only number the instances. */
static uint64_t function_key(const cwi_body *body, const cwi_task *task)
{
    uintptr_t place = (uintptr_t)cwi_task_functions(body, task)->function & 4095;
    uint64_t key = cwi_hash(CWI_HASH_START, &place, sizeof place);
    for (const char *at = cwi_task_name(body, task); *at; at++) {
        key = *at >= '0' && *at <= '9' ? key : cwi_hash(key, at, 1);
    }
    return key;
}

cwi_cost *cwi_task_cost(cwi_costs *costs, const cwi_body *body, const cwi_task *task)
{
    return cwi_costs_find(costs, task->kernel ? task->kernel->key : function_key(body, task));
}

double cwi_task_size(const cwi_body *body, const cwi_task *task, const cw_box *items)
{
    if (task->kernel) {
        return (double)cwi_box_volume(items);
    }
    const cwi_access *accesses = cwi_task_accesses(body, task);
    double elements = 1;
    for (size_t i = 0; i < task->access_count; i++) {
        elements += (double)cwi_box_volume(&accesses[i].box);
    }
    return elements;
}

size_t cwi_group_count(const cw_device *device, const cwi_task *task, const cw_box *items)
{
    size_t group_items = (size_t)task->local[0] * task->local[1] * task->local[2];
    group_items = group_items ? group_items : device->group_items;
    return (cwi_box_volume(items) + group_items - 1) / group_items;
}

/* An edge between queues costs microseconds of the host's time, so only launches that leave most of
 * the device idle for longer than that are spread. */
unsigned cwi_spread(const cw_device *device, const cwi_task *task, const cw_box *items,
                    double seconds)
{
    const double *least = device->spread_seconds;
    if (!task->kernel || device->compute_queues == 1 || seconds < least[0]) {
        return 1;
    }
    size_t groups = cwi_group_count(device, task, items);
    unsigned spread = seconds < least[1] ? 2 : seconds < least[2] ? 4 : CWI_MAX_COMPUTE_QUEUES;
    while (spread > 1 &&
           (spread > device->compute_queues || groups > device->info.compute_units / spread)) {
        spread /= 2;
    }
    return spread;
}
