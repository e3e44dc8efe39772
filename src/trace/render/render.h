/* The three forms of a report. Each adds to `text`, and reports a lack of memory there. */
#ifndef CWI_TRACE_RENDER_RENDER_H
#define CWI_TRACE_RENDER_RENDER_H

#include "trace/analysis/compare.h"
#include "trace/findings/findings.h"
#include "trace/text.h"

#include <clweave/report.h>

struct cw_report {
    cwi_error error;       /* of opening */
    cwi_error write_error; /* of the last write */
    char *name;            /* of the file */
    cwi_timeline timeline;
    cwi_analysis analysis;
    cwi_findings findings;
};

/* The run that a report is compared with. */
typedef struct cwi_baseline {
    const cw_report *report;
    cwi_comparison comparison;
} cwi_baseline;

/* cw_report_open for a trace in memory. */
cw_report *cwi_report_parse(const char *name, const char *bytes, size_t size);

/* `against` may be NULL. */
void cwi_render_summary(const cw_report *report, const cwi_baseline *against, cwi_text *text);
void cwi_render_json(const cw_report *report, const cwi_baseline *against, cwi_text *text);
void cwi_render_page(const cw_report *report, const cwi_baseline *against, cwi_text *text);

typedef enum cwi_listing { CWI_LIST_KERNELS, CWI_LIST_TASKS, CWI_LIST_FUSIONS } cwi_listing;

/* Adds a further member to a JSON object. */
void cwi_render_launch_rows(const cw_report *report, cwi_text *text, const char *key,
                            const cwi_launch_rows *rows, cwi_listing listing);

#endif
