/* Gives every moment in which a device ran no launch one cause.
 *
 * A gap ends with some launch. From there the walk goes back in time, always to the dependency that
 * ended last, and each stretch is blamed on what was running on that chain. */
#include "trace/analysis/analysis.h"

#include "trace/units.h"

#include <stdlib.h>

/* When some kind of event was running: disjoint stretches, in order. */
typedef CWI_ARRAY(cwi_gap) cover;

typedef struct walker {
    const cwi_timeline *timeline;
    const cwi_event_facts *facts;
    const cwi_event **awaited; /* for each event, its dependency that ended last, or NULL */
    cover uploads[CWI_MAX_PLACES];
    cover downloads[CWI_MAX_PLACES];
    cover evictions[CWI_MAX_PLACES];    /* the downloads that make room */
    cover cpu_launches[CWI_MAX_PLACES]; /* a CPU device copies with the threads that compute */
    cover allocations[CWI_MAX_PLACES];
    cover builds;
    cover files;
    cover host_tasks;
    cwi_usage *usage;      /* of the device in hand */
    bool is_past_launches; /* those of all devices: to scripts, all but transfers is "no_work" then
                            */
    bool failed;
} walker;

const char *cwi_wait_name(cwi_wait wait)
{
    static const char *const names[CWI_WAIT_COUNT] = {
        "upload", "download",   "copy",         "dependency", "host_task", "build",
        "file",   "allocation", "first_launch", "driver",     "scheduler", "no_work"};
    return names[wait];
}

const char *cwi_wait_label(cwi_wait wait)
{
    static const char *const labels[CWI_WAIT_COUNT] = {
        "uploads", "downloads",   "copies",         "other devices", "host tasks",    "builds",
        "files",   "allocations", "first launches", "the driver",    "the scheduler", "work"};
    return labels[wait];
}

char *cwi_stall_text(const cwi_timeline *timeline, const cwi_stall *stall)
{
    const cwi_event *event = &timeline->events.items[stall->gap.event];
    const char *name = cwi_word_text(timeline, event->name);
    bool has_data = event->category > CWI_CATEGORY_HOST && event->data;
    const char *opening = "";
    switch (stall->gap.wait) {
    case CWI_WAIT_FIRST_LAUNCH:
        return cwi_format("the driver, before the first launch of \"%s\" at this size", name);
    case CWI_WAIT_DEPENDENCY:
        return cwi_format("\"%s\" on %s", name, cwi_place_name(event->place).text);
    case CWI_WAIT_ALLOCATION:
        return cwi_format("\"%s\" of %s (%s)", name, cwi_byte_units(event->bytes).text,
                          cwi_place_name(event->place).text);
    case CWI_WAIT_DRIVER:
        opening = "the driver, before ";
        break;
    case CWI_WAIT_SCHEDULER:
        opening = "the scheduler, before ";
        break;
    case CWI_WAIT_NO_WORK:
        opening = "the program to submit ";
        break;
    case CWI_WAIT_BUILD:
        opening = "the build of ";
        break;
    default:
        break;
    }
    return cwi_format("%s\"%s%s%s\"", opening, name, has_data ? " " : "",
                      has_data ? cwi_word_text(timeline, event->data) : "");
}

static cwi_cause cause_of(const walker *walk, const cwi_gap *gap)
{
    bool fills = gap->wait == CWI_WAIT_COPY &&
                 walk->timeline->events.items[gap->event].category == CWI_CATEGORY_FILL;
    if (gap->wait == CWI_WAIT_DEPENDENCY || fills) {
        return CWI_CAUSE_DEPENDENCY;
    }
    if (gap->wait < CWI_WAIT_DEPENDENCY) {
        return CWI_CAUSE_TRANSFER;
    }
    return gap->wait == CWI_WAIT_NO_WORK || walk->is_past_launches ? CWI_CAUSE_NO_WORK
                                                                   : CWI_CAUSE_HOST;
}

static cwi_wait wait_for(const cwi_event *event)
{
    switch (event->category) {
    case CWI_CATEGORY_KERNEL:
        return CWI_WAIT_DEPENDENCY;
    case CWI_CATEGORY_TRANSFER:
        return event->download ? CWI_WAIT_DOWNLOAD : CWI_WAIT_UPLOAD;
    case CWI_CATEGORY_COPY:
    case CWI_CATEGORY_FILL:
        return CWI_WAIT_COPY;
    case CWI_CATEGORY_HOST:
    case CWI_CATEGORY_COMBINE:
        return CWI_WAIT_HOST_TASK;
    case CWI_CATEGORY_BUILD:
        return CWI_WAIT_BUILD;
    case CWI_CATEGORY_FILE:
        return CWI_WAIT_FILE;
    case CWI_CATEGORY_MEMORY:
        return CWI_WAIT_ALLOCATION;
    default:
        return CWI_WAIT_SCHEDULER;
    }
}

static cover *cover_for(walker *walk, const cwi_event *event)
{
    switch (event->category) {
    case CWI_CATEGORY_TRANSFER:
        return event->download ? &walk->downloads[event->place] : &walk->uploads[event->place];
    case CWI_CATEGORY_KERNEL:
        return cwi_place_is(walk->timeline, event->place, "cpu") ? &walk->cpu_launches[event->place]
                                                                 : NULL;
    case CWI_CATEGORY_MEMORY:
        return &walk->allocations[event->place];
    case CWI_CATEGORY_HOST:
        return &walk->host_tasks;
    case CWI_CATEGORY_BUILD:
        return &walk->builds;
    case CWI_CATEGORY_FILE:
        return &walk->files;
    default:
        return NULL;
    }
}

static size_t position_of(const walker *walk, const cwi_event *event)
{
    return (size_t)(event - walk->timeline->events.items);
}

static void extend(walker *walk, cover *into, const cwi_event *event)
{
    if (!into) {
        return;
    }
    uint64_t covered = into->count > 0 ? into->items[into->count - 1].end : 0;
    cwi_gap added = {CWI_MAX(event->start, covered), event->end, position_of(walk, event),
                     wait_for(event)};
    if (added.start < added.end && !CWI_PUSH(*into, added)) {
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

static void blame(walker *walk, cwi_gap gap)
{
    if (gap.start >= gap.end) {
        return;
    }
    walk->usage->waits[gap.wait] += gap.end - gap.start;
    walk->usage->idle[cause_of(walk, &gap)] += gap.end - gap.start;
    walk->failed |= !CWI_PUSH(walk->usage->gaps, gap);
}

/* Blames each moment of the gap on the first of `suspects`, a list that ends in NULL, that was
 * running then; and the rest on what the gap itself names. */
static void blame_among(walker *walk, cwi_gap gap, const cover *const *suspects)
{
    const cover *suspect = *suspects;
    if (!suspect || gap.start >= gap.end) {
        blame(walk, gap);
        return;
    }
    size_t first = 0;
    for (size_t limit = suspect->count; first < limit;) {
        size_t middle = (first + limit) / 2;
        if (suspect->items[middle].end <= gap.start) {
            first = middle + 1;
        } else {
            limit = middle;
        }
    }
    for (size_t i = first; i < suspect->count && suspect->items[i].start < gap.end; i++) {
        cwi_gap covered = suspect->items[i];
        covered.start = CWI_MAX(covered.start, gap.start);
        covered.end = CWI_MIN(covered.end, gap.end);
        blame_among(walk, (cwi_gap){gap.start, covered.start, gap.event, gap.wait}, suspects + 1);
        blame(walk, covered);
        gap.start = covered.end;
    }
    blame_among(walk, gap, suspects + 1);
}

static uint64_t clamp(uint64_t time, uint64_t least, uint64_t most)
{
    return CWI_MIN(CWI_MAX(time, least), most);
}

/* From `ready` until `time` the event had all that it needed, and did not start. A transfer may
 * have been in line, and anything may have waited for room. A driver takes no command while it pins
 * host memory, even for another. */
static void explain_delay(walker *walk, const cwi_event *event, uint64_t ready, uint64_t time)
{
    size_t place = event->place;
    const cover *suspects[] = {&walk->uploads[place],
                               &walk->downloads[place],
                               &walk->cpu_launches[place],
                               &walk->evictions[place],
                               &walk->builds,
                               &walk->allocations[0],
                               &walk->allocations[place],
                               NULL};
    const cover *const *own = event->category == CWI_CATEGORY_TRANSFER ? suspects : suspects + 3;
    size_t position = position_of(walk, event);
    uint64_t issued = event->place > 0 ? clamp(event->issued, ready, time) : time;
    cwi_wait driver = walk->facts[position].is_first ? CWI_WAIT_FIRST_LAUNCH : CWI_WAIT_DRIVER;
    blame_among(walk, (cwi_gap){ready, issued, position, CWI_WAIT_SCHEDULER}, own);

    blame_among(walk, (cwi_gap){issued, time, position, driver}, own);
}

static void explain_gap(walker *walk, uint64_t start, const cwi_event *launch)
{
    uint64_t floor = clamp(launch->submitted, start, launch->start);
    const cover *before_submission[] = {&walk->uploads[launch->place],
                                        &walk->downloads[launch->place], &walk->builds,
                                        &walk->files, NULL};
    blame_among(walk, (cwi_gap){start, floor, position_of(walk, launch), CWI_WAIT_NO_WORK},
                before_submission);

    uint64_t time = launch->start;
    for (const cwi_event *event = launch; event && time > floor;) {
        const cwi_event *awaited = walk->awaited[position_of(walk, event)];
        uint64_t ready = awaited ? clamp(awaited->end, floor, time) : floor;
        explain_delay(walk, event, ready, time);

        /* Whatever delayed another device's launch is that device's story. */
        if (awaited) {
            bool elsewhere = awaited->category == CWI_CATEGORY_KERNEL;
            time = elsewhere ? floor : clamp(awaited->start, floor, ready);
            blame(walk, (cwi_gap){time, ready, position_of(walk, awaited), wait_for(awaited)});
        }
        event = awaited;
    }
}

/* While any device still computes, this one just has no work. Then the run waits for the host. */
static void explain_end(walker *walk, size_t place, uint64_t own_end, uint64_t last_end)
{
    const cover *transfers[] = {&walk->uploads[place], &walk->downloads[place], NULL};
    const cover *all[] = {transfers[0],
                          transfers[1],
                          &walk->builds,
                          &walk->files,
                          &walk->host_tasks,
                          &walk->allocations[0],
                          &walk->allocations[place],
                          NULL};
    blame_among(walk, (cwi_gap){own_end, last_end, CWI_NO_EVENT, CWI_WAIT_NO_WORK}, transfers);
    blame_among(walk, (cwi_gap){last_end, walk->timeline->length, CWI_NO_EVENT, CWI_WAIT_NO_WORK},
                all);
}

static int compare_gaps(const void *left, const void *right)
{
    return cwi_compare(((const cwi_gap *)left)->start, ((const cwi_gap *)right)->start);
}

static void explain_devices(walker *walk, cwi_analysis *analysis)
{
    const cwi_timeline *timeline = walk->timeline;
    uint64_t busy_until[CWI_MAX_PLACES] = {0};
    uint64_t last_end = 0;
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
        last_end = CWI_MAX(last_end, event->end);
    }
    walk->is_past_launches = true;
    for (size_t place = 1; place < timeline->place_count; place++) {
        cwi_usage *usage = walk->usage = &analysis->usage[place];
        explain_end(walk, place, busy_until[place], last_end);
        if (usage->gaps.count > 0) {
            qsort(usage->gaps.items, usage->gaps.count, sizeof(cwi_gap), compare_gaps);
        }
    }
}

/* Keeps the longest, in order. */
static void offer_stall(cwi_analysis *analysis, cwi_stall offered)
{
    size_t at = analysis->stall_count;
    uint64_t length = offered.gap.end - offered.gap.start;
    analysis->stall_count = CWI_MIN(at + 1, CWI_MOST_STALLS);
    for (; at > 0 && analysis->stalls[at - 1].gap.end - analysis->stalls[at - 1].gap.start < length;
         at--) {
        if (at < CWI_MOST_STALLS) {
            analysis->stalls[at] = analysis->stalls[at - 1];
        }
    }
    if (at < CWI_MOST_STALLS) {
        analysis->stalls[at] = offered;
    }
}

/* A wait that several devices share is listed once. */
static bool is_listed(const cwi_analysis *analysis, const cwi_gap *gap)
{
    for (size_t i = 0; i < analysis->stall_count; i++) {
        const cwi_gap *listed = &analysis->stalls[i].gap;
        if (listed->event == gap->event && listed->wait == gap->wait && listed->start < gap->end &&
            gap->start < listed->end) {
            return true;
        }
    }
    return false;
}

static void find_stalls(const cwi_timeline *timeline, cwi_analysis *analysis)
{
    for (size_t place = 1; place < timeline->place_count; place++) {
        const cwi_usage *usage = &analysis->usage[place];
        for (size_t i = 0; i < usage->gaps.count; i++) {
            const cwi_gap *gap = &usage->gaps.items[i];
            if (gap->event != CWI_NO_EVENT && gap->end - gap->start >= timeline->length / 100 &&
                !is_listed(analysis, gap)) {
                offer_stall(analysis, (cwi_stall){place, *gap});
            }
        }
    }
}

bool cwi_explain_idle_time(const cwi_timeline *timeline, cwi_analysis *analysis)
{
    walker walk = {.timeline = timeline, .facts = analysis->facts};
    walk.awaited = cwi_alloc(timeline->events.count, sizeof *walk.awaited);
    if (!walk.awaited) {
        return false;
    }
    survey_events(&walk);
    explain_devices(&walk, analysis);
    find_stalls(timeline, analysis);

    for (size_t place = 0; place < CWI_MAX_PLACES; place++) {
        free(walk.uploads[place].items);
        free(walk.downloads[place].items);
        free(walk.evictions[place].items);
        free(walk.cpu_launches[place].items);
        free(walk.allocations[place].items);
    }
    free(walk.host_tasks.items);
    free(walk.builds.items);
    free(walk.files.items);
    free(walk.awaited);
    return !walk.failed;
}
