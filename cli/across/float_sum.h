/* A sum of floats that is the same in any order.
 *
 * The range of a double is cut at fixed places into digits of 39 bits. Each place has a sum of its
 * own, with no carry to the next, and only the three highest places that any term has reached are
 * kept. So a term loses only what lies over 78 bits below the largest one. All zero is empty. */
#ifndef CLI_ACROSS_FLOAT_SUM_H
#define CLI_ACROSS_FLOAT_SUM_H

#include <stdint.h>

enum { FLOAT_SUM_DIGITS = 3 };

typedef struct float_sum {
    int64_t digits[FLOAT_SUM_DIGITS]; /* from the highest place down */
    int32_t top;                      /* that place */
    uint32_t special;                 /* bit 0 for +inf and bit 1 for -inf; NaN sets both */
} float_sum;

void float_sum_add(float_sum *sum, double term);
void float_sum_merge(float_sum *sum, const float_sum *other);

/* The quotient is finite wherever it can be, even if the sum itself is too large for a double. */
double float_sum_divide(const float_sum *sum, double divisor);

#endif
