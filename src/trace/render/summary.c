/* A report as text for a terminal. */
#include "trace/render/render.h"
#include "trace/units.h"

#include <stdlib.h>

enum { COLUMN_WIDTH = 11, MOST_ROWS = 20, MOST_ITEMS = 10 };

/* A name must not steer the terminal: control characters, ASCII's and U+0080 to U+009F, become
 * question marks. */
static void add_name(cwi_text *text, const char *name)
{
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        bool wide_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        bool control = wide_control || *at < ' ' || *at == 0x7f;
        cwi_text_add_bytes(text, control ? "?" : (const char *)at, 1);
        at += wide_control;
    }
}

/* Takes over a new string. */
static void add_made(cwi_text *text, char *made)
{
    text->failed |= !made;
    add_name(text, made ? made : "");
    free(made);
}

/* Figures come first in a row and the name last, so that no name can upset the columns. */
static void add_cell(cwi_text *text, const char *cell)
{
    int continuation_bytes = strstr(cell, "µ") ? 1 : 0;
    cwi_text_add(text, cwi_phrase_of("%*s", COLUMN_WIDTH + continuation_bytes, cell).text);
}

static void add_count(cwi_text *text, uint64_t count)
{
    add_cell(text, cwi_phrase_of("%ju", (uintmax_t)count).text);
}

static void add_time(cwi_text *text, uint64_t time)
{
    add_cell(text, cwi_time_units(time).text);
}

static void add_bytes(cwi_text *text, uint64_t bytes)
{
    add_cell(text, cwi_byte_units(bytes).text);
}

/* `columns` ends in NULL. */
static void open_table(cwi_text *text, const char *title, const char *const *columns)
{
    cwi_text_print(text, "\n%s\n", title);
    for (; *columns; columns++) {
        add_cell(text, *columns);
    }
    cwi_text_add(text, "\n");
}

static void end_row(cwi_text *text, const char *name)
{
    cwi_text_add(text, "  ");
    add_name(text, name);
    cwi_text_add(text, "\n");
}

static void close_table(cwi_text *text, size_t count, size_t most)
{
    if (count > most) {
        cwi_text_print(text, "  and %zu more, which the JSON and the page list\n", count - most);
    }
}

/* ---- One run ---- */

static void add_findings(const cw_report *report, cwi_text *text)
{
    for (size_t i = 0; i < report->findings.list.count; i++) {
        const cwi_finding *finding = &report->findings.list.items[i];
        cwi_text_add(text, finding->is_alarm ? "! " : "- ");
        add_made(text, cwi_finding_text(&report->timeline, finding));
        cwi_text_add(text, "\n");
    }
}

static void add_share_of_run(const cw_report *report, cwi_text *text, uint64_t time,
                             const char *what)
{
    add_time(text, time);
    add_cell(text, cwi_phrase_of("%u%%", cwi_percent(time, report->timeline.length)).text);
    end_row(text, what);
}

/* Waits below half a percent of the run are summed up. */
static void add_device(const cw_report *report, cwi_text *text, size_t place)
{
    const cwi_timeline *timeline = &report->timeline;
    const cwi_usage *usage = &report->analysis.usage[place];
    cwi_text_print(text, "\nDevice %zu: ", place - 1);
    add_name(text, cwi_word_text(timeline, timeline->places[place].name));
    cwi_text_add(text, "\n");
    cwi_phrase fused = cwi_phrase_of(", %ju of them fused", (uintmax_t)usage->fused_launches);
    add_share_of_run(report, text, usage->busy,
                     cwi_phrase_of("busy with %ju launch%s%s", (uintmax_t)usage->launches,
                                   cwi_plural(usage->launches, "es"),
                                   usage->fused_launches ? fused.text : "")
                         .text);
    uint64_t rest = 0;
    for (cwi_wait wait = 0; wait < CWI_WAIT_COUNT; wait++) {
        if (cwi_percent(usage->waits[wait], timeline->length) > 0) {
            add_share_of_run(report, text, usage->waits[wait],
                             cwi_phrase_of("waiting for %s", cwi_wait_label(wait)).text);
        } else {
            rest += usage->waits[wait];
        }
    }
    if (rest > 0) {
        add_share_of_run(report, text, rest, "other waits");
    }
}

static void add_stalls(const cw_report *report, cwi_text *text)
{
    for (size_t i = 0; i < report->analysis.stall_count; i++) {
        const cwi_stall *stall = &report->analysis.stalls[i];
        if (i == 0) {
            open_table(text, "Longest waits", (const char *[]){"time", "from", "device", NULL});
        }
        add_time(text, stall->gap.end - stall->gap.start);
        add_time(text, stall->gap.start);
        add_count(text, stall->place - 1);
        cwi_text_add(text, "  for ");
        add_made(text, cwi_stall_text(&report->timeline, stall));
        cwi_text_add(text, "\n");
    }
}

static void add_stages(const cw_report *report, cwi_text *text)
{
    open_table(text, "Stages, summed over all threads and devices",
               (const char *[]){"events", "time", NULL});
    for (cwi_work_stage stage = 0; stage < CWI_STAGE_COUNT; stage++) {
        const cwi_stage_total *total = &report->analysis.stages[stage];
        if (total->events > 0) {
            add_count(text, total->events);
            add_time(text, total->time);
            end_row(text, cwi_stage_name(stage));
        }
    }
}

static void add_items(const cw_report *report, cwi_text *text)
{
    static const char *const columns[] = {"time", "load",    "transfers", "kernels",
                                          "save", "waiting", NULL};
    for (size_t i = 0; i < CWI_MIN(report->analysis.items.count, MOST_ITEMS); i++) {
        const cwi_item_row *row = &report->analysis.items.items[i];
        if (i == 0) {
            open_table(text, "Items, the slowest first", columns);
        }
        add_time(text, row->length);
        add_time(text, row->stages[CWI_STAGE_LOAD]);
        add_time(text, row->stages[CWI_STAGE_UPLOAD] + row->stages[CWI_STAGE_DOWNLOAD]);
        add_time(text, row->stages[CWI_STAGE_KERNEL]);
        add_time(text, row->stages[CWI_STAGE_SAVE]);
        add_time(text, row->waiting);
        if (row->outcome != CWI_OUTCOME_DONE) {
            cwi_text_print(text, "  (%s)", cwi_outcome_name(row->outcome));
        }
        end_row(text,
                cwi_word_text(&report->timeline, report->timeline.events.items[row->event].name));
    }
    close_table(text, report->analysis.items.count, MOST_ITEMS);
}

static void add_launch_rows(const cw_report *report, cwi_text *text, const char *title,
                            const cwi_launch_rows *rows)
{
    static const char *const columns[] = {"launches",  "total",    "mean",    "longest",
                                          "predicted", "critical", "bytes/s", NULL};
    for (size_t i = 0; i < CWI_MIN(rows->count, MOST_ROWS); i++) {
        const cwi_launch_row *row = &rows->items[i];
        if (i == 0) {
            open_table(text, title, columns);
        }
        add_count(text, row->launches);
        add_time(text, row->total);
        add_time(text, row->total / row->launches);
        add_time(text, row->most);
        add_time(text, row->predicted / row->launches);
        add_time(text, row->critical);
        if (row->touched_bytes > 0 && row->total > 0) {
            add_bytes(text, cwi_trace_time(1e9 * (double)row->touched_bytes / (double)row->total));
        } else {
            add_cell(text, "-");
        }
        end_row(text, cwi_word_text(&report->timeline, row->name));
    }
    close_table(text, rows->count, MOST_ROWS);
}

/* One device splits nothing, so then only slices are of interest. */
static void add_splitting(const cw_report *report, cwi_text *text)
{
    size_t count = 0;
    for (size_t i = 0; i < report->analysis.own_tasks.count; i++) {
        const cwi_launch_row *row = &report->analysis.own_tasks.items[i];
        if ((report->timeline.place_count <= 2 && row->split + row->sliced == 0) ||
            count++ >= MOST_ROWS) {
            continue;
        }
        if (count == 1) {
            open_table(text, "Splitting", (const char *[]){"tasks", "split", "sliced", NULL});
        }
        add_count(text, row->tasks);
        add_count(text, row->split);
        add_count(text, row->sliced);
        cwi_text_add(text, "  ");
        add_name(text, cwi_word_text(&report->timeline, row->name));
        for (cwi_unsplit reason = 0; reason < CWI_UNSPLIT_COUNT; reason++) {
            if (row->unsplit[reason] > 0) {
                cwi_text_print(text, "; %ju not split: %s", (uintmax_t)row->unsplit[reason],
                               cwi_unsplit_label(reason));
            }
        }
        cwi_text_add(text, "\n");
    }
    close_table(text, count, MOST_ROWS);
}

/* A trace of an earlier release says nothing of it. */
static void add_fusion(const cw_report *report, cwi_text *text)
{
    size_t count = 0;
    for (size_t i = 0; i < report->analysis.own_tasks.count; i++) {
        const cwi_launch_row *row = &report->analysis.own_tasks.items[i];
        if (row->unfused[CWI_UNFUSED_UNKNOWN] == row->tasks || count++ >= MOST_ROWS) {
            continue;
        }
        if (count == 1) {
            open_table(text, "Fusion", (const char *[]){"tasks", "fused", NULL});
        }
        add_count(text, row->tasks);
        add_count(text, row->unfused[CWI_FUSED]);
        cwi_text_add(text, "  ");
        add_name(text, cwi_word_text(&report->timeline, row->name));
        for (cwi_unfused reason = 0; reason < CWI_UNFUSED_COUNT; reason++) {
            if (reason != CWI_FUSED && row->unfused[reason] > 0) {
                cwi_text_print(text, "; %ju not fused: %s", (uintmax_t)row->unfused[reason],
                               cwi_unfused_label(reason));
            }
        }
        cwi_text_add(text, "\n");
    }
    close_table(text, count, MOST_ROWS);
}

static void add_memory(const cw_report *report, cwi_text *text)
{
    open_table(text, "Memory of each device",
               (const char *[]){"in", "out", "peak", "budget", "evicted", NULL});
    for (size_t place = 1; place < report->timeline.place_count; place++) {
        const cwi_usage *usage = &report->analysis.usage[place];
        add_bytes(text, usage->bytes_in);
        add_bytes(text, usage->bytes_out);
        add_bytes(text, usage->peak_bytes);
        add_bytes(text, report->timeline.places[place].budget_bytes);
        add_bytes(text, usage->evicted_bytes);
        end_row(text, cwi_place_name(place).text);
    }
}

static void add_links(const cw_report *report, cwi_text *text)
{
    size_t rows = 0;
    for (size_t from = 0; from < report->timeline.place_count; from++) {
        for (size_t to = 0; to < report->timeline.place_count; to++) {
            const cwi_traffic *link = &report->analysis.links[from][to];
            if (link->transfers == 0) {
                continue;
            }
            if (rows++ == 0) {
                open_table(text, "Transfers", (const char *[]){"count", "bytes", "time", NULL});
            }
            add_count(text, link->transfers);
            add_bytes(text, link->bytes);
            add_time(text, link->time);
            end_row(text, cwi_link_name(from, to).text);
        }
    }
}

static void add_data(const cw_report *report, cwi_text *text)
{
    for (size_t i = 0; i < CWI_MIN(report->analysis.data.count, MOST_ROWS); i++) {
        const cwi_data_row *row = &report->analysis.data.items[i];
        if (i == 0) {
            open_table(text, "Data",
                       (const char *[]){"in", "out", "time", "evictions", "evicted", NULL});
        }
        add_bytes(text, row->bytes_in);
        add_bytes(text, row->bytes_out);
        add_time(text, row->time);
        add_count(text, row->evictions);
        add_bytes(text, row->evicted_bytes);
        end_row(text, cwi_word_text(&report->timeline, row->name));
    }
    close_table(text, report->analysis.data.count, MOST_ROWS);
}

static void add_run(const cw_report *report, cwi_text *text)
{
    const cwi_analysis *analysis = &report->analysis;
    add_name(text, report->name);
    cwi_text_print(text, ": %s, with a critical path of %s\n\n",
                   cwi_time_units(report->timeline.length).text,
                   cwi_time_units(analysis->critical_length).text);
    add_findings(report, text);
    for (size_t place = 1; place < report->timeline.place_count; place++) {
        add_device(report, text, place);
    }
    add_stalls(report, text);
    add_stages(report, text);
    add_items(report, text);
    add_launch_rows(report, text, "Tasks", &analysis->tasks);
    if (analysis->kernels.count < analysis->tasks.count) {
        add_launch_rows(report, text, "Kernels", &analysis->kernels);
    }
    add_splitting(report, text);
    add_fusion(report, text);
    add_memory(report, text);
    add_links(report, text);
    add_data(report, text);
}

/* ---- Two runs ---- */

static cwi_phrase difference(uint64_t own, uint64_t other)
{
    const char *sign = own > other ? "+" : own < other ? "-" : "";
    return cwi_phrase_of("%s%s", sign,
                         cwi_time_units(CWI_MAX(own, other) - CWI_MIN(own, other)).text);
}

static void add_changes(const cwi_comparison *comparison, cwi_text *text, cwi_change_kind kind)
{
    static const char *const titles[] = {"Kernels", "Transfers", "Stages",
                                         "Waits, as the mean of the devices"};
    static const char *const columns[][6] = {{"change", "A", "B", "launches A", "launches B"},
                                             {"change", "A", "B", "bytes A", "bytes B"},
                                             {"change", "A", "B", "events A", "events B"},
                                             {"change", "A", "B"}};
    size_t count = 0;
    open_table(text, titles[kind], columns[kind]);
    for (size_t i = 0; i < comparison->changes.count; i++) {
        const cwi_change *change = &comparison->changes.items[i];
        if (change->kind != kind || count++ >= MOST_ROWS) {
            continue;
        }
        add_cell(text, difference(change->runs[0].time, change->runs[1].time).text);
        add_time(text, change->runs[0].time);
        add_time(text, change->runs[1].time);
        for (size_t run = 0; run < 2 && kind != CWI_CHANGE_WAIT; run++) {
            if (kind == CWI_CHANGE_TRANSFER) {
                add_bytes(text, change->runs[run].bytes);
            } else {
                add_count(text, change->runs[run].count);
            }
        }
        end_row(text, change->name);
    }
    close_table(text, count, MOST_ROWS);
}

static void add_side(const cw_report *report, cwi_text *text, const char *letter)
{
    cwi_text_add(text, letter);
    add_name(text, report->name);
    cwi_text_print(text, ": %s%s\n", cwi_time_units(report->timeline.length).text,
                   report->timeline.simulated ? ", simulated" : "");
    for (size_t i = 0; i < report->findings.list.count && report->findings.list.items[i].is_alarm;
         i++) {
        cwi_text_add(text, "! ");
        add_name(text, report->findings.list.items[i].fact);
        cwi_text_add(text, "\n");
    }
}

/* The tables come in the order of their greatest changes. */
static void add_comparison(const cw_report *report, const cwi_baseline *against, cwi_text *text)
{
    uint64_t own = report->timeline.length;
    uint64_t other = against->report->timeline.length;
    add_side(report, text, "A is ");
    add_side(against->report, text, "B is ");
    cwi_text_print(text, "A took %u%% of the time of B: %s\n", cwi_percent(own, other),
                   difference(own, other).text);
    bool is_shown[CWI_CHANGE_KINDS] = {false};
    for (size_t i = 0; i < against->comparison.changes.count; i++) {
        cwi_change_kind kind = against->comparison.changes.items[i].kind;
        if (!is_shown[kind]) {
            is_shown[kind] = true;
            add_changes(&against->comparison, text, kind);
        }
    }
}

void cwi_render_summary(const cw_report *report, const cwi_baseline *against, cwi_text *text)
{
    if (against) {
        add_comparison(report, against, text);
    } else {
        add_run(report, text);
    }
}
