/* Gives the lanes the pieces of launches that are cut together, one after the other.
 *
 * What is planned is in order through the hazards alone. So the next piece is made only once the
 * one before it has been planned, wherever that had to go. */
#include "sched/parts/pieces.h"

/* No piece needs one of a later member, so the runs before a stopped one go on without it. */
bool cwi_tiles_keeps(cwi_tiles *tiles, size_t member)
{
    cwi_members *members = tiles->members;
    if (member < members->count && members->items[member].run->stopped) {
        members->count = members->items[0].run->stopped ? 0 : member;
    }
    return member < members->count;
}

cwi_part *cwi_tiles_piece(cwi_parts *parts, cwi_tiles *tiles, size_t member, unsigned device,
                          cwi_stretch items)
{
    const cwi_member *own = &tiles->members->items[member];
    tiles->latest = member;
    return cwi_part_create(parts, own->run, own->task, device,
                           cwi_member_items(own, items.from, items.to));
}

static int64_t priority_of(const cwi_part *part)
{
    return (int64_t)part->run->priority + cwi_run_task(part->run, part->task)->priority;
}

bool cwi_parts_hold_up(const cwi_parts *parts, int64_t priority)
{
    for (cwi_device_set set = parts->open; set; set &= set - 1) {
        const cwi_part *next =
            CWI_MEMBER(parts->lanes[cwi_lowest_device(set)].pending.first, cwi_part, link);
        if (next && next->tiles && priority_of(next) < priority) {
            return true;
        }
    }
    return false;
}

/* A band that has the lane keeps it, as another would evict its tiles; but for what is more urgent.
 */
static void add_piece(cwi_parts *parts, cwi_tiles *tiles, bool has_lane)
{
    cwi_part *part = parts->stream->broken ? NULL : tiles->way->next(parts, tiles);
    if (!part) {
        return;
    }
    cwi_tiles_join(tiles, part);
    cwi_lane_add_pending(parts, part, NULL);
    if (has_lane) {
        cwi_list *pending = &parts->lanes[part->lane].pending;
        cwi_list_remove(pending, &part->link);
        cwi_list_insert_after(pending, NULL, &part->link);
        cwi_part *urgent = CWI_MEMBER(pending->last, cwi_part, link);
        if (priority_of(urgent) > priority_of(part) && !urgent->tiles) {
            cwi_list_remove(pending, &urgent->link);
            cwi_list_insert_after(pending, NULL, &urgent->link);
        }
    }
}

void cwi_tiles_join(cwi_tiles *tiles, cwi_part *part)
{
    part->tiles = tiles;
    tiles->unplanned++;
}

static bool ends_run(const cwi_tiles *tiles, size_t member)
{
    const cwi_member *members = tiles->members->items;
    return member + 1 == tiles->held || members[member + 1].run != members[member].run;
}

static void release(cwi_parts *parts, cwi_tiles *tiles)
{
    if (tiles->unplanned) {
        return;
    }
    for (size_t i = 0; i < tiles->held; i++) {
        if (ends_run(tiles, i)) {
            cwi_run_let_go(parts->runs, tiles->members->items[i].run);
        }
    }
    tiles->way->destroy(parts, tiles);
}

void cwi_tiles_leave(cwi_parts *parts, cwi_part *part, bool is_planned)
{
    cwi_tiles *tiles = part->tiles;
    bool has_lane = tiles->band && part->lane == tiles->band->device->position;
    part->tiles = NULL;
    if (!is_planned) {
        cwi_tiles_keeps(tiles, tiles->latest);
    }
    if (--tiles->unplanned == 0) {
        add_piece(parts, tiles, has_lane && is_planned);
    }
    release(parts, tiles);
}

void cwi_tiles_start(cwi_parts *parts, cwi_tiles *tiles)
{
    tiles->held = tiles->members->count;
    for (size_t i = 0; i < tiles->held; i++) {
        if (ends_run(tiles, i)) {
            cwi_run_hold(tiles->members->items[i].run);
        }
    }
    add_piece(parts, tiles, false);
    release(parts, tiles);
}

void cwi_tiles_fetch_inputs(cwi_parts *parts, const cwi_part *part, cwi_purpose *purpose)
{
    part->tiles->way->fetch(parts, part, purpose);
}

bool cwi_part_is_tiled(const cwi_part *part)
{
    return part->tiles && part->tiles->band;
}
