/* Declares one argument by hand, from what the launch was seen to touch. */
#ifndef TESTS_GENERATED_DECLARED_H
#define TESTS_GENERATED_DECLARED_H

#include "generated/subject.h"
#include "generated/tally.h"

/* A right declaration must give no warning. Where one that is too narrow is widened, the
 * regions that the task is left with must be right. `added` holds the task as it is derived. */
bool check_declarations(subject *of, trial *added, tally *counts);

#endif
