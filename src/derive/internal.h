/* The steps from the cases of an argument's accesses to its regions. */
#ifndef CWI_DERIVE_INTERNAL_H
#define CWI_DERIVE_INTERNAL_H

#include "derive/evaluate.h"

/* The bytes that one case of an access touches, counted from the start of the data. */
typedef struct cwi_footprint {
    cwi_form start;
    int64_t length; /* at most */
} cwi_footprint;

/* An array as the regions see it. */
typedef struct cwi_shape {
    cwi_grid grid;
    int64_t element_bytes;
    cwi_span elements;    /* that the pointer may reach, in the order of memory */
    int64_t longest_side; /* of the launch */
} cwi_shape;

/* ---- item_bytes.c ---- */

cwi_item_bytes cwi_item_bytes_of(const cwi_space *space, const cwi_given_launch *launch,
                                 const cwi_footprint *footprint);

/* ---- project.c ---- */

/* False if it lies outside the array. */
bool cwi_project(const cwi_space *space, const cwi_footprint *footprint, const cwi_shape *shape,
                 cwi_pattern *pattern);

/* ---- merge.c ---- */

enum { CWI_MOST_PIECES = 80 };

/* Only `pattern`, `mode`, `is_vague` and `access` of the regions are set. A write is still only
 * one that does not read. */
typedef struct cwi_pieces {
    cwi_region items[CWI_MOST_PIECES];
    size_t count;
} cwi_pieces;

/* Whether every work-item touches through `outer` all that it does through `inner`. */
bool cwi_pattern_covers(const cwi_pattern *outer, const cwi_pattern *inner, cwi_grid grid);

void cwi_pieces_add(cwi_pieces *pieces, const cwi_region *piece, cwi_grid grid);

/* Makes them few, with the writes first. */
void cwi_pieces_merge(cwi_pieces *pieces, cwi_grid grid);

/* ---- fill.c ---- */

enum { CWI_MOST_LATTICES = 40, CWI_MOST_STEPS = 6 };

/* A run of bytes, repeated at even steps. */
typedef struct cwi_lattice {
    int64_t start, run;
    struct {
        int64_t stride, count;
    } steps[CWI_MOST_STEPS]; /* by rising stride */
    size_t step_count;
} cwi_lattice;

/* Bytes that are surely written. */
typedef struct cwi_filled {
    cwi_lattice items[CWI_MOST_LATTICES];
    size_t count;
} cwi_filled;

/* For an exact case of a certain write. */
void cwi_filled_add(cwi_filled *filled, const cwi_space *space, const cwi_footprint *footprint);
bool cwi_filled_holds(const cwi_filled *filled, const cwi_pattern *pattern, const cwi_shape *shape);

/* ---- witness.c ---- */

/* Work-items of an exact case, with the least or the greatest start, at the launch's edge or inside
 * it. Sets the witness's `item`, and its `offset` to that start. The space stays as it is. */
bool cwi_find_witness(cwi_space *space, const cwi_form *start, bool is_greatest, bool is_inside,
                      cwi_witness *witness);

/* Whether the work-group of a witness has declared the element. */
bool cwi_is_declared(const cwi_given_argument *argument, const cwi_shape *shape,
                     const cwi_witness *witness, size_t element, bool counts_writes);

/* ---- argument.c ---- */

typedef struct cwi_deriver {
    cwi_evaluator evaluator;
    cwi_pieces pieces;
    cwi_filled filled;
    cwi_witness outside, undeclared;
} cwi_deriver;

/* Leaves the regions in `pieces`. Its accesses are those from `first` to before `past`. */
cwi_derived_argument cwi_derive_argument(cwi_deriver *job, size_t first, size_t past);

#endif
