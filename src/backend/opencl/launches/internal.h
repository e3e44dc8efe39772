/* What launches in the stream and isolated ones share. */
#ifndef CWI_BACKEND_OPENCL_LAUNCHES_INTERNAL_H
#define CWI_BACKEND_OPENCL_LAUNCHES_INTERNAL_H

#include "backend/opencl/compiler/compiler.h"
#include "backend/opencl/launches/launch.h"

typedef struct cwi_cl_launcher {
    cwi_cl_enqueue *enqueue;
    cwi_cl_instance **instances; /* the calling thread's */
    cwi_interval *building;      /* extended while variants are built */
    bool isolated;
} cwi_cl_launcher;

void cwi_cl_enqueue_kernel(const cwi_cl_launcher *launcher, const cwi_launch *launch,
                           cwi_error *error);

#endif
