/* Enqueues copies and fills of boxes. */
#ifndef CWI_BACKEND_OPENCL_TRANSFERS_COPY_H
#define CWI_BACKEND_OPENCL_TRANSFERS_COPY_H

#include "backend/opencl/devices/enqueue.h"

/* One end of a copy: host memory, a buffer or an image. */
typedef struct cwi_cl_end {
    char *host;
    cl_mem memory;
    bool is_image;
    size_t offset; /* in bytes; not for an image */
    size_t pitch[2];
} cwi_cl_end;

typedef struct cwi_cl_copy {
    cwi_cl_end from, to;
    const cwi_image_form *image; /* if either end is one */
    size_t origin[3];            /* in the image */
    size_t extent[3];            /* in pixels with an image, else in bytes */
} cwi_cl_copy;

/* The copy that a transfer asks for, in as few rows as it can be. */
cwi_cl_copy cwi_cl_copy_of(const cwi_transfer *transfer);

/* The box of `copy` that starts at `start`. */
cwi_cl_copy cwi_cl_copy_piece(const cwi_cl_copy *copy, const size_t start[3],
                              const size_t extent[3]);

/* The bytes that one step along x takes on the device. */
size_t cwi_cl_copy_unit(const cwi_cl_copy *copy);
size_t cwi_cl_copy_bytes(const cwi_cl_copy *copy);

/* The host's end of `copy` must be laid out as the image is, so without need of padding. */
cl_int cwi_cl_enqueue_copy(cwi_cl_enqueue *enqueue, const cwi_cl_copy *copy);

/* Copies to or from the host by way of `packed`, which holds cwi_cl_copy_bytes; pads as needed.
 * Call cwi_cl_unpack_copy once it has completed. */
cl_int cwi_cl_enqueue_copy_through(cwi_cl_enqueue *enqueue, const cwi_cl_copy *copy, char *packed);
void cwi_cl_unpack_copy(const cwi_cl_copy *copy, char *packed);

/* The two steps of cwi_cl_enqueue_copy_through. The first calls no driver. */
void cwi_cl_pack_copy(const cwi_cl_copy *copy, char *packed);
cl_int cwi_cl_enqueue_packed(cwi_cl_enqueue *enqueue, const cwi_cl_copy *copy, char *packed);

cl_int cwi_cl_enqueue_fill(cwi_cl_enqueue *enqueue, const cwi_transfer *fill);

#endif
