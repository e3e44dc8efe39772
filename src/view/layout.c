/* Finds the boxes of a view in its base. */
#include "view/internal.h"

cw_status cwi_view_read_box(const cw_data *data, cw_box *box, cwi_error *error)
{
    const cw_box *whole = &data->whole;
    if (box->rank == 0) {
        *box = *whole;
    }
    if (box->rank != whole->rank) {
        return cwi_fail(error, CW_ERROR_INVALID, "the box has %zu axes, but \"%s\" has %zu",
                        box->rank, data->name, whole->rank);
    }
    for (size_t axis = 0; axis < 3; axis++) {
        size_t size = whole->extent[axis];
        if (axis >= box->rank) {
            box->origin[axis] = 0;
            box->extent[axis] = 1;
        } else if (box->origin[axis] > size || box->extent[axis] > size - box->origin[axis]) {
            return cwi_fail(error, CW_ERROR_INVALID,
                            "%zu elements from %zu along %c lie outside \"%s\", whose size is %s",
                            box->extent[axis], box->origin[axis], "xyz"[axis], data -> name,
                            cwi_extent_phrase(whole->rank, whole->extent).text);
        }
    }
    return CW_OK;
}

bool cwi_box_is_contiguous(const cw_box *box, const cw_data *data)
{
    const size_t *size = data->whole.extent;
    size_t volume = cwi_box_volume(box);
    return volume == 0 || cwi_box_past(box, size) - cwi_box_first(box, size) == volume;
}

/* The least box with the elements from `first` to `last`: part of a row, rows, or planes. */
static cw_box enclose(const cw_box *whole, size_t first, size_t last)
{
    cw_box box = *whole;
    size_t stride = cwi_box_volume(whole);
    for (size_t axis = 3; axis-- > 0;) {
        stride /= whole->extent[axis];
        box.origin[axis] = first / stride;
        box.extent[axis] = last / stride - first / stride + 1;
        if (box.extent[axis] > 1) {
            break;
        }
        first %= stride;
        last %= stride;
    }
    return box;
}

cwi_cover cwi_view_cover(const cw_data *view, const cw_box *box)
{
    const cwi_view *layout = view->view;
    const cw_data *base = layout->base;
    cwi_cover cover = {*box, true};
    if (cwi_box_volume(box) == 0) {
        cover.box = (cw_box){.rank = base->whole.rank};
    } else if (layout->is_span) {
        size_t unit = view->element_bytes;
        size_t first = layout->offset + cwi_box_first(box, view->whole.extent) * unit;
        size_t past = layout->offset + cwi_box_past(box, view->whole.extent) * unit;
        cover.box =
            enclose(&base->whole, first / base->element_bytes, (past - 1) / base->element_bytes);
        cover.is_exact =
            cwi_box_volume(&cover.box) * base->element_bytes == cwi_box_volume(box) * unit;
    } else {
        for (size_t axis = 0; axis < 3; axis++) {
            cover.box.origin[axis] += layout->origin[axis];
        }
    }
    return cover;
}

cw_mode cwi_cover_mode(const cwi_cover *cover, cw_mode mode)
{
    return cover->is_exact || mode == CW_READ ? mode : CW_AUTO;
}

cwi_window cwi_view_window(const cw_data *view, const cw_box *box)
{
    const size_t *size = (view->view->is_span ? view : view->view->base)->whole.extent;
    return (cwi_window){.offset = view->view->offset,
                        .element_bytes = view->element_bytes,
                        .size = {size[0], size[1], size[2]},
                        .box = *box,
                        .bytes = view->bytes};
}
