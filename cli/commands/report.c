/* `clweave report`: explains a trace as text, JSON or a page. */
#include "commands/commands.h"
#include "support/output.h"
#include "support/path.h"

#include <clweave/report.h>

#include <stdlib.h>

typedef struct reports {
    cw_report *own;
    cw_report *against; /* or NULL */
} reports;

static cw_status write_report(const reports *both, cw_report_format format, FILE *file)
{
    return both->against ? cw_report_write_comparison(both->own, both->against, format, file)
                         : cw_report_write(both->own, format, file);
}

static bool write_page(FILE *file, const void *contents, problem *trouble)
{
    (void)trouble;
    return write_report(contents, CW_REPORT_HTML, file) == CW_OK;
}

static bool spares_trace(const char *page, const char *trace, problem *trouble)
{
    char *written = path_resolve(page);
    char *read = path_resolve(trace);
    bool differ = strcmp(written, read) != 0;
    free(written);
    free(read);
    return differ || fail(trouble, OUTCOME_MISTAKE,
                          "-o would overwrite the trace %s; choose another path", trace);
}

static bool open_trace(const options *given, const char *path, cw_report **report, problem *trouble)
{
    *report = cw_report_open(path);
    cw_status status = cw_report_status(*report);
    if (status != CW_OK) {
        return fail_with_status(trouble, status == CW_ERROR_FILE ? CW_ERROR_INVALID : status,
                                cw_report_error(*report));
    }
    return !given->page || spares_trace(given->page, path, trouble);
}

outcome command_report(const options *given)
{
    problem trouble = {0};
    reports both = {0};
    if (open_trace(given, given->file, &both.own, &trouble) &&
        (!given->against || open_trace(given, given->against, &both.against, &trouble)) &&
        (!given->page || output_write(given->page, write_page, &both, &trouble))) {
        cw_status status =
            write_report(&both, given->wants_json ? CW_REPORT_JSON : CW_REPORT_TEXT, stdout);
        if (status != CW_OK) {
            fail_with_status(&trouble, status, cw_report_error(both.own));
        }
    }
    cw_report_release(both.own);
    cw_report_release(both.against);
    return problem_report(&trouble);
}
