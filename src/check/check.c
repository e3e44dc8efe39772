/* Chooses the work-items with which a task is checked.
 *
 * The whole launch shows unwritten elements and accesses outside the task's regions. But there each
 * work-item's neighbours cover for it, so a missing halo shows only in a part that runs alone.
 * Thin parts catch a slip of one element that all work-items make. Tiles, which together hold every
 * work-item, catch the rare one that reaches far, as through a table of indices.
 */
#include "check/probe.h"

enum {
    THIN_PARTS = 4,
    MAX_TILES = 32,
    TILING_BYTES = 16 << 20, /* every part copies all the arrays, so large ones get few tiles */
    TWIN_DISTANCE = 64       /* how many tasks back the same launch is looked for */
};

static bool is_declared_along(const cwi_check *check, const cwi_access *access, size_t axis)
{
    return !access->is_derived && cwi_access_follows(check->body, access, axis);
}

/* Whether work-groups may wait for earlier ones through flags in memory, as a single-pass scan
 * does. A later group would then never end on its own. */
static bool may_wait_along(const cwi_check *check, size_t axis)
{
    const cwi_access *accesses = cwi_task_accesses(check->body, check->task);
    for (size_t i = 0; i < check->task->access_count; i++) {
        const cwi_access *flags = &accesses[i];
        if ((flags->mode != CW_UPDATE && flags->mode != CW_AUTO) ||
            cwi_is_float(cwi_access_data(check->body, flags)->type)) {
            continue;
        }
        for (size_t j = 0; j < check->task->access_count; j++) {
            if (accesses[j].use == flags->use && !is_declared_along(check, &accesses[j], axis)) {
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
        if (is_declared_along(check, &accesses[i], axis)) {
            return true;
        }
    }
    return false;
}

typedef struct plan {
    cw_box parts[3 * (THIN_PARTS + MAX_TILES)];
    size_t count;
} plan;

static size_t group_size(const cwi_task *task, size_t axis)
{
    return CWI_MAX(task->local[axis], 1);
}

/* Adds the work-groups [first, past) along an axis, unless they are a part already. */
static void add_part(plan *chosen, const cwi_task *task, size_t axis, size_t first, size_t past)
{
    cw_box part = cwi_task_range(task);
    part.origin[axis] = first * group_size(task, axis);
    part.extent[axis] = (past - first) * group_size(task, axis);
    for (size_t i = 0; i < chosen->count; i++) {
        if (memcmp(&chosen->parts[i], &part, sizeof part) == 0) {
            return;
        }
    }
    chosen->parts[chosen->count++] = part;
}

/* The thin parts are both edges, and an odd and an even one inside, which move with `seed`. */
static void choose_parts(const cwi_check *check, size_t axis, size_t seed, size_t tiles,
                         plan *chosen)
{
    size_t groups = check->task->range[axis] / group_size(check->task, axis);
    if (groups < 2 || !is_followed(check, axis)) {
        return;
    }
    add_part(chosen, check->task, axis, 0, 1);
    if (may_wait_along(check, axis)) {
        return;
    }
    size_t inner = (groups / 2 + seed * 37) % groups;
    size_t positions[] = {inner, (inner + (groups / 4 | 1)) % groups, groups - 1};
    for (size_t i = 0; i < THIN_PARTS - 1; i++) {
        add_part(chosen, check->task, axis, positions[i], positions[i] + 1);
    }
    size_t thickness = (groups + tiles - 1) / tiles;
    for (size_t first = 0; first < groups; first += thickness) {
        add_part(chosen, check->task, axis, first, CWI_MIN(first + thickness, groups));
    }
}

static size_t count_tiles(const cwi_scratch *scratch)
{
    size_t bytes = 1;
    for (size_t i = 0; i < scratch->count; i++) {
        bytes += scratch->copies[i].buffer.bytes;
    }
    return CWI_MIN(CWI_MAX(TILING_BYTES / bytes, 2), MAX_TILES);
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

static void probe_parts(cwi_scratch *scratch)
{
    const cwi_check *check = scratch->check;
    size_t index = (size_t)(check->task - check->body->tasks.items);
    plan chosen = {.count = 0};
    for (size_t axis = check->task->rank; axis-- > 0;) {
        choose_parts(check, axis, index, count_tiles(scratch), &chosen);
    }
    /* The passes of a loop take one part each. */
    if (chosen.count > 0 && has_twin(check, index)) {
        chosen.parts[0] = chosen.parts[index % chosen.count];
        chosen.count = 1;
    }
    for (size_t i = 0; i < chosen.count && cwi_probe(scratch, &chosen.parts[i]); i++) {
    }
}

cw_status cwi_check_task(const cwi_check *check, cwi_error *error)
{
    cwi_scratch scratch;
    cw_box range = cwi_task_range(check->task);
    if (cwi_scratch_open(&scratch, check, error) && cwi_probe(&scratch, &range) &&
        cwi_probe_reductions(&scratch) && !check->task->kernel->facts->unsplittable) {
        probe_parts(&scratch);
    }
    cwi_scratch_close(&scratch);
    return error->status;
}
