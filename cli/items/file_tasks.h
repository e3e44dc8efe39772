/* Lists the files of an item's load and save tasks, without running anything. */
#ifndef CLI_ITEMS_FILE_TASKS_H
#define CLI_ITEMS_FILE_TASKS_H

#include "items/item.h"

typedef struct task_file {
    const node *source; /* its `from` or `to` */
    const char *path;   /* valid during the visit */
    bool is_saved;
} task_file;

/* Returns whether to go on. */
typedef bool (*task_file_visitor)(const task_file *file, void *user);

/* Visits them in order, through at most `most_passes` passes of each loop and about as many in all.
 * A path that cannot be made is left out: it is reported when the item is rehearsed or run. */
void file_tasks_visit(item *subject, size_t most_passes, task_file_visitor visit, void *user);

/* The first file that a located item saves, by its data or else by a task, or NULL. */
const char *item_first_output(item *subject);

#endif
