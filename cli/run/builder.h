/* The state in which one item's tasks are turned into graphs. */
#ifndef CLI_RUN_BUILDER_H
#define CLI_RUN_BUILDER_H

#include "run/run_queue.h"
#include "run/session.h"

typedef enum purpose {
    PURPOSE_RUN,
    PURPOSE_PREDICT,  /* on a simulation: no file is read or written, and no `until` is met */
    PURPOSE_REHEARSE, /* graphs are validated, not submitted */
    PURPOSE_DRAW      /* one graph, of the first tasks */
} purpose;

/* What a name of the job's `data` stands for now. A swap exchanges two of these. */
typedef struct binding {
    cw_data *data;
    bool was_written; /* at least in part */
} binding;

typedef struct builder {
    purpose purpose;
    session *all;
    item *subject;
    scope *names;
    problem *trouble;
    const program_set *programs;
    binding *bindings; /* by position in the job's `data` */

    run_queue *runs;
    chunk *current;
    size_t preamble;    /* its first tasks, which stand for what a rehearsal has left out */
    size_t chunk_count; /* of those ended so far */
    size_t task_count;  /* in all chunks */
    size_t steps;       /* entries and passes walked, also those that add no task */

    FILE *outline; /* where each entry is described on the first pass, or NULL */
    size_t depth;  /* of loops */
} builder;

/* builder.c */

/* Creates the item's data and gives it its starting contents. Clear the builder in any case. */
bool builder_start(builder *state);
void builder_clear(builder *state);

/* Follows each cw_graph_add_* on the current chunk. */
bool builder_added(builder *state, const node *source);

/* Ends the current chunk, which is to run `times` times, and begins the next. */
bool builder_flush(builder *state, size_t times);

/* For a rehearsal: takes the data at `position` as defined from here on. */
bool builder_assume_written(builder *state, size_t position);

/* Brings a box of the data at `position` to the host. */
bool builder_fetch(builder *state, size_t position, cw_box box, const char *verb,
                   const node *source);

/* Adds a line to the outline, if there is one. */
PRINTF_LIKE(3)
void builder_outline(const builder *state, const node *source, const char *format, ...);

/* tasks.c */

/* Adds a kernel task, copy or fill, or makes a swap. */
bool add_task(builder *state, const node *task);

/* arguments.c */

/* What the argument points to is kept in the scope's scratch. */
bool read_argument(builder *state, const node *value, const cw_parameter *parameter, cw_arg *arg);

/* Reads the entries of `at` for the data at `position`; all of it if `at` is NULL. */
bool read_region(builder *state, const node *at, size_t position, cw_region *region);

/* repeat.c */

/* Walks a list of tasks, which may be NULL. */
bool add_tasks(builder *state, const node *tasks);

#endif
