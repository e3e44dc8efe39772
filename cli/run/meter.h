/* How far the devices are through the outermost loop of a job that is no batch.
 *
 * Passes are submitted far ahead, so the meter counts the kernels that have run, by a callback on a
 * few of them, against the kernels that a pass has. */
#ifndef CLI_RUN_METER_H
#define CLI_RUN_METER_H

#include <clweave/clweave.h>

typedef struct meter meter;

typedef struct meter_reading {
    size_t passes; /* of the loop; 0 outside one */
    size_t done;
    double seconds_left; /* 0 until it is known */
    bool may_stop_early;
} meter_reading;

meter *meter_create(void);

/* After the runtime has been destroyed. */
void meter_destroy(meter *gauge);

/* These are for the item's thread. `kernels` counts all that it has built, with repetitions. */

/* Before each attempt at the job. */
void meter_reset(meter *gauge);

void meter_begin_loop(meter *gauge, meter_reading start, size_t kernels, double now);
void meter_built(meter *gauge, size_t passes, size_t kernels);

/* For each kernel. `unmarked` counts those of its graph since the last that got a callback. */
void meter_mark(meter *gauge, size_t kernels, size_t *unmarked, cw_task_params *params);

/* When a run has ended, for the kernels after its last mark. */
void meter_advance(meter *gauge, size_t kernels);

/* From any thread. */
meter_reading meter_read(meter *gauge, double now);

#endif
