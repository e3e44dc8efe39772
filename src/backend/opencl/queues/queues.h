/* A device's queues, and the thread that feeds commands to them and reports what has finished. */
#ifndef CWI_BACKEND_OPENCL_QUEUES_QUEUES_H
#define CWI_BACKEND_OPENCL_QUEUES_QUEUES_H

#include "backend/opencl/devices/device.h"

typedef struct cwi_cl_queues cwi_cl_queues;

/* Starts the thread. NULL on failure. */
cwi_cl_queues *cwi_cl_queues_open(cwi_cl_device *device, cwi_error *error);

void cwi_cl_queues_submit(cwi_cl_queues *queues, cwi_command *commands);

/* These two take NULL. One device's thread may submit to another, so stop all before closing any.
 */
void cwi_cl_queues_stop(cwi_cl_queues *queues);
void cwi_cl_queues_close(cwi_cl_queues *queues);

#endif
