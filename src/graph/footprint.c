/* Which elements some work-items of a task touch through an access. */
#include "graph/body.h"

typedef struct interval {
    size_t origin;
    size_t extent;
} interval;

static size_t clipped(int64_t low, int64_t high, int64_t size, interval *out)
{
    low = CWI_MAX(low, 0);
    high = CWI_MIN(high, size);
    if (low >= high) {
        return 0;
    }
    *out = (interval){(size_t)low, (size_t)(high - low)};
    return 1;
}

static size_t wrapped(int64_t low, int64_t high, int64_t size, interval out[2])
{
    if (high - low >= size) {
        return clipped(0, size, size, out);
    }
    int64_t start = (low % size + size) % size;
    int64_t end = start + (high - low);
    size_t count = clipped(0, end - size, size, out);
    return count + clipped(start, end, size, out + count);
}

/* Validation has made sure that none of this overflows. */
static size_t axis_intervals(const cw_axis *axis, bool wrap, size_t size, const cwi_task *task,
                             const cw_box *items, interval out[2])
{
    if (axis->kind == CW_AXIS_ALL) {
        return clipped(0, (int64_t)size, (int64_t)size, out);
    }
    if (axis->kind == CW_AXIS_FIXED) {
        return clipped(axis->offset, axis->offset + (int64_t)axis->count, (int64_t)size, out);
    }
    size_t first = items->origin[axis->follows];
    size_t past = cwi_box_end(items, axis->follows);
    if (axis->kind == CW_AXIS_GROUP) {
        first /= task->local[axis->follows];
        past /= task->local[axis->follows];
    }
    int64_t low = (int64_t)(first * axis->count) + axis->offset - (int64_t)axis->halo;
    int64_t high = (int64_t)(past * axis->count) + axis->offset + (int64_t)axis->halo;
    return wrap ? wrapped(low, high, (int64_t)size, out) : clipped(low, high, (int64_t)size, out);
}

size_t cwi_pattern_boxes(const cwi_body *body, const cwi_access *access, const cw_box *items,
                         cw_box boxes[CWI_MAX_BOXES])
{
    const cwi_pattern *pattern = &body->patterns.items[access->pattern];
    const cwi_task *task = &body->tasks.items[access->task];
    const cw_box *whole = &cwi_access_data(body, access)->whole;
    boxes[0] = *whole;
    size_t count = 1;
    for (size_t axis = 0; axis < whole->rank; axis++) {
        interval intervals[2];
        size_t found = axis_intervals(&pattern->axes[axis], pattern->wrap, whole->extent[axis],
                                      task, items, intervals);
        for (size_t i = found * count; i-- > 0;) {
            size_t second = i >= count;
            boxes[i] = boxes[i - second * count];
            boxes[i].origin[axis] = intervals[second].origin;
            boxes[i].extent[axis] = intervals[second].extent;
        }
        count *= found;
    }
    if (access->may_be_blank && count == 1) {
        /* That of a write's fringe has the write's pattern, and a smaller box. */
        boxes[0] = cwi_box_intersection(&boxes[0], &access->box);
        return cwi_box_volume(&boxes[0]) ? 1 : 0;
    }
    return count;
}
