/* Chooses devices and cuts for the tasks that are ready. */
#ifndef CWI_SCHED_PLACEMENT_PLACEMENT_H
#define CWI_SCHED_PLACEMENT_PLACEMENT_H

#include "sched/parts/parts.h"

typedef struct cwi_placement cwi_placement;
typedef struct cwi_policy cwi_policy;

/* NULL for an unknown name. */
const cwi_policy *cwi_policy_named(const char *name);

typedef struct cwi_placement_setup {
    cwi_mem *mem;
    cwi_costs *costs;
    cwi_runs *runs;
    cwi_parts *parts;
    cwi_ready *ready; /* the tasks for devices that have not been placed */
    const cwi_policy *policy;
} cwi_placement_setup;

/* NULL if there is no memory. */
cwi_placement *cwi_placement_create(const cwi_placement_setup *setup);
void cwi_placement_destroy(cwi_placement *placement);

/* How the tasks of a run are to be ordered, if these devices can hold all of its data. */
cwi_ranking cwi_placement_ranking(const cwi_placement *placement, const cw_run *run,
                                  cwi_device_set roomy);

/* Places one task, or moves one to a device that is out of work. False if there is nothing to do.
 */
bool cwi_placement_step(cwi_placement *placement);

/* Takes back what waits for a device, as predictions have changed or a device is lost. */
void cwi_placement_reconsider(cwi_placement *placement);

/* How many tasks wait for their devices, and cwi_ready_purge for them. */
size_t cwi_placement_backlog(const cwi_placement *placement);
size_t cwi_placement_purge(cwi_placement *placement, bool all);
void cwi_placement_forget(cwi_placement *placement, const cw_data *data);

#endif
