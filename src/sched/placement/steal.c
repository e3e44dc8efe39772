/* Lets a device that is out of work take some that waits for another. */
#include "sched/placement/internal.h"

enum { ENTRIES_TRIED = 4 };

static const double SHORTEST_STOLEN_SECONDS = 1e-3;
static const char FELL_BEHIND[] = "taken from a device that fell behind";

/* A device that is overdue is taken to need as long again. */
static double finishes_at(const cwi_placement *placement, unsigned device)
{
    return cwi_lane_free_at(placement->parts, device) + placement->backlogs[device].seconds +
           cwi_lane_overdue(placement->parts, device);
}

static bool may_run(cwi_placement *placement, const cw_run *run, cwi_work work, unsigned thief)
{
    cwi_device_set allowed = cwi_allowed_devices(placement->parts, run, work.task);
    if (allowed & placement->slow_starters) {
        allowed = cwi_worth_starting(placement, run, work.task, allowed);
    }
    allowed &= cwi_device_bit(thief);
    return cwi_fitting_devices(placement->mem, work, allowed, run->roomy) != 0;
}

static const char *reason_to_take(cwi_placement *placement, const cwi_entry *entry, unsigned victim,
                                  unsigned thief, float *seconds)
{
    const cwi_task *task = cwi_run_task(entry->run, entry->task);
    cwi_work work = cwi_run_work(entry->run, task, cwi_task_range(task));
    if (cwi_task_outlook(entry->run, entry->task).waits ||
        !may_run(placement, entry->run, work, thief)) {
        return NULL;
    }
    cwi_forecast forecast = cwi_forecast_of(placement, entry->run, task, &work.items, thief);
    double taken = forecast.launch.seconds + forecast.moves + forecast.recurring;
    *seconds = (float)cwi_forecast_seconds(&forecast);
    if (cwi_lane_free_at(placement->parts, thief) + 1.1 * taken < finishes_at(placement, victim)) {
        return FELL_BEHIND;
    }
    double idle_since = CWI_MAX(forecast.launch.sampled_at, entry->run->owner.submitted);
    idle_since = CWI_MAX(idle_since, cwi_lane_idle_since(placement->parts, thief));
    return placement->stream->now - idle_since > CWI_PATIENCE * taken
               ? "to measure an idle device again"
               : NULL;
}

/* The heap's last entries are among those that their device would get to last. */
static bool take_task(cwi_placement *placement, unsigned victim, unsigned thief)
{
    const cwi_heap *backlog = &placement->backlogs[victim].heap;
    for (size_t index = backlog->count; index-- > 0 && backlog->count - index <= ENTRIES_TRIED;) {
        float seconds = 0;
        if (backlog->items[index].run->stopped) {
            continue;
        }
        const char *reason =
            reason_to_take(placement, &backlog->items[index], victim, thief, &seconds);
        if (reason) {
            cwi_entry entry = cwi_backlog_take(placement, victim, index);
            entry.seconds = seconds;
            cwi_assign(placement, &entry, thief, reason);
            return true;
        }
    }
    return false;
}

static double seconds_on(cwi_placement *placement, const cw_run *run, const cwi_work *work,
                         unsigned device)
{
    cwi_forecast forecast = cwi_forecast_of(placement, run, work->task, &work->items, device);
    return cwi_forecast_seconds(&forecast);
}

/* Takes the end of what is left of a launch that goes through the victim piece by piece. */
static bool take_remainder(cwi_placement *placement, unsigned victim, unsigned thief)
{
    cwi_work work;
    const cw_run *run = cwi_lane_remainder(placement->parts, victim, thief, &work);
    unsigned axis = 0;
    if (!run || !may_run(placement, run, work, thief) ||
        !cwi_cut_axis(work.body, work.task, &work.items, 2, &axis)) {
        return false;
    }
    double there = seconds_on(placement, run, &work, victim);
    double here = seconds_on(placement, run, &work, thief);
    double share = there / (there + here) / 2;
    size_t extent = work.items.extent[axis];
    size_t granule = cwi_cut_granule(work.task, axis, extent, 2);
    size_t kept = ((size_t)((double)extent * (1 - share)) / granule + 1) * granule;
    cwi_assignment end = {.device = thief, .seconds = here * share, .reason = FELL_BEHIND};
    return kept < extent && end.seconds >= SHORTEST_STOLEN_SECONDS &&
           cwi_lane_hand_over(placement->parts, victim, axis, kept, &end);
}

bool cwi_steal(cwi_placement *placement, unsigned thief)
{
    unsigned victim = CWI_NO_LANE;
    double latest = 0;
    for (cwi_device_set set =
             cwi_alive_devices(placement->parts) & ~cwi_open_devices(placement->parts);
         set; set &= set - 1) {
        unsigned device = cwi_lowest_device(set);
        if ((placement->backlogs[device].heap.count ||
             cwi_lane_has_pending(placement->parts, device)) &&
            finishes_at(placement, device) >= latest) {
            latest = finishes_at(placement, device);
            victim = device;
        }
    }
    return victim != CWI_NO_LANE &&
           (take_task(placement, victim, thief) || take_remainder(placement, victim, thief));
}
