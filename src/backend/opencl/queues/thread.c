/* A device's thread, which feeds the command stream to the driver and reports what has finished. */
#include "backend/opencl/queues/queues.h"

#include "backend/opencl/devices/locality.h"
#include "backend/opencl/queues/internal.h"
#include "backend/opencl/transfers/memory.h"

#include <sys/prctl.h>
#include <uv.h>

enum { TIMER_SLACK_NANOSECONDS = 2000, PREFETCH_DISTANCE = 12 };

struct cwi_cl_queues {
    uv_thread_t thread;
    atomic_bool stopping;
    atomic_bool has_input;
    pthread_mutex_t lock; /* for the inbox */
    cwi_command_queue inbox;
    cwi_cl_pipeline pipeline;
};

/* Points each command at one further on, while they are in this core's cache, so that the device's
 * thread need not wait for them one after the other. Returns the last. */
static cwi_command *link_ahead(cwi_command *commands)
{
    cwi_command *behind = commands;
    cwi_command *last = commands;
    for (size_t lead = 1; last->next; lead++) {
        last = last->next;
        if (lead >= PREFETCH_DISTANCE) {
            behind->ahead = last;
            behind = behind->next;
        }
    }
    return last;
}

void cwi_cl_queues_submit(cwi_cl_queues *queues, cwi_command *commands)
{
    if (!commands) {
        return;
    }
    cwi_command *last = link_ahead(commands);
    pthread_mutex_lock(&queues->lock);
    *(queues->inbox.first ? &queues->inbox.last->next : &queues->inbox.first) = commands;
    queues->inbox.last = last;
    atomic_store(&queues->has_input, true);
    pthread_mutex_unlock(&queues->lock);
    cwi_cl_wakeup_signal(queues->pipeline.device->wakeup);
}

static void take_inbox(cwi_cl_queues *queues)
{
    if (!atomic_load(&queues->has_input)) {
        return;
    }
    cwi_command_queue *waiting = &queues->pipeline.waiting;
    pthread_mutex_lock(&queues->lock);
    *(waiting->first ? &waiting->last->next : &waiting->first) = queues->inbox.first;
    waiting->last = queues->inbox.last;
    queues->inbox.first = NULL;
    atomic_store(&queues->has_input, false);
    pthread_mutex_unlock(&queues->lock);
}

/* Returns whether there is more to issue at once. */
static bool advance(cwi_cl_pipeline *pipeline)
{
    cwi_cl_device *device = pipeline->device;
    cwi_cl_enter(&device->quirks);
    bool more = cwi_cl_issue(pipeline);
    cwi_cl_retire(pipeline);
    if (atomic_load(&device->lost)) {
        cwi_cl_abandon(pipeline);
        more = false;
    }
    cwi_cl_leave(&device->quirks);
    return more;
}

/* Does one step of what the first commands would otherwise wait for, and says whether there are
 * more. Pinning takes 0.7 ms a MiB, and the program is usually still building its kernels now. */
static bool prepare(cwi_cl_pipeline *pipeline)
{
    static const unsigned usual[] = {0, CWI_UPLOAD_QUEUE, CWI_DOWNLOAD_QUEUE,
                                     CWI_CL_ALLOCATION_QUEUE};
    cwi_cl_device *device = pipeline->device;
    cwi_cl_enter(&device->quirks);
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++) {
        (void)cwi_cl_need_queue(device, &pipeline->queues[usual[i]].queue, true);
    }
    bool more = cwi_cl_bounce_ready(device, &pipeline->queues[CWI_UPLOAD_QUEUE].bounce) &&
                cwi_cl_bounce_ready(device, &pipeline->queues[CWI_DOWNLOAD_QUEUE].bounce) &&
                cwi_cl_stager_prepare(pipeline->stager);
    cwi_cl_leave(&device->quirks);
    return more;
}

static void run(void *argument)
{
    cwi_cl_queues *queues = argument;
    cwi_cl_pipeline *pipeline = &queues->pipeline;
    const cwi_backend *backend = &pipeline->device->backend->public;
    cwi_cl_bind_near(pipeline->device);
    /* The default slack, 50 microseconds, is longer than many of the sleeps. */
    (void)prctl(PR_SET_TIMERSLACK, (unsigned long)TIMER_SLACK_NANOSECONDS, 0UL, 0UL, 0UL);
    bool prepares = !pipeline->device->shares_host_memory;
    while (!atomic_load(&queues->stopping)) {
        take_inbox(queues);
        bool more = advance(pipeline);
        cwi_command *finished = cwi_commands_take_all(&pipeline->finished);
        if (finished) {
            bool idle = !pipeline->waiting.first && !pipeline->admitted.first &&
                        !atomic_load(&queues->has_input);
            backend->report(backend->receiver, finished, idle);
        } else if (!more && prepares && !pipeline->busy && !atomic_load(&pipeline->device->lost)) {
            prepares = prepare(pipeline);
        } else if (!more && (pipeline->busy || !cwi_cl_stager_help(pipeline->stager))) {
            cwi_cl_wait(pipeline);
        }
    }
}

cwi_cl_queues *cwi_cl_queues_open(cwi_cl_device *device, cwi_error *error)
{
    cwi_cl_queues *queues = cwi_alloc(1, sizeof *queues);
    cwi_cl_stager *stager = queues ? cwi_cl_stager_open(device) : NULL;
    if (!stager) {
        free(queues);
        cwi_fail_memory(error);
        return NULL;
    }
    queues->pipeline.device = device;
    queues->pipeline.stager = stager;
    queues->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    int failure = uv_thread_create(&queues->thread, run, queues);
    if (failure) {
        cwi_cl_queues_close(queues);
        cwi_fail(error, CW_ERROR_NO_MEMORY, "a device's thread could not be started: %s",
                 uv_strerror(failure));
        return NULL;
    }
    return queues;
}

void cwi_cl_queues_stop(cwi_cl_queues *queues)
{
    if (queues) {
        atomic_store(&queues->stopping, true);
        cwi_cl_wakeup_signal(queues->pipeline.device->wakeup);
        uv_thread_join(&queues->thread);
    }
}

void cwi_cl_queues_close(cwi_cl_queues *queues)
{
    if (!queues) {
        return;
    }
    cwi_cl_stager_close(queues->pipeline.stager);
    const cwi_cl_quirks *quirks = &queues->pipeline.device->quirks;
    cwi_cl_enter(quirks);
    for (size_t i = 0; i < CWI_CL_QUEUE_COUNT; i++) {
        cwi_cl_queue *queue = &queues->pipeline.queues[i];
        cwi_cl_free_pinned(&queue->bounce.memory);
        cwi_cl_release_queue(queues->pipeline.device, queue->queue);
    }
    cwi_cl_leave(quirks);
    free(queues);
}
