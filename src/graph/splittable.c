/* Decides along which axes a launch can be cut without changing its result. */
#include "graph/splittable.h"

#include "graph/draft.h"

#include <stdlib.h>

enum { MOST_PARTS = 1 << 20 };

static bool keeps_apart(const cwi_body *body, const cwi_access *writer, const cwi_access *other,
                        unsigned launch_axis)
{
    if (!cwi_box_overlaps(&writer->box, &other->box)) {
        return true;
    }
    const cwi_pattern *patterns = body->patterns.items;
    cwi_grid grid = cwi_access_grid(body, writer);
    if (writer->pattern != CWI_NONE && other->pattern != CWI_NONE) {
        return cwi_patterns_keep_apart(&patterns[writer->pattern], &patterns[other->pattern], grid,
                                       launch_axis);
    }
    if (writer->pattern == other->pattern) {
        return false;
    }
    cwi_pattern a = cwi_access_pattern(body, writer);
    cwi_pattern b = cwi_access_pattern(body, other);
    return cwi_patterns_keep_apart(&a, &b, grid, launch_axis);
}

static unsigned axes_with_groups(const cwi_task *task)
{
    unsigned axes = 0;
    for (unsigned axis = 0; axis < task->rank; axis++) {
        axes |= task->range[axis] > CWI_MAX(task->local[axis], 1) ? 1U << axis : 0;
    }
    return axes;
}

/* Bytes may be given to a pointer of any type, but private copies are added as the data's type,
 * which would drop the carries of a wider one. */
static bool is_retyped(const cwi_body *body, const cwi_task *task, const cwi_access *access)
{
    const cw_parameter *parameter = &task->kernel->facts->parameters[access->position];
    cw_type type = cwi_access_data(body, access)->type;
    return cw_type_bytes(type) == 1 && parameter->bytes && parameter->type != type;
}

/* The regions of a bare argument have been judged among themselves when they were derived. */
static cwi_hindrance judge_axis(const cwi_body *body, const cwi_task *task, unsigned launch_axis,
                                bool skips_bare)
{
    const cwi_access *accesses = cwi_task_accesses(body, task);
    size_t count = task->access_count;
    bool has_groups = task->range[launch_axis] > CWI_MAX(task->local[launch_axis], 1);
    for (size_t i = 0; i < count; i++) {
        const cwi_access *writer = &accesses[i];
        bool reduces = cwi_mode_reduces(writer->mode);
        if (writer->mode == CW_READ) {
            continue;
        }
        if (writer->mode == CW_REDUCE_SUM && !writer->is_derived &&
            is_retyped(body, task, writer)) {
            return (cwi_hindrance){CWI_REDUCES_RETYPED, writer, writer};
        }
        bool is_judged = skips_bare && writer->is_derived && cwi_access_slot(body, writer)->is_bare;
        bool is_own =
            has_groups
                ? is_judged || keeps_apart(body, writer, writer, launch_axis)
                : cwi_access_follows(body, writer, launch_axis) || !cwi_box_volume(&writer->box) ||
                      (writer->is_derived && !writer->is_vague && !axes_with_groups(task));
        if (!reduces && !is_own) {
            return (cwi_hindrance){CWI_DOES_NOT_FOLLOW, writer, writer};
        }
        for (size_t j = 0; j < count; j++) {
            const cwi_access *other = &accesses[j];
            if (j == i || other->use != writer->use ||
                (is_judged && other->position == writer->position)) {
                continue;
            }
            if (reduces || !keeps_apart(body, writer, other, launch_axis)) {
                return (cwi_hindrance){reduces ? CWI_REDUCES_SHARED : CWI_CROSSES_PARTS, writer,
                                       other};
            }
        }
    }
    return (cwi_hindrance){CWI_UNHINDERED, NULL, NULL};
}

static cwi_hindrance judge_axes(const cwi_body *body, const cwi_task *task)
{
    cwi_hindrance why = {CWI_UNHINDERED, NULL, NULL};
    for (unsigned axis = 0; axis < task->rank; axis++) {
        cwi_hindrance found = judge_axis(body, task, axis, false);
        /* That a region does not follow one of the axes is the least telling reason. */
        if (found.writer &&
            (!why.writer || why.kind == CWI_DOES_NOT_FOLLOW || found.kind != CWI_DOES_NOT_FOLLOW)) {
            why = found;
        }
    }
    return why;
}

bool cwi_task_sums_floats(const cwi_body *body, const cwi_task *task)
{
    const cwi_access *accesses = cwi_task_accesses(body, task);
    for (size_t i = 0; task->sums && i < task->access_count; i++) {
        if (accesses[i].mode == CW_REDUCE_SUM &&
            cwi_is_float(cwi_access_data(body, &accesses[i])->type)) {
            return true;
        }
    }
    return false;
}

static bool refuse(cwi_draft *draft, size_t split)
{
    cwi_hindrance why = judge_axes(draft->body, draft->task);
    if (!why.writer) {
        return true;
    }
    char *reason = cwi_hindrance_text(draft->body, draft->task, &why);
    draft->position = why.writer->position;
    if (reason) {
        cwi_reject(draft, "the task cannot be split into %zu parts, as %s", split, reason);
    }
    free(reason);
    return cwi_reject_memory(draft);
}

/* Where only the elements keep apart, each part updates boxes that hold others' too. That is not
 * worth fetching what would else be overwritten, unless a split has been asked for. */
static void weave(cwi_draft *draft, unsigned axes)
{
    cwi_task *task = draft->task;
    cwi_access *accesses = &draft->body->accesses.items[task->first_access];
    for (size_t i = 0; i < task->access_count; i++) {
        if (accesses[i].is_derived && accesses[i].mode == CW_WRITE &&
            task->split == CW_SPLIT_AUTO) {
            return;
        }
    }
    for (size_t i = 0; i < task->access_count; i++) {
        if (accesses[i].is_derived && accesses[i].mode == CW_WRITE) {
            accesses[i].mode = CW_UPDATE;
        }
    }
    task->split_axes = (uint8_t)axes;
    task->takes_turns = true;
}

static void find_axes(cwi_draft *draft)
{
    cwi_task *task = draft->task;
    unsigned axes = 0;
    for (unsigned axis = 0; axis < task->rank; axis++) {
        if ((draft->woven_axes >> axis & 1) && !judge_axis(draft->body, task, axis, true).writer) {
            axes |= 1U << axis;
        }
    }
    task->split_axes = (uint8_t)(axes & draft->apart_axes);
    if (axes != task->split_axes && !(task->split_axes & axes_with_groups(task))) {
        weave(draft, axes);
    }
}

/* A split into more parts than this gives one for each work-group. */
static size_t most_parts(const cwi_task *task)
{
    size_t most = 1;
    for (unsigned axis = 0; axis < task->rank; axis++) {
        if (task->split_axes & (1U << axis)) {
            most = CWI_MAX(most, task->range[axis] / CWI_MAX(task->local[axis], 1));
        }
    }
    return most;
}

bool cwi_draft_split(cwi_draft *draft, size_t split)
{
    cwi_task *task = draft->task;
    const char *unsplittable = task->kernel->facts->unsplittable;
    task->split = (uint32_t)CWI_MIN(split, UINT32_MAX);
    task->split_axes = 0;
    task->sums = task->takes_turns = false;
    for (size_t i = 0; i < task->access_count; i++) {
        cw_mode mode = cwi_task_accesses(draft->body, task)[i].mode;
        task->sums |= mode == CW_REDUCE_SUM;
        task->takes_turns |= mode == CW_REDUCE_MIN || mode == CW_REDUCE_MAX;
    }
    if (split == CW_SPLIT_OFF || draft->graph->is_trial ||
        (split == CW_SPLIT_AUTO && (unsplittable || cwi_task_sums_floats(draft->body, task)))) {
        return true;
    }
    if (unsplittable) {
        return cwi_reject(draft, "it cannot be split into %zu parts: %s", split, unsplittable);
    }
    find_axes(draft);
    if (!task->split_axes) {
        bool is_empty = !task->range[0] || !task->range[1] || !task->range[2];
        /* Values that rule the split out may give way to others that allow it again. */
        return split == CW_SPLIT_AUTO || is_empty || task->is_stale || refuse(draft, split);
    }
    return split <= MOST_PARTS || most_parts(task) <= MOST_PARTS ||
           cwi_reject(draft,
                      "it would be split into more than %d parts, which is the limit; ask for "
                      "fewer than %zu",
                      MOST_PARTS, split);
}

cwi_hindrance cwi_find_hindrance(const cwi_body *body, const cwi_task *task)
{
    if (task->kernel->facts->unsplittable) {
        return (cwi_hindrance){.kind = CWI_KERNEL_IS_WHOLE};
    }
    if (cwi_task_sums_floats(body, task)) {
        return (cwi_hindrance){.kind = CWI_SUMS_FLOATS};
    }
    return judge_axes(body, task);
}
