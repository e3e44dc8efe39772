/* Finds what kept a run or its trace from being whole, which a report says before all else. */
#include "trace/findings/findings.h"
#include "trace/units.h"

#include <stdlib.h>

static bool raise_alarm(cwi_findings *findings, cwi_outcome outcome, cwi_finding alarm)
{
    findings->outcome = CWI_MAX(findings->outcome, outcome);
    alarm.kind = cwi_outcome_name(outcome);
    alarm.is_alarm = true;
    alarm.lead = alarm.events.count > 0 ? alarm.events.items[0] : CWI_NO_EVENT;
    return cwi_findings_add(findings, alarm);
}

/* Gathers the items with this outcome; for CWI_OUTCOME_DONE, the commands that failed. */
static bool gather(const cwi_timeline *timeline, cwi_outcome outcome, cwi_finding *alarm)
{
    bool enough = true;
    for (size_t i = 0; enough && i < timeline->events.count; i++) {
        const cwi_event *event = &timeline->events.items[i];
        bool is_wanted = event->category == CWI_CATEGORY_ITEM
                             ? outcome != CWI_OUTCOME_DONE &&
                                   timeline->items.items[event->item - 1].outcome == outcome
                             : outcome == CWI_OUTCOME_DONE && event->failure;
        enough = !is_wanted || CWI_PUSH(alarm->events, i);
    }
    return enough;
}

static const cwi_event *first_of(const cwi_timeline *timeline, const cwi_finding *alarm)
{
    return alarm->events.count > 0 ? &timeline->events.items[alarm->events.items[0]] : NULL;
}

/* The first of the work as a whole, or else of a run; or NULL. A run is cancelled as a matter of
 * course when its item ends early. */
static const cwi_mishap *find_mishap(const cwi_timeline *timeline, bool failed)
{
    const cwi_mishap *found = NULL;
    for (size_t i = 0; i < timeline->mishaps.count; i++) {
        const cwi_mishap *mishap = &timeline->mishaps.items[i];
        bool is_of_item =
            mishap->item && timeline->items.items[mishap->item - 1].outcome != CWI_OUTCOME_DONE;
        if ((mishap->failure != 0) == failed && !is_of_item &&
            (!found || (found->run && !mishap->run))) {
            found = mishap;
        }
    }
    return found;
}

static bool find_failed_items(const cwi_timeline *timeline, cwi_findings *findings)
{
    cwi_finding alarm = {0};
    bool enough = gather(timeline, CWI_OUTCOME_FAILED, &alarm);
    const cwi_event *first = first_of(timeline, &alarm);
    if (!first) {
        return enough;
    }
    alarm.fact = cwi_format(
        "%zu of %zu item%s failed%s \"%s\": %s", alarm.events.count, timeline->items.count,
        cwi_plural(timeline->items.count, "s"), alarm.events.count == 1 ? "," : ", first",
        cwi_word_text(timeline, first->name), cwi_word_text(timeline, first->failure));
    return raise_alarm(findings, CWI_OUTCOME_FAILED, alarm) && enough;
}

/* One failure is recorded for its command, its run, and its item or the whole. It is told once. */
static bool find_failure(const cwi_timeline *timeline, cwi_findings *findings)
{
    const cwi_mishap *mishap = find_mishap(timeline, true);
    if (!mishap && findings->outcome == CWI_OUTCOME_FAILED) {
        return true;
    }
    cwi_finding alarm = {0};
    bool enough = gather(timeline, CWI_OUTCOME_DONE, &alarm);
    const cwi_event *first = first_of(timeline, &alarm);
    if (mishap) {
        cwi_phrase subject = mishap->run ? cwi_phrase_of("Run %ju", (uintmax_t)mishap->run)
                                         : cwi_phrase_of("The work");
        alarm.fact = cwi_format("%s failed after %s: %s", subject.text,
                                cwi_time_units(CWI_MIN(mishap->time, timeline->length)).text,
                                cwi_word_text(timeline, mishap->failure));
    } else if (first) {
        alarm.fact =
            cwi_format("\"%s\" failed after %s: %s", cwi_word_text(timeline, first->name),
                       cwi_time_units(first->end).text, cwi_word_text(timeline, first->failure));
    } else {
        return enough;
    }
    return raise_alarm(findings, CWI_OUTCOME_FAILED, alarm) && enough;
}

static cwi_phrase under_way(size_t items)
{
    return items ? cwi_phrase_of(", with %zu item%s under way", items, cwi_plural(items, "s"))
                 : (cwi_phrase){""};
}

static bool find_interruption(const cwi_timeline *timeline, cwi_findings *findings)
{
    const cwi_mishap *mishap = find_mishap(timeline, false);
    cwi_finding alarm = {0};
    bool enough = gather(timeline, CWI_OUTCOME_INTERRUPTED, &alarm);
    const cwi_event *first = first_of(timeline, &alarm);
    if (first || (mishap && !mishap->run)) {
        uint64_t time = CWI_MIN(first ? first->end : mishap->time, timeline->length);
        alarm.fact = cwi_format("The work was interrupted after %s%s.", cwi_time_units(time).text,
                                under_way(alarm.events.count).text);
    } else if (mishap && findings->outcome != CWI_OUTCOME_FAILED) {
        alarm.fact = cwi_format("Run %ju was cancelled.", (uintmax_t)mishap->run);
    } else {
        return enough;
    }
    return raise_alarm(findings, CWI_OUTCOME_INTERRUPTED, alarm) && enough;
}

static bool find_cut(const cwi_timeline *timeline, cwi_findings *findings)
{
    if (timeline->complete) {
        return true;
    }
    cwi_finding alarm = {0};
    bool enough = gather(timeline, CWI_OUTCOME_UNFINISHED, &alarm);
    alarm.fact =
        cwi_format("The trace was cut short%s: this is the run up to its last whole event.",
                   under_way(alarm.events.count).text);
    return raise_alarm(findings, CWI_OUTCOME_UNFINISHED, alarm) && enough;
}

bool cwi_find_alarms(const cwi_timeline *timeline, cwi_findings *findings)
{
    return find_failed_items(timeline, findings) && find_failure(timeline, findings) &&
           find_interruption(timeline, findings) && find_cut(timeline, findings);
}
