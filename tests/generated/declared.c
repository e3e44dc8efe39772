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

    size_t warnings = *of->warnings;
    if (!add_task(added, of->runtime, of->kernel, &of->run, CW_SPLIT_AUTO) ||
        *of->warnings != warnings) {
        return report(of, added, NULL, "a right declaration of argument %zu is objected to. %s",
                      position, cw_graph_error(added->graph));
    }
    counts->of[COUNT_DECLARED]++;
    if (!check_regions(of, added)) {
        return false;
    }

    spoil(&declared->region.axes[roll_below(&of->dice, rank)]);
    if (!add_task(added, of->runtime, of->kernel, &of->run, CW_SPLIT_AUTO)) {
        return report(of, added, NULL, "a narrow declaration of argument %zu is refused: %s",
                      position, cw_graph_error(added->graph));
    }
    if (*of->warnings == warnings) {
        return true;
    }
    counts->of[COUNT_WIDENED]++;
    return check_regions(of, added);
}
