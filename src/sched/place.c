/* Places a ready task: has the policy choose, and turns the choice into pending parts. */
#include "sched/sched.h"

static cwi_part *add_part(cwi_core *core, const cwi_entry *entry, unsigned device, cw_box items,
                          const char *reason)
{
    cwi_part *part = cwi_part_create(core, entry->run, entry->task, device, items);
    if (part) {
        part->reason = reason;
        part->seconds = entry->seconds;
        cwi_lane_add_pending(core, part, NULL);
    }
    return part;
}

void cwi_assign(cwi_core *core, const cwi_entry *entry, unsigned device, const char *reason)
{
    const cwi_task *task = cwi_run_task(entry->run, entry->task);
    if (!reason) {
        bool has_choice = cwi_device_total(cwi_allowed_devices(core, entry->run, task)) > 1;
        reason = !has_choice            ? "the only device for it"
                 : core->policy->adapts ? "earliest finish, behind the work that was queued"
                                        : "its turn";
    }
    core->last_key = CWI_MAX(core->last_key, entry->key);
    cwi_task_placed(entry->run, entry->task, 1);
    add_part(core, entry, device, cwi_task_range(task), reason);
}

/* The next of the allowed devices in turn on which the part fits. */
static unsigned deal(cwi_core *core, const cwi_choice *choice, const cw_box *items, size_t index)
{
    cwi_work work = {.body = choice->run->body, .task = choice->task, .items = *items};
    cwi_device_set from_turn = choice->allowed;
    for (size_t skipped = index % cwi_device_total(choice->allowed); skipped > 0; skipped--) {
        from_turn &= from_turn - 1;
    }
    cwi_device_set fitting = cwi_fitting_devices(core, work, choice->allowed, choice->run->roomy);
    if (!fitting || (fitting & from_turn)) {
        return cwi_lowest_device(fitting ? fitting & from_turn : from_turn);
    }
    return cwi_lowest_device(fitting);
}

/* Without a partition, the parts are those that the user asked for. */
static void assign_parts(cwi_core *core, const cwi_choice *choice, size_t count)
{
    cw_run *run = choice->run;
    cwi_entry entry = *choice->entry;
    const cwi_partition *partition = choice->partition;
    core->last_key = CWI_MAX(core->last_key, entry.key);
    cwi_task_placed(run, entry.task, count);
    struct cwi_reduction *reduction =
        choice->task->reduces ? cwi_reduction_create(core, run, entry.task, count) : NULL;
    for (size_t index = 0; index < count && !core->mem.stream.broken; index++) {
        cw_box items = cwi_task_range(choice->task);
        if (partition) {
            items.origin[partition->axis] = partition->cuts[index];
            items.extent[partition->axis] = partition->cuts[index + 1] - partition->cuts[index];
        } else {
            items = cwi_forced_items(run->body, choice->task, index);
        }
        unsigned device = partition ? partition->devices[index] : deal(core, choice, &items, index);
        cwi_forecast forecast = cwi_forecast_of(core, run, choice->task, &items, device);
        entry.seconds = (float)cwi_forecast_seconds(&forecast);
        cwi_part *part = add_part(core, &entry, device, items,
                                  partition ? choice->reason : "split as the task asks");
        if (part) {
            part->index = index;
            part->count = count;
        }
        if (part && reduction) {
            cwi_reduction_join(reduction, part, index);
        }
    }
    if (reduction) {
        cwi_reduction_release(core, reduction);
    }
}

/* Whether the task would sit on its device for long, waiting for another, in the way of others. */
static bool would_stall(const cwi_core *core, const cwi_choice *choice)
{
    const cwi_task_state *state = choice->state;
    if (!state->unfinished || state->lane == CWI_NO_LANE || state->lane == choice->device) {
        return false;
    }
    const cwi_lane *lane = &core->lanes[choice->device];
    return state->unsure || choice->ready_at > cwi_lane_free_at(core, choice->device) +
                                                   lane->held_seconds + CWI_HORIZON_SECONDS / 8;
}

static void fail_placement(cwi_core *core, const cwi_choice *choice)
{
    cw_run *run = choice->run;
    cwi_device_set lost = choice->task->devices & run->devices & ~core->alive;
    cwi_run_fail(
        core, run, choice->entry->task + 1, lost ? CW_ERROR_DEVICE_LOST : CW_ERROR_TOO_LARGE,
        "%s has no device left to run on: %s", cwi_task_phrase(run->body, choice->task).text,
        lost ? cwi_error_text(&core->lanes[cwi_lowest_device(lost)].loss) : "it does not fit");
}

void cwi_place_task(cwi_core *core, cwi_entry entry)
{
    cw_run *run = entry.run;
    cwi_choice choice;
    memset(&choice, 0, offsetof(cwi_choice, fresh));
    choice.entry = &entry;
    choice.run = run;
    choice.task = cwi_run_task(run, entry.task);
    choice.state = &run->tasks[entry.task];
    choice.allowed = cwi_allowed_devices(core, run, choice.task);
    choice.ready_at =
        run->owner.submitted + (choice.state->unfinished ? choice.state->ready_at : 0);

    size_t forced = choice.task->split > 1 ? cwi_forced_count(run->body, choice.task) : 1;
    if (forced == 1 && (choice.allowed & ~run->roomy)) {
        cwi_work work = {
            .body = run->body, .task = choice.task, .items = cwi_task_range(choice.task)};
        choice.allowed = cwi_fitting_devices(core, work, choice.allowed, run->roomy);
    }
    if (!choice.allowed) {
        fail_placement(core, &choice);
        return;
    }
    choice.device = cwi_lowest_device(choice.allowed);
    if (forced == 1 && (choice.allowed & (choice.allowed - 1))) {
        core->policy->choose(core, &choice);
    }
    entry.seconds = (float)choice.seconds;
    if (forced > 1 || choice.partition) {
        assign_parts(core, &choice, choice.partition ? choice.partition->count : forced);
    } else if (core->device_count > 1 && !choice.is_trial && would_stall(core, &choice)) {
        choice.state->stage = CWI_DEFERRED;
    } else if (core->open & cwi_device_bit(choice.device)) {
        cwi_assign(core, &entry, choice.device, choice.reason);
    } else {
        cwi_lane_hold(core, choice.device, entry);
    }
}
