/* What the cost model knows a task by, and how much of a device it occupies. */
#include "sched/cost/task_cost.h"
#include "backend/command.h"
#include "base/hash.h"
#include "sched/cost/profile.h"

enum {
    STEADY_LAUNCHES = 8,
    LAUNCHES_A_NOVELTY = 8, /* at least, which bounds what timing them costs */
    MOST_OFFSHOOTS = 32
};

static const double SURPRISE = 3;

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

static cwi_cost *general_cost(cwi_costs *costs, const cwi_body *body, const cwi_task *task)
{
    return cwi_costs_find(costs, task->kernel ? cwi_hash_group(task->kernel->key, task->local)
                                              : function_key(body, task));
}

static uint64_t offshoot_key(const cwi_cost *general, const cwi_task *task)
{
    return cwi_hash_word(general->key, task->values);
}

cwi_cost *cwi_task_cost(cwi_costs *costs, const cwi_body *body, const cwi_task *task)
{
    cwi_cost *general = general_cost(costs, body, task);
    cwi_cost *own = general && general->offshoots
                        ? cwi_costs_look_up(costs, offshoot_key(general, task))
                        : NULL;
    return own ? own : general;
}

cwi_novelty cwi_task_novelty(cwi_cost *cost, const cwi_task *task)
{
    cwi_setting *settings = cost->settings;
    cost->since_novelty++;
    if (settings[0].values == task->values && settings[0].launches >= STEADY_LAUNCHES) {
        return CWI_FAMILIAR;
    }
    size_t at = 0;
    while (at + 1 < CWI_SETTINGS && settings[at].values != task->values) {
        at++;
    }
    cwi_setting now = {task->values,
                       settings[at].values == task->values ? settings[at].launches : 0};
    /* A recurrence counts only once it can be timed. */
    bool may_time = cost->since_novelty >= LAUNCHES_A_NOVELTY;
    now.launches += now.launches < STEADY_LAUNCHES && (now.launches != 1 || may_time);
    bool was_steady = settings[0].launches >= STEADY_LAUNCHES;
    memmove(settings + 1, settings, at * sizeof *settings);
    settings[0] = now;
    cwi_novelty novelty = now.launches == 2                 ? CWI_RECURRING
                          : now.launches == 1 && was_steady ? CWI_CHANGED
                                                            : CWI_FAMILIAR;
    if (novelty == CWI_FAMILIAR || !may_time) {
        return CWI_FAMILIAR;
    }
    cost->since_novelty = 0;
    return novelty;
}

static bool recurs(const cwi_cost *cost, uint32_t values)
{
    bool found = false;
    for (size_t at = 0; at < CWI_SETTINGS; at++) {
        found |= cost->settings[at].values == values && cost->settings[at].launches > 1;
    }
    return found;
}

bool cwi_task_learn(cwi_costs *costs, const cwi_body *body, const cwi_task *task,
                    const cw_device *device, const cw_box *items, double seconds, double now)
{
    cwi_cost *cost = cwi_task_cost(costs, body, task);
    if (cost && cost == general_cost(costs, body, task)) {
        cwi_estimate usual =
            cwi_cost_estimate(cost, device, cwi_task_size(cost, body, task, items));
        double taken = CWI_MAX(seconds, device->launch_seconds);
        bool surprises = usual.timing && usual.timing->sample_count >= CWI_CONFIRMED &&
                         (taken > SURPRISE * usual.seconds || usual.seconds > SURPRISE * taken);
        if (!surprises) {
            cost->usual_values = task->values;
        } else if (task->values != cost->usual_values && cost->offshoots < MOST_OFFSHOOTS &&
                   recurs(cost, task->values)) {
            cost->offshoots++;
            cost = cwi_costs_find(costs, offshoot_key(cost, task));
        }
    }
    return cwi_cost_learn(costs, cost, device, cwi_task_size(cost, body, task, items), seconds,
                          now);
}

double cwi_task_size(const cwi_cost *cost, const cwi_body *body, const cwi_task *task,
                     const cw_box *items)
{
    if (task->kernel) {
        double volume = (double)cwi_box_volume(items);
        if (!cost || !cost->profile) {
            return volume;
        }
        unsigned axis = cost->profile->axis;
        double range = (double)task->range[axis];
        double share = cwi_work_before(cost, axis, (double)cwi_box_end(items, axis) / range) -
                       cwi_work_before(cost, axis, (double)items->origin[axis] / range);
        return volume * share * range / (double)items->extent[axis];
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
