/* Gives the work of each event, and the delay before it, to one suspect. */
#include "trace/findings/suspects.h"

#include <stdlib.h>

enum {
    FAR_LONGER = 4, /* times the median */
    FEWEST_PEERS = 3,

    /* In nanoseconds: of a launch below the first, the second is what starting any launch takes. */
    SHORT_LAUNCH = 20000,
    LAUNCH_OVERHEAD = 5000
};

typedef struct peer {
    uint64_t group;
    uint64_t length;
    size_t event;
} peer;

static int compare_peers(const void *left, const void *right)
{
    const peer *a = left;
    const peer *b = right;
    return a->group != b->group ? cwi_compare(a->group, b->group)
                                : cwi_compare(a->length, b->length);
}

/* Loads are compared with loads, saves with saves, and launches with those of their task and shape.
 */
static bool find_outliers(cwi_inquiry *inquiry)
{
    CWI_ARRAY(peer) peers = {0};
    bool enough = true;
    for (size_t i = 0; enough && i < inquiry->timeline->events.count; i++) {
        const cwi_event *event = &inquiry->timeline->events.items[i];
        const cwi_event_facts *facts = &inquiry->analysis->facts[i];
        if (event->category == CWI_CATEGORY_FILE) {
            enough = CWI_PUSH(peers, (peer){facts->stage, cwi_event_length(event), i});
        } else if (event->category == CWI_CATEGORY_KERNEL) {
            uint64_t group = ((uint64_t)facts->task + 1) << 32 | facts->shape;
            enough = CWI_PUSH(peers, (peer){group, cwi_event_length(event), i});
        }
    }
    CWI_SORT(peers, compare_peers);
    for (size_t first = 0, past = 0; first < peers.count; first = past) {
        while (past < peers.count && peers.items[past].group == peers.items[first].group) {
            past++;
        }
        uint64_t median = CWI_MAX(peers.items[(first + past) / 2].length, 1);
        for (size_t i = first; past - first >= FEWEST_PEERS && i < past; i++) {
            if (peers.items[i].length >= FAR_LONGER * median + CWI_STALL_TIME) {
                inquiry->blames[peers.items[i].event].usual = median;
            }
        }
    }
    free(peers.items);
    return enough;
}

static const cwi_event *dependency(const cwi_timeline *timeline, const cwi_event *event,
                                   size_t index)
{
    return &timeline->events.items[timeline->after.items[event->first_after + index]];
}

static bool follows_another_device(const cwi_timeline *timeline, const cwi_event *event)
{
    const cwi_event *last = NULL;
    for (size_t i = 0; i < event->after_count; i++) {
        const cwi_event *before = dependency(timeline, event, i);
        last = !last || before->end > last->end ? before : last;
    }
    return last && ((last->place > 0 && last->place != event->place) || last->source > 0);
}

/* A slice is short because the memory is small. */
static cwi_suspect blame_brevity(const cwi_inquiry *inquiry, size_t position)
{
    size_t place = inquiry->timeline->events.items[position].place;
    bool is_cramped = inquiry->analysis->facts[position].is_slice &&
                      inquiry->analysis->usage[place].evicted_bytes > 0;
    return is_cramped ? CWI_SUSPECT_EVICTION : CWI_SUSPECT_SHORT_LAUNCHES;
}

/* `evicted` has, for each data, a bit for each device that has evicted some of it so far. */
static cwi_suspect blame_work(const cwi_inquiry *inquiry, size_t position, const uint64_t *evicted)
{
    const cwi_event *event = &inquiry->timeline->events.items[position];
    bool was_evicted = event->place > 0 && (evicted[event->data] >> (event->place - 1) & 1);
    bool is_outlier = inquiry->blames[position].usual > 0;
    switch (event->category) {
    case CWI_CATEGORY_KERNEL:
        if (cwi_event_length(event) < SHORT_LAUNCH) {
            return blame_brevity(inquiry, position);
        }
        return is_outlier ? CWI_SUSPECT_SLOW_LAUNCHES : CWI_SUSPECT_COUNT;
    case CWI_CATEGORY_HOST:
        return CWI_SUSPECT_HOST_TASKS;
    case CWI_CATEGORY_TRANSFER:
        if (event->eviction || (was_evicted && !event->download)) {
            return CWI_SUSPECT_EVICTION;
        }
        return event->source > 0 ? CWI_SUSPECT_EXCHANGE : CWI_SUSPECT_TRANSFERS;
    case CWI_CATEGORY_COPY:
        return was_evicted ? CWI_SUSPECT_EVICTION : CWI_SUSPECT_COPIES;
    case CWI_CATEGORY_FILL:
    case CWI_CATEGORY_COMBINE:
        return CWI_SUSPECT_COPIES;
    case CWI_CATEGORY_MEMORY:
        return inquiry->analysis->usage[event->place].evicted_bytes > 0 ? CWI_SUSPECT_EVICTION
                                                                        : CWI_SUSPECT_ALLOCATIONS;
    case CWI_CATEGORY_BUILD:
        return CWI_SUSPECT_BUILDS;
    case CWI_CATEGORY_FILE:
        return is_outlier ? CWI_SUSPECT_SLOW_FILE : CWI_SUSPECT_FILES;
    default:
        return CWI_SUSPECT_COUNT;
    }
}

static cwi_suspect blame_delay(const cwi_inquiry *inquiry, size_t position)
{
    const cwi_event *event = &inquiry->timeline->events.items[position];
    const cwi_event_facts *facts = &inquiry->analysis->facts[position];
    uint64_t delay = inquiry->replay.steps[position].delay;
    if (delay >= CWI_STALL_TIME) {
        bool in_driver = event->issued + delay / 2 <= event->start;
        return facts->is_first && in_driver ? CWI_SUSPECT_FIRST_LAUNCHES : CWI_SUSPECT_STALLS;
    }
    if (event->category != CWI_CATEGORY_KERNEL) {
        return inquiry->blames[position].work;
    }
    return follows_another_device(inquiry->timeline, event) ? CWI_SUSPECT_EXCHANGE
                                                            : blame_brevity(inquiry, position);
}

/* Some causes show only in a neighbour. An exchange is known by its upload, and takes in the
 * download before it. Host memory that an eviction goes to is part of that, until it is freed. */
static void share_blame(cwi_inquiry *inquiry, size_t position)
{
    const cwi_event *event = &inquiry->timeline->events.items[position];
    for (size_t i = 0; i < event->after_count; i++) {
        const cwi_event *before = dependency(inquiry->timeline, event, i);
        cwi_suspect *work = &inquiry->blames[before - inquiry->timeline->events.items].work;
        if (before->download && before->place == event->source && *work == CWI_SUSPECT_TRANSFERS) {
            *work = CWI_SUSPECT_EXCHANGE;
        } else if (before->category == CWI_CATEGORY_MEMORY && event->eviction) {
            *work = CWI_SUSPECT_EVICTION;
        } else if (before->category == CWI_CATEGORY_MEMORY &&
                   event->category == CWI_CATEGORY_MEMORY && *work == CWI_SUSPECT_EVICTION) {
            inquiry->blames[position].work = CWI_SUSPECT_EVICTION;
        }
    }
}

bool cwi_assign_blame(cwi_inquiry *inquiry)
{
    const cwi_timeline *timeline = inquiry->timeline;
    uint64_t *evicted = cwi_alloc(timeline->words.count, sizeof *evicted);
    bool enough = evicted && find_outliers(inquiry);
    for (size_t i = 0; enough && i < timeline->events.count; i++) {
        const cwi_event *event = &timeline->events.items[i];
        if (event->category == CWI_CATEGORY_EVICTION && event->place > 0) {
            evicted[event->data] |= UINT64_C(1) << (event->place - 1);
        }
        inquiry->blames[i].work = blame_work(inquiry, i, evicted);
        share_blame(inquiry, i);
    }
    for (size_t i = 0; enough && i < timeline->events.count; i++) {
        const cwi_event *event = &timeline->events.items[i];
        cwi_blame *blame = &inquiry->blames[i];
        bool is_short = event->category == CWI_CATEGORY_KERNEL && blame->usual == 0;
        blame->excess = is_short ? CWI_MIN(cwi_event_length(event), LAUNCH_OVERHEAD)
                                 : cwi_event_length(event) - blame->usual;
        blame->delay = blame_delay(inquiry, i);
    }
    free(evicted);
    return enough;
}
