/* The rows that a key of a sweep ranges over: from a CSV file, or from a list of mappings. */
#ifndef CLI_ITEMS_ROWS_H
#define CLI_ITEMS_ROWS_H

#include "job/mentions.h"
#include "job/value.h"

typedef struct row_list {
    const char *path;   /* NULL for a list in the job */
    const char *header; /* all the file's columns, for messages */
    const char **names; /* of the columns; of a file, only those that the job uses */
    size_t width;
    size_t exact_width; /* the other columns follow, whose headings differ in letter case */
    size_t count;
    expansion *cells; /* row after row */
} row_list;

/* Both keep all that they make in `memory`. */

bool rows_from_list(row_list *rows, const node *list, scope *names, arena *memory);

/* `used` tells the header from a title above it, and the separator from text. A problem has its
 * line in the file, where there is one. */
bool rows_from_file(row_list *rows, const char *path, const mentions *used, arena *memory,
                    problem *trouble);

#endif
