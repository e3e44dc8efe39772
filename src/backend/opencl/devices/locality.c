/* Keeps a device's threads, and so the memory that they touch first, on the cores near it. */
#include "backend/opencl/devices/locality.h"

#include <hwloc/opencl.h>
#include <uv.h>

bool cwi_cl_narrow_cores(hwloc_topology_t topology, hwloc_const_cpuset_t allowed,
                         hwloc_cpuset_t near, int *numa_node)
{
    unsigned nodes = 0;
    hwloc_obj_t node = NULL;
    while ((node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node))) {
        if (hwloc_bitmap_intersects(node->cpuset, near)) {
            *numa_node = nodes++ == 0 ? (int)node->os_index : -1;
        }
    }
    /* A binding that the user or a batch system made is never widened. */
    return hwloc_bitmap_and(near, near, allowed) == 0 && !hwloc_bitmap_iszero(near) &&
           !hwloc_bitmap_isequal(near, allowed);
}

static void locate(cwi_cl_device *device, hwloc_topology_t topology)
{
    hwloc_cpuset_t allowed = hwloc_bitmap_alloc();
    hwloc_cpuset_t near = hwloc_bitmap_alloc();
    if (allowed && near && hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD) == 0 &&
        hwloc_opencl_get_device_cpuset(topology, device->root, near) == 0 &&
        cwi_cl_narrow_cores(topology, allowed, near, &device->facts->info.numa_node)) {
        device->near_cores = near;
        near = NULL;
    }
    hwloc_bitmap_free(near);
    hwloc_bitmap_free(allowed);
}

static bool need_topology(cwi_cl_backend *backend)
{
    hwloc_topology_t topology = NULL;
    if (!backend->topology && hwloc_topology_init(&topology) == 0) {
        if (hwloc_topology_load(topology) == 0) {
            backend->topology = topology;
        } else {
            hwloc_topology_destroy(topology);
        }
    }
    return backend->topology != NULL;
}

void cwi_cl_locate_devices(cwi_cl_backend *backend)
{
    for (unsigned position = 0; position < backend->public.device_count; position++) {
        cwi_cl_device *device = &backend->devices[position];
        if (!device->shares_host_memory && need_topology(backend)) {
            locate(device, backend->topology);
        }
    }
}

void cwi_cl_forget_locations(cwi_cl_backend *backend)
{
    for (unsigned position = 0; position < backend->public.device_count; position++) {
        hwloc_bitmap_free(backend->devices[position].near_cores);
    }
    if (backend->topology) {
        hwloc_topology_destroy(backend->topology);
    }
}

void cwi_cl_bind_near(const cwi_cl_device *device)
{
    if (device->near_cores) {
        /* A refusal only costs speed. */
        (void)hwloc_set_cpubind(device->backend->topology, device->near_cores,
                                HWLOC_CPUBIND_THREAD);
    }
}

unsigned cwi_cl_near_core_count(const cwi_cl_device *device)
{
    return device->near_cores ? (unsigned)hwloc_bitmap_weight(device->near_cores)
                              : uv_available_parallelism();
}
