/* Tells formats apart by extension and by signature, also those that are not read here. */
#ifndef CLI_FILES_IDENTIFY_H
#define CLI_FILES_IDENTIFY_H

#include "files/format.h"

/* NULL for an extension that is not known. */
const file_format *format_of_path(const char *path);

/* Records why the file at `path`, of no known extension, cannot be loaded or saved, and what would
 * work. Returns false. */
bool refuse_extension(const char *path, bool is_saved, problem *trouble);

/* Refuses a file that is empty, or that starts as one of another format does. Leaves it at its
 * start. */
bool check_signature(const format_input *from, const file_format *expected);

#endif
