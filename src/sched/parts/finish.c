/* Takes a part whose command has been issued or has retired: counts it, learns from it, and tells
 * its task. */
#include "sched/parts/internal.h"

/* A launch that was not timed is taken to be as predicted, unless its device is far behind that. */
static double untimed_seconds(const cwi_parts *parts, const cwi_part *part, const cwi_node *node)
{
    double overdue = cwi_lane_overdue(parts, part->lane);
    bool is_late = overdue > CWI_HORIZON_SECONDS;
    if (part->cost) {
        part->cost->clock += part->predicted;
        if (is_late) {
            cwi_cost_distrust(part->cost);
        }
    }
    return part->predicted / node->spread + (is_late ? overdue : 0);
}

static void count_launch(cwi_parts *parts, const cwi_part *part, const cwi_node *node)
{
    const cwi_command *command = &node->command;
    cwi_lane *lane = &parts->lanes[part->lane];
    cw_device_stats *stats = &parts->mem->memories[part->lane].stats;
    size_t count =
        part->member ? 1 : cwi_member_count(part->run->body, cwi_run_task(part->run, part->task));
    stats->launches += count;
    stats->fused_launches += count > 1 ? count : 0;
    stats->guessed_launches += part->unknown ? count : 0;
    if (command->end <= command->start) {
        stats->busy_seconds += command->timed ? 0 : untimed_seconds(parts, part, node);
    } else if (command->end > lane->busy_until) {
        stats->busy_seconds += command->end - CWI_MAX(command->start, lane->busy_until);
        lane->busy_until = command->end;
    }
}

static bool learn_call(cwi_parts *parts, const cwi_part *part, const cwi_command *command)
{
    const cw_device *device = cwi_cost_device(parts->lanes[part->lane].device);
    if (part->comparison) {
        cwi_comparison_add(part, device, command->end - command->start);
    }
    const cwi_body *body = NULL;
    const cwi_task *task = cwi_part_task(part, &body);
    double seconds = command->end - command->start;
    bool changed =
        cwi_task_learn(parts->costs, body, task, device, &part->items, seconds, parts->stream->now);
    if (cwi_member_count(part->run->body, cwi_run_task(part->run, part->task)) > 1) {
        changed |= cwi_learn_fused(parts, part, seconds);
    }
    return changed;
}

static void fail_task(cwi_parts *parts, const cwi_part *part, const cwi_node *node)
{
    cw_run *run = part->run;
    const cwi_error *outcome = &node->command.outcome;
    const char *text = cwi_error_text(outcome);
    const cwi_body *body = NULL;
    const cwi_task *failed = cwi_part_task(part, &body);
    cwi_phrase task = cwi_task_phrase(body, failed);
    bool was_sound = run->error.status == CW_OK;
    cw_task index = part->task + 1;
    if (outcome->status == CW_CANCELLED) {
        /* If the user did not ask for this, the failure that caused it is on its way. */
        cwi_run_stop(parts->runs, run, (cwi_error){0}, 0);
    } else if (outcome->status == CW_ERROR_CHECK) {
        cwi_run_fail(parts->runs, run, index, outcome->status, "%s", text);
    } else if (!node->sent) {
        cwi_run_fail(parts->runs, run, index,
                     outcome->status == CW_ERROR_DEVICE_FAULT ? CW_ERROR_DEVICE_LOST
                                                              : outcome->status,
                     "%s%s: %s", task.text, run->mapper ? "" : " did not get its data", text);
    } else if (part->lane == CWI_HOST) {
        cwi_run_fail(parts->runs, run, index, outcome->status, "%s failed: %s", task.text, text);
    } else {
        cwi_run_fail(parts->runs, run, index, outcome->status, "%s failed on %s: %s", task.text,
                     parts->lanes[part->lane].device->info.name, text);
    }
    cwi_run_blame(run, was_sound, cwi_first_member(body, failed));
    if (cwi_member_count(body, failed) > 1 && node->sent &&
        (outcome->status == CW_ERROR_DRIVER || outcome->status == CW_ERROR_BUILD)) {
        atomic_store(&failed->kernel->fusion, CWI_FUSION_FAILED);
    }
}

void cwi_part_issued(cwi_parts *parts, const cwi_node *node)
{
    cwi_lane_issued(parts, node->listener);
}

bool cwi_part_retired(cwi_parts *parts, const cwi_node *node)
{
    cwi_part *part = node->listener;
    const cwi_command *command = &node->command;
    cw_status status = command->outcome.status;
    bool launches = command->kind == CWI_LAUNCH || command->kind == CWI_LIBRARY;
    bool changed = false;
    if (launches && node->sent && status != CW_CANCELLED) {
        count_launch(parts, part, node);
    }
    if (status != CW_OK) {
        fail_task(parts, part, node);
    } else if (part->cost && command->end > command->start) {
        changed = learn_call(parts, part, command);
    }
    cwi_lane_finished(parts, part);
    if (status == CW_OK && part->rows) {
        cwi_part_keep_rows(parts, part);
    }
    if (status == CW_OK && part->kind == CWI_INSPECTION) {
        cwi_task_inspected(parts->runs, part->run, part->task, node->serial);
    } else if (status == CW_OK && part->kind == CWI_AWAITED_BUILD) {
        cwi_task_inspected(parts->runs, part->run, part->task, 0);
    } else if (status == CW_OK) {
        cwi_task_part_done(parts->runs, part->run, part->task, node->serial);
    }
    if (part->ends_share) {
        cwi_reduction_advance(parts, part->reduction);
    }
    cwi_part_destroy(parts, part);
    return changed;
}
