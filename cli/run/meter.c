/* How far the devices are through the outermost loop of a job that is no batch. */
#include "run/meter.h"

#include "support/memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Marks are an eighth of all kernels so far apart, so a loop of a few slow ones has many too. */
enum { GAP_DIVISOR = 8, WIDEST_GAP = 128 };

typedef struct mark {
    meter *gauge;
    size_t kernels;
} mark;

struct meter {
    mark marks[WIDEST_GAP + 1];
    atomic_size_t kernels_run;

    pthread_mutex_t lock;
    meter_reading start;
    double start_time;
    size_t kernels_before; /* the loop */
    size_t passes_built;   /* since its start */
    size_t kernels_built;  /* for those */
};

meter *meter_create(void)
{
    meter *gauge = allocate(1, sizeof *gauge);
    pthread_mutex_init(&gauge->lock, NULL);
    for (size_t i = 0; i <= WIDEST_GAP; i++) {
        gauge->marks[i] = (mark){gauge, i};
    }
    return gauge;
}

void meter_destroy(meter *gauge)
{
    free(gauge);
}

void meter_begin_loop(meter *gauge, meter_reading start, size_t kernels, double now)
{
    pthread_mutex_lock(&gauge->lock);
    gauge->start = start;
    gauge->start_time = now;
    gauge->kernels_before = kernels;
    gauge->passes_built = gauge->kernels_built = 0;
    pthread_mutex_unlock(&gauge->lock);
}

void meter_reset(meter *gauge)
{
    meter_begin_loop(gauge, (meter_reading){0}, 0, 0);
    atomic_store(&gauge->kernels_run, 0);
}

void meter_built(meter *gauge, size_t passes, size_t kernels)
{
    pthread_mutex_lock(&gauge->lock);
    gauge->passes_built = passes - gauge->start.done;
    gauge->kernels_built = kernels - gauge->kernels_before;
    pthread_mutex_unlock(&gauge->lock);
}

void meter_advance(meter *gauge, size_t kernels)
{
    atomic_fetch_add(&gauge->kernels_run, kernels);
}

static void on_mark(cw_run *run, cw_task task, cw_status status, void *user)
{
    (void)run;
    (void)task;
    (void)status;
    const mark *reached = user;
    meter_advance(reached->gauge, reached->kernels);
}

void meter_mark(meter *gauge, size_t kernels, size_t *unmarked, cw_task_params *params)
{
    if (++*unmarked >= smaller(kernels / GAP_DIVISOR, WIDEST_GAP)) {
        params->on_done = on_mark;
        params->user = &gauge->marks[*unmarked];
        *unmarked = 0;
    }
}

meter_reading meter_read(meter *gauge, double now)
{
    pthread_mutex_lock(&gauge->lock);
    meter_reading reading = gauge->start;
    size_t run = atomic_load(&gauge->kernels_run);
    double done = (double)gauge->passes_built;
    if (gauge->kernels_built) {
        done *= (double)(run - smaller(run, gauge->kernels_before)) / (double)gauge->kernels_built;
    }
    double left = (double)(reading.passes - reading.done) - done;
    if (done > 0 && left > 0) {
        reading.seconds_left = left * (now - gauge->start_time) / done;
    }
    reading.done = smaller(reading.done + (size_t)done, reading.passes);
    pthread_mutex_unlock(&gauge->lock);
    return reading;
}
