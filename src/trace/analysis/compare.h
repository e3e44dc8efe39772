/* What differs between two runs. */
#ifndef CWI_TRACE_ANALYSIS_COMPARE_H
#define CWI_TRACE_ANALYSIS_COMPARE_H

#include "trace/analysis/analysis.h"

typedef enum cwi_change_kind {
    CWI_CHANGE_KERNEL,
    CWI_CHANGE_TRANSFER,
    CWI_CHANGE_STAGE,
    CWI_CHANGE_WAIT, /* as the mean over the devices */
    CWI_CHANGE_KINDS
} cwi_change_kind;

typedef struct cwi_figures {
    uint64_t time;
    uint64_t count;
    uint64_t bytes;
} cwi_figures;

/* What a run lacks is zero there. */
typedef struct cwi_change {
    cwi_change_kind kind;
    char *name;
    cwi_figures runs[2];
} cwi_change;

typedef struct cwi_comparison {
    CWI_ARRAY(cwi_change) changes; /* the greatest difference in time first */
} cwi_comparison;

/* Fills a zeroed comparison, which is to be freed whatever the outcome. False if there was no
 * memory. */
bool cwi_compare_runs(const cwi_timeline *const timelines[2], const cwi_analysis *const analyses[2],
                      cwi_comparison *comparison);
void cwi_comparison_free(cwi_comparison *comparison);

#endif
