/* Counts the builds that are under way in the background, and has `exit` wait for them. */
#include "base/background.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;
static _Atomic(pid_t) process; /* that has the threads; a child of it has none */
static size_t count;
static bool is_exiting;

static void wait_at_exit(void)
{
    if (getpid() != process) {
        return;
    }
    pthread_mutex_lock(&lock);
    is_exiting = true;
    while (count) {
        pthread_cond_wait(&ended, &lock);
    }
    pthread_mutex_unlock(&lock);
}

/* Handlers run in reverse, so this one comes before those of the driver's first build. */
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
