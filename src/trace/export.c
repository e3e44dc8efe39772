/* Turns a runtime's records into Chrome trace events, and lays them out on tracks. */
#include "trace/export.h"

#include "trace/format.h"

#include <stdlib.h>

enum {
    /* The arrow of a dependency needs to know where its producer was drawn. Only this many are
     * remembered, so that memory stays flat; "after" names the older ones all the same. */
    REMEMBERED = 1 << 16,
    COMPUTE_QUEUES = 8
};

/* What a track is for, in the order in which viewers show them. */
typedef enum track_role {
    ROLE_COMPUTE,
    ROLE_UPLOAD,
    ROLE_DOWNLOAD,
    ROLE_COPY,
    ROLE_WORKER,
    ROLE_THREAD,
    ROLE_MEMORY,
    ROLE_BARRIER
} track_role;

typedef struct track {
    track_role role;
    uint64_t key;    /* the queue, worker or thread */
    uint64_t number; /* what the name shows for the key */
    uint32_t tid;
    uint64_t end; /* of its last event */
} track;

typedef struct place {
    CWI_ARRAY(track) tracks;
    uint64_t counter_time;
} place;

/* Where and when an event is drawn. */
typedef struct position {
    uint32_t pid;
    uint32_t tid;
    uint64_t start;
    uint64_t end;
} position;

typedef struct producer {
    uint64_t id;
    position at; /* its tid is 0 while the entry is unused */
    bool is_download;
} producer;

struct cwi_exporter {
    cwi_text *text;
    producer *producers;
    uint64_t arrow_count;
    uint64_t thread_count;
    uint32_t track_count;
    size_t place_count;
    place places[];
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

/* ---- Tracks ---- */

static void open_metadata(cwi_text *text, const char *name, uint64_t pid, uint64_t tid)
{
    cwi_text_add_string(text, ",\n{\"ph\":\"M\",\"name\":", name);
    cwi_text_add_integer(text, ",\"pid\":", pid);
    cwi_text_add_integer(text, ",\"tid\":", tid);
    cwi_text_add(text, ",\"args\":{");
}

static void describe_track(cwi_text *text, uint32_t pid, const track *added, size_t lane)
{
    static const char *const names[] = {"compute", "upload", "download",    "copy",
                                        "worker",  "thread", "allocations", "barriers"};
    track_role role = added->role;
    open_metadata(text, "thread_name", pid, added->tid);
    cwi_text_add(text, "\"name\":\"");
    cwi_text_add(text, names[role]);
    if (role == ROLE_COMPUTE || role == ROLE_WORKER || role == ROLE_THREAD) {
        cwi_text_add_integer(text, " ", added->number);
    }
    if (lane > 0) {
        cwi_text_add_integer(text, " #", lane + 1);
    }
    cwi_text_add(text, "\"}}");

    uint64_t order = ((uint64_t)role * 1000 + CWI_MIN(added->number, 999)) * 1000 + lane;
    open_metadata(text, "thread_sort_index", pid, added->tid);
    cwi_text_add_integer(text, "\"sort_index\":", order);
    cwi_text_add(text, "}}");
}

/* Takes the first track of this role and key that is free at the start, or adds one: viewers would
 * show overlapping events of one track as nested, or drop them. */
static position find_position(cwi_exporter *exporter, int device, track_role role, uint64_t key,
                              double start, double end)
{
    size_t index = device < 0 ? 0 : (size_t)device + 1;
    place *owner = &exporter->places[index];
    position at = {.pid = (uint32_t)index + CWI_FIRST_PID, .start = nanoseconds(start)};
    at.end = CWI_MAX(at.start, nanoseconds(end));

    track added = {.role = role, .key = key, .number = key, .end = at.end};
    size_t lane = 0;
    for (size_t i = 0; i < owner->tracks.count; i++) {
        track *existing = &owner->tracks.items[i];
        if (existing->role != role || existing->key != key) {
            continue;
        }
        if (existing->end <= at.start || role == ROLE_BARRIER) {
            existing->end = at.end;
            at.tid = existing->tid;
            return at;
        }
        added.number = existing->number;
        lane++;
    }

    if (role == ROLE_THREAD && lane == 0) {
        added.number = exporter->thread_count++;
    }
    /* A thread with its process's number would be shown as the main one. */
    added.tid = at.tid = 100 + exporter->track_count++;
    if (!CWI_PUSH(owner->tracks, added)) {
        exporter->text->failed = true;
    }
    describe_track(exporter->text, at.pid, &added, lane);
    return at;
}

static track_role role_of(const cwi_trace_command *command)
{
    switch (command->kind) {
    case CWI_TRACE_BARRIER:
        return ROLE_BARRIER;
    case CWI_TRACE_ALLOCATE:
    case CWI_TRACE_FREE:
        return ROLE_MEMORY;
    case CWI_TRACE_UPLOAD:
        return ROLE_UPLOAD;
    case CWI_TRACE_DOWNLOAD:
        return ROLE_DOWNLOAD;
    default:
        break;
    }
    if (command->device == CWI_TRACE_HOST) {
        return ROLE_WORKER;
    }
    return command->queue < COMPUTE_QUEUES ? ROLE_COMPUTE : ROLE_COPY;
}

/* ---- Events ---- */

static void add_position(cwi_text *text, const position *at, uint64_t time)
{
    cwi_text_add_integer(text, ",\"pid\":", at->pid);
    cwi_text_add_integer(text, ",\"tid\":", at->tid);
    add_time(text, ",\"ts\":", time);
}

/* Leaves the event open for its arguments. */
static void open_event(cwi_text *text, const char *category, const char *name, const position *at)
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

static void add_launch_arguments(cwi_text *text, const cwi_trace_command *command,
                                 const position *at)
{
    add_optional(text, ",\"kernel\":", command->kernel);
    if (command->part_count > 1) {
        cwi_text_add_integer(text, ",\"part\":", command->part);
        cwi_text_add_integer(text, ",\"parts\":", command->part_count);
    }
    add_optional(text, ",\"reason\":", command->reason);
    add_time(text, ",\"predicted_us\":", nanoseconds(command->predicted_seconds));
    add_time(text, ",\"real_us\":", at->end - at->start);
}

/* NULL if it is not remembered. */
static const producer *find_producer(const cwi_exporter *exporter, uint64_t id)
{
    const producer *found = &exporter->producers[id % REMEMBERED];
    return found->id == id && found->at.tid != 0 ? found : NULL;
}

/* An upload that follows another device's download passes that device's results on. */
static void add_source(const cwi_exporter *exporter, const cwi_trace_command *upload,
                       const position *at)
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
                          const position *at)
{
    cwi_text *text = exporter->text;
    cwi_text_add_integer(text, ",\"args\":{\"id\":", command->id);
    if (command->run > 0) {
        cwi_text_add_integer(text, ",\"run\":", command->run);
        add_time(text, ",\"submitted\":", nanoseconds(command->submitted));
    }
    if (command->task_id > 0) {
        cwi_text_add_integer(text, ",\"task_id\":", command->task_id);
    }
    add_time(text, ",\"issued\":", nanoseconds(command->issued));

    if (command->kind == CWI_TRACE_KERNEL) {
        add_launch_arguments(text, command, at);
    } else if (command->kind != CWI_TRACE_HOST_TASK && command->kind != CWI_TRACE_BARRIER) {
        add_data_arguments(text, command);
    }
    if (command->kind == CWI_TRACE_UPLOAD) {
        add_source(exporter, command, at);
    }
    add_box(text, &command->box);
    add_optional(text, ",\"failure\":", command->failure);
    for (size_t i = 0; i < command->after_count; i++) {
        cwi_text_add_integer(text, i == 0 ? ",\"after\":[" : ",", command->after[i]);
    }
    cwi_text_add(text, command->after_count > 0 ? "]}}" : "}}");
}

/* An arrow leaves from the middle of its producer, where no neighbour can claim it. */
static void add_arrows(cwi_exporter *exporter, const cwi_trace_command *command, const position *at)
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

/* The totals come in the order in which they held, so their times must not go back. */
static void add_counter(cwi_exporter *exporter, const position *at, size_t bytes)
{
    place *owner = &exporter->places[at->pid - CWI_FIRST_PID];
    owner->counter_time = CWI_MAX(owner->counter_time, at->end);
    cwi_text_add(exporter->text, ",\n{\"ph\":\"C\",\"name\":\"memory\"");
    add_position(exporter->text, at, owner->counter_time);
    cwi_text_add_integer(exporter->text, ",\"args\":{\"bytes\":", bytes);
    cwi_text_add(exporter->text, "}}");
}

void cwi_export_command(cwi_exporter *exporter, const cwi_trace_command *command)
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

    track_role role = role_of(command);
    uint64_t key = role == ROLE_COMPUTE || role == ROLE_WORKER ? command->queue : 0;
    double start = role == ROLE_BARRIER ? command->end : command->start;
    position at = find_position(exporter, command->device, role, key, start, command->end);
    open_event(exporter->text, cwi_category_name(kinds[command->kind].category), name, &at);
    add_arguments(exporter, command, &at);
    if (role == ROLE_MEMORY) {
        add_counter(exporter, &at, command->memory_bytes);
    } else {
        add_arrows(exporter, command, &at);
    }
}

void cwi_export_eviction(cwi_exporter *exporter, int device, const char *data, size_t bytes,
                         double time)
{
    position at = find_position(exporter, device, ROLE_MEMORY, 0, time, time);
    open_event(exporter->text, cwi_category_name(CWI_CATEGORY_EVICTION), "evict", &at);
    cwi_text_add_integer(exporter->text, ",\"args\":{\"bytes\":", bytes);
    add_optional(exporter->text, ",\"data\":", data);
    cwi_text_add(exporter->text, "}}");
}

void cwi_export_span(cwi_exporter *exporter, uint64_t thread, const char *category,
                     const char *name, double start, double end)
{
    /* Scripts count the events of the commands' categories, so a span may not pass for one. */
    cwi_phrase renamed;
    if (cwi_category_named(category) < CWI_CATEGORY_BUILD) {
        renamed = cwi_phrase_of("user-%s", category);
        category = renamed.text;
    }
    position at = find_position(exporter, CWI_TRACE_HOST, ROLE_THREAD, thread, start, end);
    open_event(exporter->text, category, name, &at);
    cwi_text_add(exporter->text, "}");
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
        open_metadata(text, "process_name", index + CWI_FIRST_PID, 0);
        cwi_text_add_string(text, "\"name\":", name.text);
        cwi_text_add(text, "}}");
    }
}

cwi_exporter *cwi_export_begin(cwi_text *text, const cw_device_info *const *devices, size_t count,
                               bool simulated)
{
    cwi_exporter *exporter = cwi_alloc(1, sizeof *exporter + (count + 1) * sizeof(place));
    producer *producers = cwi_alloc(REMEMBERED, sizeof *producers);
    if (!exporter || !producers) {
        free(exporter);
        free(producers);
        text->failed = true;
        return NULL;
    }
    exporter->text = text;
    exporter->producers = producers;
    exporter->place_count = count + 1;
    add_header(text, devices, count, simulated);
    return exporter;
}

void cwi_export_end(cwi_exporter *exporter)
{
    if (!exporter) {
        return;
    }
    cwi_text_add(exporter->text, "\n]}\n");
    for (size_t i = 0; i < exporter->place_count; i++) {
        free(exporter->places[i].tracks.items);
    }
    free(exporter->producers);
    free(exporter);
}
