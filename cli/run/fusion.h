/* Finds out which of a job's launches the library would fuse, and why not the others. */
#ifndef CLI_RUN_FUSION_H
#define CLI_RUN_FUSION_H

#include "run/session.h"

/* An entry of the job with a `kernel`, under the name that it had when it was first reached. */
typedef struct fusion_task {
    const node *source;
    const char *name;
} fusion_task;

/* Tasks that become one launch. */
typedef struct fusion_group {
    const fusion_task **tasks; /* each once, in the job's order */
    size_t task_count;
    size_t launches; /* the most that become one; more than the tasks if a loop's passes do */
} fusion_group;

/* One launch straight after another. */
typedef struct fusion_pair {
    const fusion_task *earlier;
    const fusion_task *later;
    size_t tried; /* how often it came up, to a limit */
    size_t fused;
    const char *why_unfused; /* the first time that it was not; or NULL */
} fusion_pair;

typedef struct fusion_plan {
    fusion_group *groups;
    size_t group_count;
    fusion_pair *pairs; /* those that mostly stay apart */
    size_t pair_count;
    arena memory;
} fusion_plan;

/* Rehearses the item. Clear the plan, which starts zeroed, in any case. */
bool fusion_find(session *all, item *subject, const program_set *programs, fusion_plan *plan);
void fusion_clear(fusion_plan *plan);

#endif
