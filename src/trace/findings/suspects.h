/* The causes that may hold a run up. Each says what would be quicker without it, a replay says what
 * that would save, and the ones that matter are put into words. */
#ifndef CWI_TRACE_FINDINGS_SUSPECTS_H
#define CWI_TRACE_FINDINGS_SUSPECTS_H

#include "trace/findings/findings.h"
#include "trace/findings/replay.h"

typedef enum cwi_suspect {
    CWI_SUSPECT_SLOW_FILE,
    CWI_SUSPECT_FILES,
    CWI_SUSPECT_BUILDS,
    CWI_SUSPECT_FIRST_LAUNCHES,
    CWI_SUSPECT_STALLS,
    CWI_SUSPECT_SHORT_LAUNCHES,
    CWI_SUSPECT_HOST_TASKS,
    CWI_SUSPECT_PROGRAM,
    CWI_SUSPECT_ALLOCATIONS,
    CWI_SUSPECT_TRANSFERS,
    CWI_SUSPECT_EVICTION,
    CWI_SUSPECT_EXCHANGE,
    CWI_SUSPECT_COPIES,
    CWI_SUSPECT_SLOW_LAUNCHES,
    CWI_SUSPECT_UNEVEN_PARTS,
    CWI_SUSPECT_UNSPLIT,
    CWI_SUSPECT_COUNT /* also for what has no suspect */
} cwi_suspect;

/* In nanoseconds: a delay this long is a stall, and no longer what any command costs. */
enum { CWI_STALL_TIME = 1000000 };

typedef struct cwi_blame {
    cwi_suspect work;
    cwi_suspect delay;
    uint64_t excess; /* how much of the work its suspect accounts for */
    uint64_t usual;  /* the length of others like it, if it took far longer; else 0 */
} cwi_blame;

typedef struct cwi_inquiry {
    const cwi_timeline *timeline;
    const cwi_analysis *analysis;
    cwi_replay replay;
    cwi_blame *blames; /* of each event */
    cwi_trim *trims;   /* for the suspect in hand */
} cwi_inquiry;

/* These return false if there was no memory. */

/* blame.c: fills `blames`. */
bool cwi_assign_blame(cwi_inquiry *inquiry);

/* parts.c: fill the zeroed `trims`. */
void cwi_trim_uneven_parts(cwi_inquiry *inquiry);
bool cwi_trim_unsplit(cwi_inquiry *inquiry);

/* wording.c: gives a finding with its events and lead the kind, the fact and the advice. */
void cwi_put_into_words(const cwi_inquiry *inquiry, cwi_suspect suspect, cwi_finding *finding);

#endif
