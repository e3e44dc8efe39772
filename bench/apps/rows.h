/* The rows of the benchmark: each application, with its contenders and its target. */
#ifndef BENCH_APPS_ROWS_H
#define BENCH_APPS_ROWS_H

#include "contender.h"

enum { ROW_COUNT = 13, MAX_ENTRANTS = 3 };

typedef enum row_kind {
    ROW_APPLICATION, /* against plain OpenCL, warm and in the first run */
    ROW_LOOP,        /* against plain OpenCL, warm */
    ROW_SUB_DEVICES  /* four sub-devices against one */
} row_kind;

typedef struct row {
    const app *program;
    row_kind kind;
    double warm_target;
} row;

/* A contender on some devices. */
typedef struct entrant {
    const char *label;
    const contender *on;
    contender_devices devices;
} entrant;

/* The positions of a row's entrants. */
enum { BASELINE, OURS, OURS_BY_DEFAULT };

extern const row rows[ROW_COUNT];

/* Fills `entrants` and returns their number. `device` is gpu or cpu. */
size_t row_entrants(const row *of, const char *device, entrant entrants[MAX_ENTRANTS]);

#endif
