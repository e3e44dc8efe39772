/* Launches kernels, and calls the functions of library tasks. */
#ifndef CWI_BACKEND_OPENCL_LAUNCHES_LAUNCH_H
#define CWI_BACKEND_OPENCL_LAUNCHES_LAUNCH_H

#include "backend/opencl/devices/enqueue.h"

/* For the device's thread. These set the command's outcome. */
void cwi_cl_enqueue_launch(cwi_cl_enqueue *enqueue, cwi_command *command);
void cwi_cl_enqueue_library(cwi_cl_enqueue *enqueue, cwi_command *command);

cw_status cwi_cl_launch_isolated(cwi_backend *backend, unsigned position, const cwi_launch *launch,
                                 cwi_error *error);

#endif
