/* Shows how far a run is: one changing line on a terminal, and now and then a plain one elsewhere.
 */
#ifndef CLI_BATCH_PROGRESS_H
#define CLI_BATCH_PROGRESS_H

#include "batch/stats.h"
#include "run/meter.h"

typedef struct progress {
    cw_runtime *runtime;
    size_t total; /* 0 if the job is no batch */
    meter *gauge; /* NULL if it is one */
    bool is_terminal;
    double start;
    double last;  /* when the last line was shown */
    double *busy; /* each device's seconds then */
} progress;

void progress_start(progress *shown, cw_runtime *runtime, size_t total, meter *gauge);
void progress_clear(progress *shown);

/* Shows a line if one is due. */
void progress_update(progress *shown, tally items);

#endif
