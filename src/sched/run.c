/* The life of a run: its start, its failure, and its one end. */
#include "sched/sched.h"

#include <stdlib.h>

static void free_records(cw_run *run)
{
    free(run->tasks);
    free(run->claims);
    free(run->next_input);
    free(run->awaited);
    run->tasks = NULL;
    run->claims = NULL;
    run->next_input = NULL;
    run->awaited = NULL;
}

static bool make_records(const cwi_core *core, cw_run *run)
{
    const cwi_body *body = run->body;
    bool notifies = run->on_done != NULL;
    for (size_t i = 0; i < body->callbacks.count; i++) {
        notifies |= body->callbacks.items[i].on_done != NULL;
    }
    run->tasks = cwi_alloc(body->tasks.count, sizeof *run->tasks);
    run->claims = cwi_alloc(body->uses.count, sizeof *run->claims);
    run->next_input = cwi_alloc(body->inputs.count, sizeof *run->next_input);
    bool complete = run->tasks && run->claims && run->next_input;
    if (notifies) {
        run->notices = cwi_alloc(body->callbacks.count + 1, sizeof *run->notices);
        complete &= run->notices != NULL;
    }
    if (core->mem.stream.trace) {
        run->awaited = cwi_alloc(body->tasks.count, sizeof *run->awaited);
        complete &= run->awaited != NULL;
    }
    if (!complete) {
        free_records(run);
    }
    run->notifies = complete && notifies;
    return complete;
}

static size_t widest_halo(const cwi_body *body)
{
    size_t widest = 0;
    for (size_t i = 0; i < body->patterns.count; i++) {
        for (size_t axis = 0; axis < 3; axis++) {
            widest = CWI_MAX(widest, body->patterns.items[i].axes[axis].halo);
        }
    }
    return widest;
}

bool cwi_core_submit(cwi_core *core, cw_run *run)
{
    cwi_body *body = run->body;
    if (!make_records(core, run)) {
        return false;
    }
    cwi_retain(&run->object);
    atomic_fetch_add(&body->references, 1);
    atomic_fetch_add(&body->pending_runs, 1);
    cwi_list_append(&core->runs, &run->link);
    core->maps += run->holder != 0;
    run->owner.id = ++core->last_run;
    run->owner.submitted = cwi_core_now(core);
    run->unfinished = body->tasks.count;
    run->roomy = cwi_roomy_devices(core, body);
    run->margin = widest_halo(body);
    for (size_t task = 0; task < body->tasks.count; task++) {
        uint32_t predecessors = body->tasks.items[task].predecessor_count;
        run->tasks[task] = (cwi_task_state){
            .waiting = predecessors,
            .unfinished = predecessors,
            .lane = CWI_NO_LANE,
        };
    }
    cwi_rank(core, run);
    cwi_claims_join(core, run);
    for (uint32_t task = 0; task < body->tasks.count; task++) {
        if (run->tasks[task].waiting == 0) {
            cwi_task_enqueue(core, run, task);
        }
    }
    cwi_run_stir(core, run);
    return true;
}

void cwi_run_stir(cwi_core *core, cw_run *run)
{
    if (!run->stirred && run->phase != CWI_ENDED) {
        run->stirred = true;
        cwi_list_append(&core->stirred, &run->stir);
    }
}

void cwi_run_stop(cwi_core *core, cw_run *run, cwi_error error, cw_task task)
{
    /* That one of its own kernels may have caused a loss matters more than the loss. */
    bool sharper =
        run->error.status == CW_ERROR_DEVICE_LOST && error.status == CW_ERROR_DEVICE_FAULT;
    /* And a lack of memory is best told by a task that it stopped. */
    sharper |= run->error.status == CW_ERROR_NO_MEMORY && error.status == CW_ERROR_NO_MEMORY &&
               task && !run->error_task;
    if (run->error.status == CW_OK || sharper) {
        cwi_error_clear(&run->error);
        run->error = error;
        run->error_task = task;
    } else {
        cwi_error_clear(&error);
    }
    if (!run->stopped) {
        run->stopped = true;
        atomic_store(&run->owner.halted, true);
        core->must_purge |= run->entries || run->parts;
    }
    cwi_run_stir(core, run);
}

void cwi_run_fail(cwi_core *core, cw_run *run, cw_task task, cw_status status, const char *format,
                  ...)
{
    va_list arguments;
    va_start(arguments, format);
    cwi_run_stop(core, run, (cwi_error){status, cwi_vformat(format, arguments)}, task);
    va_end(arguments);
}

void cwi_core_cancel(cwi_core *core, cw_run *run)
{
    if (run->phase == CWI_ACTIVE) {
        cwi_run_stop(core, run, (cwi_error){.status = CW_CANCELLED}, 0);
    }
}

static void post(cwi_core *core, cwi_notice *notice, cwi_notice contents)
{
    *notice = contents;
    cwi_retain(&contents.run->object);
    cwi_list_append(&core->notices, &notice->link);
}

void cwi_run_notify(cwi_core *core, cw_run *run, uint32_t task, cw_status status)
{
    const cwi_task *record = cwi_run_task(run, task);
    const cwi_callbacks *callbacks = cwi_task_callbacks(run->body, record);
    if (callbacks && callbacks->on_done) {
        post(core, &run->notices[record->callbacks],
             (cwi_notice){{0}, run, task + 1, status, callbacks->on_done, callbacks->user});
    }
}

static void disown_writes(cwi_core *core, cw_run *run, const cwi_task *task, const cwi_error *cause)
{
    const cwi_access *accesses = cwi_task_accesses(run->body, task);
    for (size_t i = 0; i < task->access_count; i++) {
        cwi_data_state *state = cwi_access_data(run->body, &accesses[i])->state;
        if (accesses[i].mode == CW_READ || cwi_box_volume(&accesses[i].box) == 0) {
            continue;
        }
        cwi_state_write(&core->mem, state, NULL, &accesses[i].box);
        if (state->loss.status != cause->status ||
            strcmp(cwi_error_text(&state->loss), cwi_error_text(cause)) != 0) {
            cwi_state_blame(state, cause);
        }
    }
}

static void abandon_tasks(cwi_core *core, cw_run *run)
{
    if (run->error.status == CW_OK) {
        run->error.status = CW_CANCELLED;
    }
    cwi_error cause = {0};
    if (run->error.status == CW_CANCELLED) {
        cwi_fail(&cause, CW_CANCELLED, "the run that was to write it was cancelled");
    } else {
        /* Failures that follow from one another would otherwise quote each other without end. */
        const char *text = cwi_error_text(&run->error);
        const char *root = strstr(text, "the run that was to write it ");
        cwi_fail(&cause, run->error.status, "%s%s",
                 root ? "" : "the run that was to write it failed: ", root ? root : text);
    }
    for (uint32_t task = 0; task < run->body->tasks.count; task++) {
        if (run->tasks[task].stage != CWI_DONE) {
            disown_writes(core, run, cwi_run_task(run, task), &cause);
            cwi_run_notify(core, run, task,
                           run->error_task == task + 1 ? run->error.status : CW_CANCELLED);
        }
    }
    cwi_error_clear(&cause);
}

static bool must_return(const cw_run *run, size_t use)
{
    const cw_data *data = run->body->uses.items[use].data;
    return data->host && data->bytes && run->claims[use].writes &&
           !cwi_claim_is_superseded(&run->claims[use]);
}

static void return_borrowed(cwi_core *core, cw_run *run)
{
    const cwi_purpose purpose = {.owner = &run->owner, .body = run->body};
    for (size_t use = 0; use < run->body->uses.count; use++) {
        if (must_return(run, use)) {
            cwi_plan_return(&core->mem, &purpose, run->body->uses.items[use].data->state);
        }
    }
}

/* What is not home now has been lost on the way, or before. */
static void check_returned(cwi_core *core, cw_run *run)
{
    for (size_t use = 0; use < run->body->uses.count && run->error.status == CW_OK; use++) {
        const cw_data *data = run->body->uses.items[use].data;
        if (must_return(run, use) && !cwi_region_map_is(&data->state->host->valid, 1) &&
            cwi_region_map_count(&data->state->host->valid, &data->whole) <
                cwi_box_volume(&data->whole)) {
            const cwi_error *loss = &data->state->loss;
            bool by_device =
                loss->status == CW_ERROR_DEVICE_LOST || loss->status == CW_ERROR_DEVICE_FAULT;
            cwi_run_fail(core, run, 0, by_device ? CW_ERROR_DEVICE_LOST : CW_ERROR_UNDEFINED,
                         "some of \"%s\" could not be returned to its array: %s", data->name,
                         cwi_error_text(loss));
        }
    }
}

static void publish(cwi_core *core, cw_run *run, cwi_phase phase)
{
    run->phase = phase;
    core->has_news = true;
    atomic_store(&run->status, run->error.status);
}

/* What was learned from refusals and the pace of devices holds only while there is work. */
static void rest(cwi_core *core)
{
    for (unsigned device = 0; device < core->device_count; device++) {
        core->lanes[device].done = 0;
        core->mem.memories[device].budget = core->lanes[device].device->info.budget_bytes;
    }
    core->last_key = 0;
    core->next_key = 0;
}

static void end(cwi_core *core, cw_run *run)
{
    if (run->stirred) {
        cwi_list_remove(&core->stirred, &run->stir);
    }
    cwi_claims_leave(core, run);
    core->maps -= run->holder != 0;
    free_records(run);
    cwi_list_remove(&core->runs, &run->link);
    cwi_list_append(&core->ended, &run->link);
    if (run->notifies) {
        post(core, &run->notices[run->body->callbacks.count],
             (cwi_notice){.run = run, .status = run->error.status, .user = run->user});
    }
    if (!core->runs.first) {
        rest(core);
    }
    atomic_fetch_sub(&run->body->pending_runs, 1);
    publish(core, run, CWI_ENDED);
}

static void hold(cwi_core *core, cw_run *run)
{
    const cwi_replica *host = run->body->uses.items[0].data->state->host;
    run->mapped = host ? host->block->buffer.host : NULL;
    core->held_maps++;
    publish(core, run, CWI_HELD);
}

void cwi_run_review(cwi_core *core, cw_run *run)
{
    if (run->phase == CWI_ACTIVE) {
        bool over = run->stopped ? run->entries == 0 && run->parts == 0 : run->unfinished == 0;
        if (!over || run->ungranted) {
            return;
        }
        core->working_runs--;
        run->phase = CWI_RETURNING;
        if (run->stopped) {
            abandon_tasks(core, run);
        }
        return_borrowed(core, run);
    }
    if (run->phase != CWI_RETURNING || run->owner.commands || core->mem.stream.broken) {
        return;
    }
    check_returned(core, run);
    if (run->holder && run->error.status != CW_OK && run->tasks[0].stage == CWI_DONE) {
        /* The box was claimed on the host for a write that will now never come. */
        disown_writes(core, run, cwi_run_task(run, 0), &run->error);
    }
    if (run->holder && run->error.status == CW_OK) {
        hold(core, run);
    } else {
        end(core, run);
    }
}

void cwi_core_unmap(cwi_core *core, cw_run *run)
{
    core->held_maps--;
    end(core, run);
}
