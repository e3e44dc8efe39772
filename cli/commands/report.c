/* `clweave report`: explains a trace as text, JSON or a page. */
#include "commands/commands.h"
#include "support/output.h"
#include "support/path.h"

#include <clweave/report.h>

#include <stdlib.h>

static bool write_page(FILE *stream, const void *contents, problem *trouble)
{
    (void)trouble;
    return cw_report_write(*(cw_report *const *)contents, CW_REPORT_HTML, stream) == CW_OK;
}

static bool check_page(const options *given, problem *trouble)
{
    char *page = path_resolve(given->page);
    char *trace = path_resolve(given->file);
    bool differ = strcmp(page, trace) != 0;
    free(page);
    free(trace);
    return differ || fail(trouble, OUTCOME_MISTAKE,
                          "-o would overwrite the trace %s; choose another path", given->file);
}

outcome command_report(const options *given)
{
    problem trouble = {0};
    cw_report *report = cw_report_open(given->file);
    cw_status status = cw_report_status(report);
    if (status != CW_OK) {
        fail_with_status(&trouble, status == CW_ERROR_FILE ? CW_ERROR_INVALID : status,
                         cw_report_error(report));
    } else if (!given->page || (check_page(given, &trouble) &&
                                output_write(given->page, write_page, &report, &trouble))) {
        status =
            cw_report_write(report, given->wants_json ? CW_REPORT_JSON : CW_REPORT_TEXT, stdout);
        if (status != CW_OK) {
            fail_with_status(&trouble, status, cw_report_error(report));
        }
    }
    cw_report_release(report);
    return problem_report(&trouble);
}
