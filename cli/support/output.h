/* Writes files so that each appears whole or not at all. */
#ifndef CLI_SUPPORT_OUTPUT_H
#define CLI_SUPPORT_OUTPUT_H

#include "support/problem.h"

#include <stdio.h>

#define OUTPUT_DRAFT_ENDING ".part"

/* Writes the contents. It returns false with errno set, or after recording a problem itself. */
typedef bool (*output_writer)(FILE *file, const void *contents, problem *trouble);

typedef struct output {
    const char *path;
    output_writer writer;
    const void *contents;
    bool is_durable; /* flushed to the disk before it replaces the old file, and its name after */
    uint64_t
        stamp; /* set to path_stamp of the very file that was written; 0 for a pipe or device */
} output;

/* Creates the folders, writes a hidden file beside the path and renames it. A link is followed,
 * also to a file that does not exist yet, and a device or pipe is written in place. */
bool output_store(output *request, problem *trouble);

/* The same, where the stamp is not needed. */
bool output_write(const char *path, output_writer writer, const void *contents, problem *trouble);

/* The hidden file of an output, for contents that arrive over time, written by way of its path. */
typedef struct output_draft output_draft;

/* Whether the path is, or would be, a regular file that can be replaced. */
bool output_can_draft(const char *path);

/* Starts the draft with what the writer gives. NULL on failure. */
output_draft *output_begin(const char *path, output_writer writer, const void *contents,
                           problem *trouble);
const char *output_draft_path(const output_draft *draft);

/* Each of these ends the draft. The second ignores NULL. */
bool output_publish(output_draft *draft, uint64_t *stamp, problem *trouble);
void output_discard(output_draft *draft);

/* Flushes a file and its entry in its folder to the disk. False with errno set. */
bool output_flush(const char *path);

/* Removes the files that are being written, and lets no other start or finish: for a forced exit.
 */
void output_abandon_all(void);

#endif
