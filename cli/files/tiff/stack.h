/* What a TIFF's description says of its planes, as ImageJ, OME and tifffile write it. */
#ifndef CLI_FILES_TIFF_STACK_H
#define CLI_FILES_TIFF_STACK_H

#include "support/problem.h"

typedef struct tiff_stack {
    size_t planes;
    size_t channels;       /* that have planes of their own */
    size_t channel_stride; /* the planes from one channel to the next */
    size_t slices;
    size_t frames;
    size_t images;
    bool may_be_contiguous; /* the planes may follow the first one's bytes, without pages */
    bool spans_files;       /* further planes are in other files; the figures are of this one */
    size_t *plane_of_page;  /* NULL if the pages are in order; free it, also after a failure */
} tiff_stack;

/* `description` may be NULL. One that says nothing of planes gives a slice for each page. */
bool tiff_stack_read(const char *description, size_t pages, size_t samples, tiff_stack *stack,
                     problem *trouble);

#endif
