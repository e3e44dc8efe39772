/* The type, size and channels of an array. */
#include "files/shape.h"

#include "support/limit.h"

#include <string.h>

cw_type type_named(const char *name)
{
    for (cw_type type = CW_I8; type <= CW_F64; type++) {
        if (strcmp(name, cw_type_name(type)) == 0) {
            return type;
        }
    }
    return CW_RECORD;
}

bool type_is_signed(cw_type type)
{
    return cw_type_name(type)[0] == 'i';
}

cw_size size_from(const size_t *extents, size_t rank)
{
    return (cw_size){rank, extents[0], rank > 1 ? extents[1] : 1, rank > 2 ? extents[2] : 1};
}

size_t size_count(cw_size size)
{
    return size.x * size.y * size.z;
}

bool sizes_equal(cw_size a, cw_size b)
{
    return a.rank == b.rank && a.x == b.x && a.y == b.y && a.z == b.z;
}

bool shapes_equal(const shape *a, const shape *b)
{
    return a->type == b->type && a->channels == b->channels && sizes_equal(a->size, b->size);
}

bool shape_check(const shape *layout, problem *trouble)
{
    const size_t extents[] = {layout->size.x, layout->size.y, layout->size.z};
    size_t bytes = element_bytes(layout);
    for (size_t axis = 0; axis < 3; axis++) {
        if (__builtin_mul_overflow(bytes, larger(extents[axis], 1), &bytes) ||
            bytes > LIMIT_ARRAY_BYTES) {
            return fail(trouble, OUTCOME_MISTAKE, "%s is too large; the limit is %s an array",
                        shape_phrase(layout).text, bytes_phrase(LIMIT_ARRAY_BYTES).text);
        }
    }
    return true;
}

size_t element_bytes(const shape *layout)
{
    return cw_type_bytes(layout->type) * layout->channels;
}

size_t shape_bytes(const shape *layout)
{
    return element_bytes(layout) * size_count(layout->size);
}

phrase size_phrase(cw_size size)
{
    if (size.rank == 1) {
        return phrase_of("[%zu]", size.x);
    }
    return size.rank == 2 ? phrase_of("[%zu, %zu]", size.x, size.y)
                          : phrase_of("[%zu, %zu, %zu]", size.x, size.y, size.z);
}

phrase shape_phrase(const shape *layout)
{
    return phrase_of("%s %s%s", cw_type_name(layout->type), size_phrase(layout->size).text,
                     layout->channels > 1 ? phrase_of(" of %zu channels", layout->channels).text
                                          : "");
}
