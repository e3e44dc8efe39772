/* Reads the header of a NumPy .npy file. */
#ifndef CLI_FILES_NPY_HEADER_H
#define CLI_FILES_NPY_HEADER_H

#include "files/shape.h"
#include "support/limit.h"

#include <stdio.h>

#define NPY_MAGIC "\x93NUMPY"

typedef struct npy_header {
    cw_type type;
    bool is_complex; /* each value is two of `type` */
    bool is_big_endian;
    bool is_fortran_order;
    size_t rank;
    size_t extents[LIMIT_NPY_AXES]; /* in NumPy's order, the reverse of ours */
    size_t bytes;                   /* before the elements */
} npy_header;

/* Leaves the file at the first element. */
bool npy_read_header(FILE *file, npy_header *header, problem *trouble);

/* NumPy's letter for the kind of `type`: i, u or f. */
char npy_kind(cw_type type);

#endif
