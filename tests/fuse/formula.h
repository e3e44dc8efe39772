/* Chains of generated element-wise kernels, whose rounding depends on what a compiler can see. */
#ifndef TESTS_FUSE_FORMULA_H
#define TESTS_FUSE_FORMULA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_FORMULAS = 6, MOST_POINTERS = 4, FORMULA_ARRAYS = MOST_FORMULAS + MOST_POINTERS - 1 };

/* Kernel `k<position>` takes its arrays, then two floats and the count of work-items. */
typedef struct formula {
    size_t pointer_count;
    size_t arrays[MOST_POINTERS];
} formula;

typedef struct formulas {
    char *source; /* to be freed */
    const char *options;
    bool has_doubles;
    size_t width;         /* numbers in an element */
    unsigned temporaries; /* a bit for each array that is not looked at afterwards */
    size_t count;
    formula kernels[MOST_FORMULAS];
} formulas;

formulas draw_formulas(uint64_t seed);

#endif
