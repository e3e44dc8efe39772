/* Brings a driver's profiling clock onto the host's, and finds out if it does not keep time. */
#ifndef CWI_BACKEND_OPENCL_QUEUES_CLOCK_H
#define CWI_BACKEND_OPENCL_QUEUES_CLOCK_H

#include "backend/command.h"

/* All zero to start. */
typedef struct cwi_cl_clock {
    uint64_t epoch;                   /* a stamp; 0 until it is calibrated */
    double offset;                    /* the host's time at the epoch */
    double least_offset, most_offset; /* that the first command since then allows */
    double calibrated_at;
    unsigned contradictions;
} cwi_cl_clock;

/* What the driver and the host know of one command. */
typedef struct cwi_cl_stamps {
    uint64_t queued; /* needed only for calibrating; may be 0 */
    uint64_t start, end;
    double issued_at, seen_at;
} cwi_cl_stamps;

/* False if the stamps cannot be true. */
bool cwi_cl_convert_stamps(cwi_cl_clock *clock, const cwi_cl_stamps *stamps, cwi_interval *times);

static inline bool cwi_cl_is_calibrated(const cwi_cl_clock *clock)
{
    return clock->epoch != 0;
}

/* A clock may be set, or the machine sleep, so it takes more than one contradiction. */
static inline bool cwi_cl_is_broken(const cwi_cl_clock *clock)
{
    return clock->contradictions >= 3;
}

#endif
