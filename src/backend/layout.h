/* Where the elements of some boxes lie in an allocation that holds nothing else. */
#ifndef CWI_BACKEND_LAYOUT_H
#define CWI_BACKEND_LAYOUT_H

#include "base/box.h"

enum { CWI_MAX_CELLS = 8 };

/* A box that lies evenly in the allocation. All counts are of elements. */
typedef struct cwi_layout_cell {
    cw_box box;
    size_t offset; /* of its first element */
    size_t row_pitch, slice_pitch;
} cwi_layout_cell;

/* The elements keep the order that they have in the array, with no gaps, so neighbours stay
 * neighbours. The cells are disjoint. An element's is the last that starts at or before it along
 * every axis. */
typedef struct cwi_layout {
    size_t size[3]; /* the data's, unless that is flat and has been folded into rows */
    size_t grain;   /* the rows of the array and of each cell start and end at multiples of this */
    size_t elements;
    size_t count;
    cwi_layout_cell cells[CWI_MAX_CELLS];
} cwi_layout;

static inline size_t cwi_cell_offset(const cwi_layout_cell *cell, const size_t at[3])
{
    const size_t *origin = cell->box.origin;
    return cell->offset + (at[0] - origin[0]) + (at[1] - origin[1]) * cell->row_pitch +
           (at[2] - origin[2]) * cell->slice_pitch;
}

/* Where an element of the array lies, or SIZE_MAX if it is not held. */
static inline size_t cwi_layout_locate(const cwi_layout *layout, size_t element)
{
    size_t row = element / layout->size[0];
    const cw_box point = {
        3, {element % layout->size[0], row % layout->size[1], row / layout->size[1]}, {1, 1, 1}};
    for (size_t i = layout->count; i-- > 0;) {
        const cwi_layout_cell *cell = &layout->cells[i];
        const size_t *origin = cell->box.origin;
        if (origin[0] <= point.origin[0] && origin[1] <= point.origin[1] &&
            origin[2] <= point.origin[2]) {
            return cwi_box_contains(&cell->box, &point) ? cwi_cell_offset(cell, point.origin)
                                                        : SIZE_MAX;
        }
    }
    return SIZE_MAX;
}

#endif
