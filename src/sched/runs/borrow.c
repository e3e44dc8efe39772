/* Knows which data borrows the same bytes of the user's memory. */
#include "sched/runs/internal.h"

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

bool cwi_borrows_add(cwi_runs *runs, const cw_data *data)
{
    cwi_borrows *borrows = &runs->borrows;
    cwi_turns_of(runs, data)->borrow = borrows->data.count;
    return count_bytes(&borrows->counts, data, &borrows->may_overlap) &&
           CWI_PUSH(borrows->data, data);
}

static void recount(cwi_borrows *borrows)
{
    cwi_region_map counts = {.whole = &borrows->address_space};
    bool overlaps = false;
    for (size_t i = 0; i < borrows->data.count; i++) {
        if (!count_bytes(&counts, borrows->data.items[i], &overlaps)) {
            cwi_region_map_reset(&counts, 0);
            return;
        }
    }
    cwi_region_map_reset(&borrows->counts, 0);
    borrows->counts = counts;
    borrows->may_overlap = overlaps;
    borrows->stale = 0;
}

/* A count that is too high only costs time, so the counts are corrected once half are stale. */
void cwi_borrows_remove(cwi_runs *runs, const cw_data *data)
{
    cwi_borrows *borrows = &runs->borrows;
    size_t place = cwi_turns_of(runs, data)->borrow;
    const cw_data *last = borrows->data.items[--borrows->data.count];
    borrows->data.items[place] = last;
    cwi_turns_of(runs, last)->borrow = place;
    if (++borrows->stale > borrows->data.count) {
        recount(borrows);
    }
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
static const cw_data *find_conflict(cwi_runs *runs, const cwi_body *body, const cwi_use *use)
{
    cw_box bytes = bytes_of(use->data);
    if (!use->data->host ||
        cwi_region_map_visit(&runs->borrows.counts, &bytes, is_unshared, NULL)) {
        return NULL;
    }
    for (size_t i = 0; i < runs->borrows.data.count; i++) {
        const cw_data *other = runs->borrows.data.items[i];
        const cwi_turns *turns = cwi_turns_of(runs, other);
        cw_box other_bytes = bytes_of(other);
        if (other == use->data || !cwi_box_overlaps(&bytes, &other_bytes)) {
            continue;
        }
        const cwi_use *other_use = find_use(body, other);
        if (turns->writer_claims || (use->written && (other_use || turns->claims.first))) {
            return other;
        }
    }
    return NULL;
}

cw_status cwi_check_borrows(cwi_runs *runs, const cwi_body *body, cwi_error *error, cw_task *task)
{
    for (size_t i = 0; runs->borrows.may_overlap && i < body->uses.count; i++) {
        const cwi_use *use = &body->uses.items[i];
        const cw_data *other = find_conflict(runs, body, use);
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
