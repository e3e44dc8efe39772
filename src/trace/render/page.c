/* A report as one HTML page: the template from page/, with the timeline in it as JSON.
 *
 * Lists are stored by column, and times as the step from the one before, which keeps the page of a
 * long trace small and quick to parse. page/model.js reads them. */
#include "trace/render/render.h"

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
static void add_kind(cwi_text *text, const cwi_event *event, const cwi_event_facts *facts)
{
    const uint64_t fields[] = {
        event->track,    event->category_name, event->name,
        event->kernel,   event->reason,        event->task,
        event->data,     event->box,           event->failure,
        event->part,     event->parts,         event->bytes,
        event->source,   event->eviction,      event->reads,
        event->writes,   event->unsplit,       facts->task,
        facts->is_slice, facts->stage,         event->category == CWI_CATEGORY_ITEM,
        event->unfused,  event->fused_tasks,   event->fused_kernels};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        cwi_text_add_integer(text, i == 0 ? "[" : ",", fields[i]);
    }
    cwi_text_add(text, "]");
}

/* Adds each kind once, and then for each event the position of its own. */
static void add_kinds(const cw_report *report, cwi_text *text)
{
    const cwi_timeline *timeline = &report->timeline;
    size_t *kind_of = cwi_alloc(timeline->events.count, sizeof *kind_of);
    if (!kind_of) {
        text->failed = true;
        return;
    }
    cwi_index index = {0};
    cwi_text kind = {0};
    cwi_text_add(text, ",\n\"kinds\":[");
    for (size_t i = 0, count = 0; i < timeline->events.count && !text->failed; i++) {
        kind.bytes.count = 0;
        add_kind(&kind, &timeline->events.items[i], &report->analysis.facts[i]);
        text->failed =
            kind.failed || !cwi_index_find(&index, kind.bytes.items, kind.bytes.count, &kind_of[i]);
        if (kind_of[i] == count) {
            cwi_text_add(text, count++ == 0 ? "" : ",");
            cwi_text_add_bytes(text, kind.bytes.items, kind.bytes.count);
        }
    }
    cwi_text_add(text, "]");
    ADD_COLUMN(text, "kind", timeline->events.count, kind_of[i]);
    cwi_text_free(&kind);
    cwi_index_free(&index);
    free(kind_of);
}

static void add_events(const cw_report *report, cwi_text *text)
{
    const cwi_timeline *timeline = &report->timeline;
    const cwi_event *events = timeline->events.items;
    size_t count = timeline->events.count;
    cwi_text_add_integer(text, ",\n\"events\":{\"count\":", count);
    add_kinds(report, text);
    ADD_COLUMN(text, "step", count, events[i].start - (i > 0 ? events[i - 1].start : 0));
    ADD_COLUMN(text, "length", count, cwi_event_length(&events[i]));
    ADD_COLUMN(text, "queued", count,
               events[i].has_id ? events[i].start - CWI_MIN(events[i].issued, events[i].start) : 0);
    ADD_COLUMN(text, "predicted", count, events[i].predicted);
    ADD_COLUMN(text, "run", count, events[i].run);
    ADD_COLUMN(text, "taskId", count, events[i].task_id);
    ADD_COLUMN(text, "item", count,
               events[i].item ? timeline->items.items[events[i].item - 1].event + 1 : 0);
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
        ADD_COLUMN(text, "wait", count, gaps[i].wait);
        cwi_text_add(text, "}");
    }
    cwi_text_add(text, "]");
}

static void add_findings(const cwi_findings *findings, cwi_text *text)
{
    cwi_text_add(text, ",\n\"findings\":[");
    for (size_t position = 0; position < findings->list.count; position++) {
        const cwi_finding *finding = &findings->list.items[position];
        const size_t *events = finding->events.items;
        cwi_text_add_string(text, position == 0 ? "{\"fact\":" : ",{\"fact\":", finding->fact);
        cwi_text_add_string(text, ",\"advice\":", finding->advice ? finding->advice : "");
        cwi_text_add_integer(text, ",\"saving\":", finding->saving);
        cwi_text_add(text, finding->is_alarm ? ",\"isAlarm\":true" : ",\"isAlarm\":false");
        ADD_COLUMN(text, "lead", finding->lead != CWI_NO_EVENT ? 1U : 0U, finding->lead);
        ADD_COLUMN(text, "step", finding->events.count, events[i] - (i > 0 ? events[i - 1] : 0));
        cwi_text_add(text, "}");
    }
    cwi_text_add(text, "]");
}

/* The event that each row of the tables leads to. */
static void add_leads(const cwi_analysis *analysis, cwi_text *text)
{
    ADD_COLUMN(text, "longestOfKernel", analysis->kernels.count,
               analysis->kernels.items[i].longest);
    ADD_COLUMN(text, "longestOfTask", analysis->tasks.count, analysis->tasks.items[i].longest);
    ADD_COLUMN(text, "eventOfItem", analysis->items.count, analysis->items.items[i].event);
    ADD_COLUMN(text, "eventOfWait", analysis->stall_count, analysis->stalls[i].gap.event);
}

static void add_labels(cwi_text *text)
{
    for (cwi_unsplit reason = 0; reason < CWI_UNSPLIT_COUNT; reason++) {
        cwi_text_add_string(text, reason == 0 ? ",\n\"unsplit\":{" : ",", cwi_unsplit_name(reason));
        cwi_text_add_string(text, ":", cwi_unsplit_label(reason));
    }
    for (cwi_unfused reason = 0; reason < CWI_UNFUSED_COUNT; reason++) {
        cwi_text_add_string(text, reason == 0 ? "},\n\"unfused\":{" : ",",
                            cwi_unfused_name(reason));
        cwi_text_add_string(text, ":", cwi_unfused_label(reason));
    }
    cwi_text_add(text, "}");
}

/* The tables show what was measured, so there a fused launch is whole. */
static void add_launched(const cw_report *report, cwi_text *text)
{
    const cwi_analysis *analysis = &report->analysis;
    cwi_render_launch_rows(report, text, "kernels", &analysis->kernels, CWI_LIST_KERNELS);
    cwi_render_launch_rows(report, text, "tasks", &analysis->tasks, CWI_LIST_TASKS);
}

void cwi_render_page(const cw_report *report, const cwi_baseline *against, cwi_text *text)
{
    const cwi_timeline *timeline = &report->timeline;
    const cwi_analysis *analysis = &report->analysis;
    const char *slash = strrchr(report->name, '/');

    cwi_text_add(text, (const char *)cwi_page_start);
    cwi_text_add_string(text, "{\"name\":", slash ? slash + 1 : report->name);
    cwi_text_add_string(text, ",\"version\":", cw_version());
    cwi_text_add(text, ",\n\"summary\":");
    cwi_render_json(report, against, text);
    for (size_t i = 0; i < timeline->words.count; i++) {
        cwi_text_add_string(text, i == 0 ? ",\"words\":[" : ",", timeline->words.items[i]);
    }
    cwi_text_add(text, "]");
    add_tracks(timeline, text);
    ADD_COLUMN(text, "lists", timeline->lists.count, timeline->lists.items[i]);
    add_events(report, text);
    add_samples(timeline, text);
    add_gaps(report, text);
    add_findings(&report->findings, text);
    add_leads(analysis, text);
    add_labels(text);
    add_launched(report, text);
    ADD_COLUMN(text, "critical", analysis->critical_path.count, analysis->critical_path.items[i]);
    cwi_text_add(text, "}");
    cwi_text_add(text, (const char *)cwi_page_end);
}
