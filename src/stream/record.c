/* Turns the commands of the stream into records of a trace. */
#include "stream/internal.h"

void cwi_record_begin(cwi_stream *stream, cwi_node *node)
{
    if (!node->trace) {
        node->trace = cwi_alloc(1, sizeof *node->trace);
    }
    if (cwi_stream_got(stream, node->trace)) {
        node->trace->record = (cwi_trace_command){.issued = -1};
        node->trace->after.count = 0;
        node->trace->uses.count = 0;
        node->trace->members.count = 0;
        node->trace->not_before = 0;
        node->traced = true;
        node->command.timed = true;
    }
}

/* The name is copied, as a command can outlive the data that it evicts. */
void cwi_record_data(cwi_stream *stream, cwi_node *node, const char *name)
{
    size_t bytes = strlen(name) + 1;
    if (node->traced && cwi_stream_got(stream, CWI_RESERVE(node->trace->data_name, bytes))) {
        node->trace->record.data = memcpy(node->trace->data_name.items, name, bytes);
    }
}

/* A device's clock is only calibrated, so its times are moved to where they can have been. */
void cwi_record_settle_times(const cwi_stream *stream, cwi_node *node)
{
    cwi_command *command = &node->command;
    cwi_node_trace *trace = node->trace;
    if (trace->record.issued < 0) {
        trace->record.issued = stream->now;
    }
    double earliest = CWI_MAX(trace->record.issued, trace->not_before);
    double seconds = command->end - command->start;
    command->start = CWI_MAX(CWI_MIN(command->start, stream->now - seconds), earliest);
    command->end = CWI_MAX(CWI_MIN(command->start + seconds, stream->now), command->start);
}

static cwi_trace_kind kind_of(const cwi_command *command)
{
    static const cwi_trace_kind kinds[] = {
        [CWI_ALLOCATE] = CWI_TRACE_ALLOCATE, [CWI_FREE] = CWI_TRACE_FREE,
        [CWI_COPY] = CWI_TRACE_COPY,         [CWI_FILL] = CWI_TRACE_FILL,
        [CWI_COMBINE] = CWI_TRACE_COMBINE,   [CWI_LAUNCH] = CWI_TRACE_KERNEL,
        [CWI_LIBRARY] = CWI_TRACE_KERNEL,    [CWI_CALL] = CWI_TRACE_HOST_TASK,
        [CWI_BARRIER] = CWI_TRACE_BARRIER,
    };
    if (command->kind == CWI_COPY && command->lane != CWI_HOST) {
        if (command->transfer.from.buffer->memory == CWI_HOST) {
            return CWI_TRACE_UPLOAD;
        }
        if (command->transfer.to.buffer->memory == CWI_HOST) {
            return CWI_TRACE_DOWNLOAD;
        }
    }
    return kinds[command->kind];
}

/* Of the commands that did not succeed, only a task's own failure is of interest. */
void cwi_record_finish(const cwi_stream *stream, cwi_node *node)
{
    const cwi_command *command = &node->command;
    cw_status status = command->outcome.status;
    bool failed_here = node->sent && cwi_runs_user_code(command->kind) && status != CW_CANCELLED;
    if (!stream->trace || !node->traced || stream->broken || (status != CW_OK && !failed_here)) {
        return;
    }
    cwi_trace_command record = node->trace->record;
    record.id = node->serial;
    record.kind = kind_of(command);
    record.device = command->lane == CWI_HOST ? CWI_TRACE_HOST : (int)command->lane;
    record.queue = command->lane == CWI_HOST ? command->worker : command->queue;
    record.run = node->owner ? node->owner->id : 0;
    record.item = node->owner ? node->owner->item : 0;
    record.submitted = (node->owner ? node->owner->submitted : record.issued) - stream->epoch;
    record.issued -= stream->epoch;
    record.start = command->start - stream->epoch;
    record.end = command->end - stream->epoch;
    record.after = node->trace->after.items;
    record.after_count = node->trace->after.count;
    record.failure = status == CW_OK ? NULL : cwi_error_text(&command->outcome);
    record.predicted_seconds = command->predicted_seconds;
    record.uses = node->trace->uses.items;
    record.use_count = node->trace->uses.count;
    record.members = node->trace->members.items;
    record.member_count = node->trace->members.count;
    if (command->building.end > 0) {
        record.build_start = command->building.start - stream->epoch;
        record.build_end = command->building.end - stream->epoch;
    }
    cwi_trace_add_command(stream->trace, &record);
}
