/* Copies the starts of rows, and looks work-items up in them. */
#include "mem/rows.h"

#include <stdlib.h>

static int64_t start_at(cw_type type, const void *elements, size_t index)
{
    switch (type) {
    case CW_I32:
        return ((const int32_t *)elements)[index];
    case CW_U32:
        return ((const uint32_t *)elements)[index];
    default:
        return ((const int64_t *)elements)[index];
    }
}

cwi_rows *cwi_rows_copy(const cw_data *data, const cw_box *box, const void *elements)
{
    cwi_rows *rows = cwi_realloc(NULL, sizeof *rows + box->extent[0] * sizeof *rows->starts, 1);
    if (!rows) {
        return NULL;
    }
    *rows = (cwi_rows){1, box->origin[0], box->extent[0], true};
    for (size_t i = 0; i < rows->count; i++) {
        rows->starts[i] = start_at(data->type, elements, rows->first + i);
        rows->is_sorted &= rows->starts[i] >= (i ? rows->starts[i - 1] : 0);
    }
    return rows;
}

void cwi_rows_hold(cwi_rows **holder, cwi_rows *rows)
{
    if (rows) {
        rows->references++;
    }
    if (*holder && --(*holder)->references == 0) {
        free(*holder);
    }
    *holder = rows;
}

bool cwi_rows_cover(const cwi_rows *rows, const cw_box *box)
{
    return rows && rows->first <= box->origin[0] &&
           cwi_box_end(box, 0) <= rows->first + rows->count;
}

void cwi_rows_narrow(const cwi_rows *rows, size_t first, size_t past, size_t row_count, cw_box *box)
{
    if (!rows || !rows->is_sorted) {
        return;
    }
    /* Where the copy ends, as it does at a kernel's guard, the array's own ends are the bounds. */
    size_t last = rows->first + rows->count - 1;
    size_t size = box->extent[0];
    past = CWI_MIN(past, row_count);
    size_t from =
        first < rows->first ? 0 : (size_t)rows->starts[CWI_MIN(first, last) - rows->first];
    size_t to = past > last ? size : (size_t)rows->starts[CWI_MAX(past, rows->first) - rows->first];
    box->origin[0] = CWI_MIN(from, size);
    box->extent[0] = CWI_MIN(to, size) - box->origin[0];
}
