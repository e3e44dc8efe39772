/* Queues of ready tasks. Each run knows how many of its tasks are in them. */
#ifndef CWI_SCHED_RUNS_READY_H
#define CWI_SCHED_RUNS_READY_H

#include "sched/runs/heap.h"
#include "sched/runs/run.h"

/* All zero is empty. Read it freely, and change it only through the functions below. */
typedef struct cwi_ready {
    cwi_heap heap;
    double seconds; /* of all its entries */
} cwi_ready;

/* False if there is no memory. */
bool cwi_ready_push(cwi_ready *ready, cwi_entry entry);

/* Removes the entry at `index`; the first to be taken is at 0. */
cwi_entry cwi_ready_take(cwi_ready *ready, size_t index);

/* Drops the entries of stopped runs that are first, or with `all` every one of them. Returns how
 * many.
 *
 * A run does not wait for its entries to go, so a stopped run that has some holds a reference to
 * itself. */
size_t cwi_ready_purge(cwi_ready *ready, bool all);
void cwi_ready_clear(cwi_ready *ready);

#endif
