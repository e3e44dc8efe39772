/* Lays boxes out without the gaps between them, and says what such a layout holds. */
#ifndef CWI_MEM_PACKING_PACKING_H
#define CWI_MEM_PACKING_PACKING_H

#include "backend/layout.h"

/* Boxes of one array, which may overlap. There is at least one, and none is empty. */
typedef struct cwi_load {
    const cw_box *whole;
    const cw_box *boxes;
    size_t count;
    size_t grain;      /* elements that a kernel takes as one; it divides the array's rows */
    size_t most_cells; /* 1 to CWI_MAX_CELLS */
} cwi_load;

/* Where the cells do not suffice, the layout holds the smallest gaps too. */
void cwi_pack(const cwi_load *load, cwi_layout *layout);

/* The cells of the layout that the load lies in. False if it does not hold all of the load, or not
 * in that grain, or only in too many cells. */
bool cwi_layout_select(const cwi_layout *layout, const cwi_load *load, cwi_layout *selected);

/* A piece of the box, from its origin on, that lies evenly: with one row pitch, and a slice pitch
 * that is a multiple of it. The layout holds the box. */
cwi_layout_cell cwi_layout_even_piece(const cwi_layout *layout, const cw_box *whole,
                                      const cw_box *box);

#endif
