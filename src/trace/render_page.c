/* A report as one HTML page: the template from page/, with the timeline in it as JSON.
 *
 * Lists are stored by column, and times as the step from the one before, which keeps the page of a
 * long trace small and quick to parse. page/model.js reads them. */
#include "trace/render.h"

#include <stdlib.h>

/* Made by page/embed.cmake. The JSON goes between the two. */
extern const unsigned char cwi_page_start[];
extern const unsigned char cwi_page_end[];

/* Adds `,"name":[...]`, with `value` worked out for each `i` below `count`. */
#define ADD_COLUMN(text, name, count, value)                                                       \
    do {                                                                                           \
        cwi_text_add(text, ",\n\"" name "\":[");                                                   \
        for (size_t i = 0; i < (count); i++) {                                                     \
            cwi_text_add_integer(text, i == 0 ? "" : ",", (uint64_t)(value));                      \
        }                                                                                          \
        cwi_text_add(text, "]");                                                                   \
    } while (false)

/* What many events have in common, such as all the launches of one task in a loop. */
static void add_kind(cwi_text *text, const cwi_event *event)
{
    const uint64_t fields[] = {event->track,   event->category_name, event->name,  event->kernel,
                               event->reason,  event->task,          event->data,  event->box,
                               event->failure, event->part,          event->parts, event->bytes,
                               event->source,  event->eviction};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        cwi_text_add_integer(text, i == 0 ? "[" : ",", fields[i]);
    }
    cwi_text_add_bytes(text, "]", sizeof "]");
}

/* Adds each kind once, and then for each event the position of its own. */
static void add_kinds(const cwi_timeline *timeline, cwi_text *text)
{
    size_t *kind_of = cwi_alloc(timeline->events.count, sizeof *kind_of);
    if (!kind_of) {
        text->failed = true;
        return;
    }
    json_t *positions = json_object();
    cwi_text kind = {0};
    cwi_text_add(text, ",\n\"kinds\":[");
    for (size_t i = 0; i < timeline->events.count; i++) {
        kind.bytes.count = 0;
        add_kind(&kind, &timeline->events.items[i]);
        if (kind.failed) {
            break;
        }
        const json_t *known = json_object_get(positions, kind.bytes.items);
        kind_of[i] = known ? (size_t)json_integer_value(known) : json_object_size(positions);
        if (!known) {
            cwi_text_add(text, i == 0 ? "" : ",");
            cwi_text_add(text, kind.bytes.items);
            json_t *position = json_integer((json_int_t)kind_of[i]);
            kind.failed = json_object_set_new(positions, kind.bytes.items, position) != 0;
        }
    }
    cwi_text_add(text, "]");
    text->failed |= kind.failed;
    ADD_COLUMN(text, "kind", timeline->events.count, kind_of[i]);
    cwi_text_free(&kind);
    free(kind_of);
    json_decref(positions);
}

static void add_events(const cwi_timeline *timeline, cwi_text *text)
{
    const cwi_event *events = timeline->events.items;
    size_t count = timeline->events.count;
    cwi_text_add_integer(text, ",\n\"events\":{\"count\":", count);
    add_kinds(timeline, text);
    ADD_COLUMN(text, "step", count, events[i].start - (i > 0 ? events[i - 1].start : 0));
    ADD_COLUMN(text, "length", count, cwi_event_length(&events[i]));
    ADD_COLUMN(text, "queued", count,
               events[i].has_id ? events[i].start - CWI_MIN(events[i].issued, events[i].start) : 0);
    ADD_COLUMN(text, "predicted", count, events[i].predicted);
    ADD_COLUMN(text, "run", count, events[i].run);
    ADD_COLUMN(text, "taskId", count, events[i].task_id);
    ADD_COLUMN(text, "afterCount", count, events[i].after_count);

    /* Each dependency is the distance back to it. */
    cwi_text_add(text, ",\n\"after\":[");
    const char *separator = "";
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < events[i].after_count; j++) {
            cwi_text_add_integer(text, separator,
                                 i - timeline->after.items[events[i].first_after + j]);
            separator = ",";
        }
    }
    cwi_text_add(text, "]}");
}

static void add_tracks(const cwi_timeline *timeline, cwi_text *text)
{
    const cwi_track *tracks = timeline->tracks.items;
    size_t count = timeline->tracks.count;
    cwi_text_add_integer(text, ",\n\"tracks\":{\"count\":", count);
    ADD_COLUMN(text, "name", count, tracks[i].name);
    ADD_COLUMN(text, "place", count, tracks[i].place);
    ADD_COLUMN(text, "order", count, tracks[i].order);
    cwi_text_add(text, "}");
}

static void add_samples(const cwi_timeline *timeline, cwi_text *text)
{
    const cwi_sample *samples = timeline->samples.items;
    size_t count = timeline->samples.count;
    cwi_text_add_integer(text, ",\n\"samples\":{\"count\":", count);
    ADD_COLUMN(text, "step", count, samples[i].time - (i > 0 ? samples[i - 1].time : 0));
    ADD_COLUMN(text, "place", count, samples[i].place);
    ADD_COLUMN(text, "bytes", count, samples[i].bytes);
    cwi_text_add(text, "}");
}

static void add_gaps(const cw_report *report, cwi_text *text)
{
    cwi_text_add(text, ",\n\"gaps\":[");
    for (size_t place = 1; place < report->timeline.place_count; place++) {
        const cwi_gap *gaps = report->analysis.usage[place].gaps.items;
        size_t count = report->analysis.usage[place].gaps.count;
        cwi_text_add_integer(text, place == 1 ? "{\"count\":" : ",{\"count\":", count);
        ADD_COLUMN(text, "step", count, gaps[i].start - (i > 0 ? gaps[i - 1].start : 0));
        ADD_COLUMN(text, "length", count, gaps[i].end - gaps[i].start);
        ADD_COLUMN(text, "cause", count, cwi_cause_of(gaps[i].wait));
        cwi_text_add(text, "}");
    }
    cwi_text_add(text, "]");
}

void cwi_render_page(const cw_report *report, cwi_text *text)
{
    const cwi_timeline *timeline = &report->timeline;
    const cwi_analysis *analysis = &report->analysis;
    const char *slash = strrchr(report->name, '/');

    cwi_text_add(text, (const char *)cwi_page_start);
    cwi_text_add_string(text, "{\"name\":", slash ? slash + 1 : report->name);
    cwi_text_add_string(text, ",\"version\":", cw_version());
    cwi_text_add(text, ",\n\"summary\":");
    cwi_render_json(report, text);
    for (size_t i = 0; i < timeline->words.count; i++) {
        cwi_text_add_string(text, i == 0 ? ",\"words\":[" : ",", timeline->words.items[i]);
    }
    cwi_text_add(text, "]");
    add_tracks(timeline, text);
    add_events(timeline, text);
    add_samples(timeline, text);
    add_gaps(report, text);
    ADD_COLUMN(text, "critical", analysis->critical_path.count, analysis->critical_path.items[i]);
    cwi_text_add(text, "}");
    cwi_text_add(text, (const char *)cwi_page_end);
}
