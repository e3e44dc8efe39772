/* The parts of placed tasks, and the lanes that they go through.
 *
 * A part is pending on a lane until that has room and memory for it, then planned, issued, near and
 * done. */
#ifndef CWI_SCHED_PARTS_PARTS_H
#define CWI_SCHED_PARTS_PARTS_H

#include "sched/runs/runs.h"
#include "sched/tiling/band.h"
#include "sched/tiling/stagger.h"

/* How far ahead of a device the scheduler commits itself. */
#define CWI_HORIZON_SECONDS 4e-3

typedef struct cwi_parts cwi_parts;
typedef struct cwi_part cwi_part;
typedef struct cwi_reduction cwi_reduction;
typedef struct cwi_comparison cwi_comparison;

typedef struct cwi_parts_setup {
    cwi_mem *mem;
    cwi_costs *costs;
    cwi_runs *runs;
    size_t host_workers;
    cw_task_function inspect; /* if set, called on the host before each kernel, with a cwi_part */
} cwi_parts_setup;

/* NULL if there is no memory. */
cwi_parts *cwi_parts_create(const cwi_parts_setup *setup);
void cwi_parts_destroy(cwi_parts *parts);

/* ---- Lanes ---- */

cwi_device_set cwi_alive_devices(const cwi_parts *parts);

/* Those that are alive and have room for another part. */
cwi_device_set cwi_open_devices(const cwi_parts *parts);

/* Those that are alive, and that the task and its run may use. */
cwi_device_set cwi_allowed_devices(const cwi_parts *parts, const cw_run *run, const cwi_task *task);
bool cwi_host_has_room(const cwi_parts *parts);

/* Why the device was lost; no error if it is alive. */
const cwi_error *cwi_device_loss(const cwi_parts *parts, unsigned device);

/* When the lane will have done the parts that it has been given. */
double cwi_lane_free_at(const cwi_parts *parts, unsigned lane);

/* By how long its running parts have outlasted their prediction. */
double cwi_lane_overdue(const cwi_parts *parts, unsigned lane);

/* When it last finished a part, or INFINITY if it has some. */
double cwi_lane_idle_since(const cwi_parts *parts, unsigned lane);
bool cwi_lane_has_pending(const cwi_parts *parts, unsigned lane);

/* Works out anew whether it has room, as after an allocation. */
void cwi_lane_review(cwi_parts *parts, unsigned lane);

/* Forgets the pace of the devices, which holds only while there is work. */
void cwi_lanes_reset_pace(cwi_parts *parts);
void cwi_lane_lose(cwi_parts *parts, unsigned device, const cwi_error *cause);

/* ---- Starting tasks ---- */

/* One part of a task that has been placed. */
typedef struct cwi_assignment {
    unsigned device;
    cw_box items;
    double seconds; /* that it adds to the device */
    const char *reason;
    size_t index;
    size_t count;
    cwi_reduction *reduction; /* these two may be NULL */
    cwi_comparison *comparison;
} cwi_assignment;

void cwi_part_assign(cwi_parts *parts, cw_run *run, uint32_t task,
                     const cwi_assignment *assignment);

/* For a task that sums, and is split into `count` parts; NULL if there is no memory. Release
 * it once they are assigned. */
cwi_reduction *cwi_reduction_create(cwi_parts *parts, cw_run *run, uint32_t task, size_t count);
void cwi_reduction_release(cwi_parts *parts, cwi_reduction *reduction);

/* Likewise for the parts of a partition, whose timings are to be compared. Both may be NULL. */
cwi_comparison *cwi_comparison_create(size_t count);
void cwi_comparison_release(cwi_comparison *comparison);

/* For a band whose tasks have been placed as one part each. Takes its contents over. */
void cwi_start_band(cwi_parts *parts, cwi_band *band);

/* For a stagger whose tasks have been placed with all their pieces. Takes it over. */
void cwi_start_stagger(cwi_parts *parts, cwi_stagger *stagger);

/* Those that are still to be planned to their end. */
size_t cwi_lane_bands(const cwi_parts *parts, unsigned lane);

/* For the tasks that need no choice of device. */
void cwi_start_transfer_task(cwi_parts *parts, cw_run *run, uint32_t task);
void cwi_start_host_task(cwi_parts *parts, cw_run *run, uint32_t task);

/* How it stands with the variant that these items of a kernel task need; ASK or START. */
cwi_variant_status cwi_part_variant(const cwi_parts *parts, const cw_run *run, uint32_t task,
                                    unsigned device, const cw_box *items,
                                    cwi_variant_request request);

/* Instead of placing a ready task: makes it ready again once that variant is built or has failed.
 */
void cwi_await_variant(cwi_parts *parts, cw_run *run, uint32_t task, unsigned device,
                       const cw_box *items);

/* Likewise, after less than a second. */
void cwi_linger(cwi_parts *parts, cw_run *run, uint32_t task, double seconds);

/* Likewise, once the host has seen the rows that it reads between. False if that is not needed. */
bool cwi_await_rows(cwi_parts *parts, cw_run *run, uint32_t task);

/* The task that `inspect` is called for, and a device that can run it. */
const cwi_task *cwi_part_inspected(const cwi_part *part, const cwi_body **body, unsigned *device);

/* ---- Pending parts ---- */

/* Works on the first one of a device that has room, or is lost. False if there is none. */
bool cwi_parts_plan_next(cwi_parts *parts);

/* Whether the pieces of a band or a stagger would keep a task of this priority from being placed.
 */
bool cwi_parts_hold_up(const cwi_parts *parts, int64_t priority);

/* Drops those of the runs that have been stopped. */
void cwi_parts_purge(cwi_parts *parts);

/* The run and the work of what is left of a launch that goes through `victim` piece by piece, if
 * `thief` could take some of it. Else NULL. */
const cw_run *cwi_lane_remainder(const cwi_parts *parts, unsigned victim, unsigned thief,
                                 cwi_work *work);

/* Cuts that remainder at `kept` along the axis, and gives its end the assignment's device, seconds
 * and reason. */
bool cwi_lane_hand_over(cwi_parts *parts, unsigned victim, unsigned axis, size_t kept,
                        const cwi_assignment *assignment);

/* ---- Parts under way ---- */

/* For a node with a listener. The second returns whether an estimate has changed by much. */
void cwi_part_issued(cwi_parts *parts, const cwi_node *node);
bool cwi_part_retired(cwi_parts *parts, const cwi_node *node);

#endif
