/* Counts what each lane has been given, to say when it has room and when a part is near. */
#include "sched/sched.h"

enum {
    WHOLE_DEVICE = CWI_MAX_COMPUTE_QUEUES, /* as a load */
    MOST_BLOCKED = 3,
    /* A window that starts small limits the harm of a prediction that is far too low. */
    FIRST_WINDOW = 32,
    LARGEST_WINDOW = 1024,
    MOST_BLOCKED_ON_HOST = 256
};

/* Short launches are given in large batches, as each batch costs the device's thread events and a
 * flush: a lane that has been topped up gets no more of them until a quarter has been done. */
static void review_level(cwi_lane *lane)
{
    size_t window = CWI_MIN(FIRST_WINDOW + 2 * lane->done, LARGEST_WINDOW);
    size_t count = lane->issued + lane->blocked;
    if (count >= window || lane->issued_seconds >= CWI_HORIZON_SECONDS) {
        lane->topped_up = true;
    } else if (count <= window * 3 / 4 && lane->issued_seconds <= CWI_HORIZON_SECONDS * 3 / 4) {
        lane->topped_up = false;
    }
}

static bool looks_ahead(const cwi_lane *lane)
{
    return !lane->guesses && !lane->topped_up;
}

/* A device has one launch running and the next one behind it, or more while they are short. */
static bool has_room(const cwi_lane *lane)
{
    return (lane->issued_load < (size_t)2 * WHOLE_DEVICE || looks_ahead(lane)) &&
           (lane->blocked < MOST_BLOCKED ||
            (looks_ahead(lane) && lane->blocked_seconds < CWI_HORIZON_SECONDS));
}

void cwi_lane_review(cwi_core *core, unsigned lane)
{
    if (lane == CWI_HOST) {
        return;
    }
    review_level(&core->lanes[lane]);
    core->open &= ~cwi_device_bit(lane);
    if (has_room(&core->lanes[lane]) && core->mem.memories[lane].allocating == 0) {
        core->open |= cwi_device_bit(lane) & core->alive;
    }
}

bool cwi_host_has_room(const cwi_core *core)
{
    const cwi_lane *lane = &core->lanes[CWI_HOST];
    return lane->issued < core->host_workers && lane->blocked < MOST_BLOCKED_ON_HOST;
}

static double started_at(const cwi_core *core, const cwi_lane *lane)
{
    return CWI_MAX(lane->since, cwi_core_now(core) - lane->issued_seconds);
}

double cwi_lane_free_at(const cwi_core *core, unsigned lane)
{
    const cwi_lane *record = &core->lanes[lane];
    return started_at(core, record) + record->issued_seconds + record->blocked_seconds +
           record->pending_seconds;
}

void cwi_lane_hold(cwi_core *core, unsigned lane, cwi_entry entry)
{
    if (cwi_stream_got(&core->mem.stream, cwi_heap_push(&core->lanes[lane].held, entry))) {
        core->lanes[lane].held_seconds += entry.seconds;
        core->held++;
        entry.run->entries++;
    }
}

/* Sums are reset when their count is 0, so that rounding does not add up. */
cwi_entry cwi_lane_unhold(cwi_core *core, unsigned lane, size_t index)
{
    cwi_lane *record = &core->lanes[lane];
    cwi_entry entry = cwi_heap_take(&record->held, index);
    record->held_seconds = record->held.count ? record->held_seconds - entry.seconds : 0;
    core->held--;
    return entry;
}

void cwi_lane_add_pending(cwi_core *core, cwi_part *part, cwi_part *after)
{
    cwi_lane *lane = &core->lanes[part->lane];
    if (after) {
        cwi_list_insert_after(&lane->pending, &after->link, &part->link);
    } else {
        cwi_list_append(&lane->pending, &part->link);
    }
    lane->pending_seconds += part->seconds;
}

void cwi_lane_remove_pending(cwi_core *core, cwi_part *part)
{
    cwi_lane *lane = &core->lanes[part->lane];
    cwi_list_remove(&lane->pending, &part->link);
    lane->pending_seconds = lane->pending.first ? lane->pending_seconds - part->seconds : 0;
}

void cwi_lane_planned(cwi_core *core, cwi_part *part)
{
    cwi_lane *lane = &core->lanes[part->lane];
    if (part->load) {
        lane->blocked++;
        lane->blocked_seconds += part->seconds;
        lane->guesses += part->guessed;
        cwi_lane_review(core, part->lane);
    }
}

static void unblock(cwi_lane *lane, const cwi_part *part)
{
    lane->blocked_seconds = --lane->blocked ? lane->blocked_seconds - part->seconds : 0;
}

static void make_near(cwi_core *core, cwi_lane *lane, cwi_part *part)
{
    cwi_list_remove(&lane->distant, &part->link);
    double ends_at =
        started_at(core, lane) + lane->near_seconds + CWI_MAX(part->seconds, part->predicted);
    part->near = true;
    lane->near_load += part->load;
    lane->near_seconds += part->seconds;
    cwi_task_part_near(core, part, ends_at);
}

static void bring_near(cwi_core *core, cwi_lane *lane)
{
    double horizon = lane->guesses ? 0 : CWI_HORIZON_SECONDS;
    while (lane->distant.first &&
           (!lane->device || lane->near_load < WHOLE_DEVICE || lane->near_seconds < horizon)) {
        make_near(core, lane, CWI_MEMBER(lane->distant.first, cwi_part, link));
    }
}

void cwi_lane_issued(cwi_core *core, cwi_part *part)
{
    cwi_lane *lane = &core->lanes[part->lane];
    part->issued = true;
    if (!part->load) {
        part->near = true;
        cwi_task_part_near(core, part, cwi_core_now(core) + part->predicted);
        return;
    }
    unblock(lane, part);
    if (lane->issued++ == 0) {
        lane->since = cwi_core_now(core);
    }
    lane->issued_load += part->load;
    lane->issued_seconds += part->seconds;
    cwi_list_append(&lane->distant, &part->link);
    bring_near(core, lane);
    cwi_lane_review(core, part->lane);
}

void cwi_lane_finished(cwi_core *core, cwi_part *part)
{
    cwi_lane *lane = &core->lanes[part->lane];
    if (!part->load) {
        return;
    }
    lane->guesses -= part->guessed;
    if (!part->issued) {
        unblock(lane, part);
    } else {
        if (!part->near) {
            make_near(core, lane, part);
        }
        lane->issued_load -= part->load;
        lane->issued_seconds = --lane->issued ? lane->issued_seconds - part->seconds : 0;
        lane->near_load -= part->load;
        lane->near_seconds = lane->near_load ? lane->near_seconds - part->seconds : 0;
        lane->since = cwi_core_now(core);
        lane->done++;
    }
    bring_near(core, lane);
    cwi_lane_review(core, part->lane);
}
