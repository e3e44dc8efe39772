/* Bounds a form within a space. */
#include "derive/space.h"

enum { MOST_ELIMINATIONS = 4 };

cwi_span cwi_plain_span(const cwi_space *space, const cwi_form *form)
{
    const int64_t beyond = 2 * CWI_LARGEST;
    __extension__ __int128 least = form->constant;
    __extension__ __int128 most = form->constant;
    for (size_t i = 0; i < form->count; i++) {
        cwi_span span = space->variables[form->variables[i]].span;
        __extension__ __int128 factor = form->factors[i];
        least += factor * (factor > 0 ? span.least : span.most);
        most += factor * (factor > 0 ? span.most : span.least);
    }
    if (form->is_wild || least < -CWI_LARGEST || most > CWI_LARGEST) {
        return (cwi_span){-beyond, beyond};
    }
    return (cwi_span){(int64_t)least, (int64_t)most};
}

/* A form is no less than what is left when a multiple of a constraint is taken from it. Finds the
 * one that cancels a variable, and raises the bound most. */
static bool eliminate(const cwi_space *space, cwi_form *form, int64_t *least)
{
    cwi_form best = *form;
    int64_t before = *least;
    for (size_t i = 0; i < space->constraint_count; i++) {
        const cwi_form *constraint = &space->constraints[i];
        for (size_t term = 0; term < constraint->count; term++) {
            int64_t own = cwi_form_factor(form, constraint->variables[term]);
            int64_t factor = constraint->factors[term];
            if (own == 0 || (own > 0) != (factor > 0) || own % factor != 0) {
                continue;
            }
            cwi_form rest = *form;
            cwi_form_add(&rest, constraint, -(own / factor));
            int64_t bound = cwi_plain_span(space, &rest).least;
            if (bound > *least) {
                *least = bound;
                best = rest;
            }
        }
    }
    *form = best;
    return *least > before;
}

static int64_t least_of(const cwi_space *space, cwi_form form, int64_t least)
{
    for (int round = 0; round < MOST_ELIMINATIONS && eliminate(space, &form, &least); round++) {
    }
    return least;
}

cwi_span cwi_span_of(const cwi_space *space, const cwi_form *form)
{
    cwi_span span = cwi_plain_span(space, form);
    if (form->count < 2 || form->is_wild) {
        return span;
    }
    cwi_form simple = *form;
    cwi_simplify(space, &simple, false);
    cwi_span joined = cwi_plain_span(space, &simple);
    if (space->constraint_count) {
        joined.least = least_of(space, simple, joined.least);
        cwi_form_scale(&simple, -1);
        joined.most = -least_of(space, simple, -joined.most);
    }
    return (cwi_span){CWI_MAX(span.least, joined.least), CWI_MIN(span.most, joined.most)};
}
