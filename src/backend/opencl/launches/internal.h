/* What launches in the stream and isolated ones share. */
#ifndef CWI_BACKEND_OPENCL_LAUNCHES_INTERNAL_H
#define CWI_BACKEND_OPENCL_LAUNCHES_INTERNAL_H

#include "backend/opencl/compiler/compiler.h"
#include "backend/opencl/launches/launch.h"

/* ---- pieces.c ---- */

/* What one driver call runs. */
typedef struct cwi_cl_piece {
    size_t base[3];
    size_t offset[3]; /* from the base */
    size_t extent[3];
} cwi_cl_piece;

cwi_cl_piece cwi_cl_first_piece(const cwi_launch *launch);

/* False after the last. */
bool cwi_cl_next_piece(const cwi_launch *launch, cwi_cl_piece *piece);

bool cwi_cl_is_shifted(const cwi_launch *launch);
cwi_cl_variant_key cwi_cl_key_for(const cwi_cl_device *device, const cwi_launch *launch,
                                  const cwi_cl_piece *own, bool shifted);

/* ---- launch.c ---- */

typedef struct cwi_cl_launcher {
    cwi_cl_enqueue *enqueue;
    cwi_cl_instance **instances; /* the calling thread's */
    cwi_interval *building;      /* extended while variants are built */
    bool isolated;
} cwi_cl_launcher;

void cwi_cl_enqueue_kernel(const cwi_cl_launcher *launcher, const cwi_launch *launch,
                           cwi_error *error);

#endif
