/* Which elements of an array the work-items of a launch touch, declared or derived. */
#ifndef CWI_REGION_PATTERN_H
#define CWI_REGION_PATTERN_H

#include "base/box.h"

/* Along one axis of the data, work-item or work-group `id` touches the positions from
 * (scale * id + low) / divisor to (scale * id + high) / divisor, rounded down. Ids count from 0,
 * and all bounds are inclusive. */
typedef struct cwi_reach {
    int64_t scale; /* 0 if it does not follow the launch */
    int64_t low, high;
    int64_t divisor;
    int64_t least, most; /* positions outside these are clipped, or wrap round */
    uint32_t follows;
    bool by_group;
    bool wraps; /* then `least` and `most` are the ends of the axis */
    uint16_t padding;
} cwi_reach;

/* Patterns are compared as bytes. */
typedef struct cwi_pattern {
    cwi_reach axes[3];
    int64_t first[3], last[3]; /* the work-items that touch anything */
    uint64_t is_flat;          /* axes[0] runs through all the elements in order */
} cwi_pattern;

/* What a pattern is taken against. */
typedef struct cwi_grid {
    const cw_box *whole;   /* the data */
    const uint32_t *local; /* the work-group size; 0 is as 1 */
} cwi_grid;

/* Wrapping can cut each of three axes in two, and a flat span is at most five boxes. */
enum { CWI_MAX_BOXES = 8 };

static inline int64_t cwi_floor_divide(int64_t number, int64_t divisor)
{
    return divisor == 1 ? number : number / divisor - (number % divisor < 0);
}

static inline cwi_reach cwi_fixed_reach(int64_t least, int64_t most)
{
    return (cwi_reach){.low = least, .high = most, .divisor = 1, .least = least, .most = most};
}

static inline int64_t cwi_cut_width(cwi_grid grid, size_t axis)
{
    return CWI_MAX(grid.local[axis], 1);
}

/* All the work-items of a range touch all of a box. */
cwi_pattern cwi_fixed_pattern(const cw_box *box, const size_t range[3]);

/* The disjoint boxes that `items` touch, none of them empty. The first starts before all others in
 * memory, and the last ends after them. */
size_t cwi_pattern_boxes(const cwi_pattern *pattern, cwi_grid grid, const cw_box *items,
                         cw_box boxes[CWI_MAX_BOXES]);

/* The bounds of what all work-items touch. Returns whether that is all of them. */
bool cwi_pattern_bounds(const cwi_pattern *pattern, cwi_grid grid, cw_box *bounds);

/* The same along one axis, before clipping. */
void cwi_reach_bounds(const cwi_pattern *pattern, size_t along, cwi_grid grid, int64_t *least,
                      int64_t *most);

bool cwi_pattern_follows(const cwi_pattern *pattern, size_t launch_axis);

/* Whether every work-item of the range touches the same box. */
bool cwi_pattern_is_fixed(const cwi_pattern *pattern, cwi_grid grid, const size_t range[3]);

/* The flat pattern that holds it. */
cwi_pattern cwi_pattern_flatten(const cwi_pattern *pattern, cwi_grid grid);

/* Whether, wherever a launch is cut along its axis, no part's boxes of `a` meet another's of `b`.
 */
bool cwi_patterns_keep_apart(const cwi_pattern *a, const cwi_pattern *b, cwi_grid grid,
                             size_t launch_axis);

#endif
