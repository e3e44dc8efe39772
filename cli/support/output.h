/* Writes files so that each appears whole or not at all. */
#ifndef CLI_SUPPORT_OUTPUT_H
#define CLI_SUPPORT_OUTPUT_H

#include "support/problem.h"

#include <stdio.h>

/* Writes the contents. It returns false with errno set, or after recording a problem itself. */
typedef bool (*output_writer)(FILE *file, const void *contents, problem *trouble);

typedef struct output {
    const char *path;
    output_writer writer;
    const void *contents;
    uint64_t
        stamp; /* set to path_stamp of the very file that was written; 0 for a pipe or device */
} output;

/* Creates the folders, writes a hidden file beside the path and renames it. A link is followed,
 * also to a file that does not exist yet, and a device or pipe is written in place. */
bool output_store(output *request, problem *trouble);

/* The same, where the stamp is not needed. */
bool output_write(const char *path, output_writer writer, const void *contents, problem *trouble);

/* Removes the files that are being written, and lets no other start or finish: for a forced exit.
 */
void output_abandon_all(void);

#endif
