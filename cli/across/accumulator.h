/* Sums, minima and maxima whose bits do not depend on the order or grouping of their terms.
 *
 * There is one accumulator for each value of an array. All zero has no term yet. */
#ifndef CLI_ACROSS_ACCUMULATOR_H
#define CLI_ACROSS_ACCUMULATOR_H

#include "items/results.h"

/* For each function, `of` gives the type of the terms and how they are combined: not as a stack. */

size_t accumulator_bytes(const combined_array *of);

void accumulators_add(const combined_array *of, void *accumulators, const void *terms,
                      size_t count);

void accumulators_merge(const combined_array *of, void *accumulators, const void *others,
                        size_t count);

/* Gives values of the type that is saved. One that does not fit is a mistake. */
bool accumulators_finish(const combined_array *of, const void *accumulators, size_t count,
                         size_t items, void *values, problem *trouble);

#endif
