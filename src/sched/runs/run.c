/* The life of a run: its start, its failure, and its one end. */
#include "sched/runs/internal.h"

#include <stdlib.h>

static void free_records(cw_run *run)
{
    for (size_t i = 0; run->rows && i < run->body->tasks.count; i++) {
        cwi_rows_hold(&run->rows[i], NULL);
    }
    free(run->rows);
    free(run->tasks);
    free(run->claims);
    free(run->next_input);
    free(run->awaited);
    free(run->unsplit);
    cwi_error_clear(&run->origin);
    run->rows = NULL;
    run->tasks = NULL;
    run->claims = NULL;
    run->next_input = NULL;
    run->awaited = NULL;
    run->unsplit = NULL;
}

static bool make_records(const cwi_runs *runs, cw_run *run)
{
    const cwi_body *body = run->body;
    bool notifies = run->on_done != NULL;
    for (size_t i = 0; i < body->functions.count; i++) {
        notifies |= body->functions.items[i].on_done != NULL;
    }
    run->tasks = cwi_alloc(cwi_vertex_count(body), sizeof *run->tasks);
    run->claims = cwi_alloc(body->uses.count, sizeof *run->claims);
    run->next_input = cwi_alloc(body->inputs.count, sizeof *run->next_input);
    bool complete = run->tasks && run->claims && run->next_input;
    if (notifies) {
        run->notices = cwi_alloc(body->functions.count + 1, sizeof *run->notices);
        complete &= run->notices != NULL;
    }
    if (runs->stream->trace) {
        run->awaited = cwi_alloc(cwi_vertex_count(body), sizeof *run->awaited);
        run->unsplit = cwi_alloc(body->tasks.count, sizeof *run->unsplit);
        run->owner.item = cwi_trace_item(runs->stream->trace);
        complete &= run->awaited && run->unsplit;
    }
    if (!complete) {
        free_records(run);
    }
    run->notifies = complete && notifies;
    return complete;
}

/* In rows, or in elements of a flat array. */
static size_t widest_halo(const cwi_body *body)
{
    int64_t widest = 0;
    for (size_t i = 0; i < body->patterns.count; i++) {
        const cwi_pattern *pattern = &body->patterns.items[i];
        for (size_t axis = 0; axis < 3 && !pattern->is_flat; axis++) {
            const cwi_reach *reach = &pattern->axes[axis];
            int64_t beyond = (reach->high - reach->low + 2 - llabs(reach->scale)) / 2;
            widest = CWI_MAX(widest, reach->scale ? beyond / reach->divisor : 0);
        }
    }
    return (size_t)widest;
}

bool cwi_run_start(cwi_runs *runs, cw_run *run, const cwi_ranking *ranking)
{
    cwi_body *body = run->body;
    if (!make_records(runs, run)) {
        return false;
    }
    cwi_retain(&run->object);
    atomic_fetch_add(&body->references, 1);
    atomic_fetch_add(&(body->origin ? body->origin : body)->pending_runs, 1);
    cwi_list_append(&runs->pending, &run->link);
    runs->maps += run->mapper != 0;
    run->owner.id = ++runs->last_run;
    run->owner.submitted = runs->stream->now;
    run->unfinished = run->distant = body->tasks.count;
    run->roomy = ranking->roomy;
    run->margin = widest_halo(body);
    for (size_t vertex = 0; vertex < cwi_vertex_count(body); vertex++) {
        uint32_t predecessors = cwi_vertex(body, vertex).predecessor_count;
        run->tasks[vertex] = (cwi_task_state){
            .waiting = predecessors,
            .unfinished = predecessors,
            .lane = CWI_NO_LANE,
        };
    }
    cwi_rank(runs, run, ranking);
    cwi_claims_join(runs, run);
    cwi_run_seek_leader(runs, run);
    for (uint32_t task = 0; task < body->tasks.count; task++) {
        if (run->tasks[task].waiting == 0) {
            cwi_task_enqueue(runs, run, task);
        }
    }
    cwi_run_touch(runs, run);
    return true;
}

static void disown_writes(cwi_runs *runs, cw_run *run, const cwi_task *task, const cwi_error *cause)
{
    const cwi_access *accesses = cwi_task_accesses(run->body, task);
    for (size_t i = 0; i < task->access_count; i++) {
        cwi_data_state *state = cwi_state_of(runs->mem, cwi_access_data(run->body, &accesses[i]));
        cw_box boxes[CWI_MAX_BOXES];
        cw_box items = cwi_task_range(task);
        size_t count = accesses[i].mode == CW_READ
                           ? 0
                           : cwi_access_boxes(run->body, &accesses[i], &items, boxes);
        for (size_t box = 0; box < count; box++) {
            cwi_state_lose(runs->mem, state, &boxes[box], cause);
        }
    }
}

static void abandon_tasks(cwi_runs *runs, cw_run *run)
{
    if (run->error.status == CW_OK) {
        run->error.status = CW_CANCELLED;
    }
    cwi_error cause = {0};
    if (run->error.status == CW_CANCELLED) {
        cwi_fail(&cause, CW_CANCELLED, "the run that was to write it was cancelled");
    } else if (run->origin.status != CW_OK) {
        /* Failures that follow from one another would otherwise quote each other without end. */
        cwi_fail(&cause, run->error.status, "%s", cwi_error_text(&run->origin));
    } else {
        cwi_fail(&cause, run->error.status, "the run that was to write it failed: %s",
                 cwi_error_text(&run->error));
    }
    for (uint32_t task = 0; task < run->body->tasks.count; task++) {
        if (run->tasks[task].phase != CWI_DONE) {
            disown_writes(runs, run, cwi_run_task(run, task), &cause);
            cwi_run_notify(runs, run, task, false);
        }
    }
    cwi_error_clear(&cause);
}

static bool must_return(const cw_run *run, size_t use)
{
    const cw_data *data = run->body->uses.items[use].data;
    return data->host && data->bytes && run->claims[use].writes && !cwi_run_is_superseded(run, use);
}

static void return_borrowed(cwi_runs *runs, cw_run *run)
{
    cwi_purpose purpose = {.owner = &run->owner, .body = run->body, .owns_host = true};
    for (size_t use = 0; use < run->body->uses.count; use++) {
        if (must_return(run, use)) {
            cwi_plan_return(runs->mem, &purpose,
                            cwi_state_of(runs->mem, run->body->uses.items[use].data));
        }
    }
}

/* What is not home now has been lost on the way, or before. */
static void check_returned(cwi_runs *runs, cw_run *run)
{
    for (size_t use = 0; use < run->body->uses.count && run->error.status == CW_OK; use++) {
        const cw_data *data = run->body->uses.items[use].data;
        const cwi_data_state *state = cwi_state_of(runs->mem, data);
        if (must_return(run, use) && cwi_region_map_count(&state->host->valid, &data->whole) <
                                         cwi_box_volume(&data->whole)) {
            cwi_run_fail(runs, run, 0, cwi_status_of_loss(&state->loss),
                         "some of \"%s\" could not be returned to its array: %s", data->name,
                         cwi_error_text(&state->loss));
        }
    }
}

static void publish(cw_run *run, cwi_run_phase phase)
{
    run->phase = phase;
    atomic_store(&run->status, run->error.status);
}

static void record_failure(const cwi_stream *stream, const cw_run *run)
{
    cwi_trace_add_mark(stream->trace,
                       (cwi_trace_mark){CWI_MARK_FAILURE, .text = cwi_error_text(&run->error),
                                        .end = stream->now - stream->epoch,
                                        .status = run->error.status, .run = run->owner.id,
                                        .item = run->owner.item});
}

static void end(cwi_runs *runs, cw_run *run)
{
    if (run->error.status != CW_OK && runs->stream->trace) {
        record_failure(runs->stream, run);
    }
    if (run->touched) {
        cwi_list_remove(&runs->output->touched, &run->touch);
    }
    cwi_claims_leave(runs, run);
    if (run->follower) {
        cwi_run_touch(runs, run->follower);
    }
    if (run->leader) {
        cwi_release(&run->leader->object);
    }
    cwi_body *origin = run->body->origin ? run->body->origin : run->body;
    if (run->error.status == CW_OK && run->body->lineage) {
        run->body->has_succeeded = origin->has_succeeded = true;
    }
    runs->maps -= run->mapper != 0;
    free_records(run);
    cwi_list_remove(&runs->pending, &run->link);
    cwi_list_append(&runs->output->ended, &run->link);
    if (run->notifies) {
        cwi_run_post(runs, &run->notices[run->body->functions.count],
                     (cwi_notice){.run = run, .status = run->error.status, .user = run->user});
    }
    if (!runs->pending.first) {
        runs->last_key = 0;
        runs->next_key = 0;
    }
    atomic_fetch_sub(&origin->pending_runs, 1);
    publish(run, CWI_ENDED);
}

static void open_map(cwi_runs *runs, cw_run *run)
{
    cwi_data_state *state = cwi_state_of(runs->mem, run->body->uses.items[0].data);
    const cwi_replica *host = state->host;
    run->mapped = host ? host->block->buffer.host : NULL;
    run->mapped_file = host ? host->block->buffer.file : NULL;
    const cwi_access *access = run->body->accesses.items;
    if (access->mode == CW_READ) {
        cwi_expect_read(state, &access->box);
    }
    runs->ready_maps++;
    cwi_list_append(&runs->output->mapped, &run->touch);
    publish(run, CWI_MAPPED);
}

static void review(cwi_runs *runs, cw_run *run)
{
    if (run->phase == CWI_ACTIVE) {
        bool over = run->stopped ? run->parts == 0 : run->unfinished == 0;
        cwi_run_lead(runs, run);
        if (!over || run->ungranted || (run->leader && run->leader->phase != CWI_ENDED)) {
            return;
        }
        runs->working_runs -= !run->follower;
        run->phase = CWI_RETURNING;
        if (run->stopped) {
            abandon_tasks(runs, run);
        }
        return_borrowed(runs, run);
    }
    if (run->phase != CWI_RETURNING || run->owner.commands || runs->stream->broken) {
        return;
    }
    check_returned(runs, run);
    if (run->mapper && run->error.status != CW_OK && run->tasks[0].phase == CWI_DONE) {
        /* The box was claimed on the host for a write that will now never come. */
        disown_writes(runs, run, cwi_run_task(run, 0), &run->error);
    }
    if (run->mapper && run->error.status == CW_OK) {
        open_map(runs, run);
    } else {
        end(runs, run);
    }
}

void cwi_runs_review(cwi_runs *runs)
{
    cw_run *run = CWI_MEMBER(cwi_list_take(&runs->output->touched), cw_run, touch);
    run->touched = false;
    review(runs, run);
}

void cwi_run_unmap(cwi_runs *runs, cw_run *run)
{
    runs->ready_maps--;
    end(runs, run);
}
