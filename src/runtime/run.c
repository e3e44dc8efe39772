/* Graph handles, and the runs that are submitted from them. */
#include "backend/host.h"
#include "base/params.h"
#include "runtime/runtime.h"

#include <stdlib.h>

void cwi_graph_open(cw_graph *graph)
{
    const cwi_backend *backend = graph->object.runtime->backend;
    if (graph->object.error.status != CW_OK) {
        return;
    }
    graph->log = &graph->object.runtime->log;
    graph->checks = graph->object.runtime->checks;
    graph->devices = backend->devices;
    graph->device_count = backend->device_count;
    graph->body = cwi_body_create(&graph->object.runtime->shelf);
    if (!graph->body) {
        cwi_fail_memory(&graph->object.error);
    }
}

static void destroy_graph(cwi_object *object)
{
    cwi_fuse_forget((cw_graph *)object);
    cwi_graph_clear((cw_graph *)object);
    free(object);
}

cw_graph *cw_graph_create(cw_runtime *runtime)
{
    cw_graph *graph = cwi_handle_create(runtime, sizeof *graph, destroy_graph);
    if (graph) {
        cwi_graph_open(graph);
    }
    return graph;
}

void cw_graph_release(cw_graph *graph)
{
    cwi_handle_release((cwi_object *)graph);
}

/* Forgets the graph's last failure, and makes it ready to run. */
static cw_status prepare(cw_graph *graph)
{
    if (cwi_fork_error()) {
        return cwi_fail_from(&graph->object.error, cwi_fork_error());
    }
    if (graph->object.error.status == CW_OK) {
        cwi_error_clear(&graph->last_failure);
        graph->error_task = 0;
    }
    return cwi_graph_seal(graph);
}

cw_status cw_graph_validate(cw_graph *graph)
{
    cw_status status = graph ? prepare(graph) : CW_ERROR_NO_MEMORY;
    if (status != CW_OK) {
        return status;
    }
    cwi_core *core = cwi_enter(graph->object.runtime);
    cwi_core_admit(core, graph->body, cwi_first_devices(graph->device_count), &graph->last_failure,
                   &graph->error_task);
    cwi_leave(graph->object.runtime);
    return graph->last_failure.status;
}

const cw_task_plan *cw_graph_explain(cw_graph *graph, cw_task task)
{
    cw_task_plan *plan = cwi_graph_explain(graph, task);
    if (plan && !cwi_fuse_explain(graph->object.runtime->fuser, graph, (uint32_t)task - 1, plan)) {
        cwi_fail_memory(&graph->last_failure);
        return NULL;
    }
    return plan;
}

static void destroy_run(cwi_object *object)
{
    cw_run *run = (cw_run *)object;
    cwi_error_clear(&run->error);
    cwi_error_clear(&object->error);
    free(run->notices);
    free(run->unfused);
    free(run);
}

static cw_status read_params(cw_graph *graph, const cw_submit_params *params, cw_run *run)
{
    cw_submit_params known;
    cwi_error *error = &graph->last_failure;
    if (cwi_read_params(&known, sizeof known, params, "cw_submit_params", error) != CW_OK) {
        return error->status;
    }
    if (!cwi_device_choice(graph->devices, graph->device_count, known.devices, &run->devices) ||
        !run->devices) {
        return cwi_fail(error, CW_ERROR_INVALID,
                        "the run's list of devices is empty, or has one that is not among the %u "
                        "of this runtime",
                        graph->device_count);
    }
    run->body = graph->body;
    run->priority = known.priority;
    run->on_done = known.on_done;
    run->user = known.user;
    return CW_OK;
}

/* Whatever speaks against the fused body, the graph's own says better, or does not mind. */
static cw_status admit(cwi_core *core, cw_graph *graph, cw_run *run, cwi_body *fused)
{
    cwi_error refusal = {0};
    if (fused && cwi_core_admit(core, fused, run->devices, &refusal, &(cw_task){0}) == CW_OK) {
        run->body = fused;
        return CW_OK;
    }
    cwi_error_clear(&refusal);
    return cwi_core_admit(core, run->body, run->devices, &graph->last_failure, &graph->error_task);
}

/* Once the core is left, a callback may use or release the graph and the run on another thread. */
static cw_status start(cw_graph *graph, cw_run *run, cwi_intent intent)
{
    cw_runtime *runtime = graph->object.runtime;
    cwi_error *error = &graph->last_failure;
    cwi_body *fused = cwi_fuse(runtime->fuser, graph);
    run->unfused = runtime->tracing ? cwi_fuse_reasons(runtime->fuser, graph) : NULL;
    cwi_core *core = cwi_enter(runtime);
    if (runtime->closing && intent != CWI_TO_MAP) {
        cwi_fail(error, CW_ERROR_INVALID, "the runtime is being destroyed");
    } else if (intent != CWI_TO_LEAVE && cwi_run_is_behind(core->runs, run, cwi_this_thread())) {
        cwi_fail(error, CW_ERROR_DEADLOCK,
                 "it would wait for ever behind a map that this thread holds; unmap that first");
    } else if (admit(core, graph, run, fused) == CW_OK) {
        if (!cwi_core_submit(core, run)) {
            cwi_fail_memory(error);
        } else if (run->notifies) {
            cwi_callbacks_expect(runtime->callbacks);
        }
    }
    cw_status status = error->status;
    cwi_leave(runtime);
    return status;
}

cw_status cwi_submit(cw_graph *graph, const cw_submit_params *params, cwi_intent intent,
                     cw_run **handle)
{
    cw_status mistake = prepare(graph);
    cw_run *run = *handle = cwi_handle_create(graph->object.runtime, sizeof *run, destroy_run);
    if (!run) {
        return mistake != CW_OK ? mistake : cwi_fail_memory(&graph->last_failure);
    }
    atomic_init(&run->status, CW_PENDING);
    run->mapper = intent == CWI_TO_MAP ? cwi_this_thread() : 0;
    if (mistake == CW_OK && read_params(graph, params, run) == CW_OK &&
        start(graph, run, intent) == CW_OK) {
        return CW_OK;
    }
    run->phase = CWI_ENDED;
    run->error_task = graph->error_task;
    run->status = cwi_fail_from(
        &run->error, cw_graph_status(graph) == CW_OK ? &graph->last_failure : &graph->object.error);
    return run->status;
}

cw_status cw_graph_submit(cw_graph *graph, const cw_submit_params *params, cw_run **handle)
{
    cw_run *unwanted = NULL;
    handle = handle ? handle : &unwanted;
    *handle = NULL;
    cw_status status = graph ? cwi_submit(graph, params, CWI_TO_LEAVE, handle) : CW_ERROR_NO_MEMORY;
    cw_run_release(unwanted);
    return status;
}

cw_status cw_graph_run(cw_graph *graph)
{
    if (!graph) {
        return CW_ERROR_NO_MEMORY;
    }
    if (cwi_in_task_function() && prepare(graph) == CW_OK) {
        return cwi_fail(&graph->last_failure, CW_ERROR_DEADLOCK,
                        "a task's function cannot wait for a run; submit it with a callback");
    }
    cw_run *run = NULL;
    cw_status status = cwi_submit(graph, NULL, CWI_TO_WAIT, &run);
    if (status == CW_OK && (status = cw_run_wait(run)) != CW_OK) {
        /* A callback that ran meanwhile may have used the graph. */
        cwi_error_clear(&graph->last_failure);
        graph->error_task = cw_run_error_task(run);
        cwi_fail(&graph->last_failure, status, "%s",
                 run->status == CW_PENDING ? cw_status_text(status) : cw_run_error(run));
    }
    cw_run_release(run);
    return status;
}

cw_status cw_run_poll(cw_run *run)
{
    if (run && cwi_fork_error()) {
        return run->status == CW_PENDING ? CW_ERROR_FORKED : run->status;
    }
    if (run && run->object.runtime->is_virtual && run->object.runtime->callbacks) {
        cwi_step(run->object.runtime);
    }
    return run ? run->status : CW_ERROR_NO_MEMORY;
}

void cw_run_cancel(cw_run *run)
{
    if (run && run->status == CW_PENDING && !cwi_fork_error()) {
        cw_runtime *runtime = run->object.runtime;
        cwi_core_cancel(cwi_enter(runtime), run);
        cwi_leave(runtime);
    }
}

const char *cw_run_error(const cw_run *run)
{
    if (!run) {
        return cw_status_text(CW_ERROR_NO_MEMORY);
    }
    if (run->status == CW_PENDING) {
        return cwi_fork_error() ? cwi_error_text(cwi_fork_error()) : "";
    }
    return cwi_error_text(&run->error);
}

cw_task cw_run_error_task(const cw_run *run)
{
    return run && run->status != CW_PENDING ? run->error_task : 0;
}

void cw_run_release(cw_run *run)
{
    cwi_handle_release((cwi_object *)run);
}
