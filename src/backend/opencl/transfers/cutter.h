/* Cuts a copy into pieces of whole planes, or else whole rows, that each fit a chunk. */
#ifndef CWI_BACKEND_OPENCL_TRANSFERS_CUTTER_H
#define CWI_BACKEND_OPENCL_TRANSFERS_CUTTER_H

#include "backend/opencl/transfers/copy.h"

typedef struct cwi_cl_cutter {
    cwi_cl_copy copy;
    size_t step[3]; /* the extent of a whole piece */
    size_t next[3]; /* where the next piece starts */
    size_t left;
} cwi_cl_cutter;

static inline cwi_cl_cutter cwi_cl_cutter_of(const cwi_cl_copy *copy, size_t piece_bytes)
{
    cwi_cl_cutter cutter = {.copy = *copy, .left = 1};
    size_t room = piece_bytes / cwi_cl_copy_unit(copy);
    for (size_t axis = 0; axis < 3; axis++) {
        size_t extent = copy->extent[axis];
        cutter.step[axis] = CWI_MIN(extent, CWI_MAX(room, 1));
        room /= extent;
        cutter.left *= (extent + cutter.step[axis] - 1) / cutter.step[axis];
    }
    return cutter;
}

static inline cwi_cl_copy cwi_cl_cut_next(cwi_cl_cutter *cutter)
{
    size_t extent[3];
    for (size_t axis = 0; axis < 3; axis++) {
        extent[axis] = CWI_MIN(cutter->step[axis], cutter->copy.extent[axis] - cutter->next[axis]);
    }
    cwi_cl_copy piece = cwi_cl_copy_piece(&cutter->copy, cutter->next, extent);
    cutter->left--;
    for (size_t axis = 0; axis < 3; axis++) {
        cutter->next[axis] += cutter->step[axis];
        if (cutter->next[axis] < cutter->copy.extent[axis]) {
            break;
        }
        cutter->next[axis] = 0;
    }
    return piece;
}

#endif
