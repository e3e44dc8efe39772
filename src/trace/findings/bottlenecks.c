/* Tries each suspect in a replay, and ranks those that matter by the time that they cost. */
#include "trace/findings/suspects.h"

#include <stdlib.h>

enum {
    MOST_ADVICE = 4,
    /* A saving matters from a tenth of the time that is left once the driver's caches are warm, but
     * not below a fiftieth of the whole run, or a millisecond. */
    WARM_FRACTION = 10,
    WHOLE_FRACTION = 50,
    LEAST_SAVING = 1000000
};

static void trim_blamed(cwi_inquiry *inquiry, cwi_suspect suspect)
{
    for (size_t i = 0; i < inquiry->timeline->events.count; i++) {
        const cwi_blame *blame = &inquiry->blames[i];
        const cwi_replay_step *step = &inquiry->replay.steps[i];

        inquiry->trims[i] = (cwi_trim){
            .work = blame->work == suspect ? (int64_t)blame->excess : 0,
            .pause = suspect == CWI_SUSPECT_PROGRAM ? step->pause : 0,
            .delay = blame->delay == suspect ? step->delay : 0,
        };
    }
}

static uint64_t gain_of(const cwi_trim *trim)
{
    return (uint64_t)CWI_MAX(trim->work, 0) + trim->pause + trim->delay;
}

static cwi_word subject_of(const cwi_event *event)
{
    return event->category > CWI_CATEGORY_HOST && event->data ? event->data : event->name;
}

/* A pause delays all the commands of a run, but it is the first that waited for it. */
static bool is_affected(const cwi_inquiry *inquiry, size_t position)
{
    const cwi_event *event = &inquiry->timeline->events.items[position];
    const cwi_trim *trim = &inquiry->trims[position];
    const cwi_replay_step *step = &inquiry->replay.steps[position];
    bool waited = event->start - step->delay <= step->begun;
    return trim->work > 0 || trim->delay > 0 || (trim->pause > 0 && waited);
}

/* The lead is the worst event of the task, data or file that cost the most. Those that the end of
 * the run waited for go before all others. */
static bool gather_events(const cwi_inquiry *inquiry, cwi_finding *finding)
{
    const cwi_event *events = inquiry->timeline->events.items;
    const cwi_replay_step *steps = inquiry->replay.steps;
    uint64_t *costs = cwi_alloc(inquiry->timeline->words.count, sizeof *costs);
    bool enough = costs != NULL;
    for (size_t i = 0; enough && i < inquiry->timeline->events.count; i++) {
        if (is_affected(inquiry, i)) {
            enough = CWI_PUSH(finding->events, i);
            costs[subject_of(&events[i])] += steps[i].is_binding ? gain_of(&inquiry->trims[i]) : 0;
        }
    }
    uint64_t best[2] = {0};
    for (size_t i = 0; enough && i < finding->events.count; i++) {
        size_t event = finding->events.items[i];
        uint64_t cost = steps[event].is_binding ? costs[subject_of(&events[event])] : 0;
        uint64_t gain = gain_of(&inquiry->trims[event]);
        if (cost > best[0] || (cost == best[0] && gain > best[1])) {
            best[0] = cost;
            best[1] = gain;
            finding->lead = event;
        }
    }
    free(costs);
    return enough;
}

static bool trim(cwi_inquiry *inquiry, cwi_suspect suspect)
{
    trim_blamed(inquiry, suspect);
    if (suspect == CWI_SUSPECT_UNEVEN_PARTS) {
        cwi_trim_uneven_parts(inquiry);
    }
    return suspect != CWI_SUSPECT_UNSPLIT || cwi_trim_unsplit(inquiry);
}

static bool advise(cwi_inquiry *inquiry, cwi_suspect suspect, uint64_t saving,
                   cwi_findings *findings)
{
    cwi_finding finding = {.saving = saving, .lead = CWI_NO_EVENT};
    bool enough = trim(inquiry, suspect) && gather_events(inquiry, &finding);
    if (enough && finding.lead == CWI_NO_EVENT) {
        return true;
    }
    if (enough) {
        cwi_put_into_words(inquiry, suspect, &finding);
    }
    return cwi_findings_add(findings, finding);
}

/* No replay saves more than was trimmed from the chain that the run's end waited for. */
static bool may_matter(const cwi_inquiry *inquiry)
{
    uint64_t gain = 0;
    for (size_t i = 0; i < inquiry->timeline->events.count && gain < LEAST_SAVING; i++) {
        gain += inquiry->replay.steps[i].is_binding ? gain_of(&inquiry->trims[i]) : 0;
    }
    return gain >= LEAST_SAVING;
}

static bool try_suspects(cwi_inquiry *inquiry, cwi_findings *findings)
{
    uint64_t savings[CWI_SUSPECT_COUNT];
    for (cwi_suspect suspect = 0; suspect < CWI_SUSPECT_COUNT; suspect++) {
        if (!trim(inquiry, suspect)) {
            return false;
        }
        savings[suspect] =
            may_matter(inquiry) ? cwi_replay_saving(&inquiry->replay, inquiry->trims) : 0;
    }
    uint64_t length = inquiry->timeline->length;
    uint64_t cold = savings[CWI_SUSPECT_BUILDS] + savings[CWI_SUSPECT_FIRST_LAUNCHES];
    uint64_t least =
        CWI_MAX((length - CWI_MIN(cold, length)) / WARM_FRACTION, length / WHOLE_FRACTION);
    bool enough = true;
    for (size_t count = 0; enough && count < MOST_ADVICE; count++) {
        cwi_suspect worst = 0;
        for (cwi_suspect suspect = 1; suspect < CWI_SUSPECT_COUNT; suspect++) {
            worst = savings[suspect] > savings[worst] ? suspect : worst;
        }
        if (savings[worst] >= CWI_MAX(least, LEAST_SAVING)) {
            enough = advise(inquiry, worst, savings[worst], findings);
        }
        savings[worst] = 0;
    }
    return enough;
}

bool cwi_find_bottlenecks(const cwi_timeline *timeline, const cwi_analysis *analysis,
                          cwi_findings *findings)
{
    cwi_inquiry inquiry = {.timeline = timeline, .analysis = analysis};
    inquiry.blames = cwi_alloc(timeline->events.count, sizeof *inquiry.blames);
    inquiry.trims = cwi_alloc(timeline->events.count, sizeof *inquiry.trims);
    bool enough = inquiry.blames && inquiry.trims &&
                  cwi_replay_prepare(&inquiry.replay, timeline) && cwi_assign_blame(&inquiry) &&
                  try_suspects(&inquiry, findings);
    cwi_replay_free(&inquiry.replay);
    free(inquiry.blames);
    free(inquiry.trims);
    return enough;
}
