/* Measures rows, with each entrant in a process of its own. */
#ifndef BENCH_APPS_MEASURE_H
#define BENCH_APPS_MEASURE_H

#include "pass.h"
#include "rows.h"

#include "harness/figures.h"

enum { DEVICE_NAMES_BYTES = 512 };

typedef struct measure_options {
    pass_options pass;
    const char *device;   /* gpu or cpu */
    unsigned repetitions; /* warm passes */
    unsigned first_runs;  /* fresh processes */
    double limit_seconds; /* for one pass */
} measure_options;

typedef struct timings {
    samples total;
    samples phases[PHASE_COUNT];
} timings;

typedef struct outcome {
    entrant who;
    char devices[DEVICE_NAMES_BYTES];
    const char *failure; /* if set, there are no timings */
    timings first;
    timings warm;
} outcome;

typedef struct measured_row {
    const row *row;
    size_t count;
    outcome outcomes[MAX_ENTRANTS];
} measured_row;

/* Fills in rows that are zero but for `row`. Their processes start side by side, and only when all
 * are ready is one at a time measured. */
void measure(measured_row *batch, size_t count, const measure_options *options);

#endif
