/* The few graphs of an item that are running at once, and the lines that their tasks came from. */
#include "run/run_queue.h"

#include "support/interrupt.h"
#include "support/terminal.h"

#include <stdlib.h>

typedef struct pending {
    cw_run *run;
    chunk *tasks;
    STAILQ_ENTRY(pending) links;
} pending;

chunk *chunk_create(cw_runtime *runtime)
{
    chunk *tasks = allocate(1, sizeof *tasks);
    *tasks = (chunk){.graph = cw_graph_create(runtime), .holders = 1};
    /* The library counts unrolled passes and stand-ins too: a number that the job does not show. */
    cw_graph_number_tasks(tasks->graph, false);
    return tasks;
}

void chunk_release(chunk *tasks)
{
    if (tasks && --tasks->holders == 0) {
        cw_graph_release(tasks->graph);
        free(tasks->sources);
        free(tasks);
    }
}

static bool refuse(const chunk *tasks, cw_task task, cw_status status, const char *message,
                   problem *trouble)
{
    if (trouble->outcome == OUTCOME_DONE) {
        fail_with_status(trouble, status, message);
        if (task > 0 && task <= tasks->count) {
            locate(trouble, tasks->sources[task - 1]);
        }
    }
    return false;
}

bool chunk_added(chunk *tasks, const node *source, problem *trouble)
{
    tasks->sources = grow(tasks->sources, tasks->count, sizeof *tasks->sources);
    tasks->sources[tasks->count++] = source;
    cw_status status = cw_graph_status(tasks->graph);
    return status == CW_OK ||
           refuse(tasks, tasks->count, status, cw_graph_error(tasks->graph), trouble);
}

bool chunk_validate(chunk *tasks, problem *trouble)
{
    cw_status status = cw_graph_validate(tasks->graph);
    return status == CW_OK || refuse(tasks, cw_graph_error_task(tasks->graph), status,
                                     cw_graph_error(tasks->graph), trouble);
}

void run_queue_start(run_queue *runs, size_t capacity, cw_devices devices)
{
    *runs = (run_queue){.capacity = capacity, .devices = devices};
    STAILQ_INIT(&runs->runs);
}

static bool await_oldest(run_queue *runs, problem *trouble)
{
    pending *oldest = STAILQ_FIRST(&runs->runs);
    STAILQ_REMOVE_HEAD(&runs->runs, links);
    runs->count--;
    cw_status status = cw_run_wait(oldest->run);
    interrupt_forget(oldest->run);
    if (status != CW_OK && may_go_on(trouble)) {
        refuse(oldest->tasks, cw_run_error_task(oldest->run), status, cw_run_error(oldest->run),
               trouble);
    }
    if (runs->gauge) {
        meter_advance(runs->gauge, oldest->tasks->unmarked);
    }
    cw_run_release(oldest->run);
    chunk_release(oldest->tasks);
    free(oldest);
    return trouble->outcome == OUTCOME_DONE;
}

bool run_queue_submit(run_queue *runs, chunk *tasks, problem *trouble)
{
    while (runs->count >= runs->capacity) {
        if (!await_oldest(runs, trouble)) {
            return false;
        }
    }
    cw_run *run = NULL;
    cw_status status =
        cw_graph_submit(tasks->graph, cw_submit_params(.devices = runs->devices), &run);
    if (status != CW_OK) {
        /* An earlier run that failed leaves data undefined, and is the real cause. */
        if (run_queue_drain(runs, trouble)) {
            refuse(tasks, cw_graph_error_task(tasks->graph), status, cw_graph_error(tasks->graph),
                   trouble);
        }
        cw_run_release(run);
        return false;
    }
    pending *added = allocate(1, sizeof *added);
    *added = (pending){.run = run, .tasks = tasks};
    tasks->holders++;
    STAILQ_INSERT_TAIL(&runs->runs, added, links);
    runs->count++;
    runs->submitted++;
    if (runs->outlasts_signal) {
        return true;
    }
    interrupt_watch(run);
    return may_go_on(trouble);
}

bool run_queue_drain(run_queue *runs, problem *trouble)
{
    while (runs->count && trouble->outcome == OUTCOME_DONE) {
        await_oldest(runs, trouble);
    }
    for (pending *each = STAILQ_FIRST(&runs->runs); each; each = STAILQ_NEXT(each, links)) {
        cw_run_cancel(each->run);
    }
    while (runs->count) {
        await_oldest(runs, trouble);
    }
    return trouble->outcome == OUTCOME_DONE;
}
