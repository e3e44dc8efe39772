/* A ring of pinned memory for small copies of unpinned memory, on which the driver would block. */
#include "backend/opencl/transfers/bounce.h"

enum { RING_BYTES = 16 * CWI_CL_LARGEST_BOUNCE, GRAIN = 256 };

bool cwi_cl_bounce_ready(cwi_cl_device *device, cwi_cl_bounce *ring)
{
    ring->memory.bytes = RING_BYTES;
    return ring->memory.host || cwi_cl_allocate_pinned(device, &ring->memory);
}

char *cwi_cl_bounce_take(cwi_cl_bounce *ring, size_t bytes)
{
    size_t rounded = (bytes + GRAIN - 1) / GRAIN * GRAIN;
    uint64_t start = ring->taken;
    if (start % RING_BYTES + rounded > RING_BYTES) {
        start += RING_BYTES - start % RING_BYTES;
    }
    if (start + rounded - ring->returned > RING_BYTES) {
        return NULL;
    }
    ring->taken = start + rounded;
    return (char *)ring->memory.host + start % RING_BYTES;
}
