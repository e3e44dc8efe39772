/* Starts a host task, or the inspection of a kernel task, on the host's workers. */
#include "sched/parts/internal.h"

void cwi_start_host_task(cwi_parts *parts, cw_run *run, uint32_t task)
{
    const cwi_task *record = cwi_run_task(run, task);
    cwi_device_set devices = cwi_allowed_devices(parts, run, record);
    if (record->kind == CWI_TASK_KERNEL && !devices) {
        cwi_task_inspected(parts->runs, run, task, 0);
        return;
    }
    cwi_part *part = cwi_part_create(parts, run, task, CWI_HOST, cwi_task_range(record));
    if (!part) {
        return;
    }
    if (record->kind == CWI_TASK_KERNEL) {
        part->kind = CWI_INSPECTION;
        part->inspect = parts->inspect;
        part->inspected_on = cwi_lowest_device(devices);
    } else {
        cwi_task_placed(parts->runs, run, task, 1);
    }
    cwi_part_plan(parts, part);
}
