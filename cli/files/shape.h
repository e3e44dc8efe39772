/* The type, size and channels of an array. */
#ifndef CLI_FILES_SHAPE_H
#define CLI_FILES_SHAPE_H

#include "support/problem.h"
#include "support/terminal.h"

/* A field at zero is not known yet. Axes beyond the size's rank are 1. */
typedef struct shape {
    cw_type type;
    cw_size size;
    size_t channels;
} shape;

/* CW_RECORD for a name that is not i8 to f64. */
cw_type type_named(const char *name);

/* Whether it is i8 to i64. */
bool type_is_signed(cw_type type);

/* From `rank` extents, x first. */
cw_size size_from(const size_t *extents, size_t rank);
size_t size_count(cw_size size);
bool sizes_equal(cw_size a, cw_size b);
bool shapes_equal(const shape *a, const shape *b);

/* Refuses an array above the limit. Only a shape that passed may be given to shape_bytes. */
bool shape_check(const shape *layout, problem *trouble);
size_t shape_bytes(const shape *layout);
size_t element_bytes(const shape *layout);

/* As a job writes it: [640, 480]. */
phrase size_phrase(cw_size size);
phrase shape_phrase(const shape *layout);

#endif
