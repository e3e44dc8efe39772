/* A report as one HTML page: the template from page/, with the timeline in it as JSON.
 *
 * Lists are stored by column, and times as the step from the one before, which keeps the page of a
 * long trace small and quick to parse. page/model.js reads them. */
#include "trace/render.h"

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

static void add_events(const cwi_timeline *timeline, cwi_text *text)
{
    const cwi_event *events = timeline->events.items;
    size_t count = timeline->events.count;
    cwi_text_add_integer(text, ",\n\"events\":{\"count\":", count);
    ADD_COLUMN(text, "step", count, events[i].start - (i > 0 ? events[i - 1].start : 0));
    ADD_COLUMN(text, "length", count, cwi_event_length(&events[i]));
    ADD_COLUMN(text, "queued", count,
               events[i].has_id ? events[i].start - CWI_MIN(events[i].issued, events[i].start) : 0);
    ADD_COLUMN(text, "predicted", count, events[i].predicted);
    ADD_COLUMN(text, "track", count, events[i].track);
    ADD_COLUMN(text, "category", count, events[i].category_name);
    ADD_COLUMN(text, "name", count, events[i].name);
    ADD_COLUMN(text, "kernel", count, events[i].kernel);
    ADD_COLUMN(text, "reason", count, events[i].reason);
    ADD_COLUMN(text, "task", count, events[i].task);
    ADD_COLUMN(text, "data", count, events[i].data);
    ADD_COLUMN(text, "box", count, events[i].box);
    ADD_COLUMN(text, "failure", count, events[i].failure);
    ADD_COLUMN(text, "run", count, events[i].run);
    ADD_COLUMN(text, "taskId", count, events[i].task_id);
    ADD_COLUMN(text, "part", count, events[i].part);
    ADD_COLUMN(text, "parts", count, events[i].parts);
    ADD_COLUMN(text, "bytes", count, events[i].bytes);
    ADD_COLUMN(text, "source", count, events[i].source);
    ADD_COLUMN(text, "eviction", count, events[i].eviction);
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
