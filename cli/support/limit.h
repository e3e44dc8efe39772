/* The limits on what the command reads. docs/jobs.md states them. */
#ifndef CLI_SUPPORT_LIMIT_H
#define CLI_SUPPORT_LIMIT_H

#include <stdint.h>

enum {
    LIMIT_JOB_BYTES = 16 << 20,
    LIMIT_JOB_NESTING = 64,
    LIMIT_JOB_VALUES = 2000000, /* with every alias expanded */
    LIMIT_NAMES = 1000,         /* parameters; programs; the keys of a sweep; columns */
    LIMIT_EXPRESSION_DEPTH = 64,
    LIMIT_TEXT_BYTES = 65536, /* of one value, after expansion */
    LIMIT_ITEMS = 10000000,
    LIMIT_NPY_HEADER_BYTES = 65535,
    LIMIT_NPY_AXES = 64,
    LIMIT_PNG_SIDE = 1000000,
    LIMIT_JPEG_SCANS = 500,
    LIMIT_TIFF_PAGES = 1000000,
    LIMIT_TIFF_BLOCK_BYTES = 1 << 30, /* of a tile */
    LIMIT_TIFF_RATIO = 100000,        /* of compression */
    LIMIT_CSV_BYTES = 64 << 20,
    LIMIT_CSV_TITLE_ROWS = 100 /* above the header, apart from empty ones */
};

#define LIMIT_ARRAY_BYTES (UINT64_C(1) << 44)
#define LIMIT_PASSES (UINT64_C(1) << 40)

#endif
