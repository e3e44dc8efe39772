/* Proves that the parts of a launch keep apart. */
#include "region/pattern.h"

#include <stdlib.h>

/* A pattern along one axis of the data, for the work-items on one side of a cut. */
typedef struct side {
    const cwi_pattern *pattern;
    cwi_grid grid;
    size_t along, launch_axis;
    bool is_left;
} side;

/* A bound on its highest or lowest position that moves evenly with the cut, so that what holds for
 * the first cut and the last holds for all. */
static int64_t edge(const side *of, bool is_highest, int64_t cut)
{
    const cwi_reach *reach = &of->pattern->axes[of->along];
    bool faces_cut = reach->scale && reach->follows == of->launch_axis &&
                     (reach->scale > 0) == (is_highest == of->is_left);
    if (!faces_cut) {
        int64_t least = 0;
        int64_t most = 0;
        cwi_reach_bounds(of->pattern, of->along, of->grid, &least, &most);
        return is_highest ? CWI_MIN(most, reach->most) : CWI_MAX(least, reach->least);
    }
    int64_t width = cwi_cut_width(of->grid, of->launch_axis);
    int64_t id = (reach->by_group ? cut / width : cut) - of->is_left;
    int64_t position = cwi_floor_divide(reach->scale * id + (is_highest ? reach->high : reach->low),
                                        reach->divisor);
    bool is_even = reach->scale * (reach->by_group ? 1 : width) % reach->divisor == 0;
    return is_even ? position : position + (is_highest ? 1 : -1);
}

static bool stays_below(const side *lower, const side *upper, const int64_t cuts[2])
{
    return edge(lower, true, cuts[0]) < edge(upper, false, cuts[0]) &&
           edge(lower, true, cuts[1]) < edge(upper, false, cuts[1]);
}

static bool left_avoids_right(const cwi_pattern *left, const cwi_pattern *right, cwi_grid grid,
                              size_t launch_axis)
{
    int64_t width = cwi_cut_width(grid, launch_axis);
    const int64_t cuts[] = {(left->first[launch_axis] / width + 1) * width,
                            right->last[launch_axis] / width * width};
    for (size_t along = left->is_flat ? 1 : grid.whole->rank; cuts[0] <= cuts[1] && along-- > 0;) {
        const side one = {left, grid, along, launch_axis, true};
        const side other = {right, grid, along, launch_axis, false};
        if (!left->axes[along].wraps && !right->axes[along].wraps &&
            (stays_below(&one, &other, cuts) || stays_below(&other, &one, cuts))) {
            return true;
        }
    }
    return cuts[0] > cuts[1];
}

static bool are_clipped_apart(const cwi_pattern *a, const cwi_pattern *b)
{
    for (size_t along = 0; along < 3; along++) {
        if (a->axes[along].most < b->axes[along].least ||
            b->axes[along].most < a->axes[along].least) {
            return true;
        }
    }
    return false;
}

/* As in most launches, each id has positions of its own. */
static bool share_strides(const cwi_pattern *a, const cwi_pattern *b, size_t launch_axis)
{
    for (size_t along = 0; along < 3; along++) {
        const cwi_reach *one = &a->axes[along];
        const cwi_reach *other = &b->axes[along];
        if (one->follows == launch_axis && other->follows == launch_axis &&
            one->scale == other->scale && one->by_group == other->by_group && one->divisor == 1 &&
            other->divisor == 1 && !one->wraps && !other->wraps &&
            CWI_MAX(one->high, other->high) - CWI_MIN(one->low, other->low) < llabs(one->scale)) {
            return true;
        }
    }
    return false;
}

bool cwi_patterns_keep_apart(const cwi_pattern *a, const cwi_pattern *b, cwi_grid grid,
                             size_t launch_axis)
{
    if (a->is_flat != b->is_flat) {
        cwi_pattern flat = cwi_pattern_flatten(a->is_flat ? b : a, grid);
        return cwi_patterns_keep_apart(a->is_flat ? a : b, &flat, grid, launch_axis);
    }
    return share_strides(a, b, launch_axis) || are_clipped_apart(a, b) ||
           (left_avoids_right(a, b, grid, launch_axis) &&
            (a == b || left_avoids_right(b, a, grid, launch_axis)));
}
