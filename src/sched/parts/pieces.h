/* What the ways of cutting several launches together have in common. */
#ifndef CWI_SCHED_PARTS_PIECES_H
#define CWI_SCHED_PARTS_PIECES_H

#include "sched/parts/internal.h"

typedef struct cwi_tiling {
    /* Makes the next piece by cwi_tiles_piece, or gives NULL at the end. */
    cwi_part *(*next)(cwi_parts *parts, cwi_tiles *tiles);

    /* Plans the copies that a piece, which has been reserved, makes for those after it. */
    void (*fetch)(cwi_parts *parts, const cwi_part *part, cwi_purpose *purpose);
    void (*destroy)(cwi_parts *parts, cwi_tiles *tiles);
} cwi_tiling;

/* It stands first in the record of its way. */
struct cwi_tiles {
    const cwi_tiling *way;
    cwi_members *members; /* those of runs that have been stopped are cut off the end */
    cwi_band *band;       /* if it is one */
    size_t held;          /* the members at the start */
    size_t latest;        /* the member of the last piece */
    size_t unplanned;     /* parts; it lives as long as it has some */
};

/* With the first three fields set, and all else zero. */
void cwi_tiles_start(cwi_parts *parts, cwi_tiles *tiles);

/* Whether it has this member, and that may still run. */
bool cwi_tiles_keeps(cwi_tiles *tiles, size_t member);

/* NULL if there is no memory. */
cwi_part *cwi_tiles_piece(cwi_parts *parts, cwi_tiles *tiles, size_t member, unsigned device,
                          cwi_stretch items);

#endif
