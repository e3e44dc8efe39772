/* Has a kernel task's declarations checked, on a worker, just before the task runs. */
#include "check/check.h"
#include "runtime/runtime.h"

int cwi_inspect(cw_call *call, void *part)
{
    cwi_command *command = call->command;
    cwi_check check = {.args = command->launch.args, .halted = command->halted};
    check.task = cwi_part_inspected(part, &check.body, &check.device);
    check.backend = check.task->kernel->object.runtime->backend;
    cwi_check_task(&check, &command->outcome);
    return 0;
}
