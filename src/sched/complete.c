/* Takes a command that has retired: learns from it, and tells its task, run or device. */
#include "sched/sched.h"

/* The cost model's keys for uploads and downloads of owned and of borrowed data. */
static const uint64_t LINK_KEYS[2] = {1, 2};
static const double TYPICAL_COPY_BYTES = 16 << 20;

static void recall_link(cwi_core *core, unsigned device, bool borrowed)
{
    cwi_estimate estimate = cwi_cost_estimate(cwi_costs_find(&core->costs, LINK_KEYS[borrowed]),
                                              core->lanes[device].device, TYPICAL_COPY_BYTES);
    if (estimate.evidence >= CWI_CONFIRMED) {
        core->mem.memories[device].link_rates[borrowed] = TYPICAL_COPY_BYTES / estimate.seconds;
    }
}

void cwi_core_recall_links(cwi_core *core)
{
    for (unsigned device = 0; device < core->device_count; device++) {
        recall_link(core, device, false);
        recall_link(core, device, true);
    }
}

static void learn_link(cwi_core *core, const cwi_command *command)
{
    const cwi_transfer *copy = &command->transfer;
    double bytes =
        (double)(copy->extent[0] * copy->extent[1] * copy->extent[2] * copy->element_bytes);
    if (copy->from.buffer->memory == copy->to.buffer->memory || bytes < CWI_LEAST_TIMED_BYTES) {
        return;
    }
    bool borrowed = copy->from.buffer->borrowed || copy->to.buffer->borrowed;
    cwi_cost_learn(&core->costs, cwi_costs_find(&core->costs, LINK_KEYS[borrowed]),
                   core->lanes[command->lane].device, bytes, command->end - command->start,
                   cwi_core_now(core));
    recall_link(core, command->lane, borrowed);
}

static void count_launch(cwi_core *core, const cwi_part *part, const cwi_node *node)
{
    const cwi_command *command = &node->command;
    cwi_lane *lane = &core->lanes[part->lane];
    cw_device_stats *stats = &core->mem.memories[part->lane].stats;
    stats->launches++;
    stats->guessed_launches += part->unknown;
    if (part->cost) {
        part->cost->spent += part->predicted;
    }
    if (command->end <= command->start) {
        stats->busy_seconds += command->timed ? 0 : part->predicted / node->spread;
    } else if (command->end > lane->busy_until) {
        stats->busy_seconds += command->end - CWI_MAX(command->start, lane->busy_until);
        lane->busy_until = command->end;
    }
}

static void learn_call(cwi_core *core, const cwi_part *part, const cwi_command *command)
{
    const cwi_body *body = part->run->body;
    double size = cwi_task_size(body, cwi_run_task(part->run, part->task), &part->items);
    bool changed = cwi_cost_learn(&core->costs, part->cost, cwi_lane_model(core, part->lane), size,
                                  command->end - command->start, cwi_core_now(core));
    core->must_redeal |= changed && core->held && core->device_count > 1;
}

static void fail_task(cwi_core *core, const cwi_part *part, const cwi_node *node)
{
    cw_run *run = part->run;
    const cwi_error *outcome = &node->command.outcome;
    const char *text = cwi_error_text(outcome);
    cwi_phrase task = cwi_task_phrase(run->body, cwi_run_task(run, part->task));
    cw_task index = part->task + 1;
    if (outcome->status == CW_CANCELLED) {
        /* If the user did not ask for this, the failure that caused it is on its way. */
        cwi_run_stop(core, run, (cwi_error){0}, 0);
    } else if (outcome->status == CW_ERROR_CHECK) {
        cwi_run_fail(core, run, index, outcome->status, "%s", text);
    } else if (!node->sent) {
        cwi_run_fail(core, run, index,
                     outcome->status == CW_ERROR_DEVICE_FAULT ? CW_ERROR_DEVICE_LOST
                                                              : outcome->status,
                     "%s%s: %s", task.text, run->holder ? "" : " did not get its data", text);
    } else if (part->lane == CWI_HOST) {
        cwi_run_fail(core, run, index, outcome->status, "%s failed: %s", task.text, text);
    } else {
        cwi_run_fail(core, run, index, outcome->status, "%s failed on %s: %s", task.text,
                     core->lanes[part->lane].device->info.name, text);
    }
}

static void finish_part(cwi_core *core, cwi_part *part, const cwi_node *node)
{
    const cwi_command *command = &node->command;
    cw_status status = command->outcome.status;
    bool launches = command->kind == CWI_LAUNCH || command->kind == CWI_LIBRARY;
    if (launches && node->sent && status != CW_CANCELLED) {
        count_launch(core, part, node);
    }
    if (status != CW_OK) {
        fail_task(core, part, node);
    } else if (part->cost && command->end > command->start) {
        learn_call(core, part, command);
    }
    cwi_lane_finished(core, part);
    if (status == CW_OK) {
        cwi_task_part_done(core, part, node->serial);
    }
    cwi_part_destroy(core, part);
}

static void retire_device(cwi_core *core, unsigned device, const cwi_error *cause)
{
    cwi_lane *lane = &core->lanes[device];
    cwi_fail(&lane->loss, CW_ERROR_DEVICE_LOST, "device %u (%s) was lost: %s", device,
             lane->device->info.name, cwi_error_text(cause));
    cwi_warn(&core->log, "%s", cwi_error_text(&lane->loss));
    core->alive &= ~cwi_device_bit(device);
    core->open &= core->alive;
    core->must_redeal = true;
    cwi_mem_lose_device(&core->mem, device, &lane->loss);
}

/* No task waits for an eviction, so a run would go on computing results that have nowhere to go. */
static void fail_writer(cwi_core *core, const cwi_node *allocation)
{
    const cwi_replica *replica = allocation->block->replica;
    const cwi_claim *claim =
        replica ? CWI_MEMBER(replica->state->claims.first, cwi_claim, link) : NULL;
    if (claim && claim->writes && claim->run->phase == CWI_ACTIVE) {
        cwi_run_fail(core, claim->run, 0, CW_ERROR_NO_MEMORY,
                     "what the run writes to \"%s\" cannot be kept: %s; use smaller arrays",
                     replica->state->data->name, cwi_error_text(&allocation->command.outcome));
    }
}

void cwi_complete(cwi_core *core, cwi_node *node)
{
    const cwi_command *command = &node->command;
    cw_status status = command->outcome.status;
    bool reports_loss = node->sent && command->lane != CWI_HOST && node->cause.status == CW_OK &&
                        (status == CW_ERROR_DEVICE_LOST || status == CW_ERROR_DEVICE_FAULT);
    if (reports_loss && (core->alive & cwi_device_bit(command->lane))) {
        retire_device(core, command->lane, &command->outcome);
    }
    if (command->kind == CWI_COPY && status == CW_OK && command->end > command->start) {
        learn_link(core, command);
    }
    if (command->kind == CWI_ALLOCATE && command->lane == CWI_HOST && status != CW_OK) {
        fail_writer(core, node);
    }
    if (command->kind < CWI_LAUNCH || node->traced) {
        cwi_mem_retired(&core->mem, node);
    }
    if (command->kind == CWI_ALLOCATE) {
        cwi_lane_review(core, command->lane);
    }
    if (node->part) {
        finish_part(core, node->part, node);
    }
    if (node->owner && --node->owner->commands == 0) {
        cwi_run_stir(core, CWI_CONTAINER(node->owner, cw_run, owner));
    }
    cwi_node_recycle(&core->mem.stream, node);
}
