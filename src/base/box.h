/* Arithmetic on boxes. Inside the library a box has extent 1 in the axes beyond its rank. */
#ifndef CWI_BASE_BOX_H
#define CWI_BASE_BOX_H

#include "base/alloc.h"
#include "base/error.h"

static inline size_t cwi_box_end(const cw_box *box, size_t axis)
{
    return box->origin[axis] + box->extent[axis];
}

static inline size_t cwi_box_volume(const cw_box *box)
{
    return box->extent[0] * box->extent[1] * box->extent[2];
}

static inline bool cwi_box_overlaps(const cw_box *a, const cw_box *b)
{
    for (size_t axis = 0; axis < 3; axis++) {
        if (CWI_MAX(a->origin[axis], b->origin[axis]) >=
            CWI_MIN(cwi_box_end(a, axis), cwi_box_end(b, axis))) {
            return false;
        }
    }
    return true;
}

/* An extent of the result is 0 if they do not overlap. */
static inline cw_box cwi_box_intersection(const cw_box *a, const cw_box *b)
{
    cw_box both = {.rank = a->rank};
    for (size_t axis = 0; axis < 3; axis++) {
        size_t end = CWI_MIN(cwi_box_end(a, axis), cwi_box_end(b, axis));
        both.origin[axis] = CWI_MAX(a->origin[axis], b->origin[axis]);
        both.extent[axis] = end - CWI_MIN(end, both.origin[axis]);
    }
    return both;
}

static inline bool cwi_box_contains(const cw_box *outer, const cw_box *inner)
{
    for (size_t axis = 0; axis < 3; axis++) {
        if (inner->origin[axis] < outer->origin[axis] ||
            cwi_box_end(inner, axis) > cwi_box_end(outer, axis)) {
            return false;
        }
    }
    return true;
}

/* The position of an element in a packed array of `size`. */
static inline size_t cwi_linear(const size_t size[3], size_t x, size_t y, size_t z)
{
    return x + size[0] * (y + size[1] * z);
}

/* The positions of the first element of a box that is not empty, and past its last. */
static inline size_t cwi_box_first(const cw_box *box, const size_t size[3])
{
    return cwi_linear(size, box->origin[0], box->origin[1], box->origin[2]);
}

static inline size_t cwi_box_past(const cw_box *box, const size_t size[3])
{
    return cwi_linear(size, cwi_box_end(box, 0), cwi_box_end(box, 1) - 1, cwi_box_end(box, 2) - 1);
}

/* Such as "[0..64, 7]" and "64 x 8". */
cwi_phrase cwi_box_phrase(const cw_box *box);
cwi_phrase cwi_extent_phrase(size_t rank, const size_t extent[3]);

#endif
