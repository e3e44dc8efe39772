/* An array that lies in a file. It is read and written with system calls, which report a full disk
 * or a missing end where a mapping would raise a signal, and which leave no pages in the process.
 */
#ifndef CWI_DISK_FILE_H
#define CWI_DISK_FILE_H

#include "base/error.h"

/* Any thread may use one. All failures but those of memory are CW_ERROR_FILE, and name the file. */
typedef struct cwi_file cwi_file;

/* The `bytes` from `offset` on in a user's file. Unless it is only read, it is created or extended
 * as needed, and its space is reserved. NULL on failure. */
cwi_file *cwi_file_open(const char *path, size_t offset, size_t bytes, bool read_only,
                        cwi_error *error);

/* A file without a name in the folder, with its space reserved. It goes when it is closed. */
cwi_file *cwi_file_open_spill(const char *folder, size_t bytes, cwi_error *error);

/* Ignores NULL. */
void cwi_file_close(cwi_file *file);

/* A box in a file, and the same box in memory. Pitches are those of rows and of planes. */
typedef struct cwi_file_box {
    size_t offset; /* from the start of the array */
    size_t pitch[2];
    char *memory;
    size_t memory_pitch[2];
    size_t extent[3]; /* the first in bytes */
} cwi_file_box;

cw_status cwi_file_read(const cwi_file *file, cwi_file_box box, cwi_error *error);
cw_status cwi_file_write(const cwi_file *file, cwi_file_box box, cwi_error *error);

/* The array in memory, for what needs a pointer. Check the file before that is used, and drop the
 * pages afterwards: their contents stay in the file. */
void *cwi_file_mapping(const cwi_file *file);
cw_status cwi_file_check(const cwi_file *file, cwi_error *error);
void cwi_file_drop_pages(const cwi_file *file);

#endif
