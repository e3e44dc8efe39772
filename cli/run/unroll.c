/* Takes one described item through its job: for real, or to learn something about it. */
#include "run/unroll.h"

#include "run/builder.h"
#include "run/contents.h"
#include "support/interrupt.h"
#include "support/output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

/* The library may tile two chunks together. So two are running, two wait behind them, and one more
 * shows that their temporaries need not be saved. */
enum { QUEUED_RUNS = 5 };

static bool restore(builder *state)
{
    if (!state->progress || !state->progress->may_exist) {
        return true;
    }
    if (!builder_wait(state) ||
        !checkpoint_restore(state->progress, state->subject, &state->position, state->bindings,
                            state->files)) {
        return false;
    }
    state->resumed_depth = state->position.depth;
    state->position.depth = 0;
    if (state->resumed_depth) {
        const char *title = state->subject->title;
        say("%s%scontinuing from the checkpoint, after %" PRIu64 " passes", title ? title : "",
            title ? ": " : "", state->position.loops[0].pass);
    }
    return true;
}

/* The library need not save, from a device that is full, what nobody has a handle to. */
static void release_temporaries(builder *state, const data_column *columns, size_t column_count)
{
    const item *subject = state->subject;
    for (size_t i = 0; i < subject->array_count; i++) {
        bool is_result =
            subject->arrays[i].is_shared || node_get(subject->arrays[i].declared, "save");
        for (size_t column = 0; column < column_count; column++) {
            is_result |= columns[column].position == i;
        }
        if (!is_result) {
            cw_data_release(state->bindings[i].data);
            state->bindings[i].data = NULL;
        }
    }
}

/* Ends with the fetches of all that is saved. */
static bool build(builder *state, data_column **columns, size_t *column_count)
{
    item *subject = state->subject;
    bool valid = builder_start(state) && columns_locate(subject, columns, column_count) &&
                 restore(state) && add_tasks(state, subject->work->tasks);
    for (size_t i = 0; valid && i < subject->array_count; i++) {
        const node *save = node_get(subject->arrays[i].declared, "save");
        valid = !save || builder_fetch(state, i, cw_box_all(), "save", save);
    }
    for (size_t i = 0; valid && i < *column_count; i++) {
        const data_column *column = &(*columns)[i];
        valid = builder_fetch(state, column->position, column->element, "tabulate", column->source);
    }
    if (valid && !builder_runs_nothing(state)) {
        release_temporaries(state, *columns, *column_count);
    }
    return valid && builder_flush(state, 1);
}

static bool build_only(builder *state)
{
    return build(state, &(data_column *){NULL}, &(size_t){0});
}

static bool read_cell(const builder *state, const data_column *column, cell *value)
{
    cw_type type = state->subject->arrays[column->position].layout.type;
    cw_data *data = state->bindings[column->position].data;
    char element[4 * sizeof(double)];
    cw_status status = cw_data_read(data, column->element, element);
    if (status != CW_OK) {
        fail_with_status(state->trouble, status, cw_data_error(data));
        return locate(state->trouble, column->source);
    }
    *value = (cell){.type = type};
    memcpy(&value->bits, element + column->channel * cw_type_bytes(type), cw_type_bytes(type));
    return true;
}

static bool finish(builder *state, const data_column *columns, size_t column_count,
                   const attempt *how)
{
    item *subject = state->subject;
    const result_plan *results = &state->all->results;
    arena memory = {0};
    cell *cells = arena_keep(&memory, allocate(column_count, sizeof *cells));
    cw_view *views = arena_keep(&memory, allocate(results->array_count, sizeof *views));
    const void **arrays = arena_keep(&memory, allocate(results->array_count, sizeof *arrays));
    bool valid = true;
    for (size_t i = 0; valid && i < subject->array_count; i++) {
        valid = !subject->arrays[i].output.path || builder_save(state, i);
    }
    for (size_t i = 0; valid && i < column_count; i++) {
        valid = read_cell(state, &columns[i], &cells[i]);
    }
    for (size_t i = 0; valid && i < results->array_count; i++) {
        const combined_array *combined = &results->arrays[i];
        valid = contents_map(&combined->layout, state->bindings[combined->position].data, &views[i],
                             state->trouble);
        arrays[i] = views[i].pointer;
    }
    valid =
        valid && how->complete(subject, &(item_values){state->files, cells, column_count, arrays},
                               how->user);
    for (size_t i = 0; i < results->array_count; i++) {
        cw_data_unmap(&views[i]);
    }
    arena_clear(&memory);
    return valid;
}

/* Data lies in its own files where that spares a pass over them: in an item that is beyond the
 * host's limit, and that goes straight through its tasks. A rehearsal shows what those write. Gives
 * NULL for any other item. */
static bool survey(session *all, item *subject, const program_set *programs, residence **found)
{
    *found = NULL;
    if (!all->host_limit || item_bytes(subject) <= all->host_limit / 2 || all->work.has_loops ||
        all->work.has_file_tasks) {
        return true;
    }
    builder state = {PURPOSE_REHEARSE, all, subject, .programs = programs};
    bool valid = build_only(&state);
    if (valid) {
        size_t bytes = subject->array_count * sizeof **found;
        *found = memcpy(allocate(bytes, 1), state.residences, bytes);
    }
    builder_clear(&state);
    return valid;
}

/* With checkpoints, a signal stops the item at its next pass, and after its last one not at all. */
bool unroll_run(session *all, item *subject, const program_set *programs, const attempt *how)
{
    residence *surveyed = NULL;
    if ((!all->host_limit && !contents_check_memory(subject)) ||
        !survey(all, subject, programs, &surveyed)) {
        return false;
    }
    bool stores = how->progress->interval > 0;
    run_queue runs;
    run_queue_start(&runs, QUEUED_RUNS, how->devices);
    runs.gauge = all->gauge;
    if (all->gauge) {
        meter_reset(all->gauge);
    }
    runs.outlasts_signal = stores;
    file_log files = {.job_path = all->work.path};
    pace timing = pace_start(how->progress->interval, cw_runtime_seconds(all->runtime));
    builder state = {
        PURPOSE_RUN,
        all,
        subject,
        .programs = programs,
        .survey = surveyed,
        .runs = &runs,
        .files = &files,
        .writers = frames_create(all->runtime, &files),
        .gauge = all->gauge,
        .progress = how->progress,
        .timing = stores ? &timing : NULL,
    };
    if (stores) {
        interrupt_extend(true);
    }
    data_column *columns = NULL;
    size_t column_count = 0;
    build(&state, &columns, &column_count);
    bool valid = run_queue_drain(&runs, &subject->trouble);
    valid = frames_wait(state.writers, NULL, &subject->trouble) && valid &&
            (stores || may_go_on(&subject->trouble)) && finish(&state, columns, column_count, how);
    if (stores) {
        interrupt_extend(false);
    }
    frames_destroy(state.writers);
    builder_clear(&state);
    free(surveyed);
    pace_clear(&timing);
    file_log_clear(&files);
    return valid;
}

size_t unroll_rehearse(session *all, item *subject, const program_set *programs, FILE *outline)
{
    file_log files = {.job_path = all->work.path};
    builder state = {PURPOSE_REHEARSE, all, subject, .programs = programs, .outline = outline,
                     .files = &files};
    build_only(&state);
    builder_clear(&state);
    file_log_clear(&files);
    return state.steps;
}

bool unroll_predict(session *all, item *subject, const program_set *programs, run_queue *runs)
{
    builder state = {PURPOSE_PREDICT, all, subject, .programs = programs, .runs = runs};
    bool valid = build_only(&state);
    builder_clear(&state);
    return valid;
}

/* The library draws only to a path, which it overwrites, so it gets that of a scratch file. */
static bool write_drawing(FILE *file, const void *contents, problem *trouble)
{
    (void)trouble;
    cw_graph *graph = ((const chunk *)contents)->graph;
    FILE *scratch = tmpfile();
    if (!scratch) {
        return false;
    }
    cw_status status = cw_graph_write_dot(graph, phrase_of("/dev/fd/%d", fileno(scratch)).text);
    int cause = errno;
    for (int byte = getc(scratch); byte != EOF; byte = getc(scratch)) {
        putc(byte, file);
    }
    bool copied = status == CW_OK && !ferror(scratch);
    fclose(scratch);
    errno = cause;
    return copied;
}

bool unroll_draw(session *all, item *subject, const program_set *programs, const char *path)
{
    builder state = {PURPOSE_DRAW, all, subject, .programs = programs};
    bool valid =
        build_only(&state) && output_write(path, write_drawing, state.current, &subject->trouble);
    builder_clear(&state);
    return valid;
}
