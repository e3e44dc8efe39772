/* Runs the production core on a machine, graphs and faults drawn from a seed, under a checker. */
#ifndef TESTS_SIM_SIMULATION_H
#define TESTS_SIM_SIMULATION_H

#include <clweave/clweave.h>

/* Mistakes that a core could make, imitated from outside it to show that the checker sees them. */
typedef enum planted_bug {
    BUG_NONE,
    BUG_DROPPED_WAIT, /* commands do not wait for other queues */
    BUG_DROPPED_EDGE, /* explicit edges are lost */
    BUG_SKIPPED_COPY,
    BUG_SKIPPED_COMBINE,
    BUG_FORGOTTEN_HALO,
    BUG_UPDATE_AS_WRITE,
    BUG_REPEATED_LAUNCH,
    BUG_IGNORED_BUDGET,
    BUG_SKIPPED_FREE
} planted_bug;

typedef struct simulation {
    uint64_t seed;
    bool narrates; /* prints the machine, the plan, every action and every command */
    bool faultless;
    planted_bug bug;
    size_t failing_allocation; /* of the host's, counted from 1; 0 leaves it to the seed */
    size_t failing_count;
} simulation;

typedef enum violation_kind {
    VIOLATION_NONE,
    VIOLATION_VALUE,  /* a read saw the wrong version, or a task ran early, twice or never */
    VIOLATION_HAZARD, /* two commands that touch the same bytes are not ordered */
    VIOLATION_BUDGET,
    VIOLATION_PROTOCOL, /* a malformed command */
    VIOLATION_ENDING,   /* a run ended twice, never, or failed without a cause */
    VIOLATION_LEAK
} violation_kind;

enum { STATUS_COUNT = CW_ERROR_DEADLOCK + 1 };

typedef enum treatment {
    SEEN_BAND,
    SEEN_BAND_OF_RUNS,
    SEEN_STAGGER,
    SEEN_STAGGER_OF_RUNS,
    TREATMENT_COUNT
} treatment;

typedef struct findings {
    violation_kind kind;
    char message[600];
    uint32_t digest; /* of the command stream */
    size_t commands;
    size_t split_launches;
    size_t sliced_arguments;
    size_t packed_arguments;
    size_t scattered_arguments; /* packed, in several cells */
    size_t allocations;         /* of the host's */
    size_t endings[STATUS_COUNT];
    size_t seeds_with[TREATMENT_COUNT];
} findings;

findings simulate(const simulation *setup);

#endif
