/* Queues of ready tasks. */
#include "sched/runs/ready.h"

#include <stdlib.h>

bool cwi_ready_push(cwi_ready *ready, cwi_entry entry)
{
    if (!cwi_heap_push(&ready->heap, entry)) {
        return false;
    }
    ready->seconds += entry.seconds;
    entry.run->entries++;
    return true;
}

/* The sum is reset when the queue is empty, so that rounding does not add up. */
cwi_entry cwi_ready_take(cwi_ready *ready, size_t index)
{
    cwi_entry entry = cwi_heap_take(&ready->heap, index);
    ready->seconds = ready->heap.count ? ready->seconds - entry.seconds : 0;
    entry.run->entries--;
    return entry;
}

static void drop(cw_run *run)
{
    if (run->entries == 0) {
        cwi_release(&run->object);
    }
}

size_t cwi_ready_purge(cwi_ready *ready, bool all)
{
    cwi_heap *heap = &ready->heap;
    size_t before = heap->count;
    if (!all) {
        while (heap->count && heap->items[0].run->stopped) {
            drop(cwi_ready_take(ready, 0).run);
        }
        return before - heap->count;
    }
    heap->count = 0;
    ready->seconds = 0;
    for (size_t i = 0; i < before; i++) {
        cwi_entry entry = heap->items[i];
        if (entry.run->stopped) {
            entry.run->entries--;
            drop(entry.run);
        } else {
            heap->items[heap->count++] = entry;
            ready->seconds += entry.seconds;
        }
    }
    cwi_heap_restore(heap);
    return before - heap->count;
}

void cwi_ready_clear(cwi_ready *ready)
{
    free(ready->heap.items);
}
