/* The policies that choose a device for a task. */
#include "sched/sched.h"

#include <math.h>

enum { MOST_REPEATS = 32, BUSY_CROSSING_WEIGHT = 8 };

static const double LEAST_SPENT_SECONDS = 0.1;

/* A launch that takes only a share of the device starts before all the work ahead of it is done. */
static double start_of(const cwi_core *core, const cwi_choice *choice, unsigned device,
                       double overlap)
{
    const cwi_lane *lane = &core->lanes[device];
    double free_at = cwi_lane_free_at(core, device);
    if (lane->held.count && !cwi_entry_before(choice->entry, lane->held.items)) {
        free_at += lane->held_seconds;
    }
    free_at = CWI_MAX(free_at - overlap, cwi_core_now(core));
    bool crosses = choice->state->unfinished && choice->state->lane != CWI_NO_LANE &&
                   choice->state->lane != device;
    return CWI_MAX(free_at, choice->ready_at + (crosses ? CWI_CROSSING_SECONDS : 0));
}

double cwi_choice_start(const cwi_core *core, const cwi_choice *choice, unsigned device)
{
    return start_of(core, choice, device, 0);
}

/* With other work at hand, the queues bring every device into use. A lone chain of tasks has to see
 * for itself that moving its data once pays over the tasks to come. */
static double count_repeats(const cwi_core *core, const cwi_choice *choice)
{
    if (core->ready.count || core->held || core->working_runs > 1) {
        return 1;
    }
    const cwi_body *body = choice->run->body;
    const cwi_access *accesses = cwi_task_accesses(body, choice->task);
    size_t most_bytes = 0;
    size_t repeats = 1;
    for (size_t i = 0; i < choice->task->access_count; i++) {
        const cwi_use *use = &body->uses.items[accesses[i].use];
        size_t bytes = cwi_box_volume(&accesses[i].box) * use->data->element_bytes;
        if (bytes > most_bytes) {
            most_bytes = bytes;
            size_t history = use->data->host ? 0 : use->data->state->touches;
            size_t ahead = CWI_MIN(use->access_count, choice->run->unfinished);
            repeats = bytes * 2 >= use->data->bytes ? ahead + history : 1;
        }
    }
    return (double)CWI_MIN(repeats, MOST_REPEATS);
}

static const char *explain(const cwi_choice *choice, const cwi_forecast *forecast,
                           unsigned quickest)
{
    if (forecast->launch.evidence == 0) {
        return "earliest finish, by a guess";
    }
    if (choice->device == quickest) {
        return "earliest finish: it runs fastest here";
    }
    return forecast->moves == 0 ? "earliest finish: its data is here"
                                : "earliest finish: this device is free sooner";
}

/* A claimed speed says little about a launch that is too narrow to fill a device: a CPU may well
 * beat a GPU at it. Such a launch cannot be cut into a probe, so once its kernel has run for long
 * enough that a mistake hardly shows, one launch goes to each device that has not been timed. */
static void try_unmeasured(cwi_core *core, cwi_choice *choice, const cwi_forecast *best)
{
    cwi_cost *cost = choice->task->kernel ? choice->task->kernel->cost : NULL;
    if (!cost || cost->spent < LEAST_SPENT_SECONDS || best->launch.evidence < CWI_CONFIRMED ||
        best->launch.seconds < 2 * CWI_CROSSING_SECONDS) {
        return;
    }
    cw_box items = cwi_task_range(choice->task);
    for (cwi_device_set set = choice->allowed & core->open; set; set &= set - 1) {
        unsigned device = cwi_lowest_device(set);
        if (cwi_group_count(choice->task, &items) >
            core->lanes[device].device->info.compute_units) {
            continue;
        }
        cwi_forecast forecast = cwi_forecast_of(core, choice->run, choice->task, &items, device);
        if (forecast.launch.evidence < CWI_CONFIRMED &&
            cost->spent >= CWI_PATIENCE * (best->launch.seconds + 2 * forecast.moves)) {
            choice->device = device;
            choice->seconds = cwi_forecast_seconds(&forecast);
            choice->reason = "to measure a device that has not run this kernel";
            choice->is_trial = true;
            cost->spent = 0;
            return;
        }
    }
}

static void choose_earliest(cwi_core *core, cwi_choice *choice)
{
    cw_box items = cwi_task_range(choice->task);
    cwi_forecast best = {0};
    double least_seconds = INFINITY;
    unsigned quickest = CWI_NO_LANE;
    choice->repeats = count_repeats(core, choice);
    choice->score = INFINITY;
    for (cwi_device_set set = choice->allowed; set; set &= set - 1) {
        unsigned device = cwi_lowest_device(set);
        cwi_forecast forecast = cwi_forecast_of(core, choice->run, choice->task, &items, device);
        double overlap = forecast.launch.seconds * (1 - forecast.share);
        double score = start_of(core, choice, device, overlap) + forecast.moves +
                       choice->repeats * (forecast.launch.seconds + forecast.streamed);
        /* A device that has work anyway gains little from taking more, so the links are spared. */
        score += CWI_MIN(BUSY_CROSSING_WEIGHT * forecast.crossing,
                         cwi_lane_free_at(core, device) - cwi_core_now(core));
        if (score < choice->score) {
            choice->score = score;
            choice->device = device;
            best = forecast;
        }
        if (forecast.launch.seconds <= least_seconds) {
            quickest = forecast.launch.seconds < least_seconds ? device : CWI_NO_LANE;
            least_seconds = forecast.launch.seconds;
        }
    }
    choice->seconds = cwi_forecast_seconds(&best);
    choice->reason = explain(choice, &best, quickest);
    if (choice->task->split_axes && choice->task->split == CW_SPLIT_AUTO) {
        cwi_consider_split(core, choice);
    }
    if (!choice->partition) {
        try_unmeasured(core, choice, &best);
    }
}

static void choose_in_turn(cwi_core *core, cwi_choice *choice)
{
    do {
        choice->device = core->turn++ % core->device_count;
    } while (!(choice->allowed & cwi_device_bit(choice->device)));
    choice->reason = "its turn";
}

const cwi_policy *cwi_policy_named(const char *name)
{
    static const cwi_policy policies[] = {
        {"earliest", choose_earliest, true},
        {"round-robin", choose_in_turn, false},
    };
    for (size_t i = 0; i < sizeof policies / sizeof *policies; i++) {
        if (strcmp(policies[i].name, name) == 0) {
            return &policies[i];
        }
    }
    return NULL;
}
