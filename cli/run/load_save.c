/* The tasks that load and save files in the middle of a job. */
#include "items/file_keys.h"
#include "run/builder.h"
#include "run/streams.h"
#include "support/path.h"

/* The task's file must be of the data's shape, after what the keys do to it. */
static bool read_load(builder *state, const node *task, const array *data, input_file *file)
{
    file_keys keys = {data->declared, task};
    cw_size size = data->layout.size;
    if (!value_path(state->names, node_get(task, "from"), &file->path) ||
        !file_keys_read_input(state->names, keys, NULL, file) ||
        !file_keys_check_format(state->names, task, file->format, NULL) ||
        !value_size(state->names, node_get(task, "reshape"), "`reshape`", &size)) {
        return locate(state->trouble, task);
    }
    load_options *options = &file->options;
    if (!sizes_equal(size, data->layout.size) ||
        (options->convert && options->convert != data->layout.type)) {
        return mistake(state->trouble, task,
                       "\"%s\" is %s, so `convert` and `reshape` must give that", data->name,
                       shape_phrase(&data->layout).text);
    }
    options->asked = (shape){.channels = data->layout.channels};
    if (file->format == &format_raw) {
        options->asked = data->layout;
        return value_type(state->names, node_get(data->declared, "type"), &options->asked.type);
    }
    return true;
}

/* A file that the item makes itself, perhaps in a pass that was left out, is not there yet. */
static bool rehearse_load(builder *state, const input_file *file, const array *data)
{
    shape found;
    return state->has_left_out_passes || file_log_find(state->files, file->path) ||
           (array_file_describe(file, &found, state->trouble) &&
            array_file_fits(file, &found, &data->layout, state->trouble));
}

/* A run that was killed after its last checkpoint may have saved the file again. */
static bool run_load(builder *state, const input_file *file, size_t position)
{
    if (!frames_wait(state->writers, file->path, state->trouble)) {
        return false;
    }
    const logged_file *logged = file_log_find(state->files, file->path);
    if (logged && logged->is_saved && logged->stamp != path_stamp(file->path, false)) {
        return fail(state->trouble, OUTCOME_FAILED,
                    "%s has changed since this item saved it; run the item again without --resume",
                    file->path);
    }
    file_log_add(state->files, file->path, path_stamp(file->path, true), false);
    return builder_load(state, position, file);
}

bool add_load(builder *state, const node *task)
{
    size_t position = 0;
    size_t uses = state->names->item_uses;
    input_file file = {0};
    if (!find_target(state, node_get(task, "load"), &position) ||
        !read_load(state, task, &state->subject->arrays[position], &file)) {
        return false;
    }
    const array *data = &state->subject->arrays[position];
    builder_outline(state, task, "load %s from %s", data->name, file.path);
    state->bindings[position].was_written = true;
    bool valid = false;
    if (builder_runs_nothing(state)) {
        valid = (state->purpose == PURPOSE_DRAW || rehearse_load(state, &file, data)) &&
                builder_stand_in(state, position);
    } else {
        valid = builder_wait(state) &&
                (state->purpose == PURPOSE_RUN ? run_load(state, &file, position)
                                               : builder_load(state, position, NULL));
    }
    if (state->trouble->outcome == OUTCOME_MISTAKE && state->names->item_uses > uses) {
        state->trouble->outcome = OUTCOME_FAILED;
    }
    return valid || locate(state->trouble, task);
}

/* A large frame is not copied for a thread to write, so the item waits for it. */
static bool run_save(builder *state, const node *task, const output_file *file, size_t position)
{
    const array *source = &state->subject->arrays[position];
    cw_data *data = state->bindings[position].data;
    uint64_t stamp = 0;
    if (!frames_wait(state->writers, file->path, state->trouble)) {
        return false;
    }
    stream_result streamed =
        streams_save(state->all, source->name, file, &source->layout, data, &stamp, state->trouble);
    if (streamed == STREAM_DONE) {
        file_log_add(state->files, file->path, stamp, true);
    }
    return streamed == STREAM_DECLINED
               ? frames_save(state->writers, file, &source->layout, data, task, state->trouble)
               : streamed == STREAM_DONE;
}

bool add_save(builder *state, const node *task)
{
    size_t position = 0;
    output_file file = {0};
    if (!item_find(state->subject, node_get(task, "save"), &position)) {
        return false;
    }
    const array *data = &state->subject->arrays[position];
    if (!value_path(state->names, node_get(task, "to"), &file.path) ||
        !file_keys_read_output(state->names, (file_keys){data->declared, task}, NULL, &file) ||
        !file_keys_check_format(state->names, task, NULL, file.format) ||
        !file_keys_check_output(state->names, task, data->name, &file,
                                &(format_output){.layout = data->layout}) ||
        !builder_fetch(state, position, cw_box_all(), "save", task) || !builder_wait(state)) {
        return locate(state->trouble, task);
    }
    builder_outline(state, task, "save %s to %s", data->name, file.path);
    if (state->purpose == PURPOSE_REHEARSE) {
        file_log_add(state->files, file.path, 0, true);
    }
    return state->purpose != PURPOSE_RUN || run_save(state, task, &file, position) ||
           locate(state->trouble, task);
}
