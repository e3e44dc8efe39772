/* Works out what the pieces of a launch touch. */
#include "sched/tiling/member.h"

enum {
    LEAST_ITEMS = 1024, /* of a granule, so that a driver finds good work-groups in any piece */
    LEAST_GRANULES = 256
};

static size_t granule_of(const cwi_task *task, unsigned axis)
{
    size_t faster = 1;
    for (unsigned other = 0; other < axis; other++) {
        faster *= task->range[other];
    }
    size_t granule = CWI_MAX(task->local[axis], 1);
    while (!task->local[axis] && granule * faster < LEAST_ITEMS &&
           2 * granule * LEAST_GRANULES <= task->range[axis]) {
        granule *= 2;
    }
    return granule;
}

cwi_member cwi_member_of(cw_run *run, const cwi_body *body, uint32_t task, unsigned axis)
{
    const cwi_task *record = &body->tasks.items[task];
    return (cwi_member){.run = run,
                        .body = body,
                        .task = task,
                        .axis = axis,
                        .range = record->range[axis],
                        .granule = granule_of(record, axis)};
}

cw_box cwi_member_items(const cwi_member *member, size_t from, size_t to)
{
    cw_box items = cwi_task_range(cwi_member_task(member));
    items.origin[member->axis] = from;
    items.extent[member->axis] = to - from;
    return items;
}

void cwi_contact_start(cwi_contact *contact, const cwi_member *member, size_t from, size_t to)
{
    contact->member = from < to ? member : NULL;
    contact->piece = (cwi_stretch){from, to};
    contact->next = 0;
}

bool cwi_contact_next(cwi_contact *contact)
{
    const cwi_member *member = contact->member;
    while (member && contact->next < cwi_member_task(member)->access_count) {
        const cwi_access *access =
            &cwi_task_accesses(member->body, cwi_member_task(member))[contact->next++];
        cw_box items = cwi_member_items(member, contact->piece.from, contact->piece.to);
        contact->count = cwi_access_boxes(member->body, access, &items, contact->boxes);
        if (contact->count) {
            contact->access = access;
            contact->data = cwi_access_data(member->body, access);
            const size_t *size = contact->data->whole.extent;
            contact->first = cwi_box_first(&contact->boxes[0], size);
            contact->past = cwi_box_past(&contact->boxes[contact->count - 1], size);
            return true;
        }
    }
    return false;
}

/* Going backwards, a write hides what later pieces read. */
bool cwi_member_find_inputs(const cwi_member *member, size_t from, size_t to,
                            cwi_inputs_of inputs_of, void *context)
{
    bool has_memory = true;
    cwi_contact found;
    for (int reads = 0; reads <= 1; reads++) {
        for (cwi_contact_start(&found, member, from, to); cwi_contact_next(&found);) {
            for (size_t i = 0; i < found.count && (found.access->mode != CW_WRITE) == reads; i++) {
                has_memory &= cwi_region_map_set(inputs_of(context, found.data), &found.boxes[i],
                                                 (uint64_t)reads);
            }
        }
    }
    return has_memory;
}
