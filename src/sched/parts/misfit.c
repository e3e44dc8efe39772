/* Finds the argument that keeps some work from fitting, and the cause. */
#include "sched/parts/misfit.h"

#include "graph/splittable.h"
#include "sched/parts/cut.h"

#include <stdlib.h>

/* What the work needs of one data. */
typedef struct burden {
    const cwi_access *access; /* the one that touches most, or keeps it whole */
    size_t touched, held;     /* bytes */
    bool is_whole;            /* as an image, or in constant memory */
} burden;

static bool is_whole(const cwi_work *work, const cwi_access *access)
{
    const cw_kernel *kernel = work->task->kernel;
    return cwi_access_slot(work->body, access)->image_rank ||
           (kernel && kernel->facts->parameters[access->position].kind == CW_PARAMETER_CONSTANT);
}

/* Work that does not fit has one. */
static const cwi_access *first_access(const cwi_work *work)
{
    return &work->body->accesses.items[work->task->first_access];
}

static burden burden_of(cwi_mem *mem, const cwi_work *work, uint32_t use)
{
    const cw_data *data = work->body->uses.items[use].data;
    const cwi_access *accesses = cwi_task_accesses(work->body, work->task);
    burden found = {.access = first_access(work)};
    size_t most = 0;
    for (const cwi_access *access = accesses; access < accesses + work->task->access_count;
         access++) {
        cw_box boxes[CWI_MAX_BOXES];
        size_t count = access->use == use ? cwi_work_boxes(work, access, boxes) : 0;
        size_t elements = 0;
        for (size_t i = 0; i < count; i++) {
            elements += cwi_box_volume(&boxes[i]);
        }
        if (count && !found.is_whole && (elements > most || is_whole(work, access))) {
            found.access = access;
            found.is_whole = is_whole(work, access);
            most = elements;
        }
        found.touched += elements * data->element_bytes;
    }
    found.held = most ? cwi_access_bytes(mem, work, found.access) : 0;
    return found;
}

static burden heaviest_of(cwi_mem *mem, const cwi_work *work)
{
    burden heaviest = {.access = first_access(work)};
    for (size_t i = 0; i < work->task->access_count; i++) {
        burden own = burden_of(mem, work, cwi_task_accesses(work->body, work->task)[i].use);
        heaviest = own.held > heaviest.held ? own : heaviest;
    }
    return heaviest;
}

static char *obstacle_text(const cwi_work *work, const cwi_access *access)
{
    const cwi_kernel_facts *facts = work->task->kernel->facts;
    const cw_parameter *parameter = &facts->parameters[access->position];
    cwi_packing_obstacle obstacle = cwi_find_packing_obstacle(work, access);
    if (obstacle == CWI_IS_VIEW) {
        return cwi_strdup("it is given as a view; give the data itself");
    }
    if (obstacle == CWI_STRADDLES_ROWS) {
        return cwi_format("its rows are no whole number of what '%s' points to; make them so",
                          parameter->name);
    }
    if (facts->unpackable) {
        return cwi_strdup(facts->unpackable);
    }
    if (access->position >= CWI_MOST_PACKABLE) {
        return cwi_format("'%s' is not among the first %d parameters; move it forward",
                          parameter->name, CWI_MOST_PACKABLE);
    }
    const char *escape = facts->escapes[access->position];
    return cwi_format("the pointer '%s' %s", parameter->name,
                      escape ? escape : "is used where the use cannot be seen; only subscript it");
}

/* For data of which a part would hold far more than it touches. */
static char *why_not_packed(const cwi_work *work, const burden *heaviest)
{
    const cwi_access *accesses = cwi_task_accesses(work->body, work->task);
    cwi_phrase touched = cwi_bytes_phrase(heaviest->touched);
    for (const cwi_access *at = accesses; at < accesses + work->task->access_count; at++) {
        if (at->use == heaviest->access->use &&
            cwi_find_packing_obstacle(work, at) != CWI_PACKABLE) {
            char *reason = obstacle_text(work, at);
            char *text = reason ? cwi_format("only %s of it are touched at once, but those lie far "
                                             "apart, and cannot be packed, as %s",
                                             touched.text, reason)
                                : NULL;
            free(reason);
            return text;
        }
    }
    return cwi_format("only %s of it are touched at once, but in more than %d separate places, so "
                      "what is between some is held too; keep them together, as in the same rows, "
                      "or make them separate data",
                      touched.text, CWI_MAX_CELLS);
}

/* A span is all that can be derived for an index that does not follow the data's rows. */
static bool is_span(const cwi_work *work, const cwi_access *access)
{
    return cwi_access_data(work->body, access)->whole.rank == 1 ||
           cwi_access_pattern(work->body, access).is_flat;
}

static char *why_not_cut(const cwi_work *work, size_t room)
{
    const cwi_task *task = work->task;
    if (task->split != CW_SPLIT_AUTO) {
        return cwi_format("%s; let it be split automatically, or into more parts",
                          task->split == CW_SPLIT_OFF ? "splitting is switched off for it"
                                                      : "its number of parts is fixed");
    }
    cwi_hindrance why = cwi_find_hindrance(work->body, task);
    char *reason = cwi_hindrance_text_within(work->body, task, &why, room);
    char *text = reason ? cwi_format("it cannot be split, as %s", reason) : NULL;
    free(reason);
    return text;
}

/* `room` is the most bytes that one data can take. */
static char *cause_of(const cwi_work *work, const burden *heaviest, size_t room)
{
    const cwi_task *task = work->task;
    if (task->kind != CWI_TASK_KERNEL) {
        return cwi_strdup("a library task is never split; give it smaller boxes");
    }
    if (heaviest->is_whole) {
        return cwi_strdup("an image, or constant memory, is always whole; take a global pointer");
    }
    if (task->kernel->facts->unsliceable && !task->kernel->facts->unsplittable) {
        return cwi_format("%s; write it so", task->kernel->facts->unsliceable);
    }
    if (heaviest->touched < heaviest->held / 2 && !task->kernel->facts->unsplittable) {
        return why_not_packed(work, heaviest);
    }
    if (task->split != CW_SPLIT_AUTO || !task->split_axes) {
        return why_not_cut(work, room);
    }
    if (heaviest->access->is_vague) {
        return cwi_format(
            "its index at %s depends on data, is not linear, or may overflow; declare "
            "the region that a work-item keeps to, or the rows that it reads between",
            cwi_access_line(work->body, heaviest->access).text);
    }
    if (heaviest->access->is_derived && is_span(work, heaviest->access)) {
        return cwi_strdup("a single work-group's index runs over that much; if it strides, as down "
                          "a column, give the data its rows, and else use smaller work-groups or "
                          "data");
    }
    return cwi_strdup(
        heaviest->access->is_derived
            ? "a single work-group touches that much; use smaller work-groups or data"
            : "that much is declared for a single work-group; declare less if it touches less");
}

cw_status cwi_refuse_size(cwi_mem *mem, cwi_work work, cwi_device_set allowed, cwi_error *error)
{
    work.lane = cwi_lowest_device(allowed);
    for (; allowed; allowed &= allowed - 1) {
        const cw_device *device = cwi_mem_device(mem, cwi_lowest_device(allowed));
        if (device->info.budget_bytes > cwi_mem_device(mem, work.lane)->info.budget_bytes) {
            work.lane = device->position;
        }
    }
    const cw_device_info *info = &cwi_mem_device(mem, work.lane)->info;
    size_t largest = 0;
    size_t bytes = cwi_least_bytes(mem, &work, &largest);
    bool over_budget = bytes > info->budget_bytes;
    cwi_work piece = cwi_hardest_piece(mem, &work);
    burden heaviest = heaviest_of(mem, &piece);
    char *cause =
        cause_of(&piece, &heaviest, CWI_MIN(info->budget_bytes, info->max_allocation_bytes));
    if (!cause) {
        return cwi_fail_memory(error);
    }
    cwi_fail(
        error, CW_ERROR_TOO_LARGE,
        "%s does not fit on any device: %s needs %s %s, but the %s of %s is %s. The most goes to "
        "argument %u, \"%s\": %s%s",
        cwi_task_phrase(work.body, work.task).text,
        work.task->split_axes ? "even one part of it" : "it",
        cwi_bytes_phrase(over_budget ? bytes : largest).text,
        over_budget ? "at once" : "in one allocation",
        over_budget ? "budget" : "largest allocation", info->name,
        cwi_bytes_phrase(over_budget ? info->budget_bytes : info->max_allocation_bytes).text,
        heaviest.access->position + 1U, cwi_access_data(work.body, heaviest.access)->name, cause,
        over_budget ? ", or raise the memory limit" : "");
    free(cause);
    return error->status;
}
