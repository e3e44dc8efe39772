/* Launches kernels, and calls the functions of library tasks. */
#ifndef CWI_BACKEND_OPENCL_LAUNCHES_LAUNCH_H
#define CWI_BACKEND_OPENCL_LAUNCHES_LAUNCH_H

#include "backend/opencl/devices/enqueue.h"

/* For the device's thread. These set the command's outcome. */
void cwi_cl_enqueue_launch(cwi_cl_enqueue *enqueue, cwi_command *command);
void cwi_cl_enqueue_library(cwi_cl_enqueue *enqueue, cwi_command *command);

/* For the device's thread: starts the builds that a launch needs, and says whether it has to wait.
 */
bool cwi_cl_lacks_variant(cwi_cl_device *device, const cwi_launch *launch);

cwi_variant_status cwi_cl_part_status(cwi_backend *backend, unsigned position,
                                      const cwi_launch *part, bool sliced,
                                      cwi_variant_request request);

cw_status cwi_cl_launch_isolated(cwi_backend *backend, unsigned position, const cwi_launch *launch,
                                 cwi_error *error);

#endif
