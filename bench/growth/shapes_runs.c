/* The shapes that keep many things alive at once: borrows, maps, runs, threads and temporaries. */
#include "shapes.h"

#include <pthread.h>
#include <sys/resource.h>

enum { WINDOW = 64, WAITED_RUNS = 4000, TEMPORARY_VALUES = 1 << 20 };

/* Windows that slide over one array, so that each overlaps all the others. A task reads the first
 * value of each. */
double shape_borrows(const machine *on, size_t borrows)
{
    uint32_t values[2 * WINDOW];
    for (uint32_t at = 0; at < 2 * WINDOW; at++) {
        values[at] = at + 1;
    }
    size_t total = 0;
    cw_data *sum = machine_scalar(on, 0);
    double start = cpu_milliseconds();
    cw_graph *graph = cw_graph_create(on->runtime);
    for (size_t at = 0; at < borrows; at++) {
        cw_data *window = cw_data_create(
            on->runtime, cw_data_params(.type = CW_U32, .size = cw_size1(WINDOW),
                                        .host = values + at % WINDOW, .read_only = true));
        machine_accumulate(on, graph, window, sum);
        cw_data_release(window);
        total += values[at % WINDOW];
    }
    machine_run(graph);
    cw_graph_release(graph);
    double spent = cpu_milliseconds() - start;

    expect_launches(on, borrows);
    expect_scalar(on, sum, total);
    return spent;
}

double shape_maps(const machine *on, size_t maps)
{
    cw_data *data = machine_numbered(on, cw_size1(maps));
    cw_view *views = allocate(maps, sizeof *views);
    double start = cpu_milliseconds();
    for (size_t at = 0; at < maps; at++) {
        views[at] = machine_map(data, cw_box1(at, 1), CW_READ);
    }
    for (size_t at = 0; at < maps; at++) {
        expect_value(on, *(const uint32_t *)views[at].pointer, at);
        cw_data_unmap(&views[at]);
    }
    double spent = cpu_milliseconds() - start;

    free(views);
    return spent;
}

static cw_graph *create_increment(const machine *on, cw_data *one, cw_data *counter)
{
    cw_graph *graph = cw_graph_create(on->runtime);
    machine_accumulate(on, graph, one, counter);
    return graph;
}

/* Each run has a counter of its own. A map of their input holds them back until all are cancelled.
 */
double shape_cancels(const machine *on, size_t runs)
{
    cw_data *one = machine_scalar(on, 1);
    cw_run **pending = allocate(runs, sizeof *pending);
    cw_view held = machine_map(one, cw_box_all(), CW_UPDATE);
    double start = cpu_milliseconds();
    for (size_t at = 0; at < runs; at++) {
        cw_graph_submit(create_increment(on, one, machine_scalar(on, 0)), NULL, &pending[at]);
    }
    for (size_t at = 0; at < runs; at++) {
        cw_run_cancel(pending[at]);
    }
    cw_data_unmap(&held);
    for (size_t at = 0; at < runs; at++) {
        cw_status status = cw_run_wait(pending[at]);
        expect_status(status, CW_CANCELLED, cw_run_error(pending[at]));
        cw_run_release(pending[at]);
    }
    double spent = cpu_milliseconds() - start;

    expect_launches(on, 0);
    free(pending);
    return spent;
}

typedef struct waiter {
    pthread_t thread;
    cw_graph *graph;
    size_t runs;
    pthread_barrier_t *all_there;
} waiter;

static void *run_and_wait(void *argument)
{
    const waiter *self = argument;
    pthread_barrier_wait(self->all_there);
    for (size_t run = 0; run < self->runs; run++) {
        machine_run(self->graph);
    }
    return NULL;
}

/* The same runs, on one counter, are shared out among the threads. Each waits for its own. */
double shape_waiters(const machine *on, size_t threads)
{
    cw_data *one = machine_scalar(on, 1);
    cw_data *counter = machine_scalar(on, 0);
    machine_run(create_increment(on, one, counter)); /* the driver compiles at the first launch */

    pthread_barrier_t all_there;
    pthread_barrier_init(&all_there, NULL, (unsigned)threads + 1);
    waiter *waiters = allocate(threads, sizeof *waiters);
    for (size_t at = 0; at < threads; at++) {
        waiters[at] = (waiter){.graph = create_increment(on, one, counter),
                               .runs = (WAITED_RUNS + at) / threads,
                               .all_there = &all_there};
        if (pthread_create(&waiters[at].thread, NULL, run_and_wait, &waiters[at]) != 0) {
            errx(EXIT_FAILURE, "cannot start %zu threads", threads);
        }
    }
    double start = cpu_milliseconds();
    pthread_barrier_wait(&all_there);
    for (size_t at = 0; at < threads; at++) {
        pthread_join(waiters[at].thread, NULL);
    }
    double spent = cpu_milliseconds() - start;

    expect_scalar(on, counter, WAITED_RUNS + 1);
    pthread_barrier_destroy(&all_there);
    free(waiters);
    return spent;
}

static double peak_mebibytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

/* Fills a temporary with 2 if the sum so far is odd, as it always should be. */
static int produce(cw_call *call, void *user)
{
    (void)user;
    uint32_t sum = *(const uint32_t *)cw_call_view(call, 0).pointer;
    uint32_t *values = cw_call_view(call, 1).pointer;
    for (size_t at = 0; at < TEMPORARY_VALUES; at++) {
        values[at] = 1 + sum % 2;
    }
    return 0;
}

/* A chain in which the host writes each temporary and the device reads it, so that only one is
 * needed at a time. */
double shape_temporaries(const machine *on, size_t count)
{
    cw_data *sum = machine_scalar(on, 0);
    machine_run(create_increment(on, machine_scalar(on, 1), sum)); /* the compiler's peak */

    double before = peak_mebibytes();
    cw_graph *graph = cw_graph_create(on->runtime);
    for (size_t at = 0; at < count; at++) {
        cw_data *temporary = machine_array(on, cw_size1(TEMPORARY_VALUES));
        cw_graph_add_host(graph, cw_task_params(.function = produce,
                                                .args = CW_ARGS(cw_read(sum, cw_whole()),
                                                                cw_write(temporary, cw_whole()))));
        machine_accumulate(on, graph, temporary, sum);
        cw_data_release(temporary);
    }
    cw_run *run;
    cw_graph_submit(graph, NULL, &run);
    cw_graph_release(graph);
    cw_status status = cw_run_wait(run);
    expect_status(status, CW_OK, cw_run_error(run));
    double risen = peak_mebibytes() - before;

    expect_scalar(on, sum, 1 + 2 * count);
    return risen;
}
