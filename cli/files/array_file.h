/* Reads and writes arrays as .npy, PNG and raw files. */
#ifndef CLI_FILES_ARRAY_FILE_H
#define CLI_FILES_ARRAY_FILE_H

#include "files/shape.h"

#include <stdio.h>

/* One file format. Its functions get a file at its start, and word their problems without the
 * file's name. */
typedef struct file_format {
    const char *name;

    /* Gives the shape that the file loads as. `asked` has zeros for what the job leaves open; the
     * caller compares the two. */
    bool (*describe)(FILE *file, uint64_t file_bytes, const shape *asked, shape *found,
                     problem *trouble);

    /* Decodes a file that was described as `layout`, into packed memory. */
    bool (*read)(FILE *file, const shape *layout, void *elements, problem *trouble);

    /* Why the format cannot hold such an array, or NULL. */
    const char *(*obstacle)(const shape *layout);

    /* False with errno set if the file refuses. */
    bool (*write)(FILE *file, const shape *layout, const void *elements);
} file_format;

extern const file_format format_npy;
extern const file_format format_png;
extern const file_format format_raw;

/* NULL for an extension that is not known. */
const file_format *format_of_path(const char *path);

/* These two record their problems as mistakes. */
bool array_file_describe(const char *path, const file_format *format, const shape *asked,
                         shape *found, problem *trouble);
bool array_file_read(const char *path, const file_format *format, const shape *layout,
                     void *elements, problem *trouble);

bool array_file_write(const char *path, const file_format *format, const shape *layout,
                      const void *elements, uint64_t *stamp, problem *trouble);

/* For the formats: reads exactly `bytes`. */
bool read_exactly(FILE *file, void *to, size_t bytes, problem *trouble);

#endif
