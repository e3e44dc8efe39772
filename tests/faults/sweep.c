/* Makes the Nth call of each kind go wrong. Every run must end with the right result or a named
 * error, and leave nothing behind. CLWEAVE_SWEEP=all tries every N instead of a sample. */
#include "faults/layer.h"
#include "faults/workloads.h"
#include "support/dice.h"
#include "support/test.h"

#include <stdlib.h>

enum { MOST_KINDS = 64 };

typedef struct setting {
    workload work;
    bool zero_copy;
    size_t samples; /* of N, for each call and each way to fail */
} setting;

typedef struct score {
    size_t trials, faulted, failed;
} score;

static void try_rules(const setting *own, const char *rules, score *total)
{
    cwi_error error = {0};
    fault_set_rules(rules);
    cw_runtime *runtime =
        cw_runtime_create(cw_runtime_params(.devices = "cpu/2", .no_zero_copy = !own->zero_copy));
    if (cw_runtime_status(runtime) == CW_OK) {
        own->work(runtime, &error);
    } else {
        cwi_fail(&error, cw_runtime_status(runtime), "%s", cw_runtime_error(runtime));
    }
    cw_runtime_destroy(runtime);
    fault_tally tally = fault_read_tally();
    const char *message = cwi_error_text(&error);
    bool named = strstr(message, "CL_OUT_OF_RESOURCES") || strstr(message, "the copy was refused");
    if (tally.live || tally.misused || (error.status != CW_OK && (!tally.faults || !named))) {
        fail_msg("CLWEAVE_FAULTS=%s: %zu faults, %zu objects left, %zu misused; status %d: %s",
                 rules, tally.faults, tally.live, tally.misused, error.status, message);
    }
    total->trials++;
    total->faulted += tally.faults > 0;
    total->failed += error.status != CW_OK;
    cwi_error_clear(&error);
}

static void sweep_call(const setting *own, const char *call, size_t count, dice *luck, score *total)
{
    static const char *const ways[] = {"refuse", "fail", "lose"};
    const char *depth = getenv("CLWEAVE_SWEEP");
    bool all = count <= own->samples || (depth && strcmp(depth, "all") == 0);
    for (size_t way = 0; way < (strstr(call, "clEnqueue") ? 3 : 1); way++) {
        for (size_t i = 0; i < (all ? count : own->samples); i++) {
            size_t number = 1 + (all ? i : roll_below(luck, count));
            try_rules(own, cwi_phrase_of("%s:%s:%zu", ways[way], call, number).text, total);
        }
    }
}

static void sweep(const setting *own)
{
    score total = {0};
    try_rules(own, "", &total);
    const char *calls[MOST_KINDS];
    size_t counts[MOST_KINDS];
    size_t kinds = 0;
    while ((calls[kinds] = fault_read_calls(kinds, &counts[kinds]))) {
        kinds++;
    }
    /* Some calls are made only if a command is still running when it is looked at. */
    assert_true(kinds >= 12);
    dice luck = {1};
    for (size_t kind = 0; kind < kinds; kind++) {
        sweep_call(own, calls[kind], counts[kind], &luck, &total);
    }
    print_message("%zu kinds of call, %zu runs: %zu met their fault, and %zu ended in an error\n",
                  kinds, total.trials, total.faulted, total.failed);
    /* Timing decides how often some calls are made, so a late N may not be reached. */
    assert_true(total.faulted >= total.trials * 2 / 3);
    assert_true(total.failed > 0);
}

TEST(copies_survive_a_fault_in_any_call)
{
    sweep(&(setting){move_data, false, 2});
}

TEST(copies_in_place_survive_a_fault_in_any_call)
{
    sweep(&(setting){move_data, true, 2});
}

TEST(kernels_survive_a_fault_in_any_call)
{
    sweep(&(setting){run_kernels, false, 1});
}

TEST(kernels_survive_callbacks_that_are_late_or_never_come)
{
    score total = {0};
    try_rules(&(setting){run_kernels, false, 0}, "drop-callbacks", &total);
    try_rules(&(setting){run_kernels, true, 0}, "delay-callbacks", &total);
    assert_int_equal(total.faulted, 2);
    assert_int_equal(total.failed, 0);
}
