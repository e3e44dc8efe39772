/* Gathers tasks into batches, submits those, and keeps them until they have ended.
 *
 * A thread of its own submits a batch that nobody adds to or waits for, so work starts whatever the
 * program does next. Nothing here touches Python, so its lock is never held while the GIL is
 * wanted. */
#ifndef CLWEAVE_PYTHON_QUEUE_H
#define CLWEAVE_PYTHON_QUEUE_H

#include <clweave/clweave.h>

typedef struct task_queue task_queue;

/* Which batches last had some data. Batches count from 1, in the order of submission. */
typedef struct data_usage {
    cw_data *data;
    size_t bytes;
    uint64_t used;
    uint64_t written;
    struct data_usage *next;
    struct data_usage **link;
} data_usage;

typedef struct data_use {
    data_usage *usage;
    bool writes;
} data_use;

/* The batches from `first` to `last`. */
typedef struct batch_span {
    uint64_t first;
    uint64_t last;
} batch_span;

typedef struct batch {
    struct batch *next;
    uint64_t number;
    cw_run *run;
    cw_run *refusal; /* if it was refused; `run` then takes away what it would have written */
    size_t tasks;
    size_t dropped_bytes; /* of data that lives only until it ends */
    bool cancelled;

    /* The caller's. A batch starts with one reference. */
    size_t references;
    void *kept;
} batch;

typedef cw_task (*add_function)(cw_graph *graph, const cw_task_params *params);

/* A graph whose messages leave out the numbers of tasks, which a Python program never sees. */
cw_graph *create_graph(cw_runtime *runtime);

/* NULL if there is no memory or no thread. */
task_queue *queue_create(cw_runtime *runtime);

/* Ends its thread. Destroy the runtime next, then the queue. */
void queue_stop(task_queue *queue);
void queue_destroy(task_queue *queue);

void queue_track(task_queue *queue, data_usage *usage);
void queue_forget(task_queue *queue, data_usage *usage);

/* Adds a task, known to be valid, to the open batch. False if there is no memory. */
bool queue_add(task_queue *queue, add_function add, const cw_task_params *params,
               const data_use *uses, size_t use_count);

/* Submits a graph as a batch of its own, after the open one. NULL if it is refused, which
 * cw_graph_error explains, or if there is no memory. */
batch *queue_submit(task_queue *queue, cw_graph *graph, size_t tasks, const data_use *uses,
                    size_t use_count);

/* Submits the open batch if it is in the span, and returns the number of the last submitted one. */
uint64_t queue_flush(task_queue *queue, batch_span span);

/* Whether so much is pending that the caller should wait before it adds more. */
bool queue_is_full(task_queue *queue);

size_t queue_pending_tasks(task_queue *queue);

/* The first submitted batch of the span that has not ended, or NULL. */
batch *queue_find_pending(task_queue *queue, batch_span span);

/* Hands over the batches that have ended, in order, linked by `next`. */
batch *queue_take_ended(task_queue *queue);

void queue_cancel(task_queue *queue);

/* A pipe that never blocks, and gets a byte whenever a batch ends. False for lack of memory. */
bool queue_watch(task_queue *queue, int descriptor);
void queue_unwatch(task_queue *queue, int descriptor);

#endif
