/* Chooses the work-items with which a task is checked.
 *
 * The whole launch shows unwritten elements and accesses outside the task's regions. But there each
 * work-item's neighbours cover for it, so a missing halo shows only in a thin part that runs alone.
 */
#include "check/probe.h"

enum {
    PARTS_PER_AXIS = 4,
    TWIN_DISTANCE = 64 /* how many tasks back the same launch is looked for */
};

/* Whether work-groups may wait for earlier ones through flags in memory, as a single-pass scan
 * does. A later group would then never end on its own. */
static bool may_wait_along(const cwi_check *check, size_t axis)
{
    const cwi_access *accesses = cwi_task_accesses(check->body, check->task);
    for (size_t i = 0; i < check->task->access_count; i++) {
        const cwi_access *flags = &accesses[i];
        if ((flags->mode != CW_UPDATE && flags->mode != CW_AUTO) ||
            cwi_access_data(check->body, flags)->type >= CW_F16) {
            continue;
        }
        for (size_t j = 0; j < check->task->access_count; j++) {
            if (accesses[j].use == flags->use &&
                !cwi_access_follows(check->body, &accesses[j], axis)) {
                return true;
            }
        }
    }
    return false;
}

static bool is_followed(const cwi_check *check, size_t axis)
{
    const cwi_access *accesses = cwi_task_accesses(check->body, check->task);
    for (size_t i = 0; i < check->task->access_count; i++) {
        if (cwi_access_follows(check->body, &accesses[i], axis)) {
            return true;
        }
    }
    return false;
}

/* Parts one work-group thick: both edges, and an odd and an even one inside, which move from task
 * to task. Returns how many it added. */
static size_t choose_parts(const cwi_check *check, size_t axis, size_t seed, cw_box *parts)
{
    size_t thickness = CWI_MAX(check->task->local[axis], 1);
    size_t groups = check->task->range[axis] / thickness;
    if (groups < 2 || !is_followed(check, axis)) {
        return 0;
    }
    size_t inner = (groups / 2 + seed * 37) % groups;
    size_t positions[PARTS_PER_AXIS] = {0, inner, (inner + (groups / 4 | 1)) % groups, groups - 1};
    size_t wanted = may_wait_along(check, axis) ? 1 : PARTS_PER_AXIS;
    size_t count = 0;
    for (size_t i = 0; i < wanted; i++) {
        size_t earlier = 0;
        while (positions[earlier] != positions[i]) {
            earlier++;
        }
        if (earlier == i) {
            parts[count] = cwi_task_range(check->task);
            parts[count].origin[axis] = positions[i] * thickness;
            parts[count++].extent[axis] = thickness;
        }
    }
    return count;
}

static bool same_arguments(const cwi_body *body, const cwi_task *a, const cwi_task *b)
{
    for (size_t i = 0; i < a->slot_count; i++) {
        const cwi_slot *one = &body->slots.items[a->first_slot + i];
        const cwi_slot *other = &body->slots.items[b->first_slot + i];
        if (one->kind == CW_ARG_VALUE &&
            (one->bytes != other->bytes ||
             memcmp(&body->bytes.items[one->index], &body->bytes.items[other->index], one->bytes) !=
                 0)) {
            return false;
        }
    }
    for (size_t i = 0; i < a->access_count; i++) {
        const cwi_access *one = &cwi_task_accesses(body, a)[i];
        const cwi_access *other = &cwi_task_accesses(body, b)[i];
        if (one->pattern != other->pattern || one->mode != other->mode ||
            one->position != other->position ||
            memcmp(&one->box, &other->box, sizeof one->box) != 0) {
            return false;
        }
    }
    return true;
}

/* Whether the same launch, but for its data's contents, comes shortly before, as in a loop. */
static bool has_twin(const cwi_check *check, size_t index)
{
    const cwi_task *task = check->task;
    for (size_t back = 1; back <= CWI_MIN(index, TWIN_DISTANCE); back++) {
        const cwi_task *other = task - back;
        if (other->kind == CWI_TASK_KERNEL && other->kernel == task->kernel &&
            other->access_count == task->access_count &&
            memcmp(other->range, task->range, sizeof task->range) == 0 &&
            memcmp(other->local, task->local, sizeof task->local) == 0 &&
            same_arguments(check->body, task, other)) {
            return true;
        }
    }
    return false;
}

cw_status cwi_check_task(const cwi_check *check, cwi_error *error)
{
    const cwi_task *task = check->task;
    size_t index = (size_t)(task - check->body->tasks.items);
    cw_box parts[3 * PARTS_PER_AXIS];
    size_t count = 0;
    for (size_t axis = task->rank; axis-- > 0 && !task->kernel->facts->unsplittable;) {
        count += choose_parts(check, axis, index, parts + count);
    }
    /* The passes of a loop take one part each. */
    if (count > 0 && has_twin(check, index)) {
        parts[0] = parts[index % count];
        count = 1;
    }

    cwi_scratch scratch;
    cw_box range = cwi_task_range(task);
    bool good = cwi_scratch_open(&scratch, check, error) && cwi_probe(&scratch, &range);
    for (size_t i = 0; good && i < count; i++) {
        good = cwi_probe(&scratch, &parts[i]);
    }
    cwi_scratch_close(&scratch);
    return error->status;
}
