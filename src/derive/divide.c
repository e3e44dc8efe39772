/* Divides a form by a constant. */
#include "derive/space.h"

/* As an index that wraps round a periodic edge has. */
enum { MOST_QUOTIENTS = 3 };

static const cwi_division *find_division(const cwi_space *space, const cwi_form *dividend,
                                         int64_t divisor)
{
    for (size_t i = 0; i < space->division_count; i++) {
        const cwi_division *known = &space->divisions[i];
        if (known->divisor == divisor && known->dividend.constant == dividend->constant &&
            cwi_same_terms(&known->dividend, dividend)) {
            return known;
        }
    }
    return NULL;
}

static void add_division(cwi_space *space, cwi_form *rest, int64_t divisor, cwi_span quotients,
                         cwi_form *quotient)
{
    bool is_vague = cwi_form_is_vague(space, rest) || space->division_count == CWI_MOST_DIVISIONS;
    cwi_form times = cwi_new_variable(space, quotients, is_vague);
    cwi_form remainder = cwi_new_variable(space, (cwi_span){0, divisor - 1}, is_vague);
    if (!times.is_wild && !remainder.is_wild && space->division_count < CWI_MOST_DIVISIONS) {
        space->divisions[space->division_count++] =
            (cwi_division){*rest, divisor, times.variables[0], remainder.variables[0]};
    } else {
        space->is_inexact = true;
    }
    cwi_form_add(quotient, &times, 1);
    *rest = remainder;
}

/* Cases tell something about an offset from a table, and nothing about a value from data. */
static bool has_wide_unknowns(const cwi_space *space, const cwi_form *form, int64_t divisor)
{
    bool has = false;
    for (size_t i = 0; i < form->count; i++) {
        const cwi_variable *variable = &space->variables[form->variables[i]];
        has |= variable->is_vague && 2 * (variable->span.most - variable->span.least) >= divisor;
    }
    return has;
}

/* Moves the terms that the divisor divides to the quotient. */
static void take_multiples(cwi_form *rest, int64_t divisor, cwi_form *quotient)
{
    for (size_t i = rest->count; i-- > 0;) {
        if (rest->factors[i] % divisor == 0) {
            cwi_form_add_term(quotient, rest->variables[i], rest->factors[i] / divisor);
            cwi_form_add_term(rest, rest->variables[i], -rest->factors[i]);
        }
    }
    int64_t times = cwi_floor_divide(rest->constant, divisor);
    cwi_form_shift(quotient, times);
    rest->constant -= times * divisor;
}

void cwi_divide(cwi_space *space, const cwi_form *dividend, int64_t divisor, cwi_form *quotient,
                cwi_form *remainder)
{
    cwi_form rest = *dividend;
    cwi_simplify(space, &rest, true);
    if (cwi_plain_span(space, &rest).most > CWI_LARGEST) {
        *quotient = cwi_wild_form();
        *remainder = cwi_new_variable(space, (cwi_span){0, divisor - 1}, true);
        return;
    }
    *quotient = cwi_form_of(0);
    take_multiples(&rest, divisor, quotient);
    cwi_span span = cwi_span_of(space, &rest);
    cwi_span quotients = {cwi_floor_divide(span.least, divisor),
                          cwi_floor_divide(span.most, divisor)};
    const cwi_division *known = find_division(space, &rest, divisor);
    bool is_few = quotients.most - quotients.least < MOST_QUOTIENTS &&
                  (quotients.most == quotients.least || !has_wide_unknowns(space, &rest, divisor));
    if (known) {
        cwi_form_add_term(quotient, known->quotient, 1);
        rest = cwi_variable_form(known->remainder);
    } else if (is_few) {
        int64_t times = quotients.least;
        cwi_form_shift(&rest, -times * divisor);
        for (; times < quotients.most; times++) {
            cwi_form next = rest;
            cwi_form_shift(&next, -divisor);
            if (!cwi_decide(space, &next)) {
                break;
            }
            rest = next;
        }
        cwi_form_shift(quotient, times);
    } else {
        add_division(space, &rest, divisor, quotients, quotient);
    }
    *remainder = rest;
}
