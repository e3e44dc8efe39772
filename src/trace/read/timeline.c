/* Puts a trace's events in order and resolves their dependencies. */
#include "trace/read/timeline.h"

#include <stdlib.h>

void cwi_timeline_free(cwi_timeline *timeline)
{
    for (size_t i = 0; i < timeline->words.count; i++) {
        free(timeline->words.items[i]);
    }
    free(timeline->lists.items);
    free(timeline->items.items);
    free(timeline->mishaps.items);
    free(timeline->words.items);
    free(timeline->tracks.items);
    free(timeline->events.items);
    free(timeline->after.items);
    free(timeline->samples.items);
}

/* A dependency ends before its user starts, and was recorded first, so it sorts first. */
static int compare_events(const void *left, const void *right)
{
    const cwi_event *a = left;
    const cwi_event *b = right;
    if (a->start != b->start) {
        return cwi_compare(a->start, b->start);
    }
    return a->end != b->end ? cwi_compare(a->end, b->end) : cwi_compare(a->order, b->order);
}

static int compare_samples(const void *left, const void *right)
{
    const cwi_sample *a = left;
    const cwi_sample *b = right;
    return a->time != b->time ? cwi_compare(a->time, b->time) : cwi_compare(a->order, b->order);
}

static uint64_t since(uint64_t origin, uint64_t time)
{
    return time > origin ? time - origin : 0;
}

static void start_at_zero(cwi_timeline *timeline)
{
    uint64_t origin = timeline->events.items[0].start;
    for (size_t i = 0; i < timeline->events.count; i++) {
        cwi_event *event = &timeline->events.items[i];
        event->start -= origin;
        event->end -= origin;
        event->submitted = since(origin, event->submitted);
        event->issued = since(origin, event->issued);
        timeline->length = CWI_MAX(timeline->length, event->end);
        if (event->category == CWI_CATEGORY_ITEM) {
            timeline->items.items[event->item - 1].event = i;
        }
    }
    for (size_t i = 0; i < timeline->mishaps.count; i++) {
        timeline->mishaps.items[i].time = since(origin, timeline->mishaps.items[i].time);
    }
    for (size_t i = 0; i < timeline->samples.count; i++) {
        timeline->samples.items[i].time = since(origin, timeline->samples.items[i].time);
    }
}

typedef struct named_event {
    uint64_t id;
    size_t index;
} named_event;

static int compare_ids(const void *left, const void *right)
{
    return cwi_compare(((const named_event *)left)->id, ((const named_event *)right)->id);
}

/* Drops what was never recorded. Only edges that point back in time are kept, so that not even a
 * damaged trace can hold a cycle. */
static bool resolve_dependencies(cwi_timeline *timeline)
{
    named_event *named = cwi_alloc(timeline->events.count, sizeof *named);
    if (!named) {
        return false;
    }
    size_t count = 0;
    for (size_t i = 0; i < timeline->events.count; i++) {
        if (timeline->events.items[i].has_id && cwi_event_is_command(&timeline->events.items[i])) {
            named[count++] = (named_event){timeline->events.items[i].id, i};
        }
    }
    qsort(named, count, sizeof *named, compare_ids);

    for (size_t i = 0; i < timeline->events.count; i++) {
        cwi_event *event = &timeline->events.items[i];
        size_t kept = 0;
        for (size_t j = 0; j < event->after_count; j++) {
            named_event key = {.id = timeline->after.items[event->first_after + j]};
            const named_event *found = bsearch(&key, named, count, sizeof key, compare_ids);
            if (found && found->index < i) {
                timeline->after.items[event->first_after + kept++] = found->index;
            }
        }
        event->after_count = kept;
    }
    free(named);
    return true;
}

bool cwi_timeline_link(cwi_timeline *timeline)
{
    if (timeline->samples.count > 0) {
        qsort(timeline->samples.items, timeline->samples.count, sizeof(cwi_sample),
              compare_samples);
    }
    if (timeline->events.count == 0) {
        return true;
    }
    qsort(timeline->events.items, timeline->events.count, sizeof(cwi_event), compare_events);
    start_at_zero(timeline);
    return resolve_dependencies(timeline);
}
