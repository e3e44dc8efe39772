/* Evaluates what a launch gives, choices and comparisons. */
#include "derive/evaluate.h"

typedef enum wish { FALSELY, TRULY, EITHER_WAY } wish;

static bool read_scalar(const cwi_given_argument *argument, const cwi_expression_node *node,
                        int64_t *value)
{
    size_t bytes = node->bits / 8U;
    if (argument->role != CWI_VALUE || (size_t)node->value + bytes > argument->bytes) {
        return false;
    }
    memcpy(value, (const char *)argument->value + node->value, bytes);
    *value = cwi_signed(*value, node->bits);
    return true;
}

static bool of_launch(const cwi_given_launch *launch, const cwi_expression_node *node,
                      int64_t *value)
{
    size_t local = launch->local[node->index];
    switch (node->operation) {
    case CWI_GLOBAL_SIZE:
        *value = (int64_t)launch->range[node->index];
        return true;
    case CWI_GLOBAL_OFFSET:
        *value = (int64_t)launch->origin[node->index];
        return true;
    case CWI_RANK:
        *value = (int64_t)launch->rank;
        return true;
    default:
        *value = (int64_t)(node->operation == CWI_GROUP_COUNT && local
                               ? launch->range[node->index] / local
                               : local);
        return local != 0;
    }
}

static bool find_exact(const cwi_evaluator *job, const cwi_expression_node *node, int64_t *value)
{
    const cwi_evaluated *a = &job->values[node->a];
    const cwi_evaluated *b = &job->values[node->b];
    const cwi_given_argument *arguments = job->launch->arguments;
    *value = 0;
    switch (node->operation) {
    case CWI_CONSTANT:
        *value = node->value;
        return true;
    case CWI_SCALAR:
        return read_scalar(&arguments[node->index], node, value);
    case CWI_IS_NULL:
        *value = arguments[node->index].role == CWI_NULL_POINTER;
        /* Empty data has no address either. */
        return *value || arguments[node->index].bytes;
    case CWI_IMAGE_SIZE:
        *value = arguments[node->index].whole
                     ? (int64_t)arguments[node->index].whole->extent[node->value]
                     : 0;
        return *value && *value <= INT32_MAX;
    case CWI_BRANCH:
    case CWI_SELECT:
        b = a->exact ? b : &job->values[node->c];
        *value = b->exact;
        return a->is_exact && b->is_exact;
    default:
        if (node->operation >= CWI_GLOBAL_SIZE && node->operation <= CWI_RANK) {
            return of_launch(job->launch, node, value);
        }
        return node->operation >= CWI_ADD && a->is_exact && b->is_exact &&
               cwi_fold(node->operation, node->bits, job->facts->nodes.items[node->a].bits,
                        a->exact, b->exact, value);
    }
}

void cwi_evaluator_open(cwi_evaluator *job)
{
    job->round = 0;
    job->steps = 0;
    job->space.choice_count = 0;
    job->values[CWI_FALSE].exact = 0;
    for (size_t i = 0; i < job->facts->nodes.count; i++) {
        cwi_evaluated *value = &job->values[i];
        int64_t exact = 0;
        value->is_exact = find_exact(job, &job->facts->nodes.items[i], &exact);
        value->exact = exact;
        value->round = 0;
        value->form.constant = exact;
        value->form.count = 0;
        value->form.is_wild = exact > CWI_LARGEST || exact < -CWI_LARGEST;
    }
}

void cwi_evaluator_begin_case(cwi_evaluator *job)
{
    job->round++;
    cwi_space_begin(&job->space, job->launch);
}

cwi_span cwi_type_span(unsigned bits, bool is_signed)
{
    if (bits == 64) {
        return (cwi_span){is_signed ? -CWI_LARGEST : 0, CWI_LARGEST};
    }
    int64_t least = is_signed ? -(INT64_C(1) << (bits - 1)) : 0;
    return (cwi_span){least, least + (INT64_C(1) << bits) - 1};
}

cwi_form cwi_interpret(cwi_evaluator *job, cwi_expression expression, bool is_signed)
{
    unsigned bits = job->facts->nodes.items[expression].bits;
    cwi_form form = *cwi_evaluate(job, expression);
    cwi_span type = cwi_type_span(bits, is_signed);
    if (cwi_span_within(cwi_plain_span(&job->space, &form), type.least, type.most)) {
        return form;
    }
    cwi_span span = cwi_span_of(&job->space, &form);
    if (cwi_span_within(span, type.least, type.most)) {
        return form;
    }
    if (bits == 64 || (bits == 32 && is_signed && !cwi_form_is_constant(&form))) {
        return cwi_wild_form();
    }
    cwi_form wraps;
    cwi_form_shift(&form, -type.least);
    cwi_divide(&job->space, &form, INT64_C(1) << bits, &wraps, &form);
    cwi_form_shift(&form, type.least);
    if (cwi_form_is_vague(&job->space, &form)) {
        /* What is later learnt of it then holds for its other uses too. */
        job->values[expression].form = form;
    }
    return form;
}

/* Whether the form is at least 0. Where only one answer is of use, the other case is left out. */
static bool settle(cwi_space *space, const cwi_form *form, wish wanted)
{
    if (wanted == EITHER_WAY) {
        return cwi_decide(space, form);
    }
    cwi_form constraint = cwi_form_of(wanted == TRULY ? 0 : -1);
    cwi_form_add(&constraint, form, wanted == TRULY ? 1 : -1);
    cwi_constrain(space, &constraint);
    return wanted == TRULY;
}

static bool is_zero(cwi_space *space, cwi_form difference, wish wanted)
{
    if (cwi_span_of(space, &difference).most <= 0) {
        cwi_form_scale(&difference, -1);
    }
    if (!settle(space, &difference, wanted == TRULY ? TRULY : EITHER_WAY)) {
        return false;
    }
    cwi_form_scale(&difference, -1);
    return settle(space, &difference, wanted);
}

static bool compare(cwi_evaluator *job, const cwi_expression_node *atom, wish wanted)
{
    cwi_space *space = &job->space;
    bool is_wide = job->facts->nodes.items[atom->a].bits == 64;
    bool is_signed = atom->operation == CWI_LESS || is_wide;
    if (atom->operation == CWI_EQUAL) {
        is_signed |= cwi_plain_span(space, cwi_evaluate(job, atom->a)).least < 0 ||
                     cwi_plain_span(space, cwi_evaluate(job, atom->b)).least < 0;
    }
    cwi_form a = cwi_interpret(job, atom->a, is_signed);
    cwi_form difference = cwi_interpret(job, atom->b, is_signed);
    if (a.is_wild || difference.is_wild) {
        space->is_inexact = true;
        return wanted == EITHER_WAY ? cwi_choose(space, 2) : wanted == TRULY;
    }
    if (atom->operation == CWI_LESS_UNSIGNED && is_wide) {
        bool is_small = cwi_decide(space, &a);
        if (is_small != cwi_decide(space, &difference)) {
            return is_small;
        }
    }
    cwi_form_add(&difference, &a, -1);
    if (atom->operation == CWI_EQUAL) {
        return is_zero(space, difference, wanted);
    }
    cwi_form_shift(&difference, -1);
    return settle(space, &difference, wanted);
}

/* An atom has one answer in a case, even one that could not be decided. */
static bool atom_holds(cwi_evaluator *job, cwi_expression atom, wish wanted)
{
    const cwi_expression_node *node = &job->facts->nodes.items[atom];
    cwi_evaluated *value = &job->values[atom];
    if (!value->is_exact && value->round != job->round) {
        bool is_comparison = node->operation >= CWI_LESS;
        job->space.is_inexact |= !is_comparison;
        value->exact = is_comparison ? compare(job, node, wanted) : cwi_choose(&job->space, 2) == 0;
        value->round = job->round;
    }
    return value->exact;
}

static bool holds(cwi_evaluator *job, cwi_expression truth, bool is_required)
{
    while (truth > CWI_TRUE && !job->space.is_empty) {
        const cwi_expression_node *node = &job->facts->nodes.items[truth];
        wish wanted = node->c == CWI_FALSE ? TRULY : node->b == CWI_FALSE ? FALSELY : EITHER_WAY;
        truth = atom_holds(job, node->a, is_required ? wanted : EITHER_WAY) ? node->b : node->c;
        job->steps++;
    }
    return truth == CWI_TRUE;
}

void cwi_assume(cwi_evaluator *job, cwi_expression truth)
{
    bool is_possible = holds(job, truth, true);
    job->space.is_empty |= !is_possible;
}

static cwi_form id_of(cwi_evaluator *job, const cwi_expression_node *node)
{
    const cwi_given_launch *launch = job->launch;
    size_t axis = node->index;
    cwi_form form = cwi_variable_form(CWI_ITEM_X + axis);
    if (node->operation == CWI_GLOBAL_ID) {
        form.constant = (int64_t)launch->origin[axis];
        return form;
    }
    if (launch->local[axis] == 0) {
        return cwi_new_variable(&job->space, (cwi_span){0, (int64_t)launch->range[axis] - 1}, true);
    }
    if (node->operation == CWI_LOCAL_ID) {
        return cwi_variable_form(CWI_PLACE_X + axis);
    }
    return launch->local[axis] == 1 ? form : cwi_variable_form(CWI_GROUP_X + axis);
}

static cwi_form anything(cwi_evaluator *job, const cwi_expression_node *node)
{
    cwi_span span = cwi_type_span(node->bits, true);
    if (node->operation == CWI_BETWEEN) {
        span = (cwi_span){job->values[node->a].exact, job->values[node->b].exact};
        return cwi_new_variable(&job->space, span, true);
    }
    if (node->operation == CWI_AT_MOST) {
        cwi_form initial = cwi_interpret(job, node->a, true);
        cwi_span first = cwi_span_of(&job->space, &initial);
        if (first.least >= 0) {
            return cwi_new_variable(&job->space, (cwi_span){0, first.most}, true);
        }
    }
    return node->bits == 64 ? cwi_wild_form() : cwi_new_variable(&job->space, span, true);
}

static cwi_form evaluate(cwi_evaluator *job, const cwi_expression_node *node)
{
    switch (node->operation) {
    case CWI_GLOBAL_ID:
    case CWI_LOCAL_ID:
    case CWI_GROUP_ID:
        return id_of(job, node);
    case CWI_PASS:
    case CWI_TRIPS:
        return cwi_evaluate_pass(job, node);
    case CWI_EXTEND:
    case CWI_EXTEND_UNSIGNED:
        return cwi_interpret(job, node->a, node->operation == CWI_EXTEND);
    case CWI_TRUNCATE:
        return *cwi_evaluate(job, node->a);
    case CWI_SELECT:
        return *cwi_evaluate(job, holds(job, node->a, false) ? node->b : node->c);
    default:
        return node->operation >= CWI_ADD ? cwi_evaluate_arithmetic(job, node)
                                          : anything(job, node);
    }
}

const cwi_form *cwi_evaluate(cwi_evaluator *job, cwi_expression expression)
{
    cwi_evaluated *value = &job->values[expression];
    if (!value->is_exact && value->round != job->round) {
        value->form = evaluate(job, &job->facts->nodes.items[expression]);
        value->round = job->round;
        job->steps++;
    }
    return &value->form;
}
