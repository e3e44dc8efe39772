/* The record of a part, from its creation to the commit of its command. */
#include "sched/parts/internal.h"

#include <stdlib.h>

cwi_part *cwi_part_create(cwi_parts *parts, cw_run *run, uint32_t task, unsigned lane, cw_box items)
{
    cwi_part *part = parts->spare_parts;
    if (part) {
        parts->spare_parts = part->next_spare;
    } else if (!(part = cwi_alloc(1, sizeof *part))) {
        cwi_stream_got(parts->stream, false);
        return NULL;
    }
    *part = (cwi_part){.run = run, .task = task, .lane = lane, .items = items, .count = 1};
    cwi_run_add_part(run);
    return part;
}

void cwi_part_destroy(cwi_parts *parts, cwi_part *part)
{
    if (part->reduction && part->run->stopped) {
        /* Their turn will never come. */
        cwi_list waiting = part->reduction->waiting;
        part->reduction->waiting = (cwi_list){0};
        CWI_EACH(cwi_part, other, waiting, link) {
            cwi_part_destroy(parts, other);
        }
    }
    if (part->reduction) {
        cwi_reduction_release(parts, part->reduction);
    }
    if (part->tiles) {
        cwi_tiles_leave(parts, part, false);
    }
    if (part->comparison) {
        cwi_comparison_release(part->comparison);
    }
    cwi_rows_hold(&part->rows, NULL);
    cwi_run_remove_part(parts->runs, part->run);
    part->next_spare = parts->spare_parts;
    parts->spare_parts = part;
}

/* A trace does not show it: a build stands with the first launch that uses it. */
cwi_node *cwi_part_create_wait(cwi_parts *parts, cw_run *run, uint32_t task, cw_box items)
{
    cwi_part *part = cwi_part_create(parts, run, task, CWI_HOST, items);
    cwi_node *node =
        part ? cwi_node_create(parts->stream, CWI_CALL, CWI_HOST, 0, &run->owner) : NULL;
    if (node) {
        part->kind = CWI_AWAITED_BUILD;
        node->listener = part;
        node->command.halted = &run->owner.halted;
        node->traced = false;
    } else if (part) {
        cwi_part_destroy(parts, part);
    }
    return node;
}

void cwi_part_assign(cwi_parts *parts, cw_run *run, uint32_t task, const cwi_assignment *assignment)
{
    cwi_part *part = cwi_part_create(parts, run, task, assignment->device, assignment->items);
    if (!part) {
        return;
    }
    part->seconds = assignment->seconds;
    part->reason = assignment->reason;
    part->index = assignment->index;
    part->count = assignment->count;
    part->comparison = cwi_comparison_retain(assignment->comparison);
    if (assignment->reduction) {
        cwi_reduction_add(parts, assignment->reduction, part);
    } else {
        cwi_lane_add_pending(parts, part, NULL);
    }
}

void cwi_parts_purge(cwi_parts *parts)
{
    for (unsigned device = 0; device < parts->mem->device_count; device++) {
        CWI_EACH(cwi_part, part, parts->lanes[device].pending, link) {
            if (part->run->stopped) {
                if (!part->link.previous) {
                    cwi_mem_forget_refusals(parts->mem, part->lane);
                }
                cwi_lane_remove_pending(parts, part);
                cwi_part_destroy(parts, part);
            }
        }
    }
}

cwi_work cwi_part_work(const cwi_part *part)
{
    cw_run *run = part->run;
    return (cwi_work){
        .body = run->body,
        .task = cwi_run_task(run, part->task),
        .items = part->items,
        .lane = part->lane,
        .privates = part->reduction ? cwi_reduction_privates(part) : NULL,
        .roomy = part->lane == CWI_HOST || (run->roomy & cwi_device_bit(part->lane)),
        .inspects = part->kind == CWI_INSPECTION,
        .only = part->only,
        .rows = cwi_run_rows(run, cwi_run_task(run, part->task)),
        .margin = run->margin,
    };
}

const cwi_task *cwi_part_inspected(const cwi_part *part, const cwi_body **body, unsigned *device)
{
    *body = part->run->body;
    *device = part->inspected_on;
    return cwi_run_task(part->run, part->task);
}

void cwi_part_lacks(cwi_parts *parts, cwi_part *part, const cwi_access *access)
{
    const cwi_body *body = NULL;
    const cwi_task *task = cwi_part_task(part, &body);
    cwi_access own = *access;
    if (part->member) {
        own.task = part->task;
        for (const cwi_task *at = task - (part->member - 1); at < task; at++) {
            own.position += at->slot_count;
        }
    }
    if (cwi_run_has_input(parts->runs, part->run, &own, &access->box)) {
        /* So it is the private copy that has gone. */
        bool all_alive = parts->alive == cwi_first_devices(parts->mem->device_count);
        cwi_run_fail(parts->runs, part->run, part->task + 1,
                     all_alive ? CW_ERROR_NO_MEMORY : CW_ERROR_DEVICE_LOST,
                     "%s: a part of the reduction into \"%s\" was lost",
                     cwi_argument_phrase(body, task, access->position).text,
                     cwi_access_data(body, access)->name);
    }
}

void cwi_part_commit(cwi_parts *parts, cwi_part *part, cwi_node *node, double link_seconds)
{
    node->listener = part;
    part->predicted = node->command.predicted_seconds;
    part->seconds = CWI_MAX(part->predicted / node->spread, link_seconds);
    if (part->cost) {
        part->cost->link_seconds += link_seconds;
    }
    if (part->lane != CWI_HOST || node->command.kind == CWI_CALL) {
        part->load = (size_t)CWI_MAX_COMPUTE_QUEUES / node->spread;
    }
    if (node->traced) {
        cwi_part_describe(parts, part, node);
    }
    cwi_lane_planned(parts, part);
    if (node->command.kind == CWI_BARRIER) {
        cwi_lane_issued(parts, part);
    }
    cwi_node_commit(parts->stream, node);
}
