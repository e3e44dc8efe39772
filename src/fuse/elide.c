/* Finds the held data that need not be in memory at all. */
#include "fuse/internal.h"

bool cwi_is_unseen(const cwi_use *use)
{
    return use->is_scratch ||
           (!use->data->host && !use->is_input && atomic_load(&use->data->object.references) == 1);
}

static const cwi_access *next_of(const cwi_body *body, const cwi_access *access)
{
    do {
        access = access->next == CWI_NONE ? NULL : &body->accesses.items[access->next];
    } while (access && !cwi_box_volume(&access->box));
    return access;
}

static bool overwrites(const cwi_access *access, const cw_box *box)
{
    return access->mode == CW_WRITE && access->is_box && cwi_box_contains(&access->box, box);
}

/* Whether the task of this access begins by overwriting the box, and reads none of the data. */
static bool begins_afresh(const cwi_body *body, const cwi_access *access, const cw_box *box)
{
    bool covers = false;
    for (uint32_t task = access->task; access && access->task == task;
         access = next_of(body, access)) {
        if (access->mode != CW_WRITE) {
            return false;
        }
        covers |= overwrites(access, box);
    }
    return covers;
}

bool cwi_can_elide(const cwi_group *group, uint32_t use)
{
    const cwi_body *body = group->graph->body;
    const cwi_task *last = &body->tasks.items[group->first + group->count - 1];
    const cwi_access *past = &body->accesses.items[last->first_access + last->access_count];
    const cwi_access *first = &body->accesses.items[body->tasks.items[group->first].first_access];
    while (first < past && (first->use != use || !cwi_box_volume(&first->box))) {
        first++;
    }
    if (first == past || !begins_afresh(body, first, &first->box)) {
        return false;
    }
    const cwi_access *access = first;
    for (; access && access < past; access = next_of(body, access)) {
        if (!overwrites(first, &access->box)) {
            return false;
        }
    }
    return access ? begins_afresh(body, access, &first->box)
                  : cwi_is_unseen(&body->uses.items[use]);
}
