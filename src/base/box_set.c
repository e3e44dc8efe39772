/* Boxes that can be searched by overlap: a short list, and behind it a treap with bounds.
 *
 * The treap is ordered by shape and then by position. So the boxes of a subtree are alike and near
 * each other, and its bounds are tight even where long rows and long columns are mixed. */
#include "base/box_set.h"

#include <stdlib.h>

enum { FEW_RECENT = 6, MOST_RECENT = 24, LEAST_SWEPT = 32 };

/* Nodes are numbered from 1, and 0 is none. */
typedef struct node {
    cwi_bounds all; /* of its subtree */
    uint32_t children[2];
    uint32_t shape;
    uint32_t priority;
    cwi_tagged box;
} node;

typedef struct cwi_box_index {
    cwi_tagged_list unsorted; /* they join the treap when a search needs them */
    cwi_bounds hole;          /* that none of the index overlaps; all zero for none */
    CWI_ARRAY(node) nodes;
    uint32_t root;
    uint32_t spare;
    size_t count; /* in the treap */
} box_index;

static node *node_at(const box_index *index, uint32_t number)
{
    return &index->nodes.items[number - 1];
}

static uint32_t shape_of(const cwi_bounds *bounds)
{
    uint32_t shape = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        unsigned bits = 63U - (unsigned)__builtin_clzll(bounds->high[axis] - bounds->low[axis]);
        shape = shape << 8 | bits / 3;
    }
    return shape;
}

static bool comes_after(const node *a, const node *b)
{
    if (a->shape != b->shape) {
        return a->shape > b->shape;
    }
    size_t axis = 2;
    while (axis > 0 && a->box.bounds.low[axis] == b->box.bounds.low[axis]) {
        axis--;
    }
    return a->box.bounds.low[axis] >= b->box.bounds.low[axis];
}

static void measure(const box_index *index, node *own)
{
    own->all = own->box.bounds;
    for (size_t side = 0; side < 2; side++) {
        if (own->children[side]) {
            cwi_bounds_include(&own->all, &node_at(index, own->children[side])->all);
        }
    }
}

/* These three return the new root of the subtree. */
static uint32_t insert(box_index *index, uint32_t root, uint32_t added)
{
    if (!root) {
        return added;
    }
    node *top = node_at(index, root);
    cwi_bounds_include(&top->all, &node_at(index, added)->all);
    bool side = comes_after(node_at(index, added), top);
    uint32_t child = top->children[side] = insert(index, top->children[side], added);
    node *below = node_at(index, child);
    if (below->priority <= top->priority) {
        return root;
    }
    top->children[side] = below->children[!side];
    below->children[!side] = root;
    below->all = top->all;
    measure(index, top);
    return child;
}

static uint32_t merge(box_index *index, uint32_t left, uint32_t right)
{
    if (!left || !right) {
        return left | right;
    }
    bool side = node_at(index, left)->priority > node_at(index, right)->priority;
    node *top = node_at(index, side ? left : right);
    top->children[side] =
        side ? merge(index, top->children[1], right) : merge(index, left, top->children[0]);
    measure(index, top);
    return side ? left : right;
}

typedef struct search {
    const cwi_bounds *bounds; /* NULL for all */
    cwi_box_filter keep;
    void *context;
} search;

static uint32_t walk(box_index *index, uint32_t root, const search *job)
{
    node *top = root ? node_at(index, root) : NULL;
    if (!top || (job->bounds && !cwi_bounds_overlap(&top->all, job->bounds))) {
        return root;
    }
    size_t before = index->count;
    top->children[0] = walk(index, top->children[0], job);
    bool stays = (job->bounds && !cwi_bounds_overlap(&top->box.bounds, job->bounds)) ||
                 job->keep(job->context, &top->box);
    top->children[1] = walk(index, top->children[1], job);
    if (stays) {
        if (index->count != before) {
            measure(index, top);
        }
        return root;
    }
    uint32_t rest = merge(index, top->children[0], top->children[1]);
    top->children[0] = index->spare;
    index->spare = root;
    index->count--;
    return rest;
}

static bool sort_in(box_index *index)
{
    size_t count = index->unsorted.count;
    if (index->nodes.count + count >= UINT32_MAX || !CWI_RESERVE(index->nodes, count)) {
        return false;
    }
    for (const cwi_tagged *box = index->unsorted.items; count > 0; box++, count--) {
        uint32_t number = index->spare ? index->spare : (uint32_t)++index->nodes.count;
        node *added = node_at(index, number);
        index->spare = index->spare ? added->children[0] : 0;
        uint64_t mixed = number * UINT64_C(0x9e3779b97f4a7c15);
        mixed = (mixed ^ mixed >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
        *added = (node){box->bounds, {0, 0}, shape_of(&box->bounds), (uint32_t)(mixed >> 32), *box};
        index->root = insert(index, index->root, number);
        index->count++;
    }
    index->unsorted.count = 0;
    return true;
}

static void drop_index(cwi_box_set *set)
{
    if (set->earlier) {
        free(set->earlier->unsorted.items);
        free(set->earlier->nodes.items);
        free(set->earlier);
        set->earlier = NULL;
    }
}

void cwi_box_set_clear(cwi_box_set *set)
{
    drop_index(set);
    free(set->recent.items);
    *set = (cwi_box_set){0};
}

bool cwi_box_set_add_outside(cwi_box_set *set, const cwi_tagged *box, const cwi_bounds *cut)
{
    if (cwi_bounds_contain(cut, &box->bounds)) {
        return true;
    }
    if (!CWI_RESERVE(set->recent, 6)) {
        return false;
    }
    cwi_tagged left = *box;
    for (size_t axis = 3; axis-- > 0;) {
        if (left.bounds.low[axis] < cut->low[axis]) {
            cwi_tagged *piece = &set->recent.items[set->recent.count++];
            *piece = left;
            piece->bounds.high[axis] = left.bounds.low[axis] = cut->low[axis];
        }
        if (left.bounds.high[axis] > cut->high[axis]) {
            cwi_tagged *piece = &set->recent.items[set->recent.count++];
            *piece = left;
            piece->bounds.low[axis] = left.bounds.high[axis] = cut->high[axis];
        }
    }
    return true;
}

typedef struct harvest {
    cwi_tagged_list *found;
    bool leaves;
    bool failed;
} harvest;

static bool collect(void *context, const cwi_tagged *box)
{
    harvest *job = context;
    job->failed |= !CWI_PUSH(*job->found, *box);
    return job->leaves;
}

static bool search_index(box_index *index, const cwi_bounds *bounds, cwi_tagged_list *found,
                         bool leaves)
{
    if (cwi_bounds_contain(&index->hole, bounds)) {
        return true;
    }
    harvest job = {found, leaves, !sort_in(index)};
    index->root = walk(index, index->root, &(search){bounds, collect, &job});
    return !job.failed;
}

/* Moves the recent boxes to the index. `hole` is free of the whole set, or NULL. */
static bool set_aside(cwi_box_set *set, const cwi_bounds *hole)
{
    set->earlier = set->earlier ? set->earlier : cwi_alloc(1, sizeof *set->earlier);
    box_index *index = set->earlier;
    if (!index || !CWI_RESERVE(index->unsorted, set->recent.count)) {
        return false;
    }
    memcpy(index->unsorted.items + index->unsorted.count, set->recent.items,
           set->recent.count * sizeof *set->recent.items);
    index->unsorted.count += set->recent.count;
    index->hole = hole ? *hole : (cwi_bounds){0};
    set->recent.count = 0;
    return true;
}

bool cwi_box_set_find(cwi_box_set *set, const cwi_bounds *bounds, cwi_tagged_list *found)
{
    found->count = 0;
    if ((set->recent.count > (size_t)2 * MOST_RECENT && !set_aside(set, NULL)) ||
        !CWI_RESERVE(*found, set->recent.count)) {
        return false;
    }
    for (size_t i = 0; i < set->recent.count; i++) {
        if (cwi_bounds_overlap(&set->recent.items[i].bounds, bounds)) {
            found->items[found->count++] = set->recent.items[i];
        }
    }
    return !set->earlier || search_index(set->earlier, bounds, found, true);
}

static size_t volume_of(const cwi_bounds *bounds)
{
    return (bounds->high[0] - bounds->low[0]) * (bounds->high[1] - bounds->low[1]) *
           (bounds->high[2] - bounds->low[2]);
}

/* A hole is of use only if the next searches are likely to stay inside it. */
static bool is_largest(const cwi_tagged_list *list, const cwi_bounds *bounds)
{
    size_t volume = volume_of(bounds);
    for (size_t i = 0; i < list->count; i++) {
        if (volume_of(&list->items[i].bounds) >= volume) {
            return false;
        }
    }
    return true;
}

bool cwi_box_set_take(cwi_box_set *set, const cwi_bounds *bounds, cwi_tagged_list *found)
{
    found->count = 0;
    if (!CWI_RESERVE(*found, set->recent.count)) {
        return false;
    }
    size_t kept = 0;
    for (size_t i = 0; i < set->recent.count; i++) {
        const cwi_tagged *box = &set->recent.items[i];
        if (cwi_bounds_overlap(&box->bounds, bounds)) {
            found->items[found->count++] = *box;
        } else if (kept++ != i) {
            set->recent.items[kept - 1] = *box;
        }
    }
    set->recent.count = kept;
    if (set->earlier && !search_index(set->earlier, bounds, found, false)) {
        return false;
    }
    if (kept > MOST_RECENT || (kept > FEW_RECENT && is_largest(&set->recent, bounds))) {
        return set_aside(set, bounds);
    }
    if (set->earlier && !set->earlier->count && !set->earlier->unsorted.count) {
        drop_index(set);
    }
    return true;
}

static void filter_list(cwi_tagged_list *list, cwi_box_filter keep, void *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (keep(context, &list->items[i])) {
            list->items[kept++] = list->items[i];
        }
    }
    list->count = kept;
}

static size_t count_of(const cwi_box_set *set)
{
    return set->recent.count +
           (set->earlier ? set->earlier->count + set->earlier->unsorted.count : 0);
}

void cwi_box_set_filter(cwi_box_set *set, cwi_box_filter keep, void *context)
{
    filter_list(&set->recent, keep, context);
    box_index *index = set->earlier;
    if (index) {
        filter_list(&index->unsorted, keep, context);
        index->root = walk(index, index->root, &(search){NULL, keep, context});
    }
    if (count_of(set) == set->recent.count) {
        drop_index(set);
    }
    set->sweep_at = 2 * count_of(set);
}

void cwi_box_set_sweep(cwi_box_set *set, cwi_box_filter keep, void *context)
{
    if (count_of(set) >= set->sweep_at + LEAST_SWEPT) {
        cwi_box_set_filter(set, keep, context);
    }
}
