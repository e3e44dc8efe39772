/* Goes through the cases, and narrows the variables by the constraints of each. */
#include "derive/space.h"

enum { MOST_ROUNDS = 4 };

void cwi_space_begin(cwi_space *space, const cwi_given_launch *launch)
{
    space->variable_count = CWI_FIRST_FREE;
    space->constraint_count = space->division_count = space->depth = 0;
    space->is_empty = space->is_inexact = false;
    for (size_t axis = 0; axis < 3; axis++) {
        int64_t last = (int64_t)launch->range[axis] - 1;
        int64_t width = CWI_MAX(launch->local[axis], 1);
        space->variables[CWI_ITEM_X + axis] = (cwi_variable){.span = {0, last}};
        space->variables[CWI_PLACE_X + axis] = (cwi_variable){.span = {0, width - 1}};
        space->variables[CWI_GROUP_X + axis] =
            (cwi_variable){.span = {0, width > 1 ? last / width : 0}};
        if (width > 1) {
            space->divisions[space->division_count++] =
                (cwi_division){cwi_variable_form(CWI_ITEM_X + axis), width,
                               (uint8_t)(CWI_GROUP_X + axis), (uint8_t)(CWI_PLACE_X + axis)};
        }
    }
}

size_t cwi_choose(cwi_space *space, size_t options)
{
    if (space->is_empty || space->depth == CWI_MOST_CHOICES) {
        space->has_too_many_choices |= !space->is_empty;
        return 0;
    }
    if (space->depth == space->choice_count) {
        space->choices[space->choice_count] = 0;
        space->options[space->choice_count++] = (uint8_t)options;
    }
    return space->choices[space->depth++];
}

bool cwi_space_advance(cwi_space *space)
{
    for (; space->choice_count; space->choice_count--) {
        size_t last = space->choice_count - 1;
        if (++space->choices[last] < space->options[last]) {
            return true;
        }
    }
    return false;
}

cwi_form cwi_new_variable(cwi_space *space, cwi_span span, bool is_vague)
{
    space->is_inexact |= is_vague;
    if (space->variable_count == CWI_MOST_VARIABLES ||
        !cwi_span_within(span, -CWI_LARGEST, CWI_LARGEST) || span.least > span.most) {
        return cwi_wild_form();
    }
    space->variables[space->variable_count] = (cwi_variable){span, is_vague};
    return cwi_variable_form(space->variable_count++);
}

bool cwi_form_is_vague(const cwi_space *space, const cwi_form *form)
{
    bool is_vague = form->is_wild;
    for (size_t i = 0; i < form->count; i++) {
        is_vague |= space->variables[form->variables[i]].is_vague;
    }
    return is_vague;
}

static void recombine(const cwi_division *division, cwi_form *form)
{
    int64_t remainders = cwi_form_factor(form, division->remainder);
    int64_t quotients = cwi_form_factor(form, division->quotient);
    if (remainders && quotients && quotients / remainders == division->divisor &&
        quotients % remainders == 0) {
        cwi_form_add_term(form, division->remainder, -remainders);
        cwi_form_add_term(form, division->quotient, -quotients);
        cwi_form_add(form, &division->dividend, remainders);
    } else if (remainders && division->dividend.count == 1 && division->dividend.factors[0] == 1 &&
               cwi_form_factor(form, division->dividend.variables[0]) == -remainders) {
        /* Such as a global id less the local one. */
        cwi_form rest = division->dividend;
        cwi_form_add_term(&rest, division->quotient, -division->divisor);
        cwi_form_add_term(&rest, division->remainder, -1);
        cwi_form_add(form, &rest, remainders);
    }
}

void cwi_simplify(const cwi_space *space, cwi_form *form, bool keeps_ids)
{
    for (size_t i = space->division_count; form->count > 1 && i-- > 0;) {
        recombine(&space->divisions[i], form);
    }
    for (size_t i = form->count; i-- > 0 && !form->is_wild;) {
        size_t variable = form->variables[i];
        cwi_span span = space->variables[variable].span;
        if (span.least == span.most && !(keeps_ids && variable < CWI_PLACE_X)) {
            cwi_form value = cwi_form_of(span.least);
            cwi_form_add(form, &value, form->factors[i]);
            cwi_form_add_term(form, variable, -form->factors[i]);
        }
    }
}

static bool narrow(cwi_space *space, size_t variable, int64_t least, int64_t most)
{
    cwi_span *span = &space->variables[variable].span;
    if (least <= span->least && most >= span->most) {
        return false;
    }
    if (CWI_MAX(span->least, least) > CWI_MIN(span->most, most)) {
        space->is_empty = true;
        return false;
    }
    *span = (cwi_span){CWI_MAX(span->least, least), CWI_MIN(span->most, most)};
    return true;
}

/* A variable can be only so far from its best end as the form has to spare. */
static bool narrow_by(cwi_space *space, const cwi_form *constraint)
{
    int64_t spare = cwi_plain_span(space, constraint).most;
    bool has_changed = false;
    space->is_empty |= spare < 0;
    for (size_t i = 0; i < constraint->count && spare <= CWI_LARGEST && !space->is_empty; i++) {
        cwi_span span = space->variables[constraint->variables[i]].span;
        int64_t factor = constraint->factors[i];
        int64_t room = cwi_floor_divide(spare, llabs(factor));
        has_changed |=
            narrow(space, constraint->variables[i], factor > 0 ? span.most - room : span.least,
                   factor > 0 ? span.most : span.least + room);
    }
    return has_changed;
}

static bool narrow_division(cwi_space *space, const cwi_division *division)
{
    cwi_span whole = cwi_plain_span(space, &division->dividend);
    cwi_span rest = space->variables[division->remainder].span;
    int64_t divisor = division->divisor;
    if (whole.most > CWI_LARGEST) {
        return false;
    }
    bool has_changed =
        narrow(space, division->quotient, -cwi_floor_divide(rest.most - whole.least, divisor),
               cwi_floor_divide(whole.most - rest.least, divisor));
    cwi_span times = space->variables[division->quotient].span;
    has_changed |= narrow(space, division->remainder, whole.least - times.most * divisor,
                          whole.most - times.least * divisor);
    if (division->dividend.count == 1 && division->dividend.factors[0] == 1) {
        int64_t constant = division->dividend.constant;
        has_changed |= narrow(space, division->dividend.variables[0],
                              times.least * divisor + rest.least - constant,
                              times.most * divisor + rest.most - constant);
    }
    return has_changed;
}

static void propagate(cwi_space *space)
{
    bool has_changed = true;
    for (int round = 0; has_changed && round < MOST_ROUNDS && !space->is_empty; round++) {
        has_changed = false;
        for (size_t i = 0; i < space->division_count; i++) {
            has_changed |= narrow_division(space, &space->divisions[i]);
        }
        for (size_t i = 0; i < space->constraint_count; i++) {
            has_changed |= narrow_by(space, &space->constraints[i]);
        }
        has_changed &= space->constraint_count || space->variable_count > CWI_FIRST_FREE;
    }
}

static void keep(cwi_space *space, cwi_form *constraint)
{
    int64_t divisor = 0;
    for (size_t i = 0; i < constraint->count; i++) {
        divisor = cwi_common_divisor(divisor, constraint->factors[i]);
    }
    for (size_t i = 0; divisor > 1 && i < constraint->count; i++) {
        constraint->factors[i] /= divisor;
    }
    constraint->constant = cwi_floor_divide(constraint->constant, CWI_MAX(divisor, 1));
    for (size_t i = 0; i < space->constraint_count; i++) {
        cwi_form *known = &space->constraints[i];
        if (cwi_same_terms(known, constraint)) {
            known->constant = CWI_MIN(known->constant, constraint->constant);
            return;
        }
    }
    if (space->constraint_count == CWI_MOST_CONSTRAINTS) {
        space->is_inexact = true;
    } else {
        space->constraints[space->constraint_count++] = *constraint;
    }
}

void cwi_constrain(cwi_space *space, const cwi_form *form)
{
    cwi_form constraint = *form;
    cwi_simplify(space, &constraint, false);
    cwi_span span = cwi_span_of(space, &constraint);
    space->is_empty |= span.most < 0;
    if (space->is_empty || span.least >= 0) {
        return;
    }
    if (cwi_plain_span(space, &constraint).most > CWI_LARGEST) {
        space->is_inexact = true;
        return;
    }
    if (constraint.count == 1) {
        narrow_by(space, &constraint);
    } else {
        keep(space, &constraint);
    }
    propagate(space);
}

void cwi_fix(cwi_space *space, size_t variable, int64_t value)
{
    if (narrow(space, variable, value, value)) {
        propagate(space);
    }
}

bool cwi_decide(cwi_space *space, const cwi_form *form)
{
    cwi_span span = cwi_span_of(space, form);
    if (span.least >= 0 || span.most < 0) {
        return span.least >= 0;
    }
    bool holds = cwi_choose(space, 2) == 0;
    cwi_form constraint = cwi_form_of(holds ? 0 : -1);
    cwi_form_add(&constraint, form, holds ? 1 : -1);
    cwi_constrain(space, &constraint);
    return holds;
}
