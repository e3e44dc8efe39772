/* Decides whether the next launch may join a group.
 *
 * The members run in turn for each work-item. That is the same as one launch after the other if no
 * work-item touches a byte that another writes in another member, which only the source can prove.
 */
#include "fuse/internal.h"
#include "graph/question.h"

/* The least that OpenCL grants a kernel. */
enum { MOST_PARAMETER_BYTES = 1024, MOST_CONSTANTS = 8, MOST_CONSTANT_BYTES = 64 << 10 };

enum { MOST_STACK_BYTES = 1 << 20 };

/* So many work-items fill a device. A launch of fewer that has no loop is never worth cutting. */
enum { WIDE_ITEMS = 1 << 16 };

static const cwi_task *task_at(const cwi_group *group, size_t index)
{
    return &group->graph->body->tasks.items[index];
}

static cwi_verdict verdict(cwi_unfused reason)
{
    return (cwi_verdict){(uint8_t)reason, 0};
}

void cwi_group_begin(cwi_group *group, uint32_t first)
{
    group->first = first;
    group->count = 1;
    group->traits[0] = NULL;
}

/* ---- What needs no look at the indices ---- */

static cwi_verdict judge_kernel(const cwi_group *group, uint32_t index,
                                const cwi_stage_traits **traits)
{
    const cwi_task *task = task_at(group, index);
    if (cwi_why_unread(task->kernel->code)) {
        return (cwi_verdict){CWI_UNFUSED_UNREAD, index};
    }
    *traits = cwi_traits_of(group->backend, task);
    if (!*traits) {
        return verdict(CWI_UNFUSED_UNKNOWN);
    }
    return (cwi_verdict){cwi_why_unfusable(task, *traits) ? CWI_UNFUSED_KERNEL : CWI_FUSED, index};
}

static cwi_unfused judge_settings(const cwi_body *body, const cwi_task *first, const cwi_task *next)
{
    if (first->kind != CWI_TASK_KERNEL || next->kind != CWI_TASK_KERNEL) {
        return CWI_UNFUSED_ALONE;
    }
    bool is_same = first->rank == next->rank;
    for (size_t axis = 0; axis < 3; axis++) {
        is_same &= first->range[axis] == next->range[axis] &&
                   cwi_task_origin(body, first, axis) == cwi_task_origin(body, next, axis);
    }
    if (!is_same) {
        return CWI_UNFUSED_RANGE;
    }
    is_same = first->devices == next->devices && first->priority == next->priority &&
              first->split == next->split;
    return is_same ? CWI_FUSED : CWI_UNFUSED_SETTINGS;
}

static cwi_unfused judge_programs(const cwi_group *group, const cwi_stage_traits *next)
{
    for (size_t i = 0; i < group->count; i++) {
        const cwi_stage_traits *member = group->traits[i];
        if (member->is_collective || (member->takes_record && next->is_collective)) {
            return member->is_collective ? CWI_UNFUSED_BARRIER : CWI_UNFUSED_RECORD;
        }
        /* A compiler would merge what both compute from those, such as a sine and a cosine. */
        if (member->has_id_floats && next->has_id_floats) {
            return CWI_UNFUSED_IDS;
        }
        if (member->text.program != next->text.program &&
            (member->text.options != next->text.options || !next->text.options)) {
            return CWI_UNFUSED_OPTIONS;
        }
    }
    return CWI_FUSED;
}

/* ---- The work-group size ---- */

static bool takes_size(const cwi_task *task, const uint32_t local[3])
{
    size_t items = (size_t)local[0] * local[1] * local[2];
    bool takes = true;
    for (cwi_device_set set = task->devices; set; set &= set - 1) {
        takes &= items <= task->kernel->facts->max_work_group[cwi_lowest_device(set)];
    }
    return takes;
}

static bool keeps_local(const cwi_group *group, const cwi_task *task,
                        const cwi_stage_traits *traits)
{
    return !traits->ignores_groups || group->next.follows_groups || task->split > CW_SPLIT_OFF;
}

/* The size for the group and the next task, or NULL if there is none. */
static const uint32_t *common_local(const cwi_group *group, const cwi_task *next,
                                    const cwi_stage_traits *traits)
{
    if (memcmp(group->local, next->local, sizeof next->local) == 0) {
        return next->local;
    }
    if (!keeps_local(group, next, traits) && group->local[0] && takes_size(next, group->local)) {
        return group->local;
    }
    bool adopts = !group->keeps_local && next->local[0];
    for (size_t i = 0; adopts && i < group->count; i++) {
        adopts = takes_size(task_at(group, group->first + i), next->local);
    }
    return adopts ? next->local : NULL;
}

/* ---- Data ---- */

static cwi_usage *find_usage(cwi_group *group, uint32_t use)
{
    for (size_t i = group->usage_count; i-- > 0;) {
        if (group->usages[i].use == use) {
            return &group->usages[i];
        }
    }
    return NULL;
}

static unsigned axes_apart(const cwi_body *body, const cwi_access *a, const cwi_access *b,
                           const uint32_t *local, unsigned axes)
{
    if ((a->mode == CW_READ && b->mode == CW_READ) || !cwi_box_overlaps(&a->box, &b->box)) {
        return axes;
    }
    cwi_pattern first = cwi_access_pattern(body, a);
    cwi_pattern second = cwi_access_pattern(body, b);
    cwi_grid grid = {&cwi_access_data(body, a)->whole, local};
    for (unsigned axis = 0; axis < 3; axis++) {
        if ((axes >> axis & 1) && !cwi_patterns_keep_apart(&first, &second, grid, axis)) {
            axes &= ~(1U << axis);
        }
    }
    return axes;
}

/* Those of the axes along which the regions of two parts stay apart. */
static unsigned usage_axes(const cwi_body *body, const cwi_usage *usage, const uint32_t *local,
                           unsigned axes)
{
    if (usage->is_reduced || !body->uses.items[usage->use].written) {
        return axes;
    }
    if (usage->region_count > CWI_MOST_REGIONS) {
        return 0;
    }
    for (size_t i = 0; i < usage->region_count; i++) {
        for (size_t j = i; j < usage->region_count; j++) {
            axes = axes_apart(body, usage->regions[i], usage->regions[j], local, axes);
        }
    }
    return axes;
}

/* What the next task would make of the group. */
typedef struct outcome {
    unsigned split_axes;
    bool depends; /* on the members */
} outcome;

static cwi_verdict judge_data(cwi_group *group, const cwi_task *next, const uint32_t *local,
                              outcome *result)
{
    const cwi_body *body = group->graph->body;
    bool is_next_regrouped = memcmp(local, next->local, sizeof next->local) != 0;
    bool is_regrouped = memcmp(local, group->local, sizeof next->local) != 0;
    *result = (outcome){.split_axes = group->split_axes & next->split_axes};
    for (size_t i = 0; is_regrouped && i < group->usage_count; i++) {
        result->split_axes = usage_axes(body, &group->usages[i], local, result->split_axes);
    }
    for (const cwi_usage *own = group->next.usages;
         own < group->next.usages + group->next.usage_count; own++) {
        const cwi_usage *earlier = find_usage(group, own->use);
        if (!earlier) {
            result->split_axes = is_next_regrouped
                                     ? usage_axes(body, own, local, result->split_axes)
                                     : result->split_axes;
            continue;
        }
        cwi_usage both = *earlier;
        cwi_usage_add(&both, own);
        bool depends = both.bytes.is_written && cwi_item_bytes_meet(&earlier->bytes, &own->bytes);
        if (both.is_reduced || (both.is_constant && both.bytes.is_written) ||
            (depends && !cwi_item_bytes_are_own(&both.bytes))) {
            return (cwi_verdict){CWI_UNFUSED_SHARED, own->use};
        }
        result->depends |= depends;
        result->split_axes = usage_axes(body, &both, local, result->split_axes);
    }
    return verdict(CWI_FUSED);
}

/* ---- Whether it is wise ---- */

static bool has_peers(const cwi_group *group, cwi_device_set devices)
{
    double best = 0;
    double second = 0;
    for (; devices; devices &= devices - 1) {
        double speed = group->graph->devices[cwi_lowest_device(devices)].speed;
        second = CWI_MAX(second, CWI_MIN(best, speed));
        best = CWI_MAX(best, speed);
    }
    return 2 * second >= best;
}

/* Fusing must not keep a device idle that the launches would else have used. */
static cwi_unfused judge_width(const cwi_group *group, const cwi_task *next, const outcome *result)
{
    bool has_loops = group->has_loops || next->kernel->code->facts.loops.count;
    bool is_wide = next->range[0] * next->range[1] * next->range[2] > WIDE_ITEMS;
    if (next->split > CW_SPLIT_OFF) {
        bool is_same =
            result->split_axes == group->split_axes && group->split_axes == next->split_axes;
        return is_same ? CWI_FUSED : CWI_UNFUSED_SPLIT;
    }
    if (!has_loops && !is_wide) {
        return CWI_FUSED;
    }
    bool is_shared_out = result->split_axes && !next->takes_turns;
    bool needs_split = has_peers(group, next->devices);
    if (needs_split && !is_shared_out && (group->split_axes || next->split_axes)) {
        return CWI_UNFUSED_SPLIT;
    }
    return result->depends || (is_wide && (is_shared_out || !needs_split)) ? CWI_FUSED
                                                                           : CWI_UNFUSED_BESIDE;
}

static size_t constant_bytes(const cwi_group *group)
{
    size_t bytes = 0;
    for (size_t i = 0; i < group->next.usage_count; i++) {
        const cwi_usage *usage = &group->next.usages[i];
        bytes += usage->is_constant ? group->graph->body->uses.items[usage->use].data->bytes : 0;
    }
    return bytes;
}

/* PoCL keeps the arrays of all stages, for all items of a work-group, on one thread's stack. */
static bool has_stack(const cwi_group *group, const cwi_task *next, const cwi_stage_traits *traits,
                      const uint32_t local[3])
{
    size_t items = (size_t)local[0] * local[1] * local[2];
    for (cwi_device_set set = local[0] ? 0 : next->devices; set; set &= set - 1) {
        items = CWI_MAX(items, group->graph->devices[cwi_lowest_device(set)].info.max_work_group);
    }
    size_t total = traits->array_bytes;
    size_t largest = total;
    for (size_t i = 0; i < group->count; i++) {
        total += group->traits[i]->array_bytes;
        largest = CWI_MAX(largest, group->traits[i]->array_bytes);
    }
    return total * items <= MOST_STACK_BYTES ||
           (total == largest && memcmp(local, next->local, sizeof next->local) == 0 &&
            memcmp(local, group->local, sizeof next->local) == 0);
}

/* Any data may yet be held, which takes a few more parameters. */
static bool has_room(const cwi_group *group, const cwi_task *next, const cwi_stage_traits *traits)
{
    size_t held = CWI_MIN(group->usage_count, CWI_MOST_HELD);
    size_t extras = CWI_FIRST_HELD_EXTRA + held * next->rank;
    return group->count < CWI_MOST_STAGES &&
           group->parameter_count + next->slot_count <= CWI_MOST_STAGE_PARAMETERS &&
           group->access_count + next->access_count <= CWI_MOST_FUSED_ACCESSES &&
           group->parameter_bytes + traits->parameter_bytes + 8 * extras <= MOST_PARAMETER_BYTES &&
           group->constants + traits->constants <= MOST_CONSTANTS &&
           group->constant_bytes + constant_bytes(group) <= MOST_CONSTANT_BYTES;
}

/* ---- Adding ---- */

/* An explicit edge asks for the end of a launch. A join may lead back into the group. */
static void note_edges(cwi_group *group, uint32_t index)
{
    const cwi_edge *edges = group->graph->body->edges.items;
    for (uint32_t at = task_at(group, index)->first_edge; at != CWI_NONE; at = edges[at].next) {
        uint32_t to = edges[at].to >= CWI_FIRST_JOIN ? index + 1
                      : edges[at].is_explicit        ? edges[at].to
                                                     : CWI_NONE;
        group->limit = CWI_MIN(group->limit, to);
    }
}

static void add_member(cwi_group *group, uint32_t index, const cwi_stage_traits *traits)
{
    const cwi_task *task = task_at(group, index);
    for (const cwi_usage *own = group->next.usages;
         own < group->next.usages + group->next.usage_count; own++) {
        cwi_usage *earlier = find_usage(group, own->use);
        if (!earlier) {
            group->usages[group->usage_count] = *own;
            group->usages[group->usage_count++].position += group->parameter_count;
            continue;
        }
        if (own->region_count && !own->bytes.is_irregular &&
            cwi_item_bytes_meet(&earlier->bytes, &own->bytes)) {
            const cw_data *data = cwi_access_data(group->graph->body, own->regions[0]);
            size_t bytes = cwi_box_volume(&own->regions[0]->box) * data->element_bytes;
            group->saved_bytes += (double)bytes * (earlier->bytes.is_written ? 2 : 1);
        }
        cwi_usage_add(earlier, own);
        earlier->can_be_held &= !(traits->is_collective && own->bytes.is_written);
    }
    group->traits[index - group->first] = traits;
    group->keeps_local |= keeps_local(group, task, traits);
    group->has_loops |= task->kernel->code->facts.loops.count != 0;
    group->parameter_count += task->slot_count;
    group->parameter_bytes += traits->parameter_bytes;
    group->access_count += task->access_count;
    group->constants += traits->constants;
    group->constant_bytes += constant_bytes(group);
    note_edges(group, index);
}

/* The first member is looked at only once there is a second that might join it. */
static cwi_verdict open_group(cwi_group *group)
{
    const cwi_task *task = task_at(group, group->first);
    const cwi_stage_traits *traits = NULL;
    cwi_verdict found = judge_kernel(group, group->first, &traits);
    if (found.reason != CWI_FUSED) {
        return found;
    }
    if (!cwi_describe_candidate(group->graph, group->first, traits, &group->next)) {
        return verdict(CWI_UNFUSED_UNKNOWN);
    }
    memcpy(group->local, task->local, sizeof group->local);
    group->limit = CWI_NONE;
    group->keeps_local = group->has_loops = false;
    group->split_axes = task->split_axes;
    group->parameter_count = group->parameter_bytes = group->access_count = 0;
    group->constants = group->constant_bytes = group->usage_count = 0;
    group->saved_bytes = 0;
    add_member(group, group->first, traits);
    return found;
}

static cwi_verdict judge_launch(cwi_group *group, uint32_t index, const cwi_stage_traits *traits)
{
    const cwi_task *next = task_at(group, index);
    if (!cwi_describe_candidate(group->graph, index, traits, &group->next)) {
        return verdict(CWI_UNFUSED_UNKNOWN);
    }
    const uint32_t *local = common_local(group, next, traits);
    outcome result;
    cwi_verdict found =
        local ? judge_data(group, next, local, &result) : verdict(CWI_UNFUSED_LOCAL);
    if (found.reason != CWI_FUSED) {
        return found;
    }
    cwi_unfused reason = index >= group->limit ? CWI_UNFUSED_EDGE
                         : !has_room(group, next, traits) || !has_stack(group, next, traits, local)
                             ? CWI_UNFUSED_FULL
                             : judge_width(group, next, &result);
    if (reason == CWI_FUSED) {
        memmove(group->local, local, sizeof group->local);
        group->split_axes = (uint8_t)result.split_axes;
        add_member(group, index, traits);
        group->count++;
    }
    return verdict(reason);
}

cwi_verdict cwi_group_extend(cwi_group *group)
{
    uint32_t index = group->first + group->count;
    const cwi_stage_traits *traits = NULL;
    cwi_verdict found = verdict(
        judge_settings(group->graph->body, task_at(group, group->first), task_at(group, index)));
    if (found.reason == CWI_FUSED && group->graph->has_backward_edges) {
        found = verdict(CWI_UNFUSED_EDGE);
    }
    if (found.reason == CWI_FUSED) {
        found = judge_kernel(group, index, &traits);
    }
    if (found.reason == CWI_FUSED && !group->traits[0]) {
        found = open_group(group);
    }
    if (found.reason == CWI_FUSED) {
        found = verdict(judge_programs(group, traits));
    }
    return found.reason == CWI_FUSED ? judge_launch(group, index, traits) : found;
}
