/* Counts what the launches came to, so that a test that proves nothing cannot pass. */
#ifndef TESTS_GENERATED_TALLY_H
#define TESTS_GENERATED_TALLY_H

#include "generated/subject.h"

typedef enum counted {
    COUNT_KERNELS,
    COUNT_UNDEFINED,
    COUNT_OUTSIDE,
    COUNT_REFUSED,
    COUNT_CHECKED,
    COUNT_USUAL,
    COUNT_NARROWED,
    COUNT_ODD_NARROWED,
    COUNT_OVERWRITING,
    COUNT_SPLITTABLE,
    COUNT_REDUCING,
    COUNT_REPLACED,
    COUNT_DECLARED,
    COUNT_WIDENED,
    COUNT_RUN,
    COUNT_RUN_SPLIT,
    COUNT_KINDS
} counted;

typedef struct tally {
    size_t of[COUNT_KINDS];
} tally;

/* Whether the task has an axis that may be cut, with more than one work-group. */
bool can_be_cut(const cwi_task *task);

/* Counts a launch whose regions were found right. */
void count_checked(tally *counts, const subject *of, const trial *added);

/* Prints the counts. False if there were enough kernels to judge by, and a count is too low. */
bool judge_tally(const tally *counts, bool uses_driver);

#endif
