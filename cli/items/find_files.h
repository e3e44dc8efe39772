/* Lists the files that patterns and paths name. */
#ifndef CLI_ITEMS_FIND_FILES_H
#define CLI_ITEMS_FIND_FILES_H

#include "job/value.h"

typedef struct listed_file {
    char *path;
    size_t relative; /* where in it the folder or name with the first wildcard starts */
} listed_file;

/* Sorted by path, with none twice. */
typedef struct file_list {
    listed_file *items;
    size_t count;
} file_list;

/* `patterns` is one value or a list. Clear the list also after a failure. */
bool find_files(file_list *files, const node *patterns, scope *names);
void file_list_clear(file_list *files);

#endif
