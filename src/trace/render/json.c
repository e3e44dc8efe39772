/* A report's figures as JSON, for scripts and for the page. */
#include "trace/render/render.h"

#include <stdlib.h>

enum { REPORT_FORMAT = 1 };

static void add_seconds(cwi_text *text, const char *before, uint64_t nanoseconds)
{
    cwi_text_add_decimal(text, before, nanoseconds, 9);
}

/* Each entry of a list has a line of its own. */
static void open_entry(cwi_text *text, size_t position)
{
    cwi_text_add(text, position == 0 ? "\n  " : ",\n  ");
}

/* Takes over a new string. */
static void add_made(cwi_text *text, const char *before, char *made)
{
    text->failed |= !made;
    cwi_text_add_string(text, before, made ? made : "");
    free(made);
}

/* A member of an object whose keys come from a list. */
static void add_key(cwi_text *text, size_t position, const char *key)
{
    cwi_text_add_string(text, position == 0 ? "" : ", ", key);
    cwi_text_add(text, ": ");
}

static void add_place(cwi_text *text, const char *before, size_t place)
{
    if (place == 0) {
        cwi_text_add_string(text, before, "host");
    } else {
        cwi_text_add_integer(text, before, place - 1);
    }
}

static void add_devices(const cw_report *report, cwi_text *text)
{
    const cwi_timeline *timeline = &report->timeline;
    cwi_text_add(text, ",\n \"devices\": [");
    for (size_t place = 1; place < timeline->place_count; place++) {
        const cwi_site *site = &timeline->places[place];
        const cwi_usage *usage = &report->analysis.usage[place];
        open_entry(text, place - 1);
        cwi_text_add_string(text, "{\"name\": ", cwi_word_text(timeline, site->name));
        cwi_text_add_string(text, ", \"kind\": ", cwi_word_text(timeline, site->kind));
        cwi_text_add(text, site->zero_copy ? ", \"zero_copy\": true" : ", \"zero_copy\": false");
        cwi_text_add_integer(text, ", \"launches\": ", usage->launches);
        cwi_text_add_integer(text, ", \"fused_launches\": ", usage->fused_launches);
        add_seconds(text, ", \"busy_seconds\": ", usage->busy);
        add_seconds(text,
                    ",\n   \"idle_seconds\": {\"transfer\": ", usage->idle[CWI_CAUSE_TRANSFER]);
        add_seconds(text, ", \"dependency\": ", usage->idle[CWI_CAUSE_DEPENDENCY]);
        add_seconds(text, ", \"host\": ", usage->idle[CWI_CAUSE_HOST]);
        add_seconds(text, ", \"no_work\": ", usage->idle[CWI_CAUSE_NO_WORK]);
        cwi_text_add(text, "},\n   \"wait_seconds\": {");
        for (cwi_wait wait = 0; wait < CWI_WAIT_COUNT; wait++) {
            add_key(text, wait, cwi_wait_name(wait));
            add_seconds(text, "", usage->waits[wait]);
        }
        cwi_text_add_integer(text, "},\n   \"bytes_in\": ", usage->bytes_in);
        cwi_text_add_integer(text, ", \"bytes_out\": ", usage->bytes_out);
        cwi_text_add_integer(text, ", \"peak_bytes\": ", usage->peak_bytes);
        cwi_text_add_integer(text, ", \"evicted_bytes\": ", usage->evicted_bytes);
        cwi_text_add_integer(text, ", \"budget_bytes\": ", site->budget_bytes);
        cwi_text_add(text, "}");
    }
    cwi_text_add(text, "]");
}

static void add_splitting(cwi_text *text, const cwi_launch_row *row)
{
    cwi_text_add_integer(text, ",\n   \"tasks\": ", row->tasks);
    cwi_text_add_integer(text, ", \"split\": ", row->split);
    cwi_text_add_integer(text, ", \"sliced\": ", row->sliced);
    cwi_text_add(text, ", \"unsplit\": {");
    size_t count = 0;
    for (cwi_unsplit reason = 0; reason < CWI_UNSPLIT_COUNT; reason++) {
        if (row->unsplit[reason] > 0) {
            add_key(text, count++, cwi_unsplit_name(reason));
            cwi_text_add_integer(text, "", row->unsplit[reason]);
        }
    }
    cwi_text_add(text, "}");
}

static void add_fusing(cwi_text *text, const cwi_launch_row *row)
{
    cwi_text_add_integer(text, ",\n   \"fused_launches\": ", row->fused_launches);
    cwi_text_add_integer(text, ", \"fused\": ", row->unfused[CWI_FUSED]);
    cwi_text_add(text, ", \"unfused\": {");
    size_t count = 0;
    for (cwi_unfused reason = 0; reason < CWI_UNFUSED_COUNT; reason++) {
        if (reason != CWI_FUSED && row->unfused[reason] > 0) {
            add_key(text, count++, cwi_unfused_name(reason));
            cwi_text_add_integer(text, "", row->unfused[reason]);
        }
    }
    cwi_text_add(text, "}");
}

static void add_members(const cwi_timeline *timeline, cwi_text *text, const cwi_launch_row *row)
{
    cwi_members members = cwi_members_of(timeline, row);
    cwi_text_add(text, ",\n   \"members\": [");
    for (size_t i = 0; i < members.count; i++) {
        cwi_text_add_string(text, i == 0 ? "{\"name\": " : ", {\"name\": ",
                            cwi_word_text(timeline, members.tasks[i]));
        cwi_text_add_string(text, ", \"kernel\": ", cwi_word_text(timeline, members.kernels[i]));
        cwi_text_add(text, "}");
    }
    cwi_text_add(text, "]");
}

void cwi_render_launch_rows(const cw_report *report, cwi_text *text, const char *key,
                            const cwi_launch_rows *rows, cwi_listing listing)
{
    cwi_text_add_string(text, ",\n ", key);
    cwi_text_add(text, ": [");
    for (size_t i = 0, count = 0; i < rows->count; i++) {
        const cwi_launch_row *row = &rows->items[i];
        if (listing == CWI_LIST_FUSIONS && !row->fused_tasks) {
            continue;
        }
        open_entry(text, count++);
        cwi_text_add_string(text, "{\"name\": ", cwi_word_text(&report->timeline, row->name));
        if (listing != CWI_LIST_KERNELS) {
            cwi_text_add_string(text,
                                ", \"kernel\": ", cwi_word_text(&report->timeline, row->kernel));
        }
        cwi_text_add_integer(text, ", \"launches\": ", row->launches);
        add_seconds(text, ", \"seconds\": ", row->total);
        add_seconds(text, ", \"min_seconds\": ", row->least);
        add_seconds(text, ", \"max_seconds\": ", row->most);
        add_seconds(text, ",\n   \"predicted_seconds\": ", row->predicted);
        add_seconds(text, ", \"critical_path_seconds\": ", row->critical);
        cwi_text_add_integer(text, ", \"touched_bytes\": ", row->touched_bytes);
        add_splitting(text, row);
        if (listing == CWI_LIST_FUSIONS) {
            add_members(&report->timeline, text, row);
        } else {
            add_fusing(text, row);
        }
        cwi_text_add(text, "}");
    }
    cwi_text_add(text, "]");
}

static void add_links(const cw_report *report, cwi_text *text)
{
    cwi_text_add(text, ",\n \"transfers\": [");
    size_t count = 0;
    for (size_t from = 0; from < report->timeline.place_count; from++) {
        for (size_t to = 0; to < report->timeline.place_count; to++) {
            const cwi_traffic *link = &report->analysis.links[from][to];
            if (link->transfers > 0) {
                open_entry(text, count++);
                add_place(text, "{\"from\": ", from);
                add_place(text, ", \"to\": ", to);
                cwi_text_add_integer(text, ", \"bytes\": ", link->bytes);
                cwi_text_add_integer(text, ", \"count\": ", link->transfers);
                add_seconds(text, ", \"seconds\": ", link->time);
                cwi_text_add(text, "}");
            }
        }
    }
    cwi_text_add(text, "]");
}

static void add_data(const cw_report *report, cwi_text *text)
{
    cwi_text_add(text, ",\n \"data\": [");
    for (size_t i = 0; i < report->analysis.data.count; i++) {
        const cwi_data_row *row = &report->analysis.data.items[i];
        open_entry(text, i);
        cwi_text_add_string(text, "{\"name\": ", cwi_word_text(&report->timeline, row->name));
        cwi_text_add_integer(text, ", \"bytes_in\": ", row->bytes_in);
        cwi_text_add_integer(text, ", \"bytes_out\": ", row->bytes_out);
        add_seconds(text, ", \"seconds\": ", row->time);
        cwi_text_add_integer(text, ", \"evictions\": ", row->evictions);
        cwi_text_add_integer(text, ", \"evicted_bytes\": ", row->evicted_bytes);
        cwi_text_add(text, "}");
    }
    cwi_text_add(text, "]");
}

static void add_stages(const cw_report *report, cwi_text *text)
{
    cwi_text_add(text, ",\n \"stages\": {");
    for (cwi_work_stage stage = 0; stage < CWI_STAGE_COUNT; stage++) {
        add_key(text, stage, cwi_stage_name(stage));
        add_seconds(text, "", report->analysis.stages[stage].time);
    }
    cwi_text_add(text, "}");
}

static void add_items(const cw_report *report, cwi_text *text)
{
    const cwi_timeline *timeline = &report->timeline;
    cwi_text_add(text, ",\n \"items\": [");
    for (size_t i = 0; i < report->analysis.items.count; i++) {
        const cwi_item_row *row = &report->analysis.items.items[i];
        const cwi_event *whole = &timeline->events.items[row->event];
        open_entry(text, i);
        cwi_text_add_string(text, "{\"name\": ", cwi_word_text(timeline, whole->name));
        add_seconds(text, ", \"seconds\": ", row->length);
        cwi_text_add(text, row->outcome == CWI_OUTCOME_FAILED ? ", \"failed\": true"
                                                              : ", \"failed\": false");
        cwi_text_add_string(text, ", \"outcome\": ", cwi_outcome_name(row->outcome));
        if (whole->failure) {
            cwi_text_add_string(text, ", \"failure\": ", cwi_word_text(timeline, whole->failure));
        }
        add_seconds(text, ", \"waiting_seconds\": ", row->waiting);
        cwi_text_add(text, ",\n   \"stages\": {");
        for (cwi_work_stage stage = 0; stage < CWI_STAGE_COUNT; stage++) {
            add_key(text, stage, cwi_stage_name(stage));
            add_seconds(text, "", row->stages[stage]);
        }
        cwi_text_add(text, "}}");
    }
    cwi_text_add(text, "]");
}

static void add_stalls(const cw_report *report, cwi_text *text)
{
    cwi_text_add(text, ",\n \"longest_waits\": [");
    for (size_t i = 0; i < report->analysis.stall_count; i++) {
        const cwi_stall *stall = &report->analysis.stalls[i];
        open_entry(text, i);
        add_place(text, "{\"device\": ", stall->place);
        add_seconds(text, ", \"start_seconds\": ", stall->gap.start);
        add_seconds(text, ", \"seconds\": ", stall->gap.end - stall->gap.start);
        cwi_text_add_string(text, ", \"cause\": ", cwi_wait_name(stall->gap.wait));
        add_made(text, ", \"text\": ", cwi_stall_text(&report->timeline, stall));
        cwi_text_add(text, "}");
    }
    cwi_text_add(text, "]");
}

static void add_findings(const cw_report *report, cwi_text *text)
{
    const cwi_finding *findings = report->findings.list.items;
    cwi_text_add(text, ",\n \"findings\": [");
    for (size_t i = 0; i < report->findings.list.count; i++) {
        open_entry(text, i);
        add_made(text, "", cwi_finding_text(&report->timeline, &findings[i]));
    }
    cwi_text_add(text, "],\n \"bottlenecks\": [");
    for (size_t i = 0, count = 0; i < report->findings.list.count; i++) {
        if (findings[i].advice) {
            open_entry(text, count++);
            cwi_text_add_string(text, "{\"cause\": ", findings[i].kind);
            add_seconds(text, ", \"saving_seconds\": ", findings[i].saving);
            cwi_text_add_integer(text, ", \"finding\": ", i);
            cwi_text_add(text, "}");
        }
    }
    cwi_text_add(text, "]");
}

static void add_baseline(const cwi_baseline *against, cwi_text *text)
{
    static const char *const kinds[] = {"kernel", "transfer", "stage", "wait"};
    cwi_text_add_string(text, ",\n \"against\": {\"trace\": ", against->report->name);
    cwi_text_add_string(text,
                        ", \"outcome\": ", cwi_outcome_name(against->report->findings.outcome));
    add_seconds(text, ", \"seconds\": ", against->report->timeline.length);
    cwi_text_add(text, ", \"changes\": [");
    for (size_t i = 0; i < against->comparison.changes.count; i++) {
        const cwi_change *change = &against->comparison.changes.items[i];
        open_entry(text, i);
        cwi_text_add_string(text, "{\"kind\": ", kinds[change->kind]);
        cwi_text_add_string(text, ", \"name\": ", change->name);
        add_seconds(text, ", \"seconds\": ", change->runs[0].time);
        add_seconds(text, ", \"against_seconds\": ", change->runs[1].time);
        cwi_text_add_integer(text, ",\n   \"count\": ", change->runs[0].count);
        cwi_text_add_integer(text, ", \"against_count\": ", change->runs[1].count);
        cwi_text_add_integer(text, ", \"bytes\": ", change->runs[0].bytes);
        cwi_text_add_integer(text, ", \"against_bytes\": ", change->runs[1].bytes);
        cwi_text_add(text, "}");
    }
    cwi_text_add(text, "]}");
}

void cwi_render_json(const cw_report *report, const cwi_baseline *against, cwi_text *text)
{
    const cwi_timeline *timeline = &report->timeline;
    const cwi_analysis *analysis = &report->analysis;
    cwi_text_add_integer(text, "{\"format\": ", REPORT_FORMAT);
    cwi_text_add(text, timeline->complete ? ", \"complete\": true" : ", \"complete\": false");
    cwi_text_add(text, timeline->simulated ? ", \"simulated\": true" : ", \"simulated\": false");
    cwi_text_add_integer(text, ", \"events\": ", timeline->events.count);
    add_seconds(text, ",\n \"seconds\": ", timeline->length);
    add_seconds(text, ", \"critical_path_seconds\": ", analysis->critical_length);
    cwi_text_add_integer(text, ", \"critical_path_events\": ", analysis->critical_path.count);
    cwi_text_add_string(text, ", \"outcome\": ", cwi_outcome_name(report->findings.outcome));
    add_findings(report, text);
    add_devices(report, text);
    add_stalls(report, text);
    cwi_render_launch_rows(report, text, "kernels", &analysis->own_kernels, CWI_LIST_KERNELS);
    cwi_render_launch_rows(report, text, "tasks", &analysis->own_tasks, CWI_LIST_TASKS);
    cwi_render_launch_rows(report, text, "fusions", &analysis->tasks, CWI_LIST_FUSIONS);
    add_links(report, text);
    add_data(report, text);
    add_stages(report, text);
    add_items(report, text);
    if (against) {
        add_baseline(against, text);
    }
    cwi_text_add(text, "}\n");
}
