/* Raw files: packed little-endian elements, and nothing else. */
#include "files/array_file.h"

#include <inttypes.h>

static bool describe_raw(FILE *file, uint64_t file_bytes, const shape *asked, shape *found,
                         problem *trouble)
{
    (void)file;
    *found = (shape){asked->type, asked->size, larger(asked->channels, 1)};
    size_t unit = element_bytes(found);
    if (unit == 0) {
        return fail(trouble, OUTCOME_MISTAKE, "a raw file does not say its type; give `type`");
    }
    if (found->size.rank == 0) {
        found->size = cw_size1(file_bytes / unit);
        return file_bytes % unit == 0 ||
               fail(trouble, OUTCOME_MISTAKE,
                    "its %" PRIu64 " bytes are no whole number of elements of %zu bytes",
                    file_bytes, unit);
    }
    return shape_check(found, trouble) &&
           (shape_bytes(found) == file_bytes ||
            fail(trouble, OUTCOME_MISTAKE, "it has %" PRIu64 " bytes, but %s takes %zu", file_bytes,
                 shape_phrase(found).text, shape_bytes(found)));
}

static bool read_raw(FILE *file, const shape *layout, void *elements, problem *trouble)
{
    return read_exactly(file, elements, shape_bytes(layout), trouble);
}

static bool write_raw(FILE *file, const shape *layout, const void *elements)
{
    size_t bytes = shape_bytes(layout);
    return bytes == 0 || fwrite(elements, 1, bytes, file) == bytes;
}

const file_format format_raw = {"raw", describe_raw, read_raw, NULL, write_raw};
