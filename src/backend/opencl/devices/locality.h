/* Keeps a device's threads, and so the memory that they touch first, on the cores near it. */
#ifndef CWI_BACKEND_OPENCL_DEVICES_LOCALITY_H
#define CWI_BACKEND_OPENCL_DEVICES_LOCALITY_H

#include "backend/opencl/devices/device.h"

#include <hwloc.h>

/* Finds each device's near cores and NUMA node. What cannot be found out stays unknown. */
void cwi_cl_locate_devices(cwi_cl_backend *backend);
void cwi_cl_forget_locations(cwi_cl_backend *backend);

/* Narrows `near` to the `allowed` cores, and sets the node if it has just one. Returns whether
 * binding to what is left would gain anything. */
bool cwi_cl_narrow_cores(hwloc_topology_t topology, hwloc_const_cpuset_t allowed,
                         hwloc_cpuset_t near, int *numa_node);

/* Binds the calling thread. Its memory policy stays the process's: it also runs the core, and
 * threads that it starts would inherit another. */
void cwi_cl_bind_near(const cwi_cl_device *device);

/* How many cores a thread that is so bound may use. */
unsigned cwi_cl_near_core_count(const cwi_cl_device *device);

#endif
