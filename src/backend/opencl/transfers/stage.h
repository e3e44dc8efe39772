/* Carries large copies of unpinned memory, and padded images, through small pinned chunks. */
#ifndef CWI_BACKEND_OPENCL_TRANSFERS_STAGE_H
#define CWI_BACKEND_OPENCL_TRANSFERS_STAGE_H

#include "backend/opencl/devices/device.h"

typedef struct cwi_cl_stager cwi_cl_stager;

/* NULL if there is no memory. */
cwi_cl_stager *cwi_cl_stager_open(cwi_cl_device *device);

/* Starts one more of its threads, and pins its chunks, before there is work for it. False once it
 * has them all. For the device's thread. */
bool cwi_cl_stager_prepare(cwi_cl_stager *stager);

/* Takes a COPY, which one of the stager's threads will report. False if that cannot be started.
 * For the device's thread. */
bool cwi_cl_stage(cwi_cl_stager *stager, cwi_command *command);

/* Lets the device's thread, which is the quickest at it, make the driver's calls while it has
 * nothing else to do. Outside the driver's brackets. False if no copy is under way. */
bool cwi_cl_stager_help(cwi_cl_stager *stager);

/* `stager` may be NULL. */
void cwi_cl_stager_close(cwi_cl_stager *stager);

#endif
