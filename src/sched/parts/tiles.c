/* Gives a lane the pieces of a band.
 *
 * What is planned is in order through the hazards alone. So the next piece is made only once the
 * one before it has been planned, wherever that had to go. */
#include "sched/parts/internal.h"

#include <stdlib.h>

struct cwi_tiles {
    cwi_band band;
    cw_run *run;
    size_t unplanned; /* parts; it lives as long as it has some */
    size_t next;      /* among the band's tasks */
};

static void free_behind(cwi_parts *parts, cwi_tiles *tiles)
{
    cwi_band *band = &tiles->band;
    const cwi_task *task = cwi_run_task(tiles->run, band->tasks.items[0].task);
    cwi_purpose purpose = {.owner = &tiles->run->owner, .body = band->body, .task = task};
    for (size_t i = 0; i < band->data_count; i++) {
        const cwi_band_data *data = &band->data[i];
        if (data->length) {
            cwi_evict_before(parts->mem, &purpose, cwi_state_of(parts->mem, band->slices[i].data),
                             band->device->position, data->behind, data->is_dead);
        }
    }
}

/* NULL at the end of the band. */
static const cwi_band_task *next_piece(cwi_parts *parts, cwi_tiles *tiles)
{
    cwi_band *band = &tiles->band;
    for (;;) {
        if (tiles->next == band->tasks.count) {
            if (cwi_band_is_at_end(band) ||
                !cwi_stream_got(parts->stream, cwi_band_next_tile(band))) {
                return NULL;
            }
            free_behind(parts, tiles);
            tiles->next = 0;
        }
        const cwi_band_task *member = &band->tasks.items[tiles->next++];
        if (member->from < member->to) {
            return member;
        }
    }
}

/* A band that has the lane keeps it, as another would evict its tiles. */
static void add_piece(cwi_parts *parts, cwi_tiles *tiles, bool has_lane)
{
    const cwi_band *band = &tiles->band;
    const cwi_band_task *member = tiles->run->stopped ? NULL : next_piece(parts, tiles);
    cwi_part *part = member
                         ? cwi_part_create(parts, tiles->run, member->task, band->device->position,
                                           cwi_band_items(band, member, member->from, member->to))
                         : NULL;
    if (!part) {
        return;
    }
    /* A task is placed as one part, which is its last piece. */
    if (member->to < cwi_run_task(tiles->run, member->task)->range[member->axis]) {
        cwi_task_add_part(tiles->run, member->task);
    }
    part->reason = "tiled with the tasks around it, as their data does not fit";
    part->index = band->tiles - 1;
    part->count = CWI_MAX((size_t)(1 / band->step + 0.5), 2);
    cwi_tiles_join(tiles, part);
    cwi_lane_add_pending(parts, part, NULL);
    if (has_lane) {
        cwi_list *pending = &parts->lanes[part->lane].pending;
        cwi_list_remove(pending, &part->link);
        cwi_list_insert_after(pending, NULL, &part->link);
    }
}

void cwi_tiles_join(cwi_tiles *tiles, cwi_part *part)
{
    part->tiles = tiles;
    tiles->unplanned++;
}

static void release(cwi_parts *parts, cwi_tiles *tiles)
{
    if (tiles->unplanned == 0) {
        parts->lanes[tiles->band.device->position].bands--;
        cwi_band_clear(&tiles->band);
        free(tiles);
    }
}

void cwi_tiles_leave(cwi_parts *parts, cwi_part *part, bool is_planned)
{
    cwi_tiles *tiles = part->tiles;
    part->tiles = NULL;
    if (--tiles->unplanned == 0 && is_planned) {
        add_piece(parts, tiles, part->lane == tiles->band.device->position);
    }
    release(parts, tiles);
}

void cwi_start_band(cwi_parts *parts, cw_run *run, cwi_band *band)
{
    cwi_tiles *tiles = cwi_alloc(1, sizeof *tiles);
    if (!tiles) {
        cwi_stream_got(parts->stream, false);
        cwi_band_clear(band);
        return;
    }
    *tiles = (cwi_tiles){*band, run, 0, band->tasks.count};
    parts->lanes[band->device->position].bands++;
    add_piece(parts, tiles, false);
    release(parts, tiles);
}

size_t cwi_lane_bands(const cwi_parts *parts, unsigned lane)
{
    return parts->lanes[lane].bands;
}

static bool is_at_home(const cwi_part *part)
{
    return part->lane == part->tiles->band.device->position;
}

void cwi_tiles_add_slices(const cwi_part *part, cwi_work *work)
{
    if (is_at_home(part)) {
        work->slices = part->tiles->band.slices;
        work->slice_count = part->tiles->band.data_count;
    }
}

/* One copy brings what each step would else fetch of the last tile's edge. */
void cwi_tiles_fetch_inputs(cwi_parts *parts, const cwi_part *part, cwi_purpose *purpose)
{
    for (size_t i = 0; is_at_home(part) && i < part->tiles->band.data_count; i++) {
        cwi_band *band = &part->tiles->band;
        if (band->data[i].length && cwi_fetch_early(parts->mem, purpose, &parts->needs,
                                                    &band->slices[i], &band->data[i].inputs)) {
            cwi_region_map_reset(&band->data[i].inputs, 0);
        }
    }
}

bool cwi_tiles_leave_final(const cwi_part *part, const cwi_access *access)
{
    cwi_band *band = &part->tiles->band;
    const cwi_band_data *data = cwi_band_data_of(band, access->use);
    return data->length && !data->is_dead && !cwi_band_is_at_end(band) &&
           band->body->accesses.items[data->last_write].task == access->task;
}
