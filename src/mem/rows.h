/* The starts of the rows of a sparse matrix, which say what some work-items read of its other
 * arrays.
 *
 * A task holds a copy of them until it is done, and their data keeps the latest until it is
 * written. Without one, an access between rows is of the whole array. */
#ifndef CWI_MEM_ROWS_H
#define CWI_MEM_ROWS_H

#include "graph/body.h"

typedef struct cwi_rows {
    size_t references;
    size_t first, count; /* the elements that it has */
    bool is_sorted;
    int64_t starts[];
} cwi_rows;

/* From a box of one-dimensional integer data, whose whole array is at `elements`. The caller holds
 * it. NULL if there is no memory. */
cwi_rows *cwi_rows_copy(const cw_data *data, const cw_box *box, const void *elements);

/* Puts `rows` in place of what the holder had. Either may be NULL. */
void cwi_rows_hold(cwi_rows **holder, cwi_rows *rows);

/* Whether it has all of that box. */
bool cwi_rows_cover(const cwi_rows *rows, const cw_box *box);

/* Narrows `box`, which is the whole array, to what the rows of the ids from `first` to before
 * `past` hold, if that can be told. Ids beyond `row_count` have none. */
void cwi_rows_narrow(const cwi_rows *rows, size_t first, size_t past, size_t row_count,
                     cw_box *box);

#endif
