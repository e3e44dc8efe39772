/* The library's host allocations, in one place so that tests can make them fail. */
#ifndef CWI_BASE_ALLOC_H
#define CWI_BASE_ALLOC_H

#include <stdbool.h>
#include <stddef.h>

/* All of these return NULL on failure, and never for a size of 0. Free the result with free(). */
void *cwi_alloc(size_t count, size_t size); /* zeroed */
void *cwi_realloc(void *memory, size_t count, size_t size);
void *cwi_alloc_aligned(size_t bytes, size_t alignment);
void *cwi_duplicate(const void *memory, size_t bytes);
char *cwi_strdup(const char *text);

/* A growing array. All zero is empty. */
#define CWI_ARRAY(type)                                                                            \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type cannot be parenthesised */      \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Makes room for `more` items past the count. On failure the array is unchanged. */
#define CWI_RESERVE(array, more)                                                                   \
    ((array).capacity - (array).count >= (size_t)(more) ||                                         \
     cwi_grow((void *)&(array).items, &(array).capacity, (array).count + (more),                   \
              sizeof(__typeof__(*(array).items))))

/* Appends the item; false if there was no memory. */
#define CWI_PUSH(array, ...)                                                                       \
    (CWI_RESERVE(array, 1) && ((array).items[(array).count] = __VA_ARGS__, (array).count++, true))

bool cwi_grow(void *items_address, size_t *capacity, size_t needed, size_t size);

#define CWI_CONTAINER(pointer, type, member)                                                       \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

enum { CWI_CACHE_LINE = 64 };

/* Starts to fetch memory that another core has written. */
static inline void cwi_prefetch(const void *memory, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += CWI_CACHE_LINE) {
        __builtin_prefetch((const char *)memory + at);
    }
}

#define CWI_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CWI_MAX(a, b) ((a) > (b) ? (a) : (b))

#endif
