/* Moves the contents of data between its files and the library. */
#include "run/contents.h"

#include <stdlib.h>
#include <sys/sysinfo.h>

bool contents_check_memory(item *subject)
{
    size_t loaded = 0;
    size_t saved = 0;
    for (size_t i = 0; i < subject->array_count; i++) {
        const array *data = &subject->arrays[i];
        loaded += data->input.path ? shape_bytes(&data->layout) : 0;
        saved += data->output.path || data->is_across_items ? shape_bytes(&data->layout) : 0;
    }
    struct sysinfo host = {0};
    sysinfo(&host);
    size_t memory = (host.totalram + host.totalswap) * host.mem_unit;
    return larger(loaded, saved) <= memory ||
           fail(&subject->trouble, OUTCOME_FAILED,
                "the data to %s takes %s, but the host's memory, with swap, is %s; cut the work "
                "into smaller items, or give --host-limit",
                loaded > saved ? "load" : "save", bytes_phrase(larger(loaded, saved)).text,
                bytes_phrase(memory).text);
}

static bool check_data(item *subject, const array *source, const cw_data *data, cw_status status)
{
    return status == CW_OK || fail_with_status(&subject->trouble, status, cw_data_error(data)) ||
           locate(&subject->trouble, source->declared);
}

static bool create(cw_runtime *runtime, item *subject, const array *source, const void *fixed,
                   cw_data **data)
{
    *data = cw_data_create(
        runtime, cw_data_params(.name = source->name, .type = source->layout.type,
                                .size = source->layout.size, .channels = source->layout.channels,
                                .read_only = fixed != NULL, .initial = fixed));
    return check_data(subject, source, *data, cw_data_status(*data));
}

bool contents_create(cw_runtime *runtime, item *subject, const array *source, cw_data **data)
{
    return create(runtime, subject, source, NULL, data);
}

void contents_trace(cw_runtime *runtime, const char *verb, const char *path, double start)
{
    char *name = text_format("%s %s", verb, path);
    cw_trace_span(runtime, "file", name, start);
    free(name);
}

static bool read_input(cw_runtime *runtime, const input_file *file, const shape *layout,
                       void *elements, problem *trouble)
{
    double start = cw_runtime_seconds(runtime);
    bool loaded = array_file_read(file, layout, elements, trouble);
    contents_trace(runtime, "load", file->path, start);
    return loaded;
}

static bool repeat_fill(item *subject, const array *source, char *elements)
{
    const node *fill = node_get(source->declared, "fill");
    packed_values values = {0};
    if (!value_numbers(&subject->names, fill, source->layout.type, &values)) {
        return false;
    }
    if (values.count != 1 && values.count != source->layout.channels) {
        return mistake(&subject->trouble, fill, "`fill` has %zu values, but \"%s\" is %s",
                       values.count, source->name, shape_phrase(&source->layout).text);
    }
    size_t unit = values.count * cw_type_bytes(source->layout.type);
    for (size_t at = 0, bytes = shape_bytes(&source->layout); at < bytes; at += unit) {
        memcpy(elements + at, values.bytes, unit);
    }
    return true;
}

bool contents_share(cw_runtime *runtime, item *subject, const array *source, cw_data **data)
{
    char *elements = malloc(larger(shape_bytes(&source->layout), 1));
    if (!elements) {
        return fail(&subject->trouble, OUTCOME_FAILED, "there is no host memory for \"%s\", %s",
                    source->name, shape_phrase(&source->layout).text);
    }
    bool made = (source->input.path ? read_input(runtime, &source->input, &source->layout, elements,
                                                 &subject->trouble) ||
                                          item_blame_input(subject, source)
                                    : repeat_fill(subject, source, elements)) &&
                create(runtime, subject, source, elements, data);
    free(elements);
    return made;
}

static bool map(const shape *layout, cw_data *data, cw_mode mode, cw_view *view, problem *trouble)
{
    *view = (cw_view){0};
    cw_status status = shape_bytes(layout) ? cw_data_map(data, cw_box_all(), mode, view) : CW_OK;
    return status == CW_OK || fail_with_status(trouble, status, cw_data_error(data));
}

bool contents_map(const shape *layout, cw_data *data, cw_view *view, problem *trouble)
{
    return map(layout, data, CW_READ, view, trouble);
}

bool contents_load(cw_runtime *runtime, const input_file *file, const shape *layout, cw_data *data,
                   problem *trouble)
{
    cw_view view;
    bool loaded = map(layout, data, CW_WRITE, &view, trouble) &&
                  (!file || read_input(runtime, file, layout, view.pointer, trouble));
    cw_data_unmap(&view);
    return loaded;
}

bool contents_save(cw_runtime *runtime, item *subject, array *target, cw_data *data)
{
    cw_view view;
    if (!contents_map(&target->layout, data, &view, &subject->trouble)) {
        return locate(&subject->trouble, target->declared);
    }
    double start = cw_runtime_seconds(runtime);
    bool saved =
        array_file_write(&target->output, (format_output){target->layout, .elements = view.pointer},
                         &target->output_stamp, &subject->trouble);
    contents_trace(runtime, "save", target->output.path, start);
    cw_data_unmap(&view);
    return saved;
}
