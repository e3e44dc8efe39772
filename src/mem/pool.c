/* Allocates blocks, keeps those that are out of use for later, and frees them. */
#include "mem/internal.h"

#include <stdlib.h>

enum {
    MOST_POOLED = 4096,
    /* A smaller block must match exactly, as it may be bound to a `constant` parameter. */
    LEAST_INEXACT_BYTES = 256 * 1024
};

static bool forms_equal(const cwi_image_form *a, const cwi_image_form *b)
{
    if (!a->rank || !b->rank) {
        return a->rank == b->rank;
    }
    return a->rank == b->rank && a->type == b->type && a->channels == b->channels &&
           a->as_integer == b->as_integer && memcmp(a->size, b->size, sizeof a->size) == 0;
}

static void leave_pool(cwi_memory *memory, cwi_block *block)
{
    cwi_list_remove(&memory->pool, &block->link);
    memory->pooled_bytes -= block->buffer.bytes;
    memory->pooled_count--;
    block->pooled = false;
}

cwi_block *cwi_pool_take(cwi_mem *mem, const cwi_buffer *wanted, size_t slack, bool only_idle)
{
    cwi_memory *memory = &mem->memories[wanted->memory];
    size_t most = wanted->bytes;
    if (most >= LEAST_INEXACT_BYTES) {
        most += CWI_MIN(slack, most / 4);
    }
    if (wanted->memory == CWI_HOST && most > mem->largest_in_place) {
        most = wanted->bytes;
    }
    cwi_block *found = NULL;
    CWI_EACH(cwi_block, block, memory->pool, link) {
        if (block->buffer.bytes < wanted->bytes || block->buffer.bytes > most ||
            !forms_equal(&block->buffer.image, &wanted->image)) {
            continue;
        }
        if (cwi_block_is_idle(block)) {
            found = block;
            break;
        }
        found = found || only_idle ? found : block;
    }
    if (found) {
        leave_pool(memory, found);
    }
    return found;
}

/* The allocation comes after the frees that make room for it. */
static void allocate(cwi_mem *mem, cwi_block *block, cwi_node *node, size_t budget)
{
    cwi_memory *memory = &mem->memories[block->buffer.memory];
    cwi_node_start(mem->stream, node, CWI_ALLOCATE, block->buffer.memory, CWI_NO_QUEUE, NULL);
    node->command.buffer = &block->buffer;
    cwi_target_of(node)->block = block;
    block->allocation = cwi_node_ref(node);
    memory->allocating++;
    size_t total = memory->resident_bytes + memory->pooled_bytes + memory->freeing_bytes;
    if (total + block->buffer.bytes > budget) {
        CWI_EACH(cwi_block, leaving, memory->freeing, link) {
            cwi_node_depend(mem->stream, node, cwi_node_ref(leaving->free_node), false);
        }
    }
    cwi_node_commit(mem->stream, node);
}

cwi_block *cwi_block_create(cwi_mem *mem, const cwi_buffer *wanted, size_t budget)
{
    cwi_block *block = cwi_alloc(1, sizeof *block);
    cwi_node *free_node = cwi_node_reserve(mem->stream);
    cwi_node *node = free_node ? cwi_node_reserve(mem->stream) : NULL;
    bool complete = cwi_stream_got(mem->stream, block && node);
    if (node && (!complete || wanted->borrowed)) {
        cwi_node_recycle(mem->stream, node);
    }
    if (!block || !node) {
        if (free_node) {
            cwi_node_recycle(mem->stream, free_node);
        }
        free(block);
        return NULL;
    }
    block->buffer = *wanted;
    block->free_node = free_node;
    if (!wanted->borrowed) {
        allocate(mem, block, node, budget);
    }
    return block;
}

void cwi_block_free(cwi_mem *mem, cwi_block *block)
{
    cwi_memory *memory = &mem->memories[block->buffer.memory];
    if (block->pooled) {
        leave_pool(memory, block);
    }
    cwi_list_append(&memory->freeing, &block->link);
    memory->freeing_bytes += block->buffer.bytes;

    cwi_node *node = block->free_node;
    cwi_node_start(mem->stream, node, CWI_FREE, block->buffer.memory, CWI_NO_QUEUE, NULL);
    node->command.buffer = &block->buffer;
    cwi_target_of(node)->block = block;
    cwi_hazard_wait_all(mem, block, node);
    cwi_node_commit(mem->stream, node);
}

void cwi_block_destroy(cwi_block *block)
{
    cwi_hazards_clear(&block->hazards);
    free(block);
}

/* The pool holds no more than was ever in use at once, so it at most doubles the footprint. */
void cwi_pool_give(cwi_mem *mem, cwi_block *block)
{
    cwi_memory *memory = &mem->memories[block->buffer.memory];
    if (block->buffer.borrowed || block->buffer.in_file) {
        cwi_block_free(mem, block);
        return;
    }
    cwi_hazard_blur(mem, block);
    cwi_list_append(&memory->pool, &block->link);
    memory->pooled_bytes += block->buffer.bytes;
    memory->pooled_count++;
    block->pooled = true;
    while (memory->pooled_count > MOST_POOLED ||
           memory->pooled_bytes > memory->most_resident_bytes) {
        cwi_block_free(mem, CWI_MEMBER(memory->pool.first, cwi_block, link));
    }
}

void cwi_pool_empty(cwi_mem *mem, unsigned memory)
{
    CWI_EACH(cwi_block, block, mem->memories[memory].pool, link) {
        cwi_block_free(mem, block);
    }
}
