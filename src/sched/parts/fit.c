/* Makes a part fit: cuts it into pieces that go through its device in turn, or moves it to another.
 */
#include "sched/parts/internal.h"
#include "sched/parts/misfit.h"

/* So many pieces are in a device's memory at once, on their way up, running or on their way down.
 */
enum { PIECES_IN_MEMORY = 6 };

/* Tiles grow by doubling, and so mostly stay well below their share. */
enum { TILES_IN_MEMORY = 3 };

/* Cuts a pending part in two at `extent` along the axis, and returns the second, or NULL. */
static cwi_part *cut_part(cwi_parts *parts, cwi_part *part, unsigned axis, size_t extent)
{
    cwi_part *rest = cwi_part_create(parts, part->run, part->task, part->lane, part->items);
    if (!rest) {
        return NULL;
    }
    cwi_comparison_release(part->comparison);
    part->comparison = NULL;
    *rest = *part;
    rest->items.origin[axis] += extent;
    rest->items.extent[axis] -= extent;
    rest->seconds *= (double)rest->items.extent[axis] / (double)part->items.extent[axis];
    part->items.extent[axis] = extent;
    part->seconds -= rest->seconds;
    parts->lanes[part->lane].pending_seconds -= rest->seconds;
    cwi_lane_add_pending(parts, rest, part);
    if (part->reduction) {
        cwi_reduction_join(part->reduction, rest, part->share);
    }
    if (part->tiles) {
        cwi_tiles_join(part->tiles, rest);
    }
    cwi_task_add_part(part->run, part->task);
    return rest;
}

static size_t bytes_up_to(cwi_parts *parts, cwi_work work, unsigned axis, size_t extent)
{
    work.items.extent[axis] = extent;
    return cwi_work_bytes(parts->mem, &work, NULL);
}

/* The most work-items along the axis that take at most `target` bytes; at least one unit. */
static size_t longest_piece(cwi_parts *parts, const cwi_work *work, unsigned axis, size_t target)
{
    size_t unit = cwi_cut_unit(work->task, axis);
    size_t low = 1;
    size_t high = work->items.extent[axis] / unit;
    while (low < high) {
        size_t middle = high - (high - low) / 2;
        if (bytes_up_to(parts, *work, axis, middle * unit) <= target) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    size_t extent = low * unit;
    size_t granule = cwi_cut_granule(work->task, axis, extent, 1);
    return extent == work->items.extent[axis] ? extent : extent / granule * granule;
}

bool cwi_part_prefers_cache(const cwi_parts *parts, const cwi_part *part)
{
    const cwi_body *body = part->run->body;
    const cwi_task *task = cwi_run_task(part->run, part->task);
    bool has_file = false;
    for (size_t i = 0; i < task->access_count; i++) {
        has_file |= cwi_access_data(body, &cwi_task_accesses(body, task)[i])->in_file;
    }
    return has_file && !part->tiles && parts->lanes[part->lane].device->info.zero_copy;
}

/* A packed part can be thin along any axis. Its tiles come in the order of their work-items. */
static void cut_tile(cwi_parts *parts, cwi_part *part, const cwi_work *work, size_t limit)
{
    size_t bytes = cwi_work_bytes(parts->mem, work, NULL);
    if (bytes <= limit && !part->is_remainder) {
        return;
    }
    cwi_work smallest = cwi_work_sample(work, 0);
    size_t least = CWI_MIN(cwi_work_bytes(parts->mem, &smallest, NULL), limit);
    size_t room = cwi_part_prefers_cache(parts, part) ? CWI_MIN(limit - least, CWI_CACHED_BYTES)
                                                      : limit - least;
    cw_box tile = cwi_first_tile(parts->mem, work, least + room / TILES_IN_MEMORY);
    part->is_remainder = false;
    for (unsigned axis = work->task->rank; axis-- > 0;) {
        cwi_part *rest = tile.extent[axis] < part->items.extent[axis]
                             ? cut_part(parts, part, axis, tile.extent[axis])
                             : NULL;
        if (rest) {
            rest->is_remainder = true;
        }
    }
    part->writes_back = true;
}

void cwi_part_fit(cwi_parts *parts, cwi_part *part)
{
    const cw_device_info *info = &parts->lanes[part->lane].device->info;
    size_t limit = part->most_bytes ? part->most_bytes : info->budget_bytes;
    cwi_work work = cwi_part_work(part);
    if (cwi_work_packs(parts->mem, &work)) {
        work.holding = CWI_PACKED;
        cut_tile(parts, part, &work, limit);
        return;
    }
    work.holding = CWI_IN_SPANS;
    unsigned axis = 0;
    while (work.task->split == CW_SPLIT_AUTO &&
           cwi_cut_axis(work.body, work.task, &work.items, 2, &axis)) {
        size_t largest = 0;
        size_t bytes = cwi_work_bytes(parts->mem, &work, &largest);
        if (bytes <= limit && largest <= info->max_allocation_bytes && !part->is_remainder) {
            return;
        }
        size_t least = bytes_up_to(parts, work, axis, cwi_cut_unit(work.task, axis));
        size_t target = least < limit ? least + (limit - least) / PIECES_IN_MEMORY : limit;
        bool prefers_cache = cwi_part_prefers_cache(parts, part);
        if (prefers_cache) {
            target = CWI_MIN(target, least + CWI_CACHED_BYTES / PIECES_IN_MEMORY);
        }
        size_t extent = longest_piece(parts, &work, axis, target);
        part->is_remainder = false;
        part->writes_back = false;
        cwi_part *rest =
            extent < work.items.extent[axis] ? cut_part(parts, part, axis, extent) : NULL;
        if (!rest) {
            return;
        }
        rest->is_remainder = true;
        part->writes_back = bytes > limit || prefers_cache;
        work.items = part->items;
    }
}

static bool shrink(cwi_parts *parts, cwi_part *part, const cwi_work *work)
{
    size_t largest = 0;
    size_t bytes = cwi_work_bytes(parts->mem, work, &largest);
    size_t least = cwi_least_bytes(parts->mem, work, &largest);
    size_t most = CWI_MAX(bytes / 2, least);
    most = CWI_MIN(most, parts->lanes[part->lane].device->info.budget_bytes);
    if (least >= bytes || least > most || (part->most_bytes && most >= part->most_bytes)) {
        return false;
    }
    part->most_bytes = most;
    return true;
}

static void give_up(cwi_parts *parts, cwi_part *part, const cwi_work *work)
{
    const cwi_lane *lane = &parts->lanes[part->lane];
    cwi_phrase task = cwi_task_phrase(work->body, work->task);
    if (lane->loss.status != CW_OK) {
        cwi_run_fail(parts->runs, part->run, part->task + 1, CW_ERROR_DEVICE_LOST,
                     "%s has no device left to run on: %s", task.text, cwi_error_text(&lane->loss));
    } else if (!work->task->rows && !cwi_work_fits(parts->mem, work)) {
        /* Admission has only looked at some of its pieces. */
        cwi_error error = {0};
        cwi_refuse_size(parts->mem, *work, cwi_device_bit(part->lane), &error);
        cwi_run_stop(parts->runs, part->run, error, part->task + 1);
    } else {
        size_t largest = 0;
        size_t bytes = cwi_work_bytes(parts->mem, work, &largest);
        cwi_run_fail(parts->runs, part->run, part->task + 1, CW_ERROR_TOO_LARGE,
                     "%s does not fit on any device: %s could not give it %s, even with all else "
                     "evicted; free some of the device's memory, or %s",
                     task.text, lane->device->info.name, cwi_bytes_phrase(bytes).text,
                     work->task->rows ? "give its work-groups fewer or shorter rows"
                                      : "let the task be split further");
    }
    cwi_part_destroy(parts, part);
}

bool cwi_part_reroute(cwi_parts *parts, cwi_part *part)
{
    cwi_work work = cwi_part_work(part);
    if ((parts->alive & cwi_device_bit(part->lane)) && shrink(parts, part, &work)) {
        return false;
    }
    cwi_lane_remove_pending(parts, part);
    if (!cwi_task_needs_device(work.task)) {
        part->lane = CWI_HOST;
        return true;
    }
    part->excluded |= cwi_device_bit(part->lane);
    cwi_device_set others = cwi_allowed_devices(parts, part->run, work.task) & ~part->excluded;
    others = cwi_fitting_devices(parts->mem, work, others, part->run->roomy);
    if (!others) {
        give_up(parts, part, &work);
        return false;
    }
    part->lane = cwi_lowest_device(others);
    for (; others; others &= others - 1) {
        if (cwi_lane_free_at(parts, cwi_lowest_device(others)) <
            cwi_lane_free_at(parts, part->lane)) {
            part->lane = cwi_lowest_device(others);
        }
    }
    part->most_bytes = 0;
    part->reason = "its first device was lost or full";
    cwi_lane_add_pending(parts, part, NULL);
    return false;
}

const cw_run *cwi_lane_remainder(const cwi_parts *parts, unsigned victim, unsigned thief,
                                 cwi_work *work)
{
    const cwi_part *part = CWI_MEMBER(parts->lanes[victim].pending.last, cwi_part, link);
    if (!part || !part->is_remainder || (part->excluded & cwi_device_bit(thief)) ||
        parts->lanes[thief].guesses) {
        return NULL;
    }
    *work = cwi_part_work(part);
    return part->run;
}

bool cwi_lane_hand_over(cwi_parts *parts, unsigned victim, unsigned axis, size_t kept,
                        const cwi_assignment *assignment)
{
    cwi_part *rest =
        cut_part(parts, CWI_MEMBER(parts->lanes[victim].pending.last, cwi_part, link), axis, kept);
    if (rest) {
        cwi_lane_remove_pending(parts, rest);
        rest->lane = assignment->device;
        rest->seconds = assignment->seconds;
        rest->reason = assignment->reason;
        rest->is_remainder = false;
        rest->most_bytes = 0;
        cwi_lane_add_pending(parts, rest, NULL);
    }
    return rest != NULL;
}
