/* Gives commands to the driver, with as few events as will do. */
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#include "backend/opencl/launches/launch.h"
#include "backend/opencl/queues/internal.h"
#include "backend/opencl/transfers/copy.h"
#include "backend/opencl/transfers/memory.h"

/* A completion is noticed at least every so many commands, and after so much predicted work. */
enum { BATCH = 128 };
static const double PROMPT_SECONDS = 700e-6;

/* FREE and staged copies, which go on no queue. */
static void do_unqueued(cwi_cl_pipeline *pipeline, cwi_command *command)
{
    cwi_cl_device *device = pipeline->device;
    if (command->kind == CWI_FREE) {
        cwi_cl_release_memory(device, command->buffer);
    } else if (cwi_cl_stage(pipeline->stager, command)) {
        return;
    } else if (command->halted && !atomic_load(&device->lost)) {
        cwi_fail_memory(&command->outcome);
        atomic_store(command->halted, true);
    } else {
        cwi_cl_lose(device, "a copy", CL_OUT_OF_HOST_MEMORY);
        cwi_cl_fail_lost(device, &command->outcome, CW_ERROR_DEVICE_LOST);
    }
    cwi_commands_push(&pipeline->finished, command);
}

/* Admitting all that has arrived before issuing any of it shows which commands need events. */
static void admit(cwi_cl_pipeline *pipeline)
{
    while (pipeline->waiting.first && !atomic_load(&pipeline->device->lost)) {
        cwi_command *command = pipeline->waiting.first;
        __builtin_prefetch(command->ahead);
        if (command->queue == CWI_NO_QUEUE && command->kind != CWI_ALLOCATE) {
            do_unqueued(pipeline, cwi_commands_take(&pipeline->waiting));
            continue;
        }
        cwi_cl_queue *queue = &pipeline->queues[command->queue];
        if (queue->admitted - queue->retired == CWI_CL_QUEUE_DEPTH) {
            return;
        }
        *cwi_cl_queued_at(queue, ++queue->admitted) = (cwi_cl_queued){.command = command};
        for (unsigned mask = command->after_mask; mask; mask &= mask - 1) {
            unsigned other = cwi_cl_lowest_queue(mask);
            if (command->after[other] > pipeline->queues[other].issued) {
                cwi_cl_queued_at(&pipeline->queues[other], command->after[other])->wanted = true;
            }
        }
        cwi_commands_push(&pipeline->admitted, cwi_commands_take(&pipeline->waiting));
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

static void mark_prompt(cwi_cl_queue *queue, cwi_cl_queued *queued)
{
    queued->prompt = true;
    queue->unprompted = 0;
    queue->unprompted_seconds = 0;
}

/* Gives the last issued command an event after the fact. */
static cl_event add_marker(cwi_cl_device *device, cwi_cl_queue *queue)
{
    cwi_cl_queued *queued = cwi_cl_queued_at(queue, queue->issued);
    if (!queued->events.last) {
        cl_int code = clEnqueueMarkerWithWaitList(queue->queue, 0, NULL, &queued->events.last);
        queue->unflushed = true;
        if (code != CL_SUCCESS) {
            queued->events.last = NULL;
            cwi_cl_lose(device, "marking a queue", code);
            return NULL;
        }
    }
    mark_prompt(queue, queued);
    return queued->events.last;
}

static cl_event event_from(cwi_cl_device *device, cwi_cl_queue *queue, uint64_t sequence)
{
    for (; sequence <= queue->issued; sequence++) {
        if (cwi_cl_queued_at(queue, sequence)->events.last) {
            return cwi_cl_queued_at(queue, sequence)->events.last;
        }
    }
    return add_marker(device, queue);
}

static void gather_waits(cwi_cl_pipeline *pipeline, const cwi_command *command,
                         cwi_cl_enqueue *enqueue)
{
    for (unsigned mask = command->after_mask; mask; mask &= mask - 1) {
        unsigned other = cwi_cl_lowest_queue(mask);
        cwi_cl_queue *queue = &pipeline->queues[other];
        if (command->after[other] > queue->seen) {
            enqueue->waits[enqueue->wait_count++] =
                event_from(pipeline->device, queue, command->after[other]);
            if (command->kind != CWI_LAUNCH || !pipeline->device->quirks.waits_unflushed) {
                flush(pipeline->device, queue);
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
static bool is_awaiting_download(cwi_cl_pipeline *pipeline, const cwi_transfer *transfer,
                                 const cwi_place *place)
{
    cwi_cl_queue *queue = &pipeline->queues[CWI_DOWNLOAD_QUEUE];
    for (uint64_t sequence = queue->retired + 1; sequence <= queue->issued; sequence++) {
        const cwi_transfer *download = &cwi_cl_queued_at(queue, sequence)->command->transfer;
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
static bool prepare_host_copy(cwi_cl_pipeline *pipeline, cwi_cl_queue *queue, cwi_cl_queued *queued)
{
    const cwi_transfer *transfer = &queued->command->transfer;
    bool upload = queued->command->queue == CWI_UPLOAD_QUEUE;
    const cwi_place *host = upload ? &transfer->from : &transfer->to;
    if (!pipeline->device->facts->stages || host->buffer->handle) {
        return true;
    }
    cwi_cl_copy copy = cwi_cl_copy_of(transfer);
    size_t bytes = cwi_cl_copy_bytes(&copy);
    bool bounces =
        bytes <= CWI_CL_LARGEST_BOUNCE && cwi_cl_bounce_ready(pipeline->device, &queue->bounce);
    if ((upload || !bounces) && is_awaiting_download(pipeline, transfer, host)) {
        return false;
    }
    if (bounces) {
        queued->bounce = cwi_cl_bounce_take(&queue->bounce, bytes);
        queued->bounce_end = queue->bounce.taken;
    }
    return !bounces || queued->bounce;
}

static cl_int enqueue_transfer(cwi_cl_enqueue *enqueue, const cwi_cl_queued *queued)
{
    if (queued->command->kind == CWI_FILL) {
        return cwi_cl_enqueue_fill(enqueue, &queued->command->transfer);
    }
    cwi_cl_copy copy = cwi_cl_copy_of(&queued->command->transfer);
    return queued->bounce ? cwi_cl_enqueue_copy_through(enqueue, &copy, queued->bounce)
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

static void enqueue_command(cwi_cl_enqueue *enqueue, const cwi_cl_queued *queued)
{
    cwi_command *command = queued->command;
    if (cwi_is_halted(command)) {
        command->outcome.status = CW_CANCELLED;
    } else if (command->kind == CWI_LAUNCH || command->kind == CWI_LIBRARY) {
        if (command->kind == CWI_LAUNCH) {
            cwi_cl_enqueue_launch(enqueue, command);
        } else {
            cwi_cl_enqueue_library(enqueue, command);
        }
        if (command->outcome.status != CW_OK && command->halted) {
            atomic_store(command->halted, true);
        }
    } else if (command->kind == CWI_ALLOCATE) {
        enqueue_allocation(enqueue, command);
    } else {
        cl_int code = enqueue_transfer(enqueue, queued);
        if (code != CL_SUCCESS) {
            cwi_cl_lose(enqueue->device, command->kind == CWI_FILL ? "a fill" : "a copy", code);
        }
    }
}

/* A barrier stands in for a command that was not enqueued: later commands rely on its waits. After
 * a refusal its event also shows whether the device is still good. */
static void enqueue_placeholder(cwi_cl_enqueue *enqueue, cw_status outcome, bool prompt)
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

static bool needs_prompt_notice(cwi_cl_queue *queue, const cwi_cl_queued *queued)
{
    const cwi_command *command = queued->command;
    /* A sample has an event anyway, which then serves for its batch. */
    if (command->awaited || (command->timed && queue->unprompted >= BATCH / 4) ||
        queue->issued + 1 == queue->admitted || queue->unprompted + 1 >= BATCH) {
        return true;
    }
    const cwi_command *next = cwi_cl_queued_at(queue, queue->issued + 2)->command;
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

static bool may_start(cwi_cl_pipeline *pipeline, const cwi_command *command)
{
    if (!pipeline->device->quirks.miscounts_launches ||
        (command->kind != CWI_LAUNCH && command->kind != CWI_LIBRARY)) {
        return true;
    }
    uint64_t complete[CWI_MAX_COMPUTE_QUEUES];
    for (size_t queue = 0; queue < CWI_MAX_COMPUTE_QUEUES; queue++) {
        complete[queue] = pipeline->queues[queue].seen;
    }
    return cwi_cl_may_overlap(&pipeline->overlap, command, complete);
}

/* False if the command has to wait, or the device has been lost. */
static bool issue_first(cwi_cl_pipeline *pipeline)
{
    cwi_cl_device *device = pipeline->device;
    cwi_command *command = pipeline->admitted.first;
    cwi_cl_queue *queue = &pipeline->queues[command->queue];
    cwi_cl_queued *queued = cwi_cl_queued_at(queue, queue->issued + 1);
    prefetch_after(command);
    bool with_host = command->queue == CWI_UPLOAD_QUEUE || command->queue == CWI_DOWNLOAD_QUEUE;
    if (with_host ? !prepare_host_copy(pipeline, queue, queued) : !may_start(pipeline, command)) {
        return false;
    }
    cl_int code = cwi_cl_need_queue(device, &queue->queue, true);
    if (code != CL_SUCCESS) {
        cwi_cl_lose(device, "making a queue", code);
    }
    bool prompt = needs_prompt_notice(queue, queued) ||
                  (command->timed && cwi_cl_is_broken(&pipeline->clock));
    cwi_cl_enqueue enqueue = {
        .device = device,
        .queue = queue->queue,
        .wants_events =
            prompt || queued->wanted || command->timed || !device->quirks.fails_later_commands,
    };
    gather_waits(pipeline, command, &enqueue);
    if (atomic_load(&device->lost)) {
        return false;
    }
    if (enqueue.wants_events && device->quirks.toggles_profiling) {
        switch_profiling(queue, command->timed);
    }
    queued->issued_at = command->timed ? cwi_wall_seconds() : 0;
    enqueue_command(&enqueue, queued);
    if (command->outcome.status != CW_OK) {
        enqueue_placeholder(&enqueue, command->outcome.status, prompt);
    }
    queued->events = enqueue.events;
    if (queue->issued++ == queue->seen) {
        queue->progress_at = cwi_wall_seconds();
    }
    queue->unflushed = true;
    queue->unprompted++;
    queue->unprompted_seconds += command->predicted_seconds;
    if (prompt) {
        mark_prompt(queue, queued);
    }
    pipeline->busy |= 1U << command->queue;
    cwi_commands_take(&pipeline->admitted);
    return true;
}

static bool must_wait_for_build(cwi_cl_pipeline *pipeline, const cwi_command *command)
{
    bool waits = false;
    for (unsigned mask = command->after_mask & pipeline->stalled; mask; mask &= mask - 1) {
        unsigned other = cwi_cl_lowest_queue(mask);
        waits |= command->after[other] > pipeline->queues[other].issued;
    }
    return waits || (command->kind == CWI_LAUNCH && !cwi_is_halted(command) &&
                     cwi_cl_lacks_variant(pipeline->device, &command->launch));
}

/* Puts the deferred commands back in front, once the first of a queue can go. */
static void resume_deferred(cwi_cl_pipeline *pipeline)
{
    bool can_go = false;
    for (unsigned mask = pipeline->stalled; mask && !can_go; mask &= mask - 1) {
        unsigned index = cwi_cl_lowest_queue(mask);
        cwi_cl_queue *queue = &pipeline->queues[index];
        can_go =
            !must_wait_for_build(pipeline, cwi_cl_queued_at(queue, queue->issued + 1)->command);
    }
    if (can_go) {
        cwi_commands_push_all(&pipeline->deferred, cwi_commands_take_all(&pipeline->admitted));
        pipeline->admitted = pipeline->deferred;
        pipeline->deferred.first = NULL;
        pipeline->stalled = 0;
    }
}

bool cwi_cl_issue(cwi_cl_pipeline *pipeline)
{
    admit(pipeline);
    resume_deferred(pipeline);
    bool blocked = false;
    bool has_work = pipeline->admitted.first;
    for (unsigned count = 0; count < BATCH && pipeline->admitted.first && !blocked; count++) {
        unsigned bit = 1U << pipeline->admitted.first->queue;
        if ((pipeline->stalled & bit) || must_wait_for_build(pipeline, pipeline->admitted.first)) {
            pipeline->stalled |= bit;
            cwi_commands_push(&pipeline->deferred, cwi_commands_take(&pipeline->admitted));
        } else {
            blocked = !issue_first(pipeline);
        }
    }
    for (unsigned mask = pipeline->busy; mask; mask &= mask - 1) {
        unsigned index = cwi_cl_lowest_queue(mask);
        cwi_cl_queue *queue = &pipeline->queues[index];
        /* What would have carried this queue's next event may be stuck behind the blocked one. */
        if ((blocked || (pipeline->stalled >> index & 1)) && queue->issued > queue->seen) {
            add_marker(pipeline->device, queue);
        }
        flush(pipeline->device, queue);
    }
    if (has_work && !blocked) {
        pipeline->issued_at = cwi_wall_seconds();
    }
    return pipeline->admitted.first && !blocked;
}
