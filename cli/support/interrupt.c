/* Turns Ctrl-C and SIGTERM into a prompt, clean stop.
 *
 * The signals are blocked and taken by a thread, as a driver's compiler may install handlers of its
 * own over ours. */
#include "support/interrupt.h"

#include "support/output.h"
#include "support/terminal.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static const struct timespec grace = {.tv_sec = 1, .tv_nsec = 500000000};

static atomic_bool interrupted;
static atomic_int extensions;
static sigset_t signals;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void (*deferred)(void *user);
static void *deferred_user;
static cw_run **runs;
static size_t run_count;

static void *await_signal(void *unused)
{
    (void)unused;
    int number = 0;
    sigwait(&signals, &number);

    pthread_mutex_lock(&lock);
    atomic_store(&interrupted, true);
    for (size_t i = run_count; i-- > 0;) {
        cw_run_cancel(runs[i]);
    }
    bool waits = deferred != NULL;
    pthread_mutex_unlock(&lock);
    for (bool goes_on = waits; goes_on;) {
        bool is_extended = atomic_load(&extensions) > 0;
        goes_on = sigtimedwait(&signals, NULL, &grace) < 0 && is_extended;
    }

    pthread_mutex_lock(&lock);
    if (deferred) {
        deferred(deferred_user);
    } else if (!waits) {
        say("clweave: interrupted");
    }
    output_abandon_all();
    _exit(OUTCOME_INTERRUPTED);
}

void interrupt_start(void)
{
    /* A closed pipe and a file past its size limit become errors of the write. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    pthread_t thread;
    if (pthread_create(&thread, NULL, await_signal, NULL) == 0) {
        pthread_detach(thread);
    } else {
        pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    }
}

void interrupt_defer(void (*last_words)(void *user), void *user)
{
    pthread_mutex_lock(&lock);
    deferred = last_words;
    deferred_user = user;
    pthread_mutex_unlock(&lock);
}

void interrupt_extend(bool begins)
{
    atomic_fetch_add(&extensions, begins ? 1 : -1);
}

bool is_interrupted(void)
{
    return atomic_load(&interrupted);
}

bool may_go_on(problem *trouble)
{
    return !is_interrupted() || fail(trouble, OUTCOME_INTERRUPTED, "interrupted");
}

void interrupt_watch(cw_run *run)
{
    pthread_mutex_lock(&lock);
    runs = grow(runs, run_count, sizeof *runs);
    runs[run_count++] = run;
    if (is_interrupted()) {
        cw_run_cancel(run);
    }
    pthread_mutex_unlock(&lock);
}

void interrupt_forget(cw_run *run)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < run_count; i++) {
        if (runs[i] == run) {
            runs[i] = runs[--run_count];
            break;
        }
    }
    pthread_mutex_unlock(&lock);
}
