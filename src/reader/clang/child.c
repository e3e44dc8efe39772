/* Runs a program within limits of time and output, whatever the host does with its signals. */
#include "reader/clang/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { INPUT, OUTPUT, ERRORS, STREAMS };
enum { BLOCK_BYTES = 1 << 16 };

typedef struct child {
    pid_t id;
    struct pollfd streams[STREAMS]; /* our ends; -1 once closed */
    const char *unsent;
    size_t unsent_bytes;
    double deadline;
} child;

static double now(void)
{
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void close_end(int *descriptor)
{
    if (*descriptor >= 0) {
        (void)close(*descriptor);
    }
    *descriptor = -1;
}

/* A socket, unlike a pipe, can be written without the risk of SIGPIPE. The child's end must not be
 * a standard descriptor, which it would be if the host had closed its own. */
static int open_stream(int *ours, int *theirs)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return errno;
    }
    *ours = ends[0];
    *theirs = fcntl(ends[1], F_DUPFD_CLOEXEC, STREAMS);
    int code = *theirs < 0 ? errno : 0;
    (void)close(ends[1]);
    return code;
}

/* In a process group of its own, so that what a wrapping script starts can be ended with it. */
static int spawn(pid_t *id, const cwi_child_order *order, const posix_spawn_file_actions_t *actions)
{
    posix_spawnattr_t attributes;
    int code = posix_spawnattr_init(&attributes);
    if (code != 0) {
        return code;
    }
    sigset_t signals;
    (void)sigemptyset(&signals);
    (void)posix_spawnattr_setsigmask(&attributes, &signals);
    (void)sigfillset(&signals);
    (void)posix_spawnattr_setsigdefault(&attributes, &signals);
    (void)posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                                    POSIX_SPAWN_SETPGROUP);
    code = posix_spawn(id, order->arguments[0], actions, &attributes, order->arguments,
                       order->environment);
    (void)posix_spawnattr_destroy(&attributes);
    return code;
}

/* Returns an errno. */
static int start(child *own, const cwi_child_order *order)
{
    int theirs[STREAMS] = {-1, -1, -1};
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);
    if (code != 0) {
        return code;
    }
    for (int i = 0; i < STREAMS && code == 0; i++) {
        code = open_stream(&own->streams[i].fd, &theirs[i]);
        code = code ? code : posix_spawn_file_actions_adddup2(&actions, theirs[i], i);
    }
#if __GLIBC__ > 2 || __GLIBC_MINOR__ >= 34
    code = code ? code : posix_spawn_file_actions_addclosefrom_np(&actions, STREAMS);
#endif
    code = code ? code : spawn(&own->id, order, &actions);
    for (int i = 0; i < STREAMS; i++) {
        close_end(&theirs[i]);
    }
    (void)posix_spawn_file_actions_destroy(&actions);
    return code;
}

static bool is_passing(ssize_t count)
{
    return count < 0 && (errno == EAGAIN || errno == EINTR);
}

static void feed(child *own)
{
    struct pollfd *stream = &own->streams[INPUT];
    ssize_t count = send(stream->fd, own->unsent, own->unsent_bytes, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count > 0) {
        own->unsent += count;
        own->unsent_bytes -= (size_t)count;
    }
    if (own->unsent_bytes == 0 || (count < 0 && !is_passing(count))) {
        /* A fork of the host may hold a copy of the descriptor, so closing it is not enough. */
        (void)shutdown(stream->fd, SHUT_WR);
        close_end(&stream->fd);
    }
}

static void drain(struct pollfd *stream, cwi_text *text)
{
    if (!CWI_RESERVE(text->bytes, BLOCK_BYTES)) {
        text->failed = true;
        return;
    }
    ssize_t count =
        recv(stream->fd, text->bytes.items + text->bytes.count, BLOCK_BYTES, MSG_DONTWAIT);
    if (count > 0) {
        text->bytes.count += (size_t)count;
    } else if (!is_passing(count)) {
        close_end(&stream->fd);
    }
}

/* False if the child has to be stopped. What is ready is taken even after the deadline, which may
 * have passed while the host itself was suspended. */
static bool converse(child *own, size_t most_bytes, cwi_child_outcome *outcome)
{
    struct pollfd *streams = own->streams;
    while (streams[OUTPUT].fd >= 0 || streams[ERRORS].fd >= 0) {
        double left = own->deadline - now();
        int ready = poll(streams, STREAMS, left > 0 ? (int)(left * 1000) + 1 : 0);
        if (ready <= 0 && left <= 0) {
            outcome->end = CWI_CHILD_TOO_SLOW;
            return false;
        }
        if (ready > 0 && streams[INPUT].revents) {
            feed(own);
        }
        if (ready > 0 && streams[OUTPUT].revents) {
            drain(&streams[OUTPUT], &outcome->output);
        }
        if (ready > 0 && streams[ERRORS].revents) {
            drain(&streams[ERRORS], &outcome->errors);
        }
        if (outcome->output.bytes.count + outcome->errors.bytes.count > most_bytes ||
            outcome->output.failed || outcome->errors.failed) {
            outcome->end = CWI_CHILD_TOO_LONG;
            return false;
        }
    }
    return true;
}

/* False if the child is still there at the deadline. */
static bool reap(const child *own, cwi_child_outcome *outcome)
{
    int status = 0;
    pid_t found = 0;
    while ((found = waitpid(own->id, &status, WNOHANG)) == 0 && now() < own->deadline) {
        (void)nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    }
    if (found <= 0) {
        outcome->end = found == 0 ? CWI_CHILD_TOO_SLOW : CWI_CHILD_VANISHED;
    } else {
        outcome->end = WIFEXITED(status) ? CWI_CHILD_EXITED : CWI_CHILD_SIGNALLED;
        outcome->code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
    }
    return found != 0;
}

/* Once the host has reaped the child, its id may be another's, and is left alone. */
static void stop(child *own)
{
    siginfo_t state;
    if (waitid(P_PID, (id_t)own->id, &state, WEXITED | WNOHANG | WNOWAIT) == 0) {
        (void)kill(-own->id, SIGKILL);
        /* A process that is stuck in the kernel, as on a dead mount, is not worth a longer wait. */
        own->deadline = now() + 2;
        (void)reap(own, &(cwi_child_outcome){0});
    }
}

cwi_child_outcome cwi_run_child(const cwi_child_order *order)
{
    child own = {
        .streams = {{-1, POLLOUT, 0}, {-1, POLLIN, 0}, {-1, POLLIN, 0}},
        .unsent = order->input,
        .unsent_bytes = strlen(order->input),
        .deadline = now() + order->seconds,
    };
    cwi_child_outcome outcome = {.end = CWI_CHILD_UNSTARTED, .code = start(&own, order)};
    if (outcome.code == 0 &&
        !(converse(&own, order->most_bytes, &outcome) && reap(&own, &outcome))) {
        stop(&own);
    }
    for (int i = 0; i < STREAMS; i++) {
        close_end(&own.streams[i].fd);
    }
    return outcome;
}
