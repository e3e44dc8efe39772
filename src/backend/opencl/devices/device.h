/* The real backend and its devices, as all of its folders see them. */
#ifndef CWI_BACKEND_OPENCL_DEVICES_DEVICE_H
#define CWI_BACKEND_OPENCL_DEVICES_DEVICE_H

#include "backend/backend.h"
#include "backend/host.h"
#include "backend/opencl/devices/driver.h"
#include "backend/opencl/devices/wakeup.h"
#include "base/alloc.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct cwi_cl_backend cwi_cl_backend;

typedef struct cwi_cl_device {
    cwi_cl_backend *backend;
    cw_device *facts;
    cl_platform_id platform;
    cl_device_id id;
    cl_device_id root; /* what `id` was cut from, or `id` itself */
    cl_context context;
    cl_device_id member; /* what the context says that it holds: `id`, or with PoCL 3 `root` */
    cwi_cl_quirks quirks;
    unsigned identity;     /* see launches/overlap.h; 0 if it needs none */
    bool takes_host_pages; /* the backend provides its buffers, so files are read straight in */
    bool shares_host_memory;
    bool is_64_bit_little_endian;
    cwi_phrase name, vendor, platform_name, driver;
    struct hwloc_bitmap_s *near_cores; /* NULL if all are equally near */

    bool still_used; /* after closing, so that a sub-device must stay */

    cwi_cl_wakeup *wakeup; /* of its thread */

    /* Counts releases of memory, after which a cl_mem's address may come back as another's. */
    atomic_uint_fast64_t releases;

    atomic_bool lost;
    pthread_mutex_t lock; /* for what follows */
    cwi_phrase loss;
    cl_command_queue side_queue; /* for blocking work outside the stream */
    cl_mem placeholder;
    cl_sampler samplers[CW_FILTER_LINEAR + 1][CW_EDGE_MIRROR + 1][2];
} cwi_cl_device;

struct cwi_cl_backend {
    cwi_backend public;
    cwi_log log;
    struct hwloc_topology *topology; /* NULL unless a device has near cores */
    cwi_cl_device devices[CWI_MAX_DEVICES];
    cw_device facts[CWI_MAX_DEVICES];
};

static inline cwi_cl_backend *cwi_cl_backend_of(cwi_backend *backend)
{
    return CWI_CONTAINER(backend, cwi_cl_backend, public);
}

/* ---- discover.c ---- */

/* Fills in the chosen devices' ids, names, kinds and quirks, and counts them. */
cw_status cwi_cl_choose(cwi_cl_backend *backend, const char *list, cwi_error *error);

/* ---- describe.c ---- */

/* Fills in the rest of the facts of a device that has its context. */
cl_int cwi_cl_describe(cwi_cl_device *device, const cwi_opencl_options *options);
void cwi_cl_set_budgets(cwi_cl_backend *backend, const cwi_opencl_options *options);

/* ---- device.c ---- */

/* A number that no other open device of the process has. The lowest is taken, so that the driver's
 * cache serves the next process too. */
unsigned cwi_cl_take_identity(void);

/* Calls `work` for each device of the set at once, inside the driver's brackets, and waits. */
void cwi_cl_each_device(cwi_cl_backend *backend, cwi_device_set devices,
                        void (*work)(cwi_cl_device *device, void *argument), void *argument);

/* Makes an in-order queue if *queue is NULL. */
cl_int cwi_cl_need_queue(cwi_cl_device *device, cl_command_queue *queue, bool profiled);

/* While closing. `queue` may be NULL. */
void cwi_cl_release_queue(cwi_cl_device *device, cl_command_queue queue);

cl_int cwi_cl_side_queue(cwi_cl_device *device, cl_command_queue *queue);

/* For data of which a launch touches nothing. Its kernel may still ask whether the pointer is null.
 */
cl_int cwi_cl_placeholder(cwi_cl_device *device, cl_mem *memory);

/* Before the queues are released: in PoCL a buffer holds its last event, and so that queue. */
void cwi_cl_release_placeholder(cwi_cl_device *device);
cl_int cwi_cl_sampler(cwi_cl_device *device, const cwi_sampler *wanted, cl_sampler *sampler);

/* Gives the device up, because `what` ended in `code`. The first reason stays. */
void cwi_cl_lose(cwi_cl_device *device, const char *what, cl_int code);

/* Replaces `outcome` with why the device was lost. */
void cwi_cl_fail_lost(cwi_cl_device *device, cwi_error *outcome, cw_status status);

/* Releases what the functions above made, the context and the sub-device. */
void cwi_cl_release_device(cwi_cl_device *device);

#endif
