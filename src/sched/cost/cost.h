/* The cost model: how long a kernel takes, by kind of device and by size, learned while running. */
#ifndef CWI_SCHED_COST_COST_H
#define CWI_SCHED_COST_COST_H

#include "base/alloc.h"
#include "base/facts.h"

enum {
    CWI_SAMPLES = 5,
    CWI_CONFIRMED = 2, /* samples, as any single one may be a first launch or a spike */
    CWI_COST_CHAINS = 512
};

/* The timings on one model of device, for sizes within half an octave. */
typedef struct cwi_timing {
    uint64_t model;
    double speed; /* the device's guesses, for carrying this over to others */
    double launch_seconds;
    int bucket;
    double items;   /* the size that the rest is scaled to */
    double seconds; /* the lower median of the samples */
    double samples[CWI_SAMPLES];
    uint64_t sample_count;
    double sampled_at;
    unsigned untimed; /* launches that may pass before the next one is timed */
    bool learned;     /* in this process */
} cwi_timing;

typedef struct cwi_cost {
    uint64_t key;
    struct cwi_cost *next;
    CWI_ARRAY(cwi_timing) timings;
    double spent; /* seconds of launches since an unmeasured device was last tried */
} cwi_cost;

/* All zero is empty. */
typedef struct cwi_costs {
    cwi_cost *chains[CWI_COST_CHAINS];
    bool learned;
} cwi_costs;

typedef struct cwi_estimate {
    double seconds;
    uint64_t evidence;  /* samples on this model of device, at any size */
    double sampled_at;  /* the latest of those */
    cwi_timing *timing; /* for this very size, or NULL; valid until the next sample */
} cwi_estimate;

void cwi_costs_clear(cwi_costs *costs);

/* Finds or adds. NULL, which the other functions take for knowing nothing, if there is no memory.
 */
cwi_cost *cwi_costs_find(cwi_costs *costs, uint64_t key);

cwi_estimate cwi_cost_estimate(cwi_cost *cost, const cw_device *device, double items);

/* Whether the launch that this estimate is for should be timed. Call it once a launch. */
bool cwi_estimate_wants_sample(const cwi_estimate *estimate);

/* Returns whether that changed the estimate by much. */
bool cwi_cost_learn(cwi_costs *costs, cwi_cost *cost, const cw_device *device, double items,
                    double seconds, double now);

/* Adds a timing, of which the model, the guesses, the items, the seconds and the sample count are
 * set, unless there is one for that model and size. */
void cwi_cost_adopt(cwi_cost *cost, cwi_timing timing);

/* The rate of a device's link, in bytes a second, for owned or borrowed data; 0 if it is unknown.
 */
double cwi_link_rate(cwi_costs *costs, const cw_device *device, bool borrowed);
void cwi_link_learn(cwi_costs *costs, const cw_device *device, bool borrowed, double bytes,
                    double seconds, double now);

/* cache.c. The cache is disposable, so these ignore whatever goes wrong. */
void cwi_costs_load(cwi_costs *costs, const char *folder);
void cwi_costs_save(cwi_costs *costs, const char *folder);

#endif
