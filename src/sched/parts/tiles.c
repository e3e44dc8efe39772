/* Makes the pieces of a band, tile by tile, and moves the tiles through the device. */
#include "sched/parts/pieces.h"

#include <stdlib.h>

typedef struct tiled {
    cwi_tiles tiles;
    cwi_band band;
    size_t next; /* among the members */
} tiled;

/* Copies are done whatever becomes of their run, and this one has not ended. */
static void free_behind(cwi_parts *parts, cwi_band *band)
{
    const cwi_member *member = band->members.items;
    const cwi_member *past = member + band->members.count;
    while (member < past && member->from == member->range) {
        member++;
    }
    for (size_t i = 0; member < past && i < band->data_count; i++) {
        const cwi_band_data *data = &band->data[i];
        cwi_purpose purpose = {&member->run->owner, member->body, .task = cwi_member_task(member)};
        if (data->length) {
            cwi_evict_before(parts->mem, &purpose, cwi_state_of(parts->mem, band->slices[i].data),
                             band->device->position, data->behind, data->is_dead);
        }
    }
}

/* NULL at the end of the band. */
static const cwi_member *next_member(cwi_parts *parts, tiled *own)
{
    cwi_band *band = &own->band;
    while (cwi_tiles_keeps(&own->tiles, 0)) {
        if (cwi_tiles_keeps(&own->tiles, own->next)) {
            const cwi_member *member = &band->members.items[own->next++];
            if (member->from < member->to) {
                return member;
            }
        } else if (cwi_band_is_at_end(band) ||
                   !cwi_stream_got(parts->stream, cwi_band_next_tile(band))) {
            break;
        } else {
            free_behind(parts, band);
            own->next = 0;
        }
    }
    return NULL;
}

static cwi_part *next_piece(cwi_parts *parts, cwi_tiles *tiles)
{
    const cwi_band *band = tiles->band;
    const cwi_member *member = next_member(parts, CWI_CONTAINER(tiles, tiled, tiles));
    cwi_part *part =
        member ? cwi_tiles_piece(parts, tiles, (size_t)(member - band->members.items),
                                 band->device->position, (cwi_stretch){member->from, member->to})
               : NULL;
    if (!part) {
        return NULL;
    }
    /* A task is placed as one part, which is its last piece. */
    if (member->to < member->range) {
        cwi_task_add_part(member->run, member->task);
    }
    part->reason = "tiled with the tasks around it, as their data does not fit";
    if (!member->is_small) {
        part->index = band->tiles - 1;
        part->count = CWI_MAX((size_t)(1 / band->step + 0.5), 2);
    }
    return part;
}

static bool is_at_home(const cwi_part *part)
{
    return part->tiles->band && part->lane == part->tiles->band->device->position;
}

/* One copy brings what each step would else fetch of the last tile's edge. */
static void fetch_inputs(cwi_parts *parts, const cwi_part *part, cwi_purpose *purpose)
{
    cwi_band *band = part->tiles->band;
    for (size_t i = 0; is_at_home(part) && i < band->data_count; i++) {
        if (band->data[i].length && cwi_fetch_early(parts->mem, purpose, &parts->needs,
                                                    &band->slices[i], &band->data[i].inputs)) {
            cwi_region_map_reset(&band->data[i].inputs, 0);
        }
    }
}

static void destroy(cwi_parts *parts, cwi_tiles *tiles)
{
    parts->lanes[tiles->band->device->position].bands--;
    cwi_band_clear(tiles->band);
    free(CWI_CONTAINER(tiles, tiled, tiles));
}

void cwi_start_band(cwi_parts *parts, cwi_band *band)
{
    static const cwi_tiling way = {next_piece, fetch_inputs, destroy};
    tiled *own = cwi_alloc(1, sizeof *own);
    if (!own) {
        cwi_stream_got(parts->stream, false);
        cwi_band_clear(band);
        return;
    }
    own->tiles = (cwi_tiles){.way = &way, .members = &own->band.members, .band = &own->band};
    own->band = *band;
    own->next = band->members.count;
    parts->lanes[band->device->position].bands++;
    cwi_tiles_start(parts, &own->tiles);
}

size_t cwi_lane_bands(const cwi_parts *parts, unsigned lane)
{
    return parts->lanes[lane].bands;
}

void cwi_tiles_add_slices(const cwi_part *part, cwi_work *work)
{
    if (is_at_home(part)) {
        work->slices = part->tiles->band->slices;
        work->slice_count = part->tiles->band->data_count;
    }
}

bool cwi_tiles_leave_final(const cwi_part *part, const cwi_access *access)
{
    cwi_band *band = part->tiles->band;
    const cwi_band_data *data =
        band ? cwi_band_data_of(band, cwi_access_data(part->run->body, access)) : NULL;
    return data && data->length && !data->is_dead && !cwi_band_is_at_end(band) &&
           data->last_writer == part->tiles->latest;
}
