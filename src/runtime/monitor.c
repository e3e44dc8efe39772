/* Lets one thread at a time into the core, and carries what comes out of it to where it goes.
 *
 * A thread that submits, or that reports and has nothing else to do, runs the core itself, which
 * saves a wake-up each way. The runtime's own loop takes the other reports. */
#include "backend/host.h"
#include "runtime/runtime.h"

double cwi_runtime_now(cw_runtime *runtime)
{
    return runtime->is_virtual ? runtime->backend->functions->now(runtime->backend)
                               : cwi_wall_seconds();
}

cwi_core *cwi_enter(cw_runtime *runtime)
{
    uv_mutex_lock(&runtime->lock);
    runtime->core.mem.stream.now = cwi_runtime_now(runtime);
    return &runtime->core;
}

/* Releasing a body can destroy data, which enters the core again. */
static void release_runs(cw_runtime *runtime, cwi_list ended)
{
    CWI_EACH(cw_run, run, ended, link) {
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

void cwi_leave(cw_runtime *runtime)
{
    cwi_core *core = &runtime->core;
    if (runtime->stepping) {
        uv_mutex_unlock(&runtime->lock);
        return;
    }
    cwi_core_advance(core);
    cwi_command *host = NULL;
    cwi_stream_flush(&core->mem.stream, runtime->is_virtual ? NULL : &host);
    if (host) {
        cwi_workers_add(runtime->workers, host);
    }
    if (core->notices.first) {
        cwi_courier_post(runtime->courier, &core->notices);
    }
    cwi_list ended = core->ended;
    core->ended = (cwi_list){0};
    if (ended.first) {
        runtime->releasing++;
    }
    bool wakes = runtime->waiters && (core->has_news || runtime->closing || runtime->is_virtual);
    core->has_news = false;
    uv_mutex_unlock(&runtime->lock);

    if (wakes) {
        uv_cond_broadcast(&runtime->changed);
    }
    if (ended.first) {
        release_runs(runtime, ended);
    }
}

static void take_reports(cw_runtime *runtime, cwi_command *more)
{
    cwi_core *core = cwi_enter(runtime);
    uv_mutex_lock(&runtime->inbox_lock);
    cwi_command *earlier = cwi_commands_take_all(&runtime->inbox);
    uv_mutex_unlock(&runtime->inbox_lock);
    cwi_stream_report(&core->mem.stream, earlier);
    cwi_stream_report(&core->mem.stream, more);
    cwi_leave(runtime);
}

void cwi_report(void *receiver, cwi_command *commands, bool idle)
{
    cw_runtime *runtime = receiver;
    if (idle) {
        take_reports(runtime, commands);
        return;
    }
    uv_mutex_lock(&runtime->inbox_lock);
    cwi_commands_push_all(&runtime->inbox, commands);
    uv_async_send(&runtime->bell);
    uv_mutex_unlock(&runtime->inbox_lock);
}

static void answer_bell(uv_async_t *bell)
{
    cw_runtime *runtime = bell->data;
    uv_mutex_lock(&runtime->inbox_lock);
    bool has_reports = runtime->inbox.first != NULL;
    if (runtime->loop_stops) {
        uv_close((uv_handle_t *)bell, NULL);
    }
    uv_mutex_unlock(&runtime->inbox_lock);
    if (has_reports) {
        take_reports(runtime, NULL);
    }
}

static void run_loop(void *loop)
{
    uv_run(loop, UV_RUN_DEFAULT);
}

bool cwi_monitor_start(cw_runtime *runtime)
{
    if (uv_loop_init(&runtime->loop) != 0) {
        return false;
    }
    runtime->bell.data = runtime;
    if (uv_async_init(&runtime->loop, &runtime->bell, answer_bell) == 0) {
        runtime->has_loop = uv_thread_create(&runtime->thread, run_loop, &runtime->loop) == 0;
        if (runtime->has_loop) {
            return true;
        }
        uv_close((uv_handle_t *)&runtime->bell, NULL);
        run_loop(&runtime->loop);
    }
    uv_loop_close(&runtime->loop);
    return false;
}

void cwi_monitor_stop(cw_runtime *runtime)
{
    if (runtime->has_loop) {
        uv_mutex_lock(&runtime->inbox_lock);
        runtime->loop_stops = true;
        uv_async_send(&runtime->bell);
        uv_mutex_unlock(&runtime->inbox_lock);
        uv_thread_join(&runtime->thread);
        uv_loop_close(&runtime->loop);
    }
}

/* Returns whether anything happened. */
static bool step_inside(cw_runtime *runtime)
{
    runtime->stepping = true;
    cwi_command *commands = runtime->backend->functions->step(runtime->backend);
    runtime->stepping = false;
    runtime->core.mem.stream.now = cwi_runtime_now(runtime);
    cwi_stream_report(&runtime->core.mem.stream, commands);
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
    cwi_courier_flush(runtime->courier);
}

bool cwi_wait_until(cw_runtime *runtime, bool (*holds)(cw_runtime *runtime, const void *subject),
                    const void *subject)
{
    bool possible = true;
    uv_mutex_lock(&runtime->lock);
    while (possible && !holds(runtime, subject)) {
        if (runtime->is_virtual && !runtime->stepping && step_inside(runtime)) {
            cwi_leave(runtime);
            cwi_courier_flush(runtime->courier);
            uv_mutex_lock(&runtime->lock);
        } else if (runtime->is_virtual && (runtime->stepping || !runtime->core.held_maps)) {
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
