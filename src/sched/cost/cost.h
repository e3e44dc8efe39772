/* The cost model: how long a kernel takes, by kind of device and by size, learned while running. */
#ifndef CWI_SCHED_COST_COST_H
#define CWI_SCHED_COST_COST_H

#include "base/alloc.h"
#include "base/facts.h"

enum {
    CWI_SAMPLES = 5,
    CWI_CONFIRMED = 2, /* samples, as any single one may be a first launch or a spike */
    CWI_COST_CHAINS = 512,
    CWI_SETTINGS = 8,
    CWI_PROFILE_BINS = 64,
    /* An experiment is made after so many times its predicted cost. */
    CWI_PATIENCE = 50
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
    double clock;     /* its cost's, at the last sample */
    unsigned retries; /* the times that it was doubted, and proved right */
    unsigned untimed; /* launches that may pass before the next one is timed */
    bool learned;     /* in this process */
} cwi_timing;

/* How the work of a kernel is spread along an axis of its launches. */
typedef struct cwi_profile {
    unsigned axis;
    float weights[CWI_PROFILE_BINS];   /* whose mean is 1 */
    float suspected[CWI_PROFILE_BINS]; /* the factors that the last launch would have them change by
                                        */
} cwi_profile;

/* The scalar arguments of a recent launch. */
typedef struct cwi_setting {
    uint32_t values; /* a hash */
    uint32_t launches;
} cwi_setting;

/* What is known of one kernel with one work-group size, or of one function. */
typedef struct cwi_cost {
    uint64_t key;
    struct cwi_cost *next;
    CWI_ARRAY(cwi_timing) timings;
    double clock;        /* the seconds of all its launches in this process */
    double link_seconds; /* of the copies that they needed */
    double tried_at; /* on that clock, when a device was last given a launch to be measured by */
    cwi_profile *profile; /* NULL while the work looks even */
    unsigned sampling;    /* short launches at sizes that lacked samples */
    long day;             /* when a process last ran it */

    /* Scalars that give it another length get a cost of their own. */
    cwi_setting settings[CWI_SETTINGS]; /* the latest first */
    uint32_t usual_values;              /* of the last sample that was no surprise */
    unsigned since_novelty;             /* launches since one was timed for its scalars */
    unsigned offshoots;                 /* the costs that came from it */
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
    bool is_near;       /* some size from half of this one up has been timed there */
    cwi_timing *timing; /* for this very size, or NULL; valid until the next sample */
} cwi_estimate;

void cwi_costs_clear(cwi_costs *costs);

/* Finds or adds. NULL, which the other functions take for knowing nothing, if there is no memory.
 */
cwi_cost *cwi_costs_find(cwi_costs *costs, uint64_t key);

/* Only finds. */
cwi_cost *cwi_costs_look_up(const cwi_costs *costs, uint64_t key);

/* Whether it has been timed on such a device, in this process or an earlier one. */
bool cwi_cost_knows(const cwi_cost *cost, const cw_device *device);

cwi_estimate cwi_cost_estimate(cwi_cost *cost, const cw_device *device, double items);

/* Whether the launch that this estimate is for should be timed. Call it once a launch. */
bool cwi_cost_wants_sample(cwi_cost *cost, const cwi_estimate *estimate);

/* Has the next launches timed, as untimed ones took far longer than predicted. */
void cwi_cost_distrust(cwi_cost *cost);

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
