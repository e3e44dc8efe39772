/* Gives some work all the allocations that it needs, within its device's budget. */
#include "mem/internal.h"

enum {
    REFUSALS_TO_DRAIN = 2, /* refusals after which all else is evicted first */
    REFUSALS_TO_GIVE_UP = 4,
    MOST_SLICES =
        128, /* small boxes share a slice, as each write visits all the slices of its data */
    CALM_TO_RAISE = 64 /* reservations without a refusal, after which more is tried again */
};

static bool serves(const cwi_replica *replica, const cwi_need *need, unsigned lane)
{
    const cwi_buffer *buffer = &replica->block->buffer;
    if (buffer->memory != lane || (buffer->image.rank != 0) != (need->image != NULL)) {
        return false;
    }
    return need->image ? buffer->image.as_integer == need->image->as_integer
                       : replica->first <= need->first && replica->past >= need->past;
}

/* The most recently used replica that will do, if it has at most `most` bytes. A span has to hold
 * `span`, which is the need or more. */
static cwi_replica *find_replica(cwi_mem *mem, const cwi_needs *needs, const cwi_need *need,
                                 const cwi_need *span, unsigned lane, size_t most)
{
    for (cwi_link *link = need->state->replicas.last; link; link = link->previous) {
        cwi_replica *replica = CWI_MEMBER(link, cwi_replica, sibling);
        cwi_layout cells;
        if (replica->block->buffer.bytes <= most &&
            (replica->layout ? cwi_replica_memory(replica) == lane &&
                                   cwi_select_cells(mem, needs, need, replica, &cells)
                             : serves(replica, span, lane))) {
            return replica;
        }
    }
    return NULL;
}

/* False if the work knows of no slice that holds the need. */
static bool find_slice(const cwi_mem *mem, const cwi_work *work, const cwi_need *need,
                       cwi_need *wide)
{
    const cw_data *data = need->state->data;
    size_t most = mem->memories[work->lane].device->info.max_allocation_bytes / data->element_bytes;
    *wide = *need;
    for (const cwi_slice *at = work->slices; at && at < work->slices + work->slice_count; at++) {
        if (at->data == data && at->first <= need->first && at->past >= need->past &&
            at->past - at->first <= most) {
            wide->first = at->first;
            wide->past = at->past;
            return true;
        }
    }
    return false;
}

/* What is worth allocating for a need, given that later tasks will want more of the array. */
static cwi_need widened(const cwi_mem *mem, const cwi_work *work, const cwi_need *need)
{
    const cw_data *data = need->state->data;
    size_t volume = cwi_box_volume(&data->whole);
    size_t row = volume / data->whole.extent[data->whole.rank - 1];
    size_t margin = work->roomy || work->margin > volume / row ? volume : work->margin * row;
    cwi_need wide = *need;
    if (need->layout || find_slice(mem, work, need, &wide)) {
        return wide;
    }
    wide.first = need->first - CWI_MIN(need->first, margin);
    wide.past = need->past + margin;
    const cw_device_info *info = &mem->memories[work->lane].device->info;
    size_t grain = info->budget_bytes / MOST_SLICES / data->element_bytes;
    if (wide.past - wide.first < grain) {
        wide.first = wide.first / grain * grain;
        wide.past = (wide.past + grain - 1) / grain * grain;
    }
    wide.first = cwi_slice_start(data, wide.first);
    wide.past = CWI_MIN(wide.past, volume);
    size_t bytes = (wide.past - wide.first) * data->element_bytes;
    return bytes <= info->max_allocation_bytes ? wide : *need;
}

static size_t need_bytes(const cwi_mem *mem, const cwi_need *need, unsigned lane)
{
    return cwi_need_buffer(mem, need, lane).bytes;
}

/* Matches needs with replicas, and returns the bytes that those and the rest would take. */
static size_t match(cwi_mem *mem, const cwi_work *work, cwi_needs *needs, bool exactly)
{
    size_t total = 0;
    for (size_t i = 0; i < needs->list.count; i++) {
        cwi_need *need = &needs->list.items[i];
        if (need->on_host) {
            need->replica = cwi_state_host(mem, need->state);
            continue;
        }
        size_t most = exactly ? need_bytes(mem, need, work->lane) : SIZE_MAX;
        cwi_need wide;
        bool has_slice = work->slices && !exactly && find_slice(mem, work, need, &wide);
        need->replica = find_replica(mem, needs, need, has_slice ? &wide : need, work->lane, most);
        if (need->replica || exactly) {
            total += need->replica ? need->replica->block->buffer.bytes : most;
        } else {
            wide = widened(mem, work, need);
            total += need_bytes(mem, &wide, work->lane);
        }
    }
    return total;
}

static void pin(cwi_memory *memory, cwi_replica *replica)
{
    replica->used_at = memory->reservations;
    if (replica->resident.next) {
        cwi_list_remove(&memory->residents, &replica->resident);
        cwi_list_append(&memory->residents, &replica->resident);
    }
    if (replica->sibling.next) {
        cwi_list_remove(&replica->state->replicas, &replica->sibling);
        cwi_list_append(&replica->state->replicas, &replica->sibling);
    }
}

/* While there is room, a new block is better than waiting for the commands on a pooled one. */
static cwi_block *obtain(cwi_mem *mem, cwi_purpose *purpose, const cwi_buffer *wanted,
                         size_t budget, size_t slack)
{
    cwi_memory *memory = &mem->memories[wanted->memory];
    for (;;) {
        bool has_room = memory->resident_bytes + memory->pooled_bytes + wanted->bytes <= budget;
        cwi_block *block = cwi_pool_take(mem, wanted, slack, has_room);
        if (block || has_room) {
            return block ? block : cwi_block_create(mem, wanted, budget);
        }
        if (memory->resident_bytes + wanted->bytes <= budget) {
            cwi_block_free(mem, CWI_MEMBER(memory->pool.first, cwi_block, link));
        } else if (!cwi_evict_one(mem, wanted->memory, purpose)) {
            return NULL;
        }
    }
}

static void provide(cwi_mem *mem, const cwi_work *work, cwi_purpose *purpose, cwi_needs *needs,
                    size_t budget)
{
    cwi_memory *memory = &mem->memories[work->lane];
    size_t total = match(mem, work, needs, false);
    bool exactly = total > budget;
    size_t slack = budget - (exactly ? match(mem, work, needs, true) : total);
    bool complete = true;
    for (size_t i = 0; i < needs->list.count; i++) {
        cwi_need *need = &needs->list.items[i];
        if (need->replica && !need->on_host) {
            pin(memory, need->replica);
        }
        complete &= need->replica != NULL;
    }
    for (size_t i = 0; !complete && i < needs->list.count && !mem->stream->broken; i++) {
        cwi_need *need = &needs->list.items[i];
        if (need->replica) {
            continue;
        }
        cwi_need span = exactly ? *need : widened(mem, work, need);
        cwi_buffer wanted = cwi_need_buffer(mem, &span, work->lane);
        cwi_block *block = obtain(mem, purpose, &wanted, budget, slack);
        need->replica = cwi_replica_create(mem, &span, block);
        if (need->replica) {
            slack -= need->replica->block->buffer.bytes - wanted.bytes;
            pin(memory, need->replica);
        }
    }
}

/* A refusal may have been a passing one, so a lowered budget creeps back. */
static void raise_budget(cwi_memory *memory, size_t least)
{
    size_t full = memory->device->info.budget_bytes;
    if (memory->budget < full && ++memory->calm >= CALM_TO_RAISE) {
        memory->calm = 0;
        memory->budget += CWI_MIN(full - memory->budget, CWI_MAX(memory->budget / 4, least));
    }
}

cwi_reservation cwi_reserve(cwi_mem *mem, const cwi_work *work, cwi_purpose *purpose,
                            cwi_needs *needs)
{
    cwi_memory *memory = &mem->memories[work->lane];
    size_t least = cwi_find_needs(mem, work, needs, NULL);
    if (!memory->device) {
        match(mem, work, needs, false);
        return CWI_RESERVED;
    }
    memory->refusals += memory->refused;
    memory->refused = false;
    if (memory->refusals >= REFUSALS_TO_GIVE_UP || least > memory->device->info.budget_bytes) {
        memory->refusals = 0;
        return CWI_REFUSED;
    }
    memory->reservations++;
    size_t budget =
        work->keeps_to_cache ? CWI_MIN(memory->budget, least + CWI_CACHED_BYTES) : memory->budget;
    provide(mem, work, purpose, needs,
            memory->refusals >= REFUSALS_TO_DRAIN ? least : CWI_MAX(budget, least));
    if (memory->allocating) {
        return CWI_ALLOCATING;
    }
    memory->refusals = 0;
    raise_budget(memory, least);
    return CWI_RESERVED;
}
