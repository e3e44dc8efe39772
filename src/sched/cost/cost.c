/* Learns timings, and estimates from the nearest ones. */
#include "sched/cost/cost.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Shorter launches are timed once in so many, or once in so long if that is rarer. */
enum { SAMPLE_EVERY = 64, RAREST_SAMPLES = 256 };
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
static bool is_stale(const cwi_timing *timing, double latest_sample)
{
    return latest_sample - timing->sampled_at > STALE_LENGTHS * timing->seconds;
}

cwi_estimate cwi_cost_estimate(cwi_cost *cost, const cw_device *device, double items)
{
    cwi_estimate estimate = {0};
    int bucket = bucket_of(items);
    cwi_timing *own = NULL;
    cwi_timing *confirmed = NULL;
    cwi_timing *foreign = NULL;
    const cwi_timing *latest = NULL;
    for (size_t i = 0; cost && i < cost->timings.count; i++) {
        cwi_timing *timing = &cost->timings.items[i];
        if (timing->model != device->model) {
            foreign = nearer(foreign, timing, bucket);
            continue;
        }
        own = nearer(own, timing, bucket);
        if (timing->sample_count >= CWI_CONFIRMED) {
            confirmed = nearer(confirmed, timing, bucket);
        }
        estimate.evidence += timing->sample_count;
        latest = latest && latest->sampled_at >= timing->sampled_at ? latest : timing;
    }
    estimate.sampled_at = latest ? latest->sampled_at : 0;
    /* A single sample is believed only where it is the better news, so that it gets a second. */
    const cwi_timing *second = confirmed ? confirmed : foreign;
    if (own || second) {
        estimate.seconds = scaled(own ? own : second, device, items);
    } else {
        estimate.seconds = device->launch_seconds + items * GUESSED_ITEM_SECONDS / device->speed;
    }
    if (own && second && own != confirmed) {
        estimate.seconds = CWI_MIN(estimate.seconds, scaled(second, device, items));
    }
    if (own && is_stale(own, estimate.sampled_at)) {
        estimate.seconds = CWI_MIN(estimate.seconds, scaled(latest, device, items));
    }
    estimate.timing = own && own->bucket == bucket ? own : NULL;
    return estimate;
}

bool cwi_estimate_wants_sample(const cwi_estimate *estimate)
{
    cwi_timing *timing = estimate->timing;
    if (!timing || !timing->learned || timing->sample_count < CWI_CONFIRMED ||
        estimate->seconds >= ALWAYS_TIMED_SECONDS) {
        return true;
    }
    if (timing->untimed) {
        timing->untimed--;
        return false;
    }
    double every = CWI_MIN(SAMPLE_SECONDS / estimate->seconds, RAREST_SAMPLES);
    timing->untimed = CWI_MAX((unsigned)every, SAMPLE_EVERY) - 1;
    return true;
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

bool cwi_cost_learn(cwi_costs *costs, cwi_cost *cost, const cw_device *device, double items,
                    double seconds, double now)
{
    if (!cost) {
        return false;
    }
    cwi_estimate before = cwi_cost_estimate(cost, device, items);
    cwi_timing *timing = find_timing(cost, device->model, bucket_of(items));
    if (!timing) {
        if (!CWI_PUSH(
                cost->timings,
                (cwi_timing){.model = device->model, .bucket = bucket_of(items), .items = items})) {
            return false;
        }
        timing = &cost->timings.items[cost->timings.count - 1];
    }
    if (is_stale(timing, before.sampled_at) &&
        seconds * NOTABLE_CHANGE < scaled(timing, device, items)) {
        timing->sample_count = 0;
    }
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
