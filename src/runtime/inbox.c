/* Takes the backend's and the workers' reports into the core.
 *
 * A thread that has nothing else to do runs the core itself, which saves a wake-up. The runtime's
 * own loop takes the other reports, and goes on planning once that thread has commands to issue. */
#include "runtime/runtime.h"

static void enter_with_reports(cw_runtime *runtime, cwi_command *more)
{
    cwi_core *core = cwi_enter(runtime);
    uv_mutex_lock(&runtime->inbox_lock);
    cwi_command *earlier = cwi_commands_take_all(&runtime->inbox);
    runtime->must_advance = false;
    uv_mutex_unlock(&runtime->inbox_lock);
    cwi_stream_report(&core->stream, earlier);
    cwi_stream_report(&core->stream, more);
}

void cwi_report(void *receiver, cwi_command *commands, bool idle)
{
    cw_runtime *runtime = receiver;
    if (idle) {
        enter_with_reports(runtime, commands);
        if (cwi_leave_soon(runtime)) {
            return;
        }
    }
    uv_mutex_lock(&runtime->inbox_lock);
    cwi_commands_push_all(&runtime->inbox, idle ? NULL : commands);
    runtime->must_advance = true;
    if (!runtime->loop_stops) {
        uv_async_send(&runtime->wakeup);
    }
    uv_mutex_unlock(&runtime->inbox_lock);
}

static void on_wakeup(uv_async_t *wakeup)
{
    cw_runtime *runtime = wakeup->data;
    uv_mutex_lock(&runtime->inbox_lock);
    bool must_advance = runtime->must_advance;
    if (runtime->loop_stops) {
        uv_close((uv_handle_t *)wakeup, NULL);
    }
    uv_mutex_unlock(&runtime->inbox_lock);
    if (must_advance) {
        enter_with_reports(runtime, NULL);
        cwi_leave(runtime);
    }
}

static void run_loop(void *loop)
{
    uv_run(loop, UV_RUN_DEFAULT);
}

bool cwi_inbox_start(cw_runtime *runtime)
{
    if (uv_loop_init(&runtime->loop) != 0) {
        return false;
    }
    runtime->wakeup.data = runtime;
    if (uv_async_init(&runtime->loop, &runtime->wakeup, on_wakeup) == 0) {
        runtime->has_loop = uv_thread_create(&runtime->thread, run_loop, &runtime->loop) == 0;
        if (runtime->has_loop) {
            return true;
        }
        uv_close((uv_handle_t *)&runtime->wakeup, NULL);
        run_loop(&runtime->loop);
    }
    uv_loop_close(&runtime->loop);
    return false;
}

void cwi_inbox_stop(cw_runtime *runtime)
{
    if (runtime->has_loop) {
        uv_mutex_lock(&runtime->inbox_lock);
        runtime->loop_stops = true;
        uv_async_send(&runtime->wakeup);
        uv_mutex_unlock(&runtime->inbox_lock);
        uv_thread_join(&runtime->thread);
        uv_loop_close(&runtime->loop);
    }
}
