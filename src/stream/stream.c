/* Issues planned commands as their predecessors allow, and retires them in order. */
#include "stream/internal.h"

#include <stdlib.h>

static const double LONG_LAUNCH_SECONDS = 1e-3;

static void append(cwi_node_list *list, cwi_node *node)
{
    node->next = NULL;
    *(list->first ? &list->last->next : &list->first) = node;
    list->last = node;
}

static cwi_node *take(cwi_node_list *list)
{
    cwi_node *node = list->first;
    if (node) {
        list->first = node->next;
    }
    return node;
}

bool cwi_stream_init(cwi_stream *stream, cwi_backend *backend, size_t tail_bytes)
{
    stream->backend = backend;
    stream->tail_bytes = tail_bytes;
    stream->queues = cwi_alloc(backend->device_count, sizeof *stream->queues);
    return stream->queues != NULL;
}

void cwi_stream_clear(cwi_stream *stream)
{
    while (stream->spare) {
        cwi_node *node = stream->spare;
        stream->spare = node->next;
        if (node->trace) {
            free(node->trace->after.items);
            free(node->trace->uses.items);
            free(node->trace->members.items);
            free(node->trace->data_name.items);
            free(node->trace);
        }
        free(node->followers.items);
        free(node->args.items);
        free(node->pattern.items);
        free(node);
    }
    free(stream->queues);
}

cwi_node *cwi_node_reserve(cwi_stream *stream)
{
    cwi_node *node = stream->spare;
    if (!node) {
        node = cwi_alloc(1, sizeof *node + stream->tail_bytes);
        return cwi_stream_got(stream, node) ? node : NULL;
    }
    stream->spare = node->next;
    memset(node, 0, offsetof(cwi_node, followers));
    node->followers.count = 0;
    return node;
}

void cwi_node_start(cwi_stream *stream, cwi_node *node, cwi_command_kind kind, unsigned lane,
                    unsigned queue, cwi_owner *owner)
{
    node->command.kind = kind;
    node->command.lane = lane;
    node->command.queue = lane == CWI_HOST ? CWI_NO_QUEUE : queue;
    node->serial = ++stream->last_serial;
    node->blockers = 1; /* until it is committed */
    node->spread = 1;
    node->owner = owner;
    if (owner) {
        owner->commands++;
    }
    stream->live++;
    if (stream->trace) {
        cwi_record_begin(stream, node);
    }
}

cwi_node *cwi_node_create(cwi_stream *stream, cwi_command_kind kind, unsigned lane, unsigned queue,
                          cwi_owner *owner)
{
    cwi_node *node = cwi_node_reserve(stream);
    if (node) {
        cwi_node_start(stream, node, kind, lane, queue, owner);
    }
    return node;
}

void cwi_node_recycle(cwi_stream *stream, cwi_node *node)
{
    stream->live -= node->serial != 0;
    if (node->command.outcome.status != CW_OK || node->cause.status != CW_OK) {
        cwi_error_clear(&node->command.outcome);
        cwi_error_clear(&node->cause);
    }
    node->serial = 0;
    node->next = stream->spare;
    stream->spare = node;
}

/* A transfer is not queued behind a long launch, where it would hold up all later transfers. */
static bool device_keeps_order(const cwi_node *before, const cwi_node *after)
{
    const cwi_command *first = &before->command;
    const cwi_command *second = &after->command;
    if (first->lane != second->lane || first->queue == CWI_NO_QUEUE ||
        second->queue == CWI_NO_QUEUE) {
        return false;
    }
    return second->queue < CWI_MAX_COMPUTE_QUEUES || first->queue >= CWI_MAX_COMPUTE_QUEUES ||
           first->predicted_seconds < LONG_LAUNCH_SECONDS;
}

/* Lets the device hold a follower back behind a node that has been issued. */
static void pass(cwi_node *before, cwi_follower *follower)
{
    cwi_command *command = &follower->node->command;
    unsigned queue = before->command.queue;
    command->after_mask |= 1U << queue;
    command->after[queue] = CWI_MAX(command->after[queue], before->command.sequence);
    follower->node->ends_at = CWI_MAX(follower->node->ends_at, before->ends_at);
    follower->passed = true;
}

static void mark_awaited(cwi_node *node)
{
    if (!node->sent) {
        node->command.awaited = true;
    }
}

void cwi_node_depend(cwi_stream *stream, cwi_node *node, cwi_ref before, bool carries)
{
    if (node->traced && before.node && before.serial != node->serial) {
        cwi_stream_got(stream, CWI_PUSH(node->trace->after, before.serial));
    }
    cwi_node_follow(stream, node, before, carries);
}

void cwi_node_follow(cwi_stream *stream, cwi_node *node, cwi_ref before, bool carries)
{
    if (before.serial == node->serial || !cwi_ref_is_live(before)) {
        return;
    }
    cwi_node *first = before.node;
    size_t count = first->followers.count;
    if (count && first->followers.items[count - 1].node == node) {
        first->followers.items[count - 1].carries |= carries;
        return;
    }
    if (!cwi_stream_got(stream, CWI_PUSH(first->followers, (cwi_follower){node, carries, false}))) {
        return;
    }
    node->unretired++;
    if (!device_keeps_order(first, node)) {
        mark_awaited(first);
        node->blockers++;
    } else if (first->command.sequence) {
        pass(first, &first->followers.items[count]);
    } else {
        node->blockers++;
    }
}

static void unblock(cwi_stream *stream, cwi_node *node)
{
    if (--node->blockers == 0) {
        append(&stream->work, node);
    }
}

static void post(cwi_stream *stream, cwi_command *command)
{
    cwi_commands_push(&stream->outboxes[command->lane], command);
    if (command->lane != CWI_HOST) {
        stream->filled_outboxes |= cwi_device_bit(command->lane);
    }
}

static void issue(cwi_stream *stream, cwi_node *node)
{
    node->state = CWI_ISSUED;
    stream->outstanding++;
    if (node->traced) {
        node->trace->record.issued = stream->now;
    }
    if (node->command.queue != CWI_NO_QUEUE) {
        unsigned lane = node->command.lane;
        cwi_queues_assign(&stream->queues[lane], &stream->backend->devices[lane], node,
                          stream->now);
        for (size_t i = 0; i < node->followers.count; i++) {
            cwi_follower *follower = &node->followers.items[i];
            if (device_keeps_order(node, follower->node)) {
                pass(node, follower);
                unblock(stream, follower->node);
            }
        }
    }
    post(stream, &node->command);
    if (node->listener) {
        *(stream->issued.first ? &stream->issued.last->next_issued : &stream->issued.first) = node;
        stream->issued.last = node;
    }
}

/* A task that did not finish only spoils what follows: a copy of its region may hold good elements
 * too, and its run will disown the rest. A copy or allocation that failed leaves nothing at all. */
static void hand_on(cwi_stream *stream, const cwi_node *node, const cwi_follower *follower)
{
    cwi_node *next = follower->node;
    if (follower->carries) {
        bool failed = node->command.outcome.status != CW_OK;
        next->spoiled |= node->spoiled || failed;
        if (failed && !node->command.halted) {
            cwi_fail_from(&next->cause, &node->command.outcome);
        }
    }
    if (next->traced) {
        next->trace->not_before = CWI_MAX(next->trace->not_before, node->command.end);
    }
    if (--next->unretired == 0 && next->state == CWI_REPORTED) {
        append(&stream->work, next);
    } else if (!follower->passed) {
        unblock(stream, next);
    }
}

static void retire(cwi_stream *stream, cwi_node *node)
{
    cwi_command *command = &node->command;
    cwi_fail_from(&command->outcome, &node->cause);
    if (node->spoiled && cwi_is_halted(command) && command->outcome.status == CW_OK) {
        command->outcome.status = CW_CANCELLED;
    }
    node->state = CWI_RETIRED;
    if (node->traced) {
        cwi_record_settle_times(stream, node);
    }
    for (size_t i = 0; i < node->followers.count; i++) {
        hand_on(stream, node, &node->followers.items[i]);
    }
    append(&stream->retired, node);
}

static void end(cwi_stream *stream, cwi_node *node)
{
    node->state = CWI_REPORTED;
    if (node->unretired == 0) {
        retire(stream, node);
    }
}

static bool has_work_to_do(const cwi_node *node)
{
    const cwi_command *command = &node->command;
    if (command->kind == CWI_FREE) {
        return command->buffer->host || command->buffer->handle;
    }
    return command->kind != CWI_BARRIER && node->cause.status == CW_OK;
}

static void begin(cwi_stream *stream, cwi_node *node)
{
    if (has_work_to_do(node)) {
        issue(stream, node);
    } else {
        end(stream, node);
    }
}

static void settle(cwi_stream *stream)
{
    for (cwi_node *node; (node = take(&stream->work));) {
        if (node->state == CWI_REPORTED) {
            retire(stream, node);
        } else if (stream->broken) {
            append(&stream->stalled, node);
        } else {
            begin(stream, node);
        }
    }
}

void cwi_node_commit(cwi_stream *stream, cwi_node *node)
{
    unblock(stream, node);
    settle(stream);
}

void cwi_stream_report(cwi_stream *stream, cwi_command *commands)
{
    while (commands) {
        cwi_node *node = CWI_CONTAINER(commands, cwi_node, command);
        if (commands->queue != CWI_NO_QUEUE && commands->outcome.status == CW_OK) {
            uint64_t *reported = &stream->queues[commands->lane].reported[commands->queue];
            *reported = CWI_MAX(*reported, commands->sequence);
        }
        commands = commands->next;
        stream->outstanding--;
        end(stream, node);
    }
    settle(stream);
}

void cwi_stream_drain(cwi_stream *stream)
{
    for (cwi_node *node; stream->outstanding == 0 && (node = take(&stream->stalled));) {
        if (node->command.kind != CWI_FREE) {
            cwi_fail_memory(&node->cause);
        }
        begin(stream, node);
        settle(stream);
    }
}

static cwi_command *empty_outbox(cwi_stream *stream, unsigned lane)
{
    cwi_command *commands = cwi_commands_take_all(&stream->outboxes[lane]);
    for (cwi_command *command = commands; command; command = command->next) {
        CWI_CONTAINER(command, cwi_node, command)->sent = true;
    }
    return commands;
}

void cwi_stream_flush_devices(cwi_stream *stream)
{
    cwi_backend *backend = stream->backend;
    for (; stream->filled_outboxes; stream->filled_outboxes &= stream->filled_outboxes - 1) {
        unsigned lane = cwi_lowest_device(stream->filled_outboxes);
        backend->functions->submit(backend, lane, empty_outbox(stream, lane));
    }
}

void cwi_stream_flush(cwi_stream *stream, cwi_command **host)
{
    cwi_backend *backend = stream->backend;
    cwi_stream_flush_devices(stream);
    if (host) {
        *host = empty_outbox(stream, CWI_HOST);
    } else if (stream->outboxes[CWI_HOST].first) {
        backend->functions->submit(backend, CWI_HOST, empty_outbox(stream, CWI_HOST));
    }
}

cwi_node *cwi_stream_take_issued(cwi_stream *stream)
{
    cwi_node *node = stream->issued.first;
    if (node) {
        stream->issued.first = node->next_issued;
    }
    return node;
}

cwi_node *cwi_stream_take_retired(cwi_stream *stream)
{
    return take(&stream->retired);
}
