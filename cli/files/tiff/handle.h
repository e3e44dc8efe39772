/* libtiff on a file that is already open, with its messages kept from the terminal. */
#ifndef CLI_FILES_TIFF_HANDLE_H
#define CLI_FILES_TIFF_HANDLE_H

#include "files/format.h"

#include <tiffio.h>

typedef struct tiff_handle {
    TIFF *tiff;
    FILE *file;
    uint64_t bytes;
    phrase error; /* libtiff's first, or "" */
    int cause;    /* errno of the first call on the file that failed */
} tiff_handle;

/* `bytes` is the file's size, or 0 for writing. The handle must not move. Close it in any case. */
bool tiff_open(tiff_handle *handle, FILE *file, uint64_t bytes, const char *mode);
void tiff_close(tiff_handle *handle);

/* Records libtiff's error as the file's, and returns false. */
bool tiff_refuse(const tiff_handle *handle, problem *trouble);

#endif
