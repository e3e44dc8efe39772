/* The threads that carry out the host's lane. They start as they are needed.
 *
 * Users' functions have a group of their own, so that however long they take, the allocations and
 * copies that other work waits for go on. */
#include "backend/host.h"
#include "backend/host_files.h"
#include "runtime/runtime.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>

typedef struct group group;

typedef struct worker {
    group *own;
    unsigned number;
    uv_thread_t thread;
} worker;

struct group {
    cwi_workers *workers;
    uv_cond_t has_work;
    cwi_command_queue queue;
    size_t wanted; /* commands that are queued or being carried out */
    size_t count;
    size_t most;
    unsigned first_number;
    worker *members;
};

struct cwi_workers {
    cw_runtime *runtime;
    uv_mutex_t lock;
    bool stopping;

    /* Those of the thread that created the runtime. A worker may be started by a device's thread,
     * whose own it would inherit. */
    cpu_set_t cores;
    bool knows_cores;
    int timer_slack;

    group groups[2]; /* for transfers, and for calls */
};

static void execute_in_memory(cwi_backend *backend, cwi_command *command)
{
    if (command->kind == CWI_FREE) {
        backend->functions->free_host(backend, command->buffer);
    } else if (command->kind != CWI_ALLOCATE) {
        cwi_host_execute(command);
    } else if (!backend->functions->allocate_host(backend, command->buffer)) {
        cwi_fail(&command->outcome, CW_ERROR_NO_MEMORY, "the host could not allocate %s",
                 cwi_bytes_phrase(command->buffer->bytes).text);
    }
}

static void carry_out(const cw_runtime *runtime, cwi_command *command)
{
    command->start = command->timed ? cwi_wall_seconds() : 0;
    if (!cwi_host_execute_on_files(command, runtime->spill)) {
        execute_in_memory(runtime->backend, command);
    }
    command->end = command->timed ? cwi_wall_seconds() : 0;
}

static void work(void *argument)
{
    const worker *self = argument;
    group *own = self->own;
    cwi_workers *workers = own->workers;
    if (workers->knows_cores) {
        (void)sched_setaffinity(0, sizeof workers->cores, &workers->cores);
    }
    (void)prctl(PR_SET_TIMERSLACK, (unsigned long)CWI_MAX(workers->timer_slack, 0));
    uv_mutex_lock(&workers->lock);
    while (!workers->stopping) {
        cwi_command *command = cwi_commands_take(&own->queue);
        if (!command) {
            uv_cond_wait(&own->has_work, &workers->lock);
            continue;
        }
        uv_mutex_unlock(&workers->lock);
        command->worker = self->number;
        carry_out(workers->runtime, command);

        uv_mutex_lock(&workers->lock);
        own->wanted--;
        uv_mutex_unlock(&workers->lock);
        cwi_report(workers->runtime, command, true);
        uv_mutex_lock(&workers->lock);
    }
    uv_mutex_unlock(&workers->lock);
}

static bool start_worker(group *own)
{
    worker *member = &own->members[own->count];
    *member = (worker){.own = own, .number = own->first_number + (unsigned)own->count};
    bool started = uv_thread_create(&member->thread, work, member) == 0;
    own->count += started;
    return started;
}

cwi_workers *cwi_workers_create(cw_runtime *runtime, size_t most_calls)
{
    cwi_workers *workers = cwi_alloc(1, sizeof *workers);
    if (!workers) {
        return NULL;
    }
    workers->runtime = runtime;
    workers->knows_cores = sched_getaffinity(0, sizeof workers->cores, &workers->cores) == 0;
    workers->timer_slack = prctl(PR_GET_TIMERSLACK);
    (void)uv_mutex_init(&workers->lock);
    bool complete = true;
    for (size_t calls = 0; calls < 2; calls++) {
        group *own = &workers->groups[calls];
        own->workers = workers;
        own->most = calls ? most_calls : CWI_MAX(uv_available_parallelism(), 2);
        own->first_number = calls ? 0 : (unsigned)most_calls;
        own->members = cwi_alloc(own->most, sizeof *own->members);
        (void)uv_cond_init(&own->has_work);
        complete = complete && own->members && start_worker(own);
    }
    if (!complete) {
        cwi_workers_destroy(workers);
        return NULL;
    }
    return workers;
}

void cwi_workers_add(cwi_workers *workers, cwi_command *commands)
{
    uv_mutex_lock(&workers->lock);
    while (commands) {
        cwi_command *command = commands;
        group *own = &workers->groups[command->kind == CWI_CALL];
        commands = command->next;
        cwi_commands_push(&own->queue, command);
        if (++own->wanted > own->count && own->count < own->most) {
            start_worker(own);
        }
        uv_cond_signal(&own->has_work);
    }
    uv_mutex_unlock(&workers->lock);
}

void cwi_workers_destroy(cwi_workers *workers)
{
    if (!workers) {
        return;
    }
    uv_mutex_lock(&workers->lock);
    workers->stopping = true;
    uv_mutex_unlock(&workers->lock);
    for (size_t calls = 0; calls < 2; calls++) {
        group *own = &workers->groups[calls];
        uv_cond_broadcast(&own->has_work);
        for (size_t i = 0; i < own->count; i++) {
            uv_thread_join(&own->members[i].thread);
        }
        uv_cond_destroy(&own->has_work);
        free(own->members);
    }
    uv_mutex_destroy(&workers->lock);
    free(workers);
}
