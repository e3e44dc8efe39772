/* Arithmetic on linear forms. */
#include "derive/space.h"

static int64_t product_sum(cwi_form *form, int64_t a, int64_t b, int64_t more)
{
    __extension__ __int128 sum = (__int128)a * b + more;
    form->is_wild |= sum > CWI_LARGEST || sum < -CWI_LARGEST;
    return form->is_wild ? 0 : (int64_t)sum;
}

static void add_product(cwi_form *form, size_t variable, int64_t a, int64_t b)
{
    size_t at = 0;
    while (at < form->count && form->variables[at] < variable) {
        at++;
    }
    bool is_there = at < form->count && form->variables[at] == variable;
    int64_t factor = product_sum(form, a, b, is_there ? form->factors[at] : 0);
    if (factor == 0) {
        for (size_t i = at + 1; is_there && i < form->count; i++) {
            form->variables[i - 1] = form->variables[i];
            form->factors[i - 1] = form->factors[i];
        }
        form->count -= is_there;
        return;
    }
    if (!is_there && form->count == CWI_MOST_TERMS) {
        form->is_wild = true;
        return;
    }
    for (size_t i = form->count; !is_there && i > at; i--) {
        form->variables[i] = form->variables[i - 1];
        form->factors[i] = form->factors[i - 1];
    }
    form->count += !is_there;
    form->variables[at] = (uint8_t)variable;
    form->factors[at] = factor;
}

void cwi_form_add_term(cwi_form *form, size_t variable, int64_t factor)
{
    add_product(form, variable, factor, 1);
}

void cwi_form_add(cwi_form *form, const cwi_form *other, int64_t times)
{
    form->is_wild |= other->is_wild;
    form->constant = product_sum(form, other->constant, times, form->constant);
    for (size_t i = 0; i < other->count && !form->is_wild; i++) {
        add_product(form, other->variables[i], other->factors[i], times);
    }
}

void cwi_form_shift(cwi_form *form, int64_t by)
{
    form->constant = product_sum(form, by, 1, form->constant);
}

void cwi_form_scale(cwi_form *form, int64_t times)
{
    form->constant = product_sum(form, form->constant, times, 0);
    for (size_t i = 0; i < form->count; i++) {
        form->factors[i] = product_sum(form, form->factors[i], times, 0);
    }
    form->count = times && !form->is_wild ? form->count : 0;
}

int64_t cwi_form_factor(const cwi_form *form, size_t variable)
{
    for (size_t i = 0; i < form->count; i++) {
        if (form->variables[i] == variable) {
            return form->factors[i];
        }
    }
    return 0;
}

bool cwi_same_terms(const cwi_form *a, const cwi_form *b)
{
    bool same = a->count == b->count && !a->is_wild && !b->is_wild;
    for (size_t i = 0; same && i < a->count; i++) {
        same = a->variables[i] == b->variables[i] && a->factors[i] == b->factors[i];
    }
    return same;
}

int64_t cwi_common_divisor(int64_t a, int64_t b)
{
    a = llabs(a);
    b = llabs(b);
    while (b > 1) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return b ? 1 : a;
}
