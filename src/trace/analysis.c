/* The critical path of a trace, and its totals by device, link and kernel. */
#include "trace/analysis.h"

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
        if (event->category >= CWI_CATEGORY_EVICTION) {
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
        }
    }
    free(chains);
    return reserved;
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
            analysis->usage[event->place].launches++;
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

static int compare_kernels(const void *left, const void *right)
{
    const cwi_kernel_row *a = left;
    const cwi_kernel_row *b = right;
    return a->total != b->total ? cwi_compare(b->total, a->total) : cwi_compare(a->name, b->name);
}

static bool total_kernels(const cwi_timeline *timeline, cwi_analysis *analysis)
{
    size_t *row_of = cwi_alloc(timeline->words.count, sizeof *row_of); /* an index plus one */
    bool enough = row_of != NULL;
    size_t next_critical = 0;
    for (size_t i = 0; enough && i < timeline->events.count; i++) {
        const cwi_event *event = &timeline->events.items[i];
        bool critical = next_critical < analysis->critical_path.count &&
                        analysis->critical_path.items[next_critical] == i;
        next_critical += critical;
        if (event->category != CWI_CATEGORY_KERNEL) {
            continue;
        }
        cwi_word name = event->kernel ? event->kernel : event->name;
        uint64_t length = cwi_event_length(event);
        if (row_of[name] == 0) {
            enough = CWI_PUSH(analysis->kernels, (cwi_kernel_row){.name = name, .least = length});
            if (!enough) {
                break;
            }
            row_of[name] = analysis->kernels.count;
        }
        cwi_kernel_row *row = &analysis->kernels.items[row_of[name] - 1];
        row->launches++;
        row->total += length;
        row->least = CWI_MIN(row->least, length);
        row->most = CWI_MAX(row->most, length);
        row->predicted += event->predicted;
        row->critical += critical ? length : 0;
    }
    free(row_of);
    if (analysis->kernels.count > 0) {
        qsort(analysis->kernels.items, analysis->kernels.count, sizeof(cwi_kernel_row),
              compare_kernels);
    }
    return enough;
}

bool cwi_analyse(const cwi_timeline *timeline, cwi_analysis *analysis)
{
    total_devices(timeline, analysis);
    return find_critical_path(timeline, analysis) && total_kernels(timeline, analysis) &&
           cwi_explain_idle_time(timeline, analysis) && cwi_draw_findings(timeline, analysis);
}

void cwi_analysis_free(cwi_analysis *analysis)
{
    for (size_t place = 0; place < CWI_MAX_PLACES; place++) {
        free(analysis->usage[place].gaps.items);
    }
    for (size_t i = 0; i < analysis->findings.count; i++) {
        free(analysis->findings.items[i]);
    }
    free(analysis->findings.items);
    free(analysis->kernels.items);
    free(analysis->critical_path.items);
}
