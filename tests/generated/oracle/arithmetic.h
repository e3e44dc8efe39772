/* OpenCL C's integer arithmetic. A value is held extended to 64 bits, as its type's sign says. */
#ifndef TESTS_GENERATED_ORACLE_ARITHMETIC_H
#define TESTS_GENERATED_ORACLE_ARITHMETIC_H

#include "generated/oracle/tree.h"

static inline int64_t narrowed(int64_t number, const c_type *to)
{
    size_t unused = (64 - 8 * to->bytes) % 64;
    uint64_t raised = (uint64_t)number << unused;
    return to->is_signed ? (int64_t)raised >> unused : (int64_t)(raised >> unused);
}

static inline bool is_less(int64_t left, int64_t right, const c_type *of)
{
    return of->is_signed ? left < right : (uint64_t)left < (uint64_t)right;
}

/* From OP_ADD to OP_UNEQUAL, on two values of one type. False if the result is undefined. */
bool calculate(opcode what, const c_type *of, int64_t left, int64_t right, int64_t *result);

#endif
