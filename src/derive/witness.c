/* Finds single accesses that surely happen. Regions may hold more than that, so only these prove
 * a declaration too narrow, or a launch too large. */
#include "derive/internal.h"

static bool is_satisfied(const cwi_space *space)
{
    bool holds = !space->is_empty;
    for (size_t i = 0; holds && i < space->constraint_count; i++) {
        holds = cwi_plain_span(space, &space->constraints[i]).least >= 0;
    }
    for (size_t i = 0; holds && i < space->division_count; i++) {
        const cwi_division *division = &space->divisions[i];
        holds = cwi_plain_span(space, &division->dividend).least ==
                space->variables[division->quotient].span.least * division->divisor +
                    space->variables[division->remainder].span.least;
    }
    return holds;
}

/* The direction in which a variable moves the form, also by way of quotients. */
static int64_t pull_of(const cwi_space *space, const cwi_form *form, size_t variable)
{
    int64_t pull = cwi_form_factor(form, variable);
    if (!pull && variable >= CWI_GROUP_X && variable < CWI_FIRST_FREE) {
        return pull_of(space, form, variable % 3);
    }
    for (size_t i = 0; !pull && i < space->division_count; i++) {
        const cwi_division *division = &space->divisions[i];
        int64_t within = cwi_form_factor(&division->dividend, variable);
        pull = within ? cwi_form_factor(form, division->quotient) * (within > 0 ? 1 : -1) : 0;
    }
    return pull;
}

static bool has_groups(const cwi_space *space, size_t axis)
{
    for (size_t i = 0; i < space->division_count; i++) {
        if (space->divisions[i].quotient == CWI_GROUP_X + axis) {
            return true;
        }
    }
    return false;
}

bool cwi_find_witness(cwi_space *space, const cwi_form *start, bool is_greatest, bool is_inside,
                      cwi_witness *witness)
{
    cwi_variable saved[CWI_MOST_VARIABLES];
    memcpy(saved, space->variables, space->variable_count * sizeof *saved);
    for (size_t turn = 0; turn < space->variable_count && !space->is_empty; turn++) {
        /* Groups, then the places in them, then items. */
        size_t variable = turn < CWI_FIRST_FREE ? (turn + CWI_GROUP_X) % CWI_FIRST_FREE : turn;
        cwi_span span = space->variables[variable].span;
        int64_t pull = pull_of(space, start, variable);
        bool is_cut =
            variable < CWI_PLACE_X && has_groups(space, variable % 3) == (variable >= CWI_GROUP_X);
        int64_t value = pull && (pull > 0) == is_greatest ? span.most : span.least;
        cwi_fix(space, variable, is_inside && is_cut ? (span.least + span.most) / 2 : value);
    }
    bool is_found = is_satisfied(space);
    witness->offset = cwi_plain_span(space, start).least;
    for (size_t axis = 0; axis < 3; axis++) {
        witness->item[axis] = space->variables[CWI_ITEM_X + axis].span.least;
    }
    memcpy(space->variables, saved, space->variable_count * sizeof *saved);
    space->is_empty = false;
    return is_found && witness->offset >= -CWI_LARGEST;
}

bool cwi_is_declared(const cwi_given_argument *argument, const cwi_shape *shape,
                     const cwi_witness *witness, size_t element, bool counts_writes)
{
    cw_box group = {.rank = 3};
    cw_box place = {.rank = 3, .extent = {1, 1, 1}};
    for (size_t axis = 0; axis < 3; axis++) {
        group.extent[axis] = (size_t)cwi_cut_width(shape->grid, axis);
        group.origin[axis] = (size_t)witness->item[axis] / group.extent[axis] * group.extent[axis];
        place.origin[axis] = element % argument->whole->extent[axis];
        element /= argument->whole->extent[axis];
    }
    for (size_t i = 0; i < argument->declared_count; i++) {
        const cwi_region *region = &argument->declared[i];
        cw_box boxes[CWI_MAX_BOXES];
        bool counts =
            witness->writes ? region->mode != CW_READ : region->mode != CW_WRITE || counts_writes;
        size_t count = counts ? cwi_pattern_boxes(&region->pattern, shape->grid, &group, boxes) : 0;
        while (count-- > 0) {
            if (cwi_box_contains(&boxes[count], &place)) {
                return true;
            }
        }
    }
    return false;
}
