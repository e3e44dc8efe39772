/* The library's host allocations, in one place so that tests can make them fail. */
#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

void *cwi_alloc(size_t count, size_t size)
{
    return calloc(count ? count : 1, size ? size : 1);
}

void *cwi_realloc(void *memory, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes)) {
        return NULL;
    }
    return realloc(memory, bytes ? bytes : 1);
}

void *cwi_alloc_aligned(size_t bytes, size_t alignment)
{
    void *memory = NULL;
    return posix_memalign(&memory, alignment, bytes ? bytes : 1) == 0 ? memory : NULL;
}

void *cwi_duplicate(const void *memory, size_t bytes)
{
    void *copy = cwi_realloc(NULL, bytes, 1);
    if (copy && bytes) {
        memcpy(copy, memory, bytes);
    }
    return copy;
}

char *cwi_strdup(const char *text)
{
    return cwi_duplicate(text, strlen(text) + 1);
}

bool cwi_grow(void *items_address, size_t *capacity, size_t needed, size_t size)
{
    void *items = NULL;
    memcpy(&items, items_address, sizeof items);
    size_t grown = CWI_MAX(needed, CWI_MAX(*capacity * 2, 4));
    items = cwi_realloc(items, grown, size);
    if (!items) {
        return false;
    }
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return true;
}
