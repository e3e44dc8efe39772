/* The arithmetic of reductions, on the host. */
#include "backend/host.h"
#include "common/half.h"

#include <math.h>

#define AS_IT_IS(value) (value)
#define LESSER(a, b) ((b) < (a) ? (b) : (a))
#define GREATER(a, b) ((b) > (a) ? (b) : (a))

/* Integers add as `sum_type`, which is unsigned, so that they wrap as they do on a device. */
#define REDUCER(name, type, sum_type, load, store, least, most)                                    \
    static void name(cw_mode operation, void *to, const void *from, size_t count)                  \
    {                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            type a;                                                                                \
            type b;                                                                                \
            memcpy(&a, (char *)to + i * sizeof a, sizeof a);                                       \
            memcpy(&b, (const char *)from + i * sizeof b, sizeof b);                               \
            if (operation == CW_REDUCE_SUM) {                                                      \
                a = (type)store((sum_type)load(a) + (sum_type)load(b));                            \
            } else if (operation == CW_REDUCE_MIN) {                                               \
                a = (type)store(least(load(a), load(b)));                                          \
            } else {                                                                               \
                a = (type)store(most(load(a), load(b)));                                           \
            }                                                                                      \
            memcpy((char *)to + i * sizeof a, &a, sizeof a);                                       \
        }                                                                                          \
    }
#define INTEGER_REDUCER(name, type)                                                                \
    REDUCER(name, type, uint64_t, AS_IT_IS, AS_IT_IS, LESSER, GREATER)

INTEGER_REDUCER(reduce_i8, int8_t)
INTEGER_REDUCER(reduce_u8, uint8_t)
INTEGER_REDUCER(reduce_i16, int16_t)
INTEGER_REDUCER(reduce_u16, uint16_t)
INTEGER_REDUCER(reduce_i32, int32_t)
INTEGER_REDUCER(reduce_u32, uint32_t)
INTEGER_REDUCER(reduce_i64, int64_t)
INTEGER_REDUCER(reduce_u64, uint64_t)
REDUCER(reduce_f16, uint16_t, float, cwi_from_half, cwi_to_half, fminf, fmaxf)
REDUCER(reduce_f32, float, float, AS_IT_IS, AS_IT_IS, fminf, fmaxf)
REDUCER(reduce_f64, double, double, AS_IT_IS, AS_IT_IS, fmin, fmax)

/* The identities are bit patterns. That of a floating-point sum is -0, which keeps a -0 as it is.
 */
static const struct {
    void (*reduce)(cw_mode operation, void *to, const void *from, size_t count);
    uint64_t identity[3]; /* of sum, min and max */
} reducers[] = {
    [CW_I8] = {reduce_i8, {0, INT8_MAX, 0x80}},
    [CW_U8] = {reduce_u8, {0, UINT8_MAX, 0}},
    [CW_I16] = {reduce_i16, {0, INT16_MAX, 0x8000}},
    [CW_U16] = {reduce_u16, {0, UINT16_MAX, 0}},
    [CW_I32] = {reduce_i32, {0, INT32_MAX, 0x80000000}},
    [CW_U32] = {reduce_u32, {0, UINT32_MAX, 0}},
    [CW_I64] = {reduce_i64, {0, INT64_MAX, 0x8000000000000000}},
    [CW_U64] = {reduce_u64, {0, UINT64_MAX, 0}},
    [CW_F16] = {reduce_f16, {0x8000, 0x7c00, 0xfc00}},
    [CW_F32] = {reduce_f32, {0x80000000, 0x7f800000, 0xff800000}},
    [CW_F64] = {reduce_f64, {0x8000000000000000, 0x7ff0000000000000, 0xfff0000000000000}},
};

void cwi_reduce_identity(cw_type type, cw_mode operation, void *value)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low bytes come first");
    memcpy(value, &reducers[type].identity[operation - CW_REDUCE_SUM], cw_type_bytes(type));
}

void cwi_reduce_values(cw_type type, cw_mode operation, void *to, const void *from, size_t count)
{
    reducers[type].reduce(operation, to, from, count);
}
