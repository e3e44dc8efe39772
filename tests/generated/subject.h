/* The launch under test, and how a check says what is wrong with it. */
#ifndef TESTS_GENERATED_SUBJECT_H
#define TESTS_GENERATED_SUBJECT_H

#include "generated/oracle/interpret.h"
#include "generated/task.h"

/* Whether a kernel's launches are also run, and if so whether their parts need further builds. */
typedef enum running { RUNS_NEVER, RUNS_AS_BUILT, RUNS_IN_VARIANTS, RUNS_KINDS } running;

typedef struct subject {
    cw_runtime *runtime;
    const atomic_size_t *warnings; /* how many the runtime has logged */
    const atomic_bool
        *has_hedged; /* one for this kernel said that a work-item "may" do something */

    uint64_t seed;
    const char *source;
    intent meant;
    const tree *tree;
    cw_kernel *kernel;
    running running;

    size_t number;     /* of the launch, among the kernel's */
    const char *stage; /* for the report */
    dice dice;
    launch run;
    record record;
} subject;

/* Prints all that is needed to understand and replay a failure, and returns false. `added` and
 * `culprit` may be NULL. */
bool report(const subject *of, const trial *added, const touch *culprit, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

#endif
