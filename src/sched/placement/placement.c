/* Hands the devices that have room their next tasks. */
#include "sched/placement/internal.h"

#include <stdlib.h>

cwi_placement *cwi_placement_create(const cwi_placement_setup *setup)
{
    cwi_placement *placement = cwi_alloc(1, sizeof *placement);
    if (!placement) {
        return NULL;
    }
    cwi_mem *mem = setup->mem;
    placement->mem = mem;
    placement->stream = mem->stream;
    placement->costs = setup->costs;
    placement->runs = setup->runs;
    placement->parts = setup->parts;
    placement->ready = setup->ready;
    placement->policy = setup->policy;
    placement->device_count = mem->device_count;
    placement->fastest =
        cwi_fastest_device(mem->stream->backend, cwi_first_devices(mem->device_count))->position;
    for (unsigned device = 0; device < mem->device_count; device++) {
        const cw_device *record = cwi_mem_device(mem, device);
        if (record->first_launch_seconds > 0 &&
            2 * record->speed < cwi_mem_device(mem, placement->fastest)->speed) {
            placement->slow_starters |= cwi_device_bit(device);
        }
    }
    return placement;
}

void cwi_placement_destroy(cwi_placement *placement)
{
    if (placement) {
        for (unsigned device = 0; device < placement->device_count; device++) {
            cwi_ready_clear(&placement->backlogs[device]);
        }
        free((void *)placement->partitions.items);
        free(placement);
    }
}

cwi_ranking cwi_placement_ranking(const cwi_placement *placement, const cw_run *run,
                                  cwi_device_set roomy)
{
    cwi_device_set devices = run->devices & cwi_alive_devices(placement->parts);
    unsigned width = CWI_MAX(cwi_device_total(devices), 1);
    return (cwi_ranking){
        .device = cwi_mem_device(placement->mem, placement->fastest),
        .roomy = roomy,
        .width = width,
        .by_path = width > 1 && (devices & roomy) == devices && placement->policy->adapts,
    };
}

/* Tasks are placed only while some device has room, so that each choice is made late. */
bool cwi_placement_step(cwi_placement *placement)
{
    cwi_device_set open = cwi_open_devices(placement->parts);
    cwi_device_set alive = cwi_alive_devices(placement->parts);
    const cwi_entry *first = NULL;
    unsigned device = 0;
    for (cwi_device_set set = placement->backlogged ? open : 0; set; set &= set - 1) {
        const cwi_heap *backlog = &placement->backlogs[cwi_lowest_device(set)].heap;
        if (backlog->count && (!first || cwi_entry_before(backlog->items, first))) {
            first = backlog->items;
            device = cwi_lowest_device(set);
        }
    }
    /* With no device left, placing a task is what fails it. */
    const cwi_heap *ready = &placement->ready->heap;
    if ((open || !alive) && ready->count && (!first || cwi_entry_before(ready->items, first))) {
        cwi_place_task(placement, cwi_ready_take(placement->ready, 0));
        return true;
    }
    if (first) {
        cwi_entry entry = cwi_backlog_take(placement, device, 0);
        cwi_assign(placement, &entry, device, NULL);
        return true;
    }
    bool may_steal = placement->policy->adapts && open != alive;
    for (cwi_device_set set = may_steal ? open : 0; set; set &= set - 1) {
        if (cwi_steal(placement, cwi_lowest_device(set))) {
            return true;
        }
    }
    return false;
}

void cwi_placement_reconsider(cwi_placement *placement)
{
    cwi_device_set alive = cwi_alive_devices(placement->parts);
    for (unsigned device = 0; device < placement->device_count; device++) {
        const cwi_heap *backlog = &placement->backlogs[device].heap;
        bool lost = !(alive & cwi_device_bit(device));
        while (backlog->count && (lost || placement->policy->adapts)) {
            cwi_entry entry = cwi_backlog_take(placement, device, backlog->count - 1);
            cwi_stream_got(placement->stream, cwi_ready_push(placement->ready, entry));
        }
    }
}

size_t cwi_placement_backlog(const cwi_placement *placement)
{
    return placement->backlogged;
}

size_t cwi_placement_purge(cwi_placement *placement, bool all)
{
    size_t dropped = 0;
    for (unsigned device = 0; device < placement->device_count; device++) {
        dropped += cwi_ready_purge(&placement->backlogs[device], all);
    }
    placement->backlogged -= dropped;
    return dropped;
}

void cwi_placement_forget(cwi_placement *placement, const cw_data *data)
{
    if (data->id < placement->partitions.count) {
        free(placement->partitions.items[data->id]);
        placement->partitions.items[data->id] = NULL;
    }
}
