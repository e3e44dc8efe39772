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

/* Commands of up to so many times a launch's cost may end as fast as they are enqueued. Their
 * predictions are mostly the cost of timing them, and add up to far too much. */
static const double SHORT_LAUNCHES = 4;

/* For callbacks that never come. */
static const double WATCH_SECONDS = 20e-3;

/* The commands of a queue up to the next that is worth waking up for. */
typedef struct stretch {
    cwi_cl_queued *last; /* or NULL */
    size_t count;
    double predicted;
} stretch;

static stretch next_stretch(cwi_cl_queue *queue)
{
    stretch next = {0};
    for (uint64_t sequence = queue->seen + 1; sequence <= queue->issued && !next.last; sequence++) {
        cwi_cl_queued *queued = cwi_cl_queued_at(queue, sequence);
        next.predicted += queued->command->predicted_seconds;
        next.count++;
        next.last = queued->prompt ? queued : NULL;
    }
    return next;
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

static double sleep_for(const cwi_cl_pipeline *pipeline, const cwi_cl_queue *queue, stretch next,
                        double now)
{
    double seconds = sleep_seconds(next.predicted, now - queue->progress_at);
    if (next.predicted >
        (double)next.count * SHORT_LAUNCHES * pipeline->device->facts->launch_seconds) {
        return seconds;
    }
    double quiet = now - pipeline->issued_at;
    return quiet < SPIN_SECONDS ? 0 : fmin(seconds, quiet / 2);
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
        stretch next = next_stretch(queue);
        cwi_cl_queued *queued = next.last;
        if (queued && !device->quirks.cheap_callbacks) {
            seconds = fmin(seconds, sleep_for(pipeline, queue, next, now));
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
