/* The two things that the checker has to ask the core, as the public API would move the clock. */
#ifndef TESTS_SIM_PEEK_H
#define TESTS_SIM_PEEK_H

#include "backend/command.h"

/* The run that a task's command belongs to. */
const cw_run *peek_run_of(const cwi_command *command);

/* CW_PENDING, or how the run ended. */
cw_status peek_status(const cw_run *run);

#endif
