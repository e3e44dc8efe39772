/* The limits on what the command reads. docs/jobs.md states them. */
#ifndef CLI_SUPPORT_LIMIT_H
#define CLI_SUPPORT_LIMIT_H

#include <stdint.h>

enum {
    LIMIT_JOB_BYTES = 16 << 20,
    LIMIT_JOB_NESTING = 64,
    LIMIT_JOB_VALUES = 2000000, /* with every alias expanded */
    LIMIT_NAMES = 1000,         /* parameters; programs; the keys of a sweep */
    LIMIT_EXPRESSION_DEPTH = 64,
    LIMIT_TEXT_BYTES = 65536, /* of one value, after expansion */
    LIMIT_ITEMS = 10000000,
    LIMIT_NPY_HEADER_BYTES = 65535,
    LIMIT_PNG_SIDE = 1000000
};

#define LIMIT_ARRAY_BYTES (UINT64_C(1) << 44)
#define LIMIT_PASSES (UINT64_C(1) << 40)

#endif
