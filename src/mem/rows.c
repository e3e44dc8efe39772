/* Copies the starts of rows, and looks work-items up in them. */
#include "mem/rows.h"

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
    *rows = (cwi_rows){box->origin[0], box->extent[0], true};
    for (size_t i = 0; i < rows->count; i++) {
        rows->starts[i] = start_at(data->type, elements, rows->first + i);
        rows->is_sorted &= rows->starts[i] >= (i ? rows->starts[i - 1] : 0);
    }
    return rows;
}

bool cwi_rows_cover(const cwi_rows *rows, const cw_box *box)
{
    return rows && rows->first <= box->origin[0] &&
           cwi_box_end(box, 0) <= rows->first + rows->count;
}

void cwi_rows_narrow(const cwi_rows *rows, size_t first, size_t past, size_t row_count, cw_box *box)
{
    first = CWI_MIN(first, row_count);
    past = CWI_MIN(past, row_count);
    if (!rows || !rows->is_sorted || first < rows->first || past >= rows->first + rows->count) {
        return;
    }
    size_t size = box->extent[0];
    box->origin[0] = CWI_MIN((size_t)rows->starts[first - rows->first], size);
    box->extent[0] = CWI_MIN((size_t)rows->starts[past - rows->first], size) - box->origin[0];
}
