/* Adds the private copies of a split sum to their data, share by share. */
#include "sched/parts/internal.h"

static void combine(cwi_parts *parts, cwi_reduction *reduction, size_t access_index,
                    const cw_data *copy, bool ends_share)
{
    cw_run *run = reduction->run;
    cwi_purpose purpose = {
        .owner = &run->owner, .body = run->body, .task = cwi_run_task(run, reduction->task)};
    const cwi_access *access = &cwi_task_accesses(run->body, purpose.task)[access_index];
    cwi_part *part = cwi_part_create(parts, run, reduction->task, CWI_HOST, copy->whole);
    if (!part) {
        return;
    }
    part->kind = CWI_COMBINATION;
    part->ends_share = ends_share;
    part->reduction = reduction;
    reduction->references++;
    cwi_node *node = cwi_plan_combine(parts->mem, &purpose, access, copy);
    if (node) {
        cwi_part_commit(parts, part, node, 0);
    } else {
        cwi_part_lacks(parts, part, access);
        cwi_part_destroy(parts, part);
    }
}

static void combine_share(cwi_parts *parts, cwi_reduction *reduction, size_t share)
{
    cw_data **copies = &reduction->privates[share * reduction->width];
    size_t left = 0;
    for (size_t i = 0; i < reduction->width; i++) {
        left += copies[i] != NULL;
    }
    for (size_t i = 0; i < reduction->width && !reduction->run->stopped; i++) {
        if (copies[i]) {
            combine(parts, reduction, i, copies[i], --left == 0);
            cwi_private_drop(parts, &copies[i]);
        }
    }
}

void cwi_reduction_part_planned(cwi_parts *parts, cwi_part *part)
{
    cwi_reduction *reduction = part->reduction;
    reduction->unplanned[part->share]--;
    while (reduction->combined < reduction->shares && !reduction->unplanned[reduction->combined]) {
        combine_share(parts, reduction, reduction->combined++);
    }
}
