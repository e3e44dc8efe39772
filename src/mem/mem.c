/* The memories as a whole: their life, and what a finished or failed command means for them. */
#include "mem/mem.h"

#include <stdlib.h>

bool cwi_mem_init(cwi_mem *mem, cwi_backend *backend, cwi_oracle next_use)
{
    mem->next_use = next_use;
    mem->largest_in_place = SIZE_MAX;
    mem->memories[CWI_HOST].budget = SIZE_MAX;
    for (unsigned position = 0; position < backend->device_count; position++) {
        const cw_device *device = &backend->devices[position];
        double rate = device->link_bytes_per_second;
        mem->memories[position] = (cwi_memory){
            .device = device,
            .budget = device->info.budget_bytes,
            .link_rates = {rate, device->stages ? rate / 2 : rate},
        };
        if (device->info.zero_copy) {
            mem->largest_in_place =
                CWI_MIN(mem->largest_in_place, device->info.max_allocation_bytes);
        }
    }
    return cwi_stream_init(&mem->stream, backend);
}

static void bury(cwi_mem *mem)
{
    for (cwi_link *link; (link = cwi_list_take(&mem->graves));) {
        cwi_block_destroy(CWI_MEMBER(link, cwi_block, link));
    }
}

void cwi_mem_clear(cwi_mem *mem)
{
    bury(mem);
    cwi_stream_clear(&mem->stream);
    free(mem->needs.items);
    free(mem->touches.items);
    free(mem->boxes.items);
}

/* Takes a block out of use, wherever it is, and frees it. */
static void discard(cwi_mem *mem, cwi_block *block, const cwi_error *cause)
{
    cwi_replica *replica = block->replica;
    if (replica) {
        if (!cwi_region_map_is(&replica->valid, 0)) {
            cwi_state_blame(replica->state, cause);
        }
        cwi_replica_drop(mem, replica);
    }
    if (block->pooled) {
        cwi_block_free(mem, block);
    }
}

static void note_total(const cwi_memory *memory, cwi_node *node)
{
    cwi_trace_command *record = cwi_note_of(node);
    if (record) {
        record->bytes = node->block->buffer.bytes;
        record->memory_bytes = memory->present_bytes;
    }
}

static void allocated(cwi_mem *mem, cwi_node *node)
{
    cwi_block *block = node->block;
    cwi_memory *memory = &mem->memories[node->command.lane];
    const cwi_error *outcome = &node->command.outcome;
    memory->allocating--;
    if (outcome->status == CW_OK) {
        block->present = true;
        memory->present_bytes += block->buffer.bytes;
        memory->stats.peak_bytes = CWI_MAX(memory->stats.peak_bytes, memory->present_bytes);
        note_total(memory, node);
        return;
    }
    if (memory->device) {
        memory->refused = true;
        memory->calm = 0;
        memory->budget = CWI_MIN(memory->budget, memory->present_bytes + block->buffer.bytes - 1);
    }
    discard(mem, block, outcome);
    if (!memory->device) {
        cwi_pool_empty(mem, CWI_HOST);
    }
}

static void freed(cwi_mem *mem, cwi_node *node)
{
    cwi_block *block = node->block;
    cwi_memory *memory = &mem->memories[node->command.lane];
    cwi_list_remove(&memory->freeing, &block->link);
    memory->freeing_bytes -= block->buffer.bytes;
    memory->present_bytes -= block->present ? block->buffer.bytes : 0;
    node->traced &= block->present;
    note_total(memory, node);
    cwi_list_append(&mem->graves, &block->link);
}

/* The contents that a transfer was to bring are not there, unless a later command writes them. */
static void disown(cwi_mem *mem, const cwi_node *node)
{
    cwi_replica *replica = node->block->replica;
    if (!replica || replica->id != node->replica) {
        return;
    }
    cwi_region_map absent = {.whole = replica->valid.whole};
    bool complete = cwi_region_map_set(&absent, &node->box, 1);
    const cwi_hazards *writers = &node->block->writers;
    for (size_t i = 0; i < writers->count; i++) {
        if (writers->items[i].ref.serial > node->serial) {
            complete &= cwi_region_map_set(&absent, &writers->items[i].box, 0);
        }
    }
    size_t first = cwi_mem_gather(mem, &absent, node->box, true);
    for (size_t i = first; i < mem->boxes.count; i++) {
        complete &= cwi_region_map_set(&replica->valid, &mem->boxes.items[i], 0);
    }
    mem->boxes.count = first;
    cwi_region_map_reset(&absent, 0);
    cwi_stream_got(&mem->stream, complete);
    cwi_state_blame(replica->state, &node->command.outcome);
}

static void count_bytes(cwi_mem *mem, const cwi_command *command)
{
    const cwi_transfer *copy = &command->transfer;
    cw_device_stats *stats = &mem->memories[command->lane].stats;
    size_t bytes = copy->extent[0] * copy->extent[1] * copy->extent[2] * copy->element_bytes;
    if (copy->from.buffer->memory != copy->to.buffer->memory) {
        *(copy->to.buffer->memory == CWI_HOST ? &stats->bytes_out : &stats->bytes_in) += bytes;
    }
}

void cwi_mem_retired(cwi_mem *mem, cwi_node *node)
{
    const cwi_command *command = &node->command;
    if (command->kind == CWI_ALLOCATE) {
        allocated(mem, node);
    } else if (command->kind == CWI_FREE) {
        freed(mem, node);
    } else if (command->kind == CWI_COPY && command->outcome.status == CW_OK) {
        count_bytes(mem, command);
    } else if (command->outcome.status != CW_OK && node->block && !command->halted &&
               !mem->stream.broken) {
        disown(mem, node);
    }
    if (node->traced) {
        cwi_note_record(&mem->stream, node);
    }
    if (mem->graves.first && !mem->stream.broken) {
        bury(mem);
    }
}

void cwi_mem_lose_device(cwi_mem *mem, unsigned device, const cwi_error *cause)
{
    CWI_EACH(cwi_replica, replica, mem->memories[device].residents, resident) {
        discard(mem, replica->block, cause);
    }
    cwi_pool_empty(mem, device);
}

void cwi_mem_recover(cwi_mem *mem)
{
    const cwi_error cause = {.status = CW_ERROR_NO_MEMORY};
    CWI_EACH(cwi_data_state, state, mem->states, link) {
        if (state->data->host) {
            cwi_state_return(mem, state);
            continue;
        }
        CWI_EACH(cwi_replica, replica, state->replicas, sibling) {
            cwi_region_map_reset(&replica->valid, 0);
        }
        cwi_region_map_reset(&state->constant, 0);
        if (!cwi_region_map_is(&state->written, 0)) {
            cwi_region_map_reset(&state->written, 1);
            cwi_state_blame(state, &cause);
        }
    }
    mem->stream.broken = mem->stream.live > 0;
}
