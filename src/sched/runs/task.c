/* Moves tasks from waiting to done, and passes that on along their edges. */
#include "sched/runs/internal.h"

static cwi_ready *queue_for(cwi_runs *runs, const cwi_task *task, const cwi_task_state *state)
{
    if (task->kind == CWI_TASK_HOST ||
        (task->kind == CWI_TASK_KERNEL && runs->inspects && !state->inspected)) {
        return &runs->output->calls;
    }
    return cwi_task_needs_device(task) ? &runs->output->launches : &runs->output->transfers;
}

void cwi_task_enqueue(cwi_runs *runs, cw_run *run, uint32_t task)
{
    const cwi_task *record = cwi_run_task(run, task);
    cwi_task_state *state = &run->tasks[task];
    cwi_entry entry = {
        .key = run->first_key + state->key,
        .run = run,
        .priority = (int64_t)run->priority + record->priority,
        .task = task,
    };
    if (!run->stopped &&
        cwi_stream_got(runs->stream, cwi_ready_push(queue_for(runs, record, state), entry))) {
        state->phase = CWI_READY;
    }
}

void cwi_task_release(cwi_runs *runs, cw_run *run, uint32_t task)
{
    if (--run->tasks[task].waiting == 0 && !cwi_task_is_placed(&run->tasks[task])) {
        cwi_task_enqueue(runs, run, task);
    }
}

cwi_outlook cwi_task_outlook(const cw_run *run, uint32_t task)
{
    const cwi_task_state *state = &run->tasks[task];
    return (cwi_outlook){
        .waits = state->unfinished != 0,
        .unsure = state->unsure,
        .lane = state->lane,
        .ready_at = run->owner.submitted + (state->unfinished ? state->ready_at : 0),
    };
}

void cwi_task_defer(cw_run *run, uint32_t task)
{
    run->tasks[task].phase = CWI_DEFERRED;
}

bool cwi_task_asks_for_rows(cw_run *run, uint32_t task)
{
    bool is_first = !run->tasks[task].has_asked_for_rows;
    run->tasks[task].has_asked_for_rows = true;
    return is_first;
}

void cwi_task_hold_rows(cw_run *run, uint32_t task, cwi_rows *rows)
{
    run->rows = run->rows ? run->rows : cwi_alloc(run->body->tasks.count, sizeof(cwi_rows *));
    if (run->rows) {
        cwi_rows_hold(&run->rows[task], rows);
    }
}

void cwi_task_add_part(cw_run *run, uint32_t task)
{
    run->tasks[task].parts++;
    run->tasks[task].distant++;
}

void cwi_task_placed(cwi_runs *runs, cw_run *run, uint32_t task, size_t parts)
{
    cwi_task_state *state = &run->tasks[task];
    if (cwi_task_needs_device(cwi_run_task(run, task))) {
        runs->last_key = CWI_MAX(runs->last_key, run->first_key + state->key);
    }
    state->phase = CWI_PLACED;
    state->parts = (uint32_t)parts;
    state->distant = (uint32_t)parts;
    state->ready_at = 0;
    state->lane = CWI_NO_LANE;
    state->unsure = false;
    run->progress++;
}

/* Only data orders commands. And a host task may take any time, for which no device should wait. */
static bool waits_for_the_end(const cwi_body *body, uint32_t from, const cwi_edge *edge)
{
    return edge->is_explicit ||
           (from < body->tasks.count && body->tasks.items[from].kind == CWI_TASK_HOST);
}

static void merge_end(cwi_task_state *state, float ends_at, unsigned lane, bool unsure)
{
    state->ready_at = CWI_MAX(state->ready_at, ends_at);
    state->unsure |= unsure;
    if (lane != CWI_NO_LANE) {
        state->lane =
            (uint8_t)(state->lane == CWI_NO_LANE || state->lane == lane ? lane : CWI_MANY_LANES);
    }
}

static void draw_near(cwi_runs *runs, cw_run *run, uint32_t vertex);

static void release_vertex(cwi_runs *runs, cw_run *run, uint32_t vertex)
{
    if (vertex < run->body->tasks.count) {
        cwi_task_release(runs, run, vertex);
    } else if (--run->tasks[vertex].waiting == 0) {
        draw_near(runs, run, vertex);
    }
}

static void draw_near(cwi_runs *runs, cw_run *run, uint32_t vertex)
{
    const cwi_body *body = run->body;
    cwi_task_state *state = &run->tasks[vertex];
    const cwi_edge *edges = body->edges.items;
    state->phase = CWI_NEAR;
    if (vertex < body->tasks.count && --run->distant == 0 && body->lineage) {
        cwi_run_touch(runs, run);
    }
    for (uint32_t at = cwi_vertex(body, vertex).first_edge; at != CWI_NONE; at = edges[at].next) {
        if (!waits_for_the_end(body, vertex, &edges[at])) {
            uint32_t to = cwi_edge_target(body, &edges[at]);
            merge_end(&run->tasks[to], state->ready_at, state->lane, state->unsure);
            release_vertex(runs, run, to);
        }
    }
}

static void tell_successors(cwi_runs *runs, cw_run *run, uint32_t vertex, uint64_t serial)
{
    const cwi_body *body = run->body;
    const cwi_edge *edges = body->edges.items;
    for (uint32_t at = cwi_vertex(body, vertex).first_edge; at != CWI_NONE; at = edges[at].next) {
        uint32_t to = cwi_edge_target(body, &edges[at]);
        cwi_task_state *next = &run->tasks[to];
        next->unfinished--;
        if (waits_for_the_end(body, vertex, &edges[at])) {
            if (run->awaited) {
                run->awaited[to] = serial ? serial : run->awaited[vertex];
            }
            release_vertex(runs, run, to);
        } else if (next->unfinished == 0 && next->phase == CWI_DEFERRED) {
            cwi_task_enqueue(runs, run, to);
        }
        if (to >= body->tasks.count && next->unfinished == 0) {
            tell_successors(runs, run, to, serial);
        }
    }
}

/* Gives up the memory of the temporaries that this task was the last to need. */
static void drop_temporaries(cwi_runs *runs, cw_run *run, const cwi_task *task)
{
    const cwi_access *accesses = cwi_task_accesses(run->body, task);
    for (size_t i = 0; i < task->access_count; i++) {
        cwi_claim *claim = &run->claims[accesses[i].use];
        if (--claim->unfinished == 0 && cwi_claim_is_last(claim)) {
            cwi_state_discard(runs->mem,
                              cwi_state_of(runs->mem, cwi_access_data(run->body, &accesses[i])));
        }
    }
}

static void finish(cwi_runs *runs, cw_run *run, uint32_t task, uint64_t serial)
{
    run->tasks[task].phase = CWI_DONE;
    if (run->notifies) {
        cwi_run_notify(runs, run, task, true);
    }
    drop_temporaries(runs, run, cwi_run_task(run, task));
    tell_successors(runs, run, task, serial);
    if (--run->unfinished == 0) {
        cwi_run_touch(runs, run);
    }
}

void cwi_task_part_near(cwi_runs *runs, cw_run *run, uint32_t task, unsigned lane, double ends_at,
                        bool unsure)
{
    cwi_task_state *state = &run->tasks[task];
    merge_end(state, (float)(ends_at - run->owner.submitted), lane == CWI_HOST ? CWI_NO_LANE : lane,
              unsure);
    if (--state->distant == 0) {
        draw_near(runs, run, task);
    }
}

void cwi_task_part_done(cwi_runs *runs, cw_run *run, uint32_t task, uint64_t serial)
{
    if (--run->tasks[task].parts == 0) {
        if (run->rows) {
            cwi_rows_hold(&run->rows[task], NULL);
        }
        finish(runs, run, task, serial);
    }
}

void cwi_task_inspected(cwi_runs *runs, cw_run *run, uint32_t task, uint64_t serial)
{
    run->tasks[task].inspected = true;
    if (run->awaited && serial) {
        run->awaited[task] = serial;
    }
    cwi_task_enqueue(runs, run, task);
}

void cwi_task_skip(cwi_runs *runs, cw_run *run, uint32_t task)
{
    cwi_task_placed(runs, run, task, 0);
    draw_near(runs, run, task);
    finish(runs, run, task, 0);
}
