/* What the parts of the scheduler share.
 *
 * A task is ready once its predecessors are near: planned, and about to run. It is then placed, as
 * one or more parts. A part is pending on a lane until that has room and memory for it, then
 * planned, issued, near and done. */
#ifndef CWI_SCHED_SCHED_H
#define CWI_SCHED_SCHED_H

#include "sched/core.h"

/* How far ahead of a device the scheduler commits itself. */
#define CWI_HORIZON_SECONDS 4e-3

#define CWI_CROSSING_SECONDS 30e-6

/* An experiment is made after so many times its predicted cost. */
enum { CWI_PATIENCE = 50 };

typedef enum cwi_stage {
    CWI_UNREADY,
    CWI_READY,
    CWI_DEFERRED, /* it would only wait on its device, so it is placed anew when it can start */
    CWI_PLACED,
    CWI_NEAR,
    CWI_DONE
} cwi_stage;

enum { CWI_NO_LANE = CWI_LANE_COUNT, CWI_MANY_LANES };

typedef struct cwi_task_state {
    uint32_t waiting;    /* predecessors and claims that keep it from being ready */
    uint32_t unfinished; /* predecessors */
    uint32_t parts;      /* that are not done */
    uint32_t distant;    /* that are not near */
    float key;
    float ready_at; /* after the submission, when its predecessors end; once placed, itself */
    uint8_t lane;   /* where they do */
    uint8_t stage;
    bool unsure : 1; /* ready_at is a guess */
    bool inspected : 1;
} cwi_task_state;

/* A run's place in the line for one data. Readers that follow each other are granted together. */
typedef struct cwi_claim {
    cwi_link link;
    cw_run *run;
    uint32_t cursor; /* no earlier access of the data is still to be planned */
    uint32_t first_input;
    bool writes;
    bool granted;
} cwi_claim;

typedef enum cwi_part_kind { CWI_OWN_WORK, CWI_INSPECTION, CWI_COMBINATION } cwi_part_kind;

typedef struct cwi_part {
    cwi_link link; /* pending or distant */
    struct cwi_part *next_spare;
    cw_run *run;
    uint32_t task;
    cwi_part_kind kind;
    unsigned lane;
    cw_box items;
    const char *reason;
    size_t index;
    size_t count;

    double seconds; /* that it adds to its lane */
    double predicted;
    cwi_cost *cost;
    size_t load;  /* 0 if its lane does not count it */
    bool guessed; /* there is no timing for this size */
    bool unknown; /* nor for any other */
    bool issued;
    bool near;

    bool streams;            /* it is what is left of a part that does not fit */
    bool writes_back;        /* its results will be evicted before they are used */
    size_t most_bytes;       /* if its device refused more */
    cwi_device_set excluded; /* the devices that refused it altogether */
    unsigned inspected_on;

    struct cwi_reduction *reduction;
    size_t share; /* which private copies it uses */
} cwi_part;

/* The cuts of a launch: part i is [cuts[i], cuts[i + 1]) of the axis, on devices[i]. */
typedef struct cwi_partition {
    unsigned axis;
    unsigned count;
    uint8_t devices[CWI_MAX_DEVICES];
    size_t cuts[CWI_MAX_DEVICES + 1];
    bool in_force;  /* the data's latest task used it */
    double traffic; /* seconds of copies between devices that each launch was found to take */
} cwi_partition;

/* A task that is being placed. */
typedef struct cwi_choice {
    const cwi_entry *entry;
    cw_run *run;
    const cwi_task *task;
    cwi_task_state *state;
    cwi_device_set allowed;
    double ready_at;
    double repeats; /* how many tasks like it will probably share the benefit of moving its data */

    /* The outcome. */
    unsigned device;
    double seconds; /* that it adds to that device */
    double score;
    const char *reason;
    bool is_trial;                  /* the device was chosen to be timed, whatever that takes */
    const cwi_partition *partition; /* instead of the device, or NULL */
    cwi_partition fresh;
} cwi_choice;

typedef struct cwi_policy {
    const char *name;
    void (*choose)(cwi_core *core, cwi_choice *choice); /* among at least two devices */
    bool adapts; /* placed tasks move when predictions turn out wrong */
} cwi_policy;

/* What some work-items are predicted to take on a device, in seconds. */
typedef struct cwi_forecast {
    cwi_estimate launch;
    double share;    /* of the device that it occupies */
    double moves;    /* copies that it takes now */
    double crossing; /* of those, what has to come from another device */
    double returns;  /* and what takes its results to the user's arrays */
    double streamed; /* copies that it takes every time, as it does not fit */
} cwi_forecast;

static inline double cwi_core_now(const cwi_core *core)
{
    return core->mem.stream.now;
}

static inline const cwi_task *cwi_run_task(const cw_run *run, uint32_t task)
{
    return &run->body->tasks.items[task];
}

static inline cwi_device_set cwi_allowed_devices(const cwi_core *core, const cw_run *run,
                                                 const cwi_task *task)
{
    return task->devices & run->devices & core->alive;
}

/* ---- run.c ---- */

/* Ends the planning of a run. `error` is taken over; the first one stands. */
void cwi_run_stop(cwi_core *core, cw_run *run, cwi_error error, cw_task task);
void cwi_run_fail(cwi_core *core, cw_run *run, cw_task task, cw_status status, const char *format,
                  ...) CWI_PRINTF(5);

/* Has the run looked at, as it may be able to end. */
void cwi_run_stir(cwi_core *core, cw_run *run);
void cwi_run_review(cwi_core *core, cw_run *run);
void cwi_run_notify(cwi_core *core, cw_run *run, uint32_t task, cw_status status);

/* ---- claim.c, borrow.c, admit.c, rank.c, foresee.c ---- */

void cwi_claims_join(cwi_core *core, cw_run *run);
void cwi_claims_leave(cwi_core *core, cw_run *run);

/* Whether a later run will write the data before anyone can look at it. */
bool cwi_claim_is_superseded(const cwi_claim *claim);

/* Sets the error if an input has no contents. Those of CW_AUTO need not have been written. */
cw_status cwi_check_input(cwi_core *core, const cwi_body *body, const cwi_access *access,
                          const cw_box *box, cwi_error *error);
cw_status cwi_check_borrows(cwi_core *core, const cwi_body *body, cwi_error *error, cw_task *task);
cwi_device_set cwi_roomy_devices(const cwi_core *core, const cwi_body *body);
void cwi_rank(cwi_core *core, cw_run *run);
double cwi_next_use(const cwi_replica *replica, bool *dead);

/* ---- task.c ---- */

void cwi_task_release(cwi_core *core, cw_run *run, uint32_t task);
void cwi_task_enqueue(cwi_core *core, cw_run *run, uint32_t task);
void cwi_task_placed(cw_run *run, uint32_t task, size_t parts);
void cwi_task_part_near(cwi_core *core, const cwi_part *part, double ends_at);

/* One of its parts has succeeded, by the command with this serial. */
void cwi_task_part_done(cwi_core *core, const cwi_part *part, uint64_t serial);

/* For a task that takes no command. */
void cwi_task_skip(cwi_core *core, cw_run *run, uint32_t task);

/* ---- lane.c ---- */

void cwi_lane_review(cwi_core *core, unsigned lane);
bool cwi_host_has_room(const cwi_core *core);

/* When the lane will have done the parts that it has been given. */
double cwi_lane_free_at(const cwi_core *core, unsigned lane);
void cwi_lane_hold(cwi_core *core, unsigned lane, cwi_entry entry);
cwi_entry cwi_lane_unhold(cwi_core *core, unsigned lane, size_t index);
void cwi_lane_add_pending(cwi_core *core, cwi_part *part, cwi_part *after);
void cwi_lane_remove_pending(cwi_core *core, cwi_part *part);
void cwi_lane_planned(cwi_core *core, cwi_part *part);
void cwi_lane_issued(cwi_core *core, cwi_part *part);
void cwi_lane_finished(cwi_core *core, cwi_part *part);

/* ---- part.c, carve.c, chore.c, reduce.c, complete.c ---- */

cwi_part *cwi_part_create(cwi_core *core, cw_run *run, uint32_t task, unsigned lane, cw_box items);
void cwi_part_destroy(cwi_core *core, cwi_part *part);
cwi_work cwi_part_work(const cwi_part *part);

/* Plans a part that is pending on a device, if its memory is there, or any part on the host. */
void cwi_part_plan(cwi_core *core, cwi_part *part);
void cwi_part_commit(cwi_core *core, cwi_part *part, cwi_node *node);

/* Fails the run, as the contents that an access reads have gone since it started. */
void cwi_part_lacks(cwi_core *core, cwi_part *part, const cwi_access *access);

/* Makes a pending part small enough for its device, if it can; the rest follows it. */
void cwi_part_carve(cwi_core *core, cwi_part *part);

/* Cuts a pending part in two at `extent` along the axis, and returns the second, or NULL. */
cwi_part *cwi_part_cut(cwi_core *core, cwi_part *part, unsigned axis, size_t extent);

/* Finds another way for a pending part whose device is lost, or has refused its memory. */
void cwi_part_reroute(cwi_core *core, cwi_part *part);

void cwi_start_chore(cwi_core *core, cw_run *run, uint32_t task);
void cwi_start_host_task(cwi_core *core, cw_run *run, uint32_t task);

/* Gives each of `shares` parts private copies to reduce into; NULL if there is no memory. */
struct cwi_reduction *cwi_reduction_create(cwi_core *core, cw_run *run, uint32_t task,
                                           size_t shares);
void cwi_reduction_join(struct cwi_reduction *reduction, cwi_part *part, size_t share);
cw_data *const *cwi_reduction_privates(const cwi_part *part);
void cwi_reduction_part_planned(cwi_core *core, cwi_part *part);
void cwi_reduction_release(cwi_core *core, struct cwi_reduction *reduction);

void cwi_complete(cwi_core *core, cwi_node *node);

/* ---- cut.c ---- */

/* The work-items that must stay together along an axis. */
size_t cwi_cut_unit(const cwi_task *task, unsigned axis);

/* A multiple of the unit that makes for good work-groups in `parts` parts of `extent`. */
size_t cwi_cut_granule(const cwi_task *task, unsigned axis, size_t extent, size_t parts);

/* The best axis for cutting `items` into that many parts. False if they cannot be cut. */
bool cwi_cut_axis(const cwi_body *body, const cwi_task *task, const cw_box *items, size_t parts,
                  unsigned *axis);

/* Of the parts that the user asked for: how many there are, and each one's work-items. */
size_t cwi_forced_count(const cwi_body *body, const cwi_task *task);
cw_box cwi_forced_items(const cwi_body *body, const cwi_task *task, size_t index);

/* The memory of the largest of the pieces that the work can be cut into at most. */
size_t cwi_least_bytes(cwi_core *core, const cwi_work *work, size_t *largest);
bool cwi_work_fits(cwi_core *core, const cwi_work *work);
cwi_device_set cwi_fitting_devices(cwi_core *core, cwi_work work, cwi_device_set among,
                                   cwi_device_set roomy);

/* ---- forecast.c, policy.c, split.c, place.c, steal.c ---- */

/* The lane's device; for the host, what stands for its workers in the cost model. */
const cw_device *cwi_lane_model(const cwi_core *core, unsigned lane);
cwi_cost *cwi_task_cost(cwi_core *core, const cwi_body *body, const cwi_task *task);

/* The size that the cost model knows the work by. */
double cwi_task_size(const cwi_body *body, const cwi_task *task, const cw_box *items);

size_t cwi_group_count(const cwi_task *task, const cw_box *items);

/* Over how many queues such launches are spread. */
unsigned cwi_spread(const cw_device *device, const cwi_task *task, const cw_box *items,
                    double seconds);
cwi_forecast cwi_forecast_of(cwi_core *core, const cw_run *run, const cwi_task *task,
                             const cw_box *items, unsigned device);

/* What it adds to a busy device, where uploads, launches and downloads overlap. */
static inline double cwi_forecast_seconds(const cwi_forecast *forecast)
{
    double link = CWI_MAX(forecast->moves - forecast->returns, forecast->returns);
    return CWI_MAX(forecast->launch.seconds * forecast->share, link + forecast->streamed);
}

/* When the chosen task could start on the device. */
double cwi_choice_start(const cwi_core *core, const cwi_choice *choice, unsigned device);

/* Replaces the choice of one device by a partition, where that pays. */
void cwi_consider_split(cwi_core *core, cwi_choice *choice);

void cwi_place_task(cwi_core *core, cwi_entry entry);

/* Makes a ready task one pending part. */
void cwi_assign(cwi_core *core, const cwi_entry *entry, unsigned device, const char *reason);

/* Lets a device with nothing to do take work from another. False if that would not help. */
bool cwi_steal(cwi_core *core, unsigned thief);

#endif
