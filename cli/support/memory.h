/* Small allocations, formatted text and arenas.
 *
 * These end the command when memory runs out. Whatever grows with an array's size is allocated
 * with malloc and checked instead, so that one huge item fails alone. */
#ifndef CLI_SUPPORT_MEMORY_H
#define CLI_SUPPORT_MEMORY_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define NEVER_NULL __attribute__((returns_nonnull))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* For qsort. */
static inline int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* Passes on the result of another library's allocation. */
NEVER_NULL void *allocated(void *memory);

/* Zeroed. */
NEVER_NULL void *allocate(size_t count, size_t size);

/* Makes room for one more in an array that holds `count` items and has only ever grown so. */
NEVER_NULL void *grow(void *items, size_t count, size_t size);

NEVER_NULL char *text_vformat(const char *format, va_list arguments);
NEVER_NULL PRINTF_LIKE(1) char *text_format(const char *format, ...);

/* Owns allocations that end together. All zero is empty. */
typedef struct arena {
    void **blocks;
    size_t count;
} arena;

/* Takes over `memory`, which came from malloc, and returns it. */
NEVER_NULL void *arena_keep(arena *owner, void *memory);
void arena_clear(arena *owner);

#endif
