/* Decides which work holds just its boxes, packed, and works out the layouts of its needs. */
#include "mem/internal.h"
#include "mem/packing/packing.h"

#include <stdlib.h>

enum { NEAR = 4, ALL_AXES = 7 };

/* The edges are where wrapping needs most, the middle is where nothing is clipped, and a tile is
 * farthest from its mirror image in the corner. */
cwi_work cwi_work_sample(const cwi_work *work, size_t index)
{
    const cwi_task *task = work->task;
    cwi_work piece = *work;
    for (unsigned axis = 0; task->split == CW_SPLIT_AUTO && axis < task->rank; axis++) {
        size_t unit = CWI_MAX(task->local[axis], 1);
        size_t half = index < CWI_SAMPLE_PIECES - 1 ? index : axis == 0 ? 2 : 0;
        if (task->split_axes & (1U << axis)) {
            piece.items.origin[axis] += (work->items.extent[axis] / unit - 1) * half / 2 * unit;
            piece.items.extent[axis] = unit;
        }
    }
    return piece;
}

static bool spans_fit(cwi_mem *mem, cwi_work work)
{
    work.holding = CWI_IN_SPANS;
    return cwi_work_bytes(mem, &work, NULL) <= cwi_mem_device(mem, work.lane)->info.budget_bytes;
}

/* All the pieces of a task are packed if one has to be, so that they can share replicas. */
bool cwi_work_packs(cwi_mem *mem, const cwi_work *work)
{
    const cwi_task *task = work->task;
    if (work->holding != CWI_AS_NEEDED) {
        return work->holding == CWI_PACKED;
    }
    if (work->roomy || work->lane == CWI_HOST || !task->kernel || !task->kernel->facts->packable) {
        return false;
    }
    if (work->slices || task->split != CW_SPLIT_AUTO || !task->split_axes) {
        return !spans_fit(mem, *work);
    }
    cwi_work all = *work;
    all.items = cwi_task_range(task);
    for (size_t i = 0; i < CWI_SAMPLE_PIECES; i++) {
        if (!spans_fit(mem, cwi_work_sample(&all, i))) {
            return true;
        }
    }
    return !spans_fit(mem, cwi_work_sample(work, 0));
}

static size_t common_multiple(size_t a, size_t b)
{
    size_t divisor = a;
    for (size_t rest = b; rest;) {
        size_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return a / CWI_MAX(divisor, 1) * b;
}

/* The fewest elements that are a whole number of what the kernel's pointer points to. */
static size_t grain_of(const cwi_work *work, const cwi_access *access)
{
    size_t pointee = work->task->kernel->facts->parameters[access->position].bytes;
    size_t element = cwi_access_data(work->body, access)->element_bytes;
    return common_multiple(CWI_MAX(pointee, 1), element) / element;
}

cwi_packing_obstacle cwi_find_packing_obstacle(const cwi_work *work, const cwi_access *access)
{
    const cw_box *whole = &cwi_access_data(work->body, access)->whole;
    if (access->position >= CWI_MOST_PACKABLE ||
        !(work->task->kernel->facts->packable >> access->position & 1)) {
        return CWI_POINTER_ESCAPES;
    }
    if (cwi_slot_window(work->body, cwi_access_slot(work->body, access))) {
        return CWI_IS_VIEW;
    }
    if (cwi_mode_reduces(access->mode)) {
        return CWI_IS_REDUCED;
    }
    return whole->rank > 1 && whole->extent[0] % grain_of(work, access) ? CWI_STRADDLES_ROWS
                                                                        : CWI_PACKABLE;
}

/* A bit for each axis along which one access reaches well beyond the other; or ALL_AXES if they may
 * lie apart. With one such axis at most, their bounds spare no more than a stencil's corners. */
static unsigned uneven_axes(const cwi_work *work, const cwi_access *a, const cwi_access *b)
{
    cwi_pattern one = cwi_access_pattern(work->body, a);
    cwi_pattern other = cwi_access_pattern(work->body, b);
    unsigned axes = one.is_flat || other.is_flat ? ALL_AXES : 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        const cwi_reach *own = &one.axes[axis];
        const cwi_reach *its = &other.axes[axis];
        bool move_alike =
            own->scale == its->scale && own->divisor == its->divisor &&
            (!own->scale || (own->follows == its->follows && own->by_group == its->by_group));
        int64_t gap = CWI_MAX(own->low, its->low) - CWI_MIN(own->high, its->high);
        int64_t excess = CWI_MAX(llabs(own->low - its->low), llabs(own->high - its->high));
        if (own->wraps || its->wraps || !move_alike || gap / own->divisor > NEAR) {
            return ALL_AXES;
        }
        axes |= excess / own->divisor > NEAR ? 1U << axis : 0;
    }
    return axes;
}

/* Pushes the need's boxes on the stack. The caller pops them. */
static cwi_load load_of(cwi_mem *mem, const cwi_needs *needs, const cwi_need *need)
{
    size_t first = mem->boxes.count;
    for (size_t i = 0; i < needs->touches.count; i++) {
        const cwi_touch *touch = &needs->touches.items[i];
        for (size_t box = 0; touch->need == need - needs->list.items && box < touch->count; box++) {
            cwi_stream_got(mem->stream, CWI_PUSH(mem->boxes, touch->boxes[box]));
        }
    }
    size_t count = mem->boxes.count - first;
    return (cwi_load){&need->state->data->whole, count ? &mem->boxes.items[first] : NULL, count,
                      need->grain, need->most_cells};
}

/* The cells are the same for all pieces of the task, as a kernel is built for them. */
static void find_room(const cwi_work *work, cwi_need *need, uint32_t use)
{
    const cwi_access *accesses = cwi_task_accesses(work->body, work->task);
    const cwi_access *first = NULL;
    unsigned uneven = 0;
    need->grain = 1;
    for (const cwi_access *at = accesses; at < accesses + work->task->access_count; at++) {
        if (at->use != use || cwi_access_slot(work->body, at)->image_rank) {
            continue;
        }
        if (cwi_find_packing_obstacle(work, at) != CWI_PACKABLE) {
            return;
        }
        need->grain = common_multiple(need->grain, grain_of(work, at));
        first = first ? first : at;
        uneven |= uneven_axes(work, first, at);
    }
    need->most_cells = uneven & (uneven - 1) ? CWI_MAX_CELLS : 1;
}

/* A kernel is given rows, slices and pitches in 32 bits. */
static bool is_modest(const cwi_layout *layout, size_t element_bytes)
{
    bool fits = layout->size[1] <= UINT32_MAX && layout->size[2] <= UINT32_MAX;
    for (const cwi_layout_cell *at = layout->cells; at < layout->cells + layout->count; at++) {
        fits &= at->box.extent[1] == 1 || at->row_pitch <= UINT32_MAX / element_bytes;
        fits &= at->box.extent[2] == 1 || at->slice_pitch <= UINT32_MAX / element_bytes;
    }
    return fits;
}

/* Boxes that leave no gap are a span, which needs no mapping. */
static void lay_out(cwi_mem *mem, const cwi_needs *needs, cwi_need *need, cwi_layout *layout)
{
    const cw_data *data = need->state->data;
    cwi_load load = load_of(mem, needs, need);
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < load.count; i++) {
        first = CWI_MIN(first, cwi_box_first(&load.boxes[i], data->whole.extent));
    }
    if (load.count) {
        cwi_pack(&load, layout);
        bool pays = layout->elements < need->past - first && is_modest(layout, data->element_bytes);
        need->layout = pays ? layout : NULL;
    }
    mem->boxes.count -= load.count;
}

void cwi_pack_needs(cwi_mem *mem, const cwi_work *work, cwi_needs *needs)
{
    if (!(work->task->kernel->facts->sliceable & cwi_device_bit(work->lane)) ||
        !cwi_stream_got(mem->stream, CWI_RESERVE(needs->layouts, needs->list.count))) {
        return;
    }
    for (size_t i = 0; i < needs->touches.count; i++) {
        uint32_t index = needs->touches.items[i].need;
        cwi_need *need = index == CWI_NONE ? NULL : &needs->list.items[index];
        if (!need || need->grain || need->on_host || need->image) {
            continue;
        }
        find_room(work, need, cwi_task_accesses(work->body, work->task)[i].use);
        if (need->most_cells) {
            lay_out(mem, needs, need, &needs->layouts.items[index]);
        }
    }
}

bool cwi_select_cells(cwi_mem *mem, const cwi_needs *needs, const cwi_need *need,
                      const cwi_replica *replica, cwi_layout *selected)
{
    if (!need->most_cells) {
        return false;
    }
    cwi_load load = load_of(mem, needs, need);
    bool serves = cwi_layout_select(replica->layout, &load, selected);
    mem->boxes.count -= load.count;
    return serves;
}
