/* The heap of ready tasks, against a search of all its entries. */
#include "sched/runs/heap.h"
#include "support/dice.h"
#include "support/test.h"

#include <stdlib.h>

/* Higher priorities first, then lower keys, then earlier tasks; as one number. */
static double rank_of(const cwi_entry *entry)
{
    return -1e6 * (double)entry->priority + 1e3 * entry->key + entry->task;
}

TEST(the_first_entry_is_always_the_most_urgent)
{
    for (uint64_t seed = 1; seed <= 50; seed++) {
        dice source = {seed};
        cwi_heap heap = {0};
        bool present[400] = {0};
        for (uint32_t task = 0; task < COUNT_OF(present); task++) {
            cwi_entry entry = {.key = (double)roll_below(&source, 9),
                               .priority = (int64_t)roll_below(&source, 3) - 1,
                               .task = task};
            assert_true(cwi_heap_push(&heap, entry));
            present[task] = true;
            while (heap.count && roll_percent(&source, 40)) {
                size_t index = roll_percent(&source, 50) ? 0 : roll_below(&source, heap.count);
                uint32_t expected = heap.items[index].task;
                assert_int_equal(cwi_heap_take(&heap, index).task, expected);
                present[expected] = false;
            }
            for (size_t i = 0; i < heap.count; i++) {
                assert_true(present[heap.items[i].task]);
                assert_true(rank_of(&heap.items[0]) <= rank_of(&heap.items[i]));
            }
        }
        free(heap.items);
    }
}
