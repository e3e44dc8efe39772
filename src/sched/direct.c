/* Finds the short ways for the user's reads and writes: past the host's copy, or without a run. */
#include "sched/core.h"

/* The device that new data will probably be used on: the only one, or by far the fastest. */
static cwi_device_set favourite(const cwi_core *core, cwi_device_set alive)
{
    double total = 0;
    const cw_device *best = NULL;
    for (; alive; alive &= alive - 1) {
        const cw_device *device = cwi_mem_device(&core->mem, cwi_lowest_device(alive));
        total += device->speed;
        best = best && best->speed >= device->speed ? best : device;
    }
    return best && best->speed >= 3 * (total - best->speed) ? cwi_device_bit(best->position) : 0;
}

static bool has_room(const cwi_memory *memory, const cw_data *data)
{
    return data->bytes <= memory->device->info.max_allocation_bytes &&
           memory->resident_bytes + data->bytes <= memory->budget;
}

cwi_device_set cwi_core_direct_devices(const cwi_core *core, const cw_data *data, const cw_box *box,
                                       bool writes)
{
    const cwi_data_state *state = cwi_state_of(&core->mem, data);
    cwi_device_set homes = 0;
    CWI_EACH(cwi_replica, replica, state->replicas, sibling) {
        if (replica->block->buffer.image.rank) {
            return 0;
        }
        homes |= replica == state->host ? 0 : cwi_device_bit(cwi_replica_memory(replica));
    }
    /* Where the host has a copy, something uses it: a map, a host task, a CPU, or a second device.
     */
    if (state->host &&
        (writes || cwi_region_map_count(&state->host->valid, box) > cwi_box_volume(box) / 2)) {
        return 0;
    }
    cwi_device_set devices =
        homes || state->host ? homes : favourite(core, cwi_alive_devices(core->parts));
    for (cwi_device_set set = devices; set; set &= set - 1) {
        const cwi_memory *memory = &core->mem.memories[cwi_lowest_device(set)];
        if (!memory->device->stages || memory->device->info.zero_copy ||
            (writes && !homes && !has_room(memory, data))) {
            return 0;
        }
    }
    return writes && cwi_device_total(devices) > 1 ? 0 : devices;
}

void *cwi_core_at_hand(cwi_core *core, const cw_data *data, const cw_box *box, bool writes)
{
    cwi_data_state *state = cwi_state_of(&core->mem, data);
    void *array = cwi_runs_is_unclaimed(core->runs, data)
                      ? cwi_state_at_hand(&core->mem, state, box, writes)
                      : NULL;
    if (array && !writes) {
        cwi_expect_read(state, box);
    }
    return array;
}
