/* Adds the private copies of a split reduction to their data, in range order. */
#include "sched/parts/internal.h"

static void combine(cwi_parts *parts, const cwi_reduction *reduction, cwi_purpose *purpose,
                    size_t access_index, const cw_data *copy)
{
    const cwi_access *access = &cwi_task_accesses(purpose->body, purpose->task)[access_index];
    cwi_part *part = cwi_part_create(parts, reduction->run, reduction->task, CWI_HOST, copy->whole);
    if (!part) {
        return;
    }
    part->kind = CWI_COMBINATION;
    cwi_node *node = cwi_plan_combine(parts->mem, purpose, access, copy);
    if (node) {
        cwi_part_commit(parts, part, node, 0);
    } else {
        cwi_part_lacks(parts, part, access);
        cwi_part_destroy(parts, part);
    }
}

void cwi_reduction_part_planned(cwi_parts *parts, cwi_part *part)
{
    cwi_reduction *reduction = part->reduction;
    cw_run *run = reduction->run;
    cwi_purpose purpose = {
        .owner = &run->owner, .body = run->body, .task = cwi_run_task(run, part->task)};
    reduction->unplanned[part->share]--;
    for (; reduction->combined < reduction->shares && !reduction->unplanned[reduction->combined];
         reduction->combined++) {
        cw_data **copies = &reduction->privates[reduction->combined * reduction->width];
        for (size_t i = 0; i < reduction->width; i++) {
            if (copies[i] && !run->stopped) {
                combine(parts, reduction, &purpose, i, copies[i]);
                cwi_private_drop(parts, &copies[i]);
            }
        }
    }
}
