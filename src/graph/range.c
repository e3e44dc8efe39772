/* Checks a launch's range and settles its work-group size. */
#include "graph/draft.h"

enum { LARGEST_GROUP = 1 << 20 };

static size_t largest_divisor(size_t number, size_t limit)
{
    size_t divisor = CWI_MAX(CWI_MIN(limit, number), 1);
    while (number % divisor != 0) {
        divisor--;
    }
    return divisor;
}

/* A kernel that can observe its work-group size must get the same one however it is split and
 * wherever it runs, so the choice is not left to the driver. */
static void choose_local(cwi_draft *draft)
{
    cwi_task *task = draft->task;
    const cwi_kernel_facts *facts = task->kernel->facts;
    const cw_device *devices = draft->graph->devices;
    size_t room = 256;
    while (room > 16 && task->range[0] * task->range[1] * task->range[2] / room < 16) {
        room /= 2;
    }
    for (cwi_device_set set = facts->devices; set; set &= set - 1) {
        room = CWI_MIN(room, facts->max_work_group[cwi_lowest_device(set)]);
    }
    for (size_t axis = 0; axis < 3; axis++) {
        size_t limit = axis + 1 < task->rank ? CWI_MIN(room, 32) : room;
        for (cwi_device_set set = facts->devices; set; set &= set - 1) {
            limit = CWI_MIN(limit, devices[cwi_lowest_device(set)].max_work_items[axis]);
        }
        task->local[axis] = (uint32_t)largest_divisor(task->range[axis], limit);
        room /= task->local[axis];
    }
}

static bool read_local(cwi_draft *draft, const cw_task_params *params, cw_box *local)
{
    const size_t *required = draft->task->kernel->facts->required_local;
    if (params->local.rank == 0) {
        *local = (cw_box){draft->task->rank, {0}, {required[0], required[1], required[2]}};
        return true;
    }
    if (!cwi_box_of_size(params->local, local) || local->rank != draft->task->rank) {
        return cwi_reject(draft, "the work-group size has %zu dimensions but the range has %u",
                          local->rank, draft->task->rank);
    }
    if (cwi_box_volume(local) == 0 || !cwi_box_is_countable(local, CWI_MAX_SIZE / LARGEST_GROUP)) {
        return cwi_reject(draft, "the work-group size %s is empty or exceeds every device's limit",
                          cwi_extent_phrase(local->rank, local->extent).text);
    }
    if (required[0] && memcmp(required, local->extent, sizeof local->extent) != 0) {
        return cwi_reject(draft, "the work-group size is %s, but the kernel requires %s",
                          cwi_extent_phrase(local->rank, local->extent).text,
                          cwi_extent_phrase(3, required).text);
    }
    return true;
}

static bool apply_local(cwi_draft *draft, const cw_box *local, bool round_up)
{
    cwi_task *task = draft->task;
    for (size_t axis = 0; axis < 3; axis++) {
        size_t excess = task->range[axis] % local->extent[axis];
        if (excess && (!round_up || axis >= task->rank)) {
            return cwi_reject(
                draft,
                "the work-group size %s does not divide the range %s; choose one that "
                "does, or set round_up if the kernel checks its bounds",
                cwi_extent_phrase(CWI_MAX(task->rank, axis + 1), local->extent).text,
                cwi_extent_phrase(task->rank, task->range).text);
        }
        task->range[axis] += excess ? local->extent[axis] - excess : 0;
        task->local[axis] = (uint32_t)local->extent[axis];
    }
    return true;
}

static bool take_offset(cwi_draft *draft, cw_size offset)
{
    cwi_task *task = draft->task;
    if (offset.rank == 0) {
        return true;
    }
    if (offset.rank != task->rank) {
        return cwi_reject(draft, "the offset has %zu dimensions but the range has %u", offset.rank,
                          task->rank);
    }
    const size_t origin[3] = {offset.x, offset.rank > 1 ? offset.y : 0,
                              offset.rank > 2 ? offset.z : 0};
    if (CWI_MAX(origin[0], CWI_MAX(origin[1], origin[2])) > CWI_MAX_SIZE) {
        return cwi_reject(draft, "the offset is too large; the limit is %zu", CWI_MAX_SIZE);
    }
    if (!cwi_draft_reserve(draft, sizeof origin, &task->origin)) {
        return false;
    }
    memcpy(&draft->body->bytes.items[task->origin], origin, sizeof origin);
    return true;
}

bool cwi_draft_range(cwi_draft *draft, const cw_task_params *params)
{
    cwi_task *task = draft->task;
    cw_box range;
    if (!cwi_box_of_size(params->range, &range)) {
        return cwi_reject(draft, "it needs a range of 1 to 3 dimensions");
    }
    if (!cwi_box_is_countable(&range, 1)) {
        return cwi_reject(draft, "the range %s is too large; the limit is %zu work-items",
                          cwi_extent_phrase(range.rank, range.extent).text, CWI_MAX_SIZE);
    }
    draft->asked = range;
    task->rank = (uint8_t)range.rank;
    memcpy(task->range, range.extent, sizeof task->range);

    cw_box local;
    if (!take_offset(draft, params->offset) || !read_local(draft, params, &local)) {
        return false;
    }
    draft->has_local = local.extent[0] != 0;
    if (draft->has_local) {
        return apply_local(draft, &local, params->round_up);
    }
    if (params->round_up) {
        return cwi_reject(draft, "round_up needs a work-group size to round to; give `local`");
    }
    if (task->kernel->facts->observes_groups) {
        choose_local(draft);
    }
    return true;
}
