/* One row of the benchmark: its contenders, measured in turn, and its targets. */
#ifndef BENCH_RACE_H
#define BENCH_RACE_H

#include "worker.h"

#include <jansson.h>

enum { BENCH_MAX_SERIES = 4, BENCH_MAX_REPETITIONS = 99 };

typedef struct bench_options {
    const char *implementations; /* a list of names */
    unsigned repetitions;
    double limit_seconds; /* for one measurement */
    int starpu_variant;   /* -1 to sweep */
    bool quick;           /* tiny sizes, whose figures mean nothing */
    bool strict;          /* a missed target fails its row */
    bool no_gpu;          /* the CPU stands in */
} bench_options;

typedef enum bench_unit {
    BENCH_MICROSECONDS_A_TASK,
    BENCH_GIGABYTES_A_SECOND, /* up plus down */
    BENCH_CORES,
    BENCH_GAUGED /* whatever the gauge returns */
} bench_unit;

typedef struct bench_series {
    const char *label;
    bench_setting setting;
    bench_request request;
    bool sweeps; /* its setting is still to be chosen */

    unsigned count;
    double figures[BENCH_MAX_REPETITIONS]; /* sorted once the race is over */
    double median;                         /* NaN if it was left out or failed */
    bool failed;
    char text[BENCH_TEXT]; /* why it failed, or else the devices */
} bench_series;

typedef struct bench_row {
    bench_options options; /* its own copy, which it may change */
    const char *device;    /* "gpu" or "cpu" */
    bool judged;           /* its targets apply to this size and device */
    json_t *record;
    bool failed;

    bench_series series[BENCH_MAX_SERIES];
    size_t series_count;
} bench_row;

/* `full`, or `quick` in a quick run. */
size_t bench_size(const bench_row *row, size_t full, size_t quick);

/* Adds a contender. It is not run if its implementation was left out. */
bench_series *bench_enter(bench_row *row, const char *label, bench_setting setting,
                          bench_workload workload);
bench_series *bench_enter_gauge(bench_row *row, const char *label, bench_gauge gauge,
                                unsigned variant, bench_workload workload);

/* Adds the three implementations, in this order, on the row's device. */
enum { BENCH_OURS, BENCH_PLAIN, BENCH_STARPU };
void bench_enter_all(bench_row *row, bench_workload workload);

/* Measures the contenders in turn, again and again, and finds their medians. */
void bench_race(bench_row *row, bench_unit unit);

/* The rounds that make a narrow task take `microseconds` in plain OpenCL on the row's device. */
uint32_t bench_rounds_for(bench_row *row, double microseconds);

#endif
