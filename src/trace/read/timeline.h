/* A trace in memory: its devices, tracks and events. */
#ifndef CWI_TRACE_READ_TIMELINE_H
#define CWI_TRACE_READ_TIMELINE_H

#include "base/alloc.h"
#include "base/error.h"
#include "trace/format.h"
#include "trace/index.h"

/* The host and 64 devices. */
enum { CWI_MAX_PLACES = 65 };

/* An index into the timeline's `words`. 0 is the empty text. */
typedef uint32_t cwi_word;

/* An index into the timeline's `lists`, where words follow up to a 0. 0 is the empty list. */
typedef uint32_t cwi_word_list;

/* Times are in nanoseconds, from the start of the timeline's first event. */
typedef struct cwi_event {
    uint64_t start;
    uint64_t end;
    uint64_t submitted;
    uint64_t issued;
    uint64_t predicted;
    uint64_t id;
    uint64_t run;
    uint64_t task_id;
    uint64_t bytes; /* that it moved, allocated or evicted; of a task, that it touched */
    uint64_t shape; /* the same for boxes of one size that are all at the origin, or all off it */
    double volume;  /* of its box; at least 1 */
    size_t order;   /* in the file */
    size_t first_after; /* its dependencies are `after_count` entries of `after` from here */
    size_t after_count;
    uint32_t track;
    uint32_t item; /* its position in `items` plus one, or 0 */
    uint32_t part;
    uint32_t parts;
    cwi_word name;
    cwi_word category_name;
    cwi_word kernel;
    cwi_word reason;
    cwi_word task;
    cwi_word data; /* of a launch, the one that `unsplit` is about */
    cwi_word box;
    cwi_word failure;
    cwi_word_list reads;
    cwi_word_list writes;
    cwi_word_list fused_tasks; /* of a fused launch: two lists of one length */
    cwi_word_list fused_kernels;
    cwi_category category;
    cwi_unsplit unsplit;
    cwi_unfused unfused; /* CWI_FUSED if and only if it has those */
    uint8_t place;
    uint8_t source; /* the place whose contents an upload brings */
    bool has_id;
    bool download;
    bool eviction;
} cwi_event;

/* From the best to the worst. */
typedef enum cwi_outcome {
    CWI_OUTCOME_DONE,
    CWI_OUTCOME_UNFINISHED,
    CWI_OUTCOME_INTERRUPTED,
    CWI_OUTCOME_FAILED
} cwi_outcome;

static inline const char *cwi_outcome_name(cwi_outcome outcome)
{
    static const char *const names[] = {"done", "cut_short", "interrupted", "failed"};
    return names[outcome];
}

typedef struct cwi_item {
    size_t event; /* that has its name, its times and its failure */
    cwi_outcome outcome;
} cwi_item;

/* A run, or the work as a whole, failed or was interrupted. */
typedef struct cwi_mishap {
    uint64_t time;
    uint64_t run; /* or 0 */
    uint32_t item;
    cwi_word failure; /* 0 for an interruption */
} cwi_mishap;

typedef struct cwi_track {
    cwi_word name;
    uint8_t place;
    uint64_t order;
} cwi_track;

/* How much of a place's memory is allocated from `time` on. */
typedef struct cwi_sample {
    uint64_t time;
    uint64_t bytes;
    size_t order; /* in the file */
    uint8_t place;
} cwi_sample;

typedef struct cwi_site {
    cwi_word name;
    cwi_word kind; /* "host", "gpu", "cpu" or "other" */
    uint64_t budget_bytes;
    bool zero_copy;
} cwi_site;

typedef struct cwi_timeline {
    bool complete; /* not cut short */
    bool simulated;
    uint64_t length;
    cwi_site places[CWI_MAX_PLACES];
    size_t place_count;
    CWI_ARRAY(cwi_track) tracks;
    CWI_ARRAY(cwi_event) events;   /* by start; a dependency comes before those that have it */
    CWI_ARRAY(uint64_t) after;     /* indices of events; ids until cwi_timeline_link */
    CWI_ARRAY(cwi_sample) samples; /* by time */
    CWI_ARRAY(char *) words;       /* valid UTF-8, each once */
    CWI_ARRAY(cwi_word) lists;
    CWI_ARRAY(cwi_item) items;
    CWI_ARRAY(cwi_mishap) mishaps; /* in the file's order */
} cwi_timeline;

/* Reads a trace from memory into a zeroed timeline, which is to be freed whatever the outcome. A
 * message starts with `name`. */
cw_status cwi_timeline_read(cwi_timeline *timeline, const char *name, const char *bytes,
                            size_t size, cwi_error *error);
void cwi_timeline_free(cwi_timeline *timeline);

static inline const char *cwi_word_text(const cwi_timeline *timeline, cwi_word word)
{
    return timeline->words.items[word];
}

static inline size_t cwi_list_length(const cwi_timeline *timeline, cwi_word_list list)
{
    size_t length = 0;
    while (timeline->lists.items[list + length]) {
        length++;
    }
    return length;
}

static inline uint64_t cwi_event_length(const cwi_event *event)
{
    return event->end - event->start;
}

/* Whether devices' queues or the host's workers ran it, so that it may have dependencies. */
static inline bool cwi_event_is_command(const cwi_event *event)
{
    return event->category < CWI_CATEGORY_EVICTION;
}

static inline bool cwi_place_is(const cwi_timeline *timeline, size_t place, const char *kind)
{
    return strcmp(cwi_word_text(timeline, timeline->places[place].kind), kind) == 0;
}

/* Establishes the order, the origin of time and the dependencies that are described above. For the
 * reader; false if there was no memory. */
bool cwi_timeline_link(cwi_timeline *timeline);

#endif
