/* Where a launch may be cut, and how little memory its pieces can get by with. */
#include "sched/parts/cut.h"

#include <math.h>
#include <stdlib.h>

size_t cwi_cut_unit(const cwi_task *task, unsigned axis)
{
    return CWI_MAX(task->local[axis], 1);
}

/* A driver that chooses the work-group size can only choose divisors of a part. */
size_t cwi_cut_granule(const cwi_task *task, unsigned axis, size_t extent, size_t parts)
{
    if (task->local[axis]) {
        return task->local[axis];
    }
    size_t granule = axis == 0 ? 1024 : 16;
    while (granule > 1 && extent / granule < 16 * parts) {
        granule /= 2;
    }
    return granule;
}

/* The bytes that a cut along the launch's axis divides; in full where the slices are contiguous. */
static double bytes_divided(const cwi_body *body, const cwi_task *task, unsigned axis)
{
    const cwi_access *accesses = cwi_task_accesses(body, task);
    double bytes = 1;
    for (size_t i = 0; i < task->access_count; i++) {
        const cw_data *data = cwi_access_data(body, &accesses[i]);
        double weight = accesses[i].is_between && axis == 0;
        for (size_t along = 0; accesses[i].pattern != CWI_NONE && along < data->whole.rank;
             along++) {
            const cwi_pattern *pattern = &body->patterns.items[accesses[i].pattern];
            if (pattern->axes[along].scale && pattern->axes[along].follows == axis) {
                weight = along + 1 == data->whole.rank || pattern->is_flat
                             ? 1
                             : 0.125 * (double)(along + 1);
            }
        }
        bytes += weight * (double)(cwi_box_volume(&accesses[i].box) * data->element_bytes);
    }
    return bytes;
}

bool cwi_cut_axis(const cwi_body *body, const cwi_task *task, const cw_box *items, size_t parts,
                  unsigned *axis)
{
    double best = 0;
    size_t most_parts = 2;
    for (unsigned next = 0; next < task->rank; next++) {
        size_t possible = CWI_MIN(items->extent[next] / cwi_cut_unit(task, next), parts);
        if (!(task->split_axes & (1U << next)) || possible < most_parts) {
            continue;
        }
        double bytes = task->split_axes == 1U << next ? 1 : bytes_divided(body, task, next);
        if (possible > most_parts || bytes >= best) {
            best = bytes;
            most_parts = possible;
            *axis = next;
        }
    }
    return best > 0;
}

size_t cwi_forced_count(const cwi_body *body, const cwi_task *task)
{
    cw_box range = cwi_task_range(task);
    unsigned axis = 0;
    if (task->split < 2 || !cwi_cut_axis(body, task, &range, task->split, &axis)) {
        return 1;
    }
    return CWI_MIN(task->split, range.extent[axis] / cwi_cut_unit(task, axis));
}

cw_box cwi_forced_items(const cwi_body *body, const cwi_task *task, size_t index)
{
    cw_box items = cwi_task_range(task);
    size_t count = cwi_forced_count(body, task);
    unsigned axis = 0;
    if (count > 1 && cwi_cut_axis(body, task, &items, task->split, &axis)) {
        size_t extent = items.extent[axis];
        size_t granule = cwi_cut_granule(task, axis, extent, count);
        size_t each = extent / granule / count;
        size_t extra = extent / granule % count;
        items.origin[axis] = (index * each + CWI_MIN(index, extra)) * granule;
        items.extent[axis] =
            index + 1 == count ? extent - items.origin[axis] : (each + (index < extra)) * granule;
    }
    return items;
}

size_t cwi_least_bytes(cwi_mem *mem, const cwi_work *work, size_t *largest)
{
    if (work->task->split != CW_SPLIT_AUTO || !work->task->split_axes) {
        return cwi_work_bytes(mem, work, largest);
    }
    size_t most = 0;
    *largest = 0;
    cwi_work all = *work;
    all.holding = cwi_work_packs(mem, work) ? CWI_PACKED : work->holding;
    for (size_t index = 0; index < CWI_SAMPLE_PIECES; index++) {
        cwi_work piece = cwi_work_sample(&all, index);
        size_t allocation = 0;
        size_t bytes = cwi_work_bytes(mem, &piece, &allocation);
        most = CWI_MAX(most, bytes);
        *largest = CWI_MAX(*largest, allocation);
    }
    return most;
}

cwi_work cwi_hardest_piece(cwi_mem *mem, const cwi_work *work)
{
    size_t largest = 0;
    size_t most = cwi_least_bytes(mem, work, &largest);
    cwi_work piece = cwi_work_sample(work, 0);
    for (size_t i = 1; i < CWI_SAMPLE_PIECES && cwi_work_bytes(mem, &piece, &largest) < most; i++) {
        piece = cwi_work_sample(work, i);
    }
    return piece;
}

/* Doubles the tile along the axis where that costs least, so that what many of its work-items share
 * is fetched seldom. Long rows are copied faster, and are worth a little more. */
cw_box cwi_first_tile(cwi_mem *mem, const cwi_work *work, size_t target)
{
    cwi_work tile = cwi_work_sample(work, 0);
    for (;;) {
        cw_box best = tile.items;
        size_t least = SIZE_MAX;
        for (unsigned axis = 0; axis < work->task->rank; axis++) {
            cwi_work doubled = tile;
            size_t *extent = &doubled.items.extent[axis];
            if (*extent == work->items.extent[axis]) {
                continue;
            }
            *extent = CWI_MIN(2 * *extent, work->items.extent[axis]);
            size_t bytes = cwi_work_bytes(mem, &doubled, NULL);
            if (bytes <= target && bytes < least - least / 8) {
                least = bytes;
                best = doubled.items;
            }
        }
        if (least == SIZE_MAX) {
            return best;
        }
        tile.items = best;
    }
}

/* The elements that one data's regions reach over, if they move together; else all of them. */
static double widest_span(const cwi_work *piece, const cwi_access *first)
{
    const cwi_access *past =
        cwi_task_accesses(piece->body, piece->task) + piece->task->access_count;
    const cw_box *whole = &cwi_access_data(piece->body, first)->whole;
    cwi_pattern all = cwi_access_pattern(piece->body, first);
    bool moves_alike = true;
    for (const cwi_access *at = first; at < past; at++) {
        cwi_pattern own = cwi_access_pattern(piece->body, at);
        for (size_t axis = 0; at->use == first->use && cwi_box_volume(&at->box) && axis < 3;
             axis++) {
            cwi_reach *a = &all.axes[axis];
            const cwi_reach *b = &own.axes[axis];
            moves_alike &= own.is_flat == all.is_flat && !b->wraps && a->scale == b->scale &&
                           a->divisor == b->divisor &&
                           (!a->scale || (a->follows == b->follows && a->by_group == b->by_group));
            a->low = CWI_MIN(a->low, b->low);
            a->high = CWI_MAX(a->high, b->high);
        }
    }
    double span = 1;
    double pitch = 1;
    for (size_t axis = 0; axis < (all.is_flat ? 1 : 3); pitch *= (double)whole->extent[axis++]) {
        const cwi_reach *reach = &all.axes[axis];
        size_t ids = reach->scale
                         ? piece->items.extent[reach->follows] /
                               (reach->by_group ? cwi_cut_unit(piece->task, reach->follows) : 1)
                         : 1;
        double reached = fabs((double)reach->scale) * (double)(ids - 1) + (double)reach->high -
                         (double)reach->low;
        span += pitch * ceil(reached / (double)CWI_MAX(reach->divisor, 1));
    }
    return moves_alike ? fmin(span, (double)cwi_box_volume(whole)) : (double)cwi_box_volume(whole);
}

size_t cwi_most_piece_bytes(cwi_mem *mem, const cwi_work *work)
{
    const cwi_access *accesses = cwi_task_accesses(work->body, work->task);
    cwi_work piece = cwi_work_sample(work, 0);
    double bytes = 0;
    for (size_t i = 0; i < work->task->access_count; i++) {
        const cw_data *data = cwi_access_data(work->body, &accesses[i]);
        bool is_first = cwi_box_volume(&accesses[i].box) &&
                        !cwi_works_in_place(cwi_mem_device(mem, work->lane), data);
        for (size_t j = 0; is_first && j < i; j++) {
            is_first = accesses[j].use != accesses[i].use || !cwi_box_volume(&accesses[j].box);
        }
        double alignment = (double)(SIZE_MAX - cwi_slice_start(data, SIZE_MAX));
        bytes += is_first
                     ? (widest_span(&piece, &accesses[i]) + alignment) * (double)data->element_bytes
                     : 0;
    }
    return (size_t)bytes;
}

bool cwi_work_fits(cwi_mem *mem, const cwi_work *work)
{
    const cw_device_info *info = &cwi_mem_device(mem, work->lane)->info;
    size_t largest = 0;
    return cwi_work_bytes(mem, work, NULL) <= info->budget_bytes ||
           (cwi_least_bytes(mem, work, &largest) <= info->budget_bytes &&
            largest <= info->max_allocation_bytes);
}

/* Starts the build if need be. */
static bool has_packed_variant(cwi_mem *mem, const cwi_work *work)
{
    cwi_backend *backend = mem->stream->backend;
    if (!backend->functions->variant) {
        return true;
    }
    cwi_work piece = cwi_work_sample(work, 0);
    cwi_launch_arg *args = cwi_packed_arguments(mem, work);
    cwi_launch launch = {.args = args, .arg_count = work->task->slot_count};
    cwi_describe_launch(&piece, &launch);
    bool is_ready =
        args &&
        backend->functions->variant(backend, work->lane, &launch, true, CWI_VARIANT_START).state ==
            CWI_VARIANT_READY;
    free(args);
    return is_ready;
}

/* A compiler may yet reject the variant for packed parts. So where some device can do without it,
 * the others count only once it is built. */
cwi_device_set cwi_fitting_devices(cwi_mem *mem, cwi_work work, cwi_device_set among,
                                   cwi_device_set roomy)
{
    cwi_device_set fitting = among & roomy;
    cwi_device_set packing = 0;
    for (cwi_device_set set = among & ~roomy; set; set &= set - 1) {
        work.lane = cwi_lowest_device(set);
        if (cwi_work_fits(mem, &work)) {
            *(cwi_work_packs(mem, &work) ? &packing : &fitting) |= cwi_device_bit(work.lane);
        }
    }
    for (cwi_device_set set = fitting ? packing : 0; set; set &= set - 1) {
        work.lane = cwi_lowest_device(set);
        packing &= has_packed_variant(mem, &work) ? ~(cwi_device_set)0 : ~cwi_device_bit(work.lane);
    }
    return fitting | packing;
}
