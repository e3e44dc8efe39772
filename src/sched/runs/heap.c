/* A binary heap of ready tasks. */
#include "sched/runs/heap.h"

static void sift_up(cwi_heap *heap, size_t at, cwi_entry entry)
{
    while (at > 0 && cwi_entry_before(&entry, &heap->items[(at - 1) / 2])) {
        heap->items[at] = heap->items[(at - 1) / 2];
        at = (at - 1) / 2;
    }
    heap->items[at] = entry;
}

bool cwi_heap_push(cwi_heap *heap, cwi_entry entry)
{
    if (!CWI_RESERVE(*heap, 1)) {
        return false;
    }
    sift_up(heap, heap->count++, entry);
    return true;
}

/* The hole sinks to a leaf, where the last entry, which belongs near the bottom, fills it. */
cwi_entry cwi_heap_take(cwi_heap *heap, size_t index)
{
    cwi_entry *entries = heap->items;
    cwi_entry taken = entries[index];
    size_t count = --heap->count;
    if (index == count) {
        return taken;
    }
    for (size_t child = 2 * index + 1; child < count; child = 2 * index + 1) {
        child += child + 1 < count && cwi_entry_before(&entries[child + 1], &entries[child]);
        entries[index] = entries[child];
        index = child;
    }
    sift_up(heap, index, entries[count]);
    return taken;
}

void cwi_heap_restore(cwi_heap *heap)
{
    for (size_t i = 1; i < heap->count; i++) {
        sift_up(heap, i, heap->items[i]);
    }
}
