/* What the findings say of launches that were not fused: why, and the way out. */
#include "trace/findings/findings.h"

#include <stdlib.h>

/* NULL where the user can do nothing about it. Only the first hindrance is known, so none of these
 * promises that there is no other. */
static const char *remedy_for(cwi_unfused reason)
{
    static const char *const remedies[CWI_UNFUSED_COUNT] = {
        [CWI_UNFUSED_OFF] = "Without --no-fuse, CLWEAVE_FUSE=0 and --check, launches whose "
                            "work-items keep to their own elements are fused.",
        [CWI_UNFUSED_UNREAD] = "Fusion needs Clang, and no --no-infer; `clweave plan` or "
                               "cw_graph_explain says why a source is not read.",
        [CWI_UNFUSED_ALONE] = "Launches can be fused where they follow each other in one graph, "
                              "with no fill, copy, host task or wait between them.",
        [CWI_UNFUSED_KERNEL] = "`clweave plan` or cw_graph_explain names what to take out of the "
                               "kernel, such as printf or an image.",
        [CWI_UNFUSED_RANGE] = "Launches that are to be fused need one range and offset; a kernel "
                              "can check its own bounds.",
        [CWI_UNFUSED_LOCAL] = "Give them one work-group size.",
        [CWI_UNFUSED_SETTINGS] = "Give them the same devices, priority and `split`.",
        [CWI_UNFUSED_EDGE] = "Leave out explicit edges where the data already gives the order.",
        [CWI_UNFUSED_RECORD] = "Pass the struct's fields as arguments of their own.",
        [CWI_UNFUSED_OPTIONS] = "Put the kernels into one program.",
        [CWI_UNFUSED_FAILED] = "CLWEAVE_LOG=1 shows the compiler's message; until that is mended, "
                               "merge the kernels by hand.",
        [CWI_UNFUSED_UNFIT] = "Raise --memory-limit if it is set.",
    };
    return remedies[reason];
}

static cwi_unfused commonest_reason(const cwi_launch_row *row)
{
    cwi_unfused commonest = CWI_UNFUSED_UNKNOWN;
    for (cwi_unfused reason = 0; reason < CWI_UNFUSED_COUNT; reason++) {
        commonest = row->unfused[reason] > row->unfused[commonest] ? reason : commonest;
    }
    return commonest;
}

cwi_fusion_words cwi_words_for_short_launches(const cwi_timeline *timeline,
                                              const cwi_launch_row *row)
{
    static const char fewer[] = "Fewer, longer launches spend less on that.";
    cwi_unfused reason = commonest_reason(row);
    if (row->fused_tasks) {
        return (cwi_fusion_words){
            cwi_phrase_of(" Each is %zu tasks, fused.", cwi_members_of(timeline, row).count),
            "More work-items in each would spend less on that."};
    }
    if (reason == CWI_UNFUSED_UNKNOWN) {
        return (cwi_fusion_words){{""}, fewer};
    }
    if (timeline->simulated) {
        return (cwi_fusion_words){{" A simulation fuses none, where a real run may."}, fewer};
    }
    const char *advice = remedy_for(reason);
    if (reason == CWI_UNFUSED_UNPAID || reason == CWI_UNFUSED_BUILDING) {
        advice = "A longer run fuses them by itself; one this short needs fewer, longer launches.";
    }
    return (cwi_fusion_words){cwi_phrase_of(" It was not fused: %s.", cwi_unfused_label(reason)),
                              advice ? advice : "More work in each launch would outweigh that."};
}

/* ---- Chains that pass their data through memory ---- */

/* The launches of one row that read what the task before them wrote. */
typedef struct chain {
    const cwi_event *writer;
    const cwi_event *reader;
    cwi_word data;
    uint64_t time;
} chain;

static cwi_word find_flow(const cwi_timeline *timeline, const cwi_event *from, const cwi_event *to)
{
    for (const cwi_word *written = timeline->lists.items + from->writes; *written; written++) {
        for (const cwi_word *read = timeline->lists.items + to->reads; *read; read++) {
            if (*read == *written) {
                return *read;
            }
        }
    }
    return 0;
}

/* Launches of different ranges, or with other tasks between them, are no chain of this kind. */
static bool may_be_chain(const cwi_timeline *timeline, const cwi_event *from, const cwi_event *to)
{
    size_t tasks = CWI_MAX(cwi_list_length(timeline, from->fused_tasks), 1);
    return from->run == to->run && from->task_id + tasks == to->task_id &&
           from->volume == to->volume && to->unfused != CWI_UNFUSED_RANGE &&
           to->unfused != CWI_UNFUSED_ALONE && remedy_for(to->unfused);
}

static chain find_longest_chain(const cwi_timeline *timeline, const cwi_analysis *analysis,
                                chain *chains)
{
    chain longest = {0};
    const cwi_event *from = NULL;
    for (size_t first = 0; first < analysis->launches.count;
         first += cwi_task_launch_count(analysis, first)) {
        const cwi_event *to = analysis->launches.items[first];
        cwi_word data =
            from && may_be_chain(timeline, from, to) ? find_flow(timeline, from, to) : 0;
        chain *own = &chains[analysis->facts[to - timeline->events.items].task];
        if (data) {
            *own = (chain){from, to, data, own->time + cwi_event_length(to)};
            longest = own->time > longest.time ? *own : longest;
        }
        from = to;
    }
    return longest;
}

/* A trace does not show whether memory or arithmetic bounds a launch, so no saving is claimed. */
bool cwi_remark_on_chains(const cwi_timeline *timeline, const cwi_analysis *analysis,
                          cwi_findings *findings)
{
    bool is_told = timeline->simulated;
    for (size_t i = 0; i < findings->list.count; i++) {
        is_told |= strcmp(findings->list.items[i].kind, "short_launches") == 0;
    }
    chain *chains = cwi_alloc(analysis->tasks.count, sizeof *chains);
    if (!chains) {
        return false;
    }
    chain found = find_longest_chain(timeline, analysis, chains);
    free(chains);
    if (is_told || !found.reader || found.time < timeline->length / 10) {
        return true;
    }
    char *fact = cwi_format(
        "\"%s\" reads \"%s\" back from memory straight after \"%s\" wrote it, and was not fused: "
        "%s. That matters if memory bounds it. %s",
        cwi_word_text(timeline, found.reader->name), cwi_word_text(timeline, found.data),
        cwi_word_text(timeline, found.writer->name), cwi_unfused_label(found.reader->unfused),
        remedy_for(found.reader->unfused));
    return cwi_findings_add(findings,
                            (cwi_finding){.kind = "unfused_chain",
                                          .fact = fact,
                                          .lead = (size_t)(found.reader - timeline->events.items)});
}
