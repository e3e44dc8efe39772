/* Works out how long a run would have taken had some of its events been quicker. */
#include "trace/findings/replay.h"

#include <stdlib.h>

/* A command that starts within this many nanoseconds of another's end was waiting for it. */
enum { PROMPTLY = 200000 };

typedef enum queue_kind { COMPUTE, UPLOADS, DOWNLOADS, ALLOCATIONS, QUEUE_KINDS } queue_kind;

/* Some events, by their ends. */
typedef CWI_ARRAY(const cwi_event *) history;

typedef struct histories {
    const cwi_timeline *timeline;
    history all;
    history commands;
    history builds;
    history host_memory;
    history submissions; /* commands of each run, by when that was submitted */
    history places[CWI_MAX_PLACES];
    history queues[CWI_MAX_PLACES][QUEUE_KINDS];
    history *threads; /* by track: of the items on it */
    history *tracks;
} histories;

static queue_kind queue_of(const cwi_event *event)
{
    if (event->category == CWI_CATEGORY_TRANSFER) {
        return event->download ? DOWNLOADS : UPLOADS;
    }
    return event->category == CWI_CATEGORY_MEMORY ? ALLOCATIONS : COMPUTE;
}

/* The host's workers and threads do not wait for each other, as a device's queues do. */
static history *queue_history(histories *past, const cwi_event *event)
{
    return event->place > 0 ? &past->queues[event->place][queue_of(event)]
                            : &past->tracks[event->track];
}

static history *thread_history(histories *past, const cwi_event *event)
{
    const cwi_timeline *timeline = past->timeline;
    size_t item = timeline->items.items[event->item - 1].event;
    return &past->threads[timeline->events.items[item].track];
}

static int compare_ends(const void *left, const void *right)
{
    const cwi_event *a = *(const cwi_event *const *)left;
    const cwi_event *b = *(const cwi_event *const *)right;
    return a->end != b->end ? cwi_compare(a->end, b->end) : (a > b) - (a < b);
}

static int compare_submissions(const void *left, const void *right)
{
    const cwi_event *a = *(const cwi_event *const *)left;
    const cwi_event *b = *(const cwi_event *const *)right;
    return a->submitted != b->submitted ? cwi_compare(a->submitted, b->submitted)
                                        : (a > b) - (a < b);
}

static bool fill_histories(histories *past)
{
    const cwi_timeline *timeline = past->timeline;
    past->threads = cwi_alloc(timeline->tracks.count, sizeof *past->threads);
    past->tracks = cwi_alloc(timeline->tracks.count, sizeof *past->tracks);
    bool enough = past->threads && past->tracks;
    uint64_t last_run = 0;
    for (size_t i = 0; enough && i < timeline->events.count; i++) {
        const cwi_event *event = &timeline->events.items[i];
        enough = (!cwi_is_replayed(event) || CWI_PUSH(past->all, event)) &&
                 (event->run == last_run || event->run == 0 || CWI_PUSH(past->submissions, event));
        last_run = event->run;
    }
    CWI_SORT(past->submissions, compare_submissions);
    CWI_SORT(past->all, compare_ends);
    for (size_t i = 0; enough && i < past->all.count; i++) {
        const cwi_event *event = past->all.items[i];
        history *own[] = {
            event->category == CWI_CATEGORY_BARRIER ? NULL : queue_history(past, event),
            event->item ? thread_history(past, event) : NULL,
            event->category == CWI_CATEGORY_BUILD ? &past->builds : NULL,
            event->category == CWI_CATEGORY_MEMORY && event->place == 0 ? &past->host_memory : NULL,
            cwi_event_is_command(event) ? &past->commands : NULL,
            cwi_event_is_command(event) ? &past->places[event->place] : NULL,
        };
        for (size_t j = 0; j < sizeof own / sizeof(history *); j++) {
            enough &= !own[j] || CWI_PUSH(*own[j], event);
        }
    }
    return enough;
}

static void free_histories(histories *past)
{
    for (size_t place = 0; place < CWI_MAX_PLACES; place++) {
        free(past->places[place].items);
        for (size_t queue = 0; queue < QUEUE_KINDS; queue++) {
            free(past->queues[place][queue].items);
        }
    }
    for (size_t i = 0; past->threads && past->tracks && i < past->timeline->tracks.count; i++) {
        free(past->threads[i].items);
        free(past->tracks[i].items);
    }
    free(past->threads);
    free(past->tracks);
    free(past->all.items);
    free(past->commands.items);
    free(past->builds.items);
    free(past->host_memory.items);
    free(past->submissions.items);
}

/* The last that ended by `time`, which is not after the start of `event`, and comes before it. */
static const cwi_event *latest(const history *among, uint64_t time, const cwi_event *event)
{
    size_t count = 0;
    for (size_t limit = among->count; count < limit;) {
        size_t middle = (count + limit) / 2;
        const cwi_event *other = among->items[middle];
        if (other->end < time || (other->end == time && other < event)) {
            count = middle + 1;
        } else {
            limit = middle;
        }
    }
    return count > 0 ? among->items[count - 1] : NULL;
}

static uint64_t end_of(const cwi_event *event)
{
    return event ? event->end : 0;
}

static size_t position_of(const histories *past, const cwi_event *event)
{
    return event ? (size_t)(event - past->timeline->events.items) : CWI_NO_EVENT;
}

/* `before` if the event started promptly after it, and else NULL. */
static const cwi_event *if_prompt(const cwi_event *before, const cwi_event *event, uint64_t ready)
{
    return event->start - end_of(before) <= CWI_MAX(PROMPTLY, (event->start - ready) / 8) ? before
                                                                                          : NULL;
}

/* What let a command go that was still waiting at `ready`, or NULL. The scheduler acts when a
 * command ends. A driver may hold one back for a build, for another that uses its memory, or while
 * it pins host memory. */
static const cwi_event *find_release(const histories *past, const cwi_event *event, uint64_t ready)
{
    const cwi_event *suspects[] = {
        latest(&past->commands, CWI_MIN(event->issued, event->start), event),
        event->place > 0 ? latest(&past->builds, event->start, event) : NULL,
        if_prompt(latest(&past->places[event->place], event->start, event), event, ready),
        if_prompt(latest(&past->host_memory, event->start, event), event, ready),
    };
    const cwi_event *found = NULL;
    for (size_t i = 0; i < sizeof suspects / sizeof(const cwi_event *); i++) {
        found = end_of(suspects[i]) > CWI_MAX(ready, end_of(found)) ? suspects[i] : found;
    }
    return found;
}

/* An allocation belongs to no run. It is taken to be for the last one that had been submitted. */
static const cwi_event *find_client(const histories *past, const cwi_event *event)
{
    size_t count = 0;
    for (size_t limit = past->submissions.count; count < limit;) {
        size_t middle = (count + limit) / 2;
        if (past->submissions.items[middle]->submitted <= event->issued) {
            count = middle + 1;
        } else {
            limit = middle;
        }
    }
    return count > 0 ? past->submissions.items[count - 1] : event;
}

/* The last work of the client's thread; for a thread's first, what ended before its item began. */
static const cwi_event *find_prompt(histories *past, const cwi_event *client, uint64_t begun,
                                    const cwi_event *event)
{
    const cwi_timeline *timeline = past->timeline;
    if (client->item == 0) {
        return latest(&past->all, begun, event);
    }
    const cwi_event *own = latest(thread_history(past, client), begun, event);
    const cwi_event *item = &timeline->events.items[timeline->items.items[client->item - 1].event];
    return own ? own : latest(&past->all, CWI_MIN(item->start, begun), event);
}

static cwi_replay_step find_step(histories *past, const cwi_event *event)
{
    const cwi_timeline *timeline = past->timeline;
    bool is_command = cwi_event_is_command(event);
    /* Memory is freed when the program lets go of it, long after any submission. */
    bool frees = event->category == CWI_CATEGORY_MEMORY &&
                 strcmp(cwi_word_text(timeline, event->name), "free") == 0;
    const cwi_event *client =
        is_command && event->run == 0 && !frees ? find_client(past, event) : event;
    uint64_t begun = is_command ? CWI_MIN(frees ? event->issued : client->submitted, event->start)
                                : event->start;
    const cwi_event *prompt = find_prompt(past, client, begun, event);
    const cwi_event *ahead = latest(queue_history(past, event), event->start, event);

    uint64_t ready = CWI_MAX(begun, end_of(ahead));
    for (size_t i = 0; i < event->after_count; i++) {
        ready = CWI_MAX(ready,
                        timeline->events.items[timeline->after.items[event->first_after + i]].end);
    }
    ready = CWI_MIN(ready, event->start);
    const cwi_event *release = is_command ? find_release(past, event, ready) : NULL;
    return (cwi_replay_step){
        .queued_behind = position_of(past, ahead),
        .released_by = position_of(past, release),
        .prompt = position_of(past, prompt),
        .begun = begun,
        .pause = begun - end_of(prompt),
        .delay = event->start - CWI_MAX(ready, end_of(release)),
    };
}

typedef struct hold {
    uint64_t until;
    size_t by;
} hold;

static void hold_for(hold *longest, const cwi_replay *replay, size_t event, uint64_t more)
{
    uint64_t until = (event == CWI_NO_EVENT ? 0 : replay->ends[event]) + more;
    if (until > longest->until) {
        *longest = (hold){until, event};
    }
}

static hold find_hold(const cwi_replay *replay, size_t position, uint64_t pause)
{
    const cwi_timeline *timeline = replay->timeline;
    const cwi_event *event = &timeline->events.items[position];
    const cwi_replay_step *step = &replay->steps[position];
    hold longest = {0, CWI_NO_EVENT};
    for (size_t i = 0; i < event->after_count; i++) {
        hold_for(&longest, replay, timeline->after.items[event->first_after + i], 0);
    }
    hold_for(&longest, replay, step->queued_behind, 0);
    hold_for(&longest, replay, step->released_by, 0);
    hold_for(&longest, replay, step->prompt, pause);
    return longest;
}

/* Returns the event that ends last, and when. `trims` may be NULL. */
static hold play(cwi_replay *replay, const cwi_trim *trims)
{
    hold last = {0, CWI_NO_EVENT};
    for (size_t i = 0; i < replay->timeline->events.count; i++) {
        const cwi_event *event = &replay->timeline->events.items[i];
        if (cwi_is_replayed(event)) {
            const cwi_replay_step *step = &replay->steps[i];
            cwi_trim trim = trims ? trims[i] : (cwi_trim){0};
            replay->ends[i] = find_hold(replay, i, step->pause - trim.pause).until + step->delay -
                              trim.delay + cwi_event_length(event) - (uint64_t)trim.work;
            hold_for(&last, replay, i, 0);
        }
    }
    return last;
}

bool cwi_replay_prepare(cwi_replay *replay, const cwi_timeline *timeline)
{
    *replay = (cwi_replay){.timeline = timeline};
    replay->steps = cwi_alloc(timeline->events.count, sizeof *replay->steps);
    replay->ends = cwi_alloc(timeline->events.count, sizeof *replay->ends);
    histories past = {.timeline = timeline};
    bool enough = replay->steps && replay->ends && fill_histories(&past);
    for (size_t i = 0; enough && i < timeline->events.count; i++) {
        if (cwi_is_replayed(&timeline->events.items[i])) {
            replay->steps[i] = find_step(&past, &timeline->events.items[i]);
        }
    }
    free_histories(&past);
    if (!enough) {
        return false;
    }
    hold last = play(replay, NULL);
    replay->length = last.until;
    for (size_t at = last.by; at != CWI_NO_EVENT;
         at = find_hold(replay, at, replay->steps[at].pause).by) {
        replay->steps[at].is_binding = true;
    }
    return true;
}

void cwi_replay_free(cwi_replay *replay)
{
    free(replay->steps);
    free(replay->ends);
}

uint64_t cwi_replay_saving(cwi_replay *replay, const cwi_trim *trims)
{
    return replay->length - CWI_MIN(play(replay, trims).until, replay->length);
}
