/* Starts a run, unless a reason to refuse it can be known beforehand. */
#include "sched/core.h"
#include "sched/parts/cut.h"
#include "sched/parts/misfit.h"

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

/* A fused task cannot be packed, as its members could if one of its pieces did not fit. */
static bool surely_fits(cwi_core *core, cwi_work work, cwi_device_set devices)
{
    bool fits = cwi_member_count(work.body, work.task) == 1 || !work.task->split_axes;
    for (; devices && !fits; devices &= devices - 1) {
        work.lane = cwi_lowest_device(devices);
        fits = cwi_most_piece_bytes(&core->mem, &work) <=
               cwi_mem_device(&core->mem, work.lane)->info.budget_bytes;
    }
    return fits;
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
            .is_hopeful = true,
        };
        cwi_device_set fitting = cwi_fitting_devices(&core->mem, work, allowed, 0);
        if (!fitting || !surely_fits(core, work, fitting)) {
            return cwi_member_count(body, task) > 1
                       ? cwi_fail(error, CW_ERROR_TOO_LARGE, "a fused task may not fit")
                       : cwi_refuse_size(&core->mem, work, allowed, error);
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
