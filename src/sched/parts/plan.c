/* Plans a part: has its memory reserved and its transfers made, and commits its command. */
#include "sched/parts/internal.h"

static void predict_call(cwi_parts *parts, cwi_part *part, const cwi_work *work, cwi_node *node)
{
    const cw_device *device = cwi_cost_device(parts->lanes[part->lane].device);
    cwi_cost *cost = part->cost = cwi_task_cost(parts->costs, work->body, work->task);
    cwi_estimate estimate =
        cwi_cost_estimate(cost, device, cwi_task_size(cost, work->body, work->task, &part->items));
    cwi_novelty novelty =
        cost && part->index == 0 ? cwi_task_novelty(cost, work->task) : CWI_FAMILIAR;
    part->guessed = !estimate.is_near || novelty == CWI_CHANGED;
    part->unknown = estimate.evidence == 0;
    node->command.predicted_seconds = estimate.seconds;
    node->command.timed |= cwi_cost_wants_sample(cost, &estimate) || novelty != CWI_FAMILIAR;
    if (work->task->kernel && work->task->kernel->is_on_trial) {
        node->command.timed = part->guessed = true;
    }
    node->spread = (uint8_t)cwi_spread(device, work->task, &part->items, estimate.seconds);
}

/* Many small results of one array go back together at the end instead. */
static bool returns_now(const cwi_parts *parts, const cwi_part *part, const cwi_access *access)
{
    const cwi_use *use = &part->run->body->uses.items[access->use];
    return use->access_count <= CWI_FEW_COPIES ||
           cwi_box_volume(&access->box) * use->data->element_bytes >=
               cwi_worthwhile_bytes(parts->mem, part->lane);
}

/* Results that are known to go to the host start on their way while later launches run. */
static void write_back(cwi_parts *parts, const cwi_part *part, const cwi_work *work)
{
    const cwi_access *accesses = cwi_task_accesses(work->body, work->task);
    for (size_t i = 0; i < work->task->access_count; i++) {
        const cwi_access *access = &accesses[i];
        if (access->mode == CW_READ || (part->count > 1 && cwi_mode_reduces(access->mode))) {
            continue;
        }
        const cwi_use *use = &work->body->uses.items[access->use];
        cwi_data_state *state = cwi_state_of(parts->mem, use->data);
        bool is_expected = use->last_write == work->task->first_access + i &&
                           state->expected.rank && cwi_task_needs_device(work->task);
        bool is_result =
            (access->is_final || is_expected) && !cwi_run_is_superseded(part->run, access->use);
        bool is_evicted =
            !access->is_final &&
            (part->writes_back || (part->tiles && cwi_tiles_leave_final(part, access)));
        cw_box boxes[CWI_MAX_BOXES];
        size_t count = is_result || is_evicted ? cwi_work_boxes(work, access, boxes) : 0;
        cwi_purpose purpose = {&part->run->owner, work->body, work->task, .evicts = is_evicted};
        for (size_t box = 0; box < count; box++) {
            if (is_evicted || (access->is_final && returns_now(parts, part, access))) {
                cwi_fetch_home(parts->mem, &purpose, state, &boxes[box]);
            } else if (is_expected) {
                cwi_fetch_expected(parts->mem, &purpose, state, &boxes[box],
                                   part->index == 0 && box == 0);
            }
        }
    }
}

static bool reserve(cwi_parts *parts, cwi_part *part, cwi_work *work, cwi_purpose *purpose,
                    cw_data **privates)
{
    if (part->lane != CWI_HOST && (!work->roomy || part->most_bytes)) {
        cwi_part_fit(parts, part);
        work->items = part->items;
        work->keeps_to_cache = part->writes_back && cwi_part_prefers_cache(parts, part);
    }
    if (part->tiles) {
        cwi_tiles_add_slices(part, work);
    }
    if (cwi_member_count(work->body, work->task) > 1) {
        cwi_part_choose_member(parts, part, work, privates);
    }
    purpose->body = work->body;
    purpose->task = work->task;
    cwi_reservation reservation = cwi_reserve(parts->mem, work, purpose, &parts->needs);
    if (reservation == CWI_REFUSED && cwi_part_reroute(parts, part)) {
        *work = cwi_part_work(part);
        return reserve(parts, part, work, purpose, privates);
    }
    if (reservation == CWI_ALLOCATING) {
        cwi_lane_review(parts, part->lane);
    }
    return reservation == CWI_RESERVED;
}

/* False if the part has been destroyed instead. */
static bool commit(cwi_parts *parts, cwi_part *part, const cwi_work *work, cwi_purpose *purpose)
{
    const cwi_access *missing = NULL;
    cwi_node *node = cwi_plan(parts->mem, work, purpose, &parts->needs, &missing);
    if (!node) {
        if (missing) {
            cwi_part_lacks(parts, part, missing);
        }
        cwi_part_destroy(parts, part);
        return false;
    }
    if (part->kind == CWI_INSPECTION) {
        node->command.launch.function = part->inspect;
        node->command.launch.user = part;
    } else if (cwi_runs_user_code(node->command.kind)) {
        predict_call(parts, part, work, node);
    }
    /* The part was cut for the work-groups of the fused task, which suit all its members. */
    for (size_t axis = 0; part->member && axis < 3; axis++) {
        node->command.launch.local[axis] = cwi_run_task(part->run, part->task)->local[axis];
    }
    cwi_part_commit(parts, part, node, purpose->link_seconds);
    return true;
}

void cwi_part_plan(cwi_parts *parts, cwi_part *part)
{
    cwi_work work = cwi_part_work(part);
    cw_data *privates[CWI_MOST_FUSED_ACCESSES];
    cwi_purpose purpose = {.owner = &part->run->owner};
    purpose.owns_host = part->lane == CWI_HOST && cwi_run_is_alone(part->run, work.task);
    if (!reserve(parts, part, &work, &purpose, privates)) {
        return;
    }
    if (part->tiles) {
        cwi_tiles_fetch_inputs(parts, part, &purpose);
    }
    cwi_part *own = part->member ? cwi_part_take_member(parts, part) : part;
    if (own == part && part->lane != CWI_HOST) {
        cwi_lane_remove_pending(parts, part);
    }
    if (!own || !commit(parts, own, &work, &purpose) || own != part) {
        return;
    }
    if (part->member) {
        work = cwi_part_work(part);
    }
    if (part->lane != CWI_HOST) {
        write_back(parts, part, &work);
    }
    if (part->reduction) {
        cwi_reduction_part_planned(parts, part);
    }
    if (part->tiles) {
        cwi_tiles_leave(parts, part, true);
    }
}

bool cwi_parts_plan_next(cwi_parts *parts)
{
    if (parts->stranded) {
        cwi_part *part = CWI_MEMBER(parts->lanes[cwi_lowest_device(parts->stranded)].pending.first,
                                    cwi_part, link);
        if (!part) {
            parts->stranded &= parts->stranded - 1;
        } else if (cwi_part_reroute(parts, part)) {
            cwi_part_plan(parts, part);
        }
        return true;
    }
    for (cwi_device_set set = parts->open; set; set &= set - 1) {
        cwi_link *first = parts->lanes[cwi_lowest_device(set)].pending.first;
        if (first) {
            cwi_part_plan(parts, CWI_MEMBER(first, cwi_part, link));
            return true;
        }
    }
    return false;
}
