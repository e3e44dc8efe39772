/* All that the items of a job have in common. */
#ifndef CLI_RUN_SESSION_H
#define CLI_RUN_SESSION_H

#include "items/results.h"
#include "run/meter.h"
#include "run/programs.h"

/* Once prepared it is only read, apart from the cache, so every item's thread may use it. */
typedef struct session {
    job work;
    item_list items;
    item common;      /* describes the shared data */
    cw_data **shared; /* by position in the job's `data`; NULL where not shared */
    cw_runtime *runtime;
    size_t host_limit; /* the runtime's, or 0 */
    program_cache programs;
    result_plan results;
    meter *gauge;  /* NULL for a batch */
    size_t sample; /* the position of an item that passed the rehearsal, or the count of items */
} session;

/* Reads the job and lists its items. Close the session also after a failure. */
bool session_open(session *all, const char *path, settings overrides, problem *trouble);

/* Loads the shared data and rehearses the job, once the caller has set `runtime` and
 * `host_limit`. Whatever is wrong with the job shows here, before anything is launched. */
bool session_prepare(session *all, problem *trouble);

/* After the runtime has been destroyed. */
void session_close(session *all);

/* Opens and describes an item, and finds its programs. Close it also after a failure. */
bool session_open_item(session *all, size_t position, item *subject, program_set *programs);

/* The same as far as its paths, which is enough to tell whether it is done. */
bool session_locate_item(session *all, size_t position, item *subject, program_set *programs);

/* The items that may be in memory at once, unless the user says. */
size_t session_default_window(const session *all);

#endif
