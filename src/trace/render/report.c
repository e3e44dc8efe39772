/* The public entry points of reports. */
#include "trace/render/render.h"

#include <errno.h>
#include <stdlib.h>

#define MAX_TRACE_BYTES ((size_t)UINT32_MAX)

enum { READ_BYTES = 1 << 20 };

static cw_report *create(const char *name)
{
    cw_report *report = cwi_alloc(1, sizeof *report);
    if (report && !(report->name = cwi_strdup(name))) {
        cwi_fail_memory(&report->error);
    }
    return report;
}

static void load(cw_report *report, const char *bytes, size_t size)
{
    if (report->error.status == CW_OK &&
        cwi_timeline_read(&report->timeline, report->name, bytes, size, &report->error) == CW_OK &&
        !(cwi_analyse(&report->timeline, &report->analysis) &&
          cwi_draw_findings(&report->timeline, &report->analysis, &report->findings))) {
        cwi_fail_memory(&report->error);
    }
}

cw_report *cwi_report_parse(const char *name, const char *bytes, size_t size)
{
    cw_report *report = create(name);
    if (report) {
        load(report, bytes, size);
    }
    return report;
}

/* Pipes have no size, so the file is read until it ends. */
static void read_file(const char *path, cwi_text *contents, cwi_error *error)
{
    FILE *file = fopen(path, "re");
    while (file && !feof(file) && !ferror(file) && error->status == CW_OK) {
        if (contents->bytes.count > MAX_TRACE_BYTES - READ_BYTES) {
            cwi_fail(
                error, CW_ERROR_INVALID,
                "%s: a report takes traces below 4 GiB; the first part of one, as `head -c 1G` "
                "gives it, opens too",
                path);
        } else if (CWI_RESERVE(contents->bytes, READ_BYTES)) {
            char *end = contents->bytes.items + contents->bytes.count;
            contents->bytes.count += fread(end, 1, READ_BYTES, file);
        } else {
            cwi_fail_memory(error);
        }
    }
    if (!file || ferror(file)) {
        cwi_fail(error, CW_ERROR_FILE, "%s: cannot read the trace: %s", path, strerror(errno));
    }
    if (file) {
        (void)fclose(file);
    }
}

cw_report *cw_report_open(const char *path)
{
    cw_report *report = create(path ? path : "");
    if (!report) {
        return NULL;
    }
    if (!path) {
        cwi_fail(&report->error, CW_ERROR_INVALID, "a report needs the path of a trace");
        return report;
    }
    cwi_text contents = {0};
    read_file(path, &contents, &report->error);
    load(report, contents.bytes.items, contents.bytes.count);
    cwi_text_free(&contents);
    return report;
}

void cw_report_release(cw_report *report)
{
    if (!report) {
        return;
    }
    cwi_findings_free(&report->findings);
    cwi_analysis_free(&report->analysis);
    cwi_timeline_free(&report->timeline);
    cwi_error_clear(&report->error);
    cwi_error_clear(&report->write_error);
    free(report->name);
    free(report);
}

cw_status cw_report_status(const cw_report *report)
{
    return report ? report->error.status : CW_ERROR_NO_MEMORY;
}

const char *cw_report_error(const cw_report *report)
{
    if (!report) {
        return cw_status_text(CW_ERROR_NO_MEMORY);
    }
    return cwi_error_text(report->error.status != CW_OK ? &report->error : &report->write_error);
}

static cw_status write_report(cw_report *report, const cwi_baseline *against,
                              cw_report_format format, FILE *file)
{
    cwi_error *error = &report->write_error;
    if (!file || format < CW_REPORT_TEXT || format > CW_REPORT_HTML) {
        return cwi_fail(error, CW_ERROR_INVALID,
                        "writing a report takes a FILE, and CW_REPORT_TEXT, _JSON or _HTML");
    }

    cwi_text text = {0};
    if (format == CW_REPORT_TEXT) {
        cwi_render_summary(report, against, &text);
    } else if (format == CW_REPORT_JSON) {
        cwi_render_json(report, against, &text);
    } else {
        cwi_render_page(report, against, &text);
    }
    int failure = cwi_text_flush(&text, file);
    if (text.failed) {
        cwi_fail_memory(error);
    } else if (failure != 0) {
        cwi_fail(error, CW_ERROR_FILE, "cannot write the report: %s", strerror(failure));
    }
    cwi_text_free(&text);
    return error->status;
}

cw_status cw_report_write(cw_report *report, cw_report_format format, FILE *file)
{
    if (cw_report_status(report) != CW_OK) {
        return cw_report_status(report);
    }
    cwi_error_clear(&report->write_error);
    return write_report(report, NULL, format, file);
}

cw_status cw_report_write_comparison(cw_report *report, const cw_report *against,
                                     cw_report_format format, FILE *file)
{
    if (cw_report_status(report) != CW_OK) {
        return cw_report_status(report);
    }
    cwi_error *error = &report->write_error;
    cwi_error_clear(error);
    if (cw_report_status(against) != CW_OK) {
        return cwi_fail(error, cw_report_status(against), "%s", cw_report_error(against));
    }
    cwi_baseline baseline = {.report = against};
    if (cwi_compare_runs((const cwi_timeline *[]){&report->timeline, &against->timeline},
                         (const cwi_analysis *[]){&report->analysis, &against->analysis},
                         &baseline.comparison)) {
        write_report(report, &baseline, format, file);
    } else {
        cwi_fail_memory(error);
    }
    cwi_comparison_free(&baseline.comparison);
    return error->status;
}
