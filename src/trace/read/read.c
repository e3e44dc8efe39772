/* Reads the events of a trace file into a timeline, and refuses what a runtime cannot have written.
 *
 * The events may come in any order, and keys that are not known here are passed over. */
#include "trace/read/fields.h"

#include <stdlib.h>

enum { LONGEST_BOX = 132 }; /* three axes, of numbers with 20 digits */

static uint8_t check_place(cwi_reader *from, uint64_t place, const char *key)
{
    if (place >= (from->has_header ? from->timeline->place_count : CWI_MAX_PLACES)) {
        cwi_note_flaw(from, key, "names no device of the trace");
        return 0;
    }
    from->last_place = CWI_MAX(from->last_place, place);
    return (uint8_t)place;
}

static uint8_t get_place(cwi_reader *from, const cwi_value *event)
{
    return check_place(from, cwi_read_count(from, event, "pid") - CWI_FIRST_PID, "pid");
}

/* The event's track, which is added if it is new. NULL if there was no memory. */
static cwi_track *get_track(cwi_reader *from, const cwi_value *event)
{
    cwi_timeline *timeline = from->timeline;
    uint8_t place = get_place(from, event);
    const uint64_t key[] = {place, cwi_read_count(from, event, "tid")};
    size_t track = 0;
    bool enough =
        cwi_index_find(&from->tracks, key, sizeof key, &track) &&
        (track < timeline->tracks.count || CWI_PUSH(timeline->tracks, (cwi_track){.place = place}));
    return cwi_require_memory(from, enough) ? &timeline->tracks.items[track] : NULL;
}

/* The event of the item that `args` name, which is added if it is new; or NULL. */
static cwi_event *get_item(cwi_reader *from, const cwi_value *args)
{
    uint64_t number = cwi_read_count(from, args, "item");
    size_t item = 0;
    if (number == 0 || from->scanner.error->status != CW_OK) {
        return NULL;
    }
    bool enough = cwi_index_find(&from->items, &number, sizeof number, &item);
    if (enough && item == from->item_events.count) {
        cwi_event added = {.item = (uint32_t)item + 1, .category = CWI_CATEGORY_ITEM, .volume = 1};
        enough = CWI_PUSH(from->item_events, added) &&
                 CWI_PUSH(from->timeline->items, (cwi_item){.outcome = CWI_OUTCOME_UNFINISHED});
    }
    return cwi_require_memory(from, enough) ? &from->item_events.items[item] : NULL;
}

/* ---- Events ---- */

static void read_header(cwi_reader *from, const cwi_value *args)
{
    cwi_timeline *timeline = from->timeline;
    uint64_t format = cwi_read_count(from, args, "format");
    if (format > CWI_TRACE_FORMAT) {
        cwi_fail(
            from->scanner.error, CW_ERROR_INVALID,
            "%s: the trace has format %ju, and clweave %s reads formats up to %d: open it with "
            "the release that recorded it",
            from->scanner.name, (uintmax_t)format, cw_version(), CWI_TRACE_FORMAT);
        return;
    }
    const cwi_value *devices = cwi_read_array(from, args, "devices");
    size_t count = 0;
    for (const cwi_value *device = NULL; (device = cwi_next_member(devices, device));) {
        count++;
    }
    if (from->has_header || format == 0 || !devices || count >= CWI_MAX_PLACES) {
        cwi_scan_damaged(&from->scanner, "its header is repeated, or lacks the format or devices");
        return;
    }
    from->has_header = true;
    timeline->simulated = cwi_read_flag(args, "simulated");
    timeline->place_count = 1;
    for (const cwi_value *device = NULL; (device = cwi_next_member(devices, device));) {
        /* A budget may be "no limit", far above any count that the events hold. */
        const cwi_value *budget = cwi_member(device, "budget_bytes");
        cwi_site *site = &timeline->places[timeline->place_count++];
        site->name = cwi_read_word(from, device, "name");
        site->kind = cwi_read_word(from, device, "kind");
        site->zero_copy = cwi_read_flag(device, "zero_copy");
        site->budget_bytes = budget ? cwi_trace_time(budget->number) : 0;
    }
}

static void read_metadata(cwi_reader *from, const cwi_value *event, const cwi_value *args)
{
    cwi_chars name = cwi_read_text(from, event, "name");
    if (cwi_chars_are(name, "clweave")) {
        read_header(from, args);
        return;
    }
    bool names = cwi_chars_are(name, "thread_name");
    bool sorts = cwi_chars_are(name, "thread_sort_index");
    cwi_track *track = names || sorts ? get_track(from, event) : NULL;
    if (track && names) {
        track->name = cwi_read_word(from, args, "name");
    } else if (track) {
        track->order = cwi_read_count(from, args, "sort_index");
    }
}

static void read_counter(cwi_reader *from, const cwi_value *event, const cwi_value *args)
{
    if (!cwi_chars_are(cwi_read_text(from, event, "name"), "memory")) {
        return;
    }
    cwi_sample sample = {.order = from->timeline->samples.count};
    sample.time = cwi_read_time(from, event, "ts");
    sample.bytes = cwi_read_count(from, args, "bytes");
    sample.place = get_place(from, event);
    cwi_require_memory(from, CWI_PUSH(from->timeline->samples, sample));
}

static void read_dependencies(cwi_reader *from, const cwi_value *args, cwi_event *event)
{
    const cwi_value *after = cwi_read_array(from, args, "after");
    event->first_after = from->timeline->after.count;
    for (const cwi_value *id = NULL; (id = cwi_next_member(after, id));) {
        cwi_require_memory(from,
                           CWI_PUSH(from->timeline->after, cwi_read_scaled(from, id, "after", 1)));
    }
    event->after_count = from->timeline->after.count - event->first_after;
}

/* A box reads "0..64, 8..16". */
static void measure_box(const char *box, cwi_event *event)
{
    bool is_offset = false;
    for (char *next = NULL; strstr(box, ".."); box = next + (*next != '\0')) {
        uint64_t first = strtoull(box, &next, 10);
        uint64_t extent = strtoull(next + strspn(next, "."), &next, 10) - first;
        event->volume = fmin(event->volume * (double)CWI_MAX(extent, 1), 1e30);
        event->shape = (event->shape + extent) * UINT64_C(0x9e3779b97f4a7c15);
        is_offset |= first > 0;
    }
    event->shape += is_offset;
}

static void read_fusion(cwi_reader *from, const cwi_value *args, cwi_event *event)
{
    cwi_chars unfused = cwi_read_text(from, args, "unfused");
    for (cwi_unfused reason = CWI_FUSED + 1;
         unfused.count > 0 && !event->unfused && reason < CWI_UNFUSED_COUNT; reason++) {
        event->unfused = cwi_chars_are(unfused, cwi_unfused_name(reason)) ? reason : event->unfused;
    }
    cwi_word_list tasks = cwi_read_list(from, args, "fused_tasks");
    cwi_word_list kernels = tasks ? cwi_read_list(from, args, "fused_kernels") : 0;
    size_t count = tasks ? cwi_list_length(from->timeline, tasks) : 0;
    if (count > 0 && count != cwi_list_length(from->timeline, kernels)) {
        cwi_note_flaw(from, "fused_kernels", "does not have one name for each of its tasks");
    } else if (count > 0) {
        event->fused_tasks = tasks;
        event->fused_kernels = kernels;
        event->unfused = CWI_FUSED;
    }
}

static void read_launch(cwi_reader *from, const cwi_value *args, cwi_event *event)
{
    event->kernel = cwi_read_word(from, args, "kernel");
    event->reason = cwi_read_word(from, args, "reason");
    event->predicted = cwi_read_time(from, args, "predicted_us");
    event->part = (uint32_t)cwi_read_count(from, args, "part");
    event->parts = (uint32_t)cwi_read_count(from, args, "parts");
    event->data = cwi_read_word(from, args, "unsplit_data");
    cwi_chars unsplit = cwi_read_text(from, args, "unsplit");
    for (cwi_unsplit reason = 0; unsplit.count > 0 && reason < CWI_UNSPLIT_COUNT; reason++) {
        event->unsplit = cwi_chars_are(unsplit, cwi_unsplit_name(reason)) ? reason : event->unsplit;
    }
    read_fusion(from, args, event);
    const char *box = cwi_word_text(from->timeline, event->box);
    measure_box(strlen(box) < LONGEST_BOX ? box : "", event);
}

static void read_arguments(cwi_reader *from, const cwi_value *args, cwi_event *event)
{
    const cwi_event *item = get_item(from, args);
    event->item = item ? item->item : 0;
    event->has_id = cwi_member(args, "id") != NULL;
    event->id = cwi_read_count(from, args, "id");
    event->run = cwi_read_count(from, args, "run");
    event->task_id = cwi_read_count(from, args, "task_id");
    event->submitted = cwi_read_time(from, args, "submitted");
    event->issued = cwi_read_time(from, args, "issued");
    event->box = cwi_read_word(from, args, "box");
    event->failure = cwi_read_word(from, args, "failure");
    read_dependencies(from, args, event);

    if (event->category == CWI_CATEGORY_KERNEL) {
        read_launch(from, args, event);
    }
    if (event->category <= CWI_CATEGORY_HOST) {
        event->reads = cwi_read_list(from, args, "reads");
        event->writes = cwi_read_list(from, args, "writes");
        event->bytes = cwi_read_count(from, args, "touched_bytes");
        return;
    }
    event->task = cwi_read_word(from, args, "task");
    event->data = cwi_read_word(from, args, "data");
    event->bytes = cwi_read_count(from, args, "bytes");
    event->eviction = event->download && cwi_read_flag(args, "eviction");
    if (cwi_member(args, "source")) {
        event->source = check_place(from, cwi_read_count(from, args, "source") + 1, "source");
    }
}

static void read_slice(cwi_reader *from, const cwi_value *object, const cwi_value *args)
{
    cwi_timeline *timeline = from->timeline;
    const cwi_track *track = get_track(from, object);
    if (!track) {
        return;
    }
    cwi_require_key(from, object, "ts");
    cwi_require_key(from, object, "dur");
    cwi_event event = {.order = timeline->events.count, .place = track->place, .volume = 1};
    event.track = (uint32_t)(track - timeline->tracks.items);
    event.start = cwi_read_time(from, object, "ts");
    event.end = event.start + cwi_read_time(from, object, "dur");
    event.name = cwi_read_word(from, object, "name");
    event.category_name = cwi_read_word(from, object, "cat");
    event.category = cwi_category_named(cwi_word_text(timeline, event.category_name));
    if (event.category == CWI_CATEGORY_TRANSFER) {
        cwi_require_key(from, args, "bytes");
        event.download = cwi_chars_are(cwi_read_text(from, object, "name"), "download");
    }
    if ((event.category == CWI_CATEGORY_KERNEL || event.category == CWI_CATEGORY_TRANSFER) &&
        event.place == 0) {
        cwi_note_flaw(from, "pid", "puts a launch or a transfer on the host");
    }
    read_arguments(from, args, &event);
    cwi_require_memory(from, CWI_PUSH(timeline->events, event));
}

static void read_item(cwi_reader *from, const cwi_value *object, const cwi_value *args, bool begins)
{
    cwi_event *item = get_item(from, args);
    const cwi_track *track = item ? get_track(from, object) : NULL;
    if (!track) {
        return;
    }
    if (begins) {
        item->has_id = true; /* until add_items: it has begun */
        item->track = (uint32_t)(track - from->timeline->tracks.items);
        item->start = cwi_read_time(from, object, "ts");
        item->name = cwi_read_word(from, object, "name");
        item->category_name = cwi_read_word(from, object, "cat");
        return;
    }
    item->end = cwi_read_time(from, object, "ts");
    item->failure = cwi_read_word(from, args, "failure");
    cwi_outcome stopped =
        cwi_read_flag(args, "interrupted") ? CWI_OUTCOME_INTERRUPTED : CWI_OUTCOME_DONE;
    from->timeline->items.items[item->item - 1].outcome =
        item->failure ? CWI_OUTCOME_FAILED : stopped;
}

static void read_mishap(cwi_reader *from, const cwi_value *object, const cwi_value *args)
{
    const cwi_event *item = get_item(from, args);
    cwi_mishap mishap = {.item = item ? item->item : 0};
    mishap.time = cwi_read_time(from, object, "ts");
    mishap.run = cwi_read_count(from, args, "run");
    mishap.failure = cwi_read_word(from, args, "failure");
    cwi_require_memory(from, CWI_PUSH(from->timeline->mishaps, mishap));
}

static void read_event(cwi_reader *from, const cwi_value *event)
{
    cwi_require_key(from, event, "ph");
    cwi_chars phase = cwi_read_text(from, event, "ph");
    const cwi_value *args = cwi_member(event, "args");
    if (cwi_chars_are(phase, "X")) {
        read_slice(from, event, args);
    } else if (cwi_chars_are(phase, "C")) {
        read_counter(from, event, args);
    } else if (cwi_chars_are(phase, "M")) {
        read_metadata(from, event, args);
    } else if (cwi_chars_are(phase, "B") || cwi_chars_are(phase, "E")) {
        read_item(from, event, args, cwi_chars_are(phase, "B"));
    } else if (cwi_chars_are(phase, "i") &&
               cwi_chars_are(cwi_read_text(from, event, "cat"), "outcome")) {
        read_mishap(from, event, args);
    }
}

/* ---- The file ---- */

/* An item that never ended lasts as long as the trace. One that never began is of an earlier trace,
 * whose run ended in this one, and is left out. */
static void add_items(cwi_reader *from)
{
    cwi_timeline *timeline = from->timeline;
    cwi_event *items = from->item_events.items;
    uint32_t count = 0;
    for (size_t i = 0; i < from->item_events.count; i++) {
        timeline->items.items[count] = timeline->items.items[i];
        items[i].item = items[i].has_id ? ++count : 0;
    }
    timeline->items.count = count;

    uint64_t last = 0;
    for (size_t i = 0; i < timeline->events.count; i++) {
        cwi_event *event = &timeline->events.items[i];
        event->item = event->item ? items[event->item - 1].item : 0;
        last = CWI_MAX(last, event->end);
    }
    for (size_t i = 0; i < timeline->mishaps.count; i++) {
        cwi_mishap *mishap = &timeline->mishaps.items[i];
        mishap->item = mishap->item ? items[mishap->item - 1].item : 0;
    }
    for (size_t i = 0; i < from->item_events.count; i++) {
        cwi_event item = items[i];
        if (item.item) {
            bool has_ended = timeline->items.items[item.item - 1].outcome != CWI_OUTCOME_UNFINISHED;
            item.end = CWI_MAX(item.start, has_ended ? item.end : last);
            item.order = timeline->events.count;
            item.has_id = false;
            cwi_require_memory(from, CWI_PUSH(timeline->events, item));
        }
    }
}

static void check_whole(cwi_reader *from)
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
    cwi_reader from = {
        .timeline = timeline,
        .scanner = {.name = name, .bytes = bytes, .size = size, .error = error},
    };
    cwi_intern(&from, (cwi_chars){"", 0});
    timeline->places[0].name = timeline->places[0].kind = cwi_intern(&from, (cwi_chars){"host", 4});
    cwi_require_memory(&from, CWI_PUSH(timeline->lists, 0));

    while (error->status == CW_OK) {
        const cwi_value *event = cwi_scan_event(&from.scanner);
        if (!event) {
            break;
        }
        read_event(&from, event);
    }
    if (error->status == CW_OK) {
        add_items(&from);
        check_whole(&from);
    }
    if (error->status == CW_OK) {
        timeline->complete = from.scanner.complete;
        cwi_require_memory(&from, cwi_timeline_link(timeline));
    }
    cwi_scanner_free(&from.scanner);
    cwi_index_free(&from.words);
    cwi_index_free(&from.tracks);
    cwi_index_free(&from.items);
    cwi_index_free(&from.lists);
    free(from.list_starts.items);
    free(from.item_events.items);
    return error->status;
}
