/* A report's figures as JSON, for scripts and for the page. */
#include "trace/render.h"

enum { REPORT_FORMAT = 1 };

static void add_seconds(cwi_text *text, const char *before, uint64_t nanoseconds)
{
    cwi_text_add_decimal(text, before, nanoseconds, 9);
}

/* Each item of a list has a line of its own. */
static void open_item(cwi_text *text, size_t position)
{
    cwi_text_add(text, position == 0 ? "\n  " : ",\n  ");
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
        open_item(text, place - 1);
        cwi_text_add_string(text, "{\"name\": ", cwi_word_text(timeline, site->name));
        cwi_text_add_string(text, ", \"kind\": ", cwi_word_text(timeline, site->kind));
        cwi_text_add(text, site->zero_copy ? ", \"zero_copy\": true" : ", \"zero_copy\": false");
        cwi_text_add_integer(text, ", \"launches\": ", usage->launches);
        add_seconds(text, ", \"busy_seconds\": ", usage->busy);
        add_seconds(text,
                    ",\n   \"idle_seconds\": {\"transfer\": ", usage->idle[CWI_CAUSE_TRANSFER]);
        add_seconds(text, ", \"dependency\": ", usage->idle[CWI_CAUSE_DEPENDENCY]);
        add_seconds(text, ", \"host\": ", usage->idle[CWI_CAUSE_HOST]);
        add_seconds(text, ", \"no_work\": ", usage->idle[CWI_CAUSE_NO_WORK]);
        cwi_text_add_integer(text, "},\n   \"bytes_in\": ", usage->bytes_in);
        cwi_text_add_integer(text, ", \"bytes_out\": ", usage->bytes_out);
        cwi_text_add_integer(text, ", \"peak_bytes\": ", usage->peak_bytes);
        cwi_text_add_integer(text, ", \"evicted_bytes\": ", usage->evicted_bytes);
        cwi_text_add_integer(text, ", \"budget_bytes\": ", site->budget_bytes);
        cwi_text_add(text, "}");
    }
    cwi_text_add(text, "]");
}

static void add_kernels(const cw_report *report, cwi_text *text)
{
    cwi_text_add(text, ",\n \"kernels\": [");
    for (size_t i = 0; i < report->analysis.kernels.count; i++) {
        const cwi_kernel_row *row = &report->analysis.kernels.items[i];
        open_item(text, i);
        cwi_text_add_string(text, "{\"name\": ", cwi_word_text(&report->timeline, row->name));
        cwi_text_add_integer(text, ", \"launches\": ", row->launches);
        add_seconds(text, ", \"seconds\": ", row->total);
        add_seconds(text, ", \"min_seconds\": ", row->least);
        add_seconds(text, ", \"max_seconds\": ", row->most);
        add_seconds(text, ",\n   \"predicted_seconds\": ", row->predicted);
        add_seconds(text, ", \"critical_path_seconds\": ", row->critical);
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
                open_item(text, count++);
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

void cwi_render_json(const cw_report *report, cwi_text *text)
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
    cwi_text_add(text, ",\n \"findings\": [");
    for (size_t i = 0; i < analysis->findings.count; i++) {
        open_item(text, i);
        cwi_text_add_string(text, "", analysis->findings.items[i]);
    }
    cwi_text_add(text, "]");
    add_devices(report, text);
    add_kernels(report, text);
    add_links(report, text);
    cwi_text_add(text, "}\n");
}
