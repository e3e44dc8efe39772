/* Small allocations, formatted text and arenas. */
#include "support/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void *allocated(void *memory)
{
    if (!memory) {
        fputs("clweave: out of host memory\n", stderr);
        _exit(EXIT_FAILURE);
    }
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return allocated(calloc(larger(count, 1), size));
}

void *grow(void *items, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if (items && (count & (count - 1)) != 0) {
        return items;
    }
    return allocated(reallocarray(items, larger(count * 2, 1), size));
}

char *text_vformat(const char *format, va_list arguments)
{
    char *text = NULL;
    return allocated(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

void *arena_keep(arena *owner, void *memory)
{
    owner->blocks = grow(owner->blocks, owner->count, sizeof *owner->blocks);
    owner->blocks[owner->count++] = allocated(memory);
    return memory;
}

void arena_clear(arena *owner)
{
    for (size_t i = 0; i < owner->count; i++) {
        free(owner->blocks[i]);
    }
    free(owner->blocks);
    *owner = (arena){0};
}
