/* Launches kernels, and calls the functions of library tasks. */
#ifndef CWI_BACKEND_OPENCL_LAUNCH_H
#define CWI_BACKEND_OPENCL_LAUNCH_H

#include "backend/opencl/enqueue.h"
#include "backend/opencl/kernel.h"

/* For the device's thread. */
cw_status cwi_cl_enqueue_launch(cwi_cl_enqueue *enqueue, const cwi_launch *launch,
                                cwi_error *error);
void cwi_cl_enqueue_library(cwi_cl_enqueue *enqueue, cwi_command *command);

/* For another thread, which has its own list of instances. */
cw_status cwi_cl_enqueue_launch_with(cwi_cl_enqueue *enqueue, const cwi_launch *launch,
                                     cwi_cl_instance **instances, cwi_error *error);

/* ---- aside.c ---- */

cw_status cwi_cl_launch_aside(cwi_backend *backend, unsigned position, const cwi_launch *launch,
                              cwi_error *error);

#endif
