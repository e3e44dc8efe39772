/* A device's thread, which feeds the command stream to the driver and reports what has finished. */
#include "backend/opencl/stream.h"

#include "backend/opencl/flight.h"
#include "backend/opencl/locality.h"
#include "backend/opencl/memory.h"

#include <sys/prctl.h>
#include <uv.h>

enum { TIMER_SLACK_NANOSECONDS = 2000, PREFETCH_DISTANCE = 12 };

struct cwi_cl_stream {
    uv_thread_t thread;
    bool started;
    cwi_cl_bell *bell;
    atomic_bool stopping;
    atomic_bool has_mail;
    pthread_mutex_t lock; /* for the inbox */
    cwi_cl_commands inbox;
    cwi_cl_flight flight;
};

void cwi_cl_stream_wake(cwi_cl_stream *stream)
{
    cwi_cl_bell_ring(stream->bell);
}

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

void cwi_cl_stream_submit(cwi_cl_stream *stream, cwi_command *commands)
{
    if (!commands) {
        return;
    }
    cwi_command *last = link_ahead(commands);
    pthread_mutex_lock(&stream->lock);
    *(stream->inbox.first ? &stream->inbox.last->next : &stream->inbox.first) = commands;
    stream->inbox.last = last;
    atomic_store(&stream->has_mail, true);
    pthread_mutex_unlock(&stream->lock);
    cwi_cl_bell_ring(stream->bell);
}

static void take_inbox(cwi_cl_stream *stream)
{
    if (!atomic_load(&stream->has_mail)) {
        return;
    }
    cwi_cl_commands *waiting = &stream->flight.waiting;
    pthread_mutex_lock(&stream->lock);
    *(waiting->first ? &waiting->last->next : &waiting->first) = stream->inbox.first;
    waiting->last = stream->inbox.last;
    stream->inbox.first = NULL;
    atomic_store(&stream->has_mail, false);
    pthread_mutex_unlock(&stream->lock);
}

/* Returns whether there is more to issue at once. */
static bool advance(cwi_cl_flight *flight)
{
    cwi_cl_device *device = flight->device;
    cwi_cl_enter(&device->quirks);
    bool more = cwi_cl_issue(flight);
    cwi_cl_retire(flight);
    if (atomic_load(&device->lost)) {
        cwi_cl_abandon(flight);
        more = false;
    }
    cwi_cl_leave(&device->quirks);
    return more;
}

static void run(void *argument)
{
    cwi_cl_stream *stream = argument;
    cwi_cl_flight *flight = &stream->flight;
    const cwi_backend *backend = &flight->device->backend->public;
    cwi_cl_bind_near(flight->device);
    /* The default slack, 50 microseconds, is longer than many of the sleeps. */
    (void)prctl(PR_SET_TIMERSLACK, (unsigned long)TIMER_SLACK_NANOSECONDS, 0UL, 0UL, 0UL);
    while (!atomic_load(&stream->stopping)) {
        take_inbox(stream);
        bool more = advance(flight);
        cwi_command *finished = flight->finished.first;
        if (finished) {
            flight->finished.first = NULL;
            bool idle = !flight->waiting.first && !flight->admitted.first &&
                        !atomic_load(&stream->has_mail);
            backend->report(backend->receiver, finished, idle);
        } else if (!more) {
            cwi_cl_rest(flight, stream->bell);
        }
    }
}

cw_status cwi_cl_stream_open(cwi_cl_device *device, cwi_error *error)
{
    cwi_cl_stream *stream = device->stream = cwi_alloc(1, sizeof *stream);
    if (!stream) {
        return cwi_fail_memory(error);
    }
    stream->flight.device = device;
    stream->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    stream->bell = cwi_cl_bell_create();
    if (!stream->bell) {
        return cwi_fail_memory(error);
    }
    int failure = uv_thread_create(&stream->thread, run, stream);
    if (failure) {
        return cwi_fail(error, CW_ERROR_NO_MEMORY, "a device's thread could not be started: %s",
                        uv_strerror(failure));
    }
    stream->started = true;
    return CW_OK;
}

void cwi_cl_stream_stop(cwi_cl_stream *stream)
{
    if (stream && stream->started) {
        atomic_store(&stream->stopping, true);
        cwi_cl_bell_ring(stream->bell);
        uv_thread_join(&stream->thread);
    }
}

void cwi_cl_stream_close(cwi_cl_stream *stream)
{
    if (!stream) {
        return;
    }
    const cwi_cl_quirks *quirks = &stream->flight.device->quirks;
    cwi_cl_enter(quirks);
    for (size_t i = 0; i < CWI_CL_QUEUE_COUNT; i++) {
        cwi_cl_queue *queue = &stream->flight.queues[i];
        cwi_cl_free_pinned(&queue->bounce.memory);
        cwi_cl_release_queue(stream->flight.device, queue->queue);
    }
    cwi_cl_leave(quirks);
    cwi_cl_bell_release(stream->bell);
    free(stream);
}
