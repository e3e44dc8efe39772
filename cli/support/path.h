/* Takes paths apart, and makes them comparable. */
#ifndef CLI_SUPPORT_PATH_H
#define CLI_SUPPORT_PATH_H

#include "support/problem.h"

#include <stdio.h>
#include <sys/stat.h>

/* The part after the last slash. */
const char *path_name(const char *path);

/* The length of the part before that name, slash included. */
int path_folder_length(const char *path);

/* The name's last dot and what follows, or the path's end. A leading dot starts no extension. */
const char *path_extension(const char *path);

/* For a path that starts with ~/ or ~USER/, gives that home with a slash, to free, and what follows
 * it. Else NULL. */
char *path_home(const char *path, const char **rest);

/* FOLDER/.clweave/DIGEST-OF-NAME and then `suffix`, for the file FOLDER/NAME. By a digest, as the
 * name may be as long as a name can be, and must not match a pattern. Free the result. */
char *path_of_records(const char *path, const char *suffix);

/* Absolute, with links, `.` and `..` resolved, whether or not the file exists. Free the result. */
char *path_resolve(const char *path);

/* Where the path leads if it is a link, and else itself. Free the result. */
char *path_follow(const char *path);

/* A digest of the file's size and modification time, and of where it is if `with_place`. 0 if there
 * is no regular file there. */
uint64_t path_stamp(const char *path, bool with_place);

/* The same of a file's status. `place` is "" to leave that out. */
uint64_t status_stamp(const struct stat *status, const char *place);

/* Opens a regular file for reading, and gives its size. NULL after a mistake, which is worded
 * without the path. */
FILE *path_open_input(const char *path, uint64_t *bytes, problem *trouble);

/* All of a regular file of at most `limit` bytes, with a NUL after it, to free. NULL as above. */
char *path_read(const char *path, size_t limit, size_t *size, problem *trouble);

/* Whether something other than a regular file is there, such as a pipe or device. */
bool path_is_special(const char *path);

/* Creates the folders that lead to the file at `path`. */
bool path_make_folders(const char *path, problem *trouble);

#endif
