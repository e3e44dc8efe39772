/* Puts a ready task off for a moment. The core has no clock, so a worker sleeps for it. */
#include "sched/parts/internal.h"

#include <time.h>

/* On a worker. Waking early does no harm. */
static int sleep_through(cw_call *call, void *user)
{
    (void)user;
    (void)nanosleep(&(struct timespec){.tv_nsec = (long)(call->command->predicted_seconds * 1e9)},
                    NULL);
    return 0;
}

/* Virtual time needs no sleep to pass. */
static int do_nothing(cw_call *call, void *user)
{
    (void)call;
    (void)user;
    return 0;
}

void cwi_linger(cwi_parts *parts, cw_run *run, uint32_t task, double seconds)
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
    bool is_virtual = parts->stream->backend->functions->step != NULL;
    node->command.launch = (cwi_launch){.function = is_virtual ? do_nothing : sleep_through};
    node->command.predicted_seconds = seconds;
    node->command.halted = &run->owner.halted;
    node->traced = false;
    cwi_part_commit(parts, part, node, 0);
}
