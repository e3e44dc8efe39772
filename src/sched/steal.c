/* Lets a device that is out of work take some that waits for another. */
#include "sched/sched.h"

enum { ENTRIES_TRIED = 4 };

static const double SHORTEST_STOLEN_SECONDS = 1e-3;

/* A device that is overdue is taken to need as long again. */
static double finishes_at(const cwi_core *core, unsigned device)
{
    const cwi_lane *lane = &core->lanes[device];
    double overdue = lane->issued ? cwi_core_now(core) - lane->since - lane->issued_seconds : 0;
    return cwi_lane_free_at(core, device) + lane->held_seconds + CWI_MAX(overdue, 0);
}

static bool may_run(cwi_core *core, const cw_run *run, cwi_work work, unsigned thief)
{
    cwi_device_set allowed = cwi_allowed_devices(core, run, work.task) & cwi_device_bit(thief);
    return cwi_fitting_devices(core, work, allowed, run->roomy) != 0;
}

static const char *reason_to_take(cwi_core *core, const cwi_entry *entry, unsigned victim,
                                  unsigned thief, float *seconds)
{
    const cwi_task *task = cwi_run_task(entry->run, entry->task);
    cwi_work work = {.body = entry->run->body, .task = task, .items = cwi_task_range(task)};
    if (entry->run->tasks[entry->task].unfinished || !may_run(core, entry->run, work, thief)) {
        return NULL;
    }
    cwi_forecast forecast = cwi_forecast_of(core, entry->run, task, &work.items, thief);
    double taken = forecast.launch.seconds + forecast.moves + forecast.streamed;
    *seconds = (float)cwi_forecast_seconds(&forecast);
    if (cwi_lane_free_at(core, thief) + 1.1 * taken < finishes_at(core, victim)) {
        return "taken from a device that fell behind";
    }
    const cwi_lane *lane = &core->lanes[thief];
    double idle_since = CWI_MAX(forecast.launch.sampled_at, entry->run->owner.submitted);
    bool is_idle = lane->issued == 0 && lane->blocked == 0;
    return is_idle && cwi_core_now(core) - CWI_MAX(idle_since, lane->since) > CWI_PATIENCE * taken
               ? "to measure an idle device again"
               : NULL;
}

/* The heap's last entries are among those that their device would get to last. */
static bool take_task(cwi_core *core, unsigned victim, unsigned thief)
{
    const cwi_heap *held = &core->lanes[victim].held;
    for (size_t index = held->count; index-- > 0 && held->count - index <= ENTRIES_TRIED;) {
        float seconds = 0;
        const char *reason = reason_to_take(core, &held->items[index], victim, thief, &seconds);
        if (reason) {
            cwi_entry entry = cwi_lane_unhold(core, victim, index);
            entry.run->entries--;
            entry.seconds = seconds;
            cwi_assign(core, &entry, thief, reason);
            return true;
        }
    }
    return false;
}

static double seconds_on(cwi_core *core, const cwi_part *part, const cwi_task *task,
                         unsigned device)
{
    cwi_forecast forecast = cwi_forecast_of(core, part->run, task, &part->items, device);
    return cwi_forecast_seconds(&forecast);
}

/* Takes the end of what is left of a launch that streams through the victim. */
static bool take_rest(cwi_core *core, unsigned victim, unsigned thief)
{
    cwi_part *part = CWI_MEMBER(core->lanes[victim].pending.last, cwi_part, link);
    if (!part || !part->streams || (part->excluded & cwi_device_bit(thief)) ||
        core->lanes[thief].guesses) {
        return false;
    }
    cwi_work work = cwi_part_work(part);
    unsigned axis = 0;
    if (!may_run(core, part->run, work, thief) ||
        !cwi_cut_axis(work.body, work.task, &part->items, 2, &axis)) {
        return false;
    }
    double there = seconds_on(core, part, work.task, victim);
    double here = seconds_on(core, part, work.task, thief);
    double share = there / (there + here) / 2;
    size_t extent = part->items.extent[axis];
    size_t granule = cwi_cut_granule(work.task, axis, extent, 2);
    size_t kept = ((size_t)((double)extent * (1 - share)) / granule + 1) * granule;
    cwi_part *rest = kept < extent && here * share >= SHORTEST_STOLEN_SECONDS
                         ? cwi_part_cut(core, part, axis, kept)
                         : NULL;
    if (rest) {
        cwi_lane_remove_pending(core, rest);
        rest->lane = thief;
        rest->seconds = here * share;
        rest->streams = false;
        rest->most_bytes = 0;
        rest->reason = "taken from a device that fell behind";
        cwi_lane_add_pending(core, rest, NULL);
    }
    return rest != NULL;
}

bool cwi_steal(cwi_core *core, unsigned thief)
{
    unsigned victim = CWI_NO_LANE;
    double latest = 0;
    for (cwi_device_set set = core->alive & ~core->open; set; set &= set - 1) {
        unsigned device = cwi_lowest_device(set);
        const cwi_lane *lane = &core->lanes[device];
        if ((lane->held.count || lane->pending.first) && finishes_at(core, device) >= latest) {
            latest = finishes_at(core, device);
            victim = device;
        }
    }
    return victim != CWI_NO_LANE &&
           (take_task(core, victim, thief) || take_rest(core, victim, thief));
}
