/* Totals a trace's work by stage, by item and by data. */
#include "trace/analysis/analysis.h"

#include <stdlib.h>

const char *cwi_stage_name(cwi_work_stage stage)
{
    static const char *const names[CWI_STAGE_COUNT] = {
        "build",     "load", "allocation", "upload", "kernel",
        "host_task", "copy", "download",   "save",   "other"};
    return names[stage];
}

static cwi_work_stage stage_of(const cwi_timeline *timeline, const cwi_event *event)
{
    switch (event->category) {
    case CWI_CATEGORY_KERNEL:
        return CWI_STAGE_KERNEL;
    case CWI_CATEGORY_HOST:
        return CWI_STAGE_HOST_TASK;
    case CWI_CATEGORY_TRANSFER:
        return event->download ? CWI_STAGE_DOWNLOAD : CWI_STAGE_UPLOAD;
    case CWI_CATEGORY_COPY:
    case CWI_CATEGORY_FILL:
    case CWI_CATEGORY_COMBINE:
        return CWI_STAGE_COPY;
    case CWI_CATEGORY_MEMORY:
        return CWI_STAGE_ALLOCATION;
    case CWI_CATEGORY_BUILD:
        return CWI_STAGE_BUILD;
    case CWI_CATEGORY_FILE:
        return strncmp(cwi_word_text(timeline, event->name), "save", 4) == 0 ? CWI_STAGE_SAVE
                                                                             : CWI_STAGE_LOAD;
    case CWI_CATEGORY_OTHER:
        return CWI_STAGE_OTHER;
    default:
        return CWI_STAGE_COUNT;
    }
}

static int compare_items(const void *left, const void *right)
{
    const cwi_item_row *a = left;
    const cwi_item_row *b = right;
    return a->length != b->length ? cwi_compare(b->length, a->length)
                                  : cwi_compare(a->event, b->event);
}

static bool total_items(const cwi_timeline *timeline, cwi_analysis *analysis)
{
    size_t count = timeline->items.count;
    uint64_t *covered_until = cwi_alloc(count, sizeof *covered_until);
    if (!covered_until || !CWI_RESERVE(analysis->items, count)) {
        free(covered_until);
        return false;
    }
    analysis->items.count = count;
    for (size_t i = 0; i < count; i++) {
        const cwi_item *item = &timeline->items.items[i];
        const cwi_event *whole = &timeline->events.items[item->event];
        uint64_t length = cwi_event_length(whole);
        analysis->items.items[i] =
            (cwi_item_row){item->event, item->outcome, .length = length, .waiting = length};
        covered_until[i] = whole->start;
    }
    for (size_t i = 0; i < timeline->events.count; i++) {
        const cwi_event *event = &timeline->events.items[i];
        cwi_work_stage stage = analysis->facts[i].stage;
        if (event->item == 0 || stage == CWI_STAGE_COUNT) {
            continue;
        }
        cwi_item_row *row = &analysis->items.items[event->item - 1];
        uint64_t from = CWI_MAX(event->start, covered_until[event->item - 1]);
        uint64_t to = CWI_MIN(event->end, timeline->events.items[row->event].end);
        row->stages[stage] += cwi_event_length(event);
        if (from < to) {
            row->waiting -= to - from;
            covered_until[event->item - 1] = to;
        }
    }
    free(covered_until);
    CWI_SORT(analysis->items, compare_items);
    return true;
}

static int compare_data(const void *left, const void *right)
{
    const cwi_data_row *a = left;
    const cwi_data_row *b = right;
    return a->time != b->time ? cwi_compare(b->time, a->time) : cwi_compare(a->name, b->name);
}

static bool total_data(const cwi_timeline *timeline, cwi_analysis *analysis)
{
    cwi_index index = {0};
    bool enough = true;
    for (size_t i = 0; enough && i < timeline->events.count; i++) {
        const cwi_event *event = &timeline->events.items[i];
        if (event->category != CWI_CATEGORY_TRANSFER && event->category != CWI_CATEGORY_EVICTION) {
            continue;
        }
        size_t position = 0;
        enough = cwi_index_find(&index, &event->data, sizeof event->data, &position) &&
                 (position < analysis->data.count ||
                  CWI_PUSH(analysis->data, (cwi_data_row){.name = event->data}));
        if (!enough) {
            break;
        }
        cwi_data_row *row = &analysis->data.items[position];
        if (event->category == CWI_CATEGORY_EVICTION) {
            row->evictions++;
            row->evicted_bytes += event->bytes;
        } else {
            *(event->download ? &row->bytes_out : &row->bytes_in) += event->bytes;
            row->time += cwi_event_length(event);
        }
    }
    cwi_index_free(&index);
    CWI_SORT(analysis->data, compare_data);
    return enough;
}

bool cwi_total_stages(const cwi_timeline *timeline, cwi_analysis *analysis)
{
    for (size_t i = 0; i < timeline->events.count; i++) {
        const cwi_event *event = &timeline->events.items[i];
        cwi_work_stage stage = analysis->facts[i].stage = stage_of(timeline, event);
        if (stage != CWI_STAGE_COUNT) {
            analysis->stages[stage].events++;
            analysis->stages[stage].time += cwi_event_length(event);
        }
    }
    return total_items(timeline, analysis) && total_data(timeline, analysis);
}
