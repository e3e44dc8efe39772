/* A band: consecutive launches that go through a small memory together, one tile after the other.
 *
 * Within a tile each launch stops short of what the launches before it have still to touch, so the
 * tiles are skewed by the halos. Their pieces, in this order, then mean what the whole launches do.
 * The sizes of tiles are only estimates, on which no result depends. */
#ifndef CWI_SCHED_TILING_BAND_H
#define CWI_SCHED_TILING_BAND_H

#include "mem/mem.h"

enum { CWI_MOST_BAND_TASKS = 2048, CWI_MOST_BAND_DATA = 32 };

typedef struct cwi_band_task {
    uint32_t task;
    unsigned axis;
    size_t granule;  /* work-items along the axis */
    size_t from, to; /* its piece of the tile at hand */
} cwi_band_task;

/* Positions are those of elements in the packed array. */
typedef struct cwi_band_data {
    uint32_t use;
    uint32_t last_access, last_write; /* in the band; the second may be CWI_NONE */
    size_t first, past;               /* of all that the band touches */
    size_t least_read, least_written; /* by what is left after the tile at hand */
    size_t behind;                    /* no tile from the one at hand on touches anything before */
    size_t length;                    /* of its slices; 0 if it stays as it is */
    bool is_dead;                     /* nothing reads it after the band */
    cwi_region_map inputs;            /* what the tile reads before it writes it */
} cwi_band_data;

typedef struct cwi_band {
    const cwi_body *body;
    const cw_device *device;
    CWI_ARRAY(cwi_band_task) tasks;
    cwi_band_data data[CWI_MOST_BAND_DATA];
    cwi_slice slices[CWI_MOST_BAND_DATA]; /* of the tile at hand */
    size_t data_count;
    double separate_bytes; /* that the launches would move one by one */
    double step;           /* the share of a launch that a tile has */
    size_t tiles;          /* that have been begun */
} cwi_band;

/* ---- grow.c ---- */

/* Starts with the body and the device set, and all else zero. Adds a launch that can be cut along
 * the axis, unless tiles would then no longer fit. */
bool cwi_band_add(cwi_band *band, uint32_t task, unsigned axis);

/* Chooses the size of the tiles. Returns the bytes of all that goes through them. */
double cwi_band_close(cwi_band *band);
void cwi_band_clear(cwi_band *band);

/* ---- skew.c ---- */

/* NULL if the band does not have it. */
cwi_band_data *cwi_band_data_of(cwi_band *band, uint32_t use);

cw_box cwi_band_items(const cwi_band *band, const cwi_band_task *member, size_t from, size_t to);

/* How far the launch can get, at most to that share of it, after those that have been advanced
 * since the `least` positions were reset. Lowers those to what it leaves. */
size_t cwi_band_advance(cwi_band *band, const cwi_band_task *member, double share);

/* Widens the slices to what the items touch. */
void cwi_band_span(cwi_band *band, const cwi_band_task *member, const cw_box *items,
                   cwi_slice *slices);

/* Sets the pieces, slices and inputs of the next tile. False if there is no memory for the inputs.
 */
bool cwi_band_next_tile(cwi_band *band);
bool cwi_band_is_at_end(const cwi_band *band);

#endif
