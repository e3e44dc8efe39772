/* Creates and destroys runtimes. */
#include "runtime/runtime.h"

#include "backend/host.h"

#include <stdlib.h>

/* Half of the host's limit is for owned data, and a quarter for the devices that use its memory.
 * The rest is left for staging, and for the boxes that are mapped. */
enum { OWNED_DIVISOR = 2, DEVICES_DIVISOR = 4 };

static size_t share_of(size_t host_limit, size_t divisor)
{
    return host_limit ? CWI_MAX(host_limit / divisor, 1) : 0;
}

static cw_runtime *allocate(void)
{
    cw_runtime *runtime = cwi_alloc(1, sizeof *runtime);
    /* None of these can fail on Linux. The core's lock is recursive for a virtual backend, which
     * calls task functions from inside. */
    if (runtime) {
        (void)uv_mutex_init_recursive(&runtime->lock);
        (void)uv_mutex_init(&runtime->inbox_lock);
        (void)uv_mutex_init(&runtime->handles_lock);
        (void)uv_cond_init(&runtime->changed);
    }
    return runtime;
}

static bool start_core(cw_runtime *runtime, const cwi_settings *settings)
{
    cwi_core_settings core = {
        .policy = settings->policy,
        .host_workers = settings->params.host_threads,
        .host_budget = runtime->host_budget,
        .inspect = runtime->checks ? cwi_inspect : NULL,
        .cache = runtime->cache,
    };
    runtime->log = (cwi_log){settings->params.log, settings->params.user};
    runtime->core.stream.epoch = cwi_runtime_now(runtime);
    return cwi_core_init(&runtime->core, runtime->backend, &core);
}

static cwi_fuse_mode fuse_mode(const cw_runtime *runtime, const cw_runtime_params *params)
{
    /* The checker looks at the data before each launch. */
    if (params->no_fuse || runtime->checks) {
        return CWI_FUSE_OFF;
    }
    return params->eager_fuse ? CWI_FUSE_EAGERLY : CWI_FUSE_WHERE_IT_PAYS;
}

static void start(cw_runtime *runtime, const cwi_settings *settings)
{
    cwi_backend *backend = runtime->backend;
    runtime->is_virtual = backend->functions->step != NULL;
    runtime->checks = settings->params.check && !runtime->is_virtual;
    runtime->infers = !settings->params.no_infer;
    runtime->saves_costs = runtime->cache && !settings->params.simulate;
    runtime->spin_seconds = cwi_spin_seconds(backend);
    runtime->largest_unstaged = SIZE_MAX;
    runtime->host_budget = share_of(settings->params.host_limit, OWNED_DIVISOR);
    runtime->spill = cwi_strdup(settings->params.spill);
    backend->report = cwi_report;
    backend->receiver = runtime;
    for (unsigned device = 0; device < backend->device_count; device++) {
        cw_device *record = &backend->devices[device];
        record->runtime = runtime;
        if (record->stages) {
            runtime->largest_unstaged =
                CWI_MIN(runtime->largest_unstaged, record->largest_unstaged);
        }
    }
    runtime->fuser =
        cwi_fuser_create(backend, fuse_mode(runtime, &settings->params), &runtime->log);
    bool started = start_core(runtime, settings) && runtime->spill && runtime->fuser;
    if (started && !runtime->is_virtual) {
        runtime->workers = cwi_workers_create(runtime, settings->params.host_threads);
        started = runtime->workers && cwi_inbox_start(runtime);
    }
    if (started) {
        runtime->callbacks = cwi_callbacks_create(settings->params.loop, runtime->is_virtual);
    }
    if (!runtime->callbacks) {
        cwi_fail(&runtime->error, CW_ERROR_NO_MEMORY,
                 "the runtime could not get the memory, threads or file descriptors that it needs");
    } else if (settings->params.trace && *settings->params.trace) {
        cwi_trace_begin(runtime, settings->params.trace, &runtime->error);
    }
}

static cwi_backend *open_devices(const cw_runtime_params *params, cwi_error *error)
{
    cwi_opencl_options options = {
        .devices = params->devices,
        .memory_limit = params->memory_limit,
        .host_share = share_of(params->host_limit, DEVICES_DIVISOR),
        .zero_copy = !params->no_zero_copy,
        .log = {params->log, params->user},
    };
    if (cwi_fork_error()) {
        cwi_fail_from(error, cwi_fork_error());
        return NULL;
    }
    cwi_watch_for_fork();
    cwi_backend *backend = cwi_opencl_open(&options, error);
    return backend && params->simulate ? cwi_sim_predict(backend, params->simulate, error)
                                       : backend;
}

cw_runtime *cwi_runtime_create_on(cwi_backend *backend, const cw_runtime_params *params)
{
    cw_runtime *runtime = allocate();
    if (!runtime) {
        if (backend) {
            backend->functions->close(backend);
        }
        return NULL;
    }
    cwi_settings settings = {0};
    runtime->backend = backend;
    if (cwi_settings_read(&settings, params, &runtime->error) == CW_OK && !backend) {
        runtime->backend = open_devices(&settings.params, &runtime->error);
    }
    runtime->cache = settings.cache;
    if (runtime->error.status == CW_OK) {
        start(runtime, &settings);
    }
    return runtime;
}

cw_runtime *cw_runtime_create(const cw_runtime_params *params)
{
    return cwi_runtime_create_on(NULL, params);
}

/* Or else a map has become ready, which is to be ended in turn. */
static bool runs_have_ended(cw_runtime *runtime, const void *unused)
{
    (void)unused;
    return (!cwi_runs_pending(runtime->core.runs)->first || cwi_runs_mapped(runtime->core.runs)) &&
           runtime->releasing == 0;
}

static bool stream_is_empty(cw_runtime *runtime, const void *unused)
{
    (void)unused;
    return runtime->core.stream.live == 0 && runtime->releasing == 0;
}

static bool cancel_runs(cw_runtime *runtime)
{
    cwi_core *core = cwi_enter(runtime);
    bool found = cwi_runs_pending(core->runs)->first != NULL;
    CWI_EACH(cw_run, run, *cwi_runs_pending(core->runs), link) {
        if (run->phase == CWI_MAPPED) {
            cwi_core_unmap(core, run);
        } else if (run->body->naming != CWI_BY_DATA) {
            cwi_core_cancel(core, run);
        }
    }
    cwi_leave(runtime);
    return found;
}

/* A callback may still map data, so this goes round until nothing is left after the callbacks. */
static void end_runs(cw_runtime *runtime)
{
    do {
        while (cancel_runs(runtime) && cwi_wait_until(runtime, runs_have_ended, NULL)) {
        }
        cwi_callbacks_flush(runtime->callbacks);
    } while (cancel_runs(runtime) && cwi_wait_until(runtime, runs_have_ended, NULL));
    cwi_wait_until(runtime, runs_have_ended, NULL);
}

static cw_status wind_down(cw_runtime *runtime)
{
    end_runs(runtime);
    cwi_handles_release_all(runtime);
    cwi_wait_until(runtime, stream_is_empty, NULL);
    cwi_core_wind_down(cwi_enter(runtime));
    cwi_leave(runtime);
    cwi_wait_until(runtime, stream_is_empty, NULL);
    if (runtime->saves_costs) {
        cwi_costs_save(&runtime->core.costs, runtime->cache);
    }
    cwi_callbacks_destroy(runtime->callbacks);
    return runtime->tracing ? cw_trace_stop(runtime) : CW_OK;
}

cw_status cw_runtime_destroy(cw_runtime *runtime)
{
    if (!runtime) {
        return CW_OK;
    }
    if (cwi_fork_error()) {
        return CW_ERROR_FORKED;
    }
    if (cwi_in_task_function() || cwi_callbacks_is_busy_here(runtime->callbacks) ||
        atomic_exchange(&runtime->closing, true)) {
        return CW_ERROR_DEADLOCK;
    }
    cw_status status = runtime->callbacks ? wind_down(runtime) : CW_OK;
    cwi_handles_release_all(runtime);
    cwi_fuser_destroy(runtime->fuser);
    cwi_workers_destroy(runtime->workers);
    cwi_inbox_stop(runtime);
    if (runtime->backend) {
        runtime->backend->functions->close(runtime->backend);
    }
    cwi_core_clear(&runtime->core);
    cwi_shelf_clear(&runtime->shelf);
    uv_cond_destroy(&runtime->changed);
    uv_mutex_destroy(&runtime->handles_lock);
    uv_mutex_destroy(&runtime->inbox_lock);
    uv_mutex_destroy(&runtime->lock);
    cwi_error_clear(&runtime->error);
    free(runtime->cache);
    free(runtime->spill);
    free(runtime);
    return status;
}

static const cwi_error *error_of(const cw_runtime *runtime)
{
    return cwi_fork_error() ? cwi_fork_error() : &runtime->error;
}

cw_status cw_runtime_status(const cw_runtime *runtime)
{
    return runtime ? error_of(runtime)->status : CW_ERROR_NO_MEMORY;
}

const char *cw_runtime_error(const cw_runtime *runtime)
{
    return runtime ? cwi_error_text(error_of(runtime)) : cw_status_text(CW_ERROR_NO_MEMORY);
}
