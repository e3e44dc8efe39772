/* Tasks that are ready, in the order in which they should be taken. */
#ifndef CWI_SCHED_RUNS_HEAP_H
#define CWI_SCHED_RUNS_HEAP_H

#include "base/alloc.h"

#include <clweave/clweave.h>

typedef struct cwi_entry {
    double key; /* among equal priorities the lower goes first */
    cw_run *run;
    int64_t priority;
    uint32_t task;
    float seconds; /* that it adds to the device that holds it */
} cwi_entry;

typedef CWI_ARRAY(cwi_entry) cwi_heap;

static inline bool cwi_entry_before(const cwi_entry *a, const cwi_entry *b)
{
    if (a->priority != b->priority) {
        return a->priority > b->priority;
    }
    return a->key != b->key ? a->key < b->key : a->task < b->task;
}

/* False if there is no memory. */
bool cwi_heap_push(cwi_heap *heap, cwi_entry entry);

/* Removes the entry at `index`; the first to be taken is at 0. */
cwi_entry cwi_heap_take(cwi_heap *heap, size_t index);

/* Restores the order after the entries have been changed at will. */
void cwi_heap_restore(cwi_heap *heap);

#endif
