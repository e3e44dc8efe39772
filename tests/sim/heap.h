/* Counts and fails the host allocations of a program that is linked with --wrap for them. */
#ifndef TESTS_SIM_HEAP_H
#define TESTS_SIM_HEAP_H

#include <stdbool.h>
#include <stddef.h>

/* Counts anew, and makes `count` allocations fail, starting with number `first` (from 1). */
void heap_fail(size_t first, size_t count);
void heap_stop_failing(void);
bool heap_has_failed(void);

size_t heap_attempts(void);
size_t heap_live_blocks(void);

/* Neither counted nor failed. */
void *heap_private_alloc(size_t bytes);
void heap_private_free(void *memory);

#endif
