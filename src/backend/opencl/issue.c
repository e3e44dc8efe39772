/* Gives commands to the driver, with as few events as will do. */
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#include "backend/opencl/copy.h"
#include "backend/opencl/flight.h"
#include "backend/opencl/launch.h"
#include "backend/opencl/memory.h"
#include "backend/opencl/stage.h"

/* A completion is noticed at least every so many commands, and after so much predicted work. */
enum { BATCH = 128 };
static const double PROMPT_SECONDS = 700e-6;

/* FREE and staged copies, which take no slot. */
static void do_unqueued(cwi_cl_flight *flight, cwi_command *command)
{
    cwi_cl_device *device = flight->device;
    if (command->kind == CWI_FREE) {
        cwi_cl_release_memory(device, command->buffer);
    } else if (cwi_cl_stage(device, command)) {
        return;
    } else if (command->halted && !atomic_load(&device->lost)) {
        cwi_fail_memory(&command->outcome);
        atomic_store(command->halted, true);
    } else {
        cwi_cl_lose(device, "a copy", CL_OUT_OF_HOST_MEMORY);
        cwi_cl_fail_lost(device, &command->outcome, CW_ERROR_DEVICE_LOST);
    }
    cwi_cl_append(&flight->finished, command);
}

/* Admitting all that has arrived before issuing any of it shows which commands need events. */
static void admit(cwi_cl_flight *flight)
{
    while (flight->waiting.first && !atomic_load(&flight->device->lost)) {
        cwi_command *command = flight->waiting.first;
        __builtin_prefetch(command->ahead);
        if (command->queue == CWI_NO_QUEUE && command->kind != CWI_ALLOCATE) {
            do_unqueued(flight, cwi_cl_take(&flight->waiting));
            continue;
        }
        cwi_cl_queue *queue = &flight->queues[command->queue];
        if (queue->admitted - queue->retired == CWI_CL_SLOTS) {
            return;
        }
        *cwi_cl_slot_at(queue, ++queue->admitted) = (cwi_cl_slot){.command = command};
        for (unsigned mask = command->after_mask; mask; mask &= mask - 1) {
            unsigned other = cwi_cl_lowest_queue(mask);
            if (command->after[other] > flight->queues[other].issued) {
                cwi_cl_slot_at(&flight->queues[other], command->after[other])->wanted = true;
            }
        }
        cwi_cl_append(&flight->admitted, cwi_cl_take(&flight->waiting));
    }
}

static void flush(cwi_cl_device *device, cwi_cl_queue *queue)
{
    cl_int code = queue->unflushed ? clFlush(queue->queue) : CL_SUCCESS;
    queue->unflushed = false;
    if (code != CL_SUCCESS) {
        cwi_cl_lose(device, "flushing a queue", code);
    }
}

static void note_prompt(cwi_cl_queue *queue, cwi_cl_slot *slot)
{
    slot->prompt = true;
    queue->unprompted = 0;
    queue->unprompted_seconds = 0;
}

/* Gives the last issued command an event after the fact. */
static cl_event seal(cwi_cl_device *device, cwi_cl_queue *queue)
{
    cwi_cl_slot *slot = cwi_cl_slot_at(queue, queue->issued);
    if (!slot->events.last) {
        cl_int code = clEnqueueMarkerWithWaitList(queue->queue, 0, NULL, &slot->events.last);
        queue->unflushed = true;
        if (code != CL_SUCCESS) {
            slot->events.last = NULL;
            cwi_cl_lose(device, "marking a queue", code);
            return NULL;
        }
    }
    note_prompt(queue, slot);
    return slot->events.last;
}

static cl_event event_from(cwi_cl_device *device, cwi_cl_queue *queue, uint64_t sequence)
{
    for (; sequence <= queue->issued; sequence++) {
        if (cwi_cl_slot_at(queue, sequence)->events.last) {
            return cwi_cl_slot_at(queue, sequence)->events.last;
        }
    }
    return seal(device, queue);
}

static void gather_waits(cwi_cl_flight *flight, const cwi_command *command, cwi_cl_enqueue *enqueue)
{
    for (unsigned mask = command->after_mask; mask; mask &= mask - 1) {
        unsigned other = cwi_cl_lowest_queue(mask);
        cwi_cl_queue *queue = &flight->queues[other];
        if (command->after[other] > queue->seen) {
            enqueue->waits[enqueue->wait_count++] =
                event_from(flight->device, queue, command->after[other]);
            /* The end of the batch will do for a launch, which does not block. */
            if (command->kind != CWI_LAUNCH) {
                flush(flight->device, queue);
            }
        }
    }
}

/* The bytes from a box's first element to the end of its last. */
static size_t reach(const cwi_transfer *transfer, const cwi_place *place)
{
    return (transfer->extent[2] - 1) * place->slice_pitch +
           (transfer->extent[1] - 1) * place->row_pitch +
           transfer->extent[0] * transfer->element_bytes;
}

/* Whether a download that has not been retired may write what `transfer` touches at `place`. */
static bool is_awaiting_download(cwi_cl_flight *flight, const cwi_transfer *transfer,
                                 const cwi_place *place)
{
    cwi_cl_queue *queue = &flight->queues[CWI_DOWNLOAD_QUEUE];
    for (uint64_t sequence = queue->retired + 1; sequence <= queue->issued; sequence++) {
        const cwi_transfer *download = &cwi_cl_slot_at(queue, sequence)->command->transfer;
        if (download->to.buffer == place->buffer &&
            download->to.offset < place->offset + reach(transfer, place) &&
            place->offset < download->to.offset + reach(download, &download->to)) {
            return true;
        }
    }
    return false;
}

/* Finds bounce space for a small copy of unpinned memory. Such a copy touches the host's memory at
 * issue or at retirement, outside the driver's order, so false says to wait for earlier ones. */
static bool prepare_host_copy(cwi_cl_flight *flight, cwi_cl_queue *queue, cwi_cl_slot *slot)
{
    const cwi_transfer *transfer = &slot->command->transfer;
    bool upload = slot->command->queue == CWI_UPLOAD_QUEUE;
    const cwi_place *host = upload ? &transfer->from : &transfer->to;
    if (!flight->device->facts->stages || host->buffer->handle) {
        return true;
    }
    cwi_cl_copy copy = cwi_cl_copy_of(transfer);
    size_t bytes = cwi_cl_copy_bytes(&copy);
    bool bounces =
        bytes <= CWI_CL_LARGEST_BOUNCE && cwi_cl_bounce_ready(flight->device, &queue->bounce);
    if ((upload || !bounces) && is_awaiting_download(flight, transfer, host)) {
        return false;
    }
    if (bounces) {
        slot->bounce = cwi_cl_bounce_take(&queue->bounce, bytes);
        slot->bounce_end = queue->bounce.taken;
    }
    return !bounces || slot->bounce;
}

static cl_int enqueue_transfer(cwi_cl_enqueue *enqueue, const cwi_cl_slot *slot)
{
    if (slot->command->kind == CWI_FILL) {
        return cwi_cl_enqueue_fill(enqueue, &slot->command->transfer);
    }
    cwi_cl_copy copy = cwi_cl_copy_of(&slot->command->transfer);
    return slot->bounce ? cwi_cl_enqueue_copy_through(enqueue, &copy, slot->bounce)
                        : cwi_cl_enqueue_copy(enqueue, &copy);
}

/* Drivers allocate on first use, so a refusal would otherwise surface in the middle of a task. */
static void enqueue_allocation(cwi_cl_enqueue *enqueue, cwi_command *command)
{
    cl_int code = cwi_cl_create_memory(enqueue->device, command->buffer);
    if (code == CL_SUCCESS) {
        cl_mem memory = command->buffer->handle;
        code = cwi_cl_enqueued(enqueue,
                               clEnqueueMigrateMemObjects(enqueue->queue, 1, &memory,
                                                          CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
                                                          CWI_CL_EVENTS(enqueue)));
    }
    if (code != CL_SUCCESS) {
        cwi_cl_release_memory(enqueue->device, command->buffer);
        cwi_fail(&command->outcome, CW_ERROR_NO_MEMORY, "'%s' refused an allocation of %s: %s",
                 enqueue->device->name.text, cwi_bytes_phrase(command->buffer->bytes).text,
                 cwi_cl_code_phrase(code).text);
    }
}

static void enqueue_command(cwi_cl_enqueue *enqueue, const cwi_cl_slot *slot)
{
    cwi_command *command = slot->command;
    if (command->halted && atomic_load(command->halted)) {
        command->outcome.status = CW_CANCELLED;
    } else if (command->kind == CWI_LAUNCH || command->kind == CWI_LIBRARY) {
        if (command->kind == CWI_LAUNCH) {
            cwi_cl_enqueue_launch(enqueue, &command->launch, &command->outcome);
            command->building = enqueue->building;
        } else {
            cwi_cl_enqueue_library(enqueue, command);
        }
        if (command->outcome.status != CW_OK && command->halted) {
            atomic_store(command->halted, true);
        }
    } else if (command->kind == CWI_ALLOCATE) {
        enqueue_allocation(enqueue, command);
    } else {
        cl_int code = enqueue_transfer(enqueue, slot);
        if (code != CL_SUCCESS) {
            cwi_cl_lose(enqueue->device, command->kind == CWI_FILL ? "a fill" : "a copy", code);
        }
    }
}

/* A barrier stands in for a command that was not enqueued: later commands rely on its waits. After
 * a refusal its event also shows whether the device is still good. */
static void stand_in(cwi_cl_enqueue *enqueue, cw_status outcome, bool prompt)
{
    enqueue->wants_events = prompt || outcome != CW_CANCELLED;
    cl_int code =
        enqueue->wants_events || enqueue->wait_count ? cwi_cl_enqueue_barrier(enqueue) : CL_SUCCESS;
    if (code != CL_SUCCESS) {
        cwi_cl_lose(enqueue->device, "marking a queue", code);
    }
}

/* Profiling costs nothing for a command without an event, so it is switched only for the others. */
static void switch_profiling(cwi_cl_queue *queue, bool profiled)
{
    if (queue->unprofiled == profiled &&
        clSetCommandQueueProperty(queue->queue, CL_QUEUE_PROFILING_ENABLE, profiled, NULL) ==
            CL_SUCCESS) {
        queue->unprofiled = !profiled;
    }
}

static bool needs_prompt_notice(cwi_cl_queue *queue, const cwi_cl_slot *slot)
{
    const cwi_command *command = slot->command;
    /* A sample has an event anyway, which then serves for its batch. */
    if (command->awaited || (command->timed && queue->unprompted >= BATCH / 4) ||
        queue->issued + 1 == queue->admitted || queue->unprompted + 1 >= BATCH) {
        return true;
    }
    const cwi_command *next = cwi_cl_slot_at(queue, queue->issued + 2)->command;
    return queue->unprompted_seconds + command->predicted_seconds + next->predicted_seconds >=
           PROMPT_SECONDS;
}

/* The driver's calls take long enough to hide the fetching of what the next ones will read. */
static void prefetch_after(const cwi_command *command)
{
    const cwi_command *next = command->next;
    if (next && next->kind == CWI_LAUNCH) {
        for (size_t i = 0; i < next->launch.arg_count; i++) {
            const cwi_launch_arg *arg = &next->launch.args[i];
            __builtin_prefetch(arg->kind == CW_ARG_DATA ? arg->buffer : arg->value);
        }
    }
    const cwi_command *second = next ? next->next : NULL;
    if (second && second->kind == CWI_LAUNCH) {
        cwi_prefetch(second->launch.args, second->launch.arg_count * sizeof *second->launch.args);
    }
    if (second && second->next) {
        cwi_prefetch(second->next, sizeof *second);
    }
}

static bool may_start(cwi_cl_flight *flight, const cwi_command *command)
{
    if (!flight->device->quirks.miscounts_launches ||
        (command->kind != CWI_LAUNCH && command->kind != CWI_LIBRARY)) {
        return true;
    }
    uint64_t complete[CWI_MAX_COMPUTE_QUEUES];
    for (size_t queue = 0; queue < CWI_MAX_COMPUTE_QUEUES; queue++) {
        complete[queue] = flight->queues[queue].seen;
    }
    return cwi_cl_may_overlap(&flight->overlap, command, complete);
}

/* False if the command has to wait, or the device has been lost. */
static bool issue_first(cwi_cl_flight *flight)
{
    cwi_cl_device *device = flight->device;
    cwi_command *command = flight->admitted.first;
    cwi_cl_queue *queue = &flight->queues[command->queue];
    cwi_cl_slot *slot = cwi_cl_slot_at(queue, queue->issued + 1);
    prefetch_after(command);
    bool with_host = command->queue == CWI_UPLOAD_QUEUE || command->queue == CWI_DOWNLOAD_QUEUE;
    if (with_host ? !prepare_host_copy(flight, queue, slot) : !may_start(flight, command)) {
        return false;
    }
    cl_int code = cwi_cl_need_queue(device, &queue->queue, true);
    if (code != CL_SUCCESS) {
        cwi_cl_lose(device, "making a queue", code);
    }
    bool prompt = needs_prompt_notice(queue, slot);
    cwi_cl_enqueue enqueue = {
        .device = device,
        .queue = queue->queue,
        .wants_events =
            prompt || slot->wanted || command->timed || !device->quirks.fails_later_commands,
    };
    gather_waits(flight, command, &enqueue);
    if (atomic_load(&device->lost)) {
        return false;
    }
    if (enqueue.wants_events && device->quirks.toggles_profiling) {
        switch_profiling(queue, command->timed);
    }
    slot->issued_at = command->timed ? cwi_wall_seconds() : 0;
    enqueue_command(&enqueue, slot);
    if (command->outcome.status != CW_OK) {
        stand_in(&enqueue, command->outcome.status, prompt);
    }
    slot->events = enqueue.events;
    if (queue->issued++ == queue->seen) {
        queue->progress_at = cwi_wall_seconds();
    }
    queue->unflushed = true;
    queue->unprompted++;
    queue->unprompted_seconds += command->predicted_seconds;
    if (prompt) {
        note_prompt(queue, slot);
    }
    flight->busy |= 1U << command->queue;
    cwi_cl_take(&flight->admitted);
    return true;
}

bool cwi_cl_issue(cwi_cl_flight *flight)
{
    admit(flight);
    bool blocked = false;
    for (unsigned count = 0; count < BATCH && flight->admitted.first && !blocked; count++) {
        blocked = !issue_first(flight);
    }
    for (unsigned mask = flight->busy; mask; mask &= mask - 1) {
        cwi_cl_queue *queue = &flight->queues[cwi_cl_lowest_queue(mask)];
        /* What would have carried this queue's next event may be stuck behind the blocked one. */
        if (blocked && queue->issued > queue->seen) {
            seal(flight->device, queue);
        }
        flush(flight->device, queue);
    }
    return flight->admitted.first && !blocked;
}
