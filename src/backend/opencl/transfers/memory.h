/* Allocations: on a device, pinned on the host, and wrapped around the host's for work in place. */
#ifndef CWI_BACKEND_OPENCL_TRANSFERS_MEMORY_H
#define CWI_BACKEND_OPENCL_TRANSFERS_MEMORY_H

#include "backend/opencl/devices/device.h"

/* Up to this size a copy passes through the ring in bounce.h, and pinning does not pay. */
enum { CWI_CL_LARGEST_BOUNCE = 128 << 10 };

/* These three run inside the driver's brackets. */
cl_int cwi_cl_create_memory(cwi_cl_device *device, cwi_buffer *buffer);
void cwi_cl_release_memory(cwi_cl_device *device, cwi_buffer *buffer);

/* What a kernel is given for `buffer`, which may be NULL or the host's. A host buffer may only be
 * asked for on the device's thread. */
cl_int cwi_cl_memory_of(cwi_cl_device *device, cwi_buffer *buffer, cl_mem *memory);

/* Fills in `host`, pinned by `device` if that is given and can. Pinned memory has a `handle`. */
bool cwi_cl_allocate_pinned(cwi_cl_device *device, cwi_buffer *buffer);
void cwi_cl_free_pinned(cwi_buffer *buffer);

bool cwi_cl_allocate_host(cwi_backend *backend, cwi_buffer *buffer);
void cwi_cl_free_host(cwi_backend *backend, cwi_buffer *buffer);

#endif
