/* A launch that is cut into pieces together with those around it, and what its pieces touch. */
#ifndef CWI_SCHED_TILING_MEMBER_H
#define CWI_SCHED_TILING_MEMBER_H

#include "mem/mem.h"

/* Work-items along the axis. */
typedef struct cwi_stretch {
    size_t from, to;
} cwi_stretch;

typedef struct cwi_member {
    cw_run *run;
    const cwi_body *body;
    uint32_t task;
    unsigned axis;
    size_t range;    /* work-items along the axis */
    size_t granule;  /* likewise */
    size_t from, to; /* in a band: its piece of the tile at hand */
    bool is_small;   /* in a band: it goes whole, with the tile that has its data */
} cwi_member;

/* In the order of their meaning, so those of one run stand together. */
typedef CWI_ARRAY(cwi_member) cwi_members;

cwi_member cwi_member_of(cw_run *run, const cwi_body *body, uint32_t task, unsigned axis);

static inline const cwi_task *cwi_member_task(const cwi_member *member)
{
    return &member->body->tasks.items[member->task];
}

cw_box cwi_member_items(const cwi_member *member, size_t from, size_t to);

/* Goes through the accesses by which a piece touches something. Positions are those of elements in
 * the packed array. */
typedef struct cwi_contact {
    const cwi_member *member;
    cwi_stretch piece;
    size_t next;

    const cwi_access *access;
    const cw_data *data;
    size_t first, past;
    size_t count;
    cw_box boxes[CWI_MAX_BOXES];
} cwi_contact;

/* An empty piece does not look at its member's run, which may have ended. */
void cwi_contact_start(cwi_contact *contact, const cwi_member *member, size_t from, size_t to);
bool cwi_contact_next(cwi_contact *contact);

/* Called for pieces from the last to the first, it leaves set in each data's map what they read
 * before they write it. False if there is no memory. */
typedef cwi_region_map *(*cwi_inputs_of)(void *context, const cw_data *data);
bool cwi_member_find_inputs(const cwi_member *member, size_t from, size_t to,
                            cwi_inputs_of inputs_of, void *context);

#endif
