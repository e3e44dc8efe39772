/* The items of a job: files, the combinations of a sweep, or the job itself. */
#ifndef CLI_ITEMS_FOR_EACH_H
#define CLI_ITEMS_FOR_EACH_H

#include "items/find_files.h"
#include "items/rows.h"
#include "job/job.h"

/* One key of a sweep. Plain patterns are a key `item` that ranges over files. */
typedef struct sweep_axis {
    enum { AXIS_VALUES, AXIS_INTERVAL, AXIS_FILES, AXIS_ROWS } kind;
    const char *name;
    size_t count;
    expansion *values;
    int64_t first; /* of an interval */
    file_list files;
    row_list rows;
} sweep_axis;

typedef struct item_list {
    size_t count;
    sweep_axis *axes;
    size_t axis_count;
    size_t file_axis_count;
    bool is_plain; /* patterns, and no sweep */
    arena memory;
} item_list;

/* Clear the list also after a failure. */
bool item_list_make(item_list *items, const job *work, problem *trouble);
void item_list_clear(item_list *items);

/* Adds the variables of an item to `names`, and returns what to call the item: NULL if the job is
 * no batch. All of it is kept in `memory`. */
const char *item_list_bind(const item_list *items, size_t position, scope *names, arena *memory);

/* Continues `digest` with the files' names and the rows, which the job alone does not settle. */
uint64_t item_list_digest(uint64_t digest, const item_list *items);

#endif
