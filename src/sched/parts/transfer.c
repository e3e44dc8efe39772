/* Starts fetches, copies and fills, each where its contents are. */
#include "sched/parts/internal.h"

/* Contents in more boxes than this are brought together on the host instead. */
enum { MOST_PIECES = 2 * CWI_MAX_DEVICES };

typedef struct piece {
    cw_box items;
    unsigned lane;
} piece;

typedef struct division {
    piece pieces[MOST_PIECES];
    size_t count; /* may exceed the room */
    cwi_region_map left;
    cwi_work work;
    const cw_box *box;
} division;

static void start_on(cwi_parts *parts, cw_run *run, uint32_t task, const piece *where)
{
    cwi_part *part = cwi_part_create(parts, run, task, where->lane, where->items);
    if (part && where->lane == CWI_HOST) {
        cwi_part_plan(parts, part);
    } else if (part) {
        cwi_lane_add_pending(parts, part, NULL);
    }
}

/* Gives a lane what is left of the box where `valid` is set, or all that is left for NULL. */
static void divide_off(cwi_parts *parts, division *job, const cwi_region_map *valid, unsigned lane)
{
    cwi_mem *mem = parts->mem;
    size_t first = cwi_mem_gather(mem, &job->left, *job->box, true);
    size_t past = mem->boxes.count;
    for (size_t i = first; valid && i < past; i++) {
        cwi_mem_gather(mem, valid, mem->boxes.items[i], true);
    }
    for (size_t i = valid ? past : first; i < mem->boxes.count; i++) {
        job->work.lane = lane;
        job->work.items = mem->boxes.items[i];
        for (size_t axis = 0; axis < 3; axis++) {
            job->work.items.origin[axis] -= job->box->origin[axis];
        }
        if (lane != CWI_HOST && !cwi_work_fits(parts->mem, &job->work)) {
            continue;
        }
        if (job->count++ < MOST_PIECES) {
            job->pieces[job->count - 1] = (piece){job->work.items, lane};
        }
        cwi_stream_got(mem->stream, cwi_region_map_set(&job->left, &mem->boxes.items[i], 0));
    }
    mem->boxes.count = first;
}

/* A copy is made where its source is, and a fill where its target is. The user's write says where.
 */
static void divide(cwi_parts *parts, const cw_run *run, division *job, const cw_data *data)
{
    cwi_stream_got(parts->stream, cwi_region_map_set(&job->left, job->box, 1));
    cwi_device_set wanted = job->work.task->devices & parts->alive;
    if (data->stays_on_host && wanted) {
        divide_off(parts, job, NULL, cwi_lowest_device(wanted));
    }
    CWI_EACH(cwi_replica, replica, cwi_state_of(parts->mem, data)->replicas, sibling) {
        unsigned lane = cwi_replica_memory(replica);
        if (lane != CWI_HOST && (run->devices & cwi_device_bit(lane)) &&
            !parts->lanes[lane].device->info.zero_copy && !replica->block->buffer.image.rank) {
            divide_off(parts, job, &replica->valid, lane);
        }
    }
    divide_off(parts, job, NULL, CWI_HOST);
    cwi_region_map_reset(&job->left, 0);
    if (job->count > MOST_PIECES) {
        job->count = 1;
        job->pieces[0] = (piece){*job->box, CWI_HOST};
        memset(job->pieces[0].items.origin, 0, sizeof job->box->origin);
    }
}

static void start_transfer(cwi_parts *parts, cw_run *run, uint32_t task)
{
    const cwi_task *record = cwi_run_task(run, task);
    const cwi_access *access = cwi_task_accesses(run->body, record);
    const cw_data *data = cwi_access_data(run->body, access);
    if (cwi_box_volume(&access->box) == 0) {
        cwi_task_skip(parts->runs, run, task);
        return;
    }
    if (record->kind == CWI_TASK_FILL && cwi_box_contains(&access->box, &data->whole)) {
        const cwi_slot *value = &run->body->slots.items[record->first_slot + 1];
        cwi_state_fill(parts->mem, cwi_state_of(parts->mem, data),
                       &run->body->bytes.items[value->index]);
        cwi_task_skip(parts->runs, run, task);
        return;
    }
    division job;
    job.count = 0;
    job.left = (cwi_region_map){.whole = &data->whole};
    job.work = (cwi_work){.body = run->body, .task = record};
    job.box = &access->box;
    divide(parts, run, &job, data);
    cwi_task_placed(parts->runs, run, task, job.count);
    for (size_t i = 0; i < job.count && !run->stopped; i++) {
        start_on(parts, run, task, &job.pieces[i]);
    }
}

void cwi_start_transfer_task(cwi_parts *parts, cw_run *run, uint32_t task)
{
    const cwi_task *record = cwi_run_task(run, task);
    if (record->kind != CWI_TASK_FETCH) {
        start_transfer(parts, run, task);
    } else if (record->access_count == 0) {
        cwi_task_skip(parts->runs, run, task);
    } else {
        cwi_task_placed(parts->runs, run, task, 1);
        start_on(parts, run, task, &(piece){cwi_task_range(record), CWI_HOST});
    }
}
