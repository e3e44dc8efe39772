/* Which elements a region stands for. This shares no arithmetic with the library, on purpose. */
#include "support/plan.h"

/* The elements along one axis: at most two stretches, in rising order. */
typedef struct stretches {
    size_t count;
    int64_t first[2];
    int64_t end[2];
} stretches;

static stretches fold_round(int64_t first, int64_t end, int64_t size)
{
    if (end - first >= size) {
        return (stretches){1, {0}, {size}};
    }
    int64_t start = (first % size + size) % size;
    int64_t stop = start + end - first;
    if (stop <= size) {
        return (stretches){1, {start}, {stop}};
    }
    return (stretches){2, {0, start}, {stop - size, size}};
}

static stretches along(const cw_axis *axis, bool wrap, int64_t size, const size_t local[3],
                       const plan_part *part)
{
    if (axis->kind == CW_AXIS_ALL) {
        return (stretches){1, {0}, {size}};
    }
    if (axis->kind == CW_AXIS_FIXED) {
        return (stretches){1, {axis->offset}, {axis->offset + (int64_t)axis->count}};
    }
    size_t first_id = part->offset[axis->follows];
    size_t last_id = first_id + part->extent[axis->follows] - 1;
    if (axis->kind == CW_AXIS_GROUP) {
        first_id /= local[axis->follows];
        last_id /= local[axis->follows];
    }
    int64_t first = (int64_t)(first_id * axis->count) + axis->offset - (int64_t)axis->halo;
    int64_t end = (int64_t)((last_id + 1) * axis->count + axis->halo) + axis->offset;
    if (wrap) {
        return fold_round(first, end, size);
    }
    return (stretches){1, {first < 0 ? 0 : first}, {end > size ? size : end}};
}

static void append_row(plan_spans *out, int64_t row_start, const stretches *x)
{
    for (size_t i = 0; i < x->count && x->first[i] < x->end[i]; i++) {
        uint32_t first = (uint32_t)(row_start + x->first[i]);
        if (out->count == 0 || out->items[out->count - 1].end != first) {
            out->items[out->count++].first = first;
        }
        out->items[out->count - 1].end = (uint32_t)(row_start + x->end[i]);
    }
}

static void append_product(plan_spans *out, const plan_data *data, const cw_region *region,
                           const size_t local[3], const plan_part *part)
{
    if (volume_of(part->extent) == 0) {
        return;
    }
    stretches axes[3];
    for (size_t axis = 0; axis < 3; axis++) {
        axes[axis] =
            along(&region->axes[axis], region->wrap, (int64_t)data->size[axis], local, part);
    }
    for (size_t k = 0; k < axes[2].count; k++) {
        for (int64_t z = axes[2].first[k]; z < axes[2].end[k]; z++) {
            for (size_t j = 0; j < axes[1].count; j++) {
                for (int64_t y = axes[1].first[j]; y < axes[1].end[j]; y++) {
                    int64_t row = z * (int64_t)data->size[1] + y;
                    append_row(out, row * (int64_t)data->size[0], &axes[0]);
                }
            }
        }
    }
}

/* The launch axis that the region follows more than once, or -1. */
static int diagonal_of(const cw_region *region)
{
    unsigned followed = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        if (region->axes[axis].kind >= CW_AXIS_ITEM) {
            if (followed >> region->axes[axis].follows & 1) {
                return (int)region->axes[axis].follows;
            }
            followed |= 1U << region->axes[axis].follows;
        }
    }
    return -1;
}

void plan_touched(plan_spans *out, const plan_data *data, const cw_region *region,
                  const plan_task *task, const plan_part *part)
{
    out->count = 0;
    int diagonal = diagonal_of(region);
    if (diagonal < 0) {
        append_product(out, data, region, task->local, part);
        return;
    }
    plan_part slab = *part;
    slab.extent[diagonal] = 1;
    for (size_t i = 0; i < part->extent[diagonal]; i++) {
        slab.offset[diagonal] = part->offset[diagonal] + i;
        append_product(out, data, region, task->local, &slab);
    }
}

void plan_covered(plan_spans *out, const plan_data *data, const cw_region *region,
                  const plan_task *task)
{
    out->count = 0;
    append_product(out, data, region, task->local, &task->whole);
}

void plan_box_spans(plan_spans *out, const plan_data *data, cw_box box)
{
    cw_region region = cw_in(box);
    out->count = 0;
    append_product(out, data, &region, (size_t[3]){1, 1, 1}, &(plan_part){.extent = {1, 1, 1}});
}

void plan_items(plan_spans *out, const plan_task *task, const plan_part *part)
{
    plan_data range = {.rank = 3};
    cw_region same = cw_same();
    memcpy(range.size, task->whole.extent, sizeof range.size);
    plan_touched(out, &range, &same, task, part);
}

bool plan_spans_meet(const plan_spans *a, const plan_spans *b)
{
    for (size_t i = 0; i < a->count; i++) {
        for (size_t j = 0; j < b->count; j++) {
            if (a->items[i].first < b->items[j].end && b->items[j].first < a->items[i].end) {
                return true;
            }
        }
    }
    return false;
}

size_t plan_ample_bytes(const plan *of, const plan_task *task)
{
    enum { SLICE_SLACK_BYTES = 256 };
    size_t bytes = 0;
    for (size_t i = 0; i < task->access_count; i++) {
        const plan_data *data = &of->data[task->accesses[i].data];
        size_t whole = plan_words(data) * sizeof(uint32_t) + SLICE_SLACK_BYTES;
        bytes += plan_reduces(&task->accesses[i]) ? 2 * whole : whole;
        if (task->kind == PLAN_KERNEL && plan_shapes[task->shape].image_rank[i]) {
            bytes += volume_of(data->size) * 4 * sizeof(uint32_t);
        }
    }
    return bytes;
}

const cw_region *plan_read_region(const plan_access *access, size_t position)
{
    if (position < access->further_count) {
        return &access->further[position];
    }
    bool reads = access->mode == CW_READ || access->mode == CW_UPDATE;
    return reads && position == access->further_count ? &access->region : NULL;
}
