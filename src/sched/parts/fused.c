/* Launches a part of a fused task: as one, or else member by member.
 *
 * The members keep to their own work-items, so any part may go either way. The part stays pending
 * until its last member is planned, and each earlier one gets a part of its own for its command. */
#include "sched/parts/internal.h"

enum { STRIKES_TO_DROP = 5 };

/* One strike, and two. */
static const double SLOWER = 1.15;
static const double FAR_SLOWER = 2;

static bool can_go_as_one(cwi_parts *parts, const cwi_part *part, const cwi_task *task)
{
    if (task->must_fuse) {
        return true;
    }
    if (atomic_load(&task->kernel->fusion) != CWI_FUSION_READY) {
        return false;
    }
    cw_box whole = cwi_task_range(task);
    return (cwi_box_contains(&part->items, &whole) &&
            (part->run->roomy & cwi_device_bit(part->lane))) ||
           cwi_own_variant(parts, part->run, task, part->lane, &part->items, CWI_VARIANT_START)
                   .state == CWI_VARIANT_READY;
}

void cwi_part_choose_member(cwi_parts *parts, cwi_part *part, cwi_work *work, cw_data **privates)
{
    const cwi_body *body = work->body;
    const cwi_task *task = work->task;
    if (part->member == 0 && can_go_as_one(parts, part, task)) {
        return;
    }
    part->member += part->member == 0;
    work->task = cwi_part_task(part, &work->body);
    const cwi_access *own = cwi_task_accesses(work->body, work->task);
    const cwi_access *all = cwi_task_accesses(body, task);
    for (size_t i = 0; work->privates && i < work->task->access_count; i++) {
        privates[i] = NULL;
        for (size_t j = 0; j < task->access_count; j++) {
            privates[i] =
                all[j].use == own[i].use && work->privates[j] ? work->privates[j] : privates[i];
        }
    }
    work->privates = work->privates ? privates : NULL;
}

cwi_part *cwi_part_take_member(cwi_parts *parts, cwi_part *part)
{
    cwi_comparison_release(part->comparison);
    part->comparison = NULL;
    size_t count = cwi_member_count(part->run->body, cwi_run_task(part->run, part->task));
    if (part->member == count) {
        return part;
    }
    cwi_part *own = cwi_part_create(parts, part->run, part->task, part->lane, part->items);
    if (own) {
        own->member = part->member++;
        own->reason = part->reason;
        own->index = part->index;
        own->count = part->count;
        own->is_tiled = cwi_part_is_tiled(part);
        cwi_task_add_part(part->run, part->task);
    }
    return own;
}

/* What the members take one by one; 0 unless they have all been timed at about that size. */
static double seconds_apart(cwi_parts *parts, const cwi_part *part, const cwi_task *task)
{
    const cwi_body *origin = part->run->body->origin;
    const cwi_task *members = cwi_first_member(part->run->body, task);
    double seconds = 0;
    for (size_t i = 0; i < cwi_member_count(part->run->body, task); i++) {
        cwi_cost *cost = cwi_task_cost(parts->costs, origin, &members[i]);
        cwi_estimate estimate =
            cwi_cost_estimate(cost, parts->lanes[part->lane].device,
                              cwi_task_size(cost, origin, &members[i], &part->items));
        if (!estimate.is_near) {
            return 0;
        }
        seconds += estimate.seconds;
    }
    return seconds;
}

bool cwi_learn_fused(cwi_parts *parts, const cwi_part *part, double seconds)
{
    const cwi_task *task = cwi_run_task(part->run, part->task);
    double apart = seconds_apart(parts, part, task);
    /* Placement knows only the fused task, so that has to learn from its members. */
    if (part->member) {
        return apart > 0 &&
               cwi_task_learn(parts->costs, part->run->body, task, parts->lanes[part->lane].device,
                              &part->items, apart, parts->stream->now);
    }
    cw_kernel *kernel = task->kernel;
    if (apart == 0 || seconds <= SLOWER * apart) {
        kernel->strikes = 0;
        atomic_store(&kernel->is_on_trial, false);
        return false;
    }
    kernel->strikes += seconds > FAR_SLOWER * apart ? 2 : 1;
    if (kernel->strikes >= STRIKES_TO_DROP && kernel->may_be_dropped) {
        atomic_store(&kernel->fusion, CWI_FUSION_SLOWER);
    }
    return false;
}
