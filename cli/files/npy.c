/* NumPy's .npy files, in either byte order and in C or Fortran order. */
#include "files/array_file.h"
#include "files/npy_header.h"

#include <inttypes.h>
#include <string.h>

enum { HEADER_ALIGNMENT = 64, PREFIX_BYTES = 10, BLOCK_BYTES = 1 << 16 };

static bool shape_of_header(const npy_header *header, size_t channels, shape *found,
                            problem *trouble)
{
    size_t rank = header->rank;
    if (channels > 1) {
        if (rank == 0 || header->extents[rank - 1] != channels) {
            return fail(trouble, OUTCOME_MISTAKE,
                        "its last axis has the length %zu, but the job says %zu channels",
                        rank ? header->extents[rank - 1] : 1, channels);
        }
        rank--;
    }
    if (rank > 3) {
        return fail(trouble, OUTCOME_MISTAKE,
                    "it has 4 axes, and data at most 3; give `channels` if the last holds 2 to 4");
    }
    size_t extents[3] = {1, 1, 1};
    for (size_t axis = 0; axis < rank; axis++) {
        extents[axis] = header->extents[rank - 1 - axis];
    }
    *found = (shape){header->type, size_from(extents, larger(rank, 1)), larger(channels, 1)};
    return shape_check(found, trouble);
}

static bool describe_npy(FILE *file, uint64_t file_bytes, const shape *asked, shape *found,
                         problem *trouble)
{
    npy_header header;
    if (!npy_read_header(file, &header, trouble) ||
        !shape_of_header(&header, asked->channels, found, trouble)) {
        return false;
    }
    size_t expected = header.bytes + shape_bytes(found);
    return expected == file_bytes ||
           fail(trouble, OUTCOME_MISTAKE, "%s: it has %" PRIu64 " bytes, but %s takes %zu",
                expected > file_bytes ? "the file is cut short" : "more follows its array",
                file_bytes, shape_phrase(found).text, expected);
}

/* The file's first axis varies fastest, so each value goes to its own place. */
static bool read_transposed(FILE *file, const npy_header *header, size_t bytes, char *elements,
                            problem *trouble)
{
    size_t unit = cw_type_bytes(header->type);
    size_t strides[NPY_MOST_AXES];
    for (size_t axis = header->rank, stride = unit; axis-- > 0; stride *= header->extents[axis]) {
        strides[axis] = stride;
    }
    size_t position[NPY_MOST_AXES] = {0};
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

static void swap_bytes(char *values, size_t bytes, size_t unit)
{
    for (char *value = values; value < values + bytes; value += unit) {
        for (size_t i = 0; i < unit / 2; i++) {
            char first = value[i];
            value[i] = value[unit - 1 - i];
            value[unit - 1 - i] = first;
        }
    }
}

static bool read_npy(FILE *file, const shape *layout, void *elements, problem *trouble)
{
    npy_header header;
    shape found;
    if (!npy_read_header(file, &header, trouble) ||
        !shape_of_header(&header, layout->channels, &found, trouble)) {
        return false;
    }
    if (!shapes_equal(&found, layout)) {
        return fail(trouble, OUTCOME_MISTAKE, "the file changed while it was read");
    }
    size_t bytes = shape_bytes(layout);
    bool loaded = header.is_fortran_order ? read_transposed(file, &header, bytes, elements, trouble)
                                          : read_exactly(file, elements, bytes, trouble);
    if (loaded && header.is_big_endian) {
        swap_bytes(elements, bytes, cw_type_bytes(header.type));
    }
    return loaded;
}

static bool write_npy(FILE *file, const shape *layout, const void *elements)
{
    const size_t extents[] = {layout->size.z, layout->size.y, layout->size.x, layout->channels};
    phrase tuple = {""};
    for (size_t axis = 3 - layout->size.rank; axis < (layout->channels > 1 ? 4U : 3U); axis++) {
        tuple = phrase_of("%s%s%zu,", tuple.text, *tuple.text ? " " : "", extents[axis]);
    }
    size_t unit = cw_type_bytes(layout->type);
    phrase dictionary = phrase_of("{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (%s), }",
                                  unit == 1 ? '|' : '<', npy_kind(layout->type), unit, tuple.text);
    size_t blocks = (PREFIX_BYTES + strlen(dictionary.text)) / HEADER_ALIGNMENT + 1;
    int length = (int)(blocks * HEADER_ALIGNMENT - PREFIX_BYTES);
    return fprintf(file, NPY_MAGIC "%c%c%c%c%-*s\n", 1, 0, length % 256, length / 256, length - 1,
                   dictionary.text) > 0 &&
           format_raw.write(file, layout, elements);
}

const file_format format_npy = {"npy", describe_npy, read_npy, NULL, write_npy};
