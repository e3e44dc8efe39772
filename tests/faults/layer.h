/* An OpenCL layer that makes a real driver fail, and is stricter than PoCL. For tests only.
 *
 * Load it with OPENCL_LAYERS=/path/to/libfault_layer.so. CLWEAVE_FAULTS holds comma-separated
 * rules:
 *
 *   refuse:CALL:N   the Nth call of the function CALL returns an error
 *   fail:CALL:N     the Nth such command is accepted and not run, and its event says that it failed
 *   lose:CALL:N     the same, and from then on its context refuses all work
 *   drop-callbacks  or delay-callbacks
 *   stamps:DIVISOR  profiling clocks run so many times too slowly; with 0 they stand still
 *   count-code      every program has global variables by its size, as on AMD
 *   pad-local       every kernel has a byte of local memory, as on NVIDIA
 *   memory:BYTES    a context refuses buffers and images beyond this much
 *
 * With fails_later_commands in CLWEAVE_QUIRKS, a failed command fails all later ones of its
 * context.
 *
 * CALL is a name such as clEnqueueNDRangeKernel, and N counts from 1 over all devices; 0 is all.
 * Each fault adds the line "fault CALL N" to the file CLWEAVE_FAULT_LOG, and the end of the process
 * adds "live L, misused M", as in fault_tally. The loader ignores a wrong path: check for those
 * lines.
 */
#ifndef TESTS_FAULTS_LAYER_H
#define TESTS_FAULTS_LAYER_H

#include <stdbool.h>
#include <stddef.h>

typedef struct fault_tally {
    size_t faults;
    size_t live; /* objects that have been created or retained more often than released */
    /* Objects that were used after their release, or in another context; events that were
     * awaited before their queue was flushed, or asked for times that it did not take. */
    size_t misused;
    size_t events;
    size_t unsized_launches; /* whose work-group size was left to the driver */
} fault_tally;

/* A program that also links the layer can steer it. This replaces the rules and clears the counts
 * of calls, faults, misuse, events and launches. */
void fault_set_rules(const char *rules);

/* While this is set, clBuildProgram does not return. */
void fault_hold_builds(bool holds);

fault_tally fault_read_tally(void);

/* The name of a function that has been called since, and how often; NULL past the last. */
const char *fault_read_calls(size_t position, size_t *count);

#endif
