/* Makes several driver calls on one queue act as one command, and waits for events safely. */
#ifndef CWI_BACKEND_OPENCL_DEVICES_ENQUEUE_H
#define CWI_BACKEND_OPENCL_DEVICES_ENQUEUE_H

#include "backend/opencl/devices/device.h"

/* The events of one command's calls. All zero is none. */
typedef struct cwi_cl_events {
    cl_event last;
    cl_event *earlier;
    size_t earlier_count;
} cwi_cl_events;

typedef struct cwi_cl_enqueue {
    cwi_cl_device *device;
    cl_command_queue queue;
    bool wants_events;

    cl_uint wait_count; /* only the first call waits, and clears this */
    cl_event waits[CWI_QUEUE_COUNT];

    cl_event fresh;
    cwi_cl_events events; /* for the caller to release */
} cwi_cl_enqueue;

/* The last three arguments of a clEnqueue function, whose result goes to cwi_cl_enqueued. */
#define CWI_CL_EVENTS(enqueue)                                                                     \
    (enqueue)->wait_count, (enqueue)->wait_count ? (enqueue)->waits : NULL,                        \
        (enqueue)->wants_events ? &(enqueue)->fresh : NULL

/* Returns `code`, unless the host has no memory to keep the event. */
cl_int cwi_cl_enqueued(cwi_cl_enqueue *enqueue, cl_int code);

/* A call that does nothing but wait and yield an event. */
cl_int cwi_cl_enqueue_barrier(cwi_cl_enqueue *enqueue);

/* The execution status of the first call that is not complete, or a negative code. */
cl_int cwi_cl_status(const cwi_cl_events *events);

/* Whether any of the calls runs, or will without waiting for another. */
bool cwi_cl_is_under_way(const cwi_cl_events *events);

void cwi_cl_release_events(cwi_cl_events *events);

/* Decides when the commands of a lost device can no longer touch host memory. All zero to start. */
typedef struct cwi_cl_drain {
    double began;
    double last_running;
} cwi_cl_drain;

/* Given whether any command is still `running`, sleeps a little and says whether to look again. */
bool cwi_cl_keep_draining(const cwi_cl_device *device, cwi_cl_drain *drain, bool running);

/* Flushes, blocks until the calls have ended, and releases their events. A failure loses the
 * device. Call it inside the driver's brackets. */
bool cwi_cl_finish(cwi_cl_enqueue *enqueue);

#endif
