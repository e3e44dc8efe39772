/* Keeps a kernel away from a slow device until its first launch there can be repaid.
 *
 * A CPU's driver compiles a kernel at its first launch, which takes longer than many whole programs
 * do on a GPU. Nobody knows how long a program will go on, so the device is started once it would
 * by now have saved as much as that costs. */
#include "sched/placement/internal.h"

static const double LARGEST_SHARE = 0.5;

/* The share of the time that the slow device would save. Claims say little about a narrow launch.
 */
static double share_of(cwi_placement *placement, const cw_run *run, const cwi_task *task,
                       unsigned slow, unsigned fast)
{
    cw_box items = cwi_task_range(task);
    const cw_device *device = cwi_mem_device(placement->mem, slow);
    if (cwi_group_count(device, task, &items) <= device->info.compute_units) {
        return LARGEST_SHARE;
    }
    cwi_forecast there = cwi_forecast_of(placement, run, task, &items, slow);
    cwi_forecast here = cwi_forecast_of(placement, run, task, &items, fast);
    double seconds = cwi_forecast_seconds(&here);
    return CWI_MIN(seconds / (seconds + cwi_forecast_seconds(&there)), LARGEST_SHARE);
}

cwi_device_set cwi_worth_starting(cwi_placement *placement, const cw_run *run, const cwi_task *task,
                                  cwi_device_set devices)
{
    cwi_device_set others = devices & ~placement->slow_starters;
    cwi_cost *cost = others ? cwi_task_cost(placement->costs, run->body, task) : NULL;
    if (!cost) {
        return devices;
    }
    for (cwi_device_set set = devices & ~others; set; set &= set - 1) {
        const cw_device *device = cwi_mem_device(placement->mem, cwi_lowest_device(set));
        double spent = cost->clock + cost->link_seconds;
        double price = device->first_launch_seconds;
        if (!cwi_cost_knows(cost, device) &&
            (spent * LARGEST_SHARE < price ||
             spent * share_of(placement, run, task, device->position, cwi_lowest_device(others)) <
                 price)) {
            devices &= ~cwi_device_bit(device->position);
        }
    }
    return devices;
}
