/* Reads the events of a trace file into a timeline, and refuses what a runtime cannot have written.
 *
 * The events may come in any order, and keys that are not known here are passed over. */
#include "trace/scan.h"
#include "trace/timeline.h"

typedef struct reader {
    cwi_timeline *timeline;
    cwi_scanner scanner;
    json_t *track_index; /* from "pid/tid" */
    bool has_header;
    size_t last_place; /* the highest that any event names */

    /* The first event that makes no sense. It counts as damage only if the file turns out to be a
     * clweave trace: another program's gets a better message than that. */
    cwi_phrase flaw;
    size_t flaw_offset;
} reader;

static void note_flaw(reader *from, const char *key, const char *problem)
{
    if (from->flaw.text[0] == '\0') {
        from->flaw = cwi_phrase_of("an event's \"%s\" %s", key, problem);
        from->flaw_offset = from->scanner.event_offset;
    }
}

static void require_memory(reader *from, bool enough)
{
    if (!enough) {
        cwi_fail_memory(from->scanner.error);
    }
}

/* ---- Values. A missing one is zero or empty. ---- */

static uint64_t scaled(reader *from, const json_t *value, const char *key, double scale)
{
    double number = json_number_value(value) * scale;
    if (value && !(json_is_number(value) && number >= 0 && number <= (double)CWI_TRACE_LAST_TIME)) {
        note_flaw(from, key, "is not a number in range");
        return 0;
    }
    return cwi_trace_time(number);
}

static uint64_t get_count(reader *from, const json_t *object, const char *key)
{
    return scaled(from, json_object_get(object, key), key, 1);
}

static uint64_t get_time(reader *from, const json_t *object, const char *key)
{
    return scaled(from, json_object_get(object, key), key, 1000);
}

static const char *get_text(reader *from, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (value && !json_is_string(value)) {
        note_flaw(from, key, "is not a string");
    }
    return json_is_string(value) ? json_string_value(value) : "";
}

static cwi_word get_word(reader *from, const json_t *object, const char *key)
{
    const char *text = get_text(from, object, key);
    cwi_word word = 0;
    require_memory(from, text[0] == '\0' || cwi_timeline_intern(from->timeline, text, &word));
    return word;
}

static void require_key(reader *from, const json_t *object, const char *key)
{
    if (!json_object_get(object, key)) {
        note_flaw(from, key, "is missing");
    }
}

static uint8_t check_place(reader *from, uint64_t place, const char *key)
{
    if (place >= (from->has_header ? from->timeline->place_count : CWI_MAX_PLACES)) {
        note_flaw(from, key, "names no device of the trace");
        return 0;
    }
    from->last_place = CWI_MAX(from->last_place, place);
    return (uint8_t)place;
}

static uint8_t get_place(reader *from, const json_t *event)
{
    return check_place(from, get_count(from, event, "pid") - CWI_FIRST_PID, "pid");
}

/* The event's track, which is added if it is new. NULL if there was no memory. */
static cwi_track *get_track(reader *from, const json_t *event)
{
    cwi_timeline *timeline = from->timeline;
    uint8_t place = get_place(from, event);
    cwi_phrase key = cwi_phrase_of("%u/%ju", place, (uintmax_t)get_count(from, event, "tid"));
    const json_t *known = json_object_get(from->track_index, key.text);
    if (known) {
        return &timeline->tracks.items[json_integer_value(known)];
    }
    json_int_t index = (json_int_t)timeline->tracks.count;
    bool added = CWI_PUSH(timeline->tracks, (cwi_track){.place = place}) &&
                 json_object_set_new(from->track_index, key.text, json_integer(index)) == 0;
    require_memory(from, added);
    return added ? &timeline->tracks.items[index] : NULL;
}

/* ---- Events ---- */

static void read_header(reader *from, const json_t *args)
{
    cwi_timeline *timeline = from->timeline;
    uint64_t format = get_count(from, args, "format");
    if (format > CWI_TRACE_FORMAT) {
        cwi_fail(
            from->scanner.error, CW_ERROR_INVALID,
            "%s: the trace has format %ju, and clweave %s reads formats up to %d: open it with "
            "the release that recorded it",
            from->scanner.name, (uintmax_t)format, cw_version(), CWI_TRACE_FORMAT);
        return;
    }
    const json_t *devices = json_object_get(args, "devices");
    if (from->has_header || format == 0 || !json_is_array(devices) ||
        json_array_size(devices) >= CWI_MAX_PLACES) {
        cwi_scan_damaged(&from->scanner, "its header is repeated, or lacks the format or devices");
        return;
    }
    from->has_header = true;
    timeline->simulated = json_is_true(json_object_get(args, "simulated"));
    timeline->place_count = json_array_size(devices) + 1;
    for (size_t place = 1; place < timeline->place_count; place++) {
        const json_t *device = json_array_get(devices, place - 1);
        cwi_site *site = &timeline->places[place];
        site->name = get_word(from, device, "name");
        site->kind = get_word(from, device, "kind");
        site->zero_copy = json_is_true(json_object_get(device, "zero_copy"));
        /* A budget may be "no limit", far above any count that the events hold. */
        site->budget_bytes =
            cwi_trace_time(json_number_value(json_object_get(device, "budget_bytes")));
    }
}

static void read_metadata(reader *from, const json_t *event, const json_t *args)
{
    const char *name = get_text(from, event, "name");
    if (strcmp(name, "clweave") == 0) {
        read_header(from, args);
        return;
    }
    bool names = strcmp(name, "thread_name") == 0;
    bool sorts = strcmp(name, "thread_sort_index") == 0;
    cwi_track *track = names || sorts ? get_track(from, event) : NULL;
    if (track && names) {
        track->name = get_word(from, args, "name");
    } else if (track) {
        track->order = get_count(from, args, "sort_index");
    }
}

static void read_counter(reader *from, const json_t *event, const json_t *args)
{
    if (strcmp(get_text(from, event, "name"), "memory") != 0) {
        return;
    }
    cwi_sample sample = {.order = from->timeline->samples.count};
    sample.time = get_time(from, event, "ts");
    sample.bytes = get_count(from, args, "bytes");
    sample.place = get_place(from, event);
    require_memory(from, CWI_PUSH(from->timeline->samples, sample));
}

static void read_dependencies(reader *from, const json_t *args, cwi_event *event)
{
    const json_t *after = json_object_get(args, "after");
    if (after && !json_is_array(after)) {
        note_flaw(from, "after", "is not a list");
    }
    event->first_after = from->timeline->after.count;
    event->after_count = json_array_size(after);
    for (size_t i = 0; i < event->after_count; i++) {
        uint64_t id = scaled(from, json_array_get(after, i), "after", 1);
        require_memory(from, CWI_PUSH(from->timeline->after, id));
    }
}

static void read_arguments(reader *from, const json_t *args, cwi_event *event)
{
    event->has_id = json_object_get(args, "id") != NULL;
    event->id = get_count(from, args, "id");
    event->run = get_count(from, args, "run");
    event->task_id = get_count(from, args, "task_id");
    event->submitted = get_time(from, args, "submitted");
    event->issued = get_time(from, args, "issued");
    event->box = get_word(from, args, "box");
    event->failure = get_word(from, args, "failure");
    read_dependencies(from, args, event);

    if (event->category == CWI_CATEGORY_KERNEL) {
        event->kernel = get_word(from, args, "kernel");
        event->reason = get_word(from, args, "reason");
        event->predicted = get_time(from, args, "predicted_us");
        event->part = (uint32_t)get_count(from, args, "part");
        event->parts = (uint32_t)get_count(from, args, "parts");
        return;
    }
    event->task = get_word(from, args, "task");
    event->data = get_word(from, args, "data");
    event->bytes = get_count(from, args, "bytes");
    event->eviction = json_is_true(json_object_get(args, "eviction"));
    if (json_object_get(args, "source")) {
        event->source = check_place(from, get_count(from, args, "source") + 1, "source");
    }
}

static void read_slice(reader *from, const json_t *object, const json_t *args)
{
    cwi_timeline *timeline = from->timeline;
    const cwi_track *track = get_track(from, object);
    if (!track) {
        return;
    }
    require_key(from, object, "ts");
    require_key(from, object, "dur");
    cwi_event event = {.order = timeline->events.count, .place = track->place};
    event.track = (uint32_t)(track - timeline->tracks.items);
    event.start = get_time(from, object, "ts");
    event.end = event.start + get_time(from, object, "dur");
    event.name = get_word(from, object, "name");
    event.category_name = get_word(from, object, "cat");
    event.category = cwi_category_named(get_text(from, object, "cat"));
    if (event.category == CWI_CATEGORY_TRANSFER) {
        require_key(from, args, "bytes");
        event.download = strcmp(get_text(from, object, "name"), "download") == 0;
    }
    if ((event.category == CWI_CATEGORY_KERNEL || event.category == CWI_CATEGORY_TRANSFER) &&
        event.place == 0) {
        note_flaw(from, "pid", "puts a launch or a transfer on the host");
    }
    read_arguments(from, args, &event);
    require_memory(from, CWI_PUSH(timeline->events, event));
}

static void read_event(reader *from, const json_t *event)
{
    require_key(from, event, "ph");
    const char *phase = get_text(from, event, "ph");
    const json_t *args = json_object_get(event, "args");
    if (strcmp(phase, "X") == 0) {
        read_slice(from, event, args);
    } else if (strcmp(phase, "C") == 0) {
        read_counter(from, event, args);
    } else if (strcmp(phase, "M") == 0) {
        read_metadata(from, event, args);
    }
}

/* ---- The file ---- */

static void check_whole(reader *from)
{
    if (!from->has_header) {
        cwi_scan_foreign(&from->scanner, from->scanner.complete || from->timeline->events.count > 0
                                             ? "its events have no \"clweave\" header"
                                             : "it breaks off before a \"clweave\" header");
    } else if (from->flaw.text[0] != '\0') {
        from->scanner.event_offset = from->flaw_offset;
        cwi_scan_damaged(&from->scanner, from->flaw.text);
    } else if (from->last_place >= from->timeline->place_count) {
        cwi_scan_damaged(&from->scanner, "an event is on a device that the header lacks");
    }
}

cw_status cwi_timeline_read(cwi_timeline *timeline, const char *name, const char *bytes,
                            size_t size, cwi_error *error)
{
    reader from = {
        .timeline = timeline,
        .scanner = {.name = name, .bytes = bytes, .size = size, .error = error},
        .track_index = json_object(),
    };
    cwi_word empty = 0;
    cwi_site *host = &timeline->places[0];
    require_memory(&from, from.track_index && cwi_timeline_intern(timeline, "", &empty) &&
                              cwi_timeline_intern(timeline, "host", &host->name));
    host->kind = host->name;

    while (error->status == CW_OK) {
        json_t *event = cwi_scan_event(&from.scanner);
        if (!event) {
            break;
        }
        read_event(&from, event);
        json_decref(event);
    }
    json_decref(from.track_index);

    if (error->status == CW_OK) {
        check_whole(&from);
    }
    if (error->status == CW_OK) {
        timeline->complete = from.scanner.complete;
        require_memory(&from, cwi_timeline_link(timeline));
    }
    return error->status;
}
