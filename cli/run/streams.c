/* Takes large arrays between their .npy or raw files and the library, without ever holding them. */
#include "run/streams.h"

enum { LARGE_DIVISOR = 8 };

bool streams_is_large(const session *all, const shape *layout)
{
    return all->host_limit && shape_bytes(layout) > all->host_limit / LARGE_DIVISOR;
}

static bool create(const session *all, cw_data_params *params, const shape *layout, cw_data **data,
                   problem *trouble)
{
    params->type = layout->type;
    params->size = layout->size;
    params->channels = layout->channels;
    *data = cw_data_create(all->runtime, params);
    return cw_data_status(*data) == CW_OK ||
           fail_with_status(trouble, cw_data_status(*data), cw_data_error(*data));
}

bool streams_open_input(const session *all, const char *name, const input_file *file,
                        const shape *layout, cw_data **data, problem *trouble)
{
    file_position found = {0};
    *data = NULL;
    if (streams_is_large(all, layout) && !array_file_locate(file, layout, &found, trouble)) {
        return false;
    }
    return !found.is_plain ||
           create(all,
                  &(cw_data_params){sizeof(cw_data_params), .name = name, .read_only = true,
                                    .file = file->path, .file_offset = found.offset},
                  layout, data, trouble);
}

bool streams_open_output(const session *all, const char *name, const output_file *file,
                         const shape *layout, cw_data **data, output_draft **draft,
                         problem *trouble)
{
    *data = NULL;
    *draft = NULL;
    if (!streams_is_large(all, layout) || !file->format->write_header ||
        !output_can_draft(file->path)) {
        return true;
    }
    uint64_t offset = 0;
    *draft = array_file_begin(file, layout, &offset, trouble);
    if (!*draft) {
        return false;
    }
    if (!create(all,
                &(cw_data_params){sizeof(cw_data_params), .name = name,
                                  .file = output_draft_path(*draft), .file_offset = offset},
                layout, data, trouble)) {
        problem_prefix(trouble, "cannot write %s", file->path);
        return false;
    }
    return true;
}

static bool copy(const session *all, const char *verb, const char *path, cw_data *from, cw_data *to,
                 problem *trouble)
{
    cw_graph *graph = cw_graph_create(all->runtime);
    cw_graph_add_copy(graph, cw_task_params(.name = phrase_of("%s %s", verb, path).text,
                                            .args = CW_ARGS(cw_read(from, cw_whole()),
                                                            cw_write(to, cw_whole()))));
    cw_status status = cw_graph_run(graph);
    bool copied = status == CW_OK || fail_with_status(trouble, status, cw_graph_error(graph));
    cw_graph_release(graph);
    return copied;
}

stream_result streams_load(const session *all, const char *name, const input_file *file,
                           const shape *layout, cw_data *data, problem *trouble)
{
    cw_data *source = NULL;
    bool valid = streams_open_input(all, name, file, layout, &source, trouble) &&
                 (!source || copy(all, "load", file->path, source, data, trouble));
    stream_result result = !valid ? STREAM_FAILED : source ? STREAM_DONE : STREAM_DECLINED;
    cw_data_release(source);
    return result;
}

stream_result streams_save(const session *all, const char *name, const output_file *file,
                           const shape *layout, cw_data *data, uint64_t *stamp, problem *trouble)
{
    cw_data *target = NULL;
    output_draft *draft = NULL;
    bool valid = streams_open_output(all, name, file, layout, &target, &draft, trouble) &&
                 (!target || copy(all, "save", file->path, data, target, trouble));
    cw_data_release(target);
    if (!valid) {
        output_discard(draft);
        return STREAM_FAILED;
    }
    if (!draft) {
        return STREAM_DECLINED;
    }
    return output_publish(draft, stamp, trouble) ? STREAM_DONE : STREAM_FAILED;
}
