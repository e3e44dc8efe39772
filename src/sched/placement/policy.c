/* The policies that choose a device for a task. */
#include "sched/placement/internal.h"

#include <math.h>

enum { MOST_REPEATS = 32, BUSY_CROSSING_WEIGHT = 8 };

static const double LEAST_SPENT_SECONDS = 0.1;

/* With other work at hand, the queues bring every device into use. A lone chain of tasks has to see
 * for itself that moving its data once pays over the tasks to come. */
static double count_repeats(const cwi_placement *placement, const cwi_choice *choice)
{
    if (placement->ready->heap.count || placement->backlogged ||
        cwi_runs_working(placement->runs) > 1) {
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
            size_t history = use->data->host ? 0 : cwi_state_of(placement->mem, use->data)->touches;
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
 * beat a GPU at it. Such a launch cannot be cut for a trial, so once its kernel has run for long
 * enough that a mistake hardly shows, one launch goes to each device that has not been timed. */
static void try_unmeasured(cwi_placement *placement, cwi_choice *choice, const cwi_forecast *best)
{
    cwi_cost *cost = choice->task->kernel ? choice->cost : NULL;
    if (!cost || cost->clock - cost->tried_at < LEAST_SPENT_SECONDS ||
        best->launch.evidence < CWI_CONFIRMED ||
        best->launch.seconds <
            2 * cwi_mem_device(placement->mem, choice->device)->handover_seconds) {
        return;
    }
    cw_box items = cwi_task_range(choice->task);
    for (cwi_device_set set = choice->allowed & cwi_open_devices(placement->parts); set;
         set &= set - 1) {
        unsigned device = cwi_lowest_device(set);
        const cw_device *record = cwi_mem_device(placement->mem, device);
        if (cwi_group_count(record, choice->task, &items) > record->info.compute_units) {
            continue;
        }
        cwi_forecast forecast =
            cwi_forecast_of(placement, choice->run, choice->task, &items, device);
        if (forecast.launch.evidence < CWI_CONFIRMED &&
            cost->clock - cost->tried_at >=
                CWI_PATIENCE * (best->launch.seconds + 2 * forecast.moves)) {
            choice->device = device;
            choice->seconds = cwi_forecast_seconds(&forecast);
            choice->reason = "to measure a device that has not run this kernel";
            choice->is_trial = true;
            cost->tried_at = cost->clock;
            return;
        }
    }
}

static void choose_earliest(cwi_placement *placement, cwi_choice *choice)
{
    cw_box items = cwi_task_range(choice->task);
    cwi_forecast best = {0};
    double least_seconds = INFINITY;
    unsigned quickest = CWI_NO_LANE;
    choice->cost = cwi_task_cost(placement->costs, choice->run->body, choice->task);
    choice->repeats = count_repeats(placement, choice);
    choice->score = INFINITY;
    for (cwi_device_set set = choice->allowed; set; set &= set - 1) {
        unsigned device = cwi_lowest_device(set);
        cwi_forecast forecast =
            cwi_forecast_of(placement, choice->run, choice->task, &items, device);
        double overlap = forecast.launch.seconds * (1 - forecast.share);
        double score = cwi_choice_start(placement, choice, device, overlap) + forecast.moves +
                       choice->repeats * (forecast.launch.seconds + forecast.recurring);
        /* A device that has work anyway gains little from taking more, so the links are spared. */
        score += CWI_MIN(BUSY_CROSSING_WEIGHT * forecast.crossing,
                         cwi_lane_free_at(placement->parts, device) - placement->stream->now);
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
        cwi_consider_split(placement, choice);
    }
    if (!choice->partition) {
        try_unmeasured(placement, choice, &best);
    }
}

static void choose_in_turn(cwi_placement *placement, cwi_choice *choice)
{
    do {
        choice->device = placement->turn++ % placement->device_count;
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
