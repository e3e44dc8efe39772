/* Gives every moment in which a device ran no launch one cause.
 *
 * A gap ends with some launch. From there the walk goes back in time, always to the dependency that
 * ended last, and each stretch is blamed on what was running on that chain. */
#include "trace/analysis.h"

#include <stdlib.h>

/* When some kind of event was running: disjoint stretches, in order. */
typedef CWI_ARRAY(cwi_gap) cover;

typedef struct walker {
    const cwi_timeline *timeline;
    const cwi_event **awaited; /* for each event, its dependency that ended last, or NULL */
    cover uploads[CWI_MAX_PLACES];
    cover downloads[CWI_MAX_PLACES];
    cover evictions[CWI_MAX_PLACES];    /* the downloads that make room */
    cover cpu_launches[CWI_MAX_PLACES]; /* a CPU device copies with the threads that compute */
    cover builds;
    cover files;
    cwi_usage *usage; /* of the device in hand */
    bool failed;
} walker;

cwi_cause cwi_cause_of(cwi_wait wait)
{
    if (wait < CWI_WAIT_DEPENDENCY) {
        return CWI_CAUSE_TRANSFER;
    }
    if (wait == CWI_WAIT_DEPENDENCY) {
        return CWI_CAUSE_DEPENDENCY;
    }
    return wait == CWI_WAIT_NO_WORK ? CWI_CAUSE_NO_WORK : CWI_CAUSE_HOST;
}

static cwi_wait wait_for(const cwi_event *event)
{
    switch (event->category) {
    case CWI_CATEGORY_KERNEL:
    case CWI_CATEGORY_FILL:
        return CWI_WAIT_DEPENDENCY;
    case CWI_CATEGORY_TRANSFER:
        return event->download ? CWI_WAIT_DOWNLOAD : CWI_WAIT_UPLOAD;
    case CWI_CATEGORY_COPY:
        return CWI_WAIT_COPY;
    case CWI_CATEGORY_HOST:
        return CWI_WAIT_HOST_TASK;
    case CWI_CATEGORY_BUILD:
        return CWI_WAIT_BUILD;
    case CWI_CATEGORY_FILE:
        return CWI_WAIT_FILE;
    default:
        return CWI_WAIT_ISSUE;
    }
}

static cover *cover_for(walker *walk, const cwi_event *event)
{
    switch (event->category) {
    case CWI_CATEGORY_TRANSFER:
        return event->download ? &walk->downloads[event->place] : &walk->uploads[event->place];
    case CWI_CATEGORY_KERNEL:
        return strcmp(cwi_word_text(walk->timeline, walk->timeline->places[event->place].kind),
                      "cpu") == 0
                   ? &walk->cpu_launches[event->place]
                   : NULL;
    case CWI_CATEGORY_BUILD:
        return &walk->builds;
    case CWI_CATEGORY_FILE:
        return &walk->files;
    default:
        return NULL;
    }
}

static void extend(walker *walk, cover *into, const cwi_event *event)
{
    if (into && into->count > 0 && into->items[into->count - 1].end >= event->start) {
        cwi_gap *last = &into->items[into->count - 1];
        last->end = CWI_MAX(last->end, event->end);
    } else if (into && !CWI_PUSH(*into, (cwi_gap){event->start, event->end, wait_for(event)})) {
        walk->failed = true;
    }
}

static void survey_events(walker *walk)
{
    const cwi_timeline *timeline = walk->timeline;
    for (size_t i = 0; i < timeline->events.count; i++) {
        const cwi_event *event = &timeline->events.items[i];
        for (size_t j = 0; j < event->after_count; j++) {
            const cwi_event *before =
                &timeline->events.items[timeline->after.items[event->first_after + j]];
            if (!walk->awaited[i] || before->end > walk->awaited[i]->end) {
                walk->awaited[i] = before;
            }
        }
        extend(walk, cover_for(walk, event), event);
        extend(walk, event->eviction ? &walk->evictions[event->place] : NULL, event);
    }
}

static void blame(walker *walk, uint64_t start, uint64_t end, cwi_wait wait)
{
    if (start >= end) {
        return;
    }
    walk->usage->waits[wait] += end - start;
    walk->usage->idle[cwi_cause_of(wait)] += end - start;
    if (!CWI_PUSH(walk->usage->gaps, (cwi_gap){start, end, wait})) {
        walk->failed = true;
    }
}

/* Blames each moment on the first of `suspects`, a list that ends in NULL, that was running then;
 * and the rest on `otherwise`. */
static void blame_among(walker *walk, uint64_t start, uint64_t end, const cover *const *suspects,
                        cwi_wait otherwise)
{
    const cover *suspect = *suspects;
    if (!suspect || start >= end) {
        blame(walk, start, end, otherwise);
        return;
    }
    size_t first = 0;
    for (size_t limit = suspect->count; first < limit;) {
        size_t middle = (first + limit) / 2;
        if (suspect->items[middle].end <= start) {
            first = middle + 1;
        } else {
            limit = middle;
        }
    }
    for (size_t i = first; i < suspect->count && suspect->items[i].start < end; i++) {
        uint64_t from = CWI_MAX(start, suspect->items[i].start);
        blame_among(walk, start, from, suspects + 1, otherwise);
        start = CWI_MIN(end, suspect->items[i].end);
        blame(walk, from, start, suspect->items[i].wait);
    }
    blame_among(walk, start, end, suspects + 1, otherwise);
}

static uint64_t clamp(uint64_t time, uint64_t least, uint64_t most)
{
    return CWI_MIN(CWI_MAX(time, least), most);
}

static void explain_gap(walker *walk, uint64_t start, const cwi_event *launch)
{
    uint64_t floor = clamp(launch->submitted, start, launch->start);
    const cover *before_submission[] = {&walk->uploads[launch->place],
                                        &walk->downloads[launch->place], &walk->builds,
                                        &walk->files, NULL};
    blame_among(walk, start, floor, before_submission, CWI_WAIT_NO_WORK);

    uint64_t time = launch->start;
    for (const cwi_event *event = launch; event && time > floor;) {
        const cwi_event *awaited = walk->awaited[event - walk->timeline->events.items];

        /* The event had all that it needed, and did not start. A transfer may have been in line,
         * and anything may have waited for room. */
        uint64_t ready = awaited ? clamp(awaited->end, floor, time) : floor;
        const cover *suspects[] = {&walk->uploads[event->place],
                                   &walk->downloads[event->place],
                                   &walk->cpu_launches[event->place],
                                   &walk->evictions[event->place],
                                   &walk->builds,
                                   NULL};
        bool in_line = event->category == CWI_CATEGORY_TRANSFER;
        blame_among(walk, ready, time, in_line ? suspects : suspects + 3, CWI_WAIT_ISSUE);

        /* Whatever held up another device's launch is that device's story. */
        if (awaited) {
            bool elsewhere = awaited->category == CWI_CATEGORY_KERNEL;
            time = elsewhere ? floor : clamp(awaited->start, floor, ready);
            blame(walk, time, ready, wait_for(awaited));
        }
        event = awaited;
    }
}

static int compare_gaps(const void *left, const void *right)
{
    return cwi_compare(((const cwi_gap *)left)->start, ((const cwi_gap *)right)->start);
}

static void explain_devices(walker *walk, cwi_analysis *analysis)
{
    const cwi_timeline *timeline = walk->timeline;
    uint64_t busy_until[CWI_MAX_PLACES] = {0};
    for (size_t i = 0; i < timeline->events.count; i++) {
        const cwi_event *event = &timeline->events.items[i];
        if (event->category != CWI_CATEGORY_KERNEL) {
            continue;
        }
        uint64_t *until = &busy_until[event->place];
        walk->usage = &analysis->usage[event->place];
        if (event->start > *until) {
            explain_gap(walk, *until, event);
            *until = event->start;
        }
        if (event->end > *until) {
            walk->usage->busy += event->end - *until;
            *until = event->end;
        }
    }
    for (size_t place = 1; place < timeline->place_count; place++) {
        cwi_usage *usage = &analysis->usage[place];
        const cover *suspects[] = {&walk->uploads[place], &walk->downloads[place], NULL};
        walk->usage = usage;
        blame_among(walk, busy_until[place], timeline->length, suspects, CWI_WAIT_NO_WORK);
        if (usage->gaps.count > 0) {
            qsort(usage->gaps.items, usage->gaps.count, sizeof(cwi_gap), compare_gaps);
        }
    }
}

bool cwi_explain_idle_time(const cwi_timeline *timeline, cwi_analysis *analysis)
{
    walker walk = {.timeline = timeline};
    walk.awaited = cwi_alloc(timeline->events.count, sizeof *walk.awaited);
    if (!walk.awaited) {
        return false;
    }
    survey_events(&walk);
    explain_devices(&walk, analysis);

    for (size_t place = 0; place < CWI_MAX_PLACES; place++) {
        free(walk.uploads[place].items);
        free(walk.downloads[place].items);
        free(walk.evictions[place].items);
        free(walk.cpu_launches[place].items);
    }
    free(walk.builds.items);
    free(walk.files.items);
    free(walk.awaited);
    return !walk.failed;
}
