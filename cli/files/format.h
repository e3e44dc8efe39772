/* What a file format provides, and what it is given. */
#ifndef CLI_FILES_FORMAT_H
#define CLI_FILES_FORMAT_H

#include "files/shape.h"

#include <stdio.h>

/* How a job wants a file read. All zero takes it as it is. */
typedef struct load_options {
    shape asked;        /* what the job says of the file, with zeros for what it leaves open */
    cw_type convert;    /* the type to give the values, or zero */
    bool reshapes;      /* only the order of the elements counts, so further axes fold into z */
    bool wants_indices; /* of a palette, in place of its colours */
    uint64_t offset;    /* bytes to skip in a raw file */
} load_options;

typedef enum compression { COMPRESS_NONE, COMPRESS_DEFLATE, COMPRESS_LZW } compression;

typedef struct save_options {
    size_t quality;          /* of a JPEG; 0 for the default */
    compression compression; /* of a TIFF */
} save_options;

/* A file that is open at its start. Problems are worded without its name. */
typedef struct format_input {
    FILE *file;
    uint64_t bytes;
    const load_options *options;
    problem *trouble;
} format_input;

/* An array to write: in memory, or a stack that comes one layer at a time. */
typedef struct format_output {
    shape layout;
    save_options options;
    const void *elements;

    size_t layers;        /* 0 unless it is a stack */
    bool has_fourth_axis; /* the layers have three axes, and z counts through all of them */
    /* Valid until the next call, and never NULL: a failure is recorded in the save's problem. */
    const void *(*layer)(void *user, size_t index);
    void *user;
} format_output;

/* Where a file's elements start, if they lie there just as they do in memory. */
typedef struct file_position {
    bool is_plain;
    uint64_t offset;
} file_position;

typedef struct file_format {
    const char *name;

    /* Gives the shape that `read` decodes to. The caller compares it with the job's. */
    bool (*describe)(const format_input *from, shape *stored);

    /* Decodes a file that was described as `stored`, into packed memory. */
    bool (*read)(const format_input *from, const shape *stored, void *elements);

    /* Why the format cannot hold such an array, or NULL. */
    const char *(*obstacle)(const format_output *array);

    /* False with errno set if the file refuses. */
    bool (*write)(FILE *file, const format_output *array);

    bool is_picture; /* its channels are grey or colour, and alpha */

    /* Only for a format that can hold plain elements: finds them in a file that was described, and
     * writes all that comes before them. */
    bool (*locate)(const format_input *from, file_position *found);
    bool (*write_header)(FILE *file, const format_output *array);
} file_format;

extern const file_format format_jpeg;
extern const file_format format_npy;
extern const file_format format_png;
extern const file_format format_raw;
extern const file_format format_tiff;

/* Records what is wrong with the file, and is false. */
#define refuse_input(from, ...) fail((from)->trouble, OUTCOME_MISTAKE, __VA_ARGS__)

bool read_exactly(FILE *file, void *to, size_t bytes, problem *trouble);

/* For a reader that has parsed the header again. */
bool check_unchanged(const format_input *from, const shape *before, const shape *now);

/* The array's bytes from `offset` to the end of its layer. */
const unsigned char *output_bytes(const format_output *array, size_t offset);

/* The bytes of one layer, or of all that is no stack. */
size_t output_layer_bytes(const format_output *array);

#endif
