/* Gathers the timings of the parts of one launch, from which the cost model learns where its work
 * lies. */
#include "sched/cost/profile.h"
#include "sched/parts/internal.h"

#include <stdlib.h>

struct cwi_comparison {
    size_t references;
    size_t untimed;
    cwi_timed_part parts[];
};

cwi_comparison *cwi_comparison_create(size_t count)
{
    cwi_comparison *comparison =
        cwi_alloc(1, sizeof *comparison + count * sizeof *comparison->parts);
    if (comparison) {
        *comparison = (cwi_comparison){.references = 1, .untimed = count};
    }
    return comparison;
}

cwi_comparison *cwi_comparison_retain(cwi_comparison *comparison)
{
    if (comparison) {
        comparison->references++;
    }
    return comparison;
}

void cwi_comparison_release(cwi_comparison *comparison)
{
    if (comparison && --comparison->references == 0) {
        free(comparison);
    }
}

void cwi_comparison_add(const cwi_part *part, const cw_device *device, double seconds)
{
    const cwi_task *task = cwi_run_task(part->run, part->task);
    unsigned axis = 0;
    while (axis < 2 && part->items.extent[axis] == task->range[axis]) {
        axis++;
    }
    double range = (double)task->range[axis];
    cwi_comparison *comparison = part->comparison;
    comparison->parts[part->index] =
        (cwi_timed_part){device->model, (double)part->items.origin[axis] / range,
                         (double)cwi_box_end(&part->items, axis) / range, seconds};
    if (--comparison->untimed == 0) {
        cwi_profile_learn(part->cost, axis, comparison->parts, part->count);
    }
}
