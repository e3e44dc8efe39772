/* Finds outputs that would overwrite each other, or an input. */
#ifndef CLI_ITEMS_OVERWRITES_H
#define CLI_ITEMS_OVERWRITES_H

#include "items/item.h"

/* A file that the command writes besides the job's own, such as that of --stats. */
typedef struct option_file {
    const char *option;
    const char *path; /* NULL if it was not asked for */
    bool is_refused;  /* set by the check */
} option_file;

/* Looks at every item, whichever of them this process will run. A job that is no batch may save
 * over what it loads. */
bool check_overwrites(const job *work, const item_list *items, option_file *others, size_t count,
                      problem *trouble);

#endif
