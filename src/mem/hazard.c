/* Orders the commands that touch the same elements of one block. */
#include "mem/internal.h"

/* A trace also wants to know the finished commands that another one follows, so while it is on
 * this many hazards of a list stay after they have retired. */
enum { KEPT_FOR_TRACE = 1024 };

static bool touches(const cwi_hazard *hazard, const cw_box *box)
{
    return hazard->box.rank == 0 || cwi_box_overlaps(&hazard->box, box);
}

/* A trace leaves out the reuse of a block, and a command whose box has been written over piece by
 * piece, as by the parts of a split task: else each pass of a loop would name all earlier ones. */
static bool is_shown(const cwi_hazard *hazard)
{
    return hazard->box.rank && hazard->overwritten < cwi_box_volume(&hazard->box);
}

static size_t shared_elements(const cw_box *a, const cw_box *b)
{
    cw_box both = cwi_box_intersection(a, b);
    return cwi_box_volume(&both);
}

static bool is_spent(const cwi_mem *mem, const cwi_hazards *list, size_t index)
{
    const cwi_hazard *hazard = &list->items[index];
    bool kept = mem->stream->trace && is_shown(hazard) && list->count - index <= KEPT_FOR_TRACE;
    return !kept && !cwi_ref_is_live(hazard->ref);
}

/* Makes the node wait for those of the list that touch the box. A writer stands in for the ones
 * that it covers from then on. */
static void wait_for(cwi_mem *mem, cwi_hazards *list, cwi_node *node, const cw_box *box,
                     bool writes)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        cwi_hazard *hazard = &list->items[i];
        if (is_spent(mem, list, i)) {
            continue;
        }
        if (touches(hazard, box)) {
            bool carries = !writes && hazard->box.rank;
            if (node->traced && is_shown(hazard)) {
                cwi_node_depend(mem->stream, node, hazard->ref, carries);
                hazard->overwritten += writes ? shared_elements(box, &hazard->box) : 0;
            } else {
                cwi_node_follow(mem->stream, node, hazard->ref, carries);
            }
            if (writes && hazard->box.rank && cwi_box_contains(box, &hazard->box)) {
                continue;
            }
        }
        if (kept != i) {
            list->items[kept] = *hazard;
        }
        kept++;
    }
    list->count = kept;
}

/* A list that is only appended to is swept when it is full, and then left half empty at least. */
static void add(cwi_mem *mem, cwi_hazards *list, cwi_node *node, const cw_box *box)
{
    size_t room = 1;
    if (list->count == list->capacity) {
        size_t kept = 0;
        for (size_t i = 0; i < list->count; i++) {
            if (!is_spent(mem, list, i)) {
                list->items[kept++] = list->items[i];
            }
        }
        list->count = kept;
        room = kept + 1;
    }
    if (cwi_stream_got(mem->stream, CWI_RESERVE(*list, room))) {
        list->items[list->count++] = (cwi_hazard){.ref = cwi_node_ref(node), .box = *box};
    }
}

static void wait_for_allocation(cwi_mem *mem, const cwi_block *block, cwi_node *node)
{
    if (!block->present) {
        cwi_node_depend(mem->stream, node, block->allocation, true);
    }
}

void cwi_hazard_take(cwi_mem *mem, cwi_block *block, cwi_node *node, const cw_box *box)
{
    wait_for_allocation(mem, block, node);
    wait_for(mem, &block->writers, node, box, false);
}

void cwi_hazard_read(cwi_mem *mem, cwi_block *block, cwi_node *node, const cw_box *box)
{
    cwi_hazard_take(mem, block, node, box);
    add(mem, &block->readers, node, box);
}

void cwi_hazard_write(cwi_mem *mem, cwi_block *block, cwi_node *node, const cw_box *box)
{
    wait_for_allocation(mem, block, node);
    wait_for(mem, &block->writers, node, box, true);
    if (block->readers.count) {
        wait_for(mem, &block->readers, node, box, true);
    }
    add(mem, &block->writers, node, box);
}

void cwi_hazard_wait_all(cwi_mem *mem, cwi_block *block, cwi_node *node)
{
    cwi_node_depend(mem->stream, node, block->allocation, false);
    for (size_t i = 0; i < block->writers.count; i++) {
        cwi_node_depend(mem->stream, node, block->writers.items[i].ref, false);
    }
    for (size_t i = 0; i < block->readers.count; i++) {
        cwi_node_depend(mem->stream, node, block->readers.items[i].ref, false);
    }
}

static void blur(cwi_hazards *list)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (cwi_ref_is_live(list->items[i].ref)) {
            list->items[kept++] = (cwi_hazard){.ref = list->items[i].ref};
        }
    }
    list->count = kept;
}

void cwi_hazard_blur(cwi_block *block)
{
    blur(&block->writers);
    blur(&block->readers);
}

static bool has_live(const cwi_hazards *list)
{
    for (size_t i = list->count; i-- > 0;) {
        if (cwi_ref_is_live(list->items[i].ref)) {
            return true;
        }
    }
    return false;
}

bool cwi_block_is_idle(const cwi_block *block)
{
    return !has_live(&block->readers) && !has_live(&block->writers);
}
