/* Child processes that answer when asked, within a time limit. */
#include "child.h"

#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int to_parent = -1;

child child_start(void (*serve)(const void *argument), const void *argument)
{
    int channel[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) != 0) {
        err(EXIT_FAILURE, "cannot open a channel to a child");
    }
    fflush(NULL);
    pid_t process = fork();
    if (process < 0) {
        err(EXIT_FAILURE, "cannot start a child");
    }
    if (process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(channel[0]);
        to_parent = channel[1];
        serve(argument);
        _exit(EXIT_SUCCESS);
    }
    close(channel[1]);
    return (child){.process = process, .channel = channel[0]};
}

void child_request(const child *asked)
{
    send(asked->channel, "", 1, MSG_NOSIGNAL);
}

bool child_await_reply(child *asked, void *reply, size_t bytes, double limit_seconds)
{
    if (asked->failure) {
        return false;
    }
    struct pollfd answered = {.fd = asked->channel, .events = POLLIN};
    if (poll(&answered, 1, (int)(limit_seconds * 1e3)) <= 0) {
        asked->failure = "no answer within the time limit";
        kill(asked->process, SIGKILL);
    } else if (recv(asked->channel, reply, bytes, 0) != (ssize_t)bytes) {
        asked->failure = "its process ended";
    }
    return !asked->failure;
}

void child_kill(const child *ended)
{
    kill(ended->process, SIGKILL);
    close(ended->channel);
}

void child_reap(void)
{
    while (wait(NULL) > 0) {
    }
}

bool child_await_request(void)
{
    char request;
    return recv(to_parent, &request, 1, 0) == 1;
}

void child_reply(const void *reply, size_t bytes)
{
    send(to_parent, reply, bytes, MSG_NOSIGNAL);
}
