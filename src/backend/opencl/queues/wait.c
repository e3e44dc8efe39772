/* Decides how a device's thread passes the time until a command completes or new work arrives. */
#include "backend/opencl/queues/internal.h"

#include <math.h>

/* Waking a thread costs tens of microseconds, so shorter waits than these are spun through: for a
 * completion that is due, and for the work that the last report is likely to bring. */
static const double SPIN_SECONDS = 100e-6;
static const double LINGER_SECONDS = 150e-6;
static const double SPIN_POLL_SECONDS = 1e-6;

/* A sleep is a share of the time that the command has taken, which bounds the delay that it adds.
 */
static const double SLEEP_SHARE = 1.0 / 16;
static const double SHORTEST_SLEEP_SECONDS = 20e-6;
static const double TRUSTED_SLEEP_SECONDS = 500e-6; /* in case the prediction is far too long */
static const double LONGEST_SLEEP_SECONDS = 2e-3;

/* For callbacks that never come. */
static const double WATCH_SECONDS = 20e-3;

/* The next command worth waking up for, or NULL; and the predicted time up to its end. */
static cwi_cl_queued *next_prompt(cwi_cl_queue *queue, double *seconds)
{
    *seconds = 0;
    for (uint64_t sequence = queue->seen + 1; sequence <= queue->issued; sequence++) {
        cwi_cl_queued *queued = cwi_cl_queued_at(queue, sequence);
        *seconds += queued->command->predicted_seconds;
        if (queued->prompt) {
            return queued;
        }
    }
    return NULL;
}

/* 0 to spin. */
static double sleep_seconds(double predicted, double elapsed)
{
    double remaining = predicted - elapsed;
    if (fabs(remaining) < SPIN_SECONDS && predicted < TRUSTED_SLEEP_SECONDS + 4 * SPIN_SECONDS) {
        return 0;
    }
    double seconds = CWI_MIN(elapsed * SLEEP_SHARE, LONGEST_SLEEP_SECONDS);
    if (remaining > 0) {
        seconds = CWI_MIN(CWI_MAX(seconds, TRUSTED_SLEEP_SECONDS), remaining - SPIN_SECONDS / 2);
    }
    return CWI_MAX(seconds, SHORTEST_SLEEP_SECONDS);
}

void cwi_cl_wait(cwi_cl_pipeline *pipeline)
{
    const cwi_cl_device *device = pipeline->device;
    cwi_cl_wakeup *wakeup = device->wakeup;
    /* Spinning would take a core from a device that computes on them. */
    bool may_spin = device->facts->info.kind != CW_DEVICE_CPU;
    if (!pipeline->busy) {
        if (!may_spin || !cwi_cl_wakeup_spin(wakeup, LINGER_SECONDS)) {
            cwi_cl_wakeup_sleep(wakeup, INFINITY);
        }
        return;
    }
    double now = cwi_wall_seconds();
    double seconds = WATCH_SECONDS;
    for (unsigned mask = pipeline->busy; mask; mask &= mask - 1) {
        cwi_cl_queue *queue = &pipeline->queues[cwi_cl_lowest_queue(mask)];
        double predicted = 0;
        cwi_cl_queued *queued = next_prompt(queue, &predicted);
        if (queued && !device->quirks.cheap_callbacks) {
            seconds = fmin(seconds, sleep_seconds(predicted, now - queue->progress_at));
        } else if (queued && !queued->watched) {
            queued->watched = true;
            cwi_cl_wakeup_watch(wakeup, queued->events.last);
        }
    }
    if (seconds == 0 && may_spin) {
        cwi_cl_wakeup_spin(wakeup, SPIN_POLL_SECONDS);
    } else {
        cwi_cl_wakeup_sleep(wakeup, fmax(seconds, SHORTEST_SLEEP_SECONDS));
    }
}
