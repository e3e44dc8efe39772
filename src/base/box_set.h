/* Boxes of one array, each with a tag, that can be searched by overlap.
 *
 * A search takes logarithmic time. The index behind that is built only when it is needed: not for a
 * few boxes, nor while searches stay inside a box that was taken, as they do in a shrinking corner.
 */
#ifndef CWI_BASE_BOX_SET_H
#define CWI_BASE_BOX_SET_H

#include "base/box.h"

/* A box by its corners, which is quicker to compare. It is never empty. */
typedef struct cwi_bounds {
    size_t low[3];
    size_t high[3]; /* past its end */
} cwi_bounds;

typedef struct cwi_tagged {
    cwi_bounds bounds;
    uint64_t number; /* these two are the caller's */
    void *pointer;
} cwi_tagged;

typedef CWI_ARRAY(cwi_tagged) cwi_tagged_list;

/* All zero is empty. */
typedef struct cwi_box_set {
    cwi_tagged_list recent;        /* searched one by one */
    struct cwi_box_index *earlier; /* or NULL */
    size_t sweep_at;
} cwi_box_set;

static inline cwi_bounds cwi_bounds_of(const cw_box *box)
{
    return (cwi_bounds){{box->origin[0], box->origin[1], box->origin[2]},
                        {cwi_box_end(box, 0), cwi_box_end(box, 1), cwi_box_end(box, 2)}};
}

static inline cw_box cwi_box_of(const cwi_bounds *bounds, size_t rank)
{
    const size_t *low = bounds->low;
    const size_t *high = bounds->high;
    return (cw_box){
        rank, {low[0], low[1], low[2]}, {high[0] - low[0], high[1] - low[1], high[2] - low[2]}};
}

static inline bool cwi_bounds_overlap(const cwi_bounds *a, const cwi_bounds *b)
{
    return a->low[0] < b->high[0] && b->low[0] < a->high[0] && a->low[1] < b->high[1] &&
           b->low[1] < a->high[1] && a->low[2] < b->high[2] && b->low[2] < a->high[2];
}

static inline bool cwi_bounds_contain(const cwi_bounds *outer, const cwi_bounds *inner)
{
    return outer->low[0] <= inner->low[0] && inner->high[0] <= outer->high[0] &&
           outer->low[1] <= inner->low[1] && inner->high[1] <= outer->high[1] &&
           outer->low[2] <= inner->low[2] && inner->high[2] <= outer->high[2];
}

static inline bool cwi_bounds_equal(const cwi_bounds *a, const cwi_bounds *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static inline void cwi_bounds_include(cwi_bounds *bounds, const cwi_bounds *other)
{
    for (size_t axis = 0; axis < 3; axis++) {
        bounds->low[axis] = CWI_MIN(bounds->low[axis], other->low[axis]);
        bounds->high[axis] = CWI_MAX(bounds->high[axis], other->high[axis]);
    }
}

static inline bool cwi_box_set_is_empty(const cwi_box_set *set)
{
    return !set->recent.count && !set->earlier;
}

void cwi_box_set_clear(cwi_box_set *set);

/* Those that return a bool return false when out of memory, and may then have lost some boxes. */

static inline bool cwi_box_set_add(cwi_box_set *set, const cwi_tagged *box)
{
    return CWI_PUSH(set->recent, *box);
}

/* Adds the pieces of `box` that lie outside `cut`, which overlaps it. */
bool cwi_box_set_add_outside(cwi_box_set *set, const cwi_tagged *box, const cwi_bounds *cut);

/* Both replace the contents of `found` with the boxes that overlap `bounds`. The second removes
 * them. */
bool cwi_box_set_find(cwi_box_set *set, const cwi_bounds *bounds, cwi_tagged_list *found);
bool cwi_box_set_take(cwi_box_set *set, const cwi_bounds *bounds, cwi_tagged_list *found);

/* Shows every box to `keep`, and removes those for which it returns false. */
typedef bool (*cwi_box_filter)(void *context, const cwi_tagged *box);
void cwi_box_set_filter(cwi_box_set *set, cwi_box_filter keep, void *context);

/* The same, but only if the set has doubled since, so that it may be called for each addition. */
void cwi_box_set_sweep(cwi_box_set *set, cwi_box_filter keep, void *context);

#endif
