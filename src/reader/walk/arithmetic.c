/* Builds expressions, and simplifies those whose value is plain. */
#include "reader/walk/internal.h"

/* Such as a truth that has been made an int, and is about to be tested again. */
static bool is_choice_of_constants(const cwi_walk *walk, cwi_expression value, unsigned depth)
{
    cwi_expression_node node = cwi_node_at(walk, value);
    if (node.operation != CWI_SELECT || depth == 0) {
        return node.operation == CWI_CONSTANT;
    }
    return is_choice_of_constants(walk, node.b, depth - 1) &&
           is_choice_of_constants(walk, node.c, depth - 1);
}

static cwi_expression on_truths(cwi_walk *walk, cwi_operation operation, cwi_expression a,
                                cwi_expression b)
{
    switch (operation) {
    case CWI_AND:
        return cwi_both(walk, a, b);
    case CWI_OR:
        return cwi_either(walk, a, b);
    case CWI_XOR:
        return cwi_if(walk, a, cwi_not(walk, b), b);
    case CWI_EQUAL:
        return cwi_if(walk, a, b, cwi_not(walk, b));
    default:
        return cwi_unknown(walk, 1, CWI_ON_GUESS);
    }
}

static bool is_neutral(const cwi_walk *walk, cwi_operation operation, cwi_expression right)
{
    int64_t value = 0;
    if (!cwi_is_constant(walk, right, &value) || operation >= CWI_LESS ||
        operation == CWI_REMAINDER || operation == CWI_REMAINDER_UNSIGNED) {
        return false;
    }
    if (operation == CWI_AND) {
        return value == -1;
    }
    return value == (operation >= CWI_MULTIPLY && operation <= CWI_DIVIDE_UNSIGNED);
}

static cwi_expression on_constants(cwi_walk *walk, cwi_operation operation, unsigned bits,
                                   cwi_expression a, cwi_expression b)
{
    cwi_expression_node left = cwi_node_at(walk, a);
    cwi_expression_node right = cwi_node_at(walk, b);
    if (left.operation == CWI_SELECT) {
        cwi_expression yes = on_constants(walk, operation, bits, left.b, b);
        return cwi_select(walk, left.a, yes, on_constants(walk, operation, bits, left.c, b));
    }
    if (right.operation == CWI_SELECT) {
        cwi_expression yes = on_constants(walk, operation, bits, a, right.b);
        return cwi_select(walk, right.a, yes, on_constants(walk, operation, bits, a, right.c));
    }
    int64_t result = 0;
    return cwi_fold(operation, bits, left.bits, left.value, right.value, &result)
               ? cwi_constant(walk, bits, result)
               : cwi_unknown(walk, bits, CWI_ON_GUESS);
}

cwi_expression cwi_compute(cwi_walk *walk, cwi_operation operation, cwi_expression a,
                           cwi_expression b)
{
    enum { DEEPEST_CHOICE = 3 };
    unsigned operand_bits = cwi_node_at(walk, a).bits;
    unsigned bits = operation >= CWI_LESS ? 1 : operand_bits;
    if (!cwi_is_integer(walk, a) || cwi_node_at(walk, b).bits != operand_bits) {
        cwi_give_up(walk, "has arithmetic that is not followed");
    }
    if (walk->has_stopped || operand_bits == 1) {
        return walk->has_stopped ? CWI_FALSE : on_truths(walk, operation, a, b);
    }
    if (is_choice_of_constants(walk, a, DEEPEST_CHOICE) &&
        is_choice_of_constants(walk, b, DEEPEST_CHOICE)) {
        return on_constants(walk, operation, bits, a, b);
    }
    bool commutes = operation == CWI_ADD || operation == CWI_MULTIPLY || operation == CWI_EQUAL ||
                    (operation >= CWI_AND && operation <= CWI_XOR);
    bool is_constant = cwi_node_at(walk, b).operation == CWI_CONSTANT;
    if (commutes && !is_constant && (cwi_node_at(walk, a).operation == CWI_CONSTANT || a > b)) {
        return cwi_compute(walk, operation, b, a);
    }
    if (is_neutral(walk, operation, b)) {
        return a;
    }
    if (operation == CWI_MULTIPLY && is_constant && cwi_node_at(walk, b).value == 0) {
        return b;
    }
    cwi_expression made =
        cwi_make(walk, (cwi_expression_node){
                           .operation = (uint8_t)operation, .bits = (uint8_t)bits, .a = a, .b = b});
    return bits == 1 ? cwi_truth_of(walk, made) : made;
}

cwi_expression cwi_resize(cwi_walk *walk, cwi_expression value, unsigned bits, bool is_signed)
{
    cwi_expression_node node = cwi_node_at(walk, value);
    if (node.bits == bits || !cwi_is_integer(walk, value)) {
        return node.bits == bits ? value : cwi_unknown(walk, bits, node.depends);
    }
    if (node.bits == 1) {
        cwi_expression yes = cwi_constant(walk, bits, is_signed ? -1 : 1);
        return cwi_select(walk, value, yes, cwi_constant(walk, bits, 0));
    }
    if (bits == 1) {
        cwi_expression one = cwi_constant(walk, node.bits, 1);
        return cwi_compute(walk, CWI_EQUAL, cwi_compute(walk, CWI_AND, value, one), one);
    }
    cwi_operation operation = bits < node.bits ? CWI_TRUNCATE
                              : is_signed      ? CWI_EXTEND
                                               : CWI_EXTEND_UNSIGNED;
    if (is_choice_of_constants(walk, value, 3)) {
        return on_constants(walk, operation, bits, value, CWI_FALSE);
    }
    if ((node.operation == CWI_EXTEND || node.operation == CWI_EXTEND_UNSIGNED) &&
        cwi_node_at(walk, node.a).bits == bits) {
        return node.a;
    }
    return cwi_make(walk, (cwi_expression_node){
                              .operation = (uint8_t)operation, .bits = (uint8_t)bits, .a = value});
}

cwi_expression cwi_add_scaled(cwi_walk *walk, cwi_expression a, cwi_expression b, size_t factor)
{
    cwi_expression wide = cwi_resize(walk, b, 64, true);
    cwi_expression scale = cwi_constant(walk, 64, (int64_t)factor);
    return cwi_compute(walk, CWI_ADD, a, cwi_compute(walk, CWI_MULTIPLY, wide, scale));
}

static cwi_expression select_lanes(cwi_walk *walk, cwi_expression truth, cwi_expression a,
                                   cwi_expression b)
{
    cwi_expression_node vector = cwi_node_at(walk, a);
    unsigned bits = cwi_node_at(walk, vector.a).bits;
    cwi_expression lanes[CWI_MOST_LANES];
    for (size_t lane = 0; lane < (size_t)vector.value; lane++) {
        cwi_expression yes = cwi_lane(walk, a, lane, bits);
        lanes[lane] = cwi_select(walk, truth, yes, cwi_lane(walk, b, lane, bits));
    }
    return cwi_lanes(walk, lanes, (size_t)vector.value);
}

cwi_expression cwi_select(cwi_walk *walk, cwi_expression truth, cwi_expression a, cwi_expression b)
{
    if (truth <= CWI_TRUE || a == b) {
        return truth == CWI_FALSE ? b : a;
    }
    cwi_expression_node yes = cwi_node_at(walk, a);
    cwi_expression_node no = cwi_node_at(walk, b);
    bool is_alike = yes.operation == no.operation && yes.value == no.value;
    if (is_alike && yes.operation == CWI_POINTER && yes.index == no.index) {
        return cwi_pointer(walk, (cwi_base)yes.value, yes.index,
                           cwi_select(walk, truth, yes.a, no.a));
    }
    if (is_alike && yes.operation == CWI_LANES &&
        cwi_node_at(walk, yes.a).bits == cwi_node_at(walk, no.a).bits) {
        return select_lanes(walk, truth, a, b);
    }
    bool is_address = yes.bits == CWI_ADDRESS || no.bits == CWI_ADDRESS;
    if (!is_address && (yes.bits != no.bits || !cwi_is_integer(walk, a))) {
        return cwi_unknown(walk, CWI_OPAQUE,
                           yes.depends | no.depends | cwi_node_at(walk, truth).depends);
    }
    if (!is_address && yes.bits == 1) {
        return cwi_if(walk, truth, a, b);
    }
    return cwi_make(walk, (cwi_expression_node){.operation = CWI_SELECT,
                                                .bits = is_address ? CWI_ADDRESS : yes.bits,
                                                .a = truth,
                                                .b = a,
                                                .c = b});
}

cwi_expression cwi_move_pointer(cwi_walk *walk, cwi_expression pointer, cwi_expression bytes)
{
    cwi_expression_node node = cwi_node_at(walk, pointer);
    if (node.bits != CWI_ADDRESS || !cwi_walk_goes_on(walk, 1)) {
        return cwi_unknown(walk, CWI_OPAQUE, CWI_ON_GUESS);
    }
    if (node.operation == CWI_SELECT) {
        cwi_expression yes = cwi_move_pointer(walk, node.b, bytes);
        return cwi_select(walk, node.a, yes, cwi_move_pointer(walk, node.c, bytes));
    }
    return cwi_pointer(walk, (cwi_base)node.value, node.index,
                       cwi_compute(walk, CWI_ADD, node.a, bytes));
}
