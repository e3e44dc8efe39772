/* Counts and fails the host allocations of a program that is linked with --wrap for them. */
#include "sim/heap.h"

#include <errno.h>
#include <stdatomic.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t bytes);
int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);
void __real_free(void *memory);

static struct {
    atomic_size_t attempts; /* a trace is written by a thread of its own */
    size_t first_failure;
    size_t failure_count;
    bool has_failed;
    atomic_size_t live_blocks;
} heap;

static bool grants(void)
{
    heap.attempts++;
    bool fails = heap.attempts >= heap.first_failure &&
                 heap.attempts - heap.first_failure < heap.failure_count;
    if (fails) {
        heap.has_failed = true;
    }
    return !fails;
}

static void *counted(void *memory)
{
    heap.live_blocks += memory != NULL;
    return memory;
}

void *__wrap_malloc(size_t bytes)
{
    return grants() ? counted(__real_malloc(bytes)) : NULL;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return grants() ? counted(__real_calloc(count, size)) : NULL;
}

void *__wrap_realloc(void *memory, size_t bytes)
{
    if (!memory) {
        return __wrap_malloc(bytes);
    }
    return grants() ? __real_realloc(memory, bytes) : NULL;
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    int error = grants() ? __real_posix_memalign(memory, alignment, bytes) : ENOMEM;
    heap.live_blocks += error == 0;
    return error;
}

void __wrap_free(void *memory)
{
    heap.live_blocks -= memory != NULL;
    __real_free(memory);
}
/* NOLINTEND(bugprone-reserved-identifier) */

void heap_fail(size_t first, size_t count)
{
    heap.attempts = 0;
    heap.first_failure = first;
    heap.failure_count = count;
    heap.has_failed = false;
}

void heap_stop_failing(void)
{
    heap.failure_count = 0;
}

bool heap_has_failed(void)
{
    return heap.has_failed;
}

size_t heap_attempts(void)
{
    return heap.attempts;
}

size_t heap_live_blocks(void)
{
    return heap.live_blocks;
}

void *heap_private_alloc(size_t bytes)
{
    return __real_malloc(bytes);
}

void heap_private_free(void *memory)
{
    __real_free(memory);
}
