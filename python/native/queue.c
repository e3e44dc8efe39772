/* Gathers tasks into batches, submits those, and keeps them until they have ended. */
#include "queue.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    BATCH_TASKS = 1024, /* the pause between two runs is then under 1% of the shortest launches */
    MOST_TASKS = 4096,
    MOST_BATCHES = 256,
    MOST_DROPPED_BYTES = 256 << 20,

    TICK_NANOSECONDS = 250000,
    BUSY_TICKS = 8,  /* for which a batch may grow while the devices have an earlier one */
    AWAKE_TICKS = 16 /* after the last task, since waking the thread costs more than a launch */
};

struct task_queue {
    cw_runtime *runtime;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t opened;
    bool stopping;
    cw_graph *graph; /* of the open batch */
    batch *open;
    unsigned open_ticks;
    uint64_t last_number;
    batch *first; /* submitted */
    batch *last;
    data_usage *usages;

    /* Of the open and the submitted batches. They change under the lock. */
    atomic_size_t tasks;
    atomic_size_t batches;
    atomic_size_t dropped_bytes;

    /* A lock of their own, so that callbacks never wait for a submission. */
    pthread_mutex_t watchers_lock;
    int *watchers;
    size_t watcher_count;
};

cw_graph *create_graph(cw_runtime *runtime)
{
    cw_graph *graph = cw_graph_create(runtime);
    cw_graph_number_tasks(graph, false);
    return graph;
}

static void tell_watchers(cw_run *run, cw_status status, void *user)
{
    (void)run;
    (void)status;
    task_queue *queue = user;
    pthread_mutex_lock(&queue->watchers_lock);
    for (size_t i = 0; i < queue->watcher_count; i++) {
        /* A pipe that is full will wake its reader anyway. */
        (void)!write(queue->watchers[i], "", 1);
    }
    pthread_mutex_unlock(&queue->watchers_lock);
}

static cw_status start(task_queue *queue, cw_graph *graph, cw_run **run)
{
    return cw_graph_submit(graph, cw_submit_params(.on_done = tell_watchers, .user = queue), run);
}

static void append(task_queue *queue, batch *submitted)
{
    *(queue->last ? &queue->last->next : &queue->first) = submitted;
    queue->last = submitted;
    queue->last_number = submitted->number;
    queue->batches++;
}

static int fail_with(cw_call *call, void *reason)
{
    return cw_call_fail(call, reason);
}

/* A refusal changes nothing, so the old contents would pass for the batch's results. */
static void undefine_outputs(task_queue *queue, batch *refused)
{
    cw_graph *graph = create_graph(queue->runtime);
    for (const data_usage *usage = queue->usages; usage; usage = usage->next) {
        if (usage->written == refused->number) {
            cw_graph_add_host(graph,
                              cw_task_params(.name = "batch", .function = fail_with,
                                             .user = (void *)cw_run_error(refused->refusal),
                                             .args = CW_ARGS(cw_write(usage->data, cw_whole()))));
        }
    }
    start(queue, graph, &refused->run);
    cw_graph_release(graph);
}

static void submit_open(task_queue *queue)
{
    batch *open = queue->open;
    if (!open) {
        return;
    }
    if (start(queue, queue->graph, &open->run) != CW_OK && open->run) {
        open->refusal = open->run;
        undefine_outputs(queue, open);
    }
    cw_graph_release(queue->graph);
    queue->graph = NULL;
    queue->open = NULL;
    append(queue, open);
}

static void *submit_when_left(void *argument)
{
    task_queue *queue = argument;
    unsigned idle_ticks = AWAKE_TICKS;
    pthread_mutex_lock(&queue->lock);
    while (!queue->stopping) {
        if (!queue->open && idle_ticks >= AWAKE_TICKS) {
            pthread_cond_wait(&queue->opened, &queue->lock);
            idle_ticks = 0;
            continue;
        }
        uint64_t number = queue->last_number;
        pthread_mutex_unlock(&queue->lock);
        nanosleep(&(struct timespec){.tv_nsec = TICK_NANOSECONDS}, NULL);
        pthread_mutex_lock(&queue->lock);
        idle_ticks = queue->open || queue->last_number != number ? 0 : idle_ticks + 1;
        bool busy = queue->last && cw_run_poll(queue->last->run) == CW_PENDING;
        if (queue->open && queue->open_ticks++ >= (busy ? BUSY_TICKS : 1)) {
            submit_open(queue);
        }
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

task_queue *queue_create(cw_runtime *runtime)
{
    task_queue *queue = calloc(1, sizeof *queue);
    if (!queue) {
        return NULL;
    }
    queue->runtime = runtime;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_mutex_init(&queue->watchers_lock, NULL);
    pthread_cond_init(&queue->opened, NULL);
    if (pthread_create(&queue->thread, NULL, submit_when_left, queue) != 0) {
        queue_destroy(queue);
        return NULL;
    }
    return queue;
}

void queue_stop(task_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->stopping = true;
    pthread_cond_signal(&queue->opened);
    pthread_mutex_unlock(&queue->lock);
    pthread_join(queue->thread, NULL);
}

void queue_destroy(task_queue *queue)
{
    pthread_cond_destroy(&queue->opened);
    pthread_mutex_destroy(&queue->watchers_lock);
    pthread_mutex_destroy(&queue->lock);
    free(queue->watchers);
    free(queue);
}

void queue_track(task_queue *queue, data_usage *usage)
{
    pthread_mutex_lock(&queue->lock);
    usage->next = queue->usages;
    usage->link = &queue->usages;
    if (usage->next) {
        usage->next->link = &usage->next;
    }
    queue->usages = usage;
    pthread_mutex_unlock(&queue->lock);
}

void queue_forget(task_queue *queue, data_usage *usage)
{
    pthread_mutex_lock(&queue->lock);
    *usage->link = usage->next;
    if (usage->next) {
        usage->next->link = usage->link;
    }
    batch *holder = usage->used > queue->last_number ? queue->open : queue->first;
    while (holder && holder->number < usage->used) {
        holder = holder->next;
    }
    if (holder && holder->number == usage->used) {
        holder->dropped_bytes += usage->bytes;
        queue->dropped_bytes += usage->bytes;
    }
    pthread_mutex_unlock(&queue->lock);
}

static batch *create_batch(const task_queue *queue)
{
    batch *created = malloc(sizeof *created);
    if (created) {
        *created = (batch){.number = queue->last_number + 1, .references = 1};
    }
    return created;
}

static void note_tasks(task_queue *queue, batch *holder, size_t tasks, const data_use *uses,
                       size_t use_count)
{
    holder->tasks += tasks;
    queue->tasks += tasks;
    for (size_t i = 0; i < use_count; i++) {
        uses[i].usage->used = holder->number;
        if (uses[i].writes) {
            uses[i].usage->written = holder->number;
        }
    }
}

bool queue_add(task_queue *queue, add_function add, const cw_task_params *params,
               const data_use *uses, size_t use_count)
{
    pthread_mutex_lock(&queue->lock);
    if (!queue->open && (queue->open = create_batch(queue))) {
        queue->graph = create_graph(queue->runtime);
        queue->open_ticks = 0;
        pthread_cond_signal(&queue->opened);
    }
    batch *open = queue->open;
    bool added = open && add(queue->graph, params);
    if (open) {
        note_tasks(queue, open, 1, uses, use_count);
        if (open->tasks >= BATCH_TASKS) {
            submit_open(queue);
        }
    }
    pthread_mutex_unlock(&queue->lock);
    return added;
}

batch *queue_submit(task_queue *queue, cw_graph *graph, size_t tasks, const data_use *uses,
                    size_t use_count)
{
    pthread_mutex_lock(&queue->lock);
    submit_open(queue);
    batch *own = create_batch(queue);
    if (own && start(queue, graph, &own->run) == CW_OK) {
        note_tasks(queue, own, tasks, uses, use_count);
        append(queue, own);
    } else if (own) {
        cw_run_release(own->run);
        free(own);
        own = NULL;
    }
    pthread_mutex_unlock(&queue->lock);
    return own;
}

uint64_t queue_flush(task_queue *queue, batch_span span)
{
    pthread_mutex_lock(&queue->lock);
    if (span.last > queue->last_number) {
        submit_open(queue);
    }
    uint64_t number = queue->last_number;
    pthread_mutex_unlock(&queue->lock);
    return number;
}

bool queue_is_full(task_queue *queue)
{
    return queue->tasks >= MOST_TASKS || queue->batches >= MOST_BATCHES ||
           queue->dropped_bytes >= MOST_DROPPED_BYTES;
}

size_t queue_pending_tasks(task_queue *queue)
{
    return queue->tasks;
}

batch *queue_find_pending(task_queue *queue, batch_span span)
{
    pthread_mutex_lock(&queue->lock);
    batch *at = queue->first;
    while (at && (at->number < span.first || cw_run_poll(at->run) != CW_PENDING)) {
        at = at->next;
    }
    pthread_mutex_unlock(&queue->lock);
    return at && at->number <= span.last ? at : NULL;
}

batch *queue_take_ended(task_queue *queue)
{
    batch *ended = NULL;
    batch **end = &ended;
    pthread_mutex_lock(&queue->lock);
    queue->last = NULL;
    for (batch **link = &queue->first; *link;) {
        batch *at = *link;
        if (cw_run_poll(at->run) == CW_PENDING) {
            queue->last = at;
            link = &at->next;
            continue;
        }
        *link = at->next;
        at->next = NULL;
        *end = at;
        end = &at->next;
        queue->tasks -= at->tasks;
        queue->batches--;
        queue->dropped_bytes -= at->dropped_bytes;
    }
    pthread_mutex_unlock(&queue->lock);
    return ended;
}

void queue_cancel(task_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    submit_open(queue);
    for (batch *at = queue->first; at; at = at->next) {
        at->cancelled = true;
        cw_run_cancel(at->run);
    }
    pthread_mutex_unlock(&queue->lock);
}

bool queue_watch(task_queue *queue, int descriptor)
{
    pthread_mutex_lock(&queue->watchers_lock);
    int *watchers = realloc(queue->watchers, (queue->watcher_count + 1) * sizeof *watchers);
    if (watchers) {
        queue->watchers = watchers;
        watchers[queue->watcher_count++] = descriptor;
    }
    pthread_mutex_unlock(&queue->watchers_lock);
    return watchers != NULL;
}

void queue_unwatch(task_queue *queue, int descriptor)
{
    pthread_mutex_lock(&queue->watchers_lock);
    for (size_t i = 0; i < queue->watcher_count; i++) {
        if (queue->watchers[i] == descriptor) {
            queue->watchers[i] = queue->watchers[--queue->watcher_count];
            break;
        }
    }
    pthread_mutex_unlock(&queue->watchers_lock);
}
