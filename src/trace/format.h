/* What the writer and the reader of trace files agree on. docs/tracing.md describes the format. */
#ifndef CWI_TRACE_FORMAT_H
#define CWI_TRACE_FORMAT_H

#include "trace/record.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum {
    CWI_TRACE_FORMAT = 1,
    /* A place is the host (0) or a device (its position + 1). Viewers set process 0 apart, so the
     * place's "pid" is one more. */
    CWI_FIRST_PID = 1
};

/* The latest time that a trace can hold, in nanoseconds: about 104 days. A double holds every time
 * up to this exactly. */
#define CWI_TRACE_LAST_TIME (UINT64_C(1) << 53)

/* A key of the outer object, which is true in the ending that a file has until it is closed. */
#define CWI_CUT_SHORT_KEY "cut_short"

typedef enum cwi_category {
    CWI_CATEGORY_KERNEL,
    CWI_CATEGORY_HOST,
    CWI_CATEGORY_TRANSFER,
    CWI_CATEGORY_COPY,
    CWI_CATEGORY_FILL,
    CWI_CATEGORY_COMBINE,
    CWI_CATEGORY_MEMORY,
    CWI_CATEGORY_BARRIER,
    CWI_CATEGORY_EVICTION,
    CWI_CATEGORY_BUILD, /* from here on they are spans: work of a thread, outside the commands */
    CWI_CATEGORY_FILE,
    CWI_CATEGORY_OTHER,
    CWI_CATEGORY_ITEM /* no "X" event: the reader makes it of an item's beginning and end */
} cwi_category;

static inline const char *cwi_category_name(cwi_category category)
{
    static const char *const names[] = {"kernel",  "host",   "transfer", "copy",     "fill",
                                        "combine", "memory", "barrier",  "eviction", "build",
                                        "file",    "other",  "item"};
    return names[category];
}

static inline cwi_category cwi_category_named(const char *name)
{
    cwi_category category = CWI_CATEGORY_KERNEL;
    while (category < CWI_CATEGORY_OTHER && strcmp(name, cwi_category_name(category)) != 0) {
        category++;
    }
    return category;
}

static inline const char *cwi_unsplit_name(cwi_unsplit reason)
{
    static const char *const names[CWI_UNSPLIT_COUNT] = {
        "unknown", "one_device", "pinned",  "off",     "policy",    "library",
        "kernel",  "float_sum",  "region",  "overlap", "reduction", "narrow",
        "short",   "other_work", "no_gain", "tiled"};
    return names[reason];
}

static inline const char *cwi_unfused_name(cwi_unfused reason)
{
    static const char *const names[CWI_UNFUSED_COUNT] = {
        "unknown",  "fused", "off",     "alone",    "unread",  "kernel", "range", "local",
        "settings", "edge",  "barrier", "struct",   "options", "shared", "split", "beside",
        "full",     "ids",   "unpaid",  "building", "failed",  "slower", "unfit", "too_many"};
    return names[reason];
}

/* For qsort. */
static inline int cwi_compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* Rounds to a time that a trace can hold. NaN becomes 0. */
static inline uint64_t cwi_trace_time(double nanoseconds)
{
    if (nanoseconds >= (double)CWI_TRACE_LAST_TIME) {
        return CWI_TRACE_LAST_TIME;
    }
    return nanoseconds > 0 ? (uint64_t)llround(nanoseconds) : 0;
}

#endif
