/* Walks a job's tasks, and unrolls its loops in chunks so that memory stays flat.
 *
 * Passes that do not use the index differ only in what the swaps have done. Once they fill a chunk
 * and every name is back where it was, that one graph is submitted again and again. */
#include "run/contents.h"
#include "run/until.h"
#include "support/interrupt.h"

#include <math.h>
#include <stdlib.h>

enum {
    CHUNK_TASKS = 1024,                    /* a loop ends a chunk when it has added as many */
    LARGEST_CHUNK_TASKS = 8 * CHUNK_TASKS, /* and anything else at this size */
    DRAWN_TASKS = 1000,
    REHEARSED_STEPS = 200000 /* after these, only the last pass of each loop is rehearsed */
};

typedef struct loop {
    const node *body;
    size_t pass; /* the next one */
    variable index;
    char index_text[24];
    double tested; /* what `until` last found */
    bool is_metered;
    loop_pace *speed; /* NULL unless checkpoints are stored */

    /* Where the loop's present stretch of passes began */
    size_t first_pass;
    size_t first_step;
    size_t first_task;
    size_t first_chunk;
    bool fills_chunk; /* the chunk holds nothing else */
    cw_data **first_bindings;
} loop;

static bool is_drawn(const builder *state)
{
    return state->purpose == PURPOSE_DRAW &&
           (state->task_count >= DRAWN_TASKS || state->steps >= REHEARSED_STEPS);
}

static void begin_stretch(const builder *state, loop *each)
{
    each->first_pass = each->pass;
    each->first_step = state->steps;
    each->first_task = state->task_count;
    each->first_chunk = state->chunk_count;
    each->fills_chunk = state->current->count == state->preamble;
    for (size_t i = 0; i < state->subject->array_count; i++) {
        each->first_bindings[i] = state->bindings[i].data;
    }
}

static bool is_back_at_start(const builder *state, const loop *each)
{
    for (size_t i = 0; i < state->subject->array_count; i++) {
        if (each->first_bindings[i] != state->bindings[i].data) {
            return false;
        }
    }
    return true;
}

/* After a pass, with the passes up to `end` still to come. */
static bool settle_stretch(builder *state, loop *each, size_t end)
{
    size_t tasks = state->task_count - each->first_task;
    bool is_idle = tasks == 0 && state->steps - each->first_step >= CHUNK_TASKS;
    if (tasks < CHUNK_TASKS && !is_idle) {
        return true;
    }

    /* A rehearsal has nothing to submit, and sees more of undefined data in one long chunk. */
    bool keeps_chunk = is_idle || state->purpose == PURPOSE_REHEARSE;
    size_t times = 1;
    if (!each->index.was_used && each->first_chunk == state->chunk_count &&
        (each->fills_chunk || keeps_chunk)) {
        if (!is_back_at_start(state, each)) {
            return true;
        }
        size_t passes = each->pass - each->first_pass;
        size_t ahead = end - each->pass;
        if (each->speed && !is_idle) {
            ahead = smaller(ahead, pace_passes_left(each->speed));
            each->speed->begun += ahead / passes * passes;
        }
        times += ahead / passes;
        each->pass += (times - 1) * passes;
    }
    bool valid = keeps_chunk || builder_flush(state, times);
    begin_stretch(state, each);
    return valid;
}

static double now(const builder *state)
{
    return cw_runtime_seconds(state->all->runtime);
}

static bool store_checkpoint(builder *state)
{
    double start = now(state);
    bool stored = frames_wait(state->writers, NULL, state->trouble) &&
                  checkpoint_store(state->progress, state->subject, &state->position,
                                   state->bindings, state->files);
    contents_trace(state->all->runtime, "save", state->progress->path, start);
    pace_restart(state->timing, now(state));
    return stored;
}

/* On the way back to a checkpoint's position, the data is not that of the passes walked through. */
static bool begin_pass(builder *state, loop *each)
{
    if (!each->speed) {
        return may_go_on(state->trouble);
    }
    if (state->resumed_depth == 0 && (pace_passes_left(each->speed) == 0 || is_interrupted())) {
        if (!builder_flush(state, 1) || !run_queue_drain(state->runs, state->trouble)) {
            return false;
        }
        bool is_last = is_interrupted();
        if ((pace_stop(state->timing, now(state)) || is_last) &&
            (!store_checkpoint(state) || (is_last && !may_go_on(state->trouble)))) {
            return false;
        }
    }
    each->speed->begun++;
    return true;
}

static bool add_pass(builder *state, loop *each)
{
    snprintf(each->index_text, sizeof each->index_text, "%zu", each->pass);
    FILE *outline = state->outline;
    state->outline = each->pass == 0 ? outline : NULL;
    state->steps++;
    loop_position *own = &state->position.loops[state->position.depth++];
    own->pass = each->pass;
    own->tested = each->tested;
    if (state->position.depth == state->resumed_depth) {
        /* The outer loops' passes were entered in the middle, so they are not ones to repeat. */
        state->resumed_depth = 0;
        state->chunk_count++;
    }
    bool valid = begin_pass(state, each) && add_tasks(state, each->body);
    state->position.depth--;
    state->outline = outline;
    if (!valid && each->index.was_used && state->trouble->outcome == OUTCOME_MISTAKE) {
        problem_append(state->trouble, " (with %s = %zu)", each->index.name, each->pass);
    }
    each->pass++;
    if (each->is_metered) {
        meter_built(state->gauge, each->pass, state->kernel_count);
    }
    return valid;
}

/* The passes that a rehearsal leaves out may define more than those that it saw: any data if they
 * differ from those, and else what the swaps bring round. The real run refuses what they do not. */
static bool leave_out_passes(builder *state, const loop *each, bool may_differ)
{
    bool valid = true;
    state->has_left_out_passes = true;
    for (size_t i = 0; valid && i < state->subject->array_count; i++) {
        bool has_moved = each->first_bindings[i] != state->bindings[i].data;
        valid = !(may_differ || has_moved) || builder_assume_written(state, i);
    }
    return valid;
}

static bool add_passes(builder *state, loop *each, size_t end)
{
    bool valid = true;
    begin_stretch(state, each);
    while (valid && each->pass < end && !is_drawn(state)) {
        if (state->purpose == PURPOSE_REHEARSE && state->steps >= REHEARSED_STEPS &&
            each->pass + 1 < end) {
            each->pass = end - 1;
            valid = builder_flush(state, 1) && leave_out_passes(state, each, true) &&
                    add_pass(state, each);
        } else {
            valid = add_pass(state, each) &&
                    (state->purpose == PURPOSE_DRAW || settle_stretch(state, each, end));
        }
    }
    return valid;
}

/* A rehearsal stops at the first test, as any later pass may never come. */
static bool add_passes_until(builder *state, loop *each, size_t count, const stop_test *test)
{
    while (each->pass < count) {
        size_t end = smaller((each->pass / test->every + 1) * test->every, count);
        if (!add_passes(state, each, end) ||
            (end % test->every == 0 && !until_measure(state, test, &each->tested))) {
            return false;
        }
        if (builder_runs_nothing(state) ||
            (state->purpose == PURPOSE_RUN && !(each->tested > test->at_most))) {
            break;
        }
    }
    if (state->purpose == PURPOSE_REHEARSE && each->pass < count) {
        return leave_out_passes(state, each, each->index.was_used);
    }
    return state->purpose != PURPOSE_RUN || until_conclude(state, test, each->pass, each->tested);
}

static bool add_repeat(builder *state, const node *task)
{
    const node *index = node_get(task, "index");
    const node *until = node_get(task, "until");
    size_t count = 0;
    stop_test test = {0};
    if (!value_count(state->names, node_get(task, "repeat"), "`repeat`", 0, LIMIT_PASSES, &count) ||
        (index && !check_new_name(state->names, index, index->text)) ||
        (until && !until_read(state, until, &test))) {
        return false;
    }
    builder_outline(state, task, "repeat %s%zu time%s%s", until ? "up to " : "", count,
                    plural(count),
                    until ? phrase_of(", until %s is at most %g",
                                      state->subject->arrays[test.position].name, test.at_most)
                                .text
                          : "");
    loop each = {
        .body = node_get(task, "tasks"),
        .index = {VARIABLE_INDEX, index ? index->text : "", .outer = state->names->variables},
        .tested = INFINITY,
        .is_metered = state->gauge && state->position.depth == 0 && count > 1,
        .speed = state->timing ? pace_of_loop(state->timing, task) : NULL,
        .first_bindings = allocate(state->subject->array_count, sizeof(cw_data *)),
    };
    each.index.value.text = each.index_text;
    if (state->resumed_depth) {
        each.pass = state->position.loops[state->position.depth].pass;
        each.tested = state->position.loops[state->position.depth].tested;
    }
    if (each.is_metered) {
        meter_begin_loop(state->gauge,
                         (meter_reading){count, each.pass, .may_stop_early = until != NULL},
                         state->kernel_count, now(state));
    }
    state->names->variables = index ? &each.index : each.index.outer;
    bool valid =
        until ? add_passes_until(state, &each, count, &test) : add_passes(state, &each, count);
    state->names->variables = each.index.outer;
    free(each.first_bindings);
    return valid;
}

bool add_tasks(builder *state, const node *tasks)
{
    bool valid = true;
    loop_position *own = &state->position.loops[state->position.depth];
    size_t first = state->resumed_depth ? own->task : 0;
    for (size_t i = first; valid && i < node_count(tasks) && !is_drawn(state); i++) {
        own->task = i;
        const node *task = node_at(tasks, i);
        state->steps++;
        valid = node_find(task, "repeat") ? add_repeat(state, task) : add_task(state, task);
        arena_clear(&state->names->scratch);
        if (valid && state->current->count - state->preamble >= LARGEST_CHUNK_TASKS) {
            valid = builder_flush(state, 1);
        }
    }
    return valid;
}
