/* The items of a job: files, the combinations of a sweep, or the job itself. */
#ifndef CLI_JOB_FOR_EACH_H
#define CLI_JOB_FOR_EACH_H

#include "job/job.h"

/* One key of a sweep. */
typedef struct sweep_axis {
    const char *name;
    size_t count;
    expansion *values; /* NULL for the integers from `first` on */
    int64_t first;
} sweep_axis;

typedef struct item_list {
    size_t count;
    char **files; /* sorted; NULL unless the items are files */
    sweep_axis *axes;
    size_t axis_count;
    arena memory;
} item_list;

/* Clear the list also after a failure. */
bool item_list_make(item_list *items, const job *work, problem *trouble);
void item_list_clear(item_list *items);

/* Adds the variables of an item to `names`, and returns what to call the item: NULL if the job is
 * no batch. All of it is kept in `memory`. */
const char *item_list_bind(const item_list *items, size_t position, scope *names, arena *memory);

/* Lists the files of `for_each` into `items`. */
bool find_files(item_list *items, const node *patterns, scope *names);

#endif
