/* Makes several driver calls on one queue act as one command, and waits for events safely. */
#include "backend/opencl/devices/enqueue.h"

#include <sched.h>
#include <time.h>

/* Commands behind a failed one may stay queued for ever, so a lost device is only watched until
 * nothing has run for a while. */
static const double QUIET_SECONDS = 0.1;
static const double LONGEST_DRAIN_SECONDS = 5;

/* Each look at an event takes a lock of the driver's that the other threads need. */
static const double POLL_SECONDS = 15e-6;
static const double YIELD_SECONDS = 1e-3;
static const double LONGEST_SLEEP_SECONDS = 1e-3;

cl_int cwi_cl_enqueued(cwi_cl_enqueue *enqueue, cl_int code)
{
    if (code != CL_SUCCESS) {
        return code;
    }
    enqueue->wait_count = 0;
    cwi_cl_events *events = &enqueue->events;
    if (enqueue->wants_events && events->last) {
        cl_event *grown = cwi_realloc(events->earlier, events->earlier_count + 1, sizeof(cl_event));
        if (grown) {
            events->earlier = grown;
            events->earlier[events->earlier_count++] = events->last;
        } else {
            clReleaseEvent(events->last);
            code = CL_OUT_OF_HOST_MEMORY;
        }
    }
    events->last = enqueue->wants_events ? enqueue->fresh : events->last;
    return code;
}

cl_int cwi_cl_enqueue_barrier(cwi_cl_enqueue *enqueue)
{
    return cwi_cl_enqueued(enqueue,
                           clEnqueueBarrierWithWaitList(enqueue->queue, CWI_CL_EVENTS(enqueue)));
}

static cl_int status_at(const cwi_cl_events *events, size_t position)
{
    cl_event event = position < events->earlier_count ? events->earlier[position] : events->last;
    cl_int status = CL_QUEUED;
    cl_int code =
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return code == CL_SUCCESS ? status : code;
}

cl_int cwi_cl_status(const cwi_cl_events *events)
{
    cl_int status = CL_COMPLETE;
    for (size_t i = 0; i <= events->earlier_count && status == CL_COMPLETE; i++) {
        status = status_at(events, i);
    }
    return status;
}

bool cwi_cl_is_under_way(const cwi_cl_events *events)
{
    for (size_t i = 0; events->last && i <= events->earlier_count; i++) {
        cl_int status = status_at(events, i);
        if (status == CL_RUNNING || status == CL_SUBMITTED) {
            return true;
        }
    }
    return false;
}

void cwi_cl_release_events(cwi_cl_events *events)
{
    if (!events->last) {
        return;
    }
    for (size_t i = 0; i < events->earlier_count; i++) {
        clReleaseEvent(events->earlier[i]);
    }
    free((void *)events->earlier);
    clReleaseEvent(events->last);
    *events = (cwi_cl_events){0};
}

static void sleep_for(double seconds)
{
    nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
}

bool cwi_cl_keep_draining(const cwi_cl_device *device, cwi_cl_drain *drain, bool running)
{
    double now = cwi_wall_seconds();
    if (drain->began == 0) {
        drain->began = drain->last_running = now;
    }
    if (running) {
        drain->last_running = now;
    }
    /* A dead GPU may call a command running for ever; on the host's cores it really is. */
    bool dead = !device->shares_host_memory && now - drain->began > LONGEST_DRAIN_SECONDS;
    if (dead || now - drain->last_running > QUIET_SECONDS) {
        return false;
    }
    sleep_for(LONGEST_SLEEP_SECONDS);
    return true;
}

/* Polls, since clWaitForEvents spins on NVIDIA and hangs behind a failed command on PoCL. */
static void await(cwi_cl_device *device, const cwi_cl_events *events)
{
    double began = cwi_wall_seconds();
    while (!atomic_load(&device->lost)) {
        cl_int status = cwi_cl_status(events);
        if (status == CL_COMPLETE) {
            return;
        }
        double waited = cwi_wall_seconds() - began;
        if (status < 0) {
            cwi_cl_lose(device, "a command", status);
        } else if (waited < YIELD_SECONDS && !device->shares_host_memory) {
            do {
                sched_yield();
            } while (cwi_wall_seconds() - began < waited + POLL_SECONDS);
        } else {
            sleep_for(CWI_MIN(waited / 4, LONGEST_SLEEP_SECONDS));
        }
    }
    cwi_cl_drain drain = {0};
    while (cwi_cl_status(events) != CL_COMPLETE &&
           cwi_cl_keep_draining(device, &drain, cwi_cl_is_under_way(events))) {
    }
}

bool cwi_cl_finish(cwi_cl_enqueue *enqueue)
{
    if (enqueue->events.last) {
        cl_int code = clFlush(enqueue->queue);
        if (code != CL_SUCCESS) {
            cwi_cl_lose(enqueue->device, "flushing a queue", code);
        }
        await(enqueue->device, &enqueue->events);
    }
    cwi_cl_release_events(&enqueue->events);
    return !atomic_load(&enqueue->device->lost);
}
