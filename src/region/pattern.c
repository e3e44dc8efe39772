/* Turns a pattern and some work-items into boxes. */
#include "region/pattern.h"

#include <stdlib.h>

typedef struct interval {
    size_t origin;
    size_t extent;
} interval;

cwi_pattern cwi_fixed_pattern(const cw_box *box, const size_t range[3])
{
    cwi_pattern pattern = {0};
    for (size_t axis = 0; axis < 3; axis++) {
        pattern.axes[axis] =
            cwi_fixed_reach((int64_t)box->origin[axis], (int64_t)cwi_box_end(box, axis) - 1);
        pattern.last[axis] = (int64_t)range[axis] - 1;
    }
    return pattern;
}

/* Whoever made the pattern has made sure that none of this overflows. */
static void reach_of(const cwi_reach *reach, cwi_grid grid, int64_t first, int64_t last,
                     int64_t *least, int64_t *most)
{
    if (reach->by_group) {
        first /= cwi_cut_width(grid, reach->follows);
        last /= cwi_cut_width(grid, reach->follows);
    }
    bool rises = reach->scale > 0;
    *least = cwi_floor_divide(reach->scale * (rises ? first : last) + reach->low, reach->divisor);
    *most = cwi_floor_divide(reach->scale * (rises ? last : first) + reach->high, reach->divisor);
}

void cwi_reach_bounds(const cwi_pattern *pattern, size_t along, cwi_grid grid, int64_t *least,
                      int64_t *most)
{
    const cwi_reach *reach = &pattern->axes[along];
    reach_of(reach, grid, pattern->first[reach->follows], pattern->last[reach->follows], least,
             most);
}

static size_t clipped(const cwi_reach *reach, int64_t least, int64_t most, interval *out)
{
    least = CWI_MAX(least, reach->least);
    most = CWI_MIN(most, reach->most);
    if (least > most) {
        return 0;
    }
    *out = (interval){(size_t)least, (size_t)(most - least + 1)};
    return 1;
}

static size_t intervals_of(const cwi_reach *reach, int64_t least, int64_t most, interval out[2])
{
    int64_t size = reach->most + 1;
    if (!reach->wraps || most - least + 1 >= size) {
        return clipped(reach, reach->wraps ? 0 : least, reach->wraps ? size : most, out);
    }
    int64_t start = (least % size + size) % size;
    int64_t end = start + (most - least);
    size_t count = clipped(reach, 0, end - size, out);
    return count + clipped(reach, start, end, out + count);
}

/* Each box is as many whole rows, or whole slices, as start and fit there. */
static size_t span_boxes(const cw_box *whole, interval span, cw_box *boxes)
{
    size_t count = 0;
    while (span.extent) {
        cw_box *box = &boxes[count++];
        size_t at = span.origin;
        size_t unit = 1;
        bool grows = true;
        *box = (cw_box){.rank = whole->rank};
        for (size_t axis = 0; axis < 3; axis++) {
            size_t size = whole->extent[axis];
            box->origin[axis] = at % size;
            at /= size;
            box->extent[axis] =
                grows ? CWI_MAX(CWI_MIN(size - box->origin[axis], span.extent / unit), 1) : 1;
            grows &= box->extent[axis] == size;
            unit *= size;
        }
        span.origin += cwi_box_volume(box);
        span.extent -= cwi_box_volume(box);
    }
    return count;
}

size_t cwi_pattern_boxes(const cwi_pattern *pattern, cwi_grid grid, const cw_box *items,
                         cw_box boxes[CWI_MAX_BOXES])
{
    int64_t first[3];
    int64_t last[3];
    for (size_t axis = 0; axis < 3; axis++) {
        first[axis] = CWI_MAX((int64_t)items->origin[axis], pattern->first[axis]);
        last[axis] = CWI_MIN((int64_t)cwi_box_end(items, axis) - 1, pattern->last[axis]);
        if (first[axis] > last[axis]) {
            return 0;
        }
    }
    boxes[0] = *grid.whole;
    size_t count = 1;
    for (size_t axis = 0; axis < grid.whole->rank; axis++) {
        const cwi_reach *reach = &pattern->axes[axis];
        int64_t least = 0;
        int64_t most = 0;
        interval intervals[2];
        reach_of(reach, grid, first[reach->follows], last[reach->follows], &least, &most);
        size_t found = intervals_of(reach, least, most, intervals);
        if (pattern->is_flat) {
            count = found ? span_boxes(grid.whole, intervals[0], boxes) : 0;
            return count + (found > 1 ? span_boxes(grid.whole, intervals[1], boxes + count) : 0);
        }
        for (size_t i = found * count; i-- > 0;) {
            size_t second = i >= count;
            boxes[i] = boxes[i - second * count];
            boxes[i].origin[axis] = intervals[second].origin;
            boxes[i].extent[axis] = intervals[second].extent;
        }
        count *= found;
    }
    return count;
}

bool cwi_pattern_bounds(const cwi_pattern *pattern, cwi_grid grid, cw_box *bounds)
{
    const cw_box all = {3, {0}, {INT64_MAX, INT64_MAX, INT64_MAX}};
    cw_box boxes[CWI_MAX_BOXES];
    size_t count = cwi_pattern_boxes(pattern, grid, &all, boxes);
    *bounds = count ? boxes[0] : *grid.whole;
    bounds->extent[0] = count ? bounds->extent[0] : 0;
    for (size_t i = 1; i < count; i++) {
        for (size_t axis = 0; axis < 3; axis++) {
            size_t end = CWI_MAX(cwi_box_end(bounds, axis), cwi_box_end(&boxes[i], axis));
            bounds->origin[axis] = CWI_MIN(bounds->origin[axis], boxes[i].origin[axis]);
            bounds->extent[axis] = end - bounds->origin[axis];
        }
    }
    return count <= 1;
}

bool cwi_pattern_follows(const cwi_pattern *pattern, size_t launch_axis)
{
    for (size_t along = 0; along < 3; along++) {
        if (pattern->axes[along].scale && pattern->axes[along].follows == launch_axis) {
            return true;
        }
    }
    return false;
}

bool cwi_pattern_is_fixed(const cwi_pattern *pattern, cwi_grid grid, const size_t range[3])
{
    for (size_t axis = 0; axis < 3; axis++) {
        int64_t width = cwi_cut_width(grid, axis);
        if (pattern->axes[axis].scale || pattern->first[axis] >= width ||
            pattern->last[axis] < (int64_t)range[axis] - width) {
            return false;
        }
    }
    return true;
}

cwi_pattern cwi_pattern_flatten(const cwi_pattern *pattern, cwi_grid grid)
{
    if (pattern->is_flat || grid.whole->rank == 1) {
        return *pattern;
    }
    cw_box bounds;
    cwi_pattern_bounds(pattern, grid, &bounds);
    const size_t *size = grid.whole->extent;
    int64_t least = (int64_t)cwi_box_first(&bounds, size);
    cwi_pattern flat = *pattern;
    flat.is_flat = true;
    flat.axes[0] = cwi_fixed_reach(least, (int64_t)cwi_box_past(&bounds, size) - 1);
    flat.axes[1] = flat.axes[2] = cwi_fixed_reach(0, 0);

    size_t slowest = grid.whole->rank - 1;
    while (slowest > 0 && bounds.extent[slowest] == 1 && !pattern->axes[slowest].scale) {
        slowest--;
    }
    const cwi_reach *reach = &pattern->axes[slowest];
    int64_t pitch = (int64_t)cwi_linear(size, slowest == 0, slowest == 1, slowest == 2);
    const int64_t limit = (INT64_C(1) << 60) / CWI_MAX(pitch, 1);
    bool is_modest = reach->low > -limit && reach->high < limit &&
                     llabs(reach->scale) < limit / (pattern->last[reach->follows] + 1);
    if (reach->scale && reach->divisor == 1 && !reach->wraps && is_modest) {
        cwi_reach *along = &flat.axes[0];
        along->low += (reach->low - (int64_t)bounds.origin[slowest]) * pitch;
        along->high += (reach->high - (int64_t)cwi_box_end(&bounds, slowest) + 1) * pitch;
        along->scale = reach->scale * pitch;
        along->follows = reach->follows;
        along->by_group = reach->by_group;
    }
    return flat;
}
