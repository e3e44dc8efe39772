/* Counts what the launches came to, so that a test that proves nothing cannot pass. */
#include "generated/tally.h"

#include <stdio.h>

enum { ENOUGH_KERNELS = 1000 };

/* Each count must reach a share of another. */
static const struct {
    const char *name;
    counted among;
    size_t least_percent;
} rows[COUNT_KINDS] = {
    [COUNT_KERNELS] = {"kernels", COUNT_KERNELS, 0},
    [COUNT_UNDEFINED] = {"launches with undefined behaviour", COUNT_KERNELS, 0},
    [COUNT_OUTSIDE] = {"launches that leave an array", COUNT_KERNELS, 0},
    [COUNT_REFUSED] = {"    refused", COUNT_OUTSIDE, 10},
    [COUNT_CHECKED] = {"launches whose regions were checked", COUNT_KERNELS, 100},
    [COUNT_USUAL] = {"    of usual kernels", COUNT_CHECKED, 45},
    [COUNT_NARROWED] = {"    with a region that is less than whole", COUNT_CHECKED, 50},
    [COUNT_ODD_NARROWED] = {"    the same, of odd kernels", COUNT_CHECKED, 15},
    [COUNT_OVERWRITING] = {"    with a write", COUNT_CHECKED, 15},
    [COUNT_SPLITTABLE] = {"    that write, and can be cut", COUNT_CHECKED, 15},
    [COUNT_REDUCING] = {"    with a reduction", COUNT_CHECKED, 2},
    [COUNT_REPLACED] = {"    with values that were replaced", COUNT_CHECKED, 5},
    [COUNT_DECLARED] = {"    also with a right declaration", COUNT_CHECKED, 5},
    [COUNT_WIDENED] = {"    also with one that was widened", COUNT_DECLARED, 1},
    [COUNT_RUN] = {"launches also run on the driver", COUNT_KERNELS, 10},
    [COUNT_RUN_SPLIT] = {"    whole and split", COUNT_RUN, 15},
};

bool can_be_cut(const cwi_task *task)
{
    bool found = false;
    for (size_t axis = 0; axis < task->rank; axis++) {
        found |=
            (task->split_axes >> axis & 1) && task->range[axis] > CWI_MAX(task->local[axis], 1);
    }
    return found;
}

void count_checked(tally *counts, const subject *of, const trial *added)
{
    const cwi_task *task = task_of(added);
    const cwi_access *accesses = cwi_task_accesses(added->graph->body, task);
    bool is_narrowed = false;
    unsigned modes = 0;
    for (size_t i = 0; i < task->access_count; i++) {
        const array *within = &of->run.arrays[of->run.array_of[accesses[i].position]];
        size_t volume = cwi_box_volume(&accesses[i].box);
        if (volume) {
            is_narrowed |= accesses[i].pattern != CWI_NONE || volume < volume_of(within->size);
            modes |= 1U << accesses[i].mode;
        }
    }
    unsigned reducing = 1U << CW_REDUCE_SUM | 1U << CW_REDUCE_MIN | 1U << CW_REDUCE_MAX;
    counts->of[COUNT_CHECKED]++;
    counts->of[COUNT_USUAL] += of->meant.is_usual;
    counts->of[COUNT_NARROWED] += is_narrowed;
    counts->of[COUNT_ODD_NARROWED] += is_narrowed && !of->meant.is_usual;
    counts->of[COUNT_OVERWRITING] += modes >> CW_WRITE & 1;
    counts->of[COUNT_SPLITTABLE] +=
        (modes & ~(1U << CW_READ | 1U << CW_UNUSED)) && can_be_cut(task);
    counts->of[COUNT_REDUCING] += (modes & reducing) != 0;
}

bool judge_tally(const tally *counts, bool uses_driver)
{
    bool is_enough = true;
    for (size_t i = 0; i < (uses_driver ? COUNT_KINDS : COUNT_RUN); i++) {
        size_t least = counts->of[rows[i].among] * rows[i].least_percent / 100;
        printf("%9zu %s\n", counts->of[i], rows[i].name);
        if (counts->of[COUNT_KERNELS] >= ENOUGH_KERNELS && counts->of[i] < least) {
            printf("TOO FEW: there should be at least %zu\n", least);
            is_enough = false;
        }
    }
    return is_enough;
}
