/* A report as text for a terminal. */
#include "trace/render.h"
#include "trace/units.h"

enum { COLUMN_WIDTH = 11, MAX_KERNEL_ROWS = 20 };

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

static void add_share(cwi_text *text, uint64_t part, uint64_t whole)
{
    add_cell(text, cwi_phrase_of("%u%%", cwi_percent(part, whole)).text);
}

/* `columns` ends in NULL. */
static void open_table(cwi_text *text, const char *title, const char *const *columns)
{
    cwi_text_add(text, cwi_phrase_of("\n%s\n", title).text);
    for (; *columns; columns++) {
        add_cell(text, *columns);
    }
    cwi_text_add(text, "\n");
}

static void end_device_row(const cwi_timeline *timeline, cwi_text *text, size_t place)
{
    cwi_text_add_integer(text, "  device ", place - 1);
    cwi_text_add(text, ": ");
    add_name(text, cwi_word_text(timeline, timeline->places[place].name));
    cwi_text_add(text, "\n");
}

static void add_devices(const cw_report *report, cwi_text *text)
{
    static const char *const times[] = {"launches", "busy",    "transfer", "dependency",
                                        "host",     "no work", NULL};
    static const char *const sizes[] = {"in", "out", "peak", "evicted", NULL};
    const cwi_timeline *timeline = &report->timeline;
    open_table(text, "Time of each device: busy, or idle and waiting for what", times);
    for (size_t place = 1; place < timeline->place_count; place++) {
        const cwi_usage *usage = &report->analysis.usage[place];
        add_count(text, usage->launches);
        add_share(text, usage->busy, timeline->length);
        for (size_t cause = 0; cause < CWI_CAUSE_COUNT; cause++) {
            add_share(text, usage->idle[cause], timeline->length);
        }
        end_device_row(timeline, text, place);
    }
    open_table(text, "Memory of each device", sizes);
    for (size_t place = 1; place < timeline->place_count; place++) {
        const cwi_usage *usage = &report->analysis.usage[place];
        add_cell(text, cwi_byte_units(usage->bytes_in).text);
        add_cell(text, cwi_byte_units(usage->bytes_out).text);
        add_cell(text, cwi_byte_units(usage->peak_bytes).text);
        add_cell(text, cwi_byte_units(usage->evicted_bytes).text);
        end_device_row(timeline, text, place);
    }
}

static void add_kernels(const cw_report *report, cwi_text *text)
{
    static const char *const columns[] = {"launches",  "total",    "mean", "longest",
                                          "predicted", "critical", NULL};
    size_t count = report->analysis.kernels.count;
    for (size_t i = 0; i < count && i < MAX_KERNEL_ROWS; i++) {
        const cwi_kernel_row *row = &report->analysis.kernels.items[i];
        if (i == 0) {
            open_table(text, "Kernels", columns);
        }
        add_count(text, row->launches);
        add_cell(text, cwi_time_units(row->total).text);
        add_cell(text, cwi_time_units(row->total / row->launches).text);
        add_cell(text, cwi_time_units(row->most).text);
        add_cell(text, cwi_time_units(row->predicted / row->launches).text);
        add_cell(text, cwi_time_units(row->critical).text);
        cwi_text_add(text, "  ");
        add_name(text, cwi_word_text(&report->timeline, row->name));
        cwi_text_add(text, "\n");
    }
    if (count > MAX_KERNEL_ROWS) {
        cwi_text_add_integer(text, "  and ", count - MAX_KERNEL_ROWS);
        cwi_text_add(text, " more, which the JSON and the page list\n");
    }
}

static cwi_phrase place_name(size_t place)
{
    return place == 0 ? cwi_phrase_of("host") : cwi_phrase_of("device %zu", place - 1);
}

static void add_links(const cw_report *report, cwi_text *text)
{
    static const char *const columns[] = {"count", "bytes", "time", NULL};
    size_t rows = 0;
    for (size_t from = 0; from < report->timeline.place_count; from++) {
        for (size_t to = 0; to < report->timeline.place_count; to++) {
            const cwi_traffic *link = &report->analysis.links[from][to];
            if (link->transfers == 0) {
                continue;
            }
            if (rows++ == 0) {
                open_table(text, "Transfers", columns);
            }
            add_count(text, link->transfers);
            add_cell(text, cwi_byte_units(link->bytes).text);
            add_cell(text, cwi_time_units(link->time).text);
            cwi_text_add(
                text,
                cwi_phrase_of("  %s to %s\n", place_name(from).text, place_name(to).text).text);
        }
    }
}

void cwi_render_summary(const cw_report *report, cwi_text *text)
{
    const cwi_analysis *analysis = &report->analysis;
    add_name(text, report->name);
    cwi_text_add(text, cwi_phrase_of(": %s, with a critical path of %s\n\n",
                                     cwi_time_units(report->timeline.length).text,
                                     cwi_time_units(analysis->critical_length).text)
                           .text);
    for (size_t i = 0; i < analysis->findings.count; i++) {
        cwi_text_add(text, "- ");
        add_name(text, analysis->findings.items[i]);
        cwi_text_add(text, "\n");
    }
    add_devices(report, text);
    add_kernels(report, text);
    add_links(report, text);
}
