/* Measures rows, with each entrant in a process of its own. */
#include "measure.h"

#include "harness/child.h"

#include <stdio.h>
#include <unistd.h>

enum {
    WARM_UPS = 1,          /* between the first pass and the warm ones */
    STARTING_SECONDS = 60, /* on top of the limit, for opening devices and building */
    SETTLING_MICROSECONDS = 20000,
    SETTLING_STEPS = 50
};

typedef struct worker {
    const app *program;
    const measure_options *options;
    pass_result *expected;
    outcome *outcome;
    child process;
} worker;

/* ---- In the child ---- */

/* What a first pass leaves running, such as a build, must not slow another process's pass. */
static void settle(void)
{
    for (unsigned step = 0; step < SETTLING_STEPS; step++) {
        double before = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
        usleep(SETTLING_MICROSECONDS);
        if (clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - before < SETTLING_MICROSECONDS * 0.6e-6) {
            return;
        }
    }
}

static void serve(const void *argument)
{
    const worker *self = argument;
    const entrant *who = &self->outcome->who;
    pass_start(self->program, who->on, who->devices, self->options->pass);

    char names[DEVICE_NAMES_BYTES] = "";
    for (size_t at = 0; who->on->device_name(at); at++) {
        size_t length = strlen(names);
        snprintf(names + length, sizeof names - length, "%s%s", at ? " + " : "",
                 who->on->device_name(at));
    }
    child_reply(names, sizeof names);

    for (bool first = true; child_await_request(); first = false) {
        pass_times times = pass_run(self->expected);
        if (first) {
            settle();
        }
        child_reply(&times, sizeof times);
    }
}

/* ---- In the parent ---- */

/* As many start at once as there are cores. */
static void start_all(worker *workers, size_t count)
{
    size_t cores = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    size_t started = 0;
    for (size_t ready = 0; ready < count; ready++) {
        for (; started < count && started < ready + cores; started++) {
            workers[started].process = child_start(serve, &workers[started]);
        }
        worker *next = &workers[ready];
        child_await_reply(&next->process, next->outcome->devices, DEVICE_NAMES_BYTES,
                          next->options->limit_seconds + STARTING_SECONDS);
    }
}

/* `into` is NULL for a pass that only warms up. */
static void time_pass(worker *asked, timings *into)
{
    pass_times times;
    child_request(&asked->process);
    if (!child_await_reply(&asked->process, &times, sizeof times, asked->options->limit_seconds)) {
        asked->outcome->failure = asked->process.failure;
    }
    if (asked->outcome->failure) {
        asked->outcome->first = asked->outcome->warm = (timings){0};
    } else if (into) {
        samples_add(&into->total, times.total);
        for (size_t at = 0; at < PHASE_COUNT; at++) {
            samples_add(&into->phases[at], times.phases[at]);
        }
    }
}

static void take_turns(worker *entrants, size_t count, unsigned warm_passes)
{
    for (size_t at = 0; at < count; at++) {
        time_pass(&entrants[at], &entrants[at].outcome->first);
    }
    for (unsigned pass = 0; warm_passes && pass < WARM_UPS + warm_passes; pass++) {
        for (size_t at = 0; at < count; at++) {
            time_pass(&entrants[at], pass < WARM_UPS ? NULL : &entrants[at].outcome->warm);
        }
    }
}

/* One set of fresh processes. */
static void measure_once(measured_row *batch, size_t count, const measure_options *options,
                         unsigned warm_passes)
{
    worker workers[ROW_COUNT * MAX_ENTRANTS];
    size_t worker_count = 0;
    pass_result *expected[ROW_COUNT];
    for (size_t at = 0; at < count; at++) {
        entrant entrants[MAX_ENTRANTS];
        batch[at].count = row_entrants(batch[at].row, options->device, entrants);
        expected[at] = pass_result_create();
        for (size_t position = 0; position < batch[at].count; position++) {
            batch[at].outcomes[position].who = entrants[position];
            workers[worker_count++] = (worker){batch[at].row->program, options, expected[at],
                                               .outcome = &batch[at].outcomes[position]};
        }
    }
    start_all(workers, worker_count);

    worker *next = workers;
    for (size_t at = 0; at < count; at++) {
        take_turns(next, batch[at].count, warm_passes);
        next += batch[at].count;
        pass_result_destroy(expected[at]);
    }
    for (size_t at = 0; at < worker_count; at++) {
        child_kill(&workers[at].process);
    }
    child_reap();
}

void measure(measured_row *batch, size_t count, const measure_options *options)
{
    for (unsigned left = options->first_runs; left > 0; left--) {
        measure_once(batch, count, options, left == 1 ? options->repetitions : 0);
    }
}
