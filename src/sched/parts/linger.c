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
    cwi_node *node =
        cwi_part_create_wait(parts, run, task, cwi_task_range(cwi_run_task(run, task)));
    if (node) {
        bool is_virtual = parts->stream->backend->functions->step != NULL;
        node->command.launch = (cwi_launch){.function = is_virtual ? do_nothing : sleep_through};
        node->command.predicted_seconds = seconds;
        cwi_part_commit(parts, node->listener, node, 0);
    }
}
