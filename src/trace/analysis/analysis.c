/* The critical path of a trace, and its totals by device and link. */
#include "trace/analysis/analysis.h"

#include <stdlib.h>

/* The longest chain that ends with some event. */
typedef struct chain {
    uint64_t length;
    size_t previous; /* an index plus one, or 0 */
} chain;

static bool find_critical_path(const cwi_timeline *timeline, cwi_analysis *analysis)
{
    chain *chains = cwi_alloc(timeline->events.count, sizeof *chains);
    if (!chains) {
        return false;
    }
    size_t last = 0;
    for (size_t i = 0; i < timeline->events.count; i++) {
        const cwi_event *event = &timeline->events.items[i];
        if (!cwi_event_is_command(event)) {
            continue;
        }
        for (size_t j = 0; j < event->after_count; j++) {
            size_t before = timeline->after.items[event->first_after + j];
            if (chains[before].length > chains[i].length) {
                chains[i] = (chain){chains[before].length, before + 1};
            }
        }
        chains[i].length += cwi_event_length(event);
        if (chains[i].length > analysis->critical_length) {
            analysis->critical_length = chains[i].length;
            last = i + 1;
        }
    }

    size_t count = 0;
    for (size_t at = last; at > 0; at = chains[at - 1].previous) {
        count++;
    }
    bool reserved = CWI_RESERVE(analysis->critical_path, count);
    if (reserved) {
        analysis->critical_path.count = count;
        for (size_t at = last; count > 0; at = chains[at - 1].previous) {
            analysis->critical_path.items[--count] = at - 1;
            analysis->facts[at - 1].is_critical = true;
        }
    }
    free(chains);
    return reserved;
}

cwi_phrase cwi_place_name(size_t place)
{
    return place == 0 ? cwi_phrase_of("host") : cwi_phrase_of("device %zu", place - 1);
}

cwi_phrase cwi_link_name(size_t from, size_t to)
{
    return cwi_phrase_of("%s to %s", cwi_place_name(from).text, cwi_place_name(to).text);
}

static void add_transfer(cwi_analysis *analysis, const cwi_event *event)
{
    cwi_usage *usage = &analysis->usage[event->place];
    *(event->download ? &usage->bytes_out : &usage->bytes_in) += event->bytes;
    cwi_traffic *link = event->download ? &analysis->links[event->place][0]
                                        : &analysis->links[event->source][event->place];
    link->bytes += event->bytes;
    link->transfers++;
    link->time += cwi_event_length(event);
}

static void total_devices(const cwi_timeline *timeline, cwi_analysis *analysis)
{
    for (size_t i = 0; i < timeline->events.count; i++) {
        const cwi_event *event = &timeline->events.items[i];
        if (event->category == CWI_CATEGORY_KERNEL) {
            size_t fused = cwi_list_length(timeline, event->fused_tasks);
            analysis->usage[event->place].launches += CWI_MAX(fused, 1);
            analysis->usage[event->place].fused_launches += fused;
        } else if (event->category == CWI_CATEGORY_TRANSFER) {
            add_transfer(analysis, event);
        } else if (event->category == CWI_CATEGORY_EVICTION) {
            analysis->usage[event->place].evicted_bytes += event->bytes;
        }
    }
    for (size_t i = 0; i < timeline->samples.count; i++) {
        const cwi_sample *sample = &timeline->samples.items[i];
        cwi_usage *usage = &analysis->usage[sample->place];
        usage->peak_bytes = CWI_MAX(usage->peak_bytes, sample->bytes);
    }
}

bool cwi_analyse(const cwi_timeline *timeline, cwi_analysis *analysis)
{
    total_devices(timeline, analysis);
    analysis->facts = cwi_alloc(timeline->events.count, sizeof *analysis->facts);
    return analysis->facts && find_critical_path(timeline, analysis) &&
           cwi_total_launches(timeline, analysis) && cwi_total_members(timeline, analysis) &&
           cwi_total_stages(timeline, analysis) && cwi_explain_idle_time(timeline, analysis);
}

void cwi_analysis_free(cwi_analysis *analysis)
{
    for (size_t place = 0; place < CWI_MAX_PLACES; place++) {
        free(analysis->usage[place].gaps.items);
    }
    free(analysis->facts);
    free(analysis->critical_path.items);
    free(analysis->launches.items);
    free(analysis->kernels.items);
    free(analysis->tasks.items);
    free(analysis->own_kernels.items);
    free(analysis->own_tasks.items);
    free(analysis->items.items);
    free(analysis->data.items);
}
