/* Tells a trace what a program is working on, and explains from one where the time went.
 *
 * Errors and NULL are as in clweave.h: the handle holds the error of opening, and every write
 * passes it on, so one check at the end is enough. A report needs no runtime and no OpenCL device.
 * Only one thread at a time may use a given report. */
#ifndef CLWEAVE_REPORT_H
#define CLWEAVE_REPORT_H

#include <clweave/clweave.h>

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Items and failures. These may be called on any thread, and do nothing without a trace. ----
 */

/* Begins one item of a batch, such as a file. The spans that the calling thread adds and the runs
 * that it submits belong to the item until it ends, or the thread begins another. */
CW_API void cw_trace_begin_item(cw_runtime *runtime, const char *name);

/* Ends the calling thread's item: done for CW_OK, interrupted for CW_CANCELLED, and else failed for
 * the reason in `message`, which may be NULL. */
CW_API void cw_trace_end_item(cw_runtime *runtime, cw_status status, const char *message);

/* The same for the work as a whole. A run that fails or is cancelled is recorded without this. */
CW_API void cw_trace_outcome(cw_runtime *runtime, cw_status status, const char *message);

/* ---- Reports ---- */

typedef struct cw_report cw_report;

typedef enum cw_report_format {
    CW_REPORT_TEXT = 1, /* a summary for a terminal, in UTF-8 */
    CW_REPORT_JSON,     /* the same figures for scripts */
    CW_REPORT_HTML      /* one page with a timeline, which needs no other file and no network */
} cw_report_format;

/* Reads and analyses the trace at `path`; blocks meanwhile. A trace that was cut short opens with
 * the events that it has. The status is CW_ERROR_FILE if the file cannot be read, and
 * CW_ERROR_INVALID if it is damaged, is not a trace of this library, or has a newer format. */
CW_API cw_report *cw_report_open(const char *path);
CW_API void cw_report_release(cw_report *report);

/* Whether the trace could be opened. */
CW_API cw_status cw_report_status(const cw_report *report);

/* Why the trace could not be opened, starting with its path; or else why the last write failed.
 * Valid until the next call on the report. */
CW_API const char *cw_report_error(const cw_report *report);

/* Writes the report to `file` and flushes it; blocks meanwhile. CW_ERROR_FILE if the file
 * refused it. Nothing is written for a trace that could not be opened. */
CW_API cw_status cw_report_write(cw_report *report, cw_report_format format, FILE *file);

/* The same, with what differs from the run of `against`: the greatest change first. If that could
 * not be opened, its error is the write's. */
CW_API cw_status cw_report_write_comparison(cw_report *report, const cw_report *against,
                                            cw_report_format format, FILE *file);

#ifdef __cplusplus
}
#endif

#endif
