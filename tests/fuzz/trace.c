/* Fuzzes the reader of traces. One is refused with a reason, or gives all three reports. */
#include "fuzz.h"

#include <clweave/report.h>

#include <jansson.h>

static void write_report(cw_report *report, cw_report_format format)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    REQUIRE(cw_report_write(report, format, stream) == CW_OK);
    fclose(stream);
    if (format == CW_REPORT_JSON) {
        json_t *figures = json_loadb(text, size, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
        REQUIRE(json_is_number(json_object_get(figures, "critical_path_seconds")));
        json_decref(figures);
    }
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    cw_report *report = cw_report_open(as_file(bytes, size));
    if (cw_report_status(report) == CW_OK) {
        write_report(report, CW_REPORT_TEXT);
        write_report(report, CW_REPORT_JSON);
        write_report(report, CW_REPORT_HTML);
    } else {
        REQUIRE(*cw_report_error(report));
    }
    cw_report_release(report);
    return 0;
}
