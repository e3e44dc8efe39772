/* Knows the data of a runtime, and which of it borrows the same bytes of the user's memory. */
#include "sched/sched.h"

static cw_box bytes_of(const cw_data *data)
{
    return cw_box1((uintptr_t)data->host, CWI_MIN(data->bytes, SIZE_MAX - (uintptr_t)data->host));
}

static uint64_t add_one(void *context, uint64_t value)
{
    (void)context;
    return value + 1;
}

static bool count_bytes(cwi_region_map *counts, const cw_data *data, bool *overlaps)
{
    cw_box bytes = bytes_of(data);
    *overlaps |= cwi_region_map_count(counts, &bytes) > 0;
    return cwi_region_map_change(counts, &bytes, add_one, NULL);
}

bool cwi_core_add_data(cwi_core *core, cw_data *data)
{
    if (data->host && !count_bytes(&core->borrowed_bytes, data, &core->may_overlap)) {
        return false;
    }
    data->state = cwi_state_create(&core->mem, data);
    if (data->state && data->host) {
        cwi_list_append(&core->borrows, &data->state->borrow);
        core->borrow_count++;
    }
    return data->state != NULL;
}

static void recount(cwi_core *core)
{
    cwi_region_map counts = {.whole = &core->address_space};
    bool overlaps = false;
    CWI_EACH(cwi_data_state, state, core->borrows, borrow) {
        if (!count_bytes(&counts, state->data, &overlaps)) {
            cwi_region_map_reset(&counts, 0);
            return;
        }
    }
    cwi_region_map_reset(&core->borrowed_bytes, 0);
    core->borrowed_bytes = counts;
    core->may_overlap = overlaps;
    core->stale_borrows = 0;
}

/* A count that is too high only costs time, so the counts are corrected once half are stale. */
void cwi_core_remove_data(cwi_core *core, cw_data *data)
{
    if (data->host) {
        cwi_list_remove(&core->borrows, &data->state->borrow);
        if (++core->stale_borrows > --core->borrow_count) {
            recount(core);
        }
    }
    cwi_state_destroy(&core->mem, data->state);
}

static bool is_unshared(void *context, const cw_box *box, uint64_t value)
{
    (void)context;
    (void)box;
    return value < 2;
}

static const cwi_use *find_use(const cwi_body *body, const cw_data *data)
{
    for (size_t i = 0; i < body->uses.count; i++) {
        if (body->uses.items[i].data == data) {
            return &body->uses.items[i];
        }
    }
    return NULL;
}

/* Other data on the same bytes that this graph or a pending run uses, if either side writes. */
static const cw_data *find_conflict(cwi_core *core, const cwi_body *body, const cwi_use *use)
{
    cw_box bytes = bytes_of(use->data);
    if (!use->data->host ||
        cwi_region_map_visit(&core->borrowed_bytes, &bytes, is_unshared, NULL)) {
        return NULL;
    }
    CWI_EACH(cwi_data_state, other, core->borrows, borrow) {
        cw_box other_bytes = bytes_of(other->data);
        if (other->data == use->data || !cwi_box_overlaps(&bytes, &other_bytes)) {
            continue;
        }
        const cwi_use *other_use = find_use(body, other->data);
        if (other->writer_claims || (use->written && (other_use || other->claims.first))) {
            return other->data;
        }
    }
    return NULL;
}

cw_status cwi_check_borrows(cwi_core *core, const cwi_body *body, cwi_error *error, cw_task *task)
{
    for (size_t i = 0; core->may_overlap && i < body->uses.count; i++) {
        const cwi_use *use = &body->uses.items[i];
        const cw_data *other = find_conflict(core, body, use);
        if (other) {
            const cwi_access *access = &body->accesses.items[use->first_access];
            *task = access->task + 1;
            return cwi_fail(
                error, CW_ERROR_INVALID,
                "%s: \"%s\" and \"%s\" borrow overlapping memory, and one of them is written; "
                "borrow the array once, and give each task its region of it",
                cwi_argument_phrase(body, &body->tasks.items[access->task], access->position).text,
                use->data->name, other->name);
        }
    }
    return CW_OK;
}
