/* The replicas of each data, and every change to what they hold. */
#include "mem/internal.h"

#include <stdlib.h>

typedef struct gathering {
    cwi_mem *mem;
    bool set;
} gathering;

static bool push_box(void *context, const cw_box *box, uint64_t value)
{
    const gathering *job = context;
    return (value != 0) != job->set || CWI_PUSH(job->mem->boxes, *box);
}

size_t cwi_mem_gather(cwi_mem *mem, const cwi_region_map *map, cw_box box, bool set)
{
    size_t first = mem->boxes.count;
    gathering job = {mem, set};
    cwi_stream_got(mem->stream, cwi_region_map_visit(map, &box, push_box, &job));
    return first;
}

static void set(cwi_mem *mem, cwi_region_map *map, const cw_box *box, uint64_t value)
{
    if (!cwi_region_map_is(map, value)) {
        cwi_stream_got(mem->stream, cwi_region_map_set(map, box, value));
    }
}

/* The list of free ids has room for all ids, so that removing a data cannot fail. */
static bool add_id(cwi_mem *mem)
{
    size_t id = CWI_MAX(mem->states.count, 1);
    if (id >= UINT32_MAX || !CWI_RESERVE(mem->states, 2) || !CWI_RESERVE(mem->free_ids, id)) {
        return false;
    }
    mem->states.items[0] = NULL;
    mem->states.items[id] = NULL;
    mem->states.count = id + 1;
    mem->free_ids.items[mem->free_ids.count++] = (uint32_t)id;
    return true;
}

bool cwi_mem_add_data(cwi_mem *mem, cw_data *data)
{
    cwi_data_state *state = mem->free_ids.count || add_id(mem) ? cwi_alloc(1, sizeof *state) : NULL;
    if (state) {
        state->data = data;
        state->constant.whole = &data->whole;
        state->written.whole = &data->whole;
        cwi_region_map_reset(&state->written, data->host != NULL);
        data->id = mem->free_ids.items[--mem->free_ids.count];
        mem->states.items[data->id] = state;
    }
    return state != NULL;
}

void cwi_state_discard(cwi_mem *mem, cwi_data_state *state)
{
    cwi_rows_hold(&state->rows, NULL);
    CWI_EACH(cwi_replica, replica, state->replicas, sibling) {
        cwi_replica_drop(mem, replica);
    }
}

void cwi_state_forget(cwi_mem *mem, cwi_data_state *state)
{
    cwi_state_discard(mem, state);
    cwi_region_map_reset(&state->constant, 0);
    cwi_region_map_reset(&state->written, 0);
    cwi_error_clear(&state->loss);
    free(state->pattern);
    state->pattern = NULL;
}

void cwi_mem_remove_data(cwi_mem *mem, const cw_data *data)
{
    cwi_data_state *state = cwi_state_of(mem, data);
    cwi_state_forget(mem, state);
    mem->states.items[data->id] = NULL;
    mem->free_ids.items[mem->free_ids.count++] = data->id;
    free(state);
}

void cwi_state_return(cwi_mem *mem, cwi_data_state *state)
{
    CWI_EACH(cwi_replica, replica, state->replicas, sibling) {
        if (replica == state->host) {
            cwi_region_map_reset(&replica->valid, 1);
        } else {
            cwi_replica_drop(mem, replica);
        }
    }
    cwi_region_map_reset(&state->constant, 0);
    cwi_rows_hold(&state->rows, NULL);
    state->touches = 0;
}

static size_t counted_bytes(const cwi_block *block)
{
    return block->buffer.borrowed || block->buffer.in_file ? 0 : block->buffer.bytes;
}

cwi_replica *cwi_replica_create(cwi_mem *mem, const cwi_need *need, cwi_block *block)
{
    cwi_data_state *state = need->state;
    size_t layout_bytes = need->layout ? sizeof *need->layout : 0;
    cwi_replica *replica = block ? cwi_alloc(1, sizeof *replica + layout_bytes) : NULL;
    if (!replica) {
        cwi_stream_got(mem->stream, false);
        if (block) {
            cwi_block_free(mem, block);
        }
        return NULL;
    }
    cwi_memory *memory = &mem->memories[block->buffer.memory];
    *replica = (cwi_replica){
        .state = state,
        .block = block,
        .id = ++mem->last_replica,
        .first = need->first,
        .past = need->past,
        .layout = need->layout ? memcpy(replica + 1, need->layout, layout_bytes) : NULL,
        .valid = {.whole = &state->data->whole},
    };
    block->replica = replica;
    cwi_list_append(&state->replicas, &replica->sibling);
    cwi_list_append(&memory->residents, &replica->resident);
    memory->resident_bytes += counted_bytes(block);
    memory->most_resident_bytes = CWI_MAX(memory->most_resident_bytes, memory->resident_bytes);
    return replica;
}

void cwi_replica_drop(cwi_mem *mem, cwi_replica *replica)
{
    cwi_block *block = replica->block;
    cwi_data_state *state = replica->state;
    cwi_memory *memory = &mem->memories[block->buffer.memory];
    cwi_list_remove(&state->replicas, &replica->sibling);
    cwi_list_remove(&memory->residents, &replica->resident);
    memory->resident_bytes -= counted_bytes(block);
    state->host = state->host == replica ? NULL : state->host;
    cwi_region_map_reset(&replica->valid, 0);
    free(replica);
    block->replica = NULL;
    cwi_pool_give(mem, block);
}

/* The data that is not in files fits the budget, so only the pool may have to make room. */
static cwi_block *obtain_on_host(cwi_mem *mem, const cwi_buffer *wanted)
{
    const cwi_memory *memory = &mem->memories[CWI_HOST];
    cwi_block *block = cwi_pool_take(mem, wanted, memory->budget == SIZE_MAX ? SIZE_MAX : 0, true);
    if (!block && memory->resident_bytes + memory->pooled_bytes + wanted->bytes > memory->budget) {
        cwi_pool_empty(mem, CWI_HOST);
    }
    return block ? block : cwi_block_create(mem, wanted, memory->budget);
}

cwi_replica *cwi_state_host(cwi_mem *mem, cwi_data_state *state)
{
    if (state->host) {
        return state->host;
    }
    const cw_data *data = state->data;
    cwi_buffer wanted = {
        .memory = CWI_HOST,
        .bytes = data->bytes,
        .borrowed = data->host != NULL,
        .in_file = data->in_file,
        .host = data->host,
        .file = data->file,
    };
    cwi_block *block = data->host || data->in_file ? cwi_block_create(mem, &wanted, SIZE_MAX)
                                                   : obtain_on_host(mem, &wanted);
    const cwi_need whole = {.state = state, .past = cwi_box_volume(&data->whole)};
    state->host = cwi_replica_create(mem, &whole, block);
    if (state->host && data->host) {
        cwi_region_map_reset(&state->host->valid, 1);
    }
    return state->host;
}

void cwi_state_write(cwi_mem *mem, cwi_data_state *state, cwi_replica *writer, const cw_box *box)
{
    CWI_EACH(cwi_replica, replica, state->replicas, sibling) {
        set(mem, &replica->valid, box, replica == writer);
    }
    set(mem, &state->constant, box, 0);
    set(mem, &state->written, box, 1);
    if (state->rows) {
        cwi_rows_hold(&state->rows, NULL);
    }
    if (writer) {
        writer->dirty = true;
    }
}

void *cwi_state_at_hand(cwi_mem *mem, cwi_data_state *state, const cw_box *box, bool writes)
{
    cwi_replica *host = state->host;
    if (!host || !host->block->present || mem->stream->broken || !cwi_block_is_idle(host->block)) {
        return NULL;
    }
    if (writes) {
        cwi_state_write(mem, state, host, box);
    } else if (cwi_region_map_count(&host->valid, box) < cwi_box_volume(box)) {
        return NULL;
    }
    return mem->stream->broken ? NULL : host->block->buffer.host;
}

void cwi_state_blame(cwi_data_state *state, const cwi_error *cause)
{
    cwi_error_clear(&state->loss);
    cwi_fail_from(&state->loss, cause);
}

void cwi_state_lose(cwi_mem *mem, cwi_data_state *state, const cw_box *box, const cwi_error *cause)
{
    cwi_state_write(mem, state, NULL, box);
    if (state->loss.status != cause->status ||
        strcmp(cwi_error_text(&state->loss), cwi_error_text(cause)) != 0) {
        cwi_state_blame(state, cause);
    }
}

static bool make_pattern(cwi_mem *mem, cwi_data_state *state)
{
    if (!state->pattern) {
        state->pattern = cwi_alloc(1, state->data->element_bytes);
    }
    return cwi_stream_got(mem->stream, state->pattern);
}

void cwi_state_fill(cwi_mem *mem, cwi_data_state *state, const void *pattern)
{
    cwi_state_write(mem, state, NULL, &state->data->whole);
    if (make_pattern(mem, state)) {
        memcpy(state->pattern, pattern, state->data->element_bytes);
        cwi_region_map_reset(&state->constant, 1);
    }
}

/* A fill writes everything, so while anything is unwritten the pattern is still zero. */
void cwi_state_start_at_zero(cwi_mem *mem, cwi_data_state *state, const cw_box *box)
{
    size_t first = cwi_mem_gather(mem, &state->written, *box, false);
    for (size_t i = first; i < mem->boxes.count && make_pattern(mem, state); i++) {
        set(mem, &state->constant, &mem->boxes.items[i], 1);
        set(mem, &state->written, &mem->boxes.items[i], 1);
    }
    mem->boxes.count = first;
}

static void subtract(cwi_mem *mem, cwi_region_map *map, const cwi_region_map *other)
{
    if (cwi_region_map_is(map, 0) || cwi_region_map_is(other, 0)) {
        return;
    }
    size_t first = cwi_mem_gather(mem, map, *map->whole, true);
    size_t past = mem->boxes.count;
    for (size_t i = first; i < past; i++) {
        cwi_mem_gather(mem, other, mem->boxes.items[i], true);
    }
    for (size_t i = past; i < mem->boxes.count; i++) {
        set(mem, map, &mem->boxes.items[i], 0);
    }
    mem->boxes.count = first;
}

void cwi_state_subtract(cwi_mem *mem, const cwi_data_state *state, const cwi_replica *except,
                        cwi_region_map *map)
{
    subtract(mem, map, &state->constant);
    CWI_EACH(cwi_replica, replica, state->replicas, sibling) {
        if (replica != except) {
            subtract(mem, map, &replica->valid);
        }
    }
}

static bool is_plainly_whole(const cwi_data_state *state)
{
    CWI_EACH(cwi_replica, replica, state->replicas, sibling) {
        if (cwi_region_map_is(&replica->valid, 1)) {
            return true;
        }
    }
    return state->data->host && !state->host;
}

cwi_gap cwi_state_find_gap(cwi_mem *mem, const cwi_data_state *state, const cw_box *box,
                           cw_box *gap)
{
    if (is_plainly_whole(state)) {
        return CWI_NO_GAP;
    }
    cwi_region_map absent = {.whole = &state->data->whole};
    set(mem, &absent, box, 1);
    cwi_state_subtract(mem, state, NULL, &absent);
    size_t first = cwi_mem_gather(mem, &absent, *box, true);
    size_t past = mem->boxes.count;
    for (size_t i = first; i < past; i++) {
        cwi_mem_gather(mem, &state->written, mem->boxes.items[i], true);
    }
    bool lost = mem->boxes.count > past;
    if (first < past) {
        *gap = mem->boxes.items[lost ? past : first];
    }
    mem->boxes.count = first;
    cwi_region_map_reset(&absent, 0);
    if (first == past) {
        return CWI_NO_GAP;
    }
    return lost ? CWI_LOST : CWI_NEVER_WRITTEN;
}
