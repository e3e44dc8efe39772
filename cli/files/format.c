/* What the file formats have in common. */
#include "files/format.h"

#include <errno.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "the formats assume a little-endian host");

bool read_exactly(FILE *file, void *to, size_t bytes, problem *trouble)
{
    return bytes == 0 || fread(to, 1, bytes, file) == bytes ||
           fail(trouble, OUTCOME_MISTAKE, "%s",
                ferror(file) ? strerror(errno) : "the file is cut short");
}

bool check_unchanged(const format_input *from, const shape *before, const shape *now)
{
    return shapes_equal(before, now) || refuse_input(from, "the file changed while it was read");
}

size_t output_layer_bytes(const format_output *array)
{
    return shape_bytes(&array->layout) / larger(array->layers, 1);
}

const unsigned char *output_bytes(const format_output *array, size_t offset)
{
    if (array->layers == 0) {
        return (const unsigned char *)array->elements + offset;
    }
    size_t bytes = output_layer_bytes(array);
    return (const unsigned char *)array->layer(array->user, offset / bytes) + offset % bytes;
}
