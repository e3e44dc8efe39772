/* The scheduler, as the runtime sees it: submissions and completions in, commands out.
 *
 * It has no locks, no clock and no driver calls. Whoever enters it sets the stream's time, makes
 * any of the calls below, then calls cwi_core_advance and flushes the stream.
 *
 * Each of its folders calls only those after it: placement, parts, runs, cost. */
#ifndef CWI_SCHED_CORE_H
#define CWI_SCHED_CORE_H

#include "sched/placement/placement.h"

typedef struct cwi_core {
    cwi_stream stream;
    cwi_mem mem;
    cwi_costs costs;
    cwi_runs *runs;
    cwi_parts *parts;
    cwi_placement *placement;
    cwi_runs_output output;     /* the runtime takes its notices, its ended runs and its news */
    cwi_device_set unannounced; /* lost devices, for the runtime to log */
    bool must_reconsider;
} cwi_core;

typedef struct cwi_core_settings {
    const cwi_policy *policy;
    size_t host_workers;
    size_t host_budget;       /* for its copies of owned data, or 0 */
    cw_task_function inspect; /* if set, called on the host before each kernel, with a cwi_part */
    const char *cache;        /* the folder of the cost cache, or NULL */
} cwi_core_settings;

/* For a core that is all zero. False if there is no memory; it must be cleared all the same. */
bool cwi_core_init(cwi_core *core, cwi_backend *backend, const cwi_core_settings *settings);

/* Frees the pools. The core can be cleared once its stream has no live commands. */
void cwi_core_wind_down(cwi_core *core);
void cwi_core_clear(cwi_core *core);

/* Does all that can be done now, and returns true. In a hurry it may stop once the devices have a
 * batch of commands; someone must then advance it again. */
bool cwi_core_advance(cwi_core *core, bool is_hurried);

bool cwi_core_add_data(cwi_core *core, cw_data *data);
void cwi_core_remove_data(cwi_core *core, const cw_data *data);

/* The devices that a large read or write of owned data should go to directly, or none if it is
 * better done in the host's copy. */
cwi_device_set cwi_core_direct_devices(const cwi_core *core, const cw_data *data, const cw_box *box,
                                       bool writes);

/* The host's copy of owned data, if the box can be read or written there before the core is left.
 */
void *cwi_core_at_hand(cwi_core *core, const cw_data *data, const cw_box *box, bool writes);

/* Says whether a run of the body on these devices would be refused, and for which task. */
cw_status cwi_core_admit(cwi_core *core, const cwi_body *body, cwi_device_set devices,
                         cwi_error *error, cw_task *task);

/* Starts a run that has been admitted, and takes a reference to it. False, with nothing changed, if
 * there is no memory. */
bool cwi_core_submit(cwi_core *core, cw_run *run);

void cwi_core_cancel(cwi_core *core, cw_run *run);
void cwi_core_unmap(cwi_core *core, cw_run *run);

#endif
