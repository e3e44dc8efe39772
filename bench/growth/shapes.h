/* The shapes of work whose cost must grow no faster than their size.
 *
 * Each runs once on a fresh machine, checks its results, and returns the milliseconds of CPU time
 * that the process spent on its work, unless it says otherwise. */
#ifndef BENCH_GROWTH_SHAPES_H
#define BENCH_GROWTH_SHAPES_H

#include "machine.h"

#include "harness/figures.h"

double shape_corners(const machine *on, size_t tasks);
double shape_copies(const machine *on, size_t tiles);
double shape_fills(const machine *on, size_t tiles);
double shape_read_back(const machine *on, size_t tiles);
double shape_all_to_all(const machine *on, size_t tiles);

double shape_borrows(const machine *on, size_t borrows);
double shape_maps(const machine *on, size_t maps);
double shape_cancels(const machine *on, size_t runs);
double shape_waiters(const machine *on, size_t threads);

/* The MiB by which the peak of resident memory rose. */
double shape_temporaries(const machine *on, size_t count);

static inline double cpu_milliseconds(void)
{
    return clock_seconds(CLOCK_PROCESS_CPUTIME_ID) * 1e3;
}

#endif
