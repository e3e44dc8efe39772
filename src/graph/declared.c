/* Checks a region that the user has declared, and records it as an access. */
#include "graph/draft.h"

enum { AXIS_BITS = 0x0f, KNOWN_BITS = AXIS_BITS | CW_BACKWARD | CW_HALO_BEFORE | CW_HALO_AFTER };

static const char axis_names[] = "xyz";

/* One region on its way. */
typedef struct declaration {
    const cw_data *data;
    cwi_access access;
    cwi_pattern pattern;
    unsigned followed; /* the launch's axes */
} declaration;

static bool check_fixed(cwi_draft *draft, const declaration *job, const cw_axis *axis, size_t along)
{
    const cw_data *data = job->data;
    size_t size = (size_t)(job->pattern.axes[along].most + 1);
    if (axis->offset < 0 || (size_t)axis->offset > size ||
        axis->count > size - (size_t)axis->offset) {
        return cwi_reject(draft,
                          "%zu elements from %lld along %c lie outside \"%s\", whose size is %s; "
                          "positions count from 0, and the end of a range is excluded",
                          axis->count, (long long)axis->offset, axis_names[along], data->name,
                          cwi_extent_phrase(data->whole.rank, data->whole.extent).text);
    }
    return true;
}

static bool check_following(cwi_draft *draft, const cw_axis *axis, cw_mode mode)
{
    const cwi_task *task = draft->task;
    unsigned follows =
        axis->follows & ~(unsigned)KNOWN_BITS ? AXIS_BITS : axis->follows & AXIS_BITS;
    if (task->kind != CWI_TASK_KERNEL) {
        return cwi_reject(draft, "only a kernel's regions can follow a launch; give a fixed box");
    }
    if (follows >= task->rank) {
        return cwi_reject(draft, "its region follows %c, but the range has only %u dimension%s",
                          follows < 3 ? axis_names[follows] : '?', task->rank,
                          task->rank == 1 ? "" : "s");
    }
    if (axis->kind == CW_AXIS_GROUP && !draft->has_local) {
        return cwi_reject(draft, "its region follows work-groups, so the task needs `local`");
    }
    bool is_one_sided = axis->follows & (CW_HALO_BEFORE | CW_HALO_AFTER);
    if (axis->halo && mode != CW_READ && (mode == CW_WRITE || !is_one_sided)) {
        return cwi_reject(draft, "only a read can have a halo; declare what else is read through "
                                 "this pointer as further reads");
    }
    const int64_t limit = (int64_t)1 << 60;
    size_t ids = cwi_task_origin(draft->body, task, follows) + task->range[follows];
    size_t reach = 0;
    if (axis->count == 0 || __builtin_mul_overflow(axis->count, ids + 1, &reach) ||
        reach > (size_t)limit || axis->halo > (size_t)limit || axis->offset > limit ||
        axis->offset < -limit) {
        return cwi_reject(draft, "its region has a scale of 0, or a scale, offset or halo so large "
                                 "that it overflows");
    }
    return true;
}

/* The ids of work-groups start at 0, whatever the global work offset is. */
static void follow(const cwi_draft *draft, const cw_axis *axis, bool wraps, cwi_reach *reach)
{
    unsigned sides = axis->follows & (CW_HALO_BEFORE | CW_HALO_AFTER);
    reach->follows = axis->follows & AXIS_BITS;
    reach->by_group = axis->kind == CW_AXIS_GROUP;
    reach->wraps = wraps && reach->most >= 0;
    reach->scale = axis->follows & CW_BACKWARD ? -(int64_t)axis->count : (int64_t)axis->count;
    size_t origin = reach->by_group ? 0 : cwi_task_origin(draft->body, draft->task, reach->follows);
    int64_t first = axis->offset + reach->scale * (int64_t)origin;
    reach->low = first - (sides == CW_HALO_AFTER ? 0 : (int64_t)axis->halo);
    reach->high =
        first + (int64_t)axis->count - 1 + (sides == CW_HALO_BEFORE ? 0 : (int64_t)axis->halo);
}

static bool read_axis(cwi_draft *draft, declaration *job, const cw_region *region, size_t along)
{
    const cw_axis *axis = &region->axes[along];
    cwi_reach *reach = &job->pattern.axes[along];
    if ((unsigned)axis->kind > CW_AXIS_GROUP) {
        return cwi_reject(draft, "its region has an axis of no known kind");
    }
    if (axis->kind == CW_AXIS_FIXED) {
        if (!check_fixed(draft, job, axis, along)) {
            return false;
        }
        *reach = cwi_fixed_reach(axis->offset, axis->offset + (int64_t)axis->count - 1);
    } else if (axis->kind != CW_AXIS_ALL) {
        if (!check_following(draft, axis, job->access.mode)) {
            return false;
        }
        follow(draft, axis, region->wrap, reach);
        if (job->access.mode == CW_WRITE && (job->followed & (1U << reach->follows))) {
            return cwi_reject(draft,
                              "a write follows %c twice, so it would not overwrite its whole "
                              "region; declare it as an update",
                              axis_names[reach->follows]);
        }
        job->followed |= 1U << reach->follows;
    }
    return true;
}

static bool read_axes(cwi_draft *draft, declaration *job, const cw_region *region)
{
    const cw_box *whole = &job->data->whole;
    bool is_flat = region->rank == CW_FLAT;
    if (region->rank != 0 && region->rank != whole->rank && !is_flat) {
        return cwi_reject(draft, "its region has %u axes, but \"%s\" has %zu", region->rank,
                          job->data->name, whole->rank);
    }
    const cw_box row = {1, {0}, {cwi_box_volume(whole), 1, 1}};
    job->pattern = cwi_fixed_pattern(is_flat ? &row : whole, draft->task->range);
    job->pattern.is_flat = is_flat && whole->rank > 1;
    for (size_t along = 0; along < (is_flat ? 1 : whole->rank); along++) {
        if (!read_axis(draft, job, region, along)) {
            return false;
        }
    }
    if (job->pattern.is_flat && draft->task->kind != CWI_TASK_KERNEL) {
        return cwi_reject(draft, "only a kernel's regions can be flat; give a fixed box");
    }
    return true;
}

static bool add_pattern(cwi_draft *draft, cwi_access access, const cwi_pattern *pattern)
{
    access.is_box = cwi_pattern_bounds(pattern, cwi_access_grid(draft->body, &access), &access.box);
    return cwi_draft_intern(draft, pattern, &access.pattern) && cwi_draft_append(draft, &access);
}

/* The work-items that rounding has added may or may not write their elements. So that fringe of a
 * write is read too, as one slab for each axis. */
static bool keep_fringe(cwi_draft *draft, declaration *job)
{
    job->access.mode = CW_READ;
    job->access.may_be_blank = true;
    for (size_t along = 0; along < 3; along++) {
        const cwi_reach *reach = &job->pattern.axes[along];
        /* Every work-group has some work-items that were asked for, and so has its one result. */
        bool is_promised = !reach->scale || (reach->by_group && reach->low == reach->high);
        if (is_promised ||
            draft->asked.extent[reach->follows] == draft->task->range[reach->follows]) {
            continue;
        }
        cwi_pattern fringe = job->pattern;
        cw_box bounds;
        fringe.first[reach->follows] = (int64_t)draft->asked.extent[reach->follows];
        cwi_pattern_bounds(&fringe, cwi_access_grid(draft->body, &job->access), &bounds);
        if (cwi_box_volume(&bounds) && !add_pattern(draft, job->access, &fringe)) {
            return false;
        }
    }
    return true;
}

static bool add_following(cwi_draft *draft, declaration *job, const cw_region *region)
{
    const cw_data *data = job->data;
    if (region->rank == 0 && draft->task->rank != data->whole.rank) {
        return cwi_reject(draft,
                          "the range has %u dimensions but \"%s\" has %zu, so they cannot be "
                          "matched axis by axis; spell out the region",
                          draft->task->rank, data->name, data->whole.rank);
    }
    if (region->wrap && job->followed && job->access.mode != CW_READ) {
        return cwi_reject(draft, "only a read can wrap round the edges");
    }
    return add_pattern(draft, job->access, &job->pattern) &&
           (job->access.mode != CW_WRITE || keep_fringe(draft, job));
}

static bool is_whole(const cw_region *region)
{
    return region->rank == 0 && region->axes[0].kind == CW_AXIS_ALL &&
           region->axes[1].kind == CW_AXIS_ALL && region->axes[2].kind == CW_AXIS_ALL;
}

bool cwi_is_bare(const cw_arg *arg)
{
    return arg->mode == CW_AUTO && is_whole(&arg->region) && !arg->read_count && !arg->write_count;
}

bool cwi_draft_access(cwi_draft *draft, cw_data *data, cw_mode mode, const cw_region *region)
{
    declaration job;
    job.data = data;
    job.followed = 0;
    job.access = (cwi_access){
        .box = data->whole,
        .pattern = CWI_NONE,
        .task = draft->index,
        .position = (uint16_t)draft->position,
        .mode = (uint8_t)(mode == CW_UNUSED ? CW_READ : mode),
        .may_be_blank = mode == CW_AUTO,
        .is_box = true,
    };
    if (!cwi_draft_use(draft, data, &job.access.use)) {
        return false;
    }
    if (mode == CW_UNUSED || is_whole(region)) {
        job.access.box.extent[0] = mode == CW_UNUSED ? 0 : job.access.box.extent[0];
        return cwi_draft_append(draft, &job.access);
    }
    if (!read_axes(draft, &job, region)) {
        return false;
    }
    bool is_fixed = !job.followed && !job.pattern.is_flat;
    for (size_t along = 0; is_fixed && along < data->whole.rank; along++) {
        const cwi_reach *reach = &job.pattern.axes[along];
        job.access.box.origin[along] = (size_t)reach->least;
        job.access.box.extent[along] = (size_t)(reach->most - reach->least + 1);
    }
    if (cwi_mode_reduces(mode) && (!is_fixed || !cwi_box_contains(&job.access.box, &data->whole))) {
        return cwi_reject(draft, "a reduction is over the whole array, and takes no region");
    }
    return is_fixed ? cwi_draft_append(draft, &job.access) : add_following(draft, &job, region);
}
