/* Writes an array as a TIFF, with a page for each z. */
#ifndef CLI_FILES_TIFF_WRITE_H
#define CLI_FILES_TIFF_WRITE_H

#include "files/format.h"

const char *tiff_obstacle(const format_output *array);

/* The file must allow seeking and reading, as libtiff goes back to link the pages. */
bool tiff_write(FILE *file, const format_output *array);

#endif
