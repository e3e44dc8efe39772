/* Says in a few plain sentences what mattered most in a trace, and what to do about it. */
#ifndef CWI_TRACE_FINDINGS_FINDINGS_H
#define CWI_TRACE_FINDINGS_FINDINGS_H

#include "trace/analysis/analysis.h"

typedef struct cwi_finding {
    const char *kind; /* its key in JSON, such as "failed" or "slow_file" */
    char *fact;
    const char *advice;       /* or NULL */
    uint64_t saving;          /* what following the advice would take off the run at most */
    bool is_alarm;            /* the run or its trace is not whole */
    size_t lead;              /* the event to look at first, or CWI_NO_EVENT */
    CWI_ARRAY(size_t) events; /* that it is about, in order */
} cwi_finding;

typedef struct cwi_findings {
    cwi_outcome outcome;
    CWI_ARRAY(cwi_finding) list; /* alarms, then advice by its saving, then remarks */
} cwi_findings;

/* Fills zeroed findings, which are to be freed whatever the outcome. False if there was no memory.
 */
bool cwi_draw_findings(const cwi_timeline *timeline, const cwi_analysis *analysis,
                       cwi_findings *findings);
void cwi_findings_free(cwi_findings *findings);

/* The fact, the advice and the saving as one new string, or NULL. */
char *cwi_finding_text(const cwi_timeline *timeline, const cwi_finding *finding);

/* The rest is for this folder. */

/* Takes over what the finding holds, also on failure, which a NULL fact is too. */
bool cwi_findings_add(cwi_findings *findings, cwi_finding finding);

bool cwi_find_alarms(const cwi_timeline *timeline, cwi_findings *findings);
bool cwi_find_bottlenecks(const cwi_timeline *timeline, const cwi_analysis *analysis,
                          cwi_findings *findings);

/* A sentence on why a row's launches were or were not fused, after a space; and what would help. */
typedef struct cwi_fusion_words {
    cwi_phrase fact;
    const char *advice;
} cwi_fusion_words;

cwi_fusion_words cwi_words_for_short_launches(const cwi_timeline *timeline,
                                              const cwi_launch_row *row);
bool cwi_remark_on_chains(const cwi_timeline *timeline, const cwi_analysis *analysis,
                          cwi_findings *findings);

static inline const char *cwi_plural(uint64_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}

#endif
