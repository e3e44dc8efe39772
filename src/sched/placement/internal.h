/* What the files of placement share. Each calls only those that stand above it here. */
#ifndef CWI_SCHED_PLACEMENT_INTERNAL_H
#define CWI_SCHED_PLACEMENT_INTERNAL_H

#include "sched/cost/task_cost.h"
#include "sched/parts/cut.h"
#include "sched/placement/placement.h"

/* How it stands with the staggers on a partition. */
typedef struct cwi_drift {
    bool is_staggered; /* its latest launch was */
    cwi_swing swing;   /* of the next one */
    unsigned pause;    /* launches until the next attempt */
} cwi_drift;

/* The cuts of a launch: part i is [cuts[i], cuts[i + 1]) of the axis, on devices[i]. */
typedef struct cwi_partition {
    unsigned axis;
    unsigned count;
    uint8_t devices[CWI_MAX_DEVICES];
    size_t cuts[CWI_MAX_DEVICES + 1];
    bool in_force;  /* the data's latest task used it */
    double traffic; /* seconds of copies between devices that each launch was found to take */
    double seconds; /* of the longest part of that task */
    cwi_drift drift;
} cwi_partition;

/* A task that is being placed. */
typedef struct cwi_choice {
    const cwi_entry *entry;
    cw_run *run;
    const cwi_task *task;
    cwi_cost *cost; /* set by the policy */
    cwi_outlook outlook;
    cwi_device_set allowed;
    double repeats; /* how many tasks like it will probably share the benefit of moving its data */

    /* The outcome. */
    unsigned device;
    double seconds; /* that it adds to that device */
    double score;
    const char *reason;
    cwi_unsplit unsplit;            /* what spoke against a partition, if one was considered */
    bool spares_start;              /* some devices were left out by cwi_worth_starting */
    bool is_trial;                  /* the device was chosen to be timed, whatever that takes */
    const cwi_partition *partition; /* instead of the device, or NULL */
    cwi_partition fresh;
} cwi_choice;

struct cwi_policy {
    const char *name;
    void (*choose)(cwi_placement *placement, cwi_choice *choice); /* among at least two devices */
    bool adapts; /* placed tasks move when predictions turn out wrong */
};

/* What some work-items are predicted to take on a device, in seconds. */
typedef struct cwi_forecast {
    cwi_estimate launch;
    double share;     /* of the device that it occupies */
    double moves;     /* copies that it takes now */
    double crossing;  /* of those, what has to come from another device */
    double returns;   /* and what takes its results to the user's arrays */
    double recurring; /* copies that it takes every time, as it does not fit */
} cwi_forecast;

struct cwi_placement {
    cwi_mem *mem;
    cwi_stream *stream;
    cwi_costs *costs;
    cwi_runs *runs;
    cwi_parts *parts;
    cwi_ready *ready;
    const cwi_policy *policy;
    unsigned device_count;
    unsigned fastest;             /* by its own claim */
    cwi_device_set slow_starters; /* far slower than that one, and slow to start a kernel */
    unsigned turn;                /* of the round-robin policy */

    /* Tasks that are meant for a device without room, and may yet go elsewhere. */
    cwi_ready backlogs[CWI_MAX_DEVICES];
    size_t backlogged;
    CWI_ARRAY(cwi_partition *) partitions; /* by the id of the data that was last cut so */
};

/* ---- forecast.c, split.c ---- */

cwi_forecast cwi_forecast_of(cwi_placement *placement, const cw_run *run, const cwi_task *task,
                             const cw_box *items, unsigned device);

/* What it adds to a busy device, where uploads, launches and downloads overlap. */
static inline double cwi_forecast_seconds(const cwi_forecast *forecast)
{
    double link = CWI_MAX(forecast->moves - forecast->returns, forecast->returns);
    return CWI_MAX(forecast->launch.seconds * forecast->share, link + forecast->recurring);
}

/* When the chosen task could start on the device. A launch that takes only a share of the device
 * starts `overlap` before all the work ahead of it is done. */
double cwi_choice_start(const cwi_placement *placement, const cwi_choice *choice, unsigned device,
                        double overlap);

/* Replaces the choice of one device by a partition, where that pays. */
void cwi_consider_split(cwi_placement *placement, cwi_choice *choice);

/* ---- start.c ---- */

/* Those of the devices that have run the task's kernel before, or would repay their first launch.
 */
cwi_device_set cwi_worth_starting(cwi_placement *placement, const cw_run *run, const cwi_task *task,
                                  cwi_device_set devices);

/* ---- window.c ---- */

/* `take` says whether it has made a member of the launch. */
typedef struct cwi_window_taker {
    bool (*take)(void *context, cw_run *run, uint32_t task);
    void *context;
} cwi_window_taker;

/* Offers the ready task, and then those that wait for nothing but what has been taken. Returns
 * whether it ended only because the graph has not been submitted once more. Scatter the members
 * before anything else happens to their runs. */
bool cwi_window_gather(const cwi_placement *placement, const cwi_entry *first,
                       const cwi_window_taker *taker);
void cwi_window_scatter(const cwi_members *members);

/* Whether any but the first is ready. */
bool cwi_window_has_queued(const cwi_placement *placement, const cwi_members *members);

/* Places each with so many parts, and binds their runs to each other. */
void cwi_window_place(cwi_placement *placement, const cwi_members *members, size_t parts);

/* ---- tile.c, halo.c ---- */

/* Places the task as the first of a band, if it does not fit and that pays, or has it linger. */
bool cwi_place_band(cwi_placement *placement, const cwi_choice *choice);

/* Places a task that has a partition as the first of a stagger, if that pays. */
bool cwi_place_stagger(cwi_placement *placement, const cwi_choice *choice);

/* ---- place.c ---- */

void cwi_place_task(cwi_placement *placement, cwi_entry entry);
cwi_entry cwi_backlog_take(cwi_placement *placement, unsigned device, size_t index);

/* Makes a ready task one pending part. */
void cwi_assign(cwi_placement *placement, const cwi_entry *entry, unsigned device,
                const char *reason);

/* ---- steal.c ---- */

/* Lets a device with nothing to do take work from another. False if that would not help. */
bool cwi_steal(cwi_placement *placement, unsigned thief);

#endif
