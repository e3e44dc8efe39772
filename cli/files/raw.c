/* Raw files: packed little-endian elements, perhaps after a header that is skipped. */
#include "files/format.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static bool describe_raw(const format_input *from, shape *stored)
{
    const shape *asked = &from->options->asked;
    uint64_t offset = from->options->offset;
    *stored = (shape){asked->type, asked->size, larger(asked->channels, 1)};
    size_t unit = element_bytes(stored);
    if (unit == 0) {
        return refuse_input(from, "a raw file does not say its type; give `type`");
    }
    if (offset > from->bytes) {
        return refuse_input(from, "it has %" PRIu64 " bytes, but `offset` is %" PRIu64, from->bytes,
                            offset);
    }
    uint64_t bytes = from->bytes - offset;
    const char *where = offset ? " after the offset" : "";
    if (stored->size.rank == 0) {
        stored->size = cw_size1(bytes / unit);
        return bytes % unit == 0 ||
               refuse_input(from,
                            "its %" PRIu64 " bytes%s are no whole number of elements of %zu bytes",
                            bytes, where, unit);
    }
    return shape_check(stored, from->trouble) &&
           (shape_bytes(stored) == bytes ||
            refuse_input(from, "it has %" PRIu64 " bytes%s, but %s takes %zu", bytes, where,
                         shape_phrase(stored).text, shape_bytes(stored)));
}

static bool read_raw(const format_input *from, const shape *stored, void *elements)
{
    return (fseeko(from->file, (off_t)from->options->offset, SEEK_SET) == 0 ||
            refuse_input(from, "%s", strerror(errno))) &&
           read_exactly(from->file, elements, shape_bytes(stored), from->trouble);
}

static bool write_raw(FILE *file, const format_output *array)
{
    size_t bytes = output_layer_bytes(array);
    for (size_t done = 0; done < shape_bytes(&array->layout); done += bytes) {
        if (fwrite(output_bytes(array, done), 1, bytes, file) != bytes) {
            return false;
        }
    }
    return true;
}

static bool locate_raw(const format_input *from, file_position *found)
{
    *found = (file_position){true, from->options->offset};
    return true;
}

static bool write_no_header(FILE *file, const format_output *array)
{
    (void)file;
    (void)array;
    return true;
}

const file_format format_raw = {
    .name = "raw",
    .describe = describe_raw,
    .read = read_raw,
    .write = write_raw,
    .locate = locate_raw,
    .write_header = write_no_header,
};
