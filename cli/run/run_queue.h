/* The few graphs of an item that are running at once, and the lines that their tasks came from. */
#ifndef CLI_RUN_RUN_QUEUE_H
#define CLI_RUN_RUN_QUEUE_H

#include "job/document.h"
#include "run/meter.h"

#include <clweave/clweave.h>

#include <sys/queue.h>

/* A stretch of a job's unrolled tasks. */
typedef struct chunk {
    cw_graph *graph;
    const node **sources; /* for each task */
    size_t count;
    size_t kernels;
    size_t unmarked; /* its kernels after the last that tells the meter */
    size_t holders;
} chunk;

typedef struct run_queue {
    STAILQ_HEAD(, pending) runs; /* the oldest first */
    size_t count;
    size_t capacity;
    size_t submitted;
    cw_devices devices;   /* those that may be used */
    meter *gauge;         /* or NULL */
    bool outlasts_signal; /* its runs go on to their end, for a checkpoint */
} run_queue;

chunk *chunk_create(cw_runtime *runtime);
void chunk_release(chunk *tasks);

/* Follows each cw_graph_add_*: notes where its task came from, or reports its mistake. */
bool chunk_added(chunk *tasks, const node *source, problem *trouble);

bool chunk_validate(chunk *tasks, problem *trouble);

/* The queue must not move. */
void run_queue_start(run_queue *runs, size_t capacity, cw_devices devices);

/* Waits for room, then starts a run of the chunk. */
bool run_queue_submit(run_queue *runs, chunk *tasks, problem *trouble);

/* Waits for all runs. Once there is a problem, it cancels those that are left. */
bool run_queue_drain(run_queue *runs, problem *trouble);

#endif
