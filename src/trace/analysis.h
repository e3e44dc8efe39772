/* Where the time of a trace went. Times are in nanoseconds. */
#ifndef CWI_TRACE_ANALYSIS_H
#define CWI_TRACE_ANALYSIS_H

#include "trace/timeline.h"

/* Why a device had no launch running, as reports name it. */
typedef enum cwi_cause {
    CWI_CAUSE_TRANSFER,
    CWI_CAUSE_DEPENDENCY,
    CWI_CAUSE_HOST,
    CWI_CAUSE_NO_WORK,
    CWI_CAUSE_COUNT
} cwi_cause;

/* The same in the detail that findings and the page give. */
typedef enum cwi_wait {
    CWI_WAIT_UPLOAD,
    CWI_WAIT_DOWNLOAD,
    CWI_WAIT_COPY,
    CWI_WAIT_DEPENDENCY,
    CWI_WAIT_HOST_TASK,
    CWI_WAIT_ISSUE, /* nothing that it needed was running: scheduling, allocation and the driver */
    CWI_WAIT_BUILD,
    CWI_WAIT_FILE,
    CWI_WAIT_NO_WORK,
    CWI_WAIT_COUNT
} cwi_wait;

cwi_cause cwi_cause_of(cwi_wait wait);

typedef struct cwi_gap {
    uint64_t start;
    uint64_t end;
    cwi_wait wait;
} cwi_gap;

/* `busy` and the times in `idle` add up to the length of the timeline. */
typedef struct cwi_usage {
    uint64_t launches;
    uint64_t busy;
    uint64_t idle[CWI_CAUSE_COUNT];
    uint64_t waits[CWI_WAIT_COUNT];
    uint64_t bytes_in;
    uint64_t bytes_out;
    uint64_t peak_bytes;
    uint64_t evicted_bytes;
    CWI_ARRAY(cwi_gap) gaps; /* in order */
} cwi_usage;

/* The launches of one kernel, or of the library tasks of one name. */
typedef struct cwi_kernel_row {
    cwi_word name;
    uint64_t launches;
    uint64_t total;
    uint64_t least;
    uint64_t most;
    uint64_t predicted;
    uint64_t critical; /* its time on the critical path */
} cwi_kernel_row;

typedef struct cwi_traffic {
    uint64_t bytes;
    uint64_t transfers;
    uint64_t time;
} cwi_traffic;

typedef struct cwi_analysis {
    /* The chain of dependencies whose events take the longest in sum: the time that the run would
     * need with unlimited devices and no delay between events. */
    uint64_t critical_length;
    CWI_ARRAY(size_t) critical_path; /* indices of events, first to last */

    cwi_usage usage[CWI_MAX_PLACES];
    cwi_traffic links[CWI_MAX_PLACES][CWI_MAX_PLACES]; /* [from][to] */
    CWI_ARRAY(cwi_kernel_row) kernels;                 /* the most time first */
    CWI_ARRAY(char *) findings;
} cwi_analysis;

/* Fills a zeroed analysis, which is to be freed whatever the outcome. This and its two steps below
 * return false if there was no memory. */
bool cwi_analyse(const cwi_timeline *timeline, cwi_analysis *analysis);
void cwi_analysis_free(cwi_analysis *analysis);

bool cwi_explain_idle_time(const cwi_timeline *timeline, cwi_analysis *analysis);
bool cwi_draw_findings(const cwi_timeline *timeline, cwi_analysis *analysis);

#endif
