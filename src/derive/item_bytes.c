/* Works out the bytes of a single work-item, and whether they are its own. */
#include "derive/internal.h"

/* Larger strides and windows are irregular, so that no sum of their products overflows. */
#define LARGEST_EXTENT (INT64_C(1) << 56)

static bool add_extent(int64_t *sum, int64_t stride, int64_t steps)
{
    int64_t product = 0;
    return !__builtin_mul_overflow(stride, steps, &product) && product > -LARGEST_EXTENT &&
           product < LARGEST_EXTENT && llabs(*sum += product) < LARGEST_EXTENT;
}

/* The term of a loop that reaches further than the next work-item's elements, or the count. */
static size_t loop_term(const cwi_form *start)
{
    int64_t shortest = INT64_MAX;
    size_t found = start->count;
    for (size_t i = 0; i < start->count; i++) {
        int64_t stride = llabs(start->factors[i]);
        if (start->variables[i] < CWI_GROUP_X) {
            shortest = CWI_MIN(shortest, stride);
        } else if (stride >= shortest &&
                   (found == start->count || stride > llabs(start->factors[found]))) {
            found = i;
        }
    }
    return found;
}

cwi_item_bytes cwi_item_bytes_of(const cwi_space *space, const cwi_given_launch *launch,
                                 const cwi_footprint *footprint)
{
    const cwi_form *start = &footprint->start;
    cwi_item_bytes bytes = {.least = INT64_MIN, .past = INT64_MAX, .is_touched = true};
    bool is_regular = !start->is_wild && footprint->length < LARGEST_EXTENT;
    if (is_regular) {
        cwi_span all = cwi_span_of(space, start);
        is_regular = cwi_span_within(all, -LARGEST_EXTENT, LARGEST_EXTENT);
        bytes.least = is_regular ? all.least : bytes.least;
        bytes.past = is_regular ? all.most + footprint->length : bytes.past;
        bytes.low = start->constant;
        bytes.high = start->constant + footprint->length;
    }
    for (size_t axis = 0; axis < 3; axis++) {
        bytes.first[axis] = space->variables[CWI_ITEM_X + axis].span.least;
        bytes.last[axis] = space->variables[CWI_ITEM_X + axis].span.most;
    }
    size_t loop = is_regular ? loop_term(start) : 0;
    for (size_t i = 0; is_regular && i < start->count; i++) {
        size_t variable = start->variables[i];
        cwi_span span = space->variables[variable].span;
        int64_t factor = start->factors[i];
        if (variable < CWI_GROUP_X) {
            bytes.stride[variable] = launch->range[variable] > 1 ? factor : 0;
        } else if (i == loop) {
            bytes.stride[CWI_LOOP_AXIS] = factor;
            bytes.first[CWI_LOOP_AXIS] = span.least;
            bytes.last[CWI_LOOP_AXIS] = span.most;
        } else {
            is_regular = add_extent(&bytes.low, factor, factor > 0 ? span.least : span.most) &&
                         add_extent(&bytes.high, factor, factor > 0 ? span.most : span.least);
        }
    }
    bytes.is_irregular = !is_regular;
    return bytes;
}

void cwi_item_bytes_add(cwi_item_bytes *all, const cwi_item_bytes *more)
{
    if (!all->is_touched || !more->is_touched) {
        *all = all->is_touched ? *all : *more;
        return;
    }
    /* An access with no such loop is as its pass 0. */
    int64_t *loop = &all->stride[CWI_LOOP_AXIS];
    *loop = *loop ? *loop : more->stride[CWI_LOOP_AXIS];
    for (size_t axis = 0; axis < CWI_ITEM_AXES; axis++) {
        all->is_irregular |= all->stride[axis] != more->stride[axis] &&
                             (axis != CWI_LOOP_AXIS || more->stride[axis]);
        all->first[axis] = CWI_MIN(all->first[axis], more->first[axis]);
        all->last[axis] = CWI_MAX(all->last[axis], more->last[axis]);
    }
    all->low = CWI_MIN(all->low, more->low);
    all->high = CWI_MAX(all->high, more->high);
    all->least = CWI_MIN(all->least, more->least);
    all->past = CWI_MAX(all->past, more->past);
    all->is_written |= more->is_written;
    all->is_irregular |= more->is_irregular;
}

/* Each stride, from the shortest up, must step over all that the shorter ones reach. */
bool cwi_item_bytes_are_own(const cwi_item_bytes *bytes)
{
    int64_t reached = bytes->high - bytes->low;
    unsigned left = 0;
    for (size_t axis = 0; axis < CWI_ITEM_AXES; axis++) {
        left |= bytes->last[axis] > bytes->first[axis] ? 1U << axis : 0;
    }
    while (left && !bytes->is_irregular) {
        size_t next = (size_t)__builtin_ctz(left);
        for (size_t axis = next + 1; axis < CWI_ITEM_AXES; axis++) {
            if ((left >> axis & 1) && llabs(bytes->stride[axis]) < llabs(bytes->stride[next])) {
                next = axis;
            }
        }
        int64_t stride = llabs(bytes->stride[next]);
        if (stride < reached ||
            !add_extent(&reached, stride, bytes->last[next] - bytes->first[next])) {
            return false;
        }
        left &= ~(1U << next);
    }
    return !bytes->is_irregular;
}
