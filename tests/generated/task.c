/* Hands a launch to the library. */
#include "generated/task.h"

static cw_size size_of(size_t rank, const size_t extent[3])
{
    return (cw_size){rank, extent[0], extent[1], extent[2]};
}

void prepare_trial(trial *out, cw_runtime *runtime, const launch *run, uint8_t (*hosts)[ARRAY_ROOM])
{
    static const char *const names[POINTER_COUNT] = {"in", "out", "aux", "opt", "map", "sum"};
    memset(out->data, 0, sizeof out->data);
    out->graph = NULL;
    for (size_t position = 0; position < POINTER_COUNT; position++) {
        const array *from = &run->arrays[position];
        size_t used = run->array_of[position];
        if (used == position) {
            bool is_record = from->type == CW_RECORD;
            out->data[position] = cw_data_create(
                runtime, cw_data_params(.name = names[position], .type = from->type,
                                        .size = size_of(from->rank, from->size),
                                        .channels = is_record ? 0 : from->channels,
                                        .record_bytes = is_record ? from->element_bytes : 0,
                                        .host = hosts ? hosts[position] : NULL));
        }
        out->arguments[position] = used == NO_ARRAY ? cw_null() : cw_use(out->data[used]);
    }
    set_scalars(out, &run->scalars);
}

void set_scalars(trial *of, const scalars *given)
{
    for (size_t position = POINTER_COUNT; position < ARGUMENT_COUNT; position++) {
        const int32_t *words = of->values[position];
        size_t bytes = scalar_bytes(given, position, of->values[position]);
        of->arguments[position] =
            position == AT_S ? cw_record(words, bytes)
                             : cw_vector(position == AT_U ? CW_U32 : CW_I32, bytes / 4, words);
    }
}

bool add_task(trial *to, cw_runtime *runtime, cw_kernel *kernel, const launch *run, size_t split)
{
    if (to->graph) {
        cw_graph_release(to->graph);
    }
    to->graph = cw_graph_create(runtime);
    cw_graph_add_kernel(
        to->graph,
        cw_task_params(.kernel = kernel, .args = cw_args_of(to->arguments, ARGUMENT_COUNT),
                       .range = size_of(run->rank, run->asked),
                       .local = size_of(run->has_local ? run->rank : 0, run->local),
                       .offset = size_of(run->has_offset ? run->rank : 0, run->offset),
                       .round_up = run->round_up, .split = split));

    /* A refusal that other values could lift comes only when the regions are needed. */
    return cw_graph_explain(to->graph, 1) != NULL;
}

void release_trial(trial *done)
{
    if (done->graph) {
        cw_graph_release(done->graph);
    }
    for (size_t position = 0; position < POINTER_COUNT; position++) {
        if (done->data[position]) {
            cw_data_release(done->data[position]);
        }
    }
}
