/* Counts what each lane has been given, to say when it has room and when a part is near. */
#include "sched/parts/internal.h"

#include <math.h>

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

void cwi_lane_review(cwi_parts *parts, unsigned lane)
{
    if (lane == CWI_HOST) {
        return;
    }
    review_level(&parts->lanes[lane]);
    parts->open &= ~cwi_device_bit(lane);
    if (has_room(&parts->lanes[lane]) && parts->mem->memories[lane].allocating == 0) {
        parts->open |= cwi_device_bit(lane) & parts->alive;
    }
}

bool cwi_host_has_room(const cwi_parts *parts)
{
    const cwi_lane *lane = &parts->lanes[CWI_HOST];
    return lane->issued < parts->host_workers && lane->blocked < MOST_BLOCKED_ON_HOST;
}

static double started_at(const cwi_parts *parts, const cwi_lane *lane)
{
    return CWI_MAX(lane->since, parts->stream->now - lane->issued_seconds);
}

double cwi_lane_free_at(const cwi_parts *parts, unsigned lane)
{
    const cwi_lane *record = &parts->lanes[lane];
    return started_at(parts, record) + record->issued_seconds + record->blocked_seconds +
           record->pending_seconds;
}

double cwi_lane_overdue(const cwi_parts *parts, unsigned lane)
{
    const cwi_lane *record = &parts->lanes[lane];
    double overdue = parts->stream->now - record->since - record->issued_seconds;
    return record->issued ? CWI_MAX(overdue, 0) : 0;
}

double cwi_lane_idle_since(const cwi_parts *parts, unsigned lane)
{
    const cwi_lane *record = &parts->lanes[lane];
    return record->issued || record->blocked ? INFINITY : record->since;
}

bool cwi_lane_has_pending(const cwi_parts *parts, unsigned lane)
{
    return parts->lanes[lane].pending.first != NULL;
}

void cwi_lanes_reset_pace(cwi_parts *parts)
{
    for (unsigned device = 0; device < parts->mem->device_count; device++) {
        parts->lanes[device].done = 0;
    }
}

void cwi_lane_add_pending(cwi_parts *parts, cwi_part *part, cwi_part *after)
{
    cwi_lane *lane = &parts->lanes[part->lane];
    if (after) {
        cwi_list_insert_after(&lane->pending, &after->link, &part->link);
    } else {
        cwi_list_append(&lane->pending, &part->link);
    }
    lane->pending_seconds += part->seconds;
    parts->stranded |= cwi_device_bit(part->lane) & ~parts->alive;
}

/* Sums are reset when their count is 0, so that rounding does not add up. */
void cwi_lane_remove_pending(cwi_parts *parts, cwi_part *part)
{
    cwi_lane *lane = &parts->lanes[part->lane];
    cwi_list_remove(&lane->pending, &part->link);
    lane->pending_seconds = lane->pending.first ? lane->pending_seconds - part->seconds : 0;
}

void cwi_lane_planned(cwi_parts *parts, cwi_part *part)
{
    cwi_lane *lane = &parts->lanes[part->lane];
    if (part->load) {
        lane->blocked++;
        lane->blocked_seconds += part->seconds;
        lane->guesses += part->guessed;
        cwi_lane_review(parts, part->lane);
    }
}

static void unblock(cwi_lane *lane, const cwi_part *part)
{
    lane->blocked_seconds = --lane->blocked ? lane->blocked_seconds - part->seconds : 0;
}

static void report_near(cwi_parts *parts, cwi_part *part, double ends_at)
{
    part->near = true;
    if (part->kind != CWI_INSPECTION && part->kind != CWI_AWAITED_BUILD) {
        cwi_task_part_near(parts->runs, part->run, part->task, part->lane, ends_at, part->guessed);
    }
}

static void make_near(cwi_parts *parts, cwi_lane *lane, cwi_part *part)
{
    cwi_list_remove(&lane->distant, &part->link);
    double ends_at =
        started_at(parts, lane) + lane->near_seconds + CWI_MAX(part->seconds, part->predicted);
    lane->near_load += part->load;
    lane->near_seconds += part->seconds;
    report_near(parts, part, ends_at);
}

static void bring_near(cwi_parts *parts, cwi_lane *lane)
{
    double horizon = lane->guesses ? 0 : CWI_HORIZON_SECONDS;
    while (lane->distant.first &&
           (!lane->device || lane->near_load < WHOLE_DEVICE || lane->near_seconds < horizon)) {
        make_near(parts, lane, CWI_MEMBER(lane->distant.first, cwi_part, link));
    }
}

void cwi_lane_issued(cwi_parts *parts, cwi_part *part)
{
    cwi_lane *lane = &parts->lanes[part->lane];
    part->issued = true;
    if (!part->load) {
        report_near(parts, part, parts->stream->now + part->predicted);
        return;
    }
    unblock(lane, part);
    if (lane->issued++ == 0) {
        lane->since = parts->stream->now;
    }
    lane->issued_load += part->load;
    lane->issued_seconds += part->seconds;
    cwi_list_append(&lane->distant, &part->link);
    bring_near(parts, lane);
    cwi_lane_review(parts, part->lane);
}

void cwi_lane_finished(cwi_parts *parts, cwi_part *part)
{
    cwi_lane *lane = &parts->lanes[part->lane];
    if (!part->load) {
        return;
    }
    lane->guesses -= part->guessed;
    if (!part->issued) {
        unblock(lane, part);
    } else {
        if (!part->near) {
            make_near(parts, lane, part);
        }
        lane->issued_load -= part->load;
        lane->issued_seconds = --lane->issued ? lane->issued_seconds - part->seconds : 0;
        lane->near_load -= part->load;
        lane->near_seconds = lane->near_load ? lane->near_seconds - part->seconds : 0;
        lane->since = parts->stream->now;
        lane->done++;
    }
    bring_near(parts, lane);
    cwi_lane_review(parts, part->lane);
}
