/* Brings a driver's profiling clock onto the host's, and finds out if it does not keep time. */
#include "backend/opencl/queues/clock.h"

#include "base/alloc.h"

/* No clock that runs stands below this, in nanoseconds. rusticl's stamps are 0, 1, 2 and 3. */
enum { EARLIEST_STAMP = 1000 };

/* How far two good clocks may differ: at once, and as a share of the time that has passed. */
static const double SLACK_SECONDS = 1e-3;
static const double DRIFT = 0.01;

static double since_epoch(const cwi_cl_clock *clock, uint64_t stamp)
{
    return (double)(int64_t)(stamp - clock->epoch) * 1e-9;
}

static void calibrate(cwi_cl_clock *clock, const cwi_cl_stamps *stamps)
{
    clock->epoch = stamps->queued ? stamps->queued : stamps->start;
    clock->offset = clock->calibrated_at = stamps->issued_at;
    clock->least_offset = stamps->issued_at - since_epoch(clock, stamps->start);
    clock->most_offset = stamps->seen_at - since_epoch(clock, stamps->end);
}

/* No command starts before it was issued or ends after it was seen. Moving the offset just enough
 * to keep that true follows the drift between the clocks. */
bool cwi_cl_convert_stamps(cwi_cl_clock *clock, const cwi_cl_stamps *stamps, cwi_interval *times)
{
    if (cwi_cl_is_broken(clock) || stamps->end < stamps->start) {
        return false;
    }
    if (!cwi_cl_is_calibrated(clock)) {
        calibrate(clock, stamps);
    }
    double start = since_epoch(clock, stamps->start);
    double end = since_epoch(clock, stamps->end);
    double least = stamps->issued_at - start;
    double most = stamps->seen_at - end;
    double slack = SLACK_SECONDS + DRIFT * (stamps->seen_at - clock->calibrated_at);
    if (stamps->end < EARLIEST_STAMP ||
        CWI_MAX(least, clock->least_offset) > CWI_MIN(most, clock->most_offset) + slack) {
        clock->contradictions++;
        clock->epoch = 0;
        return false;
    }
    clock->offset = CWI_MIN(CWI_MAX(clock->offset, least), most);
    *times = (cwi_interval){start + clock->offset, end + clock->offset};
    return true;
}
