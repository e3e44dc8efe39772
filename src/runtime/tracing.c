/* Switches a runtime's trace on and off, and adds the user's spans, items and outcome to it. */
#include "runtime/runtime.h"

#include <clweave/report.h>

double cw_runtime_seconds(cw_runtime *runtime)
{
    if (cw_runtime_status(runtime) != CW_OK) {
        return 0;
    }
    if (runtime->is_virtual) {
        uv_mutex_lock(&runtime->lock);
    }
    double seconds = cwi_runtime_now(runtime) - runtime->core.stream.epoch;
    if (runtime->is_virtual) {
        uv_mutex_unlock(&runtime->lock);
    }
    return seconds;
}

static cwi_trace *exchange_trace(cw_runtime *runtime, cwi_trace *trace)
{
    uv_mutex_lock(&runtime->lock);
    cwi_trace *old = runtime->core.stream.trace;
    runtime->core.stream.trace = trace;
    uv_mutex_unlock(&runtime->lock);
    return old;
}

cw_status cwi_trace_begin(cw_runtime *runtime, const char *path, cwi_error *error)
{
    if (!path || atomic_exchange(&runtime->tracing, true)) {
        return cwi_fail(error, CW_ERROR_INVALID, "a trace needs a path, and only one can be on");
    }
    const cw_device_info *devices[CWI_MAX_DEVICES];
    for (unsigned device = 0; device < runtime->backend->device_count; device++) {
        devices[device] = &runtime->backend->devices[device].info;
    }
    cwi_trace *trace =
        cwi_trace_open(path, devices, runtime->backend->device_count, runtime->is_virtual, error);
    exchange_trace(runtime, trace);
    runtime->tracing = trace != NULL;
    return error->status;
}

/* These calls have no handle to keep a message in, so it goes to the log. */
static cw_status log_failure(cw_runtime *runtime, cwi_error *error)
{
    cw_status status = error->status;
    if (status != CW_OK) {
        cwi_warn(&runtime->log, "%s", cwi_error_text(error));
    }
    cwi_error_clear(error);
    return status;
}

cw_status cw_trace_start(cw_runtime *runtime, const char *path)
{
    cwi_error error = {0};
    if (cw_runtime_status(runtime) != CW_OK) {
        return cw_runtime_status(runtime);
    }
    cwi_trace_begin(runtime, path, &error);
    return log_failure(runtime, &error);
}

cw_status cw_trace_stop(cw_runtime *runtime)
{
    cwi_error error = {0};
    if (cw_runtime_status(runtime) != CW_OK) {
        return cw_runtime_status(runtime);
    }
    cwi_trace *trace = exchange_trace(runtime, NULL);
    if (trace) {
        cwi_trace_close(trace, &error);
        runtime->tracing = false;
    }
    return log_failure(runtime, &error);
}

/* Gives the mark its end, which is now. */
static void add_mark(cw_runtime *runtime, cwi_trace_mark mark)
{
    if (cw_runtime_status(runtime) != CW_OK || !runtime->tracing) {
        return;
    }
    uv_mutex_lock(&runtime->lock);
    const cwi_stream *stream = &runtime->core.stream;
    if (stream->trace) {
        mark.end = cwi_runtime_now(runtime) - stream->epoch;
        cwi_trace_add_mark(stream->trace, mark);
    }
    uv_mutex_unlock(&runtime->lock);
}

void cw_trace_span(cw_runtime *runtime, const char *category, const char *name, double start)
{
    add_mark(runtime,
             (cwi_trace_mark){CWI_MARK_SPAN, .category = category, .text = name, .start = start});
}

void cw_trace_begin_item(cw_runtime *runtime, const char *name)
{
    add_mark(runtime, (cwi_trace_mark){CWI_MARK_ITEM_BEGIN, .text = name});
}

void cw_trace_end_item(cw_runtime *runtime, cw_status status, const char *message)
{
    add_mark(runtime, (cwi_trace_mark){CWI_MARK_ITEM_END, .status = status, .text = message});
}

void cw_trace_outcome(cw_runtime *runtime, cw_status status, const char *message)
{
    if (status != CW_OK) {
        add_mark(runtime, (cwi_trace_mark){CWI_MARK_FAILURE, .status = status, .text = message});
    }
}
