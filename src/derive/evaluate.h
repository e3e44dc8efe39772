/* Evaluates a kernel's expressions for one launch, in one case at a time. */
#ifndef CWI_DERIVE_EVALUATE_H
#define CWI_DERIVE_EVALUATE_H

#include "derive/space.h"

typedef struct cwi_evaluated {
    cwi_form form;  /* equal to the value modulo 2^bits */
    int64_t exact;  /* of a value that is the same for all work-items */
    uint32_t round; /* the case that the form is for */
    bool is_exact;
} cwi_evaluated;

typedef struct cwi_evaluator {
    const cwi_code_facts *facts;
    const cwi_given_launch *launch;
    cwi_evaluated *values; /* for each node */
    uint32_t round;
    size_t steps;
    cwi_space space;
} cwi_evaluator;

/* ---- evaluate.c ---- */

/* The facts, the launch and the room for the values have been set. */
void cwi_evaluator_open(cwi_evaluator *job);
void cwi_evaluator_begin_case(cwi_evaluator *job);

const cwi_form *cwi_evaluate(cwi_evaluator *job, cwi_expression expression);

/* The value itself. A signed one that may overflow is wild, as a compiler may have widened it. */
cwi_form cwi_interpret(cwi_evaluator *job, cwi_expression expression, bool is_signed);

/* Narrows the case to where the truth holds. */
void cwi_assume(cwi_evaluator *job, cwi_expression truth);

/* The values of a type, as far as they can be told. */
cwi_span cwi_type_span(unsigned bits, bool is_signed);

/* ---- operations.c ---- */

cwi_form cwi_evaluate_arithmetic(cwi_evaluator *job, const cwi_expression_node *node);

/* ---- passes.c ---- */

cwi_form cwi_evaluate_pass(cwi_evaluator *job, const cwi_expression_node *node);

#endif
