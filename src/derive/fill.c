/* Proves that every byte of a region is written, so that none of it has to be fetched.
 *
 * This is shown for the whole launch. It then holds for each part too, since parts keep apart. */
#include "derive/internal.h"

typedef uint64_t variable_set;

static variable_set variables_of(const cwi_form *form)
{
    variable_set set = 0;
    for (size_t i = 0; i < form->count; i++) {
        set |= (variable_set)1 << form->variables[i];
    }
    return set;
}

/* Whether the variables in use take all their values, whatever the others are. A quotient and a
 * remainder do if their dividend is one variable that goes through them, and has no other use. */
static bool are_independent(const cwi_space *space, variable_set used)
{
    for (size_t i = space->division_count; i-- > 0;) {
        const cwi_division *division = &space->divisions[i];
        cwi_span times = space->variables[division->quotient].span;
        cwi_span rest = space->variables[division->remainder].span;
        cwi_span whole = cwi_plain_span(space, &division->dividend);
        cwi_span parts = {times.least * division->divisor + rest.least,
                          times.most * division->divisor + rest.most};
        bool has_all_remainders = rest.most - rest.least == division->divisor - 1;
        bool is_used = (used >> division->quotient | used >> division->remainder) & 1;
        if (!is_used && (has_all_remainders || times.least == times.most) &&
            cwi_span_within(whole, parts.least, parts.most)) {
            continue;
        }
        if (has_all_remainders && !(used >> division->remainder & 1)) {
            parts.least += division->divisor - 1;
            parts.most -= division->divisor - 1;
        }
        if (division->dividend.count != 1 || division->dividend.factors[0] != 1 ||
            (used & variables_of(&division->dividend)) || parts.least < whole.least ||
            parts.most > whole.most) {
            return false;
        }
        used |= variables_of(&division->dividend);
    }
    return true;
}

static bool add_step(cwi_lattice *lattice, int64_t factor, cwi_span span)
{
    if (span.least > span.most || lattice->step_count == CWI_MOST_STEPS) {
        return false;
    }
    lattice->start += factor * (factor > 0 ? span.least : span.most);
    size_t at = lattice->step_count++;
    for (; at > 0 && lattice->steps[at - 1].stride > llabs(factor); at--) {
        lattice->steps[at] = lattice->steps[at - 1];
    }
    lattice->steps[at].stride = llabs(factor);
    lattice->steps[at].count = span.most - span.least + 1;
    return true;
}

static void normalise(cwi_lattice *lattice)
{
    size_t kept = 0;
    for (size_t i = 0; i < lattice->step_count; i++) {
        int64_t stride = lattice->steps[i].stride;
        int64_t count = lattice->steps[i].count;
        int64_t finer = kept ? lattice->steps[kept - 1].stride : 1;
        int64_t *finer_count = kept ? &lattice->steps[kept - 1].count : &lattice->run;
        if (count == 1 || (stride % finer == 0 && stride / finer <= *finer_count)) {
            *finer_count += stride / finer * (count - 1);
        } else {
            lattice->steps[kept++] = lattice->steps[i];
        }
    }
    lattice->step_count = kept;
}

typedef struct filling {
    const cwi_space *space;
    cwi_form start;
    cwi_form constraints[CWI_MOST_CONSTRAINTS];
    size_t count;
    cwi_lattice lattice;
} filling;

/* A constraint such as id + pass * stride < n is on a sum that goes through all numbers, and that
 * sum is then one step of the lattice. Takes it, and all the constraints on it, out of the job. */
static bool take_sum(filling *job)
{
    cwi_form sum = job->constraints[0];
    sum.constant = 0;
    cwi_lattice values = {.run = 1};
    for (size_t i = 0; i < sum.count; i++) {
        if (!add_step(&values, sum.factors[i], job->space->variables[sum.variables[i]].span)) {
            return false;
        }
    }
    normalise(&values);
    cwi_span span = {values.start, values.start + values.run - 1};
    cwi_form negative = sum;
    cwi_form_scale(&negative, -1);
    for (size_t i = job->count; i-- > 0;) {
        const cwi_form *constraint = &job->constraints[i];
        if (cwi_same_terms(constraint, &sum)) {
            span.least = CWI_MAX(span.least, -constraint->constant);
        } else if (cwi_same_terms(constraint, &negative)) {
            span.most = CWI_MIN(span.most, constraint->constant);
        } else if (variables_of(constraint) & variables_of(&sum)) {
            return false;
        } else {
            continue;
        }
        job->constraints[i] = job->constraints[--job->count];
    }
    int64_t times = cwi_form_factor(&job->start, sum.variables[0]) / sum.factors[0];
    cwi_form_add(&job->start, &sum, -times);
    return values.step_count == 0 && !job->start.is_wild &&
           !(variables_of(&job->start) & variables_of(&sum)) &&
           add_step(&job->lattice, times, span);
}

static bool find_lattice(filling *job)
{
    const cwi_space *space = job->space;
    cwi_simplify(space, &job->start, false);
    variable_set used = variables_of(&job->start);
    for (size_t i = 0; i < space->constraint_count; i++) {
        cwi_form constraint = space->constraints[i];
        cwi_simplify(space, &constraint, false);
        if (cwi_plain_span(space, &constraint).least < 0) {
            job->constraints[job->count++] = constraint;
            used |= variables_of(&constraint);
            if (constraint.count == 0 || constraint.is_wild) {
                return false;
            }
        }
    }
    bool is_found =
        cwi_plain_span(space, &job->start).most <= CWI_LARGEST && are_independent(space, used);
    while (is_found && job->count) {
        is_found = take_sum(job);
    }
    job->lattice.start += job->start.constant;
    for (size_t i = 0; is_found && i < job->start.count; i++) {
        is_found = add_step(&job->lattice, job->start.factors[i],
                            space->variables[job->start.variables[i]].span);
    }
    return is_found;
}

static bool same_steps(const cwi_lattice *a, const cwi_lattice *b)
{
    return a->step_count == b->step_count &&
           memcmp(a->steps, b->steps, a->step_count * sizeof *a->steps) == 0;
}

/* Whether `b` goes on where `a` ends, within a run or as further rows. */
static bool extend(cwi_lattice *a, const cwi_lattice *b)
{
    if (same_steps(a, b) && b->start >= a->start && b->start <= a->start + a->run) {
        a->run = CWI_MAX(a->run, b->start + b->run - a->start);
        normalise(a);
        return true;
    }
    const cwi_lattice *rows = a->step_count ? a : b;
    int64_t stride = rows->steps[0].stride;
    int64_t before = a->step_count ? a->steps[0].count : 1;
    if (a->run != b->run || CWI_MAX(a->step_count, b->step_count) != 1 ||
        (b->step_count && b->steps[0].stride != stride) || b->start != a->start + stride * before) {
        return false;
    }
    a->steps[0].stride = stride;
    a->steps[0].count = before + (b->step_count ? b->steps[0].count : 1);
    a->step_count = 1;
    return true;
}

void cwi_filled_add(cwi_filled *filled, const cwi_space *space, const cwi_footprint *footprint)
{
    filling job;
    job.space = space;
    job.start = footprint->start;
    job.count = 0;
    job.lattice = (cwi_lattice){.run = footprint->length};
    if (!find_lattice(&job)) {
        return;
    }
    normalise(&job.lattice);
    for (size_t i = filled->count; i-- > 0;) {
        cwi_lattice known = filled->items[i];
        bool is_first = extend(&known, &job.lattice);
        if (is_first || extend(&job.lattice, &known)) {
            job.lattice = is_first ? known : job.lattice;
            filled->items[i] = filled->items[--filled->count];
            i = filled->count;
        }
    }
    if (filled->count < CWI_MOST_LATTICES) {
        filled->items[filled->count++] = job.lattice;
    }
}

static bool holds_box(const cwi_filled *filled, const cw_box *box, const cwi_shape *shape)
{
    const size_t *size = shape->grid.whole->extent;
    cwi_lattice wanted = {.run = shape->element_bytes};
    int64_t stride = shape->element_bytes;
    for (size_t axis = 0; axis < 3; axis++) {
        add_step(&wanted, stride,
                 (cwi_span){(int64_t)box->origin[axis], (int64_t)cwi_box_end(box, axis) - 1});
        stride *= (int64_t)size[axis];
    }
    normalise(&wanted);
    for (size_t i = 0; i < filled->count; i++) {
        const cwi_lattice *known = &filled->items[i];
        int64_t end = same_steps(known, &wanted)
                          ? wanted.start + wanted.run
                          : (int64_t)cwi_box_past(box, size) * shape->element_bytes;
        if (known->start <= wanted.start && end <= known->start + known->run) {
            return true;
        }
    }
    return false;
}

bool cwi_filled_holds(const cwi_filled *filled, const cwi_pattern *pattern, const cwi_shape *shape)
{
    const cw_box all = {3, {0}, {INT64_MAX, INT64_MAX, INT64_MAX}};
    cw_box boxes[CWI_MAX_BOXES];
    size_t count = filled->count ? cwi_pattern_boxes(pattern, shape->grid, &all, boxes) : 0;
    for (size_t i = 0; i < count; i++) {
        if (!holds_box(filled, &boxes[i], shape)) {
            return false;
        }
    }
    return count;
}
