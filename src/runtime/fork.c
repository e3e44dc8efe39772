/* Knows whether this process is the child of a fork, in which the threads of the drivers and of the
 * runtimes are gone, and their locks may be held for ever. */
#include "runtime/runtime.h"

#include <pthread.h>

static bool forked;

static void enter_child(void)
{
    forked = true;
}

static void register_handler(void)
{
    (void)pthread_atfork(NULL, NULL, enter_child);
}

void cwi_watch_for_fork(void)
{
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, register_handler);
}

const cwi_error *cwi_fork_error(void)
{
    static char message[] =
        "this process was forked from one that had opened OpenCL, which does not survive that; "
        "fork before the first runtime is created, or start the child with exec or posix_spawn";
    static const cwi_error error = {CW_ERROR_FORKED, message};
    return forked ? &error : NULL;
}
