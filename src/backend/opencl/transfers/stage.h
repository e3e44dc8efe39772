/* Carries large copies of unpinned memory, and padded images, through small pinned chunks. */
#ifndef CWI_BACKEND_OPENCL_TRANSFERS_STAGE_H
#define CWI_BACKEND_OPENCL_TRANSFERS_STAGE_H

#include "backend/opencl/devices/device.h"

typedef struct cwi_cl_stager cwi_cl_stager;

/* It starts threads only when there is work for them. NULL if there is no memory. */
cwi_cl_stager *cwi_cl_stager_open(cwi_cl_device *device);

/* Takes a COPY, which one of the stager's threads will report. False if that cannot be started.
 * For the device's thread. */
bool cwi_cl_stage(cwi_cl_stager *stager, cwi_command *command);

/* `stager` may be NULL. */
void cwi_cl_stager_close(cwi_cl_stager *stager);

#endif
