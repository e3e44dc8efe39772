/* Opens array files, and holds what they contain against what the job says. */
#include "files/array_file.h"

#include "files/convert.h"
#include "files/identify.h"
#include "support/output.h"
#include "support/path.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct array_contents {
    const file_format *format;
    format_output array;
    uint64_t *header_bytes;
} array_contents;

static bool check_agreement(const shape *asked, const shape *found, problem *trouble)
{
    if (asked->type && asked->type != found->type) {
        return fail(trouble, OUTCOME_MISTAKE,
                    "it holds %s, but the job says %s; `convert: %s` changes the type",
                    cw_type_name(found->type), cw_type_name(asked->type),
                    cw_type_name(asked->type));
    }
    if (asked->channels && asked->channels != found->channels) {
        return fail(trouble, OUTCOME_MISTAKE, "it has %zu channel%s, but the job says %zu",
                    found->channels, plural(found->channels), asked->channels);
    }
    if (asked->size.rank && !sizes_equal(asked->size, found->size)) {
        bool has_extra_axis = found->size.rank == asked->size.rank + 1 && found->size.x <= 4;
        bool has_same_count = size_count(asked->size) == size_count(found->size);
        return fail(trouble, OUTCOME_MISTAKE, "its size is %s, but the job says %s%s",
                    size_phrase(found->size).text, size_phrase(asked->size).text,
                    has_same_count   ? "; `reshape` takes its elements under another size"
                    : has_extra_axis ? "; give `channels` if its last axis holds channels"
                                     : "");
    }
    return true;
}

/* `stored` is what the format decodes, and `found` what that is converted to. */
static bool describe(const format_input *from, const file_format *format, shape *stored,
                     shape *found)
{
    const load_options *options = from->options;
    if (!check_signature(from, format) || !format->describe(from, stored) ||
        !shape_check(stored, from->trouble)) {
        return false;
    }
    *found = *stored;
    if (format->is_picture && options->asked.channels &&
        (stored->type == CW_U8 || stored->type == CW_U16)) {
        found->channels = options->asked.channels;
    }
    bool agrees = check_agreement(&options->asked, found, from->trouble);
    found->type = options->convert ? options->convert : found->type;
    return agrees && shape_check(found, from->trouble);
}

static bool check_fit(const input_file *source, const shape *found, const shape *layout,
                      problem *trouble)
{
    shape wanted = *layout;
    if (source->options.reshapes) {
        if (size_count(found->size) != size_count(layout->size)) {
            return fail(trouble, OUTCOME_MISTAKE, "it has %zu elements, as %s, but %s has %zu",
                        size_count(found->size), size_phrase(found->size).text,
                        size_phrase(layout->size).text, size_count(layout->size));
        }
        wanted.size.rank = 0;
    }
    return check_agreement(&wanted, found, trouble);
}

/* Each step puts its result at the end of the array where that has room, so that widening the
 * values needs no second array. */
static bool decode(const format_input *from, const file_format *format, const shape *stored,
                   const shape *layout, char *elements)
{
    shape unconverted = {stored->type, stored->size, layout->channels};
    size_t bytes = shape_bytes(&unconverted);
    bool has_room = bytes <= shape_bytes(layout);
    bool keeps_channels = stored->channels == layout->channels;
    char *values = has_room ? elements + shape_bytes(layout) - bytes : malloc(bytes);
    char *pixels = keeps_channels ? values : malloc(shape_bytes(stored));
    rewind(from->file);
    bool valid =
        ((values && pixels) || fail(from->trouble, OUTCOME_FAILED, "%s", strerror(errno))) &&
        format->read(from, stored, pixels);
    if (valid && !keeps_channels) {
        convert_channels(stored, pixels, layout->channels, values);
    }
    valid = valid && (stored->type == layout->type ||
                      convert_values(stored->type, values, layout->type, elements,
                                     size_count(stored->size) * layout->channels, from->trouble));
    if (!keeps_channels) {
        free(pixels);
    }
    if (!has_room) {
        free(values);
    }
    return valid;
}

static bool name_file(const input_file *source, problem *trouble)
{
    problem_prefix(trouble, "cannot load %s", source->path);
    return false;
}

/* Describes the file and, given a layout, reads its elements. */
static bool load(const input_file *source, shape *found, const shape *layout, void *elements,
                 problem *trouble)
{
    format_input from = {.options = &source->options, .trouble = trouble};
    from.file = path_open_input(source->path, &from.bytes, trouble);
    shape stored;
    bool loaded =
        from.file && describe(&from, source->format, &stored, found) &&
        (!layout ||
         (check_fit(source, found, layout, trouble) &&
          (shape_bytes(layout) == 0 || decode(&from, source->format, &stored, layout, elements))));
    if (from.file) {
        fclose(from.file);
    }
    return loaded || name_file(source, trouble);
}

bool array_file_describe(const input_file *source, shape *found, problem *trouble)
{
    return load(source, found, NULL, NULL, trouble);
}

bool array_file_fits(const input_file *source, const shape *found, const shape *layout,
                     problem *trouble)
{
    return check_fit(source, found, layout, trouble) || name_file(source, trouble);
}

bool array_file_read(const input_file *source, const shape *layout, void *elements,
                     problem *trouble)
{
    /* The file may have been replaced since it was described. */
    shape found;
    return load(source, &found, layout, elements, trouble);
}

bool array_file_locate(const input_file *source, const shape *layout, file_position *found,
                       problem *trouble)
{
    *found = (file_position){0};
    if (!source->format->locate) {
        return true;
    }
    format_input from = {.options = &source->options, .trouble = trouble};
    from.file = path_open_input(source->path, &from.bytes, trouble);
    shape stored;
    shape loaded;
    bool valid = from.file && describe(&from, source->format, &stored, &loaded) &&
                 check_fit(source, &loaded, layout, trouble);
    if (valid && stored.type == layout->type) {
        rewind(from.file);
        valid = source->format->locate(&from, found);
    }
    if (from.file) {
        fclose(from.file);
    }
    return valid || name_file(source, trouble);
}

static bool write_header(FILE *file, const void *contents, problem *trouble)
{
    (void)trouble;
    const array_contents *request = contents;
    bool written = request->format->write_header(file, &request->array);
    *request->header_bytes = (uint64_t)ftello(file);
    return written;
}

output_draft *array_file_begin(const output_file *target, const shape *layout, uint64_t *offset,
                               problem *trouble)
{
    array_contents request = {target->format, {*layout, .options = target->options}, NULL};
    request.header_bytes = offset;
    return output_begin(target->path, write_header, &request, trouble);
}

static bool write_array(FILE *file, const void *contents, problem *trouble)
{
    const array_contents *request = contents;
    return request->format->write(file, &request->array) && trouble->outcome == OUTCOME_DONE;
}

bool array_file_write(const output_file *target, format_output array, uint64_t *stamp,
                      problem *trouble)
{
    array.options = target->options;
    output request = {target->path, write_array,
                      .contents = &(array_contents){target->format, .array = array}};
    bool written = output_store(&request, trouble);
    *stamp = request.stamp;
    return written;
}

const char *array_file_obstacle(const output_file *target, const format_output *array)
{
    return target->format->obstacle ? target->format->obstacle(array) : NULL;
}
