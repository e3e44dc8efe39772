/* Moves tasks from waiting to done, and passes that on along their edges. */
#include "sched/sched.h"

static cwi_heap *heap_for(cwi_core *core, const cwi_task *task, const cwi_task_state *state)
{
    if (task->kind == CWI_TASK_HOST ||
        (task->kind == CWI_TASK_KERNEL && core->inspect && !state->inspected)) {
        return &core->lanes[CWI_HOST].held;
    }
    return task->kind <= CWI_TASK_LIBRARY ? &core->ready : &core->chores;
}

void cwi_task_enqueue(cwi_core *core, cw_run *run, uint32_t task)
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
        cwi_stream_got(&core->mem.stream, cwi_heap_push(heap_for(core, record, state), entry))) {
        state->stage = CWI_READY;
        run->entries++;
    }
}

void cwi_task_release(cwi_core *core, cw_run *run, uint32_t task)
{
    if (--run->tasks[task].waiting == 0) {
        cwi_task_enqueue(core, run, task);
    }
}

void cwi_task_placed(cw_run *run, uint32_t task, size_t parts)
{
    cwi_task_state *state = &run->tasks[task];
    state->stage = CWI_PLACED;
    state->parts = (uint32_t)parts;
    state->distant = (uint32_t)parts;
    state->ready_at = 0;
    state->lane = CWI_NO_LANE;
    state->unsure = false;
    run->progress++;
}

/* Only data orders commands. And a host task may take any time, for which no device should wait. */
static bool waits_for_the_end(const cwi_task *from, const cwi_edge *edge)
{
    return edge->is_explicit || from->kind == CWI_TASK_HOST;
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

static void draw_near(cwi_core *core, cw_run *run, uint32_t task)
{
    const cwi_task *record = cwi_run_task(run, task);
    cwi_task_state *state = &run->tasks[task];
    const cwi_edge *edges = run->body->edges.items;
    state->stage = CWI_NEAR;
    for (uint32_t at = record->first_edge; at != CWI_NONE; at = edges[at].next) {
        if (!waits_for_the_end(record, &edges[at])) {
            merge_end(&run->tasks[edges[at].to], state->ready_at, state->lane, state->unsure);
            cwi_task_release(core, run, edges[at].to);
        }
    }
}

static void finish(cwi_core *core, cw_run *run, uint32_t task, uint64_t serial)
{
    const cwi_task *record = cwi_run_task(run, task);
    const cwi_edge *edges = run->body->edges.items;
    run->tasks[task].stage = CWI_DONE;
    if (run->notifies) {
        cwi_run_notify(core, run, task, CW_OK);
    }
    for (uint32_t at = record->first_edge; at != CWI_NONE; at = edges[at].next) {
        uint32_t to = edges[at].to;
        cwi_task_state *next = &run->tasks[to];
        next->unfinished--;
        if (waits_for_the_end(record, &edges[at])) {
            if (run->awaited) {
                run->awaited[to] = serial ? serial : run->awaited[task];
            }
            cwi_task_release(core, run, to);
        } else if (next->unfinished == 0 && next->stage == CWI_DEFERRED) {
            cwi_task_enqueue(core, run, to);
        }
    }
    if (--run->unfinished == 0) {
        cwi_run_stir(core, run);
    }
}

void cwi_task_part_near(cwi_core *core, const cwi_part *part, double ends_at)
{
    cw_run *run = part->run;
    cwi_task_state *state = &run->tasks[part->task];
    if (part->kind == CWI_INSPECTION) {
        return;
    }
    merge_end(state, (float)(ends_at - run->owner.submitted),
              part->lane == CWI_HOST ? CWI_NO_LANE : part->lane, part->guessed);
    if (--state->distant == 0) {
        draw_near(core, run, part->task);
    }
}

void cwi_task_part_done(cwi_core *core, const cwi_part *part, uint64_t serial)
{
    cwi_task_state *state = &part->run->tasks[part->task];
    if (part->kind == CWI_INSPECTION) {
        state->inspected = true;
        if (part->run->awaited) {
            part->run->awaited[part->task] = serial;
        }
        cwi_task_enqueue(core, part->run, part->task);
    } else if (--state->parts == 0) {
        finish(core, part->run, part->task, serial);
    }
}

void cwi_task_skip(cwi_core *core, cw_run *run, uint32_t task)
{
    cwi_task_placed(run, task, 0);
    draw_near(core, run, task);
    finish(core, run, task, 0);
}
