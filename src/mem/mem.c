/* The memories as a whole: their life, and what a finished or failed command means for them. */
#include "mem/internal.h"

#include <stdlib.h>

bool cwi_mem_init(cwi_mem *mem, cwi_stream *stream, cwi_backend *backend)
{
    mem->stream = stream;
    mem->device_count = backend->device_count;
    mem->largest_in_place = SIZE_MAX;
    mem->memories[CWI_HOST].budget = SIZE_MAX;
    for (unsigned position = 0; position < backend->device_count; position++) {
        const cw_device *device = &backend->devices[position];
        double rate = device->link_bytes_per_second;
        mem->memories[position] = (cwi_memory){
            .device = device,
            .budget = device->info.budget_bytes,
            .link_rates = {rate, device->stages ? rate * device->staged_share : rate},
        };
        if (device->info.zero_copy) {
            mem->largest_in_place =
                CWI_MIN(mem->largest_in_place, device->info.max_allocation_bytes);
        }
    }
    return cwi_stream_init(stream, backend, sizeof(cwi_target));
}

static void destroy_spent_blocks(cwi_mem *mem)
{
    for (cwi_link *link; (link = cwi_list_take(&mem->spent_blocks));) {
        cwi_block_destroy(CWI_MEMBER(link, cwi_block, link));
    }
}

void cwi_mem_clear(cwi_mem *mem)
{
    destroy_spent_blocks(mem);
    cwi_needs_clear(&mem->sizing);
    free((void *)mem->states.items);
    free(mem->free_ids.items);
    free(mem->boxes.items);
    free(mem->found.items);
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

static void record_total(const cwi_memory *memory, cwi_node *node)
{
    cwi_trace_command *record = cwi_record_of(node);
    if (record) {
        record->bytes = cwi_target_of(node)->block->buffer.bytes;
        record->memory_bytes = memory->present_bytes;
    }
}

static void allocated(cwi_mem *mem, cwi_node *node)
{
    cwi_block *block = cwi_target_of(node)->block;
    cwi_memory *memory = &mem->memories[node->command.lane];
    const cwi_error *outcome = &node->command.outcome;
    memory->allocating--;
    if (outcome->status == CW_OK) {
        block->present = true;
        memory->present_bytes += block->buffer.bytes;
        memory->stats.peak_bytes = CWI_MAX(memory->stats.peak_bytes, memory->present_bytes);
        record_total(memory, node);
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
    cwi_block *block = cwi_target_of(node)->block;
    cwi_memory *memory = &mem->memories[node->command.lane];
    cwi_list_remove(&memory->freeing, &block->link);
    memory->freeing_bytes -= block->buffer.bytes;
    memory->present_bytes -= block->present ? block->buffer.bytes : 0;
    node->traced &= block->present;
    record_total(memory, node);
    cwi_list_append(&mem->spent_blocks, &block->link);
}

/* The contents that a transfer was to bring are not there, unless a later command writes them. */
static void disown(cwi_mem *mem, const cwi_node *node)
{
    const cwi_target *target = cwi_target_of(node);
    cwi_replica *replica = target->block->replica;
    if (!replica || replica->id != target->replica) {
        return;
    }
    cwi_region_map absent = {.whole = replica->valid.whole};
    bool complete = cwi_region_map_set(&absent, &target->box, 1);
    cwi_bounds bounds = cwi_bounds_of(&target->box);
    complete &= cwi_box_set_find(&target->block->hazards.writers, &bounds, &mem->found);
    for (size_t i = 0; i < mem->found.count; i++) {
        if (mem->found.items[i].number > node->serial) {
            cw_box later = cwi_box_of(&mem->found.items[i].bounds, target->box.rank);
            complete &= cwi_region_map_set(&absent, &later, 0);
        }
    }
    size_t first = cwi_mem_gather(mem, &absent, target->box, true);
    for (size_t i = first; i < mem->boxes.count; i++) {
        complete &= cwi_region_map_set(&replica->valid, &mem->boxes.items[i], 0);
    }
    mem->boxes.count = first;
    cwi_region_map_reset(&absent, 0);
    cwi_stream_got(mem->stream, complete);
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
    } else if ((command->kind == CWI_COPY || command->kind == CWI_FILL) &&
               command->outcome.status != CW_OK && !command->halted && !mem->stream->broken) {
        disown(mem, node);
    }
    if (node->traced) {
        cwi_record_finish(mem->stream, node);
    }
    if (mem->spent_blocks.first && !mem->stream->broken) {
        destroy_spent_blocks(mem);
    }
}

const cw_data *cwi_allocated_for(const cwi_node *allocation)
{
    const cwi_replica *replica = cwi_target_of(allocation)->block->replica;
    return replica ? replica->state->data : NULL;
}

void cwi_mem_restore_budgets(cwi_mem *mem)
{
    for (unsigned device = 0; device < mem->device_count; device++) {
        mem->memories[device].budget = cwi_mem_device(mem, device)->info.budget_bytes;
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
    for (size_t id = 0; id < mem->states.count; id++) {
        cwi_data_state *state = mem->states.items[id];
        if (!state) {
            continue;
        }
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
    mem->stream->broken = mem->stream->live > 0;
}
