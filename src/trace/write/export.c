/* Turns a runtime's records into Chrome trace events. */
#include "trace/write/export.h"

#include "trace/format.h"
#include "trace/write/names.h"
#include "trace/write/tracks.h"

#include <stdlib.h>

enum {
    /* The arrow of a dependency needs to know where its producer was drawn. Only this many are
     * remembered, so that memory stays flat; "after" names the older ones all the same. */
    REMEMBERED = 1 << 16,
    COMPUTE_QUEUES = 8
};

typedef struct producer {
    uint64_t id;
    cwi_position at; /* its tid is 0 while the entry is unused */
    bool is_download;
} producer;

struct cwi_exporter {
    cwi_text *text;
    producer *producers;
    uint64_t arrow_count;
    cwi_layout layout;
    uint64_t counter_times[]; /* of each place */
};

static uint64_t nanoseconds(double seconds)
{
    return cwi_trace_time(seconds * 1e9);
}

/* The format counts microseconds. */
static void add_time(cwi_text *text, const char *before, uint64_t time)
{
    cwi_text_add_decimal(text, before, time, 3);
}

static void add_optional(cwi_text *text, const char *before, const char *value)
{
    if (value) {
        cwi_text_add_string(text, before, value);
    }
}

static void add_nonzero(cwi_text *text, const char *before, uint64_t value)
{
    if (value > 0) {
        cwi_text_add_integer(text, before, value);
    }
}

static cwi_position find_position(cwi_exporter *exporter, int device, cwi_track_role role,
                                  uint64_t key, double start, double end)
{
    return cwi_layout_place(&exporter->layout, device, role, key, nanoseconds(start),
                            nanoseconds(end));
}

static cwi_track_role role_of(const cwi_trace_command *command)
{
    switch (command->kind) {
    case CWI_TRACE_BARRIER:
        return CWI_ROLE_BARRIER;
    case CWI_TRACE_ALLOCATE:
    case CWI_TRACE_FREE:
        return CWI_ROLE_MEMORY;
    case CWI_TRACE_UPLOAD:
        return CWI_ROLE_UPLOAD;
    case CWI_TRACE_DOWNLOAD:
        return CWI_ROLE_DOWNLOAD;
    default:
        break;
    }
    if (command->device == CWI_TRACE_HOST) {
        return CWI_ROLE_WORKER;
    }
    return command->queue < COMPUTE_QUEUES ? CWI_ROLE_COMPUTE : CWI_ROLE_COPY;
}

/* ---- Events ---- */

static void add_position(cwi_text *text, const cwi_position *at, uint64_t time)
{
    cwi_text_add_integer(text, ",\"pid\":", at->pid);
    cwi_text_add_integer(text, ",\"tid\":", at->tid);
    add_time(text, ",\"ts\":", time);
}

/* Leaves the event open for its arguments. */
static void open_event(cwi_text *text, const char *category, const char *name,
                       const cwi_position *at)
{
    cwi_text_add_string(text, ",\n{\"ph\":\"X\",\"cat\":", category);
    cwi_text_add_string(text, ",\"name\":", name);
    add_position(text, at, at->start);
    add_time(text, ",\"dur\":", at->end - at->start);
}

static void add_box(cwi_text *text, const cw_box *box)
{
    for (size_t axis = 0; axis < box->rank; axis++) {
        cwi_text_add_integer(text, axis == 0 ? ",\"box\":\"" : ", ", box->origin[axis]);
        cwi_text_add_integer(text, "..", box->origin[axis] + box->extent[axis]);
    }
    cwi_text_add(text, box->rank > 0 ? "\"" : "");
}

static void add_members(cwi_text *text, const cwi_trace_command *command, bool by_kernel)
{
    const char *opening = by_kernel ? ",\"fused_kernels\":[" : ",\"fused_tasks\":[";
    for (size_t i = 0; i < command->member_count; i++) {
        cwi_text_add_string(text, i == 0 ? opening : ",",
                            cwi_member_name(&command->members[i], by_kernel));
    }
    cwi_text_add(text, "]");
}

static void add_launch_arguments(cwi_text *text, const cwi_trace_command *command,
                                 const cwi_position *at)
{
    add_optional(text, ",\"kernel\":", command->kernel);
    if (command->part_count > 1) {
        cwi_text_add_integer(text, ",\"part\":", command->part);
        cwi_text_add_integer(text, ",\"parts\":", command->part_count);
    }
    if (command->unsplit != CWI_UNSPLIT_UNKNOWN) {
        cwi_text_add_string(text, ",\"unsplit\":", cwi_unsplit_name(command->unsplit));
        add_optional(text, ",\"unsplit_data\":", command->data);
    }
    if (command->member_count > 0) {
        add_members(text, command, false);
        add_members(text, command, true);
    } else if (command->unfused != CWI_UNFUSED_UNKNOWN) {
        cwi_text_add_string(text, ",\"unfused\":", cwi_unfused_name(command->unfused));
    }
    add_optional(text, ",\"reason\":", command->reason);
    add_time(text, ",\"predicted_us\":", nanoseconds(command->predicted_seconds));
    add_time(text, ",\"real_us\":", at->end - at->start);
}

static void add_uses(cwi_text *text, const cwi_trace_command *command, bool written)
{
    const char *opening = written ? ",\"writes\":[" : ",\"reads\":[";
    size_t count = 0;
    for (size_t i = 0; i < command->use_count; i++) {
        if (written ? command->uses[i].writes : command->uses[i].reads) {
            cwi_text_add_string(text, count++ == 0 ? opening : ",", command->uses[i].data);
        }
    }
    cwi_text_add(text, count > 0 ? "]" : "");
}

/* NULL if it is not remembered. */
static const producer *find_producer(const cwi_exporter *exporter, uint64_t id)
{
    const producer *found = &exporter->producers[id % REMEMBERED];
    return found->id == id && found->at.tid != 0 ? found : NULL;
}

/* An upload that follows another device's download passes that device's results on. */
static void add_source(const cwi_exporter *exporter, const cwi_trace_command *upload,
                       const cwi_position *at)
{
    const producer *latest = NULL;
    for (size_t i = 0; i < upload->after_count; i++) {
        const producer *from = find_producer(exporter, upload->after[i]);
        if (from && from->is_download && from->at.pid != at->pid &&
            (!latest || from->id > latest->id)) {
            latest = from;
        }
    }
    if (latest) {
        cwi_text_add_integer(exporter->text, ",\"source\":", latest->at.pid - CWI_FIRST_PID - 1);
    }
}

static void add_data_arguments(cwi_text *text, const cwi_trace_command *command)
{
    add_optional(text, ",\"task\":", command->task);
    add_optional(text, ",\"data\":", command->data);
    cwi_text_add_integer(text, ",\"bytes\":", command->bytes);
    cwi_text_add(text, command->eviction ? ",\"eviction\":true" : "");
}

static void add_arguments(const cwi_exporter *exporter, const cwi_trace_command *command,
                          const cwi_position *at)
{
    cwi_text *text = exporter->text;
    cwi_text_add_integer(text, ",\"args\":{\"id\":", command->id);
    if (command->run > 0) {
        cwi_text_add_integer(text, ",\"run\":", command->run);
        add_time(text, ",\"submitted\":", nanoseconds(command->submitted));
    }
    add_nonzero(text, ",\"item\":", command->item);
    add_nonzero(text, ",\"task_id\":", command->task_id);
    add_time(text, ",\"issued\":", nanoseconds(command->issued));

    if (command->kind == CWI_TRACE_KERNEL) {
        add_launch_arguments(text, command, at);
    } else if (command->kind != CWI_TRACE_HOST_TASK && command->kind != CWI_TRACE_BARRIER) {
        add_data_arguments(text, command);
    }
    if (command->kind == CWI_TRACE_UPLOAD) {
        add_source(exporter, command, at);
    }
    add_uses(text, command, false);
    add_uses(text, command, true);
    add_nonzero(text, ",\"touched_bytes\":", command->touched_bytes);
    add_box(text, &command->box);
    add_optional(text, ",\"failure\":", command->failure);
    for (size_t i = 0; i < command->after_count; i++) {
        cwi_text_add_integer(text, i == 0 ? ",\"after\":[" : ",", command->after[i]);
    }
    cwi_text_add(text, command->after_count > 0 ? "]}}" : "}}");
}

/* An arrow leaves from the middle of its producer, where no neighbour can claim it. */
static void add_arrows(cwi_exporter *exporter, const cwi_trace_command *command,
                       const cwi_position *at)
{
    cwi_text *text = exporter->text;
    for (size_t i = 0; i < command->after_count; i++) {
        const producer *from = find_producer(exporter, command->after[i]);
        if (!from) {
            continue;
        }
        uint64_t id = ++exporter->arrow_count;
        cwi_text_add_integer(text,
                             ",\n{\"ph\":\"s\",\"cat\":\"flow\",\"name\":\"after\",\"id\":", id);
        add_position(text, &from->at, (from->at.start + from->at.end) / 2);
        cwi_text_add_integer(
            text, "},\n{\"ph\":\"f\",\"cat\":\"flow\",\"name\":\"after\",\"bp\":\"e\",\"id\":", id);
        add_position(text, at, at->start);
        cwi_text_add(text, "}");
    }
    exporter->producers[command->id % REMEMBERED] =
        (producer){command->id, *at, command->kind == CWI_TRACE_DOWNLOAD};
}

/* The totals come in the order in which they were true, so their times must not go back. */
static void add_counter(cwi_exporter *exporter, const cwi_position *at, size_t bytes)
{
    uint64_t *time = &exporter->counter_times[at->pid - CWI_FIRST_PID];
    *time = CWI_MAX(*time, at->end);
    cwi_text_add(exporter->text, ",\n{\"ph\":\"C\",\"name\":\"memory\"");
    add_position(exporter->text, at, *time);
    cwi_text_add_integer(exporter->text, ",\"args\":{\"bytes\":", bytes);
    cwi_text_add(exporter->text, "}}");
}

static void close_span(cwi_text *text, uint64_t item)
{
    add_nonzero(text, ",\"args\":{\"item\":", item);
    cwi_text_add(text, item > 0 ? "}}" : "}");
}

static void add_variant(cwi_exporter *exporter, const cwi_trace_command *launch)
{
    cwi_position at = find_position(exporter, CWI_TRACE_HOST, CWI_ROLE_BUILD, 0,
                                    launch->build_start, launch->build_end);
    open_event(exporter->text, cwi_category_name(CWI_CATEGORY_BUILD),
               cwi_phrase_of("a variant of %s", launch->kernel).text, &at);
    close_span(exporter->text, launch->item);
}

static void add_command(cwi_exporter *exporter, const cwi_trace_command *command)
{
    static const struct {
        cwi_category category;
        const char *name;
    } kinds[] = {
        [CWI_TRACE_KERNEL] = {CWI_CATEGORY_KERNEL, "library task"},
        [CWI_TRACE_HOST_TASK] = {CWI_CATEGORY_HOST, "host task"},
        [CWI_TRACE_UPLOAD] = {CWI_CATEGORY_TRANSFER, "upload"},
        [CWI_TRACE_DOWNLOAD] = {CWI_CATEGORY_TRANSFER, "download"},
        [CWI_TRACE_COPY] = {CWI_CATEGORY_COPY, "copy"},
        [CWI_TRACE_FILL] = {CWI_CATEGORY_FILL, "fill"},
        [CWI_TRACE_COMBINE] = {CWI_CATEGORY_COMBINE, "combine"},
        [CWI_TRACE_ALLOCATE] = {CWI_CATEGORY_MEMORY, "allocate"},
        [CWI_TRACE_FREE] = {CWI_CATEGORY_MEMORY, "free"},
        [CWI_TRACE_BARRIER] = {CWI_CATEGORY_BARRIER, "barrier"},
    };
    const char *name = kinds[command->kind].name;
    if (command->kind == CWI_TRACE_KERNEL || command->kind == CWI_TRACE_HOST_TASK) {
        name = command->task ? command->task : command->kernel ? command->kernel : name;
    }

    cwi_track_role role = role_of(command);
    uint64_t key = role == CWI_ROLE_COMPUTE || role == CWI_ROLE_WORKER ? command->queue : 0;
    double start = role == CWI_ROLE_BARRIER ? command->end : command->start;
    cwi_position at = find_position(exporter, command->device, role, key, start, command->end);
    open_event(exporter->text, cwi_category_name(kinds[command->kind].category), name, &at);
    add_arguments(exporter, command, &at);
    if (role == CWI_ROLE_MEMORY) {
        add_counter(exporter, &at, command->memory_bytes);
    } else {
        add_arrows(exporter, command, &at);
    }
    if (command->build_end > 0) {
        add_variant(exporter, command);
    }
}

void cwi_export_command(cwi_exporter *exporter, const cwi_trace_command *command)
{
    if (command->member_count == 0) {
        add_command(exporter, command);
        return;
    }
    char *task = cwi_fused_name(command, false);
    char *kernel = cwi_fused_name(command, true);
    cwi_trace_command named = *command;
    named.task = task;
    named.kernel = kernel;
    exporter->text->failed |= !task || !kernel;
    if (task && kernel) {
        add_command(exporter, &named);
    }
    free(task);
    free(kernel);
}

/* ---- Marks ---- */

static void add_eviction(cwi_exporter *exporter, const cwi_trace_mark *mark)
{
    cwi_position at =
        find_position(exporter, mark->device, CWI_ROLE_MEMORY, 0, mark->end, mark->end);
    open_event(exporter->text, cwi_category_name(CWI_CATEGORY_EVICTION), "evict", &at);
    cwi_text_add_integer(exporter->text, ",\"args\":{\"bytes\":", mark->bytes);
    add_optional(exporter->text, ",\"data\":", mark->text);
    cwi_text_add(exporter->text, "}}");
}

static void add_span(cwi_exporter *exporter, uint64_t thread, const cwi_trace_mark *mark)
{
    /* Scripts count the events of the trace's own categories, so a span may not pass for one. */
    const char *category = mark->category ? mark->category : "";
    cwi_phrase renamed;
    if (cwi_category_named(category) < CWI_CATEGORY_BUILD) {
        renamed = cwi_phrase_of("user-%s", category);
        category = renamed.text;
    }
    cwi_position at =
        find_position(exporter, CWI_TRACE_HOST, CWI_ROLE_THREAD, thread, mark->start, mark->end);
    open_event(exporter->text, category, mark->text ? mark->text : "", &at);
    close_span(exporter->text, mark->item);
}

/* An item's beginning is an event of its own, so that a trace that is cut short still names it. */
static void add_moment(cwi_exporter *exporter, uint64_t thread, const cwi_trace_mark *mark)
{
    cwi_text *text = exporter->text;
    cwi_position at = {.pid = CWI_FIRST_PID, .end = nanoseconds(mark->end)};
    if (mark->kind != CWI_MARK_FAILURE) {
        at = cwi_layout_on_thread(&exporter->layout, thread, at.end);
    }
    if (mark->kind == CWI_MARK_ITEM_BEGIN) {
        cwi_text_add_string(
            text, ",\n{\"ph\":\"B\",\"cat\":\"item\",\"name\":", mark->text ? mark->text : "");
    } else if (mark->kind == CWI_MARK_ITEM_END) {
        cwi_text_add(text, ",\n{\"ph\":\"E\",\"cat\":\"item\"");
    } else {
        cwi_text_add(text, ",\n{\"ph\":\"i\",\"s\":\"g\",\"cat\":\"outcome\",\"name\":\"outcome\"");
    }
    add_position(text, &at, at.end);
    cwi_text_add_integer(text, ",\"args\":{\"item\":", mark->item);
    add_nonzero(text, ",\"run\":", mark->run);
    if (mark->status == CW_CANCELLED) {
        cwi_text_add(text, ",\"interrupted\":true");
    } else if (mark->status != CW_OK) {
        bool has_message = mark->text && mark->text[0] != '\0';
        cwi_text_add_string(
            text, ",\"failure\":", has_message ? mark->text : cw_status_text(mark->status));
    }
    cwi_text_add(text, "}}");
}

void cwi_export_mark(cwi_exporter *exporter, uint64_t thread, const cwi_trace_mark *mark)
{
    if (mark->kind == CWI_MARK_SPAN) {
        add_span(exporter, thread, mark);
    } else if (mark->kind == CWI_MARK_EVICTION) {
        add_eviction(exporter, mark);
    } else {
        add_moment(exporter, thread, mark);
    }
}

/* ---- The file's start and end ---- */

static void add_header(cwi_text *text, const cw_device_info *const *devices, size_t count,
                       bool simulated)
{
    cwi_text_add_integer(
        text, "{\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"clweave\",\"pid\":", CWI_FIRST_PID);
    cwi_text_add_integer(text, ",\"tid\":0,\"args\":{\"format\":", CWI_TRACE_FORMAT);
    cwi_text_add_string(text, ",\"version\":", cw_version());
    cwi_text_add(text, simulated ? ",\"simulated\":true" : ",\"simulated\":false");
    cwi_text_add(text, ",\"devices\":[");
    for (size_t i = 0; i < count; i++) {
        const cw_device_info *device = devices[i];
        const char *kind = device->kind == CW_DEVICE_GPU   ? "gpu"
                           : device->kind == CW_DEVICE_CPU ? "cpu"
                                                           : "other";
        cwi_text_add_string(text, i == 0 ? "{\"name\":" : ",{\"name\":", device->name);
        cwi_text_add_string(text, ",\"kind\":", kind);
        add_optional(text, ",\"platform\":", device->platform);
        cwi_text_add_integer(text, ",\"budget_bytes\":", device->budget_bytes);
        cwi_text_add(text, device->zero_copy ? ",\"zero_copy\":true}" : ",\"zero_copy\":false}");
    }
    cwi_text_add(text, "]}}");

    for (size_t index = 0; index <= count; index++) {
        cwi_phrase name =
            index == 0 ? cwi_phrase_of("host")
                       : cwi_phrase_of("device %zu: %s", index - 1, devices[index - 1]->name);
        cwi_open_metadata(text, "process_name", index + CWI_FIRST_PID, 0);
        cwi_text_add_string(text, "\"name\":", name.text);
        cwi_text_add(text, "}}");
    }
}

cwi_exporter *cwi_export_begin(cwi_text *text, const cw_device_info *const *devices, size_t count,
                               bool simulated)
{
    cwi_exporter *exporter = cwi_alloc(1, sizeof *exporter + (count + 1) * sizeof(uint64_t));
    producer *producers = cwi_alloc(REMEMBERED, sizeof *producers);
    if (!exporter || !producers) {
        free(exporter);
        free(producers);
        text->failed = true;
        return NULL;
    }
    exporter->text = text;
    exporter->producers = producers;
    exporter->layout.text = text;
    add_header(text, devices, count, simulated);
    return exporter;
}

void cwi_export_end(cwi_exporter *exporter)
{
    if (!exporter) {
        return;
    }
    cwi_text_add(exporter->text, "\n]}\n");
    free(exporter->layout.tracks.items);
    free(exporter->producers);
    free(exporter);
}
