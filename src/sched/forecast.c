/* Predicts what some of a task would take on a device: its launch, and the copies for it. */
#include "base/hash.h"
#include "sched/sched.h"

/* What a driver is taken to choose when a launch names no work-group size. */
enum { USUAL_GROUP_ITEMS = 64 };

const cw_device *cwi_lane_model(const cwi_core *core, unsigned lane)
{
    static const cw_device host = {.speed = 1, .launch_seconds = 1e-6, .compute_queues = 1};
    return lane == CWI_HOST ? &host : core->lanes[lane].device;
}

/* A function is known by its place in its page, which is the same in every process, and by its
 * task's name less the digits, which only number the instances. */
static uint64_t function_key(const cwi_body *body, const cwi_task *task)
{
    uintptr_t place = (uintptr_t)cwi_task_callbacks(body, task)->function & 4095;
    uint64_t key = cwi_hash(CWI_HASH_START, &place, sizeof place);
    for (const char *at = cwi_task_name(body, task); *at; at++) {
        key = *at >= '0' && *at <= '9' ? key : cwi_hash(key, at, 1);
    }
    return key;
}

cwi_cost *cwi_task_cost(cwi_core *core, const cwi_body *body, const cwi_task *task)
{
    cw_kernel *kernel = task->kernel;
    if (!kernel) {
        return cwi_costs_find(&core->costs, function_key(body, task));
    }
    if (!kernel->cost) {
        kernel->cost = cwi_costs_find(&core->costs, kernel->key);
    }
    return kernel->cost;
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

size_t cwi_group_count(const cwi_task *task, const cw_box *items)
{
    size_t group_items = (size_t)task->local[0] * task->local[1] * task->local[2];
    group_items = group_items ? group_items : USUAL_GROUP_ITEMS;
    return (cwi_box_volume(items) + group_items - 1) / group_items;
}

/* An edge between queues costs microseconds of the host's time, so only launches that leave most of
 * the device idle for longer than that are spread. */
unsigned cwi_spread(const cw_device *device, const cwi_task *task, const cw_box *items,
                    double seconds)
{
    if (!task->kernel || device->compute_queues == 1 || seconds < 12e-6) {
        return 1;
    }
    size_t groups = cwi_group_count(task, items);
    unsigned spread = seconds < 18e-6 ? 2 : seconds < 45e-6 ? 4 : CWI_MAX_COMPUTE_QUEUES;
    while (spread > 1 &&
           (spread > device->compute_queues || groups > device->info.compute_units / spread)) {
        spread /= 2;
    }
    return spread;
}

/* Adds the copies that bring a box to a memory. Replicas that overlap are counted twice, which
 * errs towards the device that has some of it. */
static void add_fetch(const cwi_core *core, const cw_data *data, const cw_box *box, unsigned memory,
                      cwi_forecast *forecast)
{
    const cwi_data_state *state = data->state;
    size_t volume = cwi_box_volume(box);
    size_t here = cwi_region_map_count(&state->constant, box);
    size_t on_host = 0;
    unsigned source = CWI_HOST;
    CWI_EACH(cwi_replica, replica, state->replicas, sibling) {
        size_t count = cwi_region_map_count(&replica->valid, box);
        unsigned place = cwi_replica_memory(replica);
        here += place == memory ? count : 0;
        on_host += place == CWI_HOST ? count : 0;
        source = count && place != memory && place != CWI_HOST ? place : source;
    }
    if (here >= volume) {
        return;
    }
    size_t missing = volume - here;
    size_t remote = source == CWI_HOST ? 0 : CWI_MIN(missing, volume - on_host);
    double up = memory == CWI_HOST
                    ? 0
                    : cwi_link_seconds(&core->mem, memory, data, missing * data->element_bytes);
    double down =
        remote ? cwi_link_seconds(&core->mem, source, data, remote * data->element_bytes) : 0;
    forecast->moves += up + down;
    forecast->crossing += down + up * (double)remote / (double)missing;
}

static void add_access(const cwi_core *core, const cwi_work *work, const cwi_access *access,
                       bool streams, cwi_forecast *forecast)
{
    const cw_data *data = cwi_access_data(work->body, access);
    const cw_device *device = core->lanes[work->lane].device;
    bool in_place =
        cwi_works_in_place(device, data) && !cwi_access_slot(work->body, access)->image_rank;
    cw_box boxes[CWI_MAX_BOXES];
    size_t count = cwi_work_boxes(work, access, boxes);
    for (size_t i = 0; i < count; i++) {
        double one_way = in_place
                             ? 0
                             : cwi_link_seconds(&core->mem, work->lane, data,
                                                cwi_box_volume(&boxes[i]) * data->element_bytes);
        if (streams && !in_place) {
            forecast->streamed += one_way;
            continue;
        }
        if (access->mode != CW_WRITE) {
            add_fetch(core, data, &boxes[i], in_place ? CWI_HOST : work->lane, forecast);
        }
        forecast->moves += access->is_final ? one_way : 0;
        forecast->returns += access->is_final ? one_way : 0;
    }
}

cwi_forecast cwi_forecast_of(cwi_core *core, const cw_run *run, const cwi_task *task,
                             const cw_box *items, unsigned device)
{
    const cwi_body *body = run->body;
    const cw_device *record = core->lanes[device].device;
    cwi_work work = {.body = body, .task = task, .items = *items, .lane = device};
    cwi_forecast forecast = {
        .launch = cwi_cost_estimate(cwi_task_cost(core, body, task), record,
                                    cwi_task_size(body, task, items)),
    };
    forecast.share = 1.0 / cwi_spread(record, task, items, forecast.launch.seconds);
    size_t largest = 0;
    bool streams = !(run->roomy & cwi_device_bit(device)) &&
                   cwi_survey(&core->mem, &work, &largest) > record->info.budget_bytes;
    const cwi_access *accesses = cwi_task_accesses(body, task);
    for (size_t i = 0; i < task->access_count; i++) {
        add_access(core, &work, &accesses[i], streams, &forecast);
    }
    return forecast;
}
