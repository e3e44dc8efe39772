/* The record of all lanes, and which of their devices are alive. */
#include "sched/parts/internal.h"

#include <stdlib.h>

cwi_parts *cwi_parts_create(const cwi_parts_setup *setup)
{
    cwi_parts *parts = cwi_alloc(1, sizeof *parts);
    if (!parts) {
        return NULL;
    }
    parts->mem = setup->mem;
    parts->stream = setup->mem->stream;
    parts->costs = setup->costs;
    parts->runs = setup->runs;
    parts->host_workers = setup->host_workers;
    parts->inspect = setup->inspect;
    parts->alive = cwi_first_devices(parts->mem->device_count);
    parts->open = parts->alive;
    for (unsigned device = 0; device < parts->mem->device_count; device++) {
        parts->lanes[device].device = cwi_mem_device(parts->mem, device);
    }
    return parts;
}

void cwi_parts_destroy(cwi_parts *parts)
{
    if (!parts) {
        return;
    }
    for (unsigned lane = 0; lane < CWI_LANE_COUNT; lane++) {
        cwi_error_clear(&parts->lanes[lane].loss);
    }
    while (parts->spare_parts) {
        cwi_part *part = parts->spare_parts;
        parts->spare_parts = part->next_spare;
        free(part);
    }
    cwi_needs_clear(&parts->needs);
    free(parts);
}

cwi_device_set cwi_alive_devices(const cwi_parts *parts)
{
    return parts->alive;
}

cwi_device_set cwi_open_devices(const cwi_parts *parts)
{
    return parts->open;
}

cwi_device_set cwi_allowed_devices(const cwi_parts *parts, const cw_run *run, const cwi_task *task)
{
    return task->devices & run->devices & parts->alive;
}

const cwi_error *cwi_device_loss(const cwi_parts *parts, unsigned device)
{
    return &parts->lanes[device].loss;
}

void cwi_lane_lose(cwi_parts *parts, unsigned device, const cwi_error *cause)
{
    cwi_lane *lane = &parts->lanes[device];
    cwi_fail(&lane->loss, CW_ERROR_DEVICE_LOST, "device %u (%s) was lost: %s", device,
             lane->device->info.name, cwi_error_text(cause));
    parts->alive &= ~cwi_device_bit(device);
    parts->open &= parts->alive;
    parts->stranded |= cwi_device_bit(device);
}
