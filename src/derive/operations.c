/* Evaluates arithmetic. What is not linear becomes a variable of its own, with what bounds it has.
 */
#include "derive/evaluate.h"

static bool has_one_value(const cwi_space *space, const cwi_form *form, int64_t *value)
{
    cwi_span span = cwi_plain_span(space, form);
    *value = span.least;
    return span.least == span.most;
}

static cwi_form multiply(cwi_space *space, cwi_form a, cwi_form b)
{
    int64_t factor = 0;
    bool is_first = cwi_form_is_constant(&a) || !has_one_value(space, &b, &factor);
    if (!is_first || has_one_value(space, &a, &factor)) {
        cwi_form_scale(is_first ? &b : &a, factor);
        return is_first ? b : a;
    }
    cwi_span left = cwi_span_of(space, &a);
    cwi_span right = cwi_span_of(space, &b);
    cwi_span product = {INT64_MAX, INT64_MIN};
    for (int corner = 0; corner < 4; corner++) {
        int64_t value = 0;
        if (left.most > CWI_LARGEST || right.most > CWI_LARGEST || left.least < -CWI_LARGEST ||
            right.least < -CWI_LARGEST ||
            __builtin_mul_overflow(corner & 1 ? left.most : left.least,
                                   corner & 2 ? right.most : right.least, &value)) {
            return cwi_wild_form();
        }
        product = (cwi_span){CWI_MIN(product.least, value), CWI_MAX(product.most, value)};
    }
    return cwi_new_variable(space, product, true);
}

static cwi_form divide_vaguely(cwi_space *space, cwi_span dividend, cwi_span divisor,
                               bool wants_remainder)
{
    if (dividend.least < 0 || dividend.most > CWI_LARGEST || divisor.least <= 0) {
        return cwi_wild_form();
    }
    cwi_span span = {0, wants_remainder ? CWI_MIN(dividend.most, divisor.most - 1)
                                        : dividend.most / divisor.least};
    return cwi_new_variable(space, span, true);
}

/* C rounds towards zero. */
static cwi_form divide(cwi_evaluator *job, const cwi_expression_node *node, bool is_signed,
                       bool wants_remainder)
{
    cwi_space *space = &job->space;
    cwi_form a = cwi_interpret(job, node->a, is_signed);
    cwi_form b = cwi_interpret(job, node->b, is_signed);
    int64_t divisor = 0;
    if (!has_one_value(space, &b, &divisor) || divisor == 0) {
        return divide_vaguely(space, cwi_span_of(space, &a), cwi_span_of(space, &b),
                              wants_remainder);
    }
    if (a.is_wild && is_signed) {
        return wants_remainder
                   ? cwi_new_variable(space, (cwi_span){1 - llabs(divisor), llabs(divisor) - 1},
                                      true)
                   : a;
    }
    int64_t sign = a.is_wild || cwi_decide(space, &a) ? 1 : -1;
    cwi_form results[2];
    cwi_form_scale(&a, sign);
    cwi_divide(space, &a, llabs(divisor), &results[0], &results[1]);
    cwi_form_scale(&results[wants_remainder], wants_remainder || divisor > 0 ? sign : -sign);
    return results[wants_remainder];
}

static cwi_form shift(cwi_evaluator *job, const cwi_expression_node *node)
{
    cwi_space *space = &job->space;
    cwi_span count = cwi_span_of(space, cwi_evaluate(job, node->b));
    if (!cwi_span_within(count, 0, CWI_MIN(node->bits - 1, 59))) {
        return cwi_wild_form();
    }
    cwi_span powers = {INT64_C(1) << count.least, INT64_C(1) << count.most};
    if (node->operation == CWI_SHIFT_LEFT) {
        cwi_form power = count.least == count.most ? cwi_form_of(powers.least)
                                                   : cwi_new_variable(space, powers, true);
        return multiply(space, *cwi_evaluate(job, node->a), power);
    }
    cwi_form a = cwi_interpret(job, node->a, node->operation == CWI_SHIFT_RIGHT);
    if (count.least != count.most) {
        return divide_vaguely(space, cwi_span_of(space, &a), powers, false);
    }
    cwi_form remainder;
    cwi_divide(space, &a, powers.least, &a, &remainder);
    return a;
}

static bool is_power_of_two(int64_t value)
{
    return value > 0 && (value & (value - 1)) == 0;
}

/* The low bits of a form are those of its value, whatever has overflowed. */
static cwi_form mask(cwi_space *space, cwi_form a, const cwi_form *b, cwi_span type)
{
    int64_t bits = 0;
    if (has_one_value(space, b, &bits) && (is_power_of_two(bits + 1) || is_power_of_two(-bits))) {
        cwi_form quotient;
        cwi_form low;
        cwi_divide(space, &a, bits < 0 ? -bits : bits + 1, &quotient, &low);
        cwi_form_scale(&quotient, -bits);
        return bits < 0 ? quotient : low;
    }
    int64_t most = INT64_MAX;
    for (int side = 0; side < 2; side++) {
        cwi_span span = cwi_span_of(space, side ? b : &a);
        most = cwi_span_within(span, 0, type.most) ? CWI_MIN(most, span.most) : most;
    }
    return cwi_new_variable(space, (cwi_span){0, most}, true);
}

static bool is_multiple_above(const cwi_form *form, int64_t most)
{
    int64_t bits = form->constant;
    for (size_t i = 0; i < form->count; i++) {
        bits |= form->factors[i];
    }
    return !form->is_wild && (bits == 0 || (bits & -bits) > most);
}

/* Setting or flipping the bits of b moves a by no more than b. */
static cwi_form mix(cwi_space *space, cwi_form a, cwi_form b, bool flips)
{
    cwi_span left = cwi_span_of(space, &a);
    cwi_span right = cwi_span_of(space, &b);
    if (flips && right.least == -1 && right.most == -1) {
        cwi_form_add(&b, &a, -1);
        return b;
    }
    if (left.least >= 0 && (right.least < 0 || left.most < right.most)) {
        return mix(space, b, a, flips);
    }
    if (right.least < 0 || right.most > CWI_LARGEST) {
        return cwi_wild_form();
    }
    if (!is_multiple_above(&a, right.most)) {
        b = cwi_new_variable(space, (cwi_span){flips ? -right.most : 0, right.most}, true);
    }
    cwi_form_add(&a, &b, 1);
    return a;
}

cwi_form cwi_evaluate_arithmetic(cwi_evaluator *job, const cwi_expression_node *node)
{
    cwi_operation operation = node->operation;
    if (operation >= CWI_DIVIDE && operation <= CWI_REMAINDER_UNSIGNED) {
        return divide(job, node, operation == CWI_DIVIDE || operation == CWI_REMAINDER,
                      operation >= CWI_REMAINDER);
    }
    if (operation >= CWI_SHIFT_LEFT && operation <= CWI_SHIFT_RIGHT_UNSIGNED) {
        return shift(job, node);
    }
    cwi_form a = *cwi_evaluate(job, node->a);
    const cwi_form *b = cwi_evaluate(job, node->b);
    if (operation == CWI_ADD || operation == CWI_SUBTRACT) {
        cwi_form_add(&a, b, operation == CWI_ADD ? 1 : -1);
        return a;
    }
    if (operation == CWI_MULTIPLY) {
        return multiply(&job->space, a, *b);
    }
    if (operation != CWI_AND) {
        return mix(&job->space, a, *b, operation == CWI_XOR);
    }
    cwi_span type = cwi_type_span(node->bits, false);
    return cwi_form_is_constant(&a) ? mask(&job->space, *b, &a, type)
                                    : mask(&job->space, a, b, type);
}
