/* Makes a part fit: cuts it into pieces that stream through its device, or moves it to another. */
#include "sched/sched.h"

/* So many pieces are in a device's memory at once, on their way up, running or on their way down.
 */
enum { PIECES_IN_MEMORY = 6 };

cwi_part *cwi_part_cut(cwi_core *core, cwi_part *part, unsigned axis, size_t extent)
{
    cwi_part *rest = cwi_part_create(core, part->run, part->task, part->lane, part->items);
    if (!rest) {
        return NULL;
    }
    *rest = *part;
    rest->items.origin[axis] += extent;
    rest->items.extent[axis] -= extent;
    rest->seconds *= (double)rest->items.extent[axis] / (double)part->items.extent[axis];
    part->items.extent[axis] = extent;
    part->seconds -= rest->seconds;
    core->lanes[part->lane].pending_seconds -= rest->seconds;
    cwi_lane_add_pending(core, rest, part);
    if (part->reduction) {
        cwi_reduction_join(part->reduction, rest, part->share);
    }
    part->run->tasks[part->task].parts++;
    part->run->tasks[part->task].distant++;
    return rest;
}

static size_t bytes_up_to(cwi_core *core, cwi_work work, unsigned axis, size_t extent)
{
    work.items.extent[axis] = extent;
    return cwi_survey(&core->mem, &work, NULL);
}

/* The most work-items along the axis that take at most `target` bytes; at least one unit. */
static size_t longest_piece(cwi_core *core, const cwi_work *work, unsigned axis, size_t target)
{
    size_t unit = cwi_cut_unit(work->task, axis);
    size_t low = 1;
    size_t high = work->items.extent[axis] / unit;
    while (low < high) {
        size_t middle = high - (high - low) / 2;
        if (bytes_up_to(core, *work, axis, middle * unit) <= target) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    size_t extent = low * unit;
    size_t granule = cwi_cut_granule(work->task, axis, extent, 1);
    return extent == work->items.extent[axis] ? extent : extent / granule * granule;
}

void cwi_part_carve(cwi_core *core, cwi_part *part)
{
    const cw_device_info *info = &core->lanes[part->lane].device->info;
    size_t limit = part->most_bytes ? part->most_bytes : info->budget_bytes;
    cwi_work work = cwi_part_work(part);
    unsigned axis = 0;
    while (work.task->split == CW_SPLIT_AUTO &&
           cwi_cut_axis(work.body, work.task, &work.items, 2, &axis)) {
        size_t largest = 0;
        size_t bytes = cwi_survey(&core->mem, &work, &largest);
        if (bytes <= limit && largest <= info->max_allocation_bytes && !part->streams) {
            return;
        }
        size_t least = bytes_up_to(core, work, axis, cwi_cut_unit(work.task, axis));
        size_t target = least < limit ? least + (limit - least) / PIECES_IN_MEMORY : limit;
        size_t extent = longest_piece(core, &work, axis, target);
        part->streams = false;
        part->writes_back = false;
        cwi_part *rest =
            extent < work.items.extent[axis] ? cwi_part_cut(core, part, axis, extent) : NULL;
        if (!rest) {
            return;
        }
        rest->streams = true;
        part->writes_back = bytes > limit;
        work.items = part->items;
    }
}

static bool shrink(cwi_core *core, cwi_part *part, const cwi_work *work)
{
    size_t largest = 0;
    size_t bytes = cwi_survey(&core->mem, work, &largest);
    size_t least = cwi_least_bytes(core, work, &largest);
    size_t most = CWI_MAX(bytes / 2, least);
    most = CWI_MIN(most, core->lanes[part->lane].device->info.budget_bytes);
    if (least >= bytes || least > most || (part->most_bytes && most >= part->most_bytes)) {
        return false;
    }
    part->most_bytes = most;
    return true;
}

static void give_up(cwi_core *core, cwi_part *part, const cwi_work *work)
{
    const cwi_lane *lane = &core->lanes[part->lane];
    cwi_phrase task = cwi_task_phrase(work->body, work->task);
    if (lane->loss.status != CW_OK) {
        cwi_run_fail(core, part->run, part->task + 1, CW_ERROR_DEVICE_LOST,
                     "%s has no device left to run on: %s", task.text, cwi_error_text(&lane->loss));
    } else {
        size_t largest = 0;
        size_t bytes = cwi_survey(&core->mem, work, &largest);
        cwi_run_fail(core, part->run, part->task + 1, CW_ERROR_TOO_LARGE,
                     "%s does not fit on any device: %s could not give it %s, even with all else "
                     "evicted; free some of the device's memory, or let the task be split further",
                     task.text, lane->device->info.name, cwi_bytes_phrase(bytes).text);
    }
    cwi_part_destroy(core, part);
}

void cwi_part_reroute(cwi_core *core, cwi_part *part)
{
    cwi_work work = cwi_part_work(part);
    if ((core->alive & cwi_device_bit(part->lane)) && shrink(core, part, &work)) {
        return;
    }
    cwi_lane_remove_pending(core, part);
    if (work.task->kind > CWI_TASK_LIBRARY) {
        part->lane = CWI_HOST;
        cwi_part_plan(core, part);
        return;
    }
    part->excluded |= cwi_device_bit(part->lane);
    cwi_device_set others = cwi_allowed_devices(core, part->run, work.task) & ~part->excluded;
    others = cwi_fitting_devices(core, work, others, part->run->roomy);
    if (!others) {
        give_up(core, part, &work);
        return;
    }
    part->lane = cwi_lowest_device(others);
    for (; others; others &= others - 1) {
        if (cwi_lane_free_at(core, cwi_lowest_device(others)) <
            cwi_lane_free_at(core, part->lane)) {
            part->lane = cwi_lowest_device(others);
        }
    }
    part->most_bytes = 0;
    part->reason = "its first device was lost or full";
    cwi_lane_add_pending(core, part, NULL);
}
