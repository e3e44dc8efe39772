/* Tells when two drivers offer the same piece of hardware, and which of them to prefer. */
#ifndef CWI_BACKEND_OPENCL_DEVICES_HARDWARE_H
#define CWI_BACKEND_OPENCL_DEVICES_HARDWARE_H

#include "backend/opencl/devices/driver.h"

typedef struct cwi_cl_hardware {
    bool is_host;     /* it computes on the host's cores */
    uint64_t address; /* on the PCI bus, plus 1; or 0 */
    uint8_t uuid[16]; /* or all 0 */
    int merit;        /* of its driver */
} cwi_cl_hardware;

/* What the driver does not tell stays unknown. */
cwi_cl_hardware cwi_cl_hardware_of(cl_device_id device, cw_device_kind kind, const char *platform);
bool cwi_cl_same_hardware(const cwi_cl_hardware *a, const cwi_cl_hardware *b);

#endif
