/* Works out the regions of one launch from its kernel's facts, its range and its scalars. */
#ifndef CWI_DERIVE_DERIVE_H
#define CWI_DERIVE_DERIVE_H

#include "derive/item_bytes.h"
#include "reader/facts.h"
#include "region/pattern.h"

typedef struct cwi_region {
    cwi_pattern pattern;
    cw_box box;      /* its bounds */
    uint8_t mode;    /* CW_READ, CW_WRITE, CW_UPDATE, or a reduction */
    bool is_box;     /* it is all of its bounds */
    bool is_fixed;   /* and that for every work-group */
    bool is_vague;   /* its index could not be followed exactly */
    uint32_t access; /* one of the kernel's that it stands for */
} cwi_region;

typedef enum cwi_role {
    CWI_IGNORED, /* nothing is asked about it */
    CWI_VALUE,
    CWI_NULL_POINTER,
    CWI_TRUSTED, /* it is only seen to stay inside its array */
    CWI_BARE,
    CWI_DECLARED
} cwi_role;

typedef struct cwi_given_argument {
    cwi_role role;
    const void *value;
    size_t bytes;  /* of the value, or that the pointer may reach */
    size_t offset; /* of the pointer within the data, in bytes */
    const cw_box *whole;
    size_t element_bytes;
    size_t summand_bytes; /* of the integers that it can be reduced as, or 0 */
    bool is_image;
    const cwi_region *declared; /* of this data, through any argument; only patterns and modes */
    size_t declared_count;
} cwi_given_argument;

/* The range is not empty. */
typedef struct cwi_given_launch {
    size_t rank;
    size_t range[3];
    size_t origin[3];
    uint32_t local[3];
    const cwi_given_argument *arguments;
} cwi_given_launch;

/* An access that does happen. */
typedef struct cwi_witness {
    bool is_found;
    bool writes;
    uint32_t access;
    int64_t item[3]; /* counted from 0 */
    int64_t offset;  /* in bytes, from the pointer */
} cwi_witness;

typedef struct cwi_derived_argument {
    /* Of a bare argument: all. Of a declared one that is too narrow: those to add. Writes come
     * first. */
    uint32_t first_region, region_count;
    uint8_t apart_axes; /* along which its regions keep apart among themselves */
    uint8_t woven_axes; /* along which their elements do, though their boxes may not */
    bool is_too_narrow;
    cwi_item_bytes item_bytes; /* whatever is declared */
} cwi_derived_argument;

/* One allocation. */
typedef struct cwi_derivation {
    size_t bytes;
    uint64_t digest;        /* of the regions */
    cwi_witness outside;    /* of its array */
    cwi_witness undeclared; /* the first of those that make a declaration too narrow */
    cwi_derived_argument *arguments;
    cwi_region *regions;
} cwi_derivation;

/* The facts are known ones. NULL if there is no memory. */
cwi_derivation *cwi_derive(const cwi_code_facts *facts, const cwi_given_launch *launch);

#endif
