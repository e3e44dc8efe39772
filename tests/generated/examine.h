/* Puts one launch of a kernel through every check. */
#ifndef TESTS_GENERATED_EXAMINE_H
#define TESTS_GENERATED_EXAMINE_H

#include "generated/subject.h"
#include "generated/tally.h"

/* Draws the launch `of->number`. `probe` is any kernel that observes its work-group size. */
bool examine_launch(subject *of, cw_kernel *probe, tally *counts);

#endif
