/* One page of a TIFF: what its tags say, and its pixels. */
#ifndef CLI_FILES_TIFF_PAGE_H
#define CLI_FILES_TIFF_PAGE_H

#include "files/tiff/handle.h"

typedef struct tiff_page {
    shape layout; /* what it decodes to */
    size_t samples;
    size_t bits; /* of a sample in the file */
    bool is_planar;
    bool is_tiled;
    bool is_compressed;
    bool has_palette;   /* whose colours are wanted */
    size_t block_width; /* of a strip or tile */
    size_t block_height;
} tiff_page;

/* Both work on the handle's current page. */

bool tiff_page_describe(tiff_handle *handle, const format_input *from, tiff_page *page);

/* Puts the pixels `step` bytes apart, so that pages can become the channels of one plane. */
bool tiff_page_read(tiff_handle *handle, const tiff_page *page, unsigned char *pixels, size_t step,
                    problem *trouble);

/* Copies `count` values of `bytes` each from packed memory to places that are `step` apart. */
void tiff_spread(const unsigned char *from, size_t count, size_t bytes, unsigned char *to,
                 size_t step);

#endif
