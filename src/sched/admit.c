/* Starts a run, unless a reason to refuse it can be known beforehand. */
#include "sched/core.h"
#include "sched/parts/cut.h"

static cwi_device_set roomy_devices(const cwi_core *core, const cwi_body *body)
{
    cwi_device_set roomy = 0;
    for (unsigned device = 0; device < core->mem.device_count; device++) {
        const cw_device_info *info = &cwi_mem_device(&core->mem, device)->info;
        if (body->footprint <= info->budget_bytes && body->largest <= info->max_allocation_bytes) {
            roomy |= cwi_device_bit(device);
        }
    }
    return roomy;
}

static cwi_phrase advice_for(const cwi_task *task)
{
    if (task->kind != CWI_TASK_KERNEL) {
        return cwi_phrase_of("give it smaller boxes");
    }
    if (task->kernel->facts->unsplittable) {
        return cwi_phrase_of("it cannot be split, as %s; change that",
                             task->kernel->facts->unsplittable);
    }
    if (task->kernel->facts->unsliceable) {
        return cwi_phrase_of("%s; write it so", task->kernel->facts->unsliceable);
    }
    if (task->split != CW_SPLIT_AUTO) {
        return cwi_phrase_of("let it be split into more parts");
    }
    return cwi_phrase_of(task->split_axes
                             ? "narrow the regions that do not follow the launch"
                             : "say which elements a work-item touches, so that it can be split");
}

static cw_status refuse_size(cwi_core *core, cwi_work work, cwi_device_set allowed,
                             cwi_error *error)
{
    work.lane = cwi_lowest_device(allowed);
    for (; allowed; allowed &= allowed - 1) {
        const cw_device *device = cwi_mem_device(&core->mem, cwi_lowest_device(allowed));
        if (device->info.budget_bytes > cwi_mem_device(&core->mem, work.lane)->info.budget_bytes) {
            work.lane = device->position;
        }
    }
    const cw_device_info *info = &cwi_mem_device(&core->mem, work.lane)->info;
    size_t largest = 0;
    size_t bytes = cwi_least_bytes(&core->mem, &work, &largest);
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
        advice_for(work.task).text, over_budget ? ", or raise the memory limit" : "");
}

static cw_status check_task(cwi_core *core, const cwi_body *body, const cwi_task *task,
                            cwi_device_set devices, cwi_device_set roomy, cwi_error *error)
{
    cwi_device_set allowed = task->devices & devices & cwi_alive_devices(core->parts);
    if (!(task->devices & devices)) {
        return cwi_fail(error, CW_ERROR_INVALID,
                        "%s cannot run on any of the devices that the run is restricted to",
                        cwi_task_phrase(body, task).text);
    }
    if (!allowed) {
        return cwi_fail(error, CW_ERROR_DEVICE_LOST, "%s has no device left to run on: %s",
                        cwi_task_phrase(body, task).text,
                        cwi_error_text(cwi_device_loss(
                            core->parts, cwi_lowest_device(task->devices & devices))));
    }
    size_t count = allowed & roomy ? 0 : cwi_forced_count(body, task);
    const size_t samples[] = {0, count / 2, count - 1};
    for (size_t i = 0; i < CWI_MIN(count, 3); i++) {
        cwi_work work = {
            .body = body,
            .task = task,
            .items = cwi_forced_items(body, task, samples[i]),
        };
        if (!cwi_fitting_devices(&core->mem, work, allowed, 0)) {
            return refuse_size(core, work, allowed, error);
        }
    }
    return CW_OK;
}

cw_status cwi_core_admit(cwi_core *core, const cwi_body *body, cwi_device_set devices,
                         cwi_error *error, cw_task *task)
{
    cwi_device_set roomy = roomy_devices(core, body);
    bool unhindered = (devices & cwi_alive_devices(core->parts) & roomy) ==
                      cwi_first_devices(core->mem.device_count);
    for (size_t i = 0; !unhindered && i < body->tasks.count; i++) {
        if (cwi_task_needs_device(&body->tasks.items[i]) &&
            check_task(core, body, &body->tasks.items[i], devices, roomy, error) != CW_OK) {
            *task = i + 1;
            return error->status;
        }
    }
    return cwi_runs_admit(core->runs, body, error, task);
}

bool cwi_core_submit(cwi_core *core, cw_run *run)
{
    cwi_ranking ranking =
        cwi_placement_ranking(core->placement, run, roomy_devices(core, run->body));
    return cwi_run_start(core->runs, run, &ranking);
}
