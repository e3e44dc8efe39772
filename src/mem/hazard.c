/* Orders the commands that touch the same elements of one block. */
#include "mem/internal.h"

#include <stdlib.h>

enum {
    /* A trace also wants to know the finished commands that another one follows, so while it is on
     * hazards stay until so many more commands have been planned. */
    KEPT_FOR_TRACE = 16384,
    /* Many commands that would each wait for more than this many wait for one barrier instead. That
     * makes the device wait for the host once. */
    MOST_DIRECT = 64
};

static cwi_ref ref_of(const cwi_tagged *hazard)
{
    return (cwi_ref){hazard->pointer, hazard->number};
}

static bool is_live(void *unused, const cwi_tagged *hazard)
{
    (void)unused;
    return cwi_ref_is_live(ref_of(hazard));
}

static bool matters(void *context, const cwi_tagged *hazard)
{
    const cwi_stream *stream = context;
    return is_live(NULL, hazard) ||
           (stream->trace && stream->last_serial - hazard->number < KEPT_FOR_TRACE);
}

static void add(cwi_mem *mem, cwi_box_set *set, cwi_node *node, const cwi_bounds *bounds)
{
    if (set->recent.count > 1) {
        cwi_box_set_sweep(set, matters, mem->stream);
    }
    cwi_stream_got(mem->stream, cwi_box_set_add(set, &(cwi_tagged){*bounds, node->serial, node}));
}

/* A trace leaves out the reuse of a block. */
static void wait_for_block(cwi_mem *mem, cwi_block *block, cwi_node *node)
{
    if (!block->present) {
        cwi_node_depend(mem->stream, node, block->allocation, true);
    }
    cwi_hazards *hazards = &block->hazards;
    size_t kept = 0;
    for (size_t i = 0; i < hazards->earlier.count; i++) {
        if (cwi_ref_is_live(hazards->earlier.items[i])) {
            cwi_node_follow(mem->stream, node, hazards->earlier.items[i], false);
            hazards->earlier.items[kept++] = hazards->earlier.items[i];
        }
    }
    hazards->earlier.count = kept;
}

static void follow_found(cwi_mem *mem, cwi_node *node, bool carries)
{
    for (size_t i = 0; i < mem->found.count; i++) {
        cwi_node_depend(mem->stream, node, ref_of(&mem->found.items[i]), carries);
    }
}

/* Replaces the hazards that were found by one barrier, if they are many. Says whether it did. */
static bool join_found(cwi_mem *mem, const cwi_node *node, bool carries)
{
    size_t live = 0;
    for (size_t i = 0; mem->found.count > MOST_DIRECT && i < mem->found.count; i++) {
        live += is_live(NULL, &mem->found.items[i]) && mem->found.items[i].pointer != node;
    }
    cwi_node *barrier =
        live > MOST_DIRECT ? cwi_node_create(mem->stream, CWI_BARRIER, CWI_HOST, CWI_NO_QUEUE, NULL)
                           : NULL;
    if (!barrier) {
        return false;
    }
    cwi_tagged joined = {mem->found.items[0].bounds, barrier->serial, barrier};
    size_t kept = 0;
    for (size_t i = 0; i < mem->found.count; i++) {
        if (mem->found.items[i].pointer == node && mem->found.items[i].number == node->serial) {
            mem->found.items[kept++] = mem->found.items[i];
        } else {
            cwi_bounds_include(&joined.bounds, &mem->found.items[i].bounds);
            cwi_node_depend(mem->stream, barrier, ref_of(&mem->found.items[i]), carries);
        }
    }
    mem->found.items[kept] = joined;
    mem->found.count = kept + 1;
    cwi_node_commit(mem->stream, barrier);
    return true;
}

void cwi_hazard_read(cwi_mem *mem, cwi_block *block, cwi_node *node, const cw_box *box)
{
    cwi_hazards *hazards = &block->hazards;
    cwi_bounds bounds = cwi_bounds_of(box);
    wait_for_block(mem, block, node);
    add(mem, &hazards->readers, node, &bounds);
    bool again = hazards->joined.number && cwi_bounds_equal(&hazards->joined.bounds, &bounds);
    if (again && hazards->joined.pointer) {
        cwi_node_depend(mem->stream, node, ref_of(&hazards->joined), true);
        return;
    }
    cwi_stream_got(mem->stream, cwi_box_set_find(&hazards->writers, &bounds, &mem->found));
    if (mem->found.count > MOST_DIRECT) {
        /* The first reader may well be the only one, and so only leaves its box here. */
        hazards->joined = (cwi_tagged){bounds, node->serial, NULL};
        if (again && join_found(mem, node, true)) {
            hazards->joined = mem->found.items[mem->found.count - 1];
            hazards->joined.bounds = bounds;
        } else if (again) {
            cwi_box_set_filter(&hazards->writers, matters, mem->stream);
        }
    }
    follow_found(mem, node, true);
}

/* The node waits for those that were found, and stands in for them within the bounds. */
static void supersede(cwi_mem *mem, cwi_box_set *set, cwi_node *node, const cwi_bounds *bounds,
                      bool carries)
{
    follow_found(mem, node, carries);
    for (size_t i = 0; i < mem->found.count; i++) {
        const cwi_tagged *hazard = &mem->found.items[i];
        if (!cwi_bounds_contain(bounds, &hazard->bounds) && matters(mem->stream, hazard)) {
            cwi_stream_got(mem->stream, cwi_box_set_add_outside(set, hazard, bounds));
        }
    }
}

void cwi_hazard_write(cwi_mem *mem, cwi_block *block, cwi_node *node, const cw_box *box,
                      bool updates)
{
    cwi_hazards *hazards = &block->hazards;
    cwi_bounds bounds = cwi_bounds_of(box);
    wait_for_block(mem, block, node);
    hazards->joined.number = 0;
    if (!cwi_box_set_is_empty(&hazards->readers)) {
        cwi_stream_got(mem->stream, cwi_box_set_take(&hazards->readers, &bounds, &mem->found));
        if (mem->found.count > MOST_DIRECT &&
            !cwi_bounds_contain(&bounds, &mem->found.items[0].bounds)) {
            join_found(mem, node, false);
        }
        supersede(mem, &hazards->readers, node, &bounds, false);
    }
    cwi_stream_got(mem->stream, cwi_box_set_take(&hazards->writers, &bounds, &mem->found));
    supersede(mem, &hazards->writers, node, &bounds, updates);
    add(mem, &hazards->writers, node, &bounds);
}

typedef struct emptying {
    cwi_mem *mem;
    cwi_hazards *hazards;
} emptying;

static bool set_aside(void *context, const cwi_tagged *hazard)
{
    const emptying *job = context;
    if (is_live(NULL, hazard)) {
        cwi_stream_got(job->mem->stream, CWI_PUSH(job->hazards->earlier, ref_of(hazard)));
    }
    return false;
}

void cwi_hazard_blur(cwi_mem *mem, cwi_block *block)
{
    emptying job = {mem, &block->hazards};
    cwi_box_set_filter(&block->hazards.writers, set_aside, &job);
    cwi_box_set_filter(&block->hazards.readers, set_aside, &job);
    block->hazards.joined.number = 0;
}

void cwi_hazard_wait_all(cwi_mem *mem, cwi_block *block, cwi_node *node)
{
    cwi_hazard_blur(mem, block);
    cwi_node_depend(mem->stream, node, block->allocation, false);
    for (size_t i = 0; i < block->hazards.earlier.count; i++) {
        cwi_node_depend(mem->stream, node, block->hazards.earlier.items[i], false);
    }
}

static bool find_live(void *context, const cwi_tagged *hazard)
{
    *(bool *)context |= is_live(NULL, hazard);
    return true;
}

bool cwi_block_is_idle(cwi_block *block)
{
    cwi_hazards *hazards = &block->hazards;
    while (hazards->earlier.count &&
           !cwi_ref_is_live(hazards->earlier.items[hazards->earlier.count - 1])) {
        hazards->earlier.count--;
    }
    bool busy = hazards->earlier.count != 0;
    if (!busy && block->replica) {
        cwi_box_set_filter(&hazards->readers, find_live, &busy);
        cwi_box_set_filter(&hazards->writers, find_live, &busy);
    }
    return !busy;
}

void cwi_hazards_clear(cwi_hazards *hazards)
{
    cwi_box_set_clear(&hazards->writers);
    cwi_box_set_clear(&hazards->readers);
    free(hazards->earlier.items);
}
