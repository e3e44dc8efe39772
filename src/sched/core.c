/* The scheduler's main loop: takes what has finished, then fills the lanes that have room. */
#include "sched/sched.h"

#include <stdlib.h>

bool cwi_core_init(cwi_core *core, cwi_backend *backend)
{
    core->device_count = backend->device_count;
    core->alive = cwi_first_devices(backend->device_count);
    core->open = core->alive;
    for (unsigned device = 0; device < backend->device_count; device++) {
        core->lanes[device].device = &backend->devices[device];
        if (backend->devices[device].speed > backend->devices[core->fastest].speed) {
            core->fastest = device;
        }
    }
    core->address_space = cw_box1(0, SIZE_MAX);
    core->borrowed_bytes.whole = &core->address_space;
    return cwi_mem_init(&core->mem, backend, cwi_next_use);
}

void cwi_core_wind_down(cwi_core *core)
{
    for (unsigned lane = 0; lane < CWI_LANE_COUNT; lane++) {
        cwi_pool_empty(&core->mem, lane);
    }
}

void cwi_core_clear(cwi_core *core)
{
    for (unsigned lane = 0; lane < CWI_LANE_COUNT; lane++) {
        free(core->lanes[lane].held.items);
        cwi_error_clear(&core->lanes[lane].loss);
    }
    while (core->spare_parts) {
        cwi_part *part = core->spare_parts;
        core->spare_parts = part->next_spare;
        free(part);
    }
    free(core->ready.items);
    free(core->chores.items);
    cwi_region_map_reset(&core->borrowed_bytes, 0);
    cwi_costs_clear(&core->costs);
    cwi_mem_clear(&core->mem);
}

/* Drops the entries of stopped runs, and returns the seconds of the rest. */
static double purge_heap(cwi_core *core, cwi_heap *heap)
{
    size_t kept = 0;
    double seconds = 0;
    for (size_t i = 0; i < heap->count; i++) {
        cwi_entry entry = heap->items[i];
        if (entry.run->stopped) {
            entry.run->entries--;
            cwi_run_stir(core, entry.run);
        } else {
            heap->items[kept++] = entry;
            seconds += entry.seconds;
        }
    }
    heap->count = kept;
    cwi_heap_restore(heap);
    return seconds;
}

static void purge(cwi_core *core)
{
    core->must_purge = false;
    purge_heap(core, &core->ready);
    purge_heap(core, &core->chores);
    purge_heap(core, &core->lanes[CWI_HOST].held);
    core->held = 0;
    for (unsigned device = 0; device < core->device_count; device++) {
        cwi_lane *lane = &core->lanes[device];
        lane->held_seconds = purge_heap(core, &lane->held);
        core->held += lane->held.count;
        CWI_EACH(cwi_part, part, lane->pending, link) {
            if (part->run->stopped) {
                cwi_lane_remove_pending(core, part);
                cwi_part_destroy(core, part);
            }
        }
    }
}

/* What was placed by predictions that have changed, or on a device that is lost, is placed again.
 */
static void redeal(cwi_core *core)
{
    core->must_redeal = false;
    for (unsigned device = 0; device < core->device_count; device++) {
        cwi_lane *lane = &core->lanes[device];
        bool lost = !(core->alive & cwi_device_bit(device));
        while (lane->held.count && (lost || core->policy->adapts)) {
            cwi_entry entry = cwi_lane_unhold(core, device, lane->held.count - 1);
            if (!cwi_stream_got(&core->mem.stream, cwi_heap_push(&core->ready, entry))) {
                entry.run->entries--;
            }
        }
        while (lost && lane->pending.first) {
            cwi_part_reroute(core, CWI_MEMBER(lane->pending.first, cwi_part, link));
        }
    }
}

static cwi_entry take_first(cwi_heap *heap)
{
    cwi_entry entry = cwi_heap_take(heap, 0);
    entry.run->entries--;
    return entry;
}

static bool feed_host(cwi_core *core)
{
    cwi_heap *calls = &core->lanes[CWI_HOST].held;
    if (core->chores.count) {
        cwi_entry entry = take_first(&core->chores);
        cwi_start_chore(core, entry.run, entry.task);
    } else if (calls->count && cwi_host_has_room(core)) {
        cwi_entry entry = take_first(calls);
        cwi_start_host_task(core, entry.run, entry.task);
    } else {
        return false;
    }
    return true;
}

/* Tasks are placed only while some device has room, so that each choice is made late. */
static bool feed_devices(cwi_core *core)
{
    const cwi_entry *first = NULL;
    unsigned holder = 0;
    for (cwi_device_set set = core->open; set; set &= set - 1) {
        const cwi_lane *lane = &core->lanes[cwi_lowest_device(set)];
        if (lane->pending.first) {
            cwi_part_plan(core, CWI_MEMBER(lane->pending.first, cwi_part, link));
            return true;
        }
        if (lane->held.count && (!first || cwi_entry_before(lane->held.items, first))) {
            first = lane->held.items;
            holder = cwi_lowest_device(set);
        }
    }
    /* With no device left, placing a task is what fails it. */
    bool may_place = core->open || !core->alive;
    if (may_place && core->ready.count && (!first || cwi_entry_before(core->ready.items, first))) {
        cwi_place_task(core, take_first(&core->ready));
        return true;
    }
    if (first) {
        cwi_entry entry = cwi_lane_unhold(core, holder, 0);
        entry.run->entries--;
        cwi_assign(core, &entry, holder, NULL);
        return true;
    }
    bool may_steal = core->policy->adapts && core->open != core->alive;
    for (cwi_device_set set = may_steal ? core->open : 0; set; set &= set - 1) {
        if (cwi_steal(core, cwi_lowest_device(set))) {
            return true;
        }
    }
    return false;
}

static void take_finished(cwi_core *core)
{
    cwi_stream *stream = &core->mem.stream;
    for (;;) {
        cwi_node *node = stream->issued.first ? cwi_stream_take_issued(stream) : NULL;
        if (node) {
            cwi_lane_issued(core, node->part);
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
    cwi_stream *stream = &core->mem.stream;
    CWI_EACH(cw_run, run, core->runs, link) {
        if (run->phase != CWI_HELD) {
            cwi_run_stop(core, run, (cwi_error){.status = CW_ERROR_NO_MEMORY}, 0);
        }
    }
    if (core->must_purge) {
        purge(core);
    }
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
    if (core->mem.stream.broken) {
        return unwind(core);
    }
    if (core->must_purge) {
        purge(core);
    } else if (core->must_redeal) {
        redeal(core);
    } else if (core->stirred.first) {
        cw_run *run = CWI_MEMBER(cwi_list_take(&core->stirred), cw_run, stir);
        run->stirred = false;
        cwi_run_review(core, run);
    } else {
        return feed_host(core) || feed_devices(core);
    }
    return true;
}

void cwi_core_advance(cwi_core *core)
{
    while (step(core)) {
    }
}
