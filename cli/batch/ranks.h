/* The processes that an MPI launcher started together. Without one there is a single rank.
 *
 * Only the main thread may call these, apart from ranks_own and ranks_count. */
#ifndef CLI_BATCH_RANKS_H
#define CLI_BATCH_RANKS_H

#include "support/problem.h"

/* Joins the other ranks if this process was launched with any. */
bool ranks_start(problem *trouble);
void ranks_end(void);

size_t ranks_own(void);
size_t ranks_count(void);

/* All ranks make these two calls together. */

/* The largest of the ranks' values. */
uint64_t ranks_most(uint64_t value);

/* Finds this rank's place among those of its host that give the same `view`. */
void ranks_among_neighbours(uint64_t view, size_t *place, size_t *count);

void ranks_send(size_t to, const char *text);

/* A message to free, or NULL if none has come. It does not wait, as MPI would spin. */
char *ranks_receive(size_t *from);

#endif
