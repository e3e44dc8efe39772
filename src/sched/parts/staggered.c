/* Makes the pieces of a stagger: all of its leads, and then its trails. */
#include "sched/parts/pieces.h"

#include <stdlib.h>

typedef struct staggered {
    cwi_tiles tiles;
    cwi_stagger *stagger;
    cwi_comparison *comparison; /* for the pieces of the first launch; may be NULL */

    /* Of the piece at hand. */
    bool trails;
    size_t member;
    unsigned side;
    bool has_begun;
} staggered;

/* False at the end. */
static bool advance(staggered *own)
{
    if (own->has_begun && ++own->side == own->stagger->side_count) {
        own->side = 0;
        own->member++;
    }
    own->has_begun = true;
    if (!cwi_tiles_keeps(&own->tiles, own->member) && !own->trails) {
        own->trails = true;
        own->member = 0;
        own->side = 0;
    }
    return cwi_tiles_keeps(&own->tiles, own->member);
}

static cwi_part *next_piece(cwi_parts *parts, cwi_tiles *tiles)
{
    staggered *own = CWI_CONTAINER(tiles, staggered, tiles);
    if (!advance(own)) {
        return NULL;
    }
    const cwi_stagger *stagger = own->stagger;
    const cwi_stagger_side *side = &stagger->sides[own->side];
    cwi_stretch items =
        own->trails ? cwi_stagger_trail(stagger, own->side, own->member) : side->leads[own->member];
    cwi_part *part = cwi_tiles_piece(parts, tiles, own->member, side->device, items);
    if (part) {
        part->reason = "split as its data already is, in halves that hide the exchange of halos";
        part->index = own->side + (own->trails ? stagger->side_count : 0);
        part->count = cwi_stagger_pieces(stagger);
        part->comparison = own->member ? NULL : cwi_comparison_retain(own->comparison);
    }
    return part;
}

/* The halos travel in two batches. That of the earlier launches does so while the later leads run,
 * and that of the later ones during the earlier trails. */
static void fetch_inputs(cwi_parts *parts, const cwi_part *part, cwi_purpose *purpose)
{
    const staggered *own = CWI_CONTAINER(part->tiles, staggered, tiles);
    cwi_stagger *stagger = own->stagger;
    cwi_stagger_side *side = &stagger->sides[own->side];
    if (!own->trails || part->lane != side->device) {
        return;
    }
    size_t batch = (own->tiles.held + 1) / 2;
    if (own->member % batch == 0) {
        size_t past = CWI_MIN(own->member + batch, stagger->members.count);
        cwi_stream_got(parts->stream,
                       cwi_stagger_find_inputs(stagger, own->side, own->member, past));
    }
    for (size_t i = 0; i < stagger->data_count; i++) {
        cwi_slice whole = {stagger->data[i], 0, cwi_box_volume(&stagger->data[i]->whole)};
        if (!cwi_region_map_is(&side->inputs[i], 0) &&
            cwi_fetch_early(parts->mem, purpose, &parts->needs, &whole, &side->inputs[i])) {
            cwi_region_map_reset(&side->inputs[i], 0);
        }
    }
}

static void destroy(cwi_parts *parts, cwi_tiles *tiles)
{
    (void)parts;
    staggered *own = CWI_CONTAINER(tiles, staggered, tiles);
    cwi_comparison_release(own->comparison);
    cwi_stagger_destroy(own->stagger);
    free(own);
}

void cwi_start_stagger(cwi_parts *parts, cwi_stagger *stagger)
{
    static const cwi_tiling way = {next_piece, fetch_inputs, destroy};
    staggered *own = cwi_alloc(1, sizeof *own);
    if (!own) {
        cwi_stream_got(parts->stream, false);
        cwi_stagger_destroy(stagger);
        return;
    }
    own->tiles = (cwi_tiles){.way = &way, .members = &stagger->members};
    own->stagger = stagger;
    own->comparison = cwi_comparison_create(cwi_stagger_pieces(stagger));
    cwi_tiles_start(parts, &own->tiles);
}
