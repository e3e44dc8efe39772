/* The sums, means, minima and maxima of a batch, across all runs and processes that work on it.
 *
 * A process adds its items to a group, which it stores as a partial when that is full. The total is
 * made from partials that hold every item exactly once. One with an item that has changed is of no
 * use, so its other items run again. */
#ifndef CLI_ACROSS_TOTALS_H
#define CLI_ACROSS_TOTALS_H

#include "items/results.h"
#include "records/folder.h"

typedef struct totals totals;

/* Whether the plan has any array that is not a stack. */
bool totals_are_needed(const result_plan *plan);

/* Close it also after a failure. */
bool totals_open(totals **made, const result_plan *plan, const result_folder *folder, size_t items,
                 problem *trouble);
void totals_close(totals *sums);

/* From any thread. `arrays` has the item's elements for each of the plan's arrays. */
bool totals_add(totals *sums, uint64_t identity, const void *const *arrays, problem *trouble);

/* From any thread: stores the group as it is. */
bool totals_flush(totals *sums, problem *trouble);

/* Chooses partials, the latest first, that hold only these items and none twice. An identity is 0
 * for an item that is not done. Sets `is_counted` for each that they hold. */
void totals_choose(totals *sums, const uint64_t *identities, bool *is_counted);

/* Once no item is being added, and the chosen partials hold every one: saves one of the
 * plan's arrays. No flush may follow. */
bool totals_save(totals *sums, size_t index, problem *trouble);

/* For a process that is alone, and has chosen last: removes the other partials, and joins small
 * ones if there are many. */
void totals_compact(totals *sums);

#endif
