/* Puts a trace's findings together: alarms, advice, and remarks that ask for nothing. */
#include "trace/findings/findings.h"

#include "trace/units.h"

#include <stdlib.h>

bool cwi_findings_add(cwi_findings *findings, cwi_finding finding)
{
    bool added = finding.fact && CWI_PUSH(findings->list, finding);
    if (!added) {
        free(finding.fact);
        free(finding.events.items);
    }
    return added;
}

static bool remark(cwi_findings *findings, const char *kind, size_t lead, char *fact)
{
    return cwi_findings_add(findings, (cwi_finding){.kind = kind, .fact = fact, .lead = lead});
}

static bool remark_on_kernels(const cwi_timeline *timeline, const cwi_analysis *analysis,
                              cwi_findings *findings)
{
    if (analysis->tasks.count == 0) {
        return remark(findings, "no_kernel", CWI_NO_EVENT, cwi_strdup("No kernel was launched."));
    }
    const cwi_launch_row *top = analysis->tasks.items;
    return remark(findings, "top_task", top->longest,
                  cwi_format("\"%s\" had the most time on the devices: %s in %ju launch%s.",
                             cwi_word_text(timeline, top->name), cwi_time_units(top->total).text,
                             (uintmax_t)top->launches, cwi_plural(top->launches, "es")));
}

static bool remark_on_items(const cwi_timeline *timeline, const cwi_analysis *analysis,
                            cwi_findings *findings)
{
    const cwi_item_row *items = analysis->items.items;
    size_t count = analysis->items.count;
    return count < 3 ||
           remark(findings, "slowest_item", items->event,
                  cwi_format("The slowest of the %zu items was \"%s\": %s, where the median is %s.",
                             count,
                             cwi_word_text(timeline, timeline->events.items[items->event].name),
                             cwi_time_units(items->length).text,
                             cwi_time_units(items[count / 2].length).text));
}

/* A file that takes a tenth of the run is worth naming even where it is no bottleneck. */
static bool remark_on_files(const cwi_timeline *timeline, cwi_findings *findings)
{
    const cwi_event *events = timeline->events.items;
    const cwi_event *longest = NULL;
    for (size_t i = 0; i < timeline->events.count; i++) {
        if (events[i].category == CWI_CATEGORY_FILE &&
            (!longest || cwi_event_length(&events[i]) > cwi_event_length(longest))) {
            longest = &events[i];
        }
    }
    bool is_told = !longest || cwi_event_length(longest) <= timeline->length / 10;
    for (size_t i = 0; i < findings->list.count; i++) {
        const cwi_finding *finding = &findings->list.items[i];
        is_told |= finding->advice && events[finding->lead].category == CWI_CATEGORY_FILE;
    }
    return is_told || remark(findings, "slowest_file", (size_t)(longest - events),
                             cwi_format("The slowest file was \"%s\", at %s, but other work or "
                                        "larger causes outweigh it.",
                                        cwi_word_text(timeline, longest->name),
                                        cwi_time_units(cwi_event_length(longest)).text));
}

bool cwi_draw_findings(const cwi_timeline *timeline, const cwi_analysis *analysis,
                       cwi_findings *findings)
{
    if (!cwi_find_alarms(timeline, findings) ||
        !cwi_find_bottlenecks(timeline, analysis, findings)) {
        return false;
    }
    bool is_healthy = findings->list.count == 0 && analysis->tasks.count > 0;
    return (!is_healthy ||
            remark(findings, "healthy", CWI_NO_EVENT,
                   cwi_strdup(
                       "Nothing to advise: no one cause of waiting costs a tenth of the run."))) &&
           remark_on_files(timeline, findings) && remark_on_items(timeline, analysis, findings) &&
           remark_on_kernels(timeline, analysis, findings) &&
           cwi_remark_on_chains(timeline, analysis, findings) &&
           (!timeline->simulated ||
            remark(findings, "simulated", CWI_NO_EVENT,
                   cwi_strdup("The run was simulated: all its times are predictions.")));
}

void cwi_findings_free(cwi_findings *findings)
{
    for (size_t i = 0; i < findings->list.count; i++) {
        free(findings->list.items[i].fact);
        free(findings->list.items[i].events.items);
    }
    free(findings->list.items);
}

char *cwi_finding_text(const cwi_timeline *timeline, const cwi_finding *finding)
{
    if (!finding->advice) {
        return cwi_strdup(finding->fact);
    }
    return cwi_format("%s %s Up to %s to gain, %u%% of the run.", finding->fact, finding->advice,
                      cwi_time_units(finding->saving).text,
                      cwi_percent(finding->saving, timeline->length));
}
