/* glob(3) patterns, in which ** is any number of folders. */
#ifndef CLI_ITEMS_PATTERN_H
#define CLI_ITEMS_PATTERN_H

#include "items/find_files.h"

#define WILDCARDS "*?["

/* Puts a backslash before each of `characters`. Free the result. */
char *pattern_escape(const char *text, const char *characters);

/* Adds the matches that are not folders, in any order. A folder that cannot be listed is a mistake,
 * as it would silently shorten the batch. */
bool pattern_match(const char *pattern, file_list *files, problem *trouble);

void file_list_add(file_list *files, const char *path, size_t relative);

#endif
