/* Runs a launch on the real devices. */
#ifndef TESTS_GENERATED_DRIVER_H
#define TESTS_GENERATED_DRIVER_H

#include "generated/subject.h"
#include "generated/tally.h"

running running_of(const char *source);

/* Whole, and split if it can be, it must leave the very bytes that the oracle did. A launch whose
 * result could depend on the order of its work-items, or on the compiler, is left out. */
bool check_on_driver(subject *of, bool can_split, tally *counts);

#endif
