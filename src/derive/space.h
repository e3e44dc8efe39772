/* Linear forms over bounded variables, and the set of values that those can still take together.
 *
 * An expression with choices in it, such as a clamp, is evaluated once for each **case**. Every
 * choice adds a constraint, so that within a case every value is one form. */
#ifndef CWI_DERIVE_SPACE_H
#define CWI_DERIVE_SPACE_H

#include "derive/derive.h"

#include <stdlib.h>

enum {
    CWI_MOST_TERMS = 8,
    CWI_MOST_VARIABLES = 48,
    CWI_MOST_CONSTRAINTS = 16,
    CWI_MOST_DIVISIONS = 12,
    CWI_MOST_CHOICES = 64
};

/* The first variables are the ids, three of each. Global ones count from 0. */
enum { CWI_ITEM_X = 0, CWI_GROUP_X = 3, CWI_PLACE_X = 6, CWI_FIRST_FREE = 9 };

/* No factor, constant or bound is larger. */
#define CWI_LARGEST (INT64_C(1) << 60)

typedef struct cwi_form {
    int64_t constant;
    int64_t factors[CWI_MOST_TERMS];
    uint8_t variables[CWI_MOST_TERMS]; /* rising */
    uint8_t count;
    bool is_wild; /* it could be anything */
} cwi_form;

typedef struct cwi_span {
    int64_t least, most;
} cwi_span;

typedef struct cwi_variable {
    cwi_span span;
    bool is_vague; /* it may not take all of its values */
} cwi_variable;

/* dividend = divisor * quotient + remainder. A global id is one, by the size of its group. */
typedef struct cwi_division {
    cwi_form dividend;
    int64_t divisor;
    uint8_t quotient, remainder;
} cwi_division;

typedef struct cwi_space {
    cwi_variable variables[CWI_MOST_VARIABLES];
    cwi_form constraints[CWI_MOST_CONSTRAINTS]; /* each at least 0, and of several variables */
    cwi_division divisions[CWI_MOST_DIVISIONS];
    size_t variable_count, constraint_count, division_count;
    bool is_empty;
    bool is_inexact; /* it may hold more than does happen */

    uint8_t choices[CWI_MOST_CHOICES], options[CWI_MOST_CHOICES];
    size_t choice_count; /* that have been planned */
    size_t depth;        /* that have been made in this case */
    bool has_too_many_choices;
} cwi_space;

/* ---- form.c ---- */

static inline cwi_form cwi_form_of(int64_t constant)
{
    cwi_form form;
    form.constant = constant;
    form.count = 0;
    form.is_wild = constant > CWI_LARGEST || constant < -CWI_LARGEST;
    return form;
}

static inline cwi_form cwi_wild_form(void)
{
    return cwi_form_of(INT64_MAX);
}

static inline cwi_form cwi_variable_form(size_t variable)
{
    cwi_form form = cwi_form_of(0);
    form.count = 1;
    form.variables[0] = (uint8_t)variable;
    form.factors[0] = 1;
    return form;
}

static inline bool cwi_form_is_constant(const cwi_form *form)
{
    return form->count == 0 && !form->is_wild;
}

/* These change a form in place, and make it wild where it would overflow. */
void cwi_form_add(cwi_form *form, const cwi_form *other, int64_t times);
void cwi_form_add_term(cwi_form *form, size_t variable, int64_t factor);
void cwi_form_shift(cwi_form *form, int64_t by);
void cwi_form_scale(cwi_form *form, int64_t times);

int64_t cwi_form_factor(const cwi_form *form, size_t variable);
bool cwi_same_terms(const cwi_form *a, const cwi_form *b);
int64_t cwi_common_divisor(int64_t a, int64_t b);

/* ---- space.c ---- */

/* Begins the first case, or the same one again. */
void cwi_space_begin(cwi_space *space, const cwi_given_launch *launch);

/* Plans the next case. False if there is none, and the next to begin is then the first. */
bool cwi_space_advance(cwi_space *space);
size_t cwi_choose(cwi_space *space, size_t options);

/* Wild if there is no room for it. */
cwi_form cwi_new_variable(cwi_space *space, cwi_span span, bool is_vague);
bool cwi_form_is_vague(const cwi_space *space, const cwi_form *form);

/* Puts quotients and remainders together again, and drops the variables that have one value left.
 */
void cwi_simplify(const cwi_space *space, cwi_form *form, bool keeps_ids);

/* Keeps the values for which the form is at least 0. */
void cwi_constrain(cwi_space *space, const cwi_form *form);
void cwi_fix(cwi_space *space, size_t variable, int64_t value);

/* Whether the form is at least 0 in this case, which may take a choice. */
bool cwi_decide(cwi_space *space, const cwi_form *form);

/* ---- bounds.c ---- */

/* An end beyond CWI_LARGEST is no bound. The first looks only at the variables' own spans. */
cwi_span cwi_plain_span(const cwi_space *space, const cwi_form *form);
cwi_span cwi_span_of(const cwi_space *space, const cwi_form *form);

static inline bool cwi_span_within(cwi_span span, int64_t least, int64_t most)
{
    return span.least >= least && span.most <= most;
}

/* ---- divide.c ---- */

/* Rounds down. The divisor is positive. */
void cwi_divide(cwi_space *space, const cwi_form *dividend, int64_t divisor, cwi_form *quotient,
                cwi_form *remainder);

#endif
