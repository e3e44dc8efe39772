/* Declares one argument by hand, from what the launch was seen to touch. */
#include "generated/declared.h"

#include "generated/regions.h"

/* What was touched through one argument, along each axis of its data. */
typedef struct footprint {
    bool is_written;
    int64_t first[3];
    int64_t last[3];
    int64_t least_ahead[3]; /* of the global id along the same axis of the launch */
    int64_t most_ahead[3];
} footprint;

static void add_element(footprint *to, const launch *run, const touch *one, size_t element)
{
    const array *within = &run->arrays[run->array_of[one->position]];
    for (size_t axis = 0; axis < 3; axis++) {
        int64_t at = (int64_t)(element % within->size[axis]);
        int64_t ahead = at - (int64_t)(run->offset[axis] + one->item[axis]);
        element /= within->size[axis];
        to->first[axis] = CWI_MIN(to->first[axis], at);
        to->last[axis] = CWI_MAX(to->last[axis], at);
        to->least_ahead[axis] = CWI_MIN(to->least_ahead[axis], ahead);
        to->most_ahead[axis] = CWI_MAX(to->most_ahead[axis], ahead);
    }
}

static footprint measure(const subject *of, size_t position)
{
    footprint found = {.is_written = false};
    for (size_t axis = 0; axis < 3; axis++) {
        found.first[axis] = found.least_ahead[axis] = INT64_MAX;
        found.last[axis] = found.most_ahead[axis] = INT64_MIN;
    }
    size_t element_bytes = of->run.arrays[of->run.array_of[position]].element_bytes;
    for (size_t i = 0; i < of->record.touch_count; i++) {
        const touch *one = &of->record.touches[i];
        size_t last = (one->offset + one->bytes - 1U) / element_bytes;
        for (size_t at = one->offset / element_bytes; one->position == position && at <= last;
             at++) {
            found.is_written |= one->kind != TOUCH_READ;
            add_element(&found, &of->run, one, at);
        }
    }
    return found;
}

/* Each axis is as tight as its kind allows. */
static cw_region draw_region(subject *of, const footprint *touched, size_t rank)
{
    cw_region region = {.rank = (unsigned)rank};
    for (unsigned axis = 0; axis < rank; axis++) {
        int64_t spread = touched->most_ahead[axis] - touched->least_ahead[axis];
        if (axis < of->run.rank && (spread == 0 || !touched->is_written) &&
            roll_percent(&of->dice, 70)) {
            region.axes[axis] = cw_items(axis, 1, touched->least_ahead[axis] + spread / 2);
            region.axes[axis].halo = (size_t)(spread + 1) / 2;
        } else {
            region.axes[axis] = cw_fixed((size_t)touched->first[axis],
                                         (size_t)(touched->last[axis] - touched->first[axis] + 1));
        }
    }
    return region;
}

/* Something that was touched now lies outside. */
static void spoil(cw_axis *axis)
{
    if (axis->kind == CW_AXIS_FIXED) {
        axis->count--;
    } else if (axis->halo) {
        axis->halo--;
    } else {
        axis->offset++;
    }
}

/* Then a declaration that was right for these contents need not be right for the kernel. */
static bool depends_on_contents(subject *of)
{
    static record again;
    launch other = of->run;
    for (int round = 0; round < 50; round++) {
        redraw_contents(&other, of->tree, &of->dice);
        if (interpret(of->tree, &other, &again) != OUTCOME_INSIDE ||
            again.touch_count != of->record.touch_count) {
            return true;
        }
        for (size_t i = 0; i < again.touch_count; i++) {
            if (again.touches[i].offset != of->record.touches[i].offset ||
                again.touches[i].position != of->record.touches[i].position) {
                return true;
            }
        }
    }
    return false;
}

/* The warning comes only once for each parameter of a kernel, so the regions are looked at too. */
static bool is_widened(const trial *added, size_t position)
{
    const cwi_access *accesses = cwi_task_accesses(added->graph->body, task_of(added));
    bool found = false;
    for (size_t i = 0; i < task_of(added)->access_count; i++) {
        found |= accesses[i].position == position && accesses[i].is_derived;
    }
    return found;
}

static bool add_declared(subject *of, trial *added, size_t position)
{
    return add_task(added, of->runtime, of->kernel, &of->run, CW_SPLIT_AUTO) ||
           report(of, added, NULL, "argument %zu is refused: %s", position,
                  cw_graph_error(added->graph));
}

bool check_declarations(subject *of, trial *added, tally *counts)
{
    if (of->record.touch_count == 0) {
        return true;
    }
    size_t position = of->record.touches[roll_below(&of->dice, of->record.touch_count)].position;
    size_t rank = of->run.arrays[of->run.array_of[position]].rank;
    footprint touched = measure(of, position);

    cw_arg *declared = &added->arguments[position];
    declared->mode = touched.is_written ? CW_UPDATE : CW_READ;
    declared->region = draw_region(of, &touched, rank);

    of->stage = "with a right declaration";
    size_t warnings = *of->warnings;
    if (!add_declared(of, added, position) || !check_regions(of, added)) {
        return false;
    }
    /* The library counts an access behind a test of the data even if no data can pass that test. */
    if ((*of->warnings != warnings || is_widened(added, position)) && !depends_on_contents(of) &&
        !*of->has_hedged) {
        return report(of, added, NULL, "argument %zu is taken to be too narrow", position);
    }
    counts->of[COUNT_DECLARED]++;

    of->stage = "with a declaration that is too narrow";
    spoil(&declared->region.axes[roll_below(&of->dice, rank)]);
    if (!add_declared(of, added, position)) {
        return false;
    }
    if (!is_widened(added, position)) {
        return true;
    }
    counts->of[COUNT_WIDENED]++;
    return check_regions(of, added);
}
