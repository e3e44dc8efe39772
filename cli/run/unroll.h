/* Takes one described item through its job: for real, or to learn something about it.
 *
 * What goes wrong is left in the item's problem. */
#ifndef CLI_RUN_UNROLL_H
#define CLI_RUN_UNROLL_H

#include "checkpoint/checkpoint.h"
#include "run/run_queue.h"
#include "run/session.h"
#include "table/columns.h"

/* What an item leaves once its own files are saved. It is valid during one call. */
typedef struct item_values {
    const file_log *files;
    const cell *cells; /* for the table's columns of data */
    size_t cell_count;
    const void *const *arrays; /* for each array of the session's results */
} item_values;

typedef struct attempt {
    cw_devices devices;
    checkpoint *progress;

    /* The last step, after which no lost device can make the item run again. */
    bool (*complete)(item *subject, const item_values *values, void *user);
    void *user;
} attempt;

/* Loads, runs and saves. */
bool unroll_run(session *all, item *subject, const program_set *programs, const attempt *how);

/* Builds and validates the graphs, and launches nothing. Describes the tasks on `outline` unless
 * that is NULL. Returns a measure of the effort. */
size_t unroll_rehearse(session *all, item *subject, const program_set *programs, FILE *outline);

/* Submits to a simulation, and leaves the last runs going beside those of other items. */
bool unroll_predict(session *all, item *subject, const program_set *programs, run_queue *runs);

/* Draws the item's first tasks in a DOT file. */
bool unroll_draw(session *all, item *subject, const program_set *programs, const char *path);

#endif
