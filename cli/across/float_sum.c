/* A sum of floats that is the same in any order. */
#include "across/float_sum.h"

#include "support/limit.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { DIGIT_BITS = 39, FRACTION_BITS = 52, LEAST_EXPONENT = -1074 };

#define DIGIT_MASK ((UINT64_C(1) << DIGIT_BITS) - 1)

_Static_assert(LIMIT_ITEMS <= INT64_MAX / DIGIT_MASK, "the sum at one place cannot overflow");

static void raise_top(float_sum *sum, int32_t top)
{
    int32_t rise = top - sum->top;
    for (int32_t i = FLOAT_SUM_DIGITS - 1; rise > 0 && i >= 0; i--) {
        sum->digits[i] = i >= rise ? sum->digits[i - rise] : 0;
    }
    sum->top = rise > 0 ? top : sum->top;
}

void float_sum_add(float_sum *sum, double term)
{
    if (!isfinite(term)) {
        sum->special |= isnan(term) ? 3 : term > 0 ? 1 : 2;
        return;
    }
    uint64_t bits = 0;
    memcpy(&bits, &term, sizeof bits);
    int32_t exponent = (int32_t)(bits >> FRACTION_BITS & 0x7ff);
    uint64_t significand = bits & ((UINT64_C(1) << FRACTION_BITS) - 1);
    significand |= (uint64_t)(exponent > 0) << FRACTION_BITS;
    int32_t lowest_bit = exponent - (exponent > 0);
    raise_top(sum, (lowest_bit + FRACTION_BITS) / DIGIT_BITS);

    /* The term's bits that lie in the kept places, with the lowest place at bit 0. */
    int32_t shift = lowest_bit - (sum->top - (FLOAT_SUM_DIGITS - 1)) * DIGIT_BITS;
    unsigned __int128 kept = shift >= 0    ? (unsigned __int128)significand << shift
                             : shift > -64 ? significand >> -shift
                                           : 0;
    for (int32_t i = FLOAT_SUM_DIGITS - 1; i >= 0; i--, kept >>= DIGIT_BITS) {
        int64_t digit = (int64_t)((uint64_t)kept & DIGIT_MASK);
        sum->digits[i] += term < 0 ? -digit : digit;
    }
}

void float_sum_merge(float_sum *sum, const float_sum *other)
{
    float_sum aligned = *other;
    raise_top(&aligned, sum->top);
    raise_top(sum, aligned.top);
    for (int32_t i = 0; i < FLOAT_SUM_DIGITS; i++) {
        sum->digits[i] += aligned.digits[i];
    }
    sum->special |= other->special;
}

double float_sum_divide(const float_sum *sum, double divisor)
{
    if (sum->special) {
        return sum->special == 3 ? NAN : sum->special == 1 ? INFINITY : -INFINITY;
    }
    const __int128 base = (__int128)1 << DIGIT_BITS;
    __int128 high = sum->digits[0] * base + sum->digits[1] + (sum->digits[2] >> DIGIT_BITS);
    uint64_t low = (uint64_t)sum->digits[2] & DIGIT_MASK;

    /* Where the whole is too wide, the lowest place can only break a tie in the rounding. */
    bool fits = high > -base * base && high < base * base;
    double rounded =
        fits ? (double)(high * base + low) : ldexp((double)(high | (low != 0)), DIGIT_BITS);
    return ldexp(rounded / divisor,
                 (sum->top - (FLOAT_SUM_DIGITS - 1)) * DIGIT_BITS + LEAST_EXPONENT);
}
