/* Tells when two drivers offer the same piece of hardware, and which of them to prefer. */
#include "backend/opencl/devices/hardware.h"

#include <hwloc/opencl.h>

/* From cl_khr_device_uuid and cl_khr_pci_bus_info. */
enum { DEVICE_UUID = 0x106a, DEVICE_PCI_ADDRESS = 0x410f };

/* A maker's own driver is best for its GPU, and PoCL for a CPU, where it works in place. Mesa's and
 * Microsoft's run on top of a graphics driver, which on a CPU is an emulator. */
static int merit_of(const char *platform, cw_device_kind kind)
{
    if (strstr(platform, "rusticl") || strstr(platform, "OpenCLOn12")) {
        return -2;
    }
    if (strstr(platform, "Portable Computing Language")) {
        return kind == CW_DEVICE_CPU ? 1 : -1;
    }
    return strstr(platform, "Clover") || strstr(platform, "FPGA Emulation") ? -3 : 0;
}

static uint64_t address_of(cl_device_id device)
{
    cl_uint at[4] = {0}; /* domain, bus, device, function */
    if (clGetDeviceInfo(device, DEVICE_PCI_ADDRESS, sizeof at, at, NULL) != CL_SUCCESS &&
        hwloc_opencl_get_device_pci_busid(device, &at[0], &at[1], &at[2], &at[3]) != 0) {
        return 0;
    }
    return ((uint64_t)at[0] << 24 | at[1] << 16 | at[2] << 8 | at[3]) + 1;
}

cwi_cl_hardware cwi_cl_hardware_of(cl_device_id device, cw_device_kind kind, const char *platform)
{
    cwi_cl_hardware found = {
        .is_host = kind == CW_DEVICE_CPU || strstr(platform, "FPGA Emulation"),
        .merit = merit_of(platform, kind),
    };
    /* Some versions of rusticl call their emulator a GPU. */
    cwi_cl_inquiry inquiry = {.device = device};
    found.is_host =
        found.is_host || strstr(cwi_cl_ask_text(&inquiry, CL_DEVICE_NAME).text, "llvmpipe");
    if (!found.is_host) {
        found.address = address_of(device);
        cwi_cl_ask(&inquiry, DEVICE_UUID, sizeof found.uuid, found.uuid);
    }
    return found;
}

bool cwi_cl_same_hardware(const cwi_cl_hardware *a, const cwi_cl_hardware *b)
{
    static const uint8_t unknown[sizeof a->uuid] = {0};
    return (a->is_host && b->is_host) || (a->address && a->address == b->address) ||
           (memcmp(a->uuid, unknown, sizeof unknown) != 0 &&
            memcmp(a->uuid, b->uuid, sizeof a->uuid) == 0);
}
