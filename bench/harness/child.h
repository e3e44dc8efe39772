/* Child processes that answer when asked, within a time limit.
 *
 * The parent never calls OpenCL, which makes it safe to fork. A child that fails says why on
 * standard error, and exits. */
#ifndef BENCH_HARNESS_CHILD_H
#define BENCH_HARNESS_CHILD_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

typedef struct child {
    pid_t process;
    int channel;
    const char *failure; /* NULL while all is well */
} child;

/* Calls `serve` in a new process. */
child child_start(void (*serve)(const void *argument), const void *argument);

/* Lets the child go on from child_await_request. */
void child_request(const child *asked);

/* Takes the child's next reply. If none comes in time, kills the child and returns false. */
bool child_await_reply(child *asked, void *reply, size_t bytes, double limit_seconds);

/* Does not wait: a driver is slow to tear a process down, so tell all before child_reap. */
void child_kill(const child *ended);

/* Waits until all children are gone. */
void child_reap(void);

/* For use in a child. */
bool child_await_request(void);
void child_reply(const void *reply, size_t bytes);

#endif
