/* Enqueues the fill of a box with a pattern of any size. */
#include "backend/opencl/transfers/copy.h"

enum { LARGEST_PATTERN = 128 };

/* The size of a pattern that the driver can fill with and that gives the same bytes, or 0. */
static size_t native_period(const char *pattern, size_t bytes, size_t offset)
{
    size_t found = 0;
    for (size_t period = 1; period <= LARGEST_PATTERN; period *= 2) {
        if (bytes % period != 0 || offset % period != 0) {
            break;
        }
        if (memcmp(pattern, pattern + period, bytes - period) == 0) {
            found = period;
            /* Words are filled fastest. */
            if (period >= 4) {
                break;
            }
        }
    }
    return found;
}

/* Repeats the first `done` steps along `axis` until the box is that long; the later axes have 1. */
static cl_int double_along(cwi_cl_enqueue *enqueue, const cwi_cl_copy *box, size_t axis,
                           size_t done)
{
    cl_int code = CL_SUCCESS;
    while (done < box->extent[axis] && code == CL_SUCCESS) {
        cwi_cl_copy copy = *box;
        for (size_t later = axis + 1; later < 3; later++) {
            copy.extent[later] = 1;
        }
        copy.extent[axis] = CWI_MIN(done, box->extent[axis] - done);
        copy.to.offset += done * (axis == 0 ? 1 : box->to.pitch[axis - 1]);
        code = cwi_cl_enqueue_copy(enqueue, &copy);
        done += copy.extent[axis];
    }
    return code;
}

static cl_int fill_first_row(cwi_cl_enqueue *enqueue, const cwi_cl_copy *box,
                             const cwi_transfer *fill)
{
    const cwi_cl_end *to = &box->to;
    size_t period = native_period(fill->pattern, fill->element_bytes, to->offset);
    if (period) {
        return cwi_cl_enqueued(
            enqueue, clEnqueueFillBuffer(enqueue->queue, to->memory, fill->pattern, period,
                                         to->offset, box->extent[0], CWI_CL_EVENTS(enqueue)));
    }
    cl_int code = cwi_cl_enqueued(
        enqueue, clEnqueueWriteBuffer(enqueue->queue, to->memory, CL_FALSE, to->offset,
                                      fill->element_bytes, fill->pattern, CWI_CL_EVENTS(enqueue)));
    return code == CL_SUCCESS ? double_along(enqueue, box, 0, fill->element_bytes) : code;
}

cl_int cwi_cl_enqueue_fill(cwi_cl_enqueue *enqueue, const cwi_transfer *fill)
{
    cwi_transfer onto_itself = *fill;
    onto_itself.from = fill->to;
    cwi_cl_copy box = cwi_cl_copy_of(&onto_itself);
    cl_int code = fill_first_row(enqueue, &box, fill);
    for (size_t axis = 1; axis < 3 && code == CL_SUCCESS; axis++) {
        code = double_along(enqueue, &box, axis, 1);
    }
    return code;
}
