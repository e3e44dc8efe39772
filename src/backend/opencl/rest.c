/* Decides how a device's thread passes the time until a command completes or new work arrives. */
#include "backend/opencl/flight.h"

#include <math.h>

/* Waking a thread costs tens of microseconds, so shorter waits than these are spun through: for a
 * completion that is due, and for the work that the last report is likely to bring. */
static const double SPIN_SECONDS = 100e-6;
static const double LINGER_SECONDS = 150e-6;
static const double SPIN_POLL_SECONDS = 1e-6;

/* A nap is a share of the time that the command has taken, which bounds the delay that it adds. */
static const double NAP_SHARE = 1.0 / 16;
static const double SHORTEST_NAP_SECONDS = 20e-6;
static const double TRUSTED_NAP_SECONDS = 500e-6; /* in case the prediction is far too long */
static const double LONGEST_NAP_SECONDS = 2e-3;

/* For callbacks that never come. */
static const double WATCH_SECONDS = 20e-3;

/* The next command worth waking up for, or NULL; and the predicted time up to its end. */
static cwi_cl_slot *next_prompt(cwi_cl_queue *queue, double *seconds)
{
    *seconds = 0;
    for (uint64_t sequence = queue->seen + 1; sequence <= queue->issued; sequence++) {
        cwi_cl_slot *slot = cwi_cl_slot_at(queue, sequence);
        *seconds += slot->command->predicted_seconds;
        if (slot->prompt) {
            return slot;
        }
    }
    return NULL;
}

/* 0 to spin. */
static double nap_for(double predicted, double elapsed)
{
    double remaining = predicted - elapsed;
    if (fabs(remaining) < SPIN_SECONDS && predicted < TRUSTED_NAP_SECONDS + 4 * SPIN_SECONDS) {
        return 0;
    }
    double nap = CWI_MIN(elapsed * NAP_SHARE, LONGEST_NAP_SECONDS);
    if (remaining > 0) {
        nap = CWI_MIN(CWI_MAX(nap, TRUSTED_NAP_SECONDS), remaining - SPIN_SECONDS / 2);
    }
    return CWI_MAX(nap, SHORTEST_NAP_SECONDS);
}

void cwi_cl_rest(cwi_cl_flight *flight, cwi_cl_bell *bell)
{
    const cwi_cl_device *device = flight->device;
    /* Spinning would take a core from a device that computes on them. */
    bool may_spin = device->facts->info.kind != CW_DEVICE_CPU;
    if (!flight->busy) {
        if (!may_spin || !cwi_cl_bell_spin(bell, LINGER_SECONDS)) {
            cwi_cl_bell_sleep(bell, INFINITY);
        }
        return;
    }
    double now = cwi_wall_seconds();
    double nap = WATCH_SECONDS;
    for (unsigned mask = flight->busy; mask; mask &= mask - 1) {
        cwi_cl_queue *queue = &flight->queues[cwi_cl_lowest_queue(mask)];
        double predicted = 0;
        cwi_cl_slot *slot = next_prompt(queue, &predicted);
        if (slot && !device->quirks.cheap_callbacks) {
            nap = fmin(nap, nap_for(predicted, now - queue->progress_at));
        } else if (slot && !slot->watched) {
            slot->watched = true;
            cwi_cl_bell_watch(bell, slot->events.last);
        }
    }
    if (nap == 0 && may_spin) {
        cwi_cl_bell_spin(bell, SPIN_POLL_SECONDS);
    } else {
        cwi_cl_bell_sleep(bell, fmax(nap, SHORTEST_NAP_SECONDS));
    }
}
