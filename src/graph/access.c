/* Checks the region of an argument, and records it as an access. */
#include "graph/draft.h"

#include <stdlib.h>

/* Tasks in a loop repeat a few patterns; this many are looked through before one is added. */
enum { RECENT_PATTERNS = 16 };

static const char axis_names[] = "xyz";

static uint32_t *use_entry(const cw_graph *graph, const cw_data *data)
{
    size_t mask = graph->use_table_size - 1;
    size_t at = (size_t)(((uintptr_t)data * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & mask;
    while (graph->use_table[at] && graph->body->uses.items[graph->use_table[at] - 1].data != data) {
        at = (at + 1) & mask;
    }
    return &graph->use_table[at];
}

static bool grow_use_table(cw_graph *graph)
{
    size_t size = CWI_MAX(graph->use_table_size * 2, 16);
    uint32_t *table = cwi_alloc(size, sizeof *table);
    if (!table) {
        return false;
    }
    free(graph->use_table);
    graph->use_table = table;
    graph->use_table_size = size;
    for (uint32_t use = 0; use < graph->body->uses.count; use++) {
        *use_entry(graph, graph->body->uses.items[use].data) = use + 1;
    }
    return true;
}

static bool find_use(cw_graph *graph, cw_data *data, uint32_t *use)
{
    cwi_body *body = graph->body;
    if (body->uses.count * 2 >= graph->use_table_size && !grow_use_table(graph)) {
        return false;
    }
    uint32_t *entry = use_entry(graph, data);
    if (*entry == 0) {
        if (!CWI_PUSH(graph->frontiers, (cwi_frontier){.seen.whole = &data->whole}) ||
            !CWI_PUSH(body->uses, (cwi_use){.data = data, .first_access = CWI_NONE})) {
            return false;
        }
        cwi_retain(&data->object);
        *entry = (uint32_t)body->uses.count;
        body->footprint = CWI_MIN(body->footprint + data->bytes, SIZE_MAX / 2);
        body->largest = CWI_MAX(body->largest, data->bytes);
    }
    *use = *entry - 1;
    return true;
}

static bool check_fixed(cwi_draft *draft, const cw_data *data, const cw_axis *axis, size_t along)
{
    size_t size = data->whole.extent[along];
    if (axis->offset < 0 || (size_t)axis->offset > size ||
        axis->count > size - (size_t)axis->offset) {
        return cwi_reject(draft,
                          "%zu elements from %lld along %c lie outside \"%s\", whose size is %s",
                          axis->count, (long long)axis->offset, axis_names[along], data->name,
                          cwi_extent_phrase(data->whole.rank, data->whole.extent).text);
    }
    return true;
}

static bool check_following(cwi_draft *draft, const cw_axis *axis, cw_mode mode)
{
    const cwi_task *task = draft->task;
    if (task->kind != CWI_TASK_KERNEL) {
        return cwi_reject(draft, "only a kernel's regions can follow a launch; give a fixed box");
    }
    if (axis->follows >= task->rank) {
        return cwi_reject(draft, "its region follows %c, but the range has only %u dimension%s",
                          axis->follows < 3 ? axis_names[axis->follows] : '?', task->rank,
                          task->rank == 1 ? "" : "s");
    }
    if (axis->kind == CW_AXIS_GROUP && !draft->has_local) {
        return cwi_reject(draft, "its region follows work-groups, so the task needs `local`");
    }
    if (axis->halo && mode != CW_READ) {
        return cwi_reject(draft, "only a read can have a halo; declare what else is read through "
                                 "this pointer as further reads");
    }
    const int64_t limit = (int64_t)1 << 60;
    size_t ids = cwi_task_origin(draft->body, task, axis->follows) + task->range[axis->follows];
    size_t reach = 0;
    if (axis->count == 0 || __builtin_mul_overflow(axis->count, ids + 1, &reach) ||
        reach > (size_t)limit || axis->halo > (size_t)limit || axis->offset > limit ||
        axis->offset < -limit) {
        return cwi_reject(draft, "its region has a scale of 0, or a scale, offset or halo so large "
                                 "that it overflows");
    }
    return true;
}

/* Fills in the pattern and the box of the fixed axes, and says which launch axes are followed. */
static bool read_axes(cwi_draft *draft, const cw_data *data, const cw_region *region,
                      cwi_access *access, cwi_pattern *pattern, unsigned *followed)
{
    for (size_t along = 0; along < data->whole.rank; along++) {
        const cw_axis *axis = &region->axes[along];
        if (axis->kind == CW_AXIS_ALL) {
            continue;
        }
        if ((unsigned)axis->kind > CW_AXIS_GROUP) {
            return cwi_reject(draft, "its region has an axis of no known kind");
        }
        pattern->axes[along] = *axis;
        if (axis->kind == CW_AXIS_FIXED) {
            if (!check_fixed(draft, data, axis, along)) {
                return false;
            }
            access->box.origin[along] = (size_t)axis->offset;
            access->box.extent[along] = axis->count;
            continue;
        }
        if (!check_following(draft, axis, access->mode)) {
            return false;
        }
        if (access->mode == CW_WRITE && (*followed & (1U << axis->follows))) {
            return cwi_reject(draft,
                              "a write follows %c twice, so it would not overwrite its whole "
                              "region; declare it as an update",
                              axis_names[axis->follows]);
        }
        pattern->axes[along].offset += cwi_axis_start(draft->body, draft->task, axis);
        *followed |= 1U << axis->follows;
    }
    return true;
}

static bool patterns_equal(const cwi_pattern *a, const cwi_pattern *b)
{
    return a->wrap == b->wrap && memcmp(a->axes, b->axes, sizeof a->axes) == 0;
}

static bool intern_pattern(cwi_body *body, const cwi_pattern *pattern, uint32_t *index)
{
    size_t count = body->patterns.count;
    for (size_t i = count; i-- > 0 && count - i <= RECENT_PATTERNS;) {
        if (patterns_equal(&body->patterns.items[i], pattern)) {
            *index = (uint32_t)i;
            return true;
        }
    }
    *index = (uint32_t)count;
    return CWI_PUSH(body->patterns, *pattern);
}

static void bound_pattern(const cwi_draft *draft, cwi_access *access)
{
    cw_box items = cwi_task_range(draft->task);
    cw_box boxes[CWI_MAX_BOXES];
    size_t count =
        cwi_box_volume(&items) ? cwi_pattern_boxes(draft->body, access, &items, boxes) : 0;
    if (count == 0) {
        access->box.extent[0] = 0;
        return;
    }
    for (size_t axis = 0; axis < 3; axis++) {
        access->box.origin[axis] = boxes[0].origin[axis];
        access->box.extent[axis] = cwi_box_end(&boxes[count - 1], axis) - boxes[0].origin[axis];
    }
}

static bool read_region(cwi_draft *draft, const cw_data *data, const cw_region *region,
                        cwi_access *access)
{
    size_t rank = data->whole.rank;
    if (region->rank != 0 && region->rank != rank) {
        return cwi_reject(draft, "its region has %u axes, but \"%s\" has %zu", region->rank,
                          data->name, rank);
    }
    cwi_pattern pattern = {.wrap = region->wrap};
    unsigned followed = 0;
    if (!read_axes(draft, data, region, access, &pattern, &followed)) {
        return false;
    }
    if (cwi_mode_reduces(access->mode) &&
        (followed || !cwi_box_contains(&access->box, &data->whole))) {
        return cwi_reject(draft, "a reduction is over the whole array, and takes no region");
    }
    if (!followed) {
        return true;
    }
    if (region->rank == 0 && draft->task->rank != rank) {
        return cwi_reject(draft,
                          "the range has %u dimensions but \"%s\" has %zu, so they cannot be "
                          "matched axis by axis; spell out the region",
                          draft->task->rank, data->name, rank);
    }
    if (region->wrap && access->mode != CW_READ) {
        return cwi_reject(draft, "only a read can wrap round the edges");
    }
    if (!intern_pattern(draft->body, &pattern, &access->pattern)) {
        return cwi_reject_memory(draft);
    }
    bound_pattern(draft, access);
    return true;
}

static bool append(cwi_draft *draft, const cwi_access *access)
{
    cwi_body *body = draft->body;
    uint32_t index = (uint32_t)body->accesses.count;
    if (draft->task->access_count == UINT16_MAX || index >= INT32_MAX) {
        return cwi_reject(draft, "the task or the graph has too many regions");
    }
    if (!CWI_PUSH(body->accesses, *access)) {
        return cwi_reject_memory(draft);
    }
    cwi_use *use = &body->uses.items[access->use];
    *(use->access_count ? &body->accesses.items[use->last_access].next : &use->first_access) =
        index;
    use->last_access = index;
    use->access_count++;
    use->written |= access->mode != CW_READ;
    use->last_write = access->mode != CW_READ ? index : use->last_write;
    draft->task->access_count++;
    draft->task->sums |= access->mode == CW_REDUCE_SUM;
    return true;
}

/* The work-items that rounding has added may or may not write their elements. So that fringe of a
 * write is read too, as one slab for each axis. */
static bool keep_fringe(cwi_draft *draft, const cwi_access *write)
{
    cw_box items = draft->asked;
    const cw_axis *axes = draft->body->patterns.items[write->pattern].axes;
    for (size_t along = 0; along < 3; along++) {
        /* Every work-group has some work-items that were asked for, and so has its one result. */
        if (axes[along].kind == CW_AXIS_GROUP && axes[along].count == 1) {
            items.extent[axes[along].follows] = draft->task->range[axes[along].follows];
        }
    }
    cw_box promised[CWI_MAX_BOXES];
    if (!cwi_pattern_boxes(draft->body, write, &items, promised)) {
        promised[0] = write->box;
        promised[0].extent[0] = 0;
    }
    cw_box left = write->box;
    for (size_t axis = 0; axis < 3; axis++) {
        cwi_access fringe = *write;
        fringe.mode = CW_READ;
        fringe.may_be_blank = true;
        fringe.box = left;
        fringe.box.origin[axis] += promised[0].extent[axis];
        fringe.box.extent[axis] -= promised[0].extent[axis];
        left.extent[axis] = promised[0].extent[axis];
        if (cwi_box_volume(&fringe.box) && !append(draft, &fringe)) {
            return false;
        }
    }
    return true;
}

bool cwi_draft_access(cwi_draft *draft, cw_data *data, cw_mode mode, const cw_region *region)
{
    cwi_access access = {
        .box = data->whole,
        .pattern = CWI_NONE,
        .task = draft->index,
        .next = CWI_NONE,
        .position = (uint16_t)draft->position,
        .mode = (uint8_t)mode,
        .may_be_blank = mode == CW_AUTO,
    };
    if (!find_use(draft->graph, data, &access.use)) {
        return cwi_reject_memory(draft);
    }
    if (!read_region(draft, data, region, &access) || !append(draft, &access)) {
        return false;
    }
    bool is_widened =
        mode == CW_WRITE && access.pattern != CWI_NONE &&
        memcmp(draft->asked.extent, draft->task->range, sizeof draft->asked.extent) != 0;
    return !is_widened || keep_fringe(draft, &access);
}
