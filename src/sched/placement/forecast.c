/* Predicts what some of a task would take on a device: its launch, and the copies for it. */
#include "sched/placement/internal.h"

/* Adds the copies that bring a box to a memory. Replicas that overlap are counted twice, which
 * errs towards the device that has some of it. */
static void add_fetch(const cwi_placement *placement, const cw_data *data, const cw_box *box,
                      unsigned memory, cwi_forecast *forecast)
{
    const cwi_data_state *state = cwi_state_of(placement->mem, data);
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
                    : cwi_link_seconds(placement->mem, memory, data, missing * data->element_bytes);
    double down =
        remote ? cwi_link_seconds(placement->mem, source, data, remote * data->element_bytes) : 0;
    forecast->moves += up + down;
    forecast->crossing += down + up * (double)remote / (double)missing;
}

static void add_access(const cwi_placement *placement, const cwi_work *work,
                       const cwi_access *access, bool overflows, cwi_forecast *forecast)
{
    const cw_data *data = cwi_access_data(work->body, access);
    const cw_device *device = cwi_mem_device(placement->mem, work->lane);
    bool in_place =
        cwi_works_in_place(device, data) && !cwi_access_slot(work->body, access)->image_rank;
    cw_box boxes[CWI_MAX_BOXES];
    size_t count = cwi_work_boxes(work, access, boxes);
    for (size_t i = 0; i < count; i++) {
        double one_way = in_place
                             ? 0
                             : cwi_link_seconds(placement->mem, work->lane, data,
                                                cwi_box_volume(&boxes[i]) * data->element_bytes);
        if (overflows && !in_place) {
            forecast->recurring += one_way;
            continue;
        }
        if (access->mode != CW_WRITE) {
            add_fetch(placement, data, &boxes[i], in_place ? CWI_HOST : work->lane, forecast);
        }
        forecast->moves += access->is_final ? one_way : 0;
        forecast->returns += access->is_final ? one_way : 0;
    }
}

cwi_forecast cwi_forecast_of(cwi_placement *placement, const cw_run *run, const cwi_task *task,
                             const cw_box *items, unsigned device)
{
    const cwi_body *body = run->body;
    const cw_device *record = cwi_mem_device(placement->mem, device);
    cwi_work work = cwi_run_work(run, task, *items);
    work.lane = device;
    cwi_cost *cost = cwi_task_cost(placement->costs, body, task);
    cwi_forecast forecast = {
        .launch = cwi_cost_estimate(cost, record, cwi_task_size(cost, body, task, items))};
    forecast.share = 1.0 / cwi_spread(record, task, items, forecast.launch.seconds);
    size_t largest = 0;
    bool overflows = !(run->roomy & cwi_device_bit(device)) &&
                     cwi_work_bytes(placement->mem, &work, &largest) > record->info.budget_bytes;
    const cwi_access *accesses = cwi_task_accesses(body, task);
    for (size_t i = 0; i < task->access_count; i++) {
        add_access(placement, &work, &accesses[i], overflows, &forecast);
    }
    return forecast;
}

double cwi_choice_start(const cwi_placement *placement, const cwi_choice *choice, unsigned device,
                        double overlap)
{
    const cwi_ready *backlog = &placement->backlogs[device];
    double free_at = cwi_lane_free_at(placement->parts, device);
    if (backlog->heap.count && !cwi_entry_before(choice->entry, backlog->heap.items)) {
        free_at += backlog->seconds;
    }
    free_at = CWI_MAX(free_at - overlap, placement->stream->now);
    const cwi_outlook *outlook = &choice->outlook;
    bool crosses = outlook->waits && outlook->lane != CWI_NO_LANE && outlook->lane != device;
    return CWI_MAX(free_at,
                   outlook->ready_at +
                       (crosses ? cwi_mem_device(placement->mem, device)->handover_seconds : 0));
}
