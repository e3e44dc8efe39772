/* Waits for a run. Each waiter sleeps on its own run's status, so an ending wakes nobody else. */
#include "backend/host.h"
#include "base/futex.h"
#include "runtime/runtime.h"

#include <math.h>

/* Falling asleep and being woken takes about as long as the first, which is too much for a run that
 * is expected within the second. A GPU's run is waited for awake so long; a CPU's needs the core.
 */
static const double WAKE_SECONDS = 60e-6;
static const double LONGEST_SPIN_SECONDS = 1e-3;

uint64_t cwi_this_thread(void)
{
    static _Atomic(uint64_t) last_number;
    static _Thread_local uint64_t number;
    if (number == 0) {
        number = ++last_number;
    }
    return number;
}

double cwi_spin_seconds(const cwi_backend *backend)
{
    double seconds = WAKE_SECONDS;
    for (unsigned device = 0; device < backend->device_count; device++) {
        seconds =
            backend->devices[device].info.kind == CW_DEVICE_GPU ? LONGEST_SPIN_SECONDS : seconds;
    }
    return uv_available_parallelism() > 2 ? seconds : 0;
}

void cwi_run_wake(cw_run *run)
{
    if (run->has_sleepers) {
        cwi_futex_wake(&run->status, INT32_MAX);
    }
}

static void sleep_on(cw_run *run, double deadline)
{
    _Static_assert(sizeof run->status == sizeof(uint32_t), "a futex is one word");
    run->has_sleepers = true;
    for (double left; run->status == CW_PENDING && (left = deadline - cwi_wall_seconds()) > 0;) {
        cwi_futex_wait(&run->status, CW_PENDING, left);
    }
}

typedef struct virtual_wait {
    const cw_run *run;
    double deadline;
} virtual_wait;

static bool is_over(cw_runtime *runtime, const void *subject)
{
    const virtual_wait *wait = subject;
    return wait->run->status != CW_PENDING || cwi_runtime_now(runtime) >= wait->deadline;
}

cw_status cwi_run_await(cw_run *run, double seconds)
{
    cw_runtime *runtime = run->object.runtime;
    if (run->status != CW_PENDING) {
        return run->status;
    }
    if (runtime->is_virtual) {
        virtual_wait wait = {run, cwi_enter(runtime)->stream.now + seconds};
        uv_mutex_unlock(&runtime->lock);
        return cwi_wait_until(runtime, is_over, &wait) ? run->status : CW_ERROR_DEADLOCK;
    }
    double now = cwi_wall_seconds();
    /* One thread at a time, so that many waiters do not take many cores. */
    if (run->seconds < runtime->spin_seconds && !atomic_exchange(&runtime->has_spinner, true)) {
        double until = now + CWI_MIN(seconds, runtime->spin_seconds);
        while (run->status == CW_PENDING && cwi_wall_seconds() < until) {
        }
        runtime->has_spinner = false;
    }
    if (run->status == CW_PENDING) {
        sleep_on(run, now + seconds);
    }
    return run->status;
}

static bool is_behind_own_map(cw_run *run)
{
    cw_runtime *runtime = run->object.runtime;
    if (runtime->open_maps == 0) {
        return false;
    }
    uv_mutex_lock(&runtime->lock);
    bool behind = cwi_run_is_behind(runtime->core.runs, run, cwi_this_thread());
    uv_mutex_unlock(&runtime->lock);
    return behind;
}

cw_status cw_run_wait_for(cw_run *run, double seconds)
{
    if (!run || cwi_fork_error()) {
        return cw_run_poll(run);
    }
    if (run->status == CW_PENDING && (cwi_in_task_function() || is_behind_own_map(run))) {
        return CW_ERROR_DEADLOCK;
    }
    cw_runtime *runtime = run->object.runtime;
    cw_status status = cwi_run_await(run, seconds > 0 ? seconds : 0);
    if (runtime->is_virtual && runtime->callbacks && !cwi_in_task_function()) {
        cwi_callbacks_flush(runtime->callbacks);
    }
    return status;
}

cw_status cw_run_wait(cw_run *run)
{
    return cw_run_wait_for(run, INFINITY);
}
