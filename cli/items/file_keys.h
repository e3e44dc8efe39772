/* The keys that say which file is loaded or saved, and how. */
#ifndef CLI_ITEMS_FILE_KEYS_H
#define CLI_ITEMS_FILE_KEYS_H

#include "files/array_file.h"
#include "job/value.h"

/* A task's own keys go before those of its data. */
typedef struct file_keys {
    const node *data;
    const node *task; /* NULL for the data's own `load` or `save` */
} file_keys;

const node *file_key(file_keys keys, const char *name);

/* These two complete a file whose path is set. `other` is the path of the data's other file,
 * expanded or not, or NULL. What the job says of an input's shape is left to the caller. */
bool file_keys_read_input(scope *names, file_keys keys, const char *other, input_file *file);
bool file_keys_read_output(scope *names, file_keys keys, const char *other, output_file *file);

/* Refuses an array that the file's format cannot hold. */
bool file_keys_check_output(scope *names, const node *where, const char *name,
                            const output_file *file, const format_output *array);

/* Where `format` only contradicts an extension, either could have been meant. */
bool file_keys_check_format(scope *names, const node *keys, const file_format *input,
                            const file_format *output);

#endif
