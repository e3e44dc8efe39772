/* Places a ready task: has the policy choose, and turns the choice into pending parts. */
#include "sched/placement/internal.h"

cwi_entry cwi_backlog_take(cwi_placement *placement, unsigned device, size_t index)
{
    placement->backlogged--;
    return cwi_ready_take(&placement->backlogs[device], index);
}

void cwi_assign(cwi_placement *placement, const cwi_entry *entry, unsigned device,
                const char *reason)
{
    const cwi_task *task = cwi_run_task(entry->run, entry->task);
    if (!reason) {
        bool has_choice =
            placement->device_count > 1 &&
            cwi_device_total(cwi_allowed_devices(placement->parts, entry->run, task)) > 1;
        reason = !has_choice                 ? "the only device for it"
                 : placement->policy->adapts ? "earliest finish, behind the work that was queued"
                                             : "its turn";
    }
    cwi_task_placed(placement->runs, entry->run, entry->task, 1);
    cwi_assignment whole = {.device = device,
                            .items = cwi_task_range(task),
                            .seconds = entry->seconds,
                            .reason = reason,
                            .count = 1};
    cwi_part_assign(placement->parts, entry->run, entry->task, &whole);
}

/* The next of the allowed devices in turn on which the part fits. */
static unsigned deal(cwi_placement *placement, const cwi_choice *choice, const cw_box *items,
                     size_t index)
{
    cwi_work work = cwi_run_work(choice->run, choice->task, *items);
    cwi_device_set from_turn = choice->allowed;
    for (size_t skipped = index % cwi_device_total(choice->allowed); skipped > 0; skipped--) {
        from_turn &= from_turn - 1;
    }
    cwi_device_set fitting =
        cwi_fitting_devices(placement->mem, work, choice->allowed, choice->run->roomy);
    if (!fitting || (fitting & from_turn)) {
        return cwi_lowest_device(fitting ? fitting & from_turn : from_turn);
    }
    return cwi_lowest_device(fitting);
}

/* Returns the part's device. Without a partition, the parts are those that the user asked for. */
static unsigned part_of(cwi_placement *placement, const cwi_choice *choice, size_t index,
                        cw_box *items)
{
    const cwi_partition *partition = choice->partition;
    if (!partition) {
        *items = cwi_forced_items(choice->run->body, choice->task, index);
        return deal(placement, choice, items, index);
    }
    *items = cwi_task_range(choice->task);
    items->origin[partition->axis] = partition->cuts[index];
    items->extent[partition->axis] = partition->cuts[index + 1] - partition->cuts[index];
    return partition->devices[index];
}

/* Once one part has run, a launch can no longer go whole. So all variants are built first, while
 * the task waits and is then placed anew. ABSENT says that it is quicker run whole meanwhile. */
static cwi_variant_state prepare_parts(cwi_placement *placement, const cwi_choice *choice,
                                       size_t count)
{
    cw_box items;
    size_t awaited = count;
    double seconds = 0;
    for (size_t index = 0; index < count; index++) {
        unsigned device = part_of(placement, choice, index, &items);
        cwi_variant_status status = cwi_part_variant(
            placement->parts, choice->run, choice->entry->task, device, &items, CWI_VARIANT_START);
        if (status.state == CWI_VARIANT_FAILED) {
            return status.state;
        }
        if (status.state != CWI_VARIANT_READY) {
            awaited = index;
            seconds = CWI_MAX(seconds, status.seconds);
        }
    }
    if (awaited == count) {
        return CWI_VARIANT_READY;
    }
    double gain = choice->seconds * (double)(count - 1) / (double)count;
    if (choice->partition && (choice->run->roomy & cwi_device_bit(choice->device)) &&
        gain < seconds) {
        return CWI_VARIANT_ABSENT;
    }
    unsigned device = part_of(placement, choice, awaited, &items);
    cwi_await_variant(placement->parts, choice->run, choice->entry->task, device, &items);
    return CWI_VARIANT_BUILDING;
}

/* False if it fits nowhere, in which case a part will fail with the cause. */
static bool choose_whole(cwi_placement *placement, cwi_choice *choice)
{
    cw_run *run = choice->run;
    cwi_work work = cwi_run_work(run, choice->task, cwi_task_range(choice->task));
    cwi_device_set fitting = cwi_fitting_devices(placement->mem, work, choice->allowed, run->roomy);
    if (!fitting) {
        return false;
    }
    choice->device =
        fitting & cwi_device_bit(choice->device) ? choice->device : cwi_lowest_device(fitting);
    choice->reason = "whole, as the variant for its parts did not build";
    if (run->unsplit) {
        run->unsplit[choice->entry->task] = CWI_UNSPLIT_KERNEL;
    }
    return true;
}

static void assign_parts(cwi_placement *placement, const cwi_choice *choice, size_t count)
{
    cw_run *run = choice->run;
    const cwi_entry entry = *choice->entry;
    const cwi_partition *partition = choice->partition;
    cwi_task_placed(placement->runs, run, entry.task, count);
    cwi_reduction *reduction =
        choice->task->sums ? cwi_reduction_create(placement->parts, run, entry.task, count) : NULL;
    cwi_comparison *comparison = partition ? cwi_comparison_create(count) : NULL;
    for (size_t index = 0; index < count && !placement->stream->broken; index++) {
        cw_box items;
        unsigned device = part_of(placement, choice, index, &items);
        cwi_forecast forecast = cwi_forecast_of(placement, run, choice->task, &items, device);
        cwi_assignment part = {
            .device = device,
            .items = items,
            .seconds = (float)cwi_forecast_seconds(&forecast),
            .reason = partition ? choice->reason : "split as the task asks",
            .index = index,
            .count = count,
            .reduction = reduction,
            .comparison = comparison,
        };
        cwi_part_assign(placement->parts, run, entry.task, &part);
    }
    cwi_comparison_release(comparison);
    if (reduction) {
        cwi_reduction_release(placement->parts, reduction);
    }
}

/* Whether the task would sit on its device for long, waiting for another, in the way of others. */
static bool would_stall(const cwi_placement *placement, const cwi_choice *choice)
{
    const cwi_outlook *outlook = &choice->outlook;
    if (!outlook->waits || outlook->lane == CWI_NO_LANE || outlook->lane == choice->device) {
        return false;
    }
    return outlook->unsure ||
           outlook->ready_at > cwi_lane_free_at(placement->parts, choice->device) +
                                   placement->backlogs[choice->device].seconds +
                                   CWI_HORIZON_SECONDS / 8;
}

static void fail_placement(cwi_placement *placement, const cwi_choice *choice)
{
    cw_run *run = choice->run;
    cwi_device_set lost =
        choice->task->devices & run->devices & ~cwi_alive_devices(placement->parts);
    const char *misfit = choice->task->rows ? "it does not fit, as the rows of a work-group are "
                                              "too long, or their starts do not rise"
                                            : "it does not fit";
    cwi_run_fail(
        placement->runs, run, choice->entry->task + 1,
        lost ? CW_ERROR_DEVICE_LOST : CW_ERROR_TOO_LARGE, "%s has no device left to run on: %s",
        cwi_task_phrase(run->body, choice->task).text,
        lost ? cwi_error_text(cwi_device_loss(placement->parts, cwi_lowest_device(lost))) : misfit);
}

static cwi_unsplit why_whole(const cwi_placement *placement, const cwi_choice *choice)
{
    if (choice->spares_start && cwi_device_total(choice->allowed) == 1) {
        return CWI_UNSPLIT_NO_GAIN;
    }
    if (cwi_device_total(choice->allowed) == 1) {
        return placement->device_count == 1 ? CWI_UNSPLIT_ONE_DEVICE : CWI_UNSPLIT_PINNED;
    }
    if (choice->task->split > 1) {
        return CWI_UNSPLIT_NARROW;
    }
    return choice->unsplit ? choice->unsplit : CWI_UNSPLIT_POLICY;
}

void cwi_place_task(cwi_placement *placement, cwi_entry entry)
{
    cw_run *run = entry.run;
    cwi_choice choice;
    memset(&choice, 0, offsetof(cwi_choice, fresh));
    choice.entry = &entry;
    choice.run = run;
    choice.task = cwi_run_task(run, entry.task);
    if (placement->device_count > 1) {
        choice.outlook = cwi_task_outlook(run, entry.task);
    }
    choice.allowed = cwi_allowed_devices(placement->parts, run, choice.task);

    bool may_be_cut = choice.task->split > 1 || cwi_device_total(choice.allowed) > 1 ||
                      (choice.allowed & ~run->roomy);
    if (choice.task->rows && may_be_cut && cwi_await_rows(placement->parts, run, entry.task)) {
        return;
    }
    size_t forced = choice.task->split > 1 ? cwi_forced_count(run->body, choice.task) : 1;
    if (forced == 1 && (choice.allowed & ~run->roomy)) {
        cwi_work work = cwi_run_work(run, choice.task, cwi_task_range(choice.task));
        choice.allowed = cwi_fitting_devices(placement->mem, work, choice.allowed, run->roomy);
    }
    if (!choice.allowed) {
        fail_placement(placement, &choice);
        return;
    }
    if (placement->policy->adapts && (choice.allowed & ~run->roomy) &&
        cwi_place_band(placement, &choice)) {
        return;
    }
    if (forced == 1 && placement->policy->adapts && (choice.allowed & placement->slow_starters)) {
        cwi_device_set before = choice.allowed;
        choice.allowed = cwi_worth_starting(placement, run, choice.task, before);
        choice.spares_start = choice.allowed != before;
    }
    choice.device = cwi_lowest_device(choice.allowed);
    if (forced == 1 && (choice.allowed & (choice.allowed - 1))) {
        placement->policy->choose(placement, &choice);
    }
    if (choice.spares_start && !choice.reason) {
        choice.reason = "too little work yet to start the kernel on a slower device";
    }
    if (run->unsplit) {
        run->unsplit[entry.task] = why_whole(placement, &choice);
    }
    entry.seconds = (float)choice.seconds;
    size_t count = choice.partition ? choice.partition->count : forced;
    bool splits = forced > 1 || choice.partition;
    cwi_variant_state variants =
        splits ? prepare_parts(placement, &choice, count) : CWI_VARIANT_READY;
    if (variants == CWI_VARIANT_BUILDING) {
        return;
    }
    if (variants == CWI_VARIANT_ABSENT) {
        splits = false;
        choice.reason = "whole, while the variant for its parts is built";
    }
    if (variants == CWI_VARIANT_FAILED && choose_whole(placement, &choice)) {
        cwi_assign(placement, &entry, choice.device, choice.reason);
        return;
    }
    if (splits) {
        if (!choice.partition || !cwi_place_stagger(placement, &choice)) {
            assign_parts(placement, &choice, count);
        }
    } else if (placement->device_count > 1 && !choice.is_trial && would_stall(placement, &choice)) {
        cwi_task_defer(run, entry.task);
    } else if (cwi_open_devices(placement->parts) & cwi_device_bit(choice.device)) {
        cwi_assign(placement, &entry, choice.device, choice.reason);
    } else if (cwi_stream_got(placement->stream,
                              cwi_ready_push(&placement->backlogs[choice.device], entry))) {
        placement->backlogged++;
    }
}
