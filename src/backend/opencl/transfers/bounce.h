/* A ring of pinned memory for small copies of unpinned memory, on which the driver would block. */
#ifndef CWI_BACKEND_OPENCL_TRANSFERS_BOUNCE_H
#define CWI_BACKEND_OPENCL_TRANSFERS_BOUNCE_H

#include "backend/opencl/transfers/memory.h"

/* Space is given back in the order in which it was taken. All zero is empty. */
typedef struct cwi_cl_bounce {
    cwi_buffer memory;
    uint64_t taken; /* these count bytes since the start, skipped ones too */
    uint64_t returned;
} cwi_cl_bounce;

/* Allocates the ring on first use; false if it cannot be. */
bool cwi_cl_bounce_ready(cwi_cl_device *device, cwi_cl_bounce *ring);

/* NULL if the ring is too full. To give the space back, set `returned` to what `taken` is now. */
char *cwi_cl_bounce_take(cwi_cl_bounce *ring, size_t bytes);

#endif
