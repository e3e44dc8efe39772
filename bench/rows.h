/* The rows of the benchmark, by subject. Each list ends with an entry that has no name. */
#ifndef BENCH_ROWS_H
#define BENCH_ROWS_H

#include "implementations.h"
#include "table.h"

typedef struct bench_entry {
    const char *name;
    const char *set; /* "gpu", "cpu", "simulated" or "memory" */
    const char *title;
    void (*measure)(bench_row *row, unsigned argument);
    unsigned argument;
} bench_entry;

extern const bench_entry bench_device_rows[];
extern const bench_entry bench_granularity_rows[];
extern const bench_entry bench_together_rows[];
extern const bench_entry bench_simulated_rows[];
extern const bench_entry bench_heat_rows[];
extern const bench_entry bench_scale_rows[];

#endif
