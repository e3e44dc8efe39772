/* Runs an item, and again on the remaining devices if one is lost meanwhile. */
#include "batch/recover.h"

#include <stdlib.h>

static bool is_live(cw_device *device)
{
    cw_device_stats stats = {.struct_size = sizeof stats};
    return cw_device_read_stats(device, &stats) == CW_OK;
}

size_t count_live_devices(cw_runtime *runtime)
{
    size_t count = 0;
    for (size_t i = 0; i < cw_runtime_device_count(runtime); i++) {
        count += is_live(cw_runtime_device(runtime, i));
    }
    return count;
}

/* A kernel that may have caused a fault must not work in the host's memory, where the same stray
 * write would hit the other items, or this process. */
static size_t choose_devices(cw_runtime *runtime, bool is_suspect, cw_device **chosen)
{
    size_t count = 0;
    for (size_t i = 0; i < cw_runtime_device_count(runtime); i++) {
        cw_device *device = cw_runtime_device(runtime, i);
        if (is_live(device) && !(is_suspect && cw_device_describe(device)->zero_copy)) {
            chosen[count++] = device;
        }
    }
    return count;
}

bool run_with_recovery(session *all, item *subject, const program_set *programs, attempt how)
{
    problem *trouble = &subject->trouble;
    size_t device_count = cw_runtime_device_count(all->runtime);
    cw_device **chosen = allocate(device_count, sizeof *chosen);
    size_t faults = 0;

    /* Each further attempt follows the loss of a device, so there cannot be more than these. */
    for (size_t retries = 0; !unroll_run(all, subject, programs, &how); retries++) {
        faults += trouble->status == CW_ERROR_DEVICE_FAULT;
        if (retries == device_count || faults > 1 ||
            (trouble->status != CW_ERROR_DEVICE_FAULT && trouble->status != CW_ERROR_DEVICE_LOST)) {
            break;
        }
        how.devices = (cw_devices){chosen, choose_devices(all->runtime, faults > 0, chosen)};
        if (how.devices.count == 0) {
            problem_append(trouble, "; it is not run again, as %s",
                           count_live_devices(all->runtime)
                               ? "the remaining devices work in the host's memory"
                               : "no device remains");
            break;
        }
        say("clweave: running %s again on the remaining devices: %s",
            subject->title ? subject->title : all->work.path, trouble->text);
        problem_clear(trouble);
    }
    free(chosen);
    return trouble->outcome == OUTCOME_DONE;
}
