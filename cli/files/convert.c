/* Changes the type, channels and byte order of values in memory. */
#include "files/convert.h"

#include "common/half.h"
#include "common/kinds.h"

#include <float.h>
#include <string.h>

enum { BLOCK_VALUES = 1024 };

#define EACH_PLAIN_TYPE(X)                                                                         \
    X(CW_I8, int8_t)                                                                               \
    X(CW_U8, uint8_t)                                                                              \
    X(CW_I16, int16_t)                                                                             \
    X(CW_U16, uint16_t)                                                                            \
    X(CW_I32, int32_t)                                                                             \
    X(CW_U32, uint32_t)                                                                            \
    X(CW_I64, int64_t)                                                                             \
    X(CW_U64, uint64_t)                                                                            \
    X(CW_F32, float)                                                                               \
    X(CW_F64, double)

#define LOAD_AS(name, c_type)                                                                      \
    case name:                                                                                     \
        for (size_t i = 0; i < count; i++) {                                                       \
            c_type value;                                                                          \
            memcpy(&value, bytes + i * sizeof value, sizeof value);                                \
            reals[i] = (double)value;                                                              \
        }                                                                                          \
        break;

#define STORE_AS(name, c_type)                                                                     \
    case name:                                                                                     \
        for (size_t i = 0; i < count; i++) {                                                       \
            c_type value = (c_type)reals[i];                                                       \
            memcpy(bytes + i * sizeof value, &value, sizeof value);                                \
        }                                                                                          \
        break;

void values_to_reals(cw_type type, const void *values, size_t count, double *reals)
{
    const char *bytes = values;
    switch (type) {
        EACH_PLAIN_TYPE(LOAD_AS)
    default:
        for (size_t i = 0; i < count; i++) {
            uint16_t half = 0;
            memcpy(&half, bytes + i * sizeof half, sizeof half);
            reals[i] = cwi_from_half(half);
        }
    }
}

static void store_reals(const double *reals, size_t count, cw_type type, char *bytes)
{
    switch (type) {
        EACH_PLAIN_TYPE(STORE_AS)
    default:
        for (size_t i = 0; i < count; i++) {
            uint16_t half = cwi_to_half(reals[i]);
            memcpy(bytes + i * sizeof half, &half, sizeof half);
        }
    }
}

/* The least size that is too large for the type; for a float, that rounds to infinity. */
static double limit_of(cw_type type)
{
    if (cwi_is_float(type)) {
        return type == CW_F16 ? 65520 : type == CW_F32 ? 0x1.ffffffp127 : INFINITY;
    }
    return ldexp(1, 8 * (int)cw_type_bytes(type) - type_is_signed(type));
}

static bool refuse_value(double value, cw_type type, problem *trouble)
{
    bool is_fraction = !cwi_is_float(type) && value != floor(value);
    return fail(trouble, OUTCOME_MISTAKE, "the value %.*g is %s %s", DBL_DIG, value,
                is_fraction ? "not an integer, so it cannot be" : "out of range for",
                cw_type_name(type));
}

static bool check_reals(const double *reals, size_t count, cw_type type, problem *trouble)
{
    double limit = limit_of(type);
    double least = type_is_signed(type) ? -limit : 0;
    for (size_t i = 0; i < count; i++) {
        double value = reals[i];
        bool fits = cwi_is_float(type) ? fabs(value) < limit || !isfinite(value)
                                       : value >= least && value < limit && value == floor(value);
        if (!fits) {
            return refuse_value(value, type, trouble);
        }
    }
    return true;
}

/* Between i64 and u64, which a double would round. Those that both can hold have the same bits. */
static bool change_sign(cw_type source_type, const char *source, cw_type target_type, char *target,
                        size_t count, problem *trouble)
{
    for (size_t i = 0; i < count; i++) {
        if (source[i * sizeof(int64_t) + sizeof(int64_t) - 1] & 0x80) {
            double value = 0;
            values_to_reals(source_type, source + i * sizeof(int64_t), 1, &value);
            return refuse_value(value, target_type, trouble);
        }
    }
    memmove(target, source, count * sizeof(int64_t));
    return true;
}

bool convert_values(cw_type source_type, const void *source, cw_type target_type, void *target,
                    size_t count, problem *trouble)
{
    size_t source_unit = cw_type_bytes(source_type);
    size_t target_unit = cw_type_bytes(target_type);
    if (source_type == target_type) {
        memmove(target, source, count * target_unit);
        return true;
    }
    if (!cwi_is_float(source_type) && !cwi_is_float(target_type) && source_unit == 8 &&
        target_unit == 8) {
        return change_sign(source_type, source, target_type, target, count, trouble);
    }
    bool always_fits = (target_type == CW_F32 || target_type == CW_F64) && source_type != CW_F64;
    double reals[BLOCK_VALUES];
    for (size_t done = 0; done < count; done += BLOCK_VALUES) {
        size_t block = smaller(count - done, BLOCK_VALUES);
        values_to_reals(source_type, (const char *)source + done * source_unit, block, reals);
        if (!always_fits && !check_reals(reals, block, target_type, trouble)) {
            return false;
        }
        store_reals(reals, block, target_type, (char *)target + done * target_unit);
    }
    return true;
}

/* Grey is by the weights of ITU-R BT.601, in 16-bit fixed point. */
void convert_channels(const shape *layout, const void *source, size_t channels, void *target)
{
    const unsigned char *from = source;
    unsigned char *to = target;
    bool is_deep = layout->type == CW_U16;
    size_t stored = layout->channels;
    for (size_t left = size_count(layout->size); left > 0; left--) {
        uint32_t in[4] = {0};
        for (size_t i = 0; i < stored; i++, from += 1 + is_deep) {
            in[i] = is_deep ? from[0] | (uint32_t)from[1] << 8 : from[0];
        }
        uint32_t out[4] = {in[0], in[stored < 3 ? 0 : 1], in[stored < 3 ? 0 : 2]};
        if (channels < 3) {
            out[0] = (19595 * out[0] + 38470 * out[1] + 7471 * out[2] + 32768) >> 16;
        }
        if (channels % 2 == 0) {
            out[channels - 1] = stored % 2 == 0 ? in[stored - 1] : UINT16_MAX;
        }
        for (size_t i = 0; i < channels; i++) {
            *to++ = (unsigned char)out[i];
            if (is_deep) {
                *to++ = (unsigned char)(out[i] >> 8);
            }
        }
    }
}

void swap_bytes(void *values, size_t bytes, size_t unit)
{
    for (char *value = values; value < (char *)values + bytes; value += unit) {
        for (size_t i = 0; i < unit / 2; i++) {
            char first = value[i];
            value[i] = value[unit - 1 - i];
            value[unit - 1 - i] = first;
        }
    }
}
