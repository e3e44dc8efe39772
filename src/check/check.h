/* Verifies by experiment that a kernel keeps to its declared regions. */
#ifndef CWI_CHECK_CHECK_H
#define CWI_CHECK_CHECK_H

#include "backend/backend.h"
#include "graph/body.h"

/* A kernel task that is about to run. */
typedef struct cwi_check {
    cwi_backend *backend;
    unsigned device; /* one that can run it */
    const cwi_body *body;
    const cwi_task *task;
    /* One for each parameter, as the launch would get them, except that each buffer is the host's
     * copy of the whole array (NULL if that is empty), which must not be changed. The regions that
     * the task reads hold what it will read; all else is arbitrary, and may be uninitialised. */
    const cwi_launch_arg *args;
    const atomic_bool *halted; /* the run has ended, so give up */
} cwi_check;

/* Called on a host worker, for several tasks at once. The message of a finding starts with
 * cwi_argument_phrase; to any other the core adds the task's name. */
cw_status cwi_check_task(const cwi_check *check, cwi_error *error);

#endif
