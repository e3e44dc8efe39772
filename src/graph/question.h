/* Asks what a task's kernel does with the task's arguments. */
#ifndef CWI_GRAPH_QUESTION_H
#define CWI_GRAPH_QUESTION_H

#include "graph/draft.h"

/* Whether the task is a launch, not an empty one, of a kernel whose source has been listed. */
bool cwi_task_is_derivable(const cwi_task *task);

/* Under the lock of the kernel's code, for as long as the answer is used. NULL if nothing is known
 * of the kernel, or if there is no memory, which the graph then holds as its error. */
const cwi_derivation *cwi_draft_ask(cwi_draft *draft);

/* The same for a kernel that is known. NULL if there is no memory, which is no mistake. */
const cwi_derivation *cwi_draft_recall(cwi_draft *draft);

/* Whether the answer refuses the launch. If so, says why. */
bool cwi_draft_is_refused(const cwi_draft *draft, const cwi_derivation *answer, cwi_error *error);

/* What `answer->undeclared` proves, as the end of a message about its argument. */
cwi_phrase cwi_undeclared_phrase(const cwi_draft *draft, const cwi_derivation *answer);

/* ---- refresh.c ---- */

/* Whether the regions depend on any of these arguments. */
bool cwi_values_decide(const cwi_task *task, size_t first, size_t count);

/* Has the task looked at again before the graph runs. Its accesses are from this derivation. */
bool cwi_draft_make_stale(cwi_draft *draft, uint64_t digest);

#endif
