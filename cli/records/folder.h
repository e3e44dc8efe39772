/* The folder in which all processes of a batch keep what they add to its results.
 *
 * Each writes only files of its own, whose names sort in the order in which the processes began.
 * Files are removed only by a process that is alone. */
#ifndef CLI_RECORDS_FOLDER_H
#define CLI_RECORDS_FOLDER_H

#include "support/problem.h"

typedef struct result_folder {
    char *path;
    char *own_prefix; /* the path of this process's files, up to their endings */
    int users;        /* every process has a shared lock on this file */
    int turn;         /* and one at a time has this one, to write the results */
} result_folder;

typedef struct path_list {
    char **paths;
    size_t count;
    arena memory;
} path_list;

/* Beside the file `result`. Close it also after a failure. */
bool result_folder_open(result_folder *folder, const char *result, problem *trouble);
void result_folder_close(result_folder *folder);

/* The files whose names have this ending, the oldest first. Clear the list's memory. */
path_list result_folder_list(const result_folder *folder, const char *ending);

/* Waits for this process's turn, which lasts until it closes the folder. Returns whether no other
 * process has the folder open; then none can open it meanwhile, and the drafts of killed ones go.
 */
bool result_folder_take_turn(const result_folder *folder);

#endif
