/* Learns timings, and estimates from the nearest ones. */
#include "sched/cost/cost.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Shorter launches are timed once in so many, or once in so long if that is rarer. */
enum { SAMPLE_EVERY = 64, RAREST_SAMPLES = 256, MOST_SAMPLING = 3, MOST_RETRIES = 20 };
static const double SAMPLE_SECONDS = 2e-3;

/* What a work-item is taken to cost on a device of speed 1 before anything is known. */
static const double GUESSED_ITEM_SECONDS = 4e-9;

/* Timing costs a few microseconds, which a launch of this length does not notice. */
static const double ALWAYS_TIMED_SECONDS = 200e-6;

static const double NOTABLE_CHANGE = 1.5;

/* A timing is doubted once other sizes have run for so many times its length without it. */
static const double STALE_LENGTHS = 200;

void cwi_costs_clear(cwi_costs *costs)
{
    for (size_t chain = 0; chain < CWI_COST_CHAINS; chain++) {
        while (costs->chains[chain]) {
            cwi_cost *cost = costs->chains[chain];
            costs->chains[chain] = cost->next;
            free(cost->timings.items);
            free(cost->profile);
            free(cost);
        }
    }
}

cwi_cost *cwi_costs_find(cwi_costs *costs, uint64_t key)
{
    cwi_cost **at = &costs->chains[key % CWI_COST_CHAINS];
    while (*at && (*at)->key != key) {
        at = &(*at)->next;
    }
    if (!*at && (*at = cwi_alloc(1, sizeof **at))) {
        (*at)->key = key;
    }
    return *at;
}

cwi_cost *cwi_costs_look_up(const cwi_costs *costs, uint64_t key)
{
    cwi_cost *cost = costs->chains[key % CWI_COST_CHAINS];
    while (cost && cost->key != key) {
        cost = cost->next;
    }
    return cost;
}

bool cwi_cost_knows(const cwi_cost *cost, const cw_device *device)
{
    bool knows = false;
    for (size_t i = 0; i < cost->timings.count; i++) {
        knows |= cost->timings.items[i].model == device->model;
    }
    return knows;
}

/* The exponent and the first bit after the point. */
static int bucket_of(double items)
{
    uint64_t bits = 0;
    memcpy(&bits, &items, sizeof bits);
    return (int)(bits >> 51);
}

static double scaled(const cwi_timing *timing, const cw_device *device, double items)
{
    double work = CWI_MAX(timing->seconds - timing->launch_seconds, 0) * items / timing->items;
    double slowness = timing->model == device->model ? 1 : timing->speed / device->speed;
    return device->launch_seconds + work * slowness;
}

static cwi_timing *nearer(cwi_timing *old, cwi_timing *next, int bucket)
{
    return old && abs(old->bucket - bucket) <= abs(next->bucket - bucket) ? old : next;
}

/* A size that looks slow is avoided, and so would never be found to have got better. */
static bool is_stale(const cwi_timing *timing, const cwi_timing *latest)
{
    return latest->clock - timing->clock > STALE_LENGTHS * timing->seconds;
}

/* So is a device whose timings were spikes. If other devices say that it should be far quicker, it
 * is doubted after a time between what a trial would take if they are right and if it is. */
static bool is_doubted(const cwi_cost *cost, const cwi_timing *latest, double seconds, double guess)
{
    double avoided = (cost->clock - latest->clock) / (CWI_PATIENCE << latest->retries);
    return seconds > 2 * guess && avoided > 0 && avoided * avoided > seconds * guess;
}

/* The timings that an estimate draws on. */
typedef struct sources {
    cwi_timing *own;       /* the nearest on this model of device */
    cwi_timing *confirmed; /* and of those with enough samples */
    cwi_timing *foreign;   /* the nearest on another */
    cwi_timing *latest;    /* on this model */
    bool doubted;
} sources;

static cwi_estimate estimate_from(const cwi_cost *cost, const cw_device *device, double items,
                                  sources *from)
{
    cwi_estimate estimate = {0};
    int bucket = bucket_of(items);
    for (size_t i = 0; cost && i < cost->timings.count; i++) {
        cwi_timing *timing = &cost->timings.items[i];
        if (timing->model != device->model) {
            from->foreign = nearer(from->foreign, timing, bucket);
            continue;
        }
        from->own = nearer(from->own, timing, bucket);
        if (timing->sample_count >= CWI_CONFIRMED) {
            from->confirmed = nearer(from->confirmed, timing, bucket);
        }
        estimate.evidence += timing->sample_count;
        estimate.is_near |= timing->bucket >= bucket - 2;
        from->latest = from->latest && from->latest->clock >= timing->clock ? from->latest : timing;
    }
    cwi_timing *own = from->own;
    if (!own) {
        estimate.seconds =
            from->foreign ? scaled(from->foreign, device, items)
                          : device->launch_seconds + items * GUESSED_ITEM_SECONDS / device->speed;
        return estimate;
    }
    estimate.seconds = scaled(own, device, items);
    estimate.sampled_at = from->latest->sampled_at;
    estimate.timing = own->bucket == bucket ? own : NULL;
    /* A single sample is believed only where it is the better news, so that it gets a second. */
    const cwi_timing *second = from->confirmed ? from->confirmed : from->foreign;
    if (second && own != from->confirmed) {
        estimate.seconds = CWI_MIN(estimate.seconds, scaled(second, device, items));
    }
    if (is_stale(own, from->latest)) {
        estimate.seconds = CWI_MIN(estimate.seconds, scaled(from->latest, device, items));
    }
    double guess = from->foreign ? scaled(from->foreign, device, items) : estimate.seconds;
    from->doubted = is_doubted(cost, from->latest, estimate.seconds, guess);
    return from->doubted
               ? (cwi_estimate){.seconds = guess, .evidence = 1, .sampled_at = estimate.sampled_at}
               : estimate;
}

cwi_estimate cwi_cost_estimate(cwi_cost *cost, const cw_device *device, double items)
{
    return estimate_from(cost, device, items, &(sources){0});
}

bool cwi_cost_wants_sample(cwi_cost *cost, const cwi_estimate *estimate)
{
    cwi_timing *timing = estimate->timing;
    if (!cost || !estimate->is_near || estimate->seconds >= ALWAYS_TIMED_SECONDS) {
        return true;
    }
    if (!timing || !timing->learned || timing->sample_count < CWI_CONFIRMED) {
        /* Hundreds of launches may be planned before the first sample is back. */
        return cost->sampling++ % SAMPLE_EVERY < MOST_SAMPLING;
    }
    if (timing->untimed) {
        timing->untimed--;
        return false;
    }
    double every = CWI_MIN(SAMPLE_SECONDS / estimate->seconds, RAREST_SAMPLES);
    timing->untimed = CWI_MAX((unsigned)every, SAMPLE_EVERY) - 1;
    return true;
}

void cwi_cost_distrust(cwi_cost *cost)
{
    for (size_t i = 0; i < cost->timings.count; i++) {
        cost->timings.items[i].untimed = 0;
    }
    cost->sampling = 0;
}

static cwi_timing *find_timing(const cwi_cost *cost, uint64_t model, int bucket)
{
    for (size_t i = 0; i < cost->timings.count; i++) {
        if (cost->timings.items[i].model == model && cost->timings.items[i].bucket == bucket) {
            return &cost->timings.items[i];
        }
    }
    return NULL;
}

static double lower_median(const cwi_timing *timing)
{
    size_t count = CWI_MIN(timing->sample_count, CWI_SAMPLES);
    double sorted[CWI_SAMPLES] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t at = i;
        for (; at > 0 && sorted[at - 1] > timing->samples[i]; at--) {
            sorted[at] = sorted[at - 1];
        }
        sorted[at] = timing->samples[i];
    }
    return sorted[(count - 1) / 2];
}

static bool differ(double a, double b)
{
    return a > b * NOTABLE_CHANGE || b > a * NOTABLE_CHANGE;
}

static void forget_model(cwi_cost *cost, uint64_t model)
{
    size_t kept = 0;
    for (size_t i = 0; i < cost->timings.count; i++) {
        if (cost->timings.items[i].model != model) {
            cost->timings.items[kept++] = cost->timings.items[i];
        }
    }
    cost->timings.count = kept;
}

bool cwi_cost_learn(cwi_costs *costs, cwi_cost *cost, const cw_device *device, double items,
                    double seconds, double now)
{
    if (!cost) {
        return false;
    }
    sources from = {0};
    cwi_estimate before = estimate_from(cost, device, items, &from);
    bool is_better =
        from.own && from.latest && seconds * NOTABLE_CHANGE < scaled(from.own, device, items);
    unsigned retries = from.latest ? from.latest->retries : 0;
    if (from.doubted && is_better) {
        forget_model(cost, device->model);
        retries = 0;
    } else if (is_better && before.timing && is_stale(before.timing, from.latest)) {
        before.timing->sample_count = 0;
    }
    cwi_timing *timing = find_timing(cost, device->model, bucket_of(items));
    if (!timing) {
        if (!CWI_PUSH(
                cost->timings,
                (cwi_timing){.model = device->model, .bucket = bucket_of(items), .items = items})) {
            return false;
        }
        timing = &cost->timings.items[cost->timings.count - 1];
    }
    timing->retries = CWI_MIN(retries + (from.doubted && !is_better), MOST_RETRIES);
    timing->clock = cost->clock += seconds;
    double least = device->launch_seconds;
    seconds = CWI_MAX(seconds, least);
    timing->speed = device->speed;
    timing->launch_seconds = least;
    timing->samples[timing->sample_count++ % CWI_SAMPLES] =
        least + (seconds - least) * timing->items / items;
    timing->seconds = lower_median(timing);
    timing->sampled_at = now;
    timing->learned = true;
    costs->learned = true;
    double after = cwi_cost_estimate(cost, device, items).seconds;
    if (seconds > 4 * after || after > 4 * seconds) {
        timing->untimed = 0;
    }
    return differ(before.seconds, after);
}

void cwi_cost_adopt(cwi_cost *cost, cwi_timing timing)
{
    timing.bucket = bucket_of(timing.items);
    for (size_t i = 0; i < timing.sample_count; i++) {
        timing.samples[i] = timing.seconds;
    }
    if (cost && !find_timing(cost, timing.model, timing.bucket)) {
        (void)CWI_PUSH(cost->timings, timing);
    }
}
