/* Heap memory for a benchmark, which has no use in going on without it. */
#ifndef BENCH_HARNESS_ALLOCATE_H
#define BENCH_HARNESS_ALLOCATE_H

#include <err.h>
#include <stdlib.h>

/* Zeroed. Exits on failure. */
static inline void *allocate(size_t count, size_t element_bytes)
{
    void *memory = calloc(count, element_bytes);
    if (!memory) {
        errx(EXIT_FAILURE, "no memory for %zu elements", count);
    }
    return memory;
}

#endif
