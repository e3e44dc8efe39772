/* Prints a plan, for whoever has to understand a failed seed. */
#include "support/plan.h"

#include <inttypes.h>
#include <stdio.h>

static void print_region(const cw_region *region)
{
    printf("[");
    for (size_t i = 0; i < region->rank; i++) {
        const cw_axis *axis = &region->axes[i];
        printf("%s", i ? ", " : "");
        if (axis->kind == CW_AXIS_ALL) {
            printf("all");
        } else if (axis->kind == CW_AXIS_FIXED) {
            printf("%" PRId64 "..%" PRId64, axis->offset, axis->offset + (int64_t)axis->count);
        } else {
            printf("%zu*%s%c%+" PRId64 "~%zu", axis->count,
                   axis->kind == CW_AXIS_GROUP ? "group." : "", "xyz"[axis->follows],
                   axis -> offset, axis -> halo);
        }
    }
    printf("]%s", region->wrap ? " wrapped" : "");
}

static void print_task(const plan_task *task, size_t number)
{
    static const char *const kinds[] = {"kernel", "host", "library", "copy", "fill", "fetch"};
    static const char *const modes[] = {"", "read", "write", "update", "sum", "min", "max"};
    printf("  task %zu: %s", number, kinds[task->kind]);
    if (task->kind == PLAN_KERNEL) {
        const size_t *range = task->whole.extent;
        printf(" %s, range %zux%zux%zu, local %zux%zux%zu, split %zu",
               plan_shapes[task->shape].name, range[0], range[1], range[2], task->local[0],
               task->local[1], task->local[2], task->split);
    }
    printf(", devices %#" PRIx64 " of kind %d, priority %d, after %#" PRIx64 ", before %#" PRIx64,
           task->devices, task->device_kind, task->priority, task->after, task->before);
    for (size_t i = 0; i < task->access_count; i++) {
        const plan_access *access = &task->accesses[i];
        printf("\n    %s %c", access->automatic ? "use" : modes[access->mode],
               (char)('a' + access->data));
        print_region(&access->region);
        for (size_t read = 0; read < access->further_count; read++) {
            printf(" and reads ");
            print_region(&access->further[read]);
        }
    }
    printf("\n");
}

void plan_print(const plan *of)
{
    static const char *const origins[] = {"unwritten", "initialised", "borrowed"};
    for (size_t i = 0; i < of->data_count; i++) {
        const plan_data *data = &of->data[i];
        printf("data %c: %s%s, rank %u, %zux%zux%zu, %zu channels\n", (char)('a' + i),
               origins[data->origin], data->misaligned ? " and misaligned" : "", data->rank,
               data->size[0], data->size[1], data->size[2], data->channels);
    }
    for (size_t graph = 0; graph < of->graph_count; graph++) {
        printf("graph %zu:\n", graph);
        for (size_t i = 0; i < of->graphs[graph].task_count; i++) {
            size_t number = of->graphs[graph].first_task + i;
            print_task(&of->tasks[number], number);
        }
    }
}
