/* Takes one described item through its job: for real, or to learn something about it. */
#include "run/unroll.h"

#include "run/builder.h"
#include "run/contents.h"
#include "support/interrupt.h"
#include "support/output.h"

#include <errno.h>

/* One running, one waiting behind it, and a spare for when this thread is slow to wake. */
enum { QUEUED_RUNS = 3 };

static bool build(builder *state)
{
    bool valid = builder_start(state) && add_tasks(state, state->subject->work->tasks);
    for (size_t i = 0; valid && i < state->subject->array_count; i++) {
        const node *save = node_get(state->subject->arrays[i].declared, "save");
        valid = !save || builder_fetch(state, i, cw_box_all(), "save", save);
    }
    return valid && builder_flush(state, 1);
}

bool unroll_run(session *all, item *subject, const program_set *programs, cw_devices devices)
{
    if (!contents_check_memory(subject)) {
        return false;
    }
    run_queue runs;
    run_queue_start(&runs, QUEUED_RUNS, devices);
    builder state = {PURPOSE_RUN, all, subject, .programs = programs, .runs = &runs};
    build(&state);
    bool valid = run_queue_drain(&runs, &subject->trouble) && may_go_on(&subject->trouble);
    for (size_t i = 0; valid && i < subject->array_count; i++) {
        array *data = &subject->arrays[i];
        valid = !data->output.path ||
                contents_save(all->runtime, subject, data, state.bindings[i].data);
    }
    builder_clear(&state);
    return valid;
}

size_t unroll_rehearse(session *all, item *subject, const program_set *programs, FILE *outline)
{
    builder state = {PURPOSE_REHEARSE, all, subject, .programs = programs, .outline = outline};
    build(&state);
    builder_clear(&state);
    return state.steps;
}

bool unroll_predict(session *all, item *subject, const program_set *programs, run_queue *runs)
{
    builder state = {PURPOSE_PREDICT, all, subject, .programs = programs, .runs = runs};
    bool valid = build(&state);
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
        build(&state) && output_write(path, write_drawing, state.current, &subject->trouble);
    builder_clear(&state);
    return valid;
}
