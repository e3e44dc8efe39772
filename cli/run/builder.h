/* The state in which one item's tasks are turned into graphs. */
#ifndef CLI_RUN_BUILDER_H
#define CLI_RUN_BUILDER_H

#include "checkpoint/checkpoint.h"
#include "checkpoint/pace.h"
#include "run/frames.h"
#include "run/run_queue.h"
#include "run/session.h"

typedef enum purpose {
    PURPOSE_RUN,
    PURPOSE_PREDICT,  /* on a simulation: no file is read or written, and no `until` is met */
    PURPOSE_REHEARSE, /* graphs are validated, not submitted */
    PURPOSE_DRAW      /* one graph, of the first tasks */
} purpose;

/* What the tasks do to one of the job's data, and whether it therefore lies in its own file. */
typedef struct residence {
    bool is_written;
    bool is_swapped;
    struct output_draft *draft; /* of its output, if it lies there */
} residence;

typedef struct builder {
    purpose purpose;
    session *all;
    item *subject;
    scope *names;
    problem *trouble;
    const program_set *programs;
    binding *bindings;       /* by position in the job's `data`; a swap exchanges two */
    residence *residences;   /* likewise by position, but never exchanged */
    const residence *survey; /* those of a rehearsal, if data may lie in its own files */

    run_queue *runs;
    chunk *current;
    size_t preamble;     /* its first tasks, which stand for what a rehearsal has left out */
    size_t chunk_count;  /* of those ended so far */
    size_t task_count;   /* in all chunks */
    size_t kernel_count; /* the same, counting each time that a chunk runs */
    size_t steps;        /* entries and passes walked, also those that add no task */

    FILE *outline;       /* where each entry is described on the first pass, or NULL */
    const char **unread; /* what the outline has said of programs that were not read */
    size_t unread_count;
    struct fusion_notes *fusion; /* in a rehearsal that is to find out what fuses, or NULL */
    item_position position;
    bool has_left_out_passes; /* in a rehearsal */
    file_log *files;          /* in a real run and a rehearsal */

    /* In a real run */
    frames *writers;
    meter *gauge; /* NULL in a batch */
    checkpoint *progress;
    pace *timing;         /* NULL unless checkpoints are stored */
    size_t resumed_depth; /* of the checkpoint's position, until the walk is back there */
} builder;

static inline bool builder_runs_nothing(const builder *state)
{
    return state->purpose == PURPOSE_REHEARSE || state->purpose == PURPOSE_DRAW;
}

/* builder.c */

/* Creates the item's data and gives it its starting contents. Clear the builder in any case. */
bool builder_start(builder *state);
void builder_clear(builder *state);

/* Gives the data the contents of a file, which is NULL in a prediction. No run may be pending. */
bool builder_load(builder *state, size_t position, const input_file *file);

/* Writes the data to the file of its `save`, once all runs have ended well. */
bool builder_save(builder *state, size_t position);

/* Follows each cw_graph_add_* on the current chunk. */
bool builder_added(builder *state, const node *source);

/* Ends the current chunk, which is to run `times` times, and begins the next. */
bool builder_flush(builder *state, size_t times);

/* Where tasks are submitted: submits those so far, and waits for them. What comes next depends on
 * that, so the passes around it are not repeated as one graph. */
bool builder_wait(builder *state);

/* Gives one element, of up to four doubles' size, in a real run; elsewhere it is left as it is. */
bool builder_read(builder *state, size_t position, const char *verb, const node *source,
                  void *element);

/* Where nothing runs: a fill, for whatever makes the data at `position` defined. */
bool builder_stand_in(builder *state, size_t position);

/* For a rehearsal: takes the data at `position` as defined from here on. */
bool builder_assume_written(builder *state, size_t position);

/* Brings a box of the data at `position` to the host. */
bool builder_fetch(builder *state, size_t position, cw_box box, const char *verb,
                   const node *source);

/* outline.c */

/* Adds a line to the outline, if there is one. */
PRINTF_LIKE(3)
void builder_outline(const builder *state, const node *source, const char *format, ...);

/* Adds a launch to the outline, which there must be, with what the library makes of it. */
void outline_kernel(builder *state, const node *task, cw_task_params params);

/* fusion.c; these two are for a builder that has `fusion` */

/* Goes before a launch is added to the current chunk. */
void fusion_note_launch(builder *state, const node *task, const char *name);

/* Goes before a valid chunk is ended. */
void fusion_note_chunk(builder *state);

/* tasks.c */

/* Adds any task but a loop. */
bool add_task(builder *state, const node *task);

/* Finds data that is to be changed. */
bool find_target(builder *state, const node *name, size_t *position);

/* load_save.c */

bool add_load(builder *state, const node *task);
bool add_save(builder *state, const node *task);

/* arguments.c */

/* What the argument points to is kept in the scope's scratch. */
bool read_argument(builder *state, const node *value, const cw_parameter *parameter, cw_arg *arg);

/* Reads the entries of `at` for the data at `position`; all of it if `at` is NULL. */
bool read_region(builder *state, const node *at, size_t position, cw_mode mode, cw_region *region);

/* repeat.c */

/* Walks a list of tasks, which may be NULL. */
bool add_tasks(builder *state, const node *tasks);

#endif
