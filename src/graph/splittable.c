/* Decides along which axes a launch can be cut without changing its result. */
#include "graph/splittable.h"

#include "graph/draft.h"

enum { MOST_PARTS = 1 << 20 };

/* The access's axis `along` of the data, if that follows `launch_axis`. */
static const cw_axis *following(const cwi_body *body, const cwi_access *access, size_t along,
                                unsigned launch_axis)
{
    if (access->pattern == CWI_NONE) {
        return NULL;
    }
    const cw_axis *axis = &body->patterns.items[access->pattern].axes[along];
    return cwi_follows_launch(axis) && axis->follows == launch_axis ? axis : NULL;
}

/* Whether, wherever the cuts lie, each part's `other` avoids what other parts' `writer` writes. An
 * access keeps apart from itself exactly if it follows the axis. */
static bool keeps_apart(const cwi_body *body, const cwi_access *writer, const cwi_access *other,
                        unsigned launch_axis)
{
    if (!cwi_box_overlaps(&writer->box, &other->box)) {
        return true;
    }
    for (size_t along = 0; along < 3; along++) {
        const cw_axis *a = following(body, writer, along, launch_axis);
        const cw_axis *b = following(body, other, along, launch_axis);
        if (a && b && a->kind == b->kind && a->count == b->count && a->offset == b->offset &&
            b->halo == 0 && !body->patterns.items[other->pattern].wrap) {
            return true;
        }
    }
    return false;
}

/* Bytes may be given to a pointer of any type, but private copies are added as the data's type,
 * which would drop the carries of a wider one. */
static bool is_retyped(const cwi_body *body, const cwi_task *task, const cwi_access *access)
{
    const cw_parameter *parameter = &task->kernel->facts->parameters[access->position];
    cw_type type = cwi_access_data(body, access)->type;
    return cw_type_bytes(type) == 1 && parameter->bytes && parameter->type != type;
}

static cwi_hindrance judge_axis(const cwi_body *body, const cwi_task *task, unsigned launch_axis)
{
    const cwi_access *accesses = cwi_task_accesses(body, task);
    size_t count = task->access_count;
    for (size_t i = 0; i < count; i++) {
        const cwi_access *writer = &accesses[i];
        bool reduces = cwi_mode_reduces(writer->mode);
        if (writer->mode == CW_READ) {
            continue;
        }
        if (writer->mode == CW_REDUCE_SUM && is_retyped(body, task, writer)) {
            return (cwi_hindrance){CWI_REDUCES_RETYPED, writer, writer};
        }
        if (!reduces && !keeps_apart(body, writer, writer, launch_axis)) {
            return (cwi_hindrance){CWI_DOES_NOT_FOLLOW, writer, writer};
        }
        for (size_t j = 0; j < count; j++) {
            const cwi_access *other = &accesses[j];
            if (j == i || other->use != writer->use) {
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

/* Adds the axes that may be cut, and returns what hinders the others. */
static cwi_hindrance judge_axes(const cwi_body *body, const cwi_task *task, uint8_t *axes)
{
    cwi_hindrance why = {CWI_UNHINDERED, NULL, NULL};
    for (unsigned axis = 0; axis < task->rank; axis++) {
        cwi_hindrance found = judge_axis(body, task, axis);
        *axes |= (uint8_t)(found.kind == CWI_UNHINDERED ? 1U << axis : 0);
        /* That a region does not follow one of the axes is the least telling reason. */
        if (!why.writer || why.kind == CWI_DOES_NOT_FOLLOW || found.kind != CWI_DOES_NOT_FOLLOW) {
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

static bool refuse(cwi_draft *draft, size_t split, const cwi_hindrance *why)
{
    const char *name = cwi_access_data(draft->body, why->writer)->name;
    unsigned other = why->other->position + 1U;
    draft->position = why->writer->position;
    if (why->kind == CWI_DOES_NOT_FOLLOW) {
        return cwi_reject(draft,
                          "the task cannot be split into %zu parts, as they would write the same "
                          "elements of \"%s\": every written region must follow one and the same "
                          "axis of the launch. Say what a work-item writes, or declare a reduction",
                          split, name);
    }
    if (why->kind == CWI_REDUCES_RETYPED) {
        return cwi_reject(draft,
                          "the task cannot be split into %zu parts, as it reduces into the bytes "
                          "of \"%s\" as another type; give the data the type of the parameter",
                          split, name);
    }
    if (why->kind == CWI_REDUCES_SHARED) {
        return cwi_reject(
            draft,
            "the task cannot be split into %zu parts, as it reduces into \"%s\", which "
            "is also argument %u",
            split, name, other);
    }
    return cwi_reject(
        draft,
        "the task cannot be split into %zu parts, as one part would %s (argument %u) "
        "elements of \"%s\" that another writes; write to other data, or do not split",
        split, why->other->mode == CW_READ ? "read" : "write", other, name);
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
    if (split == CW_SPLIT_OFF ||
        (split == CW_SPLIT_AUTO && (unsplittable || cwi_task_sums_floats(draft->body, task)))) {
        return true;
    }
    if (unsplittable) {
        return cwi_reject(draft, "it cannot be split into %zu parts: %s", split, unsplittable);
    }
    cwi_hindrance why = judge_axes(draft->body, task, &task->split_axes);
    if (!task->split_axes) {
        return split == CW_SPLIT_AUTO || !why.writer || refuse(draft, split, &why);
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
    uint8_t axes = 0;
    return judge_axes(body, task, &axes);
}
