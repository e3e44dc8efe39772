/* Child processes that run the implementations, so that none can disturb, crash or hang another. */
#include "worker.h"

#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MAX_WORKERS = 48, ALIGNMENT = 128 };

typedef struct worker {
    bench_setting setting;
    pid_t process; /* 0 for a free slot */
    int channel;
} worker;

static worker workers[MAX_WORKERS];
static int to_parent = -1;

/* ---- In the child ---- */

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double bench_seconds(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

_Noreturn void bench_fail(const char *format, ...)
{
    bench_reply reply = {.failed = true};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reply.text, sizeof reply.text, format, arguments);
    va_end(arguments);
    send(to_parent, &reply, sizeof reply, MSG_NOSIGNAL);
    _exit(EXIT_FAILURE);
}

void *bench_allocate(size_t bytes)
{
    void *memory = aligned_alloc(ALIGNMENT, (bytes / ALIGNMENT + 1) * ALIGNMENT);
    if (!memory) {
        bench_fail("no memory for %zu bytes", bytes);
    }
    return memory;
}

static bench_reply time_run(const bench_implementation *implementation, bench_case *work)
{
    double cpu_start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    double start = bench_seconds();
    implementation->run(work);
    if (work->workload.idle_seconds > 0) {
        usleep((useconds_t)(work->workload.idle_seconds * 1e6));
    }
    bench_reply reply = {.seconds = bench_seconds() - start};
    reply.cpu_seconds = read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_start;
    bench_case_advance(work);
    return reply;
}

static bench_reply answer(const bench_implementation *implementation, const bench_request *request,
                          bench_case *work)
{
    if (work->tasks && !bench_same_workload(&work->workload, &request->workload)) {
        implementation->unload(work);
        bench_case_close(work);
    }
    if (!work->tasks) {
        *work = bench_case_open(&request->workload);
        implementation->load(work);
        for (unsigned run = 0; run < request->warm_ups; run++) {
            time_run(implementation, work);
        }
    }
    bench_reply reply = time_run(implementation, work);
    if (request->verify) {
        implementation->verify(work);
    }
    return reply;
}

static _Noreturn void serve(const bench_setting *setting)
{
    const bench_implementation *implementation = setting->implementation;
    const char *devices = implementation ? implementation->start(setting) : "";
    bench_case work = {0};
    bench_request request;
    while (recv(to_parent, &request, sizeof request, 0) == sizeof request) {
        bench_reply reply = {0};
        if (implementation) {
            reply = answer(implementation, &request, &work);
        } else {
            reply.value = request.gauge(&request.workload, setting->variant);
        }
        snprintf(reply.text, sizeof reply.text, "%s", devices);
        send(to_parent, &reply, sizeof reply, MSG_NOSIGNAL);
    }
    _exit(EXIT_SUCCESS);
}

/* ---- In the parent ---- */

static bool same_setting(const bench_setting *a, const bench_setting *b)
{
    return a->implementation == b->implementation && strcmp(a->devices, b->devices) == 0 &&
           a->memory_limit == b->memory_limit && a->first_device_only == b->first_device_only &&
           a->variant == b->variant;
}

static bool spawn(worker *slot, const bench_setting *setting)
{
    int channel[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) != 0) {
        return false;
    }
    fflush(NULL);
    pid_t process = fork();
    if (process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(channel[0]);
        to_parent = channel[1];
        serve(setting);
    }
    close(channel[1]);
    if (process < 0) {
        close(channel[0]);
        return false;
    }
    *slot = (worker){*setting, process, channel[0]};
    return true;
}

static worker *worker_for(const bench_setting *setting)
{
    worker *vacant = NULL;
    for (worker *slot = workers; slot < workers + MAX_WORKERS; slot++) {
        if (!slot->process) {
            vacant = slot;
        } else if (same_setting(&slot->setting, setting)) {
            return slot;
        }
    }
    return vacant && spawn(vacant, setting) ? vacant : NULL;
}

/* Returns the status that the worker ended with. */
static int dismiss(worker *slot)
{
    int status = 0;
    kill(slot->process, SIGKILL);
    waitpid(slot->process, &status, 0);
    close(slot->channel);
    slot->process = 0;
    return status;
}

bench_reply bench_ask(const bench_setting *setting, const bench_request *request,
                      double limit_seconds)
{
    bench_reply reply = {.failed = true, .text = "no worker could be started"};
    worker *slot = worker_for(setting);
    if (!slot) {
        return reply;
    }
    kill(slot->process, SIGCONT);
    send(slot->channel, request, sizeof *request, MSG_NOSIGNAL);

    struct pollfd answered = {.fd = slot->channel, .events = POLLIN};
    if (poll(&answered, 1, (int)(limit_seconds * 1e3)) <= 0) {
        snprintf(reply.text, sizeof reply.text, "no answer within %g s", limit_seconds);
        dismiss(slot);
        return reply;
    }
    /* A worker that exits with a request unread resets the channel once, ahead of its reply. */
    ssize_t received = recv(slot->channel, &reply, sizeof reply, 0);
    if (received < 0) {
        received = recv(slot->channel, &reply, sizeof reply, 0);
    }
    if (received != sizeof reply) {
        int status = dismiss(slot);
        snprintf(reply.text, sizeof reply.text, "the worker ended: %s",
                 WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited");
    } else if (reply.failed || !setting->implementation) {
        dismiss(slot);
    } else if (setting->implementation->spins) {
        kill(slot->process, SIGSTOP);
    }
    return reply;
}

void bench_dismiss_workers(void)
{
    /* A driver is slow to tear a process down, so all are told before any is waited for. */
    for (const worker *slot = workers; slot < workers + MAX_WORKERS; slot++) {
        if (slot->process) {
            kill(slot->process, SIGKILL);
        }
    }
    for (worker *slot = workers; slot < workers + MAX_WORKERS; slot++) {
        if (slot->process) {
            dismiss(slot);
        }
    }
}
