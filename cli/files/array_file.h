/* Reads and writes arrays as .npy, PNG, TIFF, JPEG and raw files. */
#ifndef CLI_FILES_ARRAY_FILE_H
#define CLI_FILES_ARRAY_FILE_H

#include "files/format.h"

typedef struct input_file {
    const char *path; /* NULL if there is none */
    const file_format *format;
    load_options options;
} input_file;

typedef struct output_file {
    const char *path; /* NULL if there is none */
    const file_format *format;
    save_options options;
} output_file;

/* Gives the shape that the file loads as, before any reshaping. Problems are mistakes. */
bool array_file_describe(const input_file *source, shape *found, problem *trouble);

/* Whether a file that was described as `found` loads into data of `layout`. */
bool array_file_fits(const input_file *source, const shape *found, const shape *layout,
                     problem *trouble);

/* Decodes into packed memory, if the file fits `layout`. */
bool array_file_read(const input_file *source, const shape *layout, void *elements,
                     problem *trouble);

/* Says where a file that fits `layout` holds the elements. */
bool array_file_locate(const input_file *source, const shape *layout, file_position *found,
                       problem *trouble);

/* Starts a draft, to which the elements are to be added at *offset. The format must have
 * `write_header`. NULL on failure. */
struct output_draft *array_file_begin(const output_file *target, const shape *layout,
                                      uint64_t *offset, problem *trouble);

/* The file's options take the place of the array's. Gives the written file's stamp. */
bool array_file_write(const output_file *target, format_output array, uint64_t *stamp,
                      problem *trouble);

/* Why the file cannot hold such an array, or NULL. */
const char *array_file_obstacle(const output_file *target, const format_output *array);

#endif
