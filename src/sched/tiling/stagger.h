/* A stagger: consecutive launches whose split over several devices hides the exchange of halos.
 *
 * Each device takes one half of its part, the lead, through all of the launches first. The lead
 * shrinks by the halo from one launch to the next, so it needs nothing from another device. The
 * trails, which fill the growing gaps between the leads, come after that. What a trail needs of its
 * neighbour's lead has had time to travel, in a few large copies. No element is computed twice.
 *
 * The cuts between the devices drift meanwhile. The next stagger leads with the other halves, and
 * so brings them back. */
#ifndef CWI_SCHED_TILING_STAGGER_H
#define CWI_SCHED_TILING_STAGGER_H

#include "sched/tiling/member.h"

enum { CWI_MOST_STAGGERED = 32, CWI_MOST_STAGGER_DATA = 16 };

/* How far the trails so far reach towards a lead, in elements of the packed array. */
typedef struct cwi_fence {
    size_t read, written;
} cwi_fence;

/* How a stagger starts. All zero will do. */
typedef struct cwi_swing {
    int64_t drift;   /* of its cuts from those of the parts, in work-items */
    bool leads_high; /* with the upper halves, so that the cuts fall */
} cwi_swing;

/* What one device does. */
typedef struct cwi_stagger_side {
    unsigned device;
    cwi_stretch part;
    cwi_stretch start;
    cwi_stretch leads[CWI_MOST_STAGGERED];
    cwi_fence below[CWI_MOST_STAGGER_DATA];
    cwi_fence above[CWI_MOST_STAGGER_DATA];
    cwi_region_map inputs[CWI_MOST_STAGGER_DATA]; /* of its next trails */
} cwi_stagger_side;

typedef struct cwi_stagger {
    cwi_members members;
    const cw_data *data[CWI_MOST_STAGGER_DATA];
    size_t data_count;
    cwi_swing swing;
    unsigned side_count;
    cwi_stagger_side sides[];
} cwi_stagger;

/* Part i is [cuts[i], cuts[i + 1]). NULL if one is too short to be halved, or there is no memory.
 */
cwi_stagger *cwi_stagger_create(const cwi_member *first, unsigned count, const uint8_t *devices,
                                const size_t *cuts, cwi_swing swing);
void cwi_stagger_destroy(cwi_stagger *stagger);

/* Whether it has room for another launch, and this one is cut like the first. */
bool cwi_stagger_suits(const cwi_stagger *stagger, const cwi_member *member);

/* Adds a launch that suits it, unless that leaves too little of a lead. */
bool cwi_stagger_add(cwi_stagger *stagger, const cwi_member *member);

/* Of each launch. */
static inline size_t cwi_stagger_pieces(const cwi_stagger *stagger)
{
    return 2 * (size_t)stagger->side_count;
}

/* By how many work-items its cuts move from the first launch to the last. */
size_t cwi_stagger_travel(const cwi_stagger *stagger);

/* Where the next stagger is to start: a launch's worth back already, so that its first leads too
 * find all that they need. */
cwi_swing cwi_stagger_handed_on(const cwi_stagger *stagger);

cwi_stretch cwi_stagger_trail(const cwi_stagger *stagger, unsigned side, size_t member);

/* Sets the side's inputs to those of its trails of some members. False if there is no memory. */
bool cwi_stagger_find_inputs(cwi_stagger *stagger, unsigned side, size_t first, size_t past);

#endif
