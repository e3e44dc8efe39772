/* Composes programs from macros, includes, attributes, barriers and the work-item functions. */
#ifndef TESTS_API_COMPOSE_H
#define TESTS_API_COMPOSE_H

#include "support/scratch.h"

#include <stdbool.h>
#include <stdint.h>

enum { COMPOSED_KERNELS = 3 };

/* Its kernels k0, k1, ... take (global const uint *in, global ulong *out, uint width, uint height).
 * A work-item reads its own element of `in`, and writes a hash of all that it saw to `out`. */
typedef struct composed {
    char *text; /* of main.cl */
    char options[128];
    bool may_call_local_kernels;
    size_t rank;
    size_t range[3];
    size_t local[3]; /* all 0 if no kernel can observe it */
} composed;

typedef struct abilities {
    const char *standard; /* an option for the newest language, or "" */
    bool calls_local_kernels;
    bool counts_local_bytes; /* or else no kernel of a program that has some may be called */
} abilities;

/* Writes main.cl and the files that it includes. */
composed compose(uint64_t seed, const abilities *driver, const scratch *folder);

#endif
