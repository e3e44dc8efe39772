/* The threads that work on items, one item each at a time.
 *
 * A thread takes its item from reading to writing, and sleeps while the devices have it. That is
 * what overlaps the stages of different items, and the number of threads is the window. */
#ifndef CLI_BATCH_WORKERS_H
#define CLI_BATCH_WORKERS_H

#include "batch/stats.h"
#include "run/session.h"

typedef struct workers workers;

typedef struct workers_state {
    size_t held; /* items given and not yet ended */
    tally items;
    outcome worst;
} workers_state;

/* Starts up to *window threads, and says how many it got. */
workers *workers_start(session *all, bool resumes, size_t *window);

/* Only while fewer items than the window are held. */
void workers_give(workers *pool, size_t position);

/* Waits up to `seconds` while exactly `held` items are held. Any thread may call it. */
workers_state workers_wait(workers *pool, size_t held, double seconds);

/* Once no item is held. */
void workers_stop(workers *pool);

#endif
