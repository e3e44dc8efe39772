/* Makes the Nth host allocation fail under a real driver. CLWEAVE_SWEEP=all tries every N. */
#include "sim/heap.h"
#include "faults/layer.h"
#include "faults/workloads.h"
#include "support/test.h"

#include <stdlib.h>

/* Returns whether the work ended in an error. 0 fails no allocation. */
static bool try_failure(workload work, size_t number)
{
    cwi_error error = {0};
    size_t blocks = heap_live_blocks();
    fault_set_rules("");
    heap_fail(number, number > 0);
    cw_runtime *runtime =
        cw_runtime_create(cw_runtime_params(.devices = "cpu/2", .no_zero_copy = true));
    if (cw_runtime_status(runtime) == CW_OK) {
        work(runtime, &error);
    } else {
        cwi_fail(&error, cw_runtime_status(runtime), "%s", cw_runtime_error(runtime));
    }
    cw_runtime_destroy(runtime);
    heap_stop_failing();
    const char *message = cwi_error_text(&error);
    bool failed = error.status != CW_OK;
    /* A failure between two runs shows as data that is undefined for that reason. */
    bool named = error.status == CW_ERROR_NO_MEMORY || strstr(message, "CL_OUT_OF_HOST_MEMORY") ||
                 strstr(message, "no memory") || strstr(message, "again: out of host memory");
    if (failed && (!named || !heap_has_failed())) {
        fail_msg("allocation %zu: status %d: %s", number, error.status, message);
    }
    cwi_error_clear(&error);
    fault_tally tally = fault_read_tally();
    if (tally.live || tally.misused || heap_live_blocks() != blocks) {
        fail_msg("allocation %zu: %zu objects and %zu blocks left, %zu misused", number, tally.live,
                 heap_live_blocks() - blocks, tally.misused);
    }
    return failed;
}

static void sweep(workload work, size_t samples)
{
    assert_false(try_failure(work, 0));
    size_t count = heap_attempts();
    const char *depth = getenv("CLWEAVE_SWEEP");
    size_t step = depth && strcmp(depth, "all") == 0 ? 1 : 1 + count / samples;
    size_t errors = 0;
    for (size_t number = 1; number <= count; number += step) {
        errors += try_failure(work, number);
    }
    print_message("%zu allocations, in steps of %zu: %zu runs ended in an error\n", count, step,
                  errors);
    assert_true(errors > count / step / 2);
}

TEST(copies_survive_a_failed_host_allocation)
{
    sweep(move_data, 100);
}

TEST(kernels_survive_a_failed_host_allocation)
{
    sweep(run_kernels, 12);
}
