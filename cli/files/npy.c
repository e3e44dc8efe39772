/* NumPy's .npy files, in either byte order and in C or Fortran order. */
#include "files/convert.h"
#include "files/format.h"
#include "files/npy_header.h"

#include <inttypes.h>
#include <string.h>

enum { HEADER_ALIGNMENT = 64, PREFIX_BYTES = 10, BLOCK_BYTES = 1 << 16 };

/* Gives how many of the header's axes are not that of the channels. */
static bool take_channels(const npy_header *header, const format_input *from, shape *stored,
                          size_t *rank)
{
    size_t channels = from->options->asked.channels;
    *stored =
        (shape){.type = header->type, .channels = header->is_complex ? 2 : larger(channels, 1)};
    *rank = header->rank;
    if (header->is_complex || channels <= 1) {
        return true;
    }
    size_t last = *rank ? header->extents[--*rank] : 1;
    return last == channels ||
           refuse_input(from, "its last axis has the length %zu, but the job says %zu channels",
                        last, channels);
}

static bool read_shape(const format_input *from, npy_header *header, shape *stored)
{
    size_t rank = 0;
    if (!npy_read_header(from->file, header, from->trouble) ||
        !take_channels(header, from, stored, &rank)) {
        return false;
    }
    size_t extents[3] = {1, 1, 1};
    size_t kept = 0;
    for (size_t axis = rank; axis-- > 0;) {
        size_t length = header->extents[axis];
        if (rank > 3 && length == 1) {
            continue;
        }
        size_t *extent = &extents[smaller(kept++, 2)];
        if (__builtin_mul_overflow(*extent, length, extent)) {
            return refuse_input(from, "it is too large; the limit is %s an array",
                                bytes_phrase(LIMIT_ARRAY_BYTES).text);
        }
    }
    stored->size = size_from(extents, smaller(larger(kept, 1), 3));
    if (kept > 3 && !from->options->reshapes) {
        return refuse_input(
            from,
            "it has %zu axes, and data at most 3; give `channels` if the last holds "
            "2 to 4, or `reshape: %s`",
            kept, size_phrase(stored->size).text);
    }
    return shape_check(stored, from->trouble);
}

static bool describe_npy(const format_input *from, shape *stored)
{
    npy_header header;
    if (!read_shape(from, &header, stored)) {
        return false;
    }
    size_t expected = header.bytes + shape_bytes(stored);
    return expected == from->bytes ||
           refuse_input(from, "%s: it has %" PRIu64 " bytes, but %s takes %zu",
                        expected > from->bytes ? "the file is cut short" : "more follows its array",
                        from->bytes, shape_phrase(stored).text, expected);
}

/* The file's first axis varies fastest, so each value goes to its own place. */
static bool read_transposed(FILE *file, const npy_header *header, size_t bytes, char *elements,
                            problem *trouble)
{
    size_t unit = cw_type_bytes(header->type) * (header->is_complex ? 2 : 1);
    size_t strides[LIMIT_NPY_AXES];
    for (size_t axis = header->rank, stride = unit; axis-- > 0; stride *= header->extents[axis]) {
        strides[axis] = stride;
    }
    size_t position[LIMIT_NPY_AXES] = {0};
    size_t offset = 0;
    char block[BLOCK_BYTES];
    for (size_t done = 0; done < bytes; done += unit) {
        size_t at = done % sizeof block;
        if (at == 0 && !read_exactly(file, block, smaller(sizeof block, bytes - done), trouble)) {
            return false;
        }
        memcpy(elements + offset, block + at, unit);
        for (size_t axis = 0; axis < header->rank; axis++) {
            offset += strides[axis];
            if (++position[axis] < header->extents[axis]) {
                break;
            }
            offset -= position[axis] * strides[axis];
            position[axis] = 0;
        }
    }
    return true;
}

static bool read_npy(const format_input *from, const shape *stored, void *elements)
{
    npy_header header;
    shape found;
    if (!read_shape(from, &header, &found) || !check_unchanged(from, stored, &found)) {
        return false;
    }
    size_t bytes = shape_bytes(stored);
    bool loaded = header.is_fortran_order
                      ? read_transposed(from->file, &header, bytes, elements, from->trouble)
                      : read_exactly(from->file, elements, bytes, from->trouble);
    if (loaded && header.is_big_endian) {
        swap_bytes(elements, bytes, cw_type_bytes(header.type));
    }
    return loaded;
}

static bool locate_npy(const format_input *from, file_position *found)
{
    npy_header header;
    if (!npy_read_header(from->file, &header, from->trouble)) {
        return false;
    }
    *found = (file_position){!header.is_fortran_order && !header.is_big_endian, header.bytes};
    return true;
}

static bool write_npy_header(FILE *file, const format_output *array)
{
    const shape *layout = &array->layout;
    size_t layers = array->has_fourth_axis ? array->layers : 1;
    const size_t extents[] = {layers, layout->size.z / layers, layout->size.y, layout->size.x,
                              layout->channels};
    size_t first = 4 - layout->size.rank - array->has_fourth_axis;
    phrase tuple = {""};
    for (size_t axis = first; axis < (layout->channels > 1 ? 5U : 4U); axis++) {
        tuple = phrase_of("%s%s%zu,", tuple.text, *tuple.text ? " " : "", extents[axis]);
    }
    size_t unit = cw_type_bytes(layout->type);
    phrase dictionary = phrase_of("{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (%s), }",
                                  unit == 1 ? '|' : '<', npy_kind(layout->type), unit, tuple.text);
    size_t blocks = (PREFIX_BYTES + strlen(dictionary.text)) / HEADER_ALIGNMENT + 1;
    int length = (int)(blocks * HEADER_ALIGNMENT - PREFIX_BYTES);
    return fprintf(file, NPY_MAGIC "%c%c%c%c%-*s\n", 1, 0, length % 256, length / 256, length - 1,
                   dictionary.text) > 0;
}

static bool write_npy(FILE *file, const format_output *array)
{
    return write_npy_header(file, array) && format_raw.write(file, array);
}

const file_format format_npy = {
    .name = "npy",
    .describe = describe_npy,
    .read = read_npy,
    .write = write_npy,
    .locate = locate_npy,
    .write_header = write_npy_header,
};
