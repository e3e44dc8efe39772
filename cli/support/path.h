/* Takes paths apart, and makes them comparable. */
#ifndef CLI_SUPPORT_PATH_H
#define CLI_SUPPORT_PATH_H

#include "support/problem.h"

#include <sys/stat.h>

/* The part after the last slash. */
const char *path_name(const char *path);

/* The length of the part before that name, slash included. */
int path_folder_length(const char *path);

/* The name's last dot and what follows, or the path's end. A leading dot starts no extension. */
const char *path_extension(const char *path);

/* Absolute, with links, `.` and `..` resolved, whether or not the file exists. Free the result. */
char *path_resolve(const char *path);

/* A digest of the file's size and modification time, and of where it is if `with_place`. 0 if there
 * is no regular file there. */
uint64_t path_stamp(const char *path, bool with_place);

/* The same of a file's status. `place` is "" to leave that out. */
uint64_t status_stamp(const struct stat *status, const char *place);

/* Creates the folders that lead to the file at `path`. */
bool path_make_folders(const char *path, problem *trouble);

#endif
