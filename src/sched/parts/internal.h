/* What the files of the parts share. Each calls only those that stand above it here. */
#ifndef CWI_SCHED_PARTS_INTERNAL_H
#define CWI_SCHED_PARTS_INTERNAL_H

#include "sched/cost/task_cost.h"
#include "sched/parts/cut.h"
#include "sched/parts/parts.h"

typedef enum cwi_part_kind {
    CWI_OWN_WORK,
    CWI_INSPECTION,
    CWI_AWAITED_BUILD,
    CWI_COMBINATION
} cwi_part_kind;

typedef struct cwi_tiles cwi_tiles;

struct cwi_part {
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
    uint32_t member; /* of a fused task that goes one by one: the one that it is at, from 1 */
    bool is_tiled;   /* it is for an earlier member of a piece of a band */

    double seconds; /* that it adds to its lane */
    double predicted;
    cwi_cost *cost;
    size_t load;  /* 0 if its lane does not count it */
    bool guessed; /* there is no timing for this size */
    bool unknown; /* nor for any other */
    bool issued;
    bool near;

    bool is_remainder;       /* of a part that does not fit */
    bool writes_back;        /* its results will be evicted before they are used */
    size_t most_bytes;       /* if its device refused more */
    cwi_device_set excluded; /* the devices that refused it altogether */
    unsigned inspected_on;   /* or the device of the build that it awaits */
    cwi_backend *backend;    /* of that build */

    /* Of an inspection: the checker's, or a look at one access, which is of rows. */
    cw_task_function inspect;
    const cwi_access *only;
    cwi_rows *rows;

    cwi_tiles *tiles; /* of its band or stagger, until it is planned */
    cwi_comparison *comparison;
    cwi_reduction *reduction;
    size_t share;    /* which private copies it uses */
    bool ends_share; /* it is the last combination of one */
};

/* What a device, or the host's workers, have been given. */
typedef struct cwi_lane {
    const cw_device *device;
    cwi_error loss;
    cwi_list pending; /* parts that are next */
    cwi_list distant; /* issued parts whose successors still wait */
    double pending_seconds;
    double blocked_seconds; /* planned, but waiting for another lane */
    double issued_seconds;
    double near_seconds;
    double since; /* when the first of the issued parts is taken to have started */
    double busy_until;
    size_t blocked;
    size_t issued;
    size_t issued_load; /* in eighths of the device */
    size_t near_load;
    size_t guesses; /* planned parts whose time is unknown */
    bool topped_up;
    size_t bands;
    size_t done; /* since the runtime was last idle */
} cwi_lane;

/* The private copies of a split sum. A share is the work-items that use one set of them: for
 * integers all that go to one device, and for floats, whose order matters, one part. */
struct cwi_reduction {
    size_t references;
    cw_run *run;
    uint32_t task;
    size_t width; /* the task's accesses */
    bool in_order;
    size_t shares;
    size_t combined;    /* the shares whose combinations have been planned */
    size_t *unplanned;  /* parts, for each share */
    cw_data **privates; /* for each share and access; NULL where that is no sum */

    /* Only a few shares have memory at once. The parts of the others wait here, in order. */
    cwi_list waiting;
    size_t open_shares;
};

struct cwi_parts {
    cwi_mem *mem;
    cwi_stream *stream;
    cwi_costs *costs;
    cwi_runs *runs;
    size_t host_workers;
    cw_task_function inspect;

    cwi_device_set alive;
    cwi_device_set open;
    cwi_device_set stranded; /* lost, and may have pending parts */
    cwi_lane lanes[CWI_LANE_COUNT];
    cwi_part *spare_parts;
    cwi_needs needs; /* scratch space of cwi_part_plan */
};

/* The task that its command is for, and the body of that. */
static inline const cwi_task *cwi_part_task(const cwi_part *part, const cwi_body **body)
{
    const cwi_task *task = cwi_run_task(part->run, part->task);
    *body = part->member ? part->run->body->origin : part->run->body;
    return part->member ? cwi_first_member(part->run->body, task) + part->member - 1 : task;
}

/* ---- lane.c ---- */

void cwi_lane_add_pending(cwi_parts *parts, cwi_part *part, cwi_part *after);
void cwi_lane_remove_pending(cwi_parts *parts, cwi_part *part);
void cwi_lane_planned(cwi_parts *parts, cwi_part *part);
void cwi_lane_issued(cwi_parts *parts, cwi_part *part);
void cwi_lane_finished(cwi_parts *parts, cwi_part *part);

/* ---- reduction.c ---- */

/* Gives a new part its share, and makes it pending when its turn has come. */
void cwi_reduction_add(cwi_parts *parts, cwi_reduction *reduction, cwi_part *part);
void cwi_reduction_join(cwi_reduction *reduction, cwi_part *part, size_t share);

/* A share has been combined, so the next one may start. */
void cwi_reduction_advance(cwi_parts *parts, cwi_reduction *reduction);
cw_data *const *cwi_reduction_privates(const cwi_part *part);
void cwi_private_drop(cwi_parts *parts, cw_data **copy);

/* ---- describe.c ---- */

/* Fills in the trace's record of the part's command, which is traced. */
void cwi_part_describe(cwi_parts *parts, const cwi_part *part, cwi_node *node);

/* ---- comparison.c ---- */

cwi_comparison *cwi_comparison_retain(cwi_comparison *comparison);
void cwi_comparison_add(const cwi_part *part, const cw_device *device, double seconds);

/* ---- part.c ---- */

cwi_part *cwi_part_create(cwi_parts *parts, cw_run *run, uint32_t task, unsigned lane,
                          cw_box items);
void cwi_part_destroy(cwi_parts *parts, cwi_part *part);
cwi_work cwi_part_work(const cwi_part *part);

/* A call on the host, after which a ready task is ready again. Its listener is its part, which the
 * caller commits. NULL if the stream is broken. */
cwi_node *cwi_part_create_wait(cwi_parts *parts, cw_run *run, uint32_t task, cw_box items);

/* `link_seconds` is what the transfers that were planned for it take. */
void cwi_part_commit(cwi_parts *parts, cwi_part *part, cwi_node *node, double link_seconds);

/* Fails the run, as the contents that an access reads have gone since it started. */
void cwi_part_lacks(cwi_parts *parts, cwi_part *part, const cwi_access *access);

/* ---- pieces.c, tiles.c ---- */

void cwi_tiles_join(cwi_tiles *tiles, cwi_part *part);

/* Whether it is a piece of a band. */
bool cwi_part_is_tiled(const cwi_part *part);

/* The next piece is made once the last has been planned, or dropped with its run. */
void cwi_tiles_leave(cwi_parts *parts, cwi_part *part, bool is_planned);

/* Before and after it is reserved. */
void cwi_tiles_add_slices(const cwi_part *part, cwi_work *work);
void cwi_tiles_fetch_inputs(cwi_parts *parts, const cwi_part *part, cwi_purpose *purpose);

/* Whether what the part writes through the access is the band's result, and will be evicted. */
bool cwi_tiles_leave_final(const cwi_part *part, const cwi_access *access);

/* ---- fit.c, combine.c ---- */

/* Makes a pending part small enough for its device, if it can; the rest follows it. */
void cwi_part_fit(cwi_parts *parts, cwi_part *part);

/* Whether its pieces, if it needs any, pass between a file and a CPU, and so should be small. */
bool cwi_part_prefers_cache(const cwi_parts *parts, const cwi_part *part);

/* Finds another way for a pending part whose device is lost, or has refused its memory. True if
 * that is the host, where the caller is to plan it. */
bool cwi_part_reroute(cwi_parts *parts, cwi_part *part);

/* Plans the combinations that this part was the last to hold up. */
void cwi_reduction_part_planned(cwi_parts *parts, cwi_part *part);

/* ---- variant.c, fused.c ---- */

/* As cwi_part_variant, for the task's own kernel even if it is a fused one. */
cwi_variant_status cwi_own_variant(const cwi_parts *parts, const cw_run *run, const cwi_task *task,
                                   unsigned device, const cw_box *items,
                                   cwi_variant_request request);

/* For a fused task: makes the work that of the part's next member, unless it can go as one.
 * `privates` has room for the accesses of a member. */
void cwi_part_choose_member(cwi_parts *parts, cwi_part *part, cwi_work *work, cw_data **privates);

/* Once that is reserved: the part for its command, which for the last is the same. Or NULL. */
cwi_part *cwi_part_take_member(cwi_parts *parts, cwi_part *part);

/* After a timing of either has been learned. Returns whether an estimate has changed by much. */
bool cwi_learn_fused(cwi_parts *parts, const cwi_part *part, double seconds);

/* ---- rows.c ---- */

/* For a look at rows that has succeeded. */
void cwi_part_keep_rows(cwi_parts *parts, cwi_part *part);

/* ---- plan.c ---- */

/* Plans a part that is pending on a device, if its memory is there, or any part on the host. */
void cwi_part_plan(cwi_parts *parts, cwi_part *part);

#endif
