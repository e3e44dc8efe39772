/* The meaning of the operations in a kernel's facts, and the life of those. */
#include "reader/facts.h"

#include <stdlib.h>

unsigned cwi_operand_count(cwi_operation operation)
{
    switch (operation) {
    case CWI_BETWEEN:
        return 2;
    case CWI_AT_MOST:
    case CWI_EXTEND:
    case CWI_EXTEND_UNSIGNED:
    case CWI_TRUNCATE:
    case CWI_POINTER:
        return 1;
    case CWI_BRANCH:
    case CWI_SELECT:
        return 3;
    case CWI_CARRIED:
        return 0;
    default:
        return operation >= CWI_ADD ? 2 : 0;
    }
}

static bool is_defined(cwi_operation operation, unsigned bits, int64_t a, int64_t b)
{
    if (operation == CWI_DIVIDE || operation == CWI_REMAINDER) {
        return b != 0 && (b != -1 || a != cwi_signed((int64_t)(UINT64_C(1) << (bits - 1)), bits));
    }
    if (operation >= CWI_SHIFT_LEFT && operation <= CWI_SHIFT_RIGHT_UNSIGNED) {
        return b >= 0 && b < (int64_t)bits;
    }
    return b != 0 || (operation != CWI_DIVIDE_UNSIGNED && operation != CWI_REMAINDER_UNSIGNED);
}

static uint64_t compute(cwi_operation operation, int64_t a, int64_t b, uint64_t left,
                        uint64_t right)
{
    switch (operation) {
    case CWI_ADD:
        return left + right;
    case CWI_SUBTRACT:
        return left - right;
    case CWI_MULTIPLY:
        return left * right;
    case CWI_DIVIDE:
        return b ? (uint64_t)(a / b) : 0;
    case CWI_DIVIDE_UNSIGNED:
        return right ? left / right : 0;
    case CWI_REMAINDER:
        return b ? (uint64_t)(a % b) : 0;
    case CWI_REMAINDER_UNSIGNED:
        return right ? left % right : 0;
    case CWI_SHIFT_LEFT:
        return left << right;
    case CWI_SHIFT_RIGHT:
        return (uint64_t)(a >> right);
    case CWI_SHIFT_RIGHT_UNSIGNED:
        return left >> right;
    case CWI_AND:
        return left & right;
    case CWI_OR:
        return left | right;
    case CWI_XOR:
        return left ^ right;
    case CWI_EXTEND_UNSIGNED:
        return left;
    case CWI_LESS:
        return a < b;
    case CWI_LESS_UNSIGNED:
        return left < right;
    case CWI_EQUAL:
        return a == b;
    default:
        return (uint64_t)a;
    }
}

bool cwi_fold(cwi_operation operation, unsigned bits, unsigned operand_bits, int64_t a, int64_t b,
              int64_t *result)
{
    a = cwi_signed(a, operand_bits);
    b = cwi_signed(b, operand_bits);
    if (!is_defined(operation, operand_bits, a, b)) {
        return false;
    }
    uint64_t value =
        compute(operation, a, b, cwi_unsigned(a, operand_bits), cwi_unsigned(b, operand_bits));
    *result = bits == 1 ? (int64_t)(value & 1) : cwi_signed((int64_t)value, bits);
    return true;
}

cwi_phrase cwi_line_phrase(const cwi_source_line *line)
{
    if (line->number == 0) {
        return cwi_phrase_of("the source");
    }
    return *line->file ? cwi_phrase_of("%s:%u", line->file, line->number)
                       : cwi_phrase_of("line %u", line->number);
}

static bool accesses_equal(const cwi_access_facts *a, const cwi_access_facts *b)
{
    return a->parameter == b->parameter && a->offset == b->offset && a->length == b->length &&
           a->guard == b->guard && a->accumulates == b->accumulates &&
           a->certainty == b->certainty && a->reads == b->reads && a->writes == b->writes &&
           a->reads_first == b->reads_first && a->is_padded == b->is_padded &&
           a->is_blind == b->is_blind;
}

bool cwi_code_facts_join(cwi_code_facts *a, const cwi_code_facts *b)
{
    a->effects |= b->effects;
    a->contraction = CWI_MAX(a->contraction, b->contraction);
    a->late_reads |= b->late_reads;
    a->array_bytes = CWI_MAX(a->array_bytes, b->array_bytes);
    bool equal = a->nodes.count == b->nodes.count && a->loops.count == b->loops.count &&
                 a->accesses.count == b->accesses.count &&
                 a->parameter_count == b->parameter_count &&
                 strcmp(a->unknown.text, b->unknown.text) == 0;
    for (size_t i = 0; equal && i < a->nodes.count; i++) {
        equal = memcmp(&a->nodes.items[i], &b->nodes.items[i], sizeof *a->nodes.items) == 0;
    }
    for (size_t i = 0; equal && i < a->loops.count; i++) {
        equal = memcmp(&a->loops.items[i], &b->loops.items[i], sizeof *a->loops.items) == 0;
    }
    for (size_t i = 0; equal && i < a->accesses.count; i++) {
        equal = accesses_equal(&a->accesses.items[i], &b->accesses.items[i]);
    }
    return equal;
}

void cwi_code_facts_clear(cwi_code_facts *facts)
{
    free(facts->nodes.items);
    free(facts->loops.items);
    free(facts->accesses.items);
    *facts = (cwi_code_facts){0};
}
