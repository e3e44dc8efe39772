/* Finds out which commands have completed, and what becomes of those of a lost device. */
#include "backend/opencl/queues/internal.h"
#include "backend/opencl/transfers/copy.h"
#include "backend/opencl/transfers/memory.h"

static void handle_failure(cwi_cl_device *device, cwi_command *command, cl_int status)
{
    bool refused = command->kind == CWI_ALLOCATE && command->outcome.status == CW_OK &&
                   status == CL_MEM_OBJECT_ALLOCATION_FAILURE;
    /* Other drivers may never run what is queued behind a failed command. */
    if (refused && device->quirks.fails_later_commands) {
        cwi_cl_release_memory(device, command->buffer);
        cwi_fail(&command->outcome, CW_ERROR_NO_MEMORY, "'%s' has no room for %s",
                 device->name.text, cwi_bytes_phrase(command->buffer->bytes).text);
    } else {
        cwi_cl_lose(device, "a command", status);
    }
}

/* Commands that are seen at once share the time since the queue's last progress. */
static void observe(cwi_cl_queue *queue, uint64_t before)
{
    double now = cwi_wall_seconds();
    double each = (now - queue->progress_at) / (double)(queue->seen - before);
    for (uint64_t sequence = before + 1; sequence <= queue->seen; sequence++) {
        double end = now - each * (double)(queue->seen - sequence);
        cwi_cl_queued_at(queue, sequence)->observed = (cwi_interval){end - each, end};
    }
    queue->progress_at = now;
}

static void poll_queue(cwi_cl_device *device, cwi_cl_queue *queue)
{
    for (uint64_t sequence = queue->seen + 1; sequence <= queue->issued; sequence++) {
        cwi_cl_queued *queued = cwi_cl_queued_at(queue, sequence);
        bool is_vouched_for = device->quirks.fails_later_commands && !queued->prompt &&
                              queued->command->kind == CWI_LAUNCH;
        if (!queued->events.last || is_vouched_for) {
            continue;
        }
        cl_int status = cwi_cl_status(&queued->events);
        if (status < 0) {
            handle_failure(device, queued->command, status);
        }
        if (status > 0 || atomic_load(&device->lost)) {
            break;
        }
        queue->seen = sequence;
    }
}

static bool read_stamp(cl_event event, cl_profiling_info which, cl_ulong *stamp)
{
    return clGetEventProfilingInfo(event, which, sizeof *stamp, stamp, NULL) == CL_SUCCESS;
}

/* The wait for other queues is left out. What was seen together with those keeps a tenth of the
 * time, as it did not take none. */
static cwi_interval host_times(cwi_cl_pipeline *pipeline, const cwi_cl_queued *queued)
{
    cwi_interval times = queued->observed;
    const cwi_command *command = queued->command;
    for (unsigned mask = command->after_mask; mask; mask &= mask - 1) {
        unsigned index = cwi_cl_lowest_queue(mask);
        cwi_cl_queue *other = &pipeline->queues[index];
        if (other->admitted - command->after[index] < CWI_CL_QUEUE_DEPTH) {
            double end = cwi_cl_queued_at(other, command->after[index])->observed.end;
            times.start = CWI_MAX(times.start, CWI_MIN(end, (times.start + 9 * times.end) / 10));
        }
    }
    return times;
}

static bool driver_times(cwi_cl_clock *clock, const cwi_cl_queue *queue,
                         const cwi_cl_queued *queued, cwi_interval *times)
{
    cl_event first = queued->events.earlier ? queued->events.earlier[0] : queued->events.last;
    cwi_cl_stamps stamps = {.issued_at = queued->issued_at, .seen_at = queue->progress_at};
    if (!cwi_cl_is_calibrated(clock)) {
        (void)read_stamp(first, CL_PROFILING_COMMAND_QUEUED, &stamps.queued);
    }
    return read_stamp(first, CL_PROFILING_COMMAND_START, &stamps.start) &&
           read_stamp(queued->events.last, CL_PROFILING_COMMAND_END, &stamps.end) &&
           cwi_cl_convert_stamps(clock, &stamps, times);
}

static bool has_times(const cwi_cl_queued *queued)
{
    return queued->command->timed && queued->events.last &&
           queued->command->outcome.status == CW_OK;
}

/* Of the commands that were seen at once, the last says most about the clock. If the first set it,
 * that could seem to end when it was seen, and leave the others no time. */
static void set_clock(cwi_cl_pipeline *pipeline, cwi_cl_queue *queue, uint64_t before)
{
    const cwi_cl_queued *last = NULL;
    for (uint64_t sequence = queue->seen; sequence > before; sequence--) {
        const cwi_cl_queued *queued = cwi_cl_queued_at(queue, sequence);
        if (has_times(queued) && last) {
            (void)driver_times(&pipeline->clock, queue, last, &(cwi_interval){0});
            return;
        }
        last = has_times(queued) ? queued : last;
    }
}

static void read_times(cwi_cl_pipeline *pipeline, cwi_cl_queue *queue, const cwi_cl_queued *queued)
{
    cwi_interval times;
    if (!driver_times(&pipeline->clock, queue, queued, &times)) {
        times = host_times(pipeline, queued);
    }
    cwi_command *command = queued->command;
    command->start = CWI_MAX(times.start, CWI_MAX(queued->issued_at, queue->last_end));
    command->end = queue->last_end = CWI_MAX(times.end, command->start);
}

/* Some drivers run a command whose predecessor failed, so it counts only once they all do. */
static bool has_sound_predecessors(const cwi_cl_pipeline *pipeline, const cwi_command *command)
{
    for (unsigned mask = command->after_mask; mask; mask &= mask - 1) {
        unsigned other = cwi_cl_lowest_queue(mask);
        if (command->after[other] > pipeline->queues[other].retired) {
            return false;
        }
    }
    return true;
}

static void retire_next(cwi_cl_pipeline *pipeline, unsigned index)
{
    cwi_cl_queue *queue = &pipeline->queues[index];
    cwi_cl_queued *queued = cwi_cl_queued_at(queue, ++queue->retired);
    cwi_command *command = queued->command;
    if (command->outcome.status == CW_OK) {
        if (has_times(queued)) {
            read_times(pipeline, queue, queued);
        }
        if (queued->bounce) {
            cwi_cl_copy copy = cwi_cl_copy_of(&command->transfer);
            cwi_cl_unpack_copy(&copy, queued->bounce);
        }
    }
    if (queued->bounce) {
        queue->bounce.returned = queued->bounce_end;
    }
    cwi_cl_release_events(&queued->events);
    cwi_commands_push(&pipeline->finished, command);
    if (queue->retired == queue->issued) {
        pipeline->busy &= ~(1U << index);
    }
}

void cwi_cl_retire(cwi_cl_pipeline *pipeline)
{
    for (unsigned mask = pipeline->busy; mask; mask &= mask - 1) {
        cwi_cl_queue *queue = &pipeline->queues[cwi_cl_lowest_queue(mask)];
        uint64_t before = queue->seen;
        poll_queue(pipeline->device, queue);
        if (queue->seen != before) {
            observe(queue, before);
            set_clock(pipeline, queue, before);
        }
    }
    for (bool progress = true; progress;) {
        progress = false;
        for (unsigned mask = pipeline->busy; mask; mask &= mask - 1) {
            unsigned index = cwi_cl_lowest_queue(mask);
            cwi_cl_queue *queue = &pipeline->queues[index];
            while (queue->retired < queue->seen &&
                   has_sound_predecessors(pipeline,
                                          cwi_cl_queued_at(queue, queue->retired + 1)->command)) {
                retire_next(pipeline, index);
                progress = true;
            }
        }
    }
}

/* Whether any command may not have ended; and in `running`, whether one is known to be under way.
 */
static bool has_unfinished(cwi_cl_pipeline *pipeline, bool *running)
{
    bool unended = false;
    *running = false;
    for (unsigned mask = pipeline->busy; mask; mask &= mask - 1) {
        cwi_cl_queue *queue = &pipeline->queues[cwi_cl_lowest_queue(mask)];
        for (uint64_t sequence = queue->seen + 1; sequence <= queue->issued; sequence++) {
            const cwi_cl_queued *queued = cwi_cl_queued_at(queue, sequence);
            unended |= !queued->events.last || cwi_cl_status(&queued->events) != CL_COMPLETE;
            *running |= cwi_cl_is_under_way(&queued->events);
        }
    }
    return unended;
}

static void fail_unissued(cwi_cl_pipeline *pipeline, cwi_command_queue *commands)
{
    for (cwi_command *command; (command = cwi_commands_take(commands));) {
        if (command->kind == CWI_FREE) {
            cwi_cl_release_memory(pipeline->device, command->buffer);
        } else {
            cwi_cl_fail_lost(pipeline->device, &command->outcome, CW_ERROR_DEVICE_LOST);
        }
        cwi_commands_push(&pipeline->finished, command);
    }
}

void cwi_cl_abandon(cwi_cl_pipeline *pipeline)
{
    cwi_cl_drain drain = {0};
    bool running = false;
    while (has_unfinished(pipeline, &running) &&
           cwi_cl_keep_draining(pipeline->device, &drain, running)) {
    }
    while (pipeline->busy) {
        unsigned index = cwi_cl_lowest_queue(pipeline->busy);
        cwi_cl_queue *queue = &pipeline->queues[index];
        cwi_command *command = cwi_cl_queued_at(queue, queue->retired + 1)->command;
        bool suspect = (command->kind == CWI_LAUNCH || command->kind == CWI_LIBRARY) &&
                       command->outcome.status == CW_OK;
        if (command->kind == CWI_ALLOCATE) {
            cwi_cl_release_memory(pipeline->device, command->buffer);
        }
        cwi_cl_fail_lost(pipeline->device, &command->outcome,
                         suspect ? CW_ERROR_DEVICE_FAULT : CW_ERROR_DEVICE_LOST);
        retire_next(pipeline, index);
    }
    pipeline->stalled = 0;
    fail_unissued(pipeline, &pipeline->deferred);
    fail_unissued(pipeline, &pipeline->admitted);
    fail_unissued(pipeline, &pipeline->waiting);
}
