/* Runs an application with a quarter of its data as each device's budget. */
#include "cramped.h"
#include "pass.h"

#include "harness/child.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static cramped_outcome outcome;

static void reply_with_refusal(const char *message)
{
    snprintf(outcome.refusal, sizeof outcome.refusal, "%s", message);
    child_reply(&outcome, sizeof outcome);
    _exit(EXIT_SUCCESS);
}

static double time_pass(const cramped_trial *own, pass_result *expected, size_t *moved_bytes)
{
    for (unsigned pass = 1; pass < own->passes; pass++) {
        pass_run(expected);
    }
    size_t before = on_clweave_usage().moved_bytes;
    double milliseconds = pass_run(expected).total;
    *moved_bytes = on_clweave_usage().moved_bytes - before;
    return milliseconds;
}

static void serve(const void *argument)
{
    const cramped_trial *own = argument;
    contender_devices devices = {.list = own->devices, .has_own_memory = true};
    pass_result *expected = pass_result_create();
    pass_start(own->program, &on_clweave, devices, (pass_options){.quick = own->quick});
    outcome.roomy_milliseconds = time_pass(own, expected, &outcome.roomy_moved_bytes);
    outcome.data_bytes = pass_data_bytes();
    pass_keep_result(expected);

    on_clweave.stop();
    devices.budget = outcome.data_bytes / CRAMPED_SHARE;
    devices.on_misfit = reply_with_refusal;
    on_clweave.start(own->program, devices);
    outcome.milliseconds = time_pass(own, expected, &outcome.moved_bytes);
    outcome.peak_bytes = on_clweave_usage().peak_bytes;
    outcome.is_equal = pass_result_is(expected);
    child_reply(&outcome, sizeof outcome);
}

cramped_outcome cramped_run(const cramped_trial *trial)
{
    cramped_outcome found = {0};
    child process = child_start(serve, trial);
    if (!child_await_reply(&process, &found, sizeof found, trial->limit_seconds)) {
        found = (cramped_outcome){.failure = process.failure};
    }
    child_kill(&process);
    child_reap();
    return found;
}
