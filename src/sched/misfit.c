/* Finds the argument that keeps some work from fitting, and the cause. */
#include "sched/misfit.h"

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

static burden burden_of(const cwi_work *work, uint32_t use)
{
    const cw_data *data = work->body->uses.items[use].data;
    const cwi_access *accesses = &work->body->accesses.items[work->task->first_access];
    burden found = {.access = accesses};
    size_t first = SIZE_MAX;
    size_t past = 0;
    size_t most = 0;
    for (const cwi_access *access = accesses; access < accesses + work->task->access_count;
         access++) {
        cw_box boxes[CWI_MAX_BOXES];
        size_t count = access->use == use ? cwi_work_boxes(work, access, boxes) : 0;
        size_t elements = 0;
        for (size_t i = 0; i < count; i++) {
            first = CWI_MIN(first, cwi_box_first(&boxes[i], data->whole.extent));
            past = CWI_MAX(past, cwi_box_past(&boxes[i], data->whole.extent));
            elements += cwi_box_volume(&boxes[i]);
        }
        if (count && !found.is_whole && (elements > most || is_whole(work, access))) {
            found.access = access;
            found.is_whole = is_whole(work, access);
            most = elements;
        }
        found.touched += elements * data->element_bytes;
    }
    found.held = found.is_whole ? data->bytes : (past - CWI_MIN(first, past)) * data->element_bytes;
    return found;
}

static burden heaviest_of(const cwi_work *work)
{
    burden heaviest = {.access = &work->body->accesses.items[work->task->first_access]};
    for (size_t i = 0; i < work->task->access_count; i++) {
        burden own = burden_of(work, cwi_task_accesses(work->body, work->task)[i].use);
        heaviest = own.held > heaviest.held ? own : heaviest;
    }
    return heaviest;
}

static char *why_not_cut(const cwi_work *work)
{
    const cwi_task *task = work->task;
    if (task->split != CW_SPLIT_AUTO) {
        return cwi_format("%s; let it be split automatically, or into more parts",
                          task->split == CW_SPLIT_OFF ? "splitting is switched off for it"
                                                      : "its number of parts is fixed");
    }
    cwi_hindrance why = cwi_find_hindrance(work->body, task);
    char *reason = cwi_hindrance_text(work->body, task, &why);
    char *text = reason ? cwi_format("it cannot be split, as %s", reason) : NULL;
    free(reason);
    return text;
}

static char *cause_of(const cwi_work *work, const burden *heaviest)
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
    if (task->split != CW_SPLIT_AUTO || !task->split_axes) {
        return why_not_cut(work);
    }
    if (heaviest->access->is_vague) {
        return cwi_format(
            "its index at %s depends on data, is not linear, or may overflow; declare "
            "the region that a work-item keeps to, or the rows that it reads between",
            cwi_access_line(work->body, heaviest->access).text);
    }
    if (heaviest->touched < heaviest->held / 2) {
        return cwi_format(
            "a work-group touches only %s of it, but those lie far apart, and a part "
            "holds all that is between them; keep them together, as in the same rows, or "
            "make them separate data",
            cwi_bytes_phrase(heaviest->touched).text);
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
    burden heaviest = heaviest_of(&piece);
    char *cause = cause_of(&piece, &heaviest);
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
