/* Lets one thread at a time into the core, and carries what comes out of it to where it goes. */
#include "backend/host.h"
#include "runtime/runtime.h"

double cwi_runtime_now(cw_runtime *runtime)
{
    return runtime->is_virtual ? runtime->backend->functions->now(runtime->backend)
                               : cwi_wall_seconds();
}

/* The core is usually left again sooner than a thread could fall asleep and be woken. */
static void lock(cw_runtime *runtime)
{
    static const double SPIN_SECONDS = 40e-6;
    if (uv_mutex_trylock(&runtime->lock) == 0) {
        return;
    }
    double until = runtime->spin_seconds > 0 ? cwi_wall_seconds() + SPIN_SECONDS : 0;
    while (cwi_wall_seconds() < until) {
        if (uv_mutex_trylock(&runtime->lock) == 0) {
            return;
        }
    }
    uv_mutex_lock(&runtime->lock);
}

cwi_core *cwi_enter(cw_runtime *runtime)
{
    lock(runtime);
    runtime->core.stream.now = cwi_runtime_now(runtime);
    return &runtime->core;
}

/* Releasing a body can destroy data, which enters the core again. */
static void release_runs(cw_runtime *runtime, cwi_list ended)
{
    CWI_EACH(cw_run, run, ended, link) {
        cwi_run_wake(run);
        cwi_body_release(run->body);
        cwi_release(&run->object);
    }
    runtime->releasing--;
    if (runtime->closing) {
        uv_mutex_lock(&runtime->lock);
        uv_cond_broadcast(&runtime->changed);
        uv_mutex_unlock(&runtime->lock);
    }
}

static bool leave(cw_runtime *runtime, bool is_hurried)
{
    cwi_core *core = &runtime->core;
    if (runtime->stepping) {
        uv_mutex_unlock(&runtime->lock);
        return true;
    }
    bool is_done = cwi_core_advance(core, is_hurried);
    cwi_command *host = NULL;
    cwi_stream_flush(&core->stream, runtime->is_virtual ? NULL : &host);
    if (host) {
        cwi_workers_add(runtime->workers, host);
    }
    if (core->output.notices.first) {
        cwi_callbacks_post(runtime->callbacks, &core->output.notices);
    }
    while (core->output.mapped.first) {
        cwi_run_wake(CWI_MEMBER(cwi_list_take(&core->output.mapped), cw_run, touch));
    }
    cwi_list ended = core->output.ended;
    core->output.ended = (cwi_list){0};
    if (ended.first) {
        runtime->releasing++;
    }
    bool wakes = runtime->waiters && (runtime->closing || runtime->is_virtual);
    cwi_device_set lost = core->unannounced;
    core->unannounced = 0;
    uv_mutex_unlock(&runtime->lock);

    /* The log is the user's function, so it is called outside the lock. A loss never changes. */
    for (; lost; lost &= lost - 1) {
        cwi_warn(&runtime->log, "%s",
                 cwi_error_text(cwi_device_loss(core->parts, cwi_lowest_device(lost))));
    }
    if (wakes) {
        uv_cond_broadcast(&runtime->changed);
    }
    if (ended.first) {
        release_runs(runtime, ended);
    }
    return is_done;
}

void cwi_leave(cw_runtime *runtime)
{
    (void)leave(runtime, false);
}

bool cwi_leave_soon(cw_runtime *runtime)
{
    return leave(runtime, true);
}

/* Returns whether anything happened. */
static bool step_inside(cw_runtime *runtime)
{
    runtime->stepping = true;
    cwi_command *commands = runtime->backend->functions->step(runtime->backend);
    runtime->stepping = false;
    runtime->core.stream.now = cwi_runtime_now(runtime);
    cwi_stream_report(&runtime->core.stream, commands);
    return commands != NULL;
}

void cwi_step(cw_runtime *runtime)
{
    cwi_enter(runtime);
    if (runtime->stepping) {
        cwi_leave(runtime);
        return;
    }
    step_inside(runtime);
    cwi_leave(runtime);
    cwi_callbacks_flush(runtime->callbacks);
}

bool cwi_wait_until(cw_runtime *runtime, bool (*holds)(cw_runtime *runtime, const void *subject),
                    const void *subject)
{
    bool possible = true;
    uv_mutex_lock(&runtime->lock);
    while (possible && !holds(runtime, subject)) {
        if (runtime->is_virtual && !runtime->stepping && step_inside(runtime)) {
            cwi_leave(runtime);
            cwi_callbacks_flush(runtime->callbacks);
            uv_mutex_lock(&runtime->lock);
        } else if (runtime->is_virtual &&
                   (runtime->stepping || !cwi_runs_mapped(runtime->core.runs))) {
            possible = false;
        } else {
            runtime->waiters++;
            uv_cond_wait(&runtime->changed, &runtime->lock);
            runtime->waiters--;
        }
    }
    uv_mutex_unlock(&runtime->lock);
    return possible;
}
