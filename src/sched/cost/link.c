/* Learns the rates of the links between the host and the devices. */
#include "sched/cost/cost.h"

/* The keys for uploads and downloads of owned and of borrowed data. */
static const uint64_t LINK_KEYS[2] = {1, 2};
static const double TYPICAL_COPY_BYTES = 16 << 20;

double cwi_link_rate(cwi_costs *costs, const cw_device *device, bool borrowed)
{
    cwi_estimate estimate =
        cwi_cost_estimate(cwi_costs_find(costs, LINK_KEYS[borrowed]), device, TYPICAL_COPY_BYTES);
    return estimate.evidence >= CWI_CONFIRMED ? TYPICAL_COPY_BYTES / estimate.seconds : 0;
}

void cwi_link_learn(cwi_costs *costs, const cw_device *device, bool borrowed, double bytes,
                    double seconds, double now)
{
    cwi_cost_learn(costs, cwi_costs_find(costs, LINK_KEYS[borrowed]), device, bytes, seconds, now);
}
