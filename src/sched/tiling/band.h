/* A band: consecutive launches that go through a small memory together, one tile after the other.
 *
 * Within a tile each launch stops short of what the launches before it have still to touch, so the
 * tiles are skewed by the halos. Their pieces, in this order, then mean what the whole launches do.
 * The sizes of tiles are only estimates, on which no result depends. */
#ifndef CWI_SCHED_TILING_BAND_H
#define CWI_SCHED_TILING_BAND_H

#include "sched/tiling/member.h"

enum { CWI_MOST_BAND_TASKS = 2048, CWI_MOST_BAND_DATA = 32 };

/* Positions are those of elements in the packed array. */
typedef struct cwi_band_data {
    size_t last_user, last_writer;    /* among the members; the second may be SIZE_MAX */
    uint32_t last_access;             /* of that user */
    size_t first, past;               /* of all that the band touches */
    size_t least_read, least_written; /* by what is left after the tile at hand */
    size_t behind;                    /* no tile from the one at hand on touches anything before */
    size_t length;                    /* of its slices; 0 if it stays as it is */
    bool is_dead;                     /* nothing reads it after the band */
    cwi_region_map inputs;            /* what the tile reads before it writes it */
} cwi_band_data;

typedef struct cwi_band {
    const cw_device *device;
    cwi_members members;
    cwi_band_data data[CWI_MOST_BAND_DATA];
    cwi_slice slices[CWI_MOST_BAND_DATA]; /* of the tile at hand */
    size_t data_count;
    double separate_bytes; /* that the launches would move one by one */
    double step;           /* the share of a launch that a tile has */
    size_t tiles;          /* that have been begun */
} cwi_band;

/* A launch that touches no more than this is not cut. Such are a source at a point, or a boundary
 * condition on the first row. */
static inline size_t cwi_band_small_bytes(const cwi_band *band)
{
    return band->device->info.budget_bytes / 64;
}

/* ---- grow.c ---- */

/* Starts with the device set, and all else zero. Adds a launch that is small or `may_be_cut` along
 * its axis, unless tiles would then no longer fit. */
bool cwi_band_add(cwi_band *band, cwi_member member, bool may_be_cut);

/* Chooses the size of the tiles. Returns the bytes of all that goes through them. */
double cwi_band_close(cwi_band *band);
void cwi_band_clear(cwi_band *band);

/* ---- skew.c ---- */

/* NULL if the band does not have it. */
cwi_band_data *cwi_band_data_of(cwi_band *band, const cw_data *data);

/* How far the launch can get, at most to that share of it, after those that have been advanced
 * since the `least` positions were reset. Lowers those to what it leaves. */
size_t cwi_band_advance(cwi_band *band, const cwi_member *member, double share);

/* Widens the slices to what a piece touches. */
void cwi_band_span(cwi_band *band, const cwi_member *member, size_t from, size_t to);

/* Sets the pieces, slices and inputs of the next tile. False if there is no memory for the inputs.
 */
bool cwi_band_next_tile(cwi_band *band);
bool cwi_band_is_at_end(const cwi_band *band);

#endif
