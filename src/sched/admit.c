/* Finds the reasons to refuse a run that can be known before it starts. */
#include "sched/sched.h"

cw_status cwi_check_input(cwi_core *core, const cwi_body *body, const cwi_access *access,
                          const cw_box *box, cwi_error *error)
{
    const cw_data *data = cwi_access_data(body, access);
    cw_box gap;
    cwi_gap kind = cwi_state_find_gap(&core->mem, data->state, box, &gap);
    if (core->mem.stream.broken) {
        return cwi_fail_memory(error);
    }
    if (kind == CWI_NO_GAP || (kind == CWI_NEVER_WRITTEN && access->mode == CW_AUTO)) {
        return CW_OK;
    }
    cwi_phrase who = cwi_argument_phrase(body, &body->tasks.items[access->task], access->position);
    if (kind == CWI_NEVER_WRITTEN) {
        return cwi_fail(error, CW_ERROR_UNDEFINED,
                        "%s: it reads %s of \"%s\", which is undefined, as nothing has written it; "
                        "fill or write it first",
                        who.text, cwi_box_phrase(&gap).text, data->name);
    }
    const cwi_error *loss = &data->state->loss;
    bool by_device = loss->status == CW_ERROR_DEVICE_LOST || loss->status == CW_ERROR_DEVICE_FAULT;
    return cwi_fail(error, by_device ? CW_ERROR_DEVICE_LOST : CW_ERROR_UNDEFINED,
                    "%s: it reads %s of \"%s\", which is undefined until it is written again: %s",
                    who.text, cwi_box_phrase(&gap).text, data->name, cwi_error_text(loss));
}

cwi_device_set cwi_roomy_devices(const cwi_core *core, const cwi_body *body)
{
    cwi_device_set roomy = 0;
    for (unsigned device = 0; device < core->device_count; device++) {
        const cw_device_info *info = &core->lanes[device].device->info;
        if (body->footprint <= info->budget_bytes && body->largest <= info->max_allocation_bytes) {
            roomy |= cwi_device_bit(device);
        }
    }
    return roomy;
}

static const char *advice_for(const cwi_task *task)
{
    if (task->kind != CWI_TASK_KERNEL) {
        return "give it smaller boxes";
    }
    if (task->split != CW_SPLIT_AUTO) {
        return "let it be split into more parts";
    }
    return task->split_axes ? "narrow the regions that do not follow the launch"
                            : "say which elements a work-item touches, so that it can be split";
}

static cw_status refuse_size(cwi_core *core, cwi_work work, cwi_device_set allowed,
                             cwi_error *error)
{
    work.lane = cwi_lowest_device(allowed);
    for (; allowed; allowed &= allowed - 1) {
        const cw_device *device = core->lanes[cwi_lowest_device(allowed)].device;
        if (device->info.budget_bytes > core->lanes[work.lane].device->info.budget_bytes) {
            work.lane = device->position;
        }
    }
    const cw_device_info *info = &core->lanes[work.lane].device->info;
    size_t largest = 0;
    size_t bytes = cwi_least_bytes(core, &work, &largest);
    bool over_budget = bytes > info->budget_bytes;
    return cwi_fail(
        error, CW_ERROR_TOO_LARGE,
        "%s does not fit on any device: %s needs %s %s, but the %s of %s is %s; %s%s",
        cwi_task_phrase(work.body, work.task).text,
        work.task->split_axes ? "even one part of it" : "it",
        cwi_bytes_phrase(over_budget ? bytes : largest).text,
        over_budget ? "at once" : "in one allocation",
        over_budget ? "budget" : "largest allocation", info->name,
        cwi_bytes_phrase(over_budget ? info->budget_bytes : info->max_allocation_bytes).text,
        advice_for(work.task), over_budget ? ", or raise the memory limit" : "");
}

static cw_status check_task(cwi_core *core, const cwi_body *body, const cwi_task *task,
                            cwi_device_set devices, cwi_device_set roomy, cwi_error *error)
{
    cwi_device_set allowed = task->devices & devices & core->alive;
    if (!(task->devices & devices)) {
        return cwi_fail(error, CW_ERROR_INVALID,
                        "%s cannot run on any of the devices that the run is restricted to",
                        cwi_task_phrase(body, task).text);
    }
    if (!allowed) {
        return cwi_fail(
            error, CW_ERROR_DEVICE_LOST, "%s has no device left to run on: %s",
            cwi_task_phrase(body, task).text,
            cwi_error_text(&core->lanes[cwi_lowest_device(task->devices & devices)].loss));
    }
    size_t count = allowed & roomy ? 0 : cwi_forced_count(body, task);
    const size_t samples[] = {0, count / 2, count - 1};
    for (size_t i = 0; i < CWI_MIN(count, 3); i++) {
        cwi_work work = {
            .body = body,
            .task = task,
            .items = cwi_forced_items(body, task, samples[i]),
        };
        if (!cwi_fitting_devices(core, work, allowed, 0)) {
            return refuse_size(core, work, allowed, error);
        }
    }
    return CW_OK;
}

cw_status cwi_core_admit(cwi_core *core, const cwi_body *body, cwi_device_set devices,
                         cwi_error *error, cw_task *task)
{
    cwi_device_set roomy = cwi_roomy_devices(core, body);
    bool unhindered = (devices & core->alive & roomy) == cwi_first_devices(core->device_count);
    for (size_t i = 0; !unhindered && i < body->tasks.count; i++) {
        if (body->tasks.items[i].kind <= CWI_TASK_LIBRARY &&
            check_task(core, body, &body->tasks.items[i], devices, roomy, error) != CW_OK) {
            *task = i + 1;
            return error->status;
        }
    }
    for (size_t i = 0; i < body->inputs.count; i++) {
        const cwi_input *input = &body->inputs.items[i];
        const cwi_access *access = &body->accesses.items[input->access];
        if (cwi_access_data(body, access)->state->writer_claims == 0 &&
            cwi_check_input(core, body, access, &input->box, error) != CW_OK) {
            *task = access->task + 1;
            return error->status;
        }
    }
    if (core->mem.stream.broken) {
        return cwi_fail_memory(error);
    }
    return cwi_check_borrows(core, body, error, task);
}
