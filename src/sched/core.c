/* The scheduler's main loop: takes what has finished, then fills the lanes that have room. */
#include "sched/complete.h"

bool cwi_core_init(cwi_core *core, cwi_backend *backend, const cwi_core_settings *settings)
{
    cwi_mem *mem = &core->mem;
    if (!cwi_mem_init(mem, &core->stream, backend)) {
        return false;
    }
    if (settings->host_budget) {
        mem->memories[CWI_HOST].budget = settings->host_budget;
    }
    core->runs = cwi_runs_create(mem, &core->costs, &core->output, settings->inspect != NULL);
    core->parts = cwi_parts_create(&(cwi_parts_setup){mem, &core->costs, core->runs,
                                                      settings->host_workers, settings->inspect});
    core->placement = cwi_placement_create(&(cwi_placement_setup){
        mem, &core->costs, core->runs, core->parts, &core->output.launches, settings->policy});
    mem->next_use = cwi_runs_next_use;
    mem->next_use_user = core->runs;
    if (settings->cache) {
        cwi_costs_load(&core->costs, settings->cache);
        for (unsigned device = 0; device < mem->device_count; device++) {
            cwi_recall_links(core, device);
        }
    }
    return core->runs && core->parts && core->placement;
}

void cwi_core_wind_down(cwi_core *core)
{
    for (unsigned lane = 0; lane < CWI_LANE_COUNT; lane++) {
        cwi_pool_empty(&core->mem, lane);
    }
}

void cwi_core_clear(cwi_core *core)
{
    cwi_placement_destroy(core->placement);
    cwi_parts_destroy(core->parts);
    cwi_runs_destroy(core->runs);
    cwi_ready_clear(&core->output.launches);
    cwi_ready_clear(&core->output.transfers);
    cwi_ready_clear(&core->output.calls);
    cwi_costs_clear(&core->costs);
    cwi_mem_clear(&core->mem);
    cwi_stream_clear(&core->stream);
}

bool cwi_core_add_data(cwi_core *core, cw_data *data)
{
    if (cwi_mem_add_data(&core->mem, data) && !cwi_runs_add_data(core->runs, data)) {
        cwi_mem_remove_data(&core->mem, data);
        data->id = 0;
    }
    return data->id != 0;
}

void cwi_core_remove_data(cwi_core *core, const cw_data *data)
{
    cwi_placement_forget(core->placement, data);
    cwi_runs_remove_data(core->runs, data);
    cwi_mem_remove_data(&core->mem, data);
}

/* What was learned from refusals and the pace of devices holds only while there is work. */
static void reset_if_idle(cwi_core *core)
{
    if (!cwi_runs_pending(core->runs)->first) {
        cwi_lanes_reset_pace(core->parts);
        cwi_mem_restore_budgets(&core->mem);
    }
}

void cwi_core_cancel(cwi_core *core, cw_run *run)
{
    if (run->phase == CWI_ACTIVE) {
        cwi_run_cancel(core->runs, run);
    }
}

void cwi_core_unmap(cwi_core *core, cw_run *run)
{
    cwi_run_unmap(core->runs, run);
    reset_if_idle(core);
}

/* The queues are searched only when half of their entries are dead, so that cancelling many runs
 * one by one takes linear time. */
static void purge(cwi_core *core)
{
    cwi_runs_output *output = &core->output;
    if (output->has_stops) {
        output->has_stops = false;
        cwi_parts_purge(core->parts);
    }
    size_t entries = output->launches.heap.count + output->transfers.heap.count +
                     output->calls.heap.count + cwi_placement_backlog(core->placement);
    bool all = 2 * output->dead_entries >= entries;
    output->dead_entries -=
        cwi_ready_purge(&output->launches, all) + cwi_ready_purge(&output->transfers, all) +
        cwi_ready_purge(&output->calls, all) + cwi_placement_purge(core->placement, all);
}

static bool feed_host(cwi_core *core)
{
    if (core->output.transfers.heap.count) {
        cwi_entry entry = cwi_ready_take(&core->output.transfers, 0);
        cwi_start_transfer_task(core->parts, entry.run, entry.task);
    } else if (core->output.calls.heap.count && cwi_host_has_room(core->parts)) {
        cwi_entry entry = cwi_ready_take(&core->output.calls, 0);
        cwi_start_host_task(core->parts, entry.run, entry.task);
    } else {
        return false;
    }
    return true;
}

static bool feed_devices(cwi_core *core)
{
    const cwi_heap *ready = &core->output.launches.heap;
    bool is_urgent = ready->count && cwi_parts_hold_up(core->parts, ready->items->priority);
    if (!is_urgent && cwi_parts_plan_next(core->parts)) {
        return true;
    }
    bool placed = cwi_placement_step(core->placement);
    if (placed && !core->output.has_stops && !core->stream.broken) {
        cwi_parts_plan_next(core->parts);
    }
    return placed;
}

static void take_finished(cwi_core *core)
{
    cwi_stream *stream = &core->stream;
    for (;;) {
        if (stream->issued.first) {
            cwi_part_issued(core->parts, cwi_stream_take_issued(stream));
        } else if (stream->retired.first) {
            cwi_complete(core, cwi_stream_take_retired(stream));
        } else {
            return;
        }
    }
}

/* With no memory for its own records, the core fails all runs and starts afresh. */
static bool unwind(cwi_core *core)
{
    cwi_stream *stream = &core->stream;
    CWI_EACH(cw_run, run, *cwi_runs_pending(core->runs), link) {
        if (run->phase != CWI_MAPPED) {
            cwi_run_stop(core->runs, run, (cwi_error){.status = CW_ERROR_NO_MEMORY}, 0);
        }
    }
    purge(core);
    cwi_stream_drain(stream);
    if (stream->retired.first || stream->live) {
        return stream->retired.first != NULL;
    }
    cwi_mem_recover(&core->mem);
    return true;
}

static bool step(cwi_core *core)
{
    take_finished(core);
    if (core->stream.broken) {
        return unwind(core);
    }
    if (core->output.has_stops || core->output.dead_entries) {
        purge(core);
    }
    if (core->must_reconsider) {
        core->must_reconsider = false;
        cwi_placement_reconsider(core->placement);
    } else if (core->output.touched.first) {
        cwi_runs_review(core->runs);
        reset_if_idle(core);
    } else {
        return feed_host(core) || feed_devices(core);
    }
    return true;
}

/* Idle devices start on the first commands while the next are planned. Each batch costs an event,
 * so they grow about as much as planning is quicker than enqueueing. */
bool cwi_core_advance(cwi_core *core, bool is_hurried)
{
    enum { GROWTH = 5, LARGEST_BATCH = 32 };
    cwi_stream *stream = &core->stream;
    size_t flushed = stream->outstanding;
    size_t enough = is_hurried ? flushed + LARGEST_BATCH : SIZE_MAX;
    while (step(core)) {
        size_t batch = CWI_MIN(GROWTH * flushed, LARGEST_BATCH);
        if (stream->outstanding > flushed + batch && !stream->retired.first) {
            cwi_stream_flush_devices(stream);
            flushed = stream->outstanding;
            if (flushed > enough) {
                return false;
            }
        }
    }
    return true;
}
