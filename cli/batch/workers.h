/* The threads that work on items, one item each at a time.
 *
 * A thread takes its item from reading to writing, and sleeps while the devices have it. That is
 * what lets one item compute while others are read or written, and the number of threads is the
 * window. */
#ifndef CLI_BATCH_WORKERS_H
#define CLI_BATCH_WORKERS_H

#include "batch/process.h"
#include "batch/stats.h"

typedef struct workers workers;

typedef struct workers_state {
    size_t active; /* items given and not yet ended */
    tally items;
    outcome worst;
} workers_state;

/* Starts up to *window threads, and says how many it got. */
workers *workers_start(item_rules rules, size_t *window);

/* Only while fewer items than the window are active. */
void workers_give(workers *pool, size_t position);

/* Waits up to `seconds` while exactly `active` items are active. Any thread may call it. */
workers_state workers_wait(workers *pool, size_t active, double seconds);

/* A copy of the list of failed items, as stats_failure makes them. Any thread may call it. */
json_t *workers_failures(workers *pool);

/* Once no item is active. */
void workers_stop(workers *pool);

#endif
