/* Counts the builds that are under way in the background, and has `exit` wait for them. */
#include "base/background.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;
static _Atomic(pid_t) process; /* that has the threads; a child of it has none */
static size_t count;
static bool is_exiting;

static void wait_at_exit(void)
{
    if (process && getpid() != process) {
        return;
    }
    pthread_mutex_lock(&lock);
    is_exiting = true;
    while (count) {
        pthread_cond_wait(&ended, &lock);
    }
    pthread_mutex_unlock(&lock);
}

/* A driver may load its compiler in a background build, and its handlers would then run before
 * ours. But the destructors of the thread that calls `exit` precede all handlers. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's own names
extern int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *library)
    __attribute__((weak));

static void wait_with_thread(void *unused)
{
    (void)unused;
    wait_at_exit();
}

__attribute__((constructor)) static void watch_main_thread(void)
{
    if (__cxa_thread_atexit_impl && syscall(SYS_gettid) == getpid()) {
        (void)__cxa_thread_atexit_impl(wait_with_thread, NULL, &lock);
    }
}

/* For an `exit` on another thread. Handlers run in reverse, so this one comes before those of the
 * driver's first build. */
bool cwi_background_begin(void)
{
    pthread_mutex_lock(&lock);
    if (!process && atexit(wait_at_exit) == 0) {
        process = getpid();
    }
    count++;
    bool goes_on = !is_exiting;
    pthread_mutex_unlock(&lock);
    return goes_on;
}

void cwi_background_end(void)
{
    pthread_mutex_lock(&lock);
    count--;
    pthread_cond_broadcast(&ended);
    pthread_mutex_unlock(&lock);
}
