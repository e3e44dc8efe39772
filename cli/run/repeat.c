/* Walks a job's tasks, and unrolls its loops in chunks so that memory stays flat.
 *
 * Passes that do not use the index differ only in what the swaps have done. Once they fill a chunk
 * and every name is back where it was, that one graph is submitted again and again. */
#include "run/builder.h"
#include "support/interrupt.h"
#include "support/limit.h"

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

    /* Where the loop's present stretch of passes began */
    size_t first_pass;
    size_t first_step;
    size_t first_task;
    size_t first_chunk;
    bool fills_chunk; /* the chunk holds nothing else */
    cw_data **first_bindings;
} loop;

typedef struct stop_test {
    const node *source;
    size_t position;
    double at_most;
    size_t every;
} stop_test;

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
        times += (end - each->pass) / passes;
        each->pass += (times - 1) * passes;
    }
    bool valid = keeps_chunk || builder_flush(state, times);
    begin_stretch(state, each);
    return valid;
}

static bool add_pass(builder *state, loop *each)
{
    snprintf(each->index_text, sizeof each->index_text, "%zu", each->pass);
    FILE *outline = state->outline;
    state->outline = each->pass == 0 ? outline : NULL;
    state->steps++;
    state->depth++;
    bool valid = may_go_on(state->trouble) && add_tasks(state, each->body);
    state->depth--;
    state->outline = outline;
    if (!valid && each->index.was_used && state->trouble->outcome == OUTCOME_MISTAKE) {
        problem_append(state->trouble, " (with %s = %zu)", each->index.name, each->pass);
    }
    each->pass++;
    return valid;
}

/* The passes that a rehearsal leaves out may define more than those that it saw: any data if they
 * differ from those, and else what the swaps bring round. The real run refuses what they do not. */
static bool leave_out_passes(builder *state, const loop *each, bool may_differ)
{
    bool valid = true;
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

/* An f32 that holds 0.1 is a little above the double 0.1, yet it is "at most 0.1". */
static double round_to_type(double value, cw_type type)
{
    if ((type != CW_F16 && type != CW_F32) || !isfinite(value)) {
        return value;
    }
    int digits = type == CW_F16 ? 11 : 24;
    int exponent = 0;
    double fraction = frexp(value, &exponent);
    return ldexp(rint(ldexp(fraction, digits)), exponent - digits);
}

static bool read_stop_test(builder *state, const node *until, stop_test *test)
{
    *test = (stop_test){.source = until, .every = 1};
    packed_values limit = {0};
    if (!item_find(state->subject, node_get(until, "data"), &test->position) ||
        !value_numbers(state->names, node_get(until, "at_most"), CW_F64, &limit) ||
        !value_count(state->names, node_get(until, "every"), "`every`", 1, LIMIT_PASSES,
                     &test->every)) {
        return false;
    }
    const array *data = &state->subject->arrays[test->position];
    test->at_most = round_to_type(number_load(CW_F64, limit.bytes), data->layout.type);
    return shape_bytes(&data->layout) ||
           mistake(state->trouble, until, "\"%s\" is empty, so it has no element to test",
                   data->name);
}

/* Gives the tested element where tasks really run; elsewhere it leaves *value as it is. */
static bool take_reading(builder *state, const stop_test *test, double *value)
{
    const shape *layout = &state->subject->arrays[test->position].layout;
    cw_box first = {.rank = layout->size.rank, .extent = {1, 1, 1}};
    if (!builder_fetch(state, test->position, first, "test", test->source) ||
        !builder_flush(state, 1)) {
        return false;
    }
    if (state->purpose != PURPOSE_RUN) {
        bool waits = state->purpose == PURPOSE_PREDICT && !state->subject->title;
        return !waits || run_queue_drain(state->runs, state->trouble);
    }
    if (!run_queue_drain(state->runs, state->trouble)) {
        return false;
    }
    cw_data *data = state->bindings[test->position].data;
    double element[4] = {0};
    cw_status status = cw_data_read(data, first, element);
    *value = number_load(layout->type, element);
    return status == CW_OK || fail_with_status(state->trouble, status, cw_data_error(data)) ||
           locate(state->trouble, test->source);
}

static bool conclude(builder *state, const stop_test *test, size_t passes, double value)
{
    const char *name = state->subject->arrays[test->position].name;
    const char *suffix = passes == 1 ? "" : "es";
    if (value <= test->at_most && passes >= test->every) {
        if (!state->subject->title && state->depth == 0) {
            say("%s is %g after %zu pass%s: within the limit of %g", name, value, passes, suffix,
                test->at_most);
        }
        return true;
    }
    if (passes < test->every) {
        problem_record(state->trouble, OUTCOME_FAILED,
                       "`until` was not met: the loop ended after %zu pass%s, before \"%s\" was "
                       "first tested",
                       passes, suffix, name);
    } else if (isnan(value)) {
        problem_record(state->trouble, OUTCOME_FAILED, "\"%s\" is NaN after %zu pass%s", name,
                       passes, suffix);
    } else {
        problem_record(state->trouble, OUTCOME_FAILED,
                       "`until` was not met: the loop did not converge in %zu pass%s; \"%s\" was "
                       "last %g, above %g",
                       passes, suffix, name, value, test->at_most);
    }
    return locate(state->trouble, test->source);
}

/* A rehearsal stops at the first test, as any later pass may never come. */
static bool add_passes_until(builder *state, loop *each, size_t count, const stop_test *test)
{
    double value = INFINITY;
    while (each->pass < count) {
        size_t end = smaller(each->pass + test->every, count);
        if (!add_passes(state, each, end) ||
            (end % test->every == 0 && !take_reading(state, test, &value))) {
            return false;
        }
        if (state->purpose >= PURPOSE_REHEARSE ||
            (state->purpose == PURPOSE_RUN && !(value > test->at_most))) {
            break;
        }
    }
    if (state->purpose == PURPOSE_REHEARSE && each->pass < count) {
        return leave_out_passes(state, each, each->index.was_used);
    }
    return state->purpose != PURPOSE_RUN || conclude(state, test, each->pass, value);
}

static bool add_repeat(builder *state, const node *task)
{
    const node *index = node_get(task, "index");
    const node *until = node_get(task, "until");
    size_t count = 0;
    stop_test test = {0};
    if (!value_count(state->names, node_get(task, "repeat"), "`repeat`", 0, LIMIT_PASSES, &count) ||
        (index && !check_new_name(state->names, index, index->text)) ||
        (until && !read_stop_test(state, until, &test))) {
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
        .first_bindings = allocate(state->subject->array_count, sizeof(cw_data *)),
    };
    each.index.text = each.index_text;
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
    for (size_t i = 0; valid && i < node_count(tasks) && !is_drawn(state); i++) {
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
