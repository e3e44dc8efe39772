/* Works out how long a run would have taken had some of its events been quicker.
 *
 * Each event follows its dependencies, the one before it in its queue, the submission of its run,
 * and whatever it evidently waited for besides. It then starts after the delay that it really had.
 * The order in each queue and on each thread stays as it was. */
#ifndef CWI_TRACE_FINDINGS_REPLAY_H
#define CWI_TRACE_FINDINGS_REPLAY_H

#include "trace/analysis/analysis.h"

typedef struct cwi_replay_step {
    size_t queued_behind; /* each of these three is an event, or CWI_NO_EVENT */
    size_t released_by;
    size_t prompt;   /* what ended last before `begun` */
    uint64_t begun;  /* when the program submitted it, or started on it */
    uint64_t pause;  /* of the program, between the two */
    uint64_t delay;  /* from when all that it follows had ended until its start */
    bool is_binding; /* it is on the chain of waits that ends with the run */
} cwi_replay_step;

/* What is taken off an event's times. The work may grow instead. */
typedef struct cwi_trim {
    int64_t work;
    uint64_t pause;
    uint64_t delay;
} cwi_trim;

typedef struct cwi_replay {
    const cwi_timeline *timeline;
    cwi_replay_step *steps; /* of each event */
    uint64_t *ends;
    uint64_t length; /* with nothing trimmed */
} cwi_replay;

/* The program's own spans and items enclose other work, and so are no steps themselves. */
static inline bool cwi_is_replayed(const cwi_event *event)
{
    return cwi_event_is_command(event) || event->category == CWI_CATEGORY_BUILD ||
           event->category == CWI_CATEGORY_FILE;
}

/* False if there was no memory. Free it whatever the outcome. */
bool cwi_replay_prepare(cwi_replay *replay, const cwi_timeline *timeline);
void cwi_replay_free(cwi_replay *replay);

/* How much sooner the run ends with these trims, one for each event. */
uint64_t cwi_replay_saving(cwi_replay *replay, const cwi_trim *trims);

#endif
