/* Decides whether a launch is worth splitting over several devices, and where to cut it. */
#include "sched/cost/profile.h"
#include "sched/placement/internal.h"

#include <math.h>

enum { REFINEMENTS = 3, SHORTEST_SPLIT_HANDOVERS = 4 };

static const double SHORTEST_TRIED_SECONDS = 300e-6;
static const double LEAST_GAIN = 0.1;   /* for splitting what ran on one device */
static const double LEAST_SHIFT = 0.05; /* of gain, for moving the cuts */
static const double TRIAL_SHARE = 0.25; /* of what an unmeasured device would get by its claim */
static const double MOST_TRIAL_LOSS = 0.5;
static const double MOST_EQUAL_LOSS = 0.25;

/* What a partition is predicted to take. */
typedef struct appraisal {
    double score;
    double crossing;
    double seconds[CWI_MAX_DEVICES]; /* of each part, with its share of the one-off copies */
    double slowest;
    double mean;
} appraisal;

static cw_box part_items(const cwi_choice *choice, const cwi_partition *partition, unsigned part)
{
    cw_box items = cwi_task_range(choice->task);
    items.origin[partition->axis] = partition->cuts[part];
    items.extent[partition->axis] = partition->cuts[part + 1] - partition->cuts[part];
    return items;
}

/* Each part of a sum has its copy filled, brought to the host and added there. */
static double combining_seconds(const cwi_choice *choice, const cw_device *device)
{
    const cwi_access *accesses = cwi_task_accesses(choice->run->body, choice->task);
    double seconds = 0;
    for (size_t i = 0; choice->task->sums && i < choice->task->access_count; i++) {
        if (accesses[i].mode == CW_REDUCE_SUM) {
            size_t bytes = cwi_access_data(choice->run->body, &accesses[i])->bytes;
            seconds += device->handover_seconds + (double)bytes / device->combined_bytes_per_second;
        }
    }
    return seconds;
}

static void appraise(cwi_placement *placement, const cwi_choice *choice,
                     const cwi_partition *partition, appraisal *result)
{
    result->score = 0;
    result->crossing = 0;
    result->slowest = 0;
    result->mean = 0;
    double handover = 0;
    double combining = 0;
    for (unsigned part = 0; part < partition->count; part++) {
        unsigned device = partition->devices[part];
        cw_box items = part_items(choice, partition, part);
        cwi_forecast forecast =
            cwi_forecast_of(placement, choice->run, choice->task, &items, device);
        double seconds =
            forecast.launch.seconds + forecast.recurring + forecast.moves / choice->repeats;
        const cw_device *record = cwi_mem_device(placement->mem, device);
        handover = CWI_MAX(handover, record->handover_seconds);
        combining += combining_seconds(choice, record);
        result->seconds[part] = seconds;
        result->slowest = CWI_MAX(result->slowest, seconds);
        result->mean += seconds / partition->count;
        result->crossing = CWI_MAX(result->crossing, forecast.crossing);
        result->score = CWI_MAX(result->score, cwi_choice_start(placement, choice, device, 0) +
                                                   choice->repeats * seconds);
    }
    double turns = choice->task->takes_turns ? partition->count : 1;
    double serial = turns > 1 ? result->mean * turns - result->slowest : 0;
    result->score += choice->repeats * (turns * handover + serial + combining);
}

/* Cuts the work in proportion to the shares. A device whose share is less than a granule is left
 * out. */
static void cut(const cwi_choice *choice, const double *shares, cwi_device_set devices,
                cwi_partition *partition)
{
    size_t extent = choice->task->range[partition->axis];
    size_t granule = cwi_cut_granule(choice->task, partition->axis, extent,
                                     4 * (size_t)cwi_device_total(devices));
    double total = 0;
    for (cwi_device_set set = devices; set; set &= set - 1) {
        total += shares[cwi_lowest_device(set)];
    }
    size_t granules = extent / granule;
    double sum = 0;
    partition->count = 0;
    partition->cuts[0] = 0;
    for (cwi_device_set set = devices; set; set &= set - 1) {
        sum += shares[cwi_lowest_device(set)];
        double place = cwi_place_after(choice->cost, partition->axis, sum / total);
        size_t end = set & (set - 1) ? CWI_MIN((size_t)(place * (double)granules + 0.5), granules)
                                     : granules;
        end = end == granules ? extent : end * granule;
        if (end > partition->cuts[partition->count]) {
            partition->devices[partition->count++] = (uint8_t)cwi_lowest_device(set);
            partition->cuts[partition->count] = end;
        }
    }
}

/* Sets each share to the device's rate in the partition. Devices of one model get one rate, so that
 * their cuts do not follow where the data happens to lie. */
static void rebalance(const cwi_placement *placement, const cwi_choice *choice,
                      const cwi_partition *partition, const appraisal *found, double *shares)
{
    for (unsigned device = 0; device < placement->device_count; device++) {
        double items = 0;
        double seconds = 0;
        for (unsigned part = 0; part < partition->count; part++) {
            if (cwi_mem_device(placement->mem, partition->devices[part])->model ==
                cwi_mem_device(placement->mem, device)->model) {
                cw_box box = part_items(choice, partition, part);
                items += cwi_task_size(choice->cost, choice->run->body, choice->task, &box);
                seconds += found->seconds[part];
            }
        }
        shares[device] = items > 0 ? items / seconds : 0;
    }
}

/* A first, small piece, but one that keeps all of the device's compute units busy. */
static double trial_share(const cwi_choice *choice, const cw_device *device, double share,
                          double total)
{
    cw_box range = cwi_task_range(choice->task);
    double filling = 2 * (double)device->info.compute_units /
                     (double)cwi_group_count(device, choice->task, &range);
    return CWI_MAX(share * TRIAL_SHARE, total * CWI_MIN(filling, 0.125));
}

/* Gives the first shares, and returns whether one is a trial of a device that is unmeasured. */
static bool guess_shares(cwi_placement *placement, const cwi_choice *choice, cwi_device_set devices,
                         double *shares)
{
    cw_box range = cwi_task_range(choice->task);
    cwi_device_set unmeasured = 0;
    double total = 0;
    double best = 0;
    for (cwi_device_set set = devices; set; set &= set - 1) {
        unsigned device = cwi_lowest_device(set);
        cwi_estimate estimate = cwi_cost_estimate(
            choice->cost, cwi_mem_device(placement->mem, device), (double)cwi_box_volume(&range));
        shares[device] = 1 / estimate.seconds;
        total += shares[device];
        best = CWI_MAX(best, shares[device]);
        unmeasured |= estimate.evidence < CWI_CONFIRMED ? cwi_device_bit(device) : 0;
    }
    bool tries = false;
    for (; unmeasured; unmeasured &= unmeasured - 1) {
        unsigned device = cwi_lowest_device(unmeasured);
        if (shares[device] < best / 2) {
            shares[device] =
                trial_share(choice, cwi_mem_device(placement->mem, device), shares[device], total);
            tries = true;
        }
    }
    return tries;
}

static unsigned slowest_device(const cwi_partition *partition, const appraisal *found)
{
    unsigned part = 0;
    while (part + 1 < partition->count && found->seconds[part] < found->slowest) {
        part++;
    }
    return partition->devices[part];
}

/* Refines the shares, as costs are not proportional to size. A device whose fixed costs keep it the
 * slowest however little it gets is left out. */
static double balance(cwi_placement *placement, cwi_choice *choice, cwi_device_set devices,
                      double *shares)
{
    double best = INFINITY;
    cwi_partition trial = {.axis = choice->fresh.axis};
    for (unsigned round = 1; cwi_device_total(devices) > 1; round++) {
        cut(choice, shares, devices, &trial);
        if (trial.count < 2) {
            break;
        }
        appraisal found;
        appraise(placement, choice, &trial, &found);
        if (found.score < best) {
            best = found.score;
            choice->fresh = trial;
        }
        if (found.slowest <= found.mean * (round < REFINEMENTS ? 1.01 : 1.2)) {
            break;
        }
        rebalance(placement, choice, &trial, &found, shares);
        if (round >= REFINEMENTS) {
            devices &= ~cwi_device_bit(slowest_device(&trial, &found));
        }
    }
    return best;
}

static bool is_usable(const cwi_choice *choice, const cwi_partition *partition)
{
    const cwi_task *task = choice->task;
    bool usable = (task->split_axes & (1U << partition->axis)) &&
                  partition->cuts[partition->count] == task->range[partition->axis];
    for (unsigned part = 0; usable && part < partition->count; part++) {
        usable = (choice->allowed & cwi_device_bit(partition->devices[part])) &&
                 partition->cuts[part] % cwi_cut_unit(task, partition->axis) == 0;
    }
    return usable;
}

/* The partition that the task's data was last split by, if it suits the task. */
static cwi_partition *find_inherited(const cwi_placement *placement, const cwi_choice *choice)
{
    const cwi_access *accesses = cwi_task_accesses(choice->run->body, choice->task);
    cwi_partition *found = NULL;
    for (size_t i = 0; i < choice->task->access_count; i++) {
        size_t id = cwi_access_data(choice->run->body, &accesses[i])->id;
        cwi_partition *partition =
            id < placement->partitions.count ? placement->partitions.items[id] : NULL;
        if (accesses[i].pattern != CWI_NONE && partition && is_usable(choice, partition) &&
            (!found || (partition->in_force && !found->in_force))) {
            found = partition;
        }
    }
    return found;
}

/* Leaves the partition with the task's data; NULL says that they ran on one device. */
static void remember(cwi_placement *placement, const cwi_choice *choice,
                     const cwi_partition *partition)
{
    const cwi_access *accesses = cwi_task_accesses(choice->run->body, choice->task);
    for (size_t i = 0; i < choice->task->access_count; i++) {
        size_t id = cwi_access_data(choice->run->body, &accesses[i])->id;
        while (placement->partitions.count <= id && CWI_PUSH(placement->partitions, NULL)) {
        }
        if (accesses[i].pattern == CWI_NONE || placement->partitions.count <= id) {
            continue;
        }
        cwi_partition **known = &placement->partitions.items[id];
        if (partition && !*known) {
            *known = cwi_alloc(1, sizeof **known);
        }
        if (partition && *known && *known != partition) {
            **known = *partition;
        } else if (!partition && *known) {
            (*known)->in_force = false;
        }
    }
}

static cwi_device_set free_in_time(const cwi_placement *placement, const cwi_choice *choice,
                                   double start)
{
    cwi_device_set devices = 0;
    for (cwi_device_set set = choice->allowed; set; set &= set - 1) {
        if (cwi_choice_start(placement, choice, cwi_lowest_device(set), 0) <
            start + choice->seconds) {
            devices |= cwi_device_bit(cwi_lowest_device(set));
        }
    }
    return devices;
}

/* How much worse than one device a split may look before it is undone. Between equal devices the
 * loss is no more than the overhead of a part, which noise would otherwise hide and show in turn.
 */
static double tolerance(const cwi_placement *placement, const cwi_partition *partition)
{
    for (unsigned part = 1; part < partition->count; part++) {
        if (cwi_mem_device(placement->mem, partition->devices[part])->model !=
            cwi_mem_device(placement->mem, partition->devices[0])->model) {
            return 0;
        }
    }
    return MOST_EQUAL_LOSS;
}

/* Keeps the cuts that are in force unless one device is better. Says whether they are beyond doubt.
 */
static bool consider_inherited(cwi_placement *placement, cwi_choice *choice,
                               cwi_partition *inherited)
{
    appraisal found;
    appraise(placement, choice, inherited, &found);
    /* What a stagger has left on the other side of a cut does not cross in every launch. */
    inherited->traffic = inherited->drift.is_staggered ? inherited->traffic : found.crossing;
    inherited->seconds = found.slowest;
    found.score += (choice->repeats - 1) * inherited->traffic;
    double span = choice->score - cwi_choice_start(placement, choice, choice->device, 0);
    if (found.score > choice->score + span * tolerance(placement, inherited)) {
        return false;
    }
    choice->partition = inherited;
    choice->score = found.score;
    choice->reason = "split as its data already is";
    return inherited->count == cwi_device_total(choice->allowed) &&
           found.slowest <= found.mean * (1 + LEAST_SHIFT / 2);
}

/* Returns whether it chose a trial, which is not worth remembering. */
static bool consider_fresh(cwi_placement *placement, cwi_choice *choice, double start,
                           double traffic)
{
    cw_box range = cwi_task_range(choice->task);
    cwi_device_set devices = free_in_time(placement, choice, start);
    if (cwi_device_total(devices) < 2 ||
        !cwi_cut_axis(choice->run->body, choice->task, &range, cwi_device_total(devices),
                      &choice->fresh.axis)) {
        choice->unsplit =
            cwi_device_total(devices) < 2 ? CWI_UNSPLIT_OTHER_WORK : CWI_UNSPLIT_NARROW;
        return false;
    }
    double shares[CWI_MAX_DEVICES] = {0};
    double span = choice->score - start;
    if (guess_shares(placement, choice, devices, shares)) {
        appraisal found;
        cut(choice, shares, devices, &choice->fresh);
        appraise(placement, choice, &choice->fresh, &found);
        if (choice->fresh.count > 1 && choice->seconds >= SHORTEST_TRIED_SECONDS &&
            found.score <= choice->score + span * MOST_TRIAL_LOSS) {
            choice->partition = &choice->fresh;
            choice->reason = "split, with a small piece to measure a device by";
            return true;
        }
    }
    double score = balance(placement, choice, devices, shares) + (choice->repeats - 1) * traffic;
    if (score <= choice->score - span * (choice->partition ? LEAST_SHIFT : LEAST_GAIN)) {
        choice->fresh.in_force = true;
        choice->fresh.traffic = traffic;
        choice->partition = &choice->fresh;
        choice->reason = "split in proportion to speed";
    }
    return false;
}

void cwi_consider_split(cwi_placement *placement, cwi_choice *choice)
{
    cwi_partition *inherited = find_inherited(placement, choice);
    bool in_force = inherited && inherited->in_force;
    double start = cwi_choice_start(placement, choice, choice->device, 0);
    bool settled = in_force && consider_inherited(placement, choice, inherited);
    /* Whole tasks use the devices better than parts do, if there are enough of them. */
    size_t other_work = CWI_MAX(placement->ready->heap.count + placement->backlogged + 1,
                                cwi_runs_working(placement->runs));
    other_work = CWI_MAX(other_work, choice->run->breadth / 2);
    double shortest =
        SHORTEST_SPLIT_HANDOVERS * cwi_mem_device(placement->mem, choice->device)->handover_seconds;
    choice->unsplit = other_work >= cwi_device_total(choice->allowed) ? CWI_UNSPLIT_OTHER_WORK
                      : choice->seconds < shortest                    ? CWI_UNSPLIT_SHORT
                                                                      : CWI_UNSPLIT_NO_GAIN;
    bool tries = !settled && choice->unsplit == CWI_UNSPLIT_NO_GAIN &&
                 consider_fresh(placement, choice, start, inherited ? inherited->traffic : 0);
    if (in_force || (choice->partition && !tries)) {
        remember(placement, choice, tries ? NULL : choice->partition);
    }
}
