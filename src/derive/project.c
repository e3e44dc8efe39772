/* Finds the rows in an index, and what each axis of the data follows. */
#include "derive/internal.h"

/* Splits off whole rows of `pitch`, so that what is left, and `extra` more, stays within one. */
static bool split_rows(const cwi_space *space, cwi_form *within, int64_t extra, int64_t pitch,
                       bool rounds, cwi_form *rows)
{
    cwi_form rest = *within;
    *rows = cwi_form_of(0);
    for (size_t i = rest.count; i-- > 0;) {
        int64_t factor = rest.factors[i];
        int64_t times = rounds ? cwi_floor_divide(factor + pitch / 2, pitch) : factor / pitch;
        if (times) {
            cwi_form_add_term(rows, rest.variables[i], times);
            cwi_form_add_term(&rest, rest.variables[i], -times * pitch);
        }
    }
    cwi_span span = cwi_span_of(space, &rest);
    int64_t row = cwi_floor_divide(span.least, pitch);
    if (span.most > CWI_LARGEST || span.most + extra - row * pitch >= pitch) {
        return !rounds && split_rows(space, within, extra, pitch, true, rows);
    }
    cwi_form_shift(rows, row);
    cwi_form_shift(&rest, -row * pitch);
    *within = rest;
    return !rows->is_wild && !rest.is_wild;
}

static bool follows_ids(const cwi_space *space, const cwi_form *form, size_t divisions)
{
    bool follows = form->count && form->variables[0] < CWI_PLACE_X;
    for (size_t i = 0; i < divisions && !follows; i++) {
        follows = cwi_form_factor(form, space->divisions[i].quotient) &&
                  follows_ids(space, &space->divisions[i].dividend, i);
    }
    return follows;
}

/* Replaces quotients of ids by those ids. Returns how many times the form has been taken for it. */
static int64_t undo_divisions(const cwi_space *space, cwi_form *form)
{
    int64_t times = 1;
    for (size_t i = space->division_count; i-- > 0;) {
        const cwi_division *division = &space->divisions[i];
        int64_t factor = cwi_form_factor(form, division->quotient);
        if (division->quotient < CWI_FIRST_FREE || !factor ||
            !follows_ids(space, &division->dividend, i) || times > INT32_MAX / division->divisor) {
            continue;
        }
        cwi_form_add_term(form, division->quotient, -factor);
        cwi_form_scale(form, division->divisor);
        cwi_form_add(form, &division->dividend, factor);
        cwi_form_add_term(form, division->remainder, -factor);
        times *= division->divisor;
    }
    return times;
}

/* Where the place in the work-group matters, the group is what is followed. */
static void name_groups(const cwi_space *space, cwi_form *form, cwi_grid grid)
{
    for (size_t axis = 0; axis < 3; axis++) {
        int64_t factor = cwi_form_factor(form, CWI_ITEM_X + axis);
        cwi_span places = space->variables[CWI_PLACE_X + axis].span;
        cwi_span groups = space->variables[CWI_GROUP_X + axis].span;
        bool skips_places =
            groups.least < groups.most && places.most - places.least + 1 < grid.local[axis];
        if (factor && grid.local[axis] > 1 &&
            (skips_places || cwi_form_factor(form, CWI_GROUP_X + axis) ||
             cwi_form_factor(form, CWI_PLACE_X + axis))) {
            cwi_form id = cwi_variable_form(CWI_PLACE_X + axis);
            cwi_form_add_term(&id, CWI_GROUP_X + axis, grid.local[axis]);
            cwi_form_add_term(&id, CWI_ITEM_X + axis, -1);
            cwi_form_add(form, &id, factor);
        }
    }
}

/* The term of the id that moves the position most for each work-item, or SIZE_MAX. */
static size_t leading_term(const cwi_space *space, const cwi_form *form, cwi_grid grid)
{
    size_t best = SIZE_MAX;
    double widest = 0;
    for (size_t i = 0; i < form->count && form->variables[i] < CWI_PLACE_X; i++) {
        size_t variable = form->variables[i];
        cwi_span span = space->variables[variable].span;
        double width = variable >= CWI_GROUP_X ? grid.local[variable - CWI_GROUP_X] : 1;
        double stride = (double)llabs(form->factors[i]) / width;
        if (span.least < span.most && stride > widest) {
            widest = stride;
            best = i;
        }
    }
    return best;
}

static void follow(const cwi_space *space, cwi_form form, int64_t extra, int64_t divisor,
                   const cwi_shape *shape, cwi_reach *reach)
{
    int64_t times = undo_divisions(space, &form);
    name_groups(space, &form, shape->grid);
    size_t term = form.is_wild ? SIZE_MAX : leading_term(space, &form, shape->grid);
    if (term == SIZE_MAX || divisor > INT32_MAX || extra > INT32_MAX) {
        return;
    }
    size_t variable = form.variables[term];
    int64_t scale = form.factors[term];
    cwi_form_add_term(&form, variable, -scale);
    cwi_span rest = cwi_span_of(space, &form);
    int64_t sweep = 0;
    if (rest.most > CWI_LARGEST || rest.least < -CWI_LARGEST ||
        __builtin_mul_overflow(llabs(scale), shape->longest_side + 1, &sweep) ||
        sweep > CWI_LARGEST) {
        return;
    }
    int64_t common = cwi_common_divisor(scale, divisor * times);
    reach->scale = scale / common;
    reach->low = cwi_floor_divide(rest.least + times - 1, common);
    reach->high = cwi_floor_divide(rest.most + extra * times, common);
    reach->divisor = divisor * times / common;
    reach->follows = (uint32_t)(variable % 3);
    reach->by_group = variable >= CWI_GROUP_X;
}

/* The positions are those from the form to `extra` more, over the divisor. */
static bool project_axis(const cwi_space *space, const cwi_form *form, int64_t extra,
                         int64_t divisor, cwi_span limits, const cwi_shape *shape, cwi_reach *reach)
{
    cwi_span span = cwi_span_of(space, form);
    *reach = cwi_fixed_reach(CWI_MAX(cwi_floor_divide(span.least, divisor), limits.least),
                             CWI_MIN(cwi_floor_divide(span.most + extra, divisor), limits.most));
    if (form->count && !form->is_wild) {
        follow(space, *form, extra, divisor, shape, reach);
    }
    return reach->least <= reach->most;
}

bool cwi_project(const cwi_space *space, const cwi_footprint *footprint, const cwi_shape *shape,
                 cwi_pattern *pattern)
{
    const cw_box *whole = shape->grid.whole;
    int64_t extra = footprint->length - 1;
    cwi_form forms[3] = {footprint->start, cwi_form_of(0), cwi_form_of(0)};
    cwi_span bytes = cwi_span_of(space, &forms[0]);
    /* The rows know nothing of a pointer that starts or ends within the data. */
    bool has_rows =
        whole->rank > 1 && !forms[0].is_wild &&
        (shape->elements.most - shape->elements.least + 1 == (int64_t)cwi_box_volume(whole) ||
         cwi_span_within(bytes, shape->elements.least * shape->element_bytes,
                         (shape->elements.most + 1) * shape->element_bytes - 1 - extra));
    has_rows =
        has_rows && split_rows(space, &forms[0], extra,
                               (int64_t)whole->extent[0] * shape->element_bytes, false, &forms[1]);
    has_rows =
        has_rows && (whole->rank == 2 ||
                     split_rows(space, &forms[1], 0, (int64_t)whole->extent[1], false, &forms[2]));
    pattern->is_flat = whole->rank > 1 && !has_rows;
    bool is_inside = true;
    for (size_t axis = 0; axis < 3; axis++) {
        cwi_span limits = {0, (int64_t)whole->extent[axis] - 1};
        pattern->first[axis] = space->variables[CWI_ITEM_X + axis].span.least;
        pattern->last[axis] = space->variables[CWI_ITEM_X + axis].span.most;
        if (axis == 0) {
            is_inside = project_axis(space, has_rows ? &forms[0] : &footprint->start, extra,
                                     shape->element_bytes, has_rows ? limits : shape->elements,
                                     shape, &pattern->axes[0]);
        } else if (has_rows && axis < whole->rank) {
            is_inside &=
                project_axis(space, &forms[axis], 0, 1, limits, shape, &pattern->axes[axis]);
        } else {
            pattern->axes[axis] = cwi_fixed_reach(0, 0);
        }
    }
    return is_inside;
}
