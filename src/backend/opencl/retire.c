/* Finds out which commands have completed, and what becomes of those of a lost device. */
#include "backend/opencl/copy.h"
#include "backend/opencl/flight.h"
#include "backend/opencl/memory.h"

static void note_failure(cwi_cl_device *device, cwi_command *command, cl_int status)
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

static void poll_queue(cwi_cl_device *device, cwi_cl_queue *queue)
{
    uint64_t before = queue->seen;
    for (uint64_t sequence = queue->seen + 1; sequence <= queue->issued; sequence++) {
        cwi_cl_slot *slot = cwi_cl_slot_at(queue, sequence);
        bool is_vouched_for = device->quirks.fails_later_commands && !slot->prompt &&
                              slot->command->kind == CWI_LAUNCH;
        if (!slot->events.last || is_vouched_for) {
            continue;
        }
        cl_int status = cwi_cl_status(&slot->events);
        if (status < 0) {
            note_failure(device, slot->command, status);
        }
        if (status > 0 || atomic_load(&device->lost)) {
            break;
        }
        queue->seen = sequence;
    }
    if (queue->seen != before) {
        queue->progress_at = cwi_wall_seconds();
    }
}

static bool read_stamp(cl_event event, cl_profiling_info which, cl_ulong *stamp)
{
    return clGetEventProfilingInfo(event, which, sizeof *stamp, stamp, NULL) == CL_SUCCESS;
}

/* No command starts before it was issued or ends after it was seen. Moving the offset just enough
 * to keep that true calibrates it, and follows the drift between the clocks. */
static void read_times(cwi_cl_clock *clock, cwi_cl_queue *queue, const cwi_cl_slot *slot)
{
    cl_event first = slot->events.earlier ? slot->events.earlier[0] : slot->events.last;
    cl_ulong start = 0;
    cl_ulong end = 0;
    if (!clock->set) {
        clock->set = read_stamp(first, CL_PROFILING_COMMAND_QUEUED, &clock->epoch);
        clock->offset = slot->issued_at;
    }
    if (!clock->set || !read_stamp(first, CL_PROFILING_COMMAND_START, &start) ||
        !read_stamp(slot->events.last, CL_PROFILING_COMMAND_END, &end) || end < start) {
        return;
    }
    double from = (double)(int64_t)(start - clock->epoch) * 1e-9;
    double to = (double)(int64_t)(end - clock->epoch) * 1e-9;
    clock->offset = CWI_MAX(clock->offset, slot->issued_at - from);
    clock->offset = CWI_MIN(clock->offset, queue->progress_at - to);
    cwi_command *command = slot->command;
    command->start = CWI_MAX(from + clock->offset, CWI_MAX(slot->issued_at, queue->last_end));
    command->end = queue->last_end = CWI_MAX(to + clock->offset, command->start);
}

/* Some drivers run a command whose predecessor failed, so it counts only once they all do. */
static bool has_sound_predecessors(const cwi_cl_flight *flight, const cwi_command *command)
{
    for (unsigned mask = command->after_mask; mask; mask &= mask - 1) {
        unsigned other = cwi_cl_lowest_queue(mask);
        if (command->after[other] > flight->queues[other].retired) {
            return false;
        }
    }
    return true;
}

static void retire_next(cwi_cl_flight *flight, unsigned index)
{
    cwi_cl_queue *queue = &flight->queues[index];
    cwi_cl_slot *slot = cwi_cl_slot_at(queue, ++queue->retired);
    cwi_command *command = slot->command;
    if (command->outcome.status == CW_OK) {
        if (command->timed && slot->events.last) {
            read_times(&flight->clock, queue, slot);
        }
        if (slot->bounce) {
            cwi_cl_copy copy = cwi_cl_copy_of(&command->transfer);
            cwi_cl_land_copy(&copy, slot->bounce);
        }
    }
    if (slot->bounce) {
        queue->bounce.returned = slot->bounce_end;
    }
    cwi_cl_release_events(&slot->events);
    cwi_cl_append(&flight->finished, command);
    if (queue->retired == queue->issued) {
        flight->busy &= ~(1U << index);
    }
}

void cwi_cl_retire(cwi_cl_flight *flight)
{
    for (unsigned mask = flight->busy; mask; mask &= mask - 1) {
        poll_queue(flight->device, &flight->queues[cwi_cl_lowest_queue(mask)]);
    }
    for (bool progress = true; progress;) {
        progress = false;
        for (unsigned mask = flight->busy; mask; mask &= mask - 1) {
            unsigned index = cwi_cl_lowest_queue(mask);
            cwi_cl_queue *queue = &flight->queues[index];
            while (queue->retired < queue->seen &&
                   has_sound_predecessors(flight,
                                          cwi_cl_slot_at(queue, queue->retired + 1)->command)) {
                retire_next(flight, index);
                progress = true;
            }
        }
    }
}

/* Whether any command may not have ended; and in `running`, whether one is known to be under way.
 */
static bool survey(cwi_cl_flight *flight, bool *running)
{
    bool unended = false;
    *running = false;
    for (unsigned mask = flight->busy; mask; mask &= mask - 1) {
        cwi_cl_queue *queue = &flight->queues[cwi_cl_lowest_queue(mask)];
        for (uint64_t sequence = queue->seen + 1; sequence <= queue->issued; sequence++) {
            const cwi_cl_slot *slot = cwi_cl_slot_at(queue, sequence);
            unended |= !slot->events.last || cwi_cl_status(&slot->events) != CL_COMPLETE;
            *running |= cwi_cl_is_under_way(&slot->events);
        }
    }
    return unended;
}

static void fail_unissued(cwi_cl_flight *flight, cwi_cl_commands *commands)
{
    for (cwi_command *command; (command = cwi_cl_take(commands));) {
        if (command->kind == CWI_FREE) {
            cwi_cl_release_memory(flight->device, command->buffer);
        } else {
            cwi_cl_fail_lost(flight->device, &command->outcome, CW_ERROR_DEVICE_LOST);
        }
        cwi_cl_append(&flight->finished, command);
    }
}

void cwi_cl_abandon(cwi_cl_flight *flight)
{
    cwi_cl_vigil vigil = {0};
    bool running = false;
    while (survey(flight, &running) && cwi_cl_keep_vigil(flight->device, &vigil, running)) {
    }
    while (flight->busy) {
        unsigned index = cwi_cl_lowest_queue(flight->busy);
        cwi_cl_queue *queue = &flight->queues[index];
        cwi_command *command = cwi_cl_slot_at(queue, queue->retired + 1)->command;
        bool suspect = (command->kind == CWI_LAUNCH || command->kind == CWI_LIBRARY) &&
                       command->outcome.status == CW_OK;
        if (command->kind == CWI_ALLOCATE) {
            cwi_cl_release_memory(flight->device, command->buffer);
        }
        cwi_cl_fail_lost(flight->device, &command->outcome,
                         suspect ? CW_ERROR_DEVICE_FAULT : CW_ERROR_DEVICE_LOST);
        retire_next(flight, index);
    }
    fail_unissued(flight, &flight->admitted);
    fail_unissued(flight, &flight->waiting);
}
