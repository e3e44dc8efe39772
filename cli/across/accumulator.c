/* Sums, minima and maxima whose bits do not depend on the order or grouping of their terms. */
#include "across/accumulator.h"

#include "across/float_sum.h"
#include "common/kinds.h"
#include "files/convert.h"
#include "support/limit.h"

#include <math.h>
#include <string.h>

enum { BLOCK_VALUES = 1024 };

#define SIGN_BIT (UINT64_C(1) << 63)

_Static_assert(LIMIT_ITEMS <= INT32_MAX, "64 bits hold any sum of integers of 32");

typedef enum method { METHOD_EXTREME, METHOD_NARROW_SUM, METHOD_WIDE_SUM, METHOD_FLOAT_SUM } method;

static method method_of(const combined_array *of)
{
    if (of->how == COMBINE_MIN || of->how == COMBINE_MAX) {
        return METHOD_EXTREME;
    }
    return cwi_is_float(of->layout.type)        ? METHOD_FLOAT_SUM
           : cw_type_bytes(of->layout.type) < 8 ? METHOD_NARROW_SUM
                                                : METHOD_WIDE_SUM;
}

size_t accumulator_bytes(const combined_array *of)
{
    static const size_t bytes[] = {sizeof(uint64_t), sizeof(int64_t), sizeof(__int128),
                                   sizeof(float_sum)};
    return bytes[method_of(of)];
}

/* The type of 64 bits that holds every term exactly. */
static cw_type wide_type(const combined_array *of)
{
    cw_type type = of->layout.type;
    return cwi_is_float(type) ? CW_F64 : type == CW_U64 ? CW_U64 : CW_I64;
}

typedef union wide_value {
    uint64_t bits;
    int64_t integer;
    double real;
} wide_value;

/* The extreme is the term of the highest rank. NaN outranks all, and -0 is less than 0. */
static uint64_t rank_of(const combined_array *of, cw_type type, wide_value term)
{
    if (type == CW_F64 && isnan(term.real)) {
        return UINT64_MAX;
    }
    uint64_t ordered = type == CW_U64                             ? term.bits
                       : type == CW_F64 && (term.bits & SIGN_BIT) ? ~term.bits
                                                                  : term.bits ^ SIGN_BIT;
    return of->how == COMBINE_MAX ? ordered : ~ordered;
}

static wide_value term_of(const combined_array *of, cw_type type, uint64_t rank)
{
    if (type == CW_F64 && rank == UINT64_MAX) {
        return (wide_value){.real = NAN};
    }
    uint64_t ordered = of->how == COMBINE_MAX ? rank : ~rank;
    return (wide_value){type == CW_U64                            ? ordered
                        : type == CW_F64 && !(ordered & SIGN_BIT) ? ~ordered
                                                                  : ordered ^ SIGN_BIT};
}

static void add_block(const combined_array *of, void *accumulators, const wide_value *terms,
                      size_t count)
{
    cw_type type = wide_type(of);
    uint64_t *words = accumulators;
    switch (method_of(of)) {
    case METHOD_EXTREME:
        for (size_t i = 0; i < count; i++) {
            words[i] = larger(words[i], rank_of(of, type, terms[i]));
        }
        break;
    case METHOD_NARROW_SUM:
        for (size_t i = 0; i < count; i++) {
            words[i] += terms[i].bits;
        }
        break;
    case METHOD_WIDE_SUM:
        for (size_t i = 0; i < count; i++) {
            ((__int128 *)accumulators)[i] +=
                type == CW_U64 ? (__int128)terms[i].bits : terms[i].integer;
        }
        break;
    default:
        for (size_t i = 0; i < count; i++) {
            float_sum_add((float_sum *)accumulators + i, terms[i].real);
        }
    }
}

void accumulators_add(const combined_array *of, void *accumulators, const void *terms, size_t count)
{
    cw_type type = of->layout.type;
    wide_value block[BLOCK_VALUES];
    for (size_t done = 0; done < count; done += BLOCK_VALUES) {
        size_t length = smaller(count - done, BLOCK_VALUES);
        convert_values(type, (const char *)terms + done * cw_type_bytes(type), wide_type(of), block,
                       length, &(problem){0});
        add_block(of, (char *)accumulators + done * accumulator_bytes(of), block, length);
    }
}

void accumulators_merge(const combined_array *of, void *accumulators, const void *others,
                        size_t count)
{
    method how = method_of(of);
    uint64_t *words = accumulators;
    for (size_t i = 0; i < count; i++) {
        if (how == METHOD_EXTREME) {
            words[i] = larger(words[i], ((const uint64_t *)others)[i]);
        } else if (how == METHOD_NARROW_SUM) {
            words[i] += ((const uint64_t *)others)[i];
        } else if (how == METHOD_WIDE_SUM) {
            ((__int128 *)accumulators)[i] += ((const __int128 *)others)[i];
        } else {
            float_sum_merge((float_sum *)accumulators + i, (const float_sum *)others + i);
        }
    }
}

/* Gives one result in 64 bits, and returns their type. A sum beyond them comes as a real, which no
 * integer can then take. */
static cw_type finish(const combined_array *of, const void *accumulator, size_t items,
                      wide_value *result)
{
    method how = method_of(of);
    double divisor = of->how == COMBINE_MEAN ? (double)items : 1;
    if (how == METHOD_EXTREME) {
        *result = term_of(of, wide_type(of), *(const uint64_t *)accumulator);
        return wide_type(of);
    }
    if (how == METHOD_FLOAT_SUM) {
        result->real = float_sum_divide(accumulator, divisor);
        return CW_F64;
    }
    __int128 sum =
        how == METHOD_WIDE_SUM ? *(const __int128 *)accumulator : *(const int64_t *)accumulator;
    if (of->how == COMBINE_SUM && sum >= INT64_MIN && sum <= UINT64_MAX) {
        result->bits = (uint64_t)sum;
        return sum < 0 ? CW_I64 : CW_U64;
    }
    result->real = (double)sum / divisor;
    if (of->how == COMBINE_SUM) {
        result->real = copysign(fmax(fabs(result->real), 0x1.0000000000001p63), result->real);
    } else if (!cwi_is_float(of->saved.layout.type)) {
        result->real = rint(result->real);
    }
    return CW_F64;
}

bool accumulators_finish(const combined_array *of, const void *accumulators, size_t count,
                         size_t items, void *values, problem *trouble)
{
    cw_type saved = of->saved.layout.type;
    size_t unit = cw_type_bytes(saved);
    size_t stride = accumulator_bytes(of);
    bool valid = true;
    for (size_t i = 0; valid && i < count; i++) {
        wide_value result;
        cw_type type = finish(of, (const char *)accumulators + i * stride, items, &result);
        valid = convert_values(type, &result, saved, (char *)values + i * unit, 1, trouble);
    }
    return valid;
}
