/* Gives an item its data, and cuts its tasks into chunks. */
#include "run/builder.h"

#include "run/contents.h"
#include "run/streams.h"

#include <stdlib.h>

bool builder_added(builder *state, const node *source)
{
    state->task_count++;
    return chunk_added(state->current, source, state->trouble);
}

static bool add_whole_fill(builder *state, size_t position, const char *verb, const node *source,
                           const packed_values *values)
{
    const array *data = &state->subject->arrays[position];
    state->bindings[position].was_written = true;
    cw_graph_add_fill(
        state->current->graph,
        cw_task_params(.name = phrase_of("%s %s", verb, data->name).text,
                       .args =
                           CW_ARGS(cw_write(state->bindings[position].data, cw_whole()),
                                   cw_vector(data->layout.type, values->count, values->bytes))));
    return builder_added(state, source);
}

bool builder_stand_in(builder *state, size_t position)
{
    return add_whole_fill(state, position, "load", state->subject->arrays[position].declared,
                          &(packed_values){.count = 1});
}

bool builder_assume_written(builder *state, size_t position)
{
    return state->subject->arrays[position].is_shared || state->bindings[position].was_written ||
           builder_stand_in(state, position);
}

static bool blame_load(builder *state, const array *source)
{
    return state->trouble->status ? locate(state->trouble, source->declared)
                                  : item_blame_input(state->subject, source);
}

/* Large data that no task writes stays in its input. Else it lies in its output, if it has one. */
static bool open_own_file(builder *state, size_t position)
{
    const array *source = &state->subject->arrays[position];
    const residence *known = state->survey ? &state->survey[position] : NULL;
    cw_data **data = &state->bindings[position].data;
    if (!known || known->is_swapped) {
        return true;
    }
    if (source->input.path && !known->is_written && !node_get(source->declared, "fill")) {
        return streams_open_input(state->all, source->name, &source->input, &source->layout, data,
                                  state->trouble) ||
               blame_load(state, source);
    }
    return !source->output.path ||
           streams_open_output(state->all, source->name, &source->output, &source->layout, data,
                               &state->residences[position].draft, state->trouble);
}

bool builder_load(builder *state, size_t position, const input_file *file)
{
    const array *target = &state->subject->arrays[position];
    cw_data *data = state->bindings[position].data;
    stream_result streamed =
        file ? streams_load(state->all, target->name, file, &target->layout, data, state->trouble)
             : STREAM_DECLINED;
    return streamed == STREAM_DECLINED
               ? contents_load(state->all->runtime, file, &target->layout, data, state->trouble)
               : streamed == STREAM_DONE;
}

bool builder_save(builder *state, size_t position)
{
    array *target = &state->subject->arrays[position];
    cw_data *data = state->bindings[position].data;
    output_draft *draft = state->residences[position].draft;
    if (draft) {
        state->residences[position].draft = NULL;
        return output_publish(draft, &target->output_stamp, state->trouble);
    }
    stream_result streamed =
        streams_save(state->all, target->name, &target->output, &target->layout, data,
                     &target->output_stamp, state->trouble);
    return streamed == STREAM_DECLINED
               ? contents_save(state->all->runtime, state->subject, target, data)
               : streamed == STREAM_DONE;
}

static bool start_data(builder *state, size_t position)
{
    const array *source = &state->subject->arrays[position];
    binding *bound = &state->bindings[position];
    if (source->is_shared) {
        bound->data = state->all->shared[position];
        return true;
    }
    if (!open_own_file(state, position)) {
        return false;
    }
    if (bound->data && !state->residences[position].draft) {
        return true;
    }
    if (!bound->data &&
        !contents_create(state->all->runtime, state->subject, source, &bound->data)) {
        return false;
    }
    const node *fill = node_get(source->declared, "fill");
    if (fill) {
        packed_values values;
        return value_numbers(state->names, fill, source->layout.type, &values) &&
               add_whole_fill(state, position, "fill", fill, &values);
    }
    if (!source->input.path) {
        /* A checkpoint stores whole arrays, and undefined elements cannot be read. */
        return !state->timing || add_whole_fill(state, position, "clear", source->declared,
                                                &(packed_values){.count = 1});
    }
    if (builder_runs_nothing(state)) {
        return builder_stand_in(state, position);
    }
    return builder_load(state, position, state->purpose == PURPOSE_RUN ? &source->input : NULL) ||
           blame_load(state, source);
}

bool builder_start(builder *state)
{
    state->names = &state->subject->names;
    state->trouble = &state->subject->trouble;
    state->bindings = allocate(state->subject->array_count, sizeof *state->bindings);
    state->residences = allocate(state->subject->array_count, sizeof *state->residences);
    state->current = chunk_create(state->all->runtime);
    bool valid = true;
    for (size_t i = 0; valid && i < state->subject->array_count; i++) {
        valid = start_data(state, i);
        state->bindings[i].was_written &= state->purpose != PURPOSE_RUN;
    }
    return valid;
}

void builder_clear(builder *state)
{
    chunk_release(state->current);
    for (size_t i = 0; i < state->subject->array_count; i++) {
        if (state->bindings[i].data && !state->subject->arrays[i].is_shared) {
            cw_data_release(state->bindings[i].data);
        }
        output_discard(state->residences[i].draft);
    }
    free(state->residences);
    free(state->bindings);
    free(state->unread);
}

bool builder_flush(builder *state, size_t times)
{
    if (state->purpose == PURPOSE_DRAW || state->current->count == state->preamble) {
        return true;
    }
    bool is_rehearsal = state->purpose == PURPOSE_REHEARSE;
    bool valid = !is_rehearsal || chunk_validate(state->current, state->trouble);
    if (valid && state->fusion) {
        fusion_note_chunk(state);
    }
    for (size_t i = 0; valid && !is_rehearsal && i < times; i++) {
        valid = run_queue_submit(state->runs, state->current, state->trouble);
    }
    state->kernel_count += (times - 1) * state->current->kernels;
    chunk_release(state->current);
    state->current = chunk_create(state->all->runtime);
    state->chunk_count++;

    /* The library has not seen the earlier chunks run. To take what they wrote in part as wholly
     * defined gives no false alarm; the real run still refuses what this lets through. */
    for (size_t i = 0; valid && is_rehearsal && i < state->subject->array_count; i++) {
        valid = !state->bindings[i].was_written || builder_stand_in(state, i);
    }
    state->preamble = state->current->count;
    return valid;
}

bool builder_fetch(builder *state, size_t position, cw_box box, const char *verb,
                   const node *source)
{
    const char *name = state->subject->arrays[position].name;
    cw_graph_add_fetch(
        state->current->graph,
        cw_task_params(.name = phrase_of("%s %s", verb, name).text,
                       .args = CW_ARGS(cw_read(state->bindings[position].data, cw_in(box)))));
    return builder_added(state, source);
}

/* In the prediction of a batch, one thread stands for those of all items, so it must not wait. */
bool builder_wait(builder *state)
{
    if (builder_runs_nothing(state)) {
        return true;
    }
    bool waits = state->purpose == PURPOSE_RUN || !state->subject->title;
    state->chunk_count++;
    return builder_flush(state, 1) && (!waits || run_queue_drain(state->runs, state->trouble));
}

bool builder_read(builder *state, size_t position, const char *verb, const node *source,
                  void *element)
{
    const array *described = &state->subject->arrays[position];
    cw_box first = {.rank = described->layout.size.rank, .extent = {1, 1, 1}};
    if (shape_bytes(&described->layout) == 0) {
        return mistake(state->trouble, source, "\"%s\" is empty, so it has no element to %s",
                       described->name, verb);
    }
    if (!builder_fetch(state, position, first, verb, source) || !builder_wait(state)) {
        return false;
    }
    cw_data *data = state->bindings[position].data;
    cw_status status = state->purpose == PURPOSE_RUN ? cw_data_read(data, first, element) : CW_OK;
    return status == CW_OK || fail_with_status(state->trouble, status, cw_data_error(data)) ||
           locate(state->trouble, source);
}
