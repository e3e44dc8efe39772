/* The two things that the checker has to ask the core. */
#include "sim/peek.h"

#include "sched/core.h"

const cw_run *peek_run_of(const cwi_command *command)
{
    return CWI_CONTAINER(command->halted, cw_run, owner.halted);
}

cw_status peek_status(const cw_run *run)
{
    return run->status;
}
