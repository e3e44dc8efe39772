/* OpenCL C's integer arithmetic. */
#include "generated/oracle/arithmetic.h"

/* Unsigned numbers wrap round, and signed ones must not. */
static bool settle(bool overflowed, const c_type *of, int64_t *result)
{
    int64_t exact = *result;
    *result = narrowed(exact, of);
    return !of->is_signed || (!overflowed && *result == exact);
}

static bool fits_24_bits(int64_t number, const c_type *of)
{
    return of->is_signed ? number >= -(1 << 23) && number < 1 << 23 : number < 1 << 24;
}

static bool divide(bool wants_rest, const c_type *of, int64_t left, int64_t right, int64_t *result)
{
    if (right == 0) {
        return false;
    }
    if (!of->is_signed) {
        uint64_t dividend = (uint64_t)left;
        *result = (int64_t)(wants_rest ? dividend % (uint64_t)right : dividend / (uint64_t)right);
        return true;
    }
    if (right == -1 && left == (of->bytes == 8 ? INT64_MIN : INT32_MIN)) {
        return false;
    }
    *result = wants_rest ? left % right : left / right;
    return true;
}

static int64_t always_defined(opcode what, const c_type *of, int64_t left, int64_t right)
{
    uint64_t shift = (uint64_t)right & (8 * of->bytes - 1);
    switch (what) {
    case OP_SHIFT_LEFT:
        return narrowed((int64_t)((uint64_t)left << shift), of);
    case OP_SHIFT_RIGHT:
        return of->is_signed ? left >> shift : (int64_t)((uint64_t)left >> shift);
    case OP_AND:
        return left & right;
    case OP_OR:
        return left | right;
    case OP_XOR:
        return left ^ right;
    case OP_MIN:
        return is_less(left, right, of) ? left : right;
    case OP_MAX:
        return is_less(left, right, of) ? right : left;
    case OP_LESS:
        return is_less(left, right, of);
    case OP_LESS_OR_EQUAL:
        return !is_less(right, left, of);
    case OP_GREATER:
        return is_less(right, left, of);
    case OP_GREATER_OR_EQUAL:
        return !is_less(left, right, of);
    case OP_EQUAL:
        return left == right;
    default:
        return left != right;
    }
}

bool calculate(opcode what, const c_type *of, int64_t left, int64_t right, int64_t *result)
{
    switch (what) {
    case OP_ADD:
        return settle(__builtin_add_overflow(left, right, result), of, result);
    case OP_SUBTRACT:
        return settle(__builtin_sub_overflow(left, right, result), of, result);
    case OP_MULTIPLY:
        return settle(__builtin_mul_overflow(left, right, result), of, result);
    case OP_MULTIPLY_24:
        return fits_24_bits(left, of) && fits_24_bits(right, of) &&
               calculate(OP_MULTIPLY, of, left, right, result);
    case OP_DIVIDE:
    case OP_REMAINDER:
        return divide(what == OP_REMAINDER, of, left, right, result);
    case OP_DISTANCE:
        return is_less(left, right, of) ? calculate(OP_SUBTRACT, of, right, left, result)
                                        : calculate(OP_SUBTRACT, of, left, right, result);
    default:
        *result = always_defined(what, of, left, right);
        return true;
    }
}
