/* Puts a ready task off for as long as it takes to wake a worker, as the core has no clock. */
#include "sched/parts/internal.h"

static int do_nothing(cw_call *call, void *user)
{
    (void)call;
    (void)user;
    return 0;
}

void cwi_linger(cwi_parts *parts, cw_run *run, uint32_t task)
{
    cwi_part *part =
        cwi_part_create(parts, run, task, CWI_HOST, cwi_task_range(cwi_run_task(run, task)));
    cwi_node *node =
        part ? cwi_node_create(parts->stream, CWI_CALL, CWI_HOST, 0, &run->owner) : NULL;
    if (!node) {
        if (part) {
            cwi_part_destroy(parts, part);
        }
        return;
    }
    /* It ends as the wait for a build does: its task is ready again. */
    part->kind = CWI_AWAITED_BUILD;
    node->command.launch = (cwi_launch){.function = do_nothing};
    node->command.halted = &run->owner.halted;
    node->traced = false;
    cwi_part_commit(parts, part, node, 0);
}
