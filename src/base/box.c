/* Boxes as they are written in messages. */
#include "base/box.h"

static cwi_phrase interval_phrase(const cw_box *box, size_t axis)
{
    if (box->extent[axis] == 1) {
        return cwi_phrase_of("%zu", box->origin[axis]);
    }
    return cwi_phrase_of("%zu..%zu", box->origin[axis], cwi_box_end(box, axis));
}

cwi_phrase cwi_box_phrase(const cw_box *box)
{
    cwi_phrase list = interval_phrase(box, 0);
    for (size_t axis = 1; axis < box->rank; axis++) {
        list = cwi_phrase_of("%s, %s", list.text, interval_phrase(box, axis).text);
    }
    return cwi_phrase_of("[%s]", list.text);
}

cwi_phrase cwi_extent_phrase(size_t rank, const size_t extent[3])
{
    cwi_phrase list = cwi_phrase_of("%zu", extent[0]);
    for (size_t axis = 1; axis < rank; axis++) {
        list = cwi_phrase_of("%s x %zu", list.text, extent[axis]);
    }
    return list;
}
