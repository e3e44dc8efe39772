/* Finds data that borrow the same bytes of the user's memory, and are in use at the same time. */
#include "sched/runs/internal.h"

enum { IN_USE, WRITTEN };

typedef struct sweeping {
    cwi_runs *runs;
    int which;
} sweeping;

/* An entry's number is the data's id, and above that its birth. */
static uint64_t number_of(const cwi_turns *turns, uint32_t id)
{
    return turns->birth << 32 | id;
}

static cwi_bounds bytes_of(const cw_data *data)
{
    uintptr_t first = (uintptr_t)data->host;
    return (cwi_bounds){{first, 0, 0}, {first + CWI_MIN(data->bytes, SIZE_MAX - first), 1, 1}};
}

/* NULL if the data has gone. */
static cwi_turns *turns_of(const cwi_runs *runs, const cwi_tagged *entry)
{
    cwi_turns *turns = &runs->turns.items[(uint32_t)entry->number];
    return number_of(turns, (uint32_t)entry->number) == entry->number ? turns : NULL;
}

/* By a pending run, or by the one that is being admitted. */
static bool is_still(const cwi_runs *runs, const cwi_turns *turns, int which)
{
    bool admitted = turns->admitted == runs->last_walk;
    return which == WRITTEN ? turns->writer_claims || (admitted && turns->is_to_be_written)
                            : turns->claims.first || admitted;
}

static bool keep(void *context, const cwi_tagged *entry)
{
    const sweeping *job = context;
    cwi_turns *turns = turns_of(job->runs, entry);
    return turns && (turns->listed[job->which] = is_still(job->runs, turns, job->which));
}

static bool counts(const cw_data *data)
{
    return data->host && data->bytes && !data->stays_on_host;
}

static bool list(cwi_runs *runs, const cwi_use *use)
{
    cwi_turns *turns = cwi_turns_of(runs, use->data);
    turns->admitted = runs->last_walk;
    turns->is_to_be_written = use->written;
    for (int which = IN_USE; which <= (use->written ? WRITTEN : IN_USE); which++) {
        cwi_tagged entry = {bytes_of(use->data), number_of(turns, use->data->id), use->data};
        if (!turns->listed[which] &&
            !(turns->listed[which] = cwi_box_set_add(&runs->borrows[which], &entry))) {
            return false;
        }
    }
    return true;
}

static cw_status check_use(cwi_runs *runs, const cwi_body *body, const cwi_use *use,
                           cwi_error *error)
{
    int which = use->written ? IN_USE : WRITTEN;
    cwi_bounds bytes = bytes_of(use->data);
    if (!cwi_box_set_find(&runs->borrows[which], &bytes, &runs->found)) {
        return cwi_fail_memory(error);
    }
    for (size_t i = 0; i < runs->found.count; i++) {
        const cwi_turns *turns = turns_of(runs, &runs->found.items[i]);
        const cw_data *other = runs->found.items[i].pointer;
        if (turns && other != use->data && is_still(runs, turns, which)) {
            const cwi_access *access = &body->accesses.items[use->first_access];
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

cw_status cwi_check_borrows(cwi_runs *runs, const cwi_body *body, cwi_error *error, cw_task *task)
{
    runs->last_walk++;
    bool borrows = false;
    for (size_t i = 0; i < body->uses.count; i++) {
        borrows |= counts(body->uses.items[i].data);
        if (counts(body->uses.items[i].data) && !list(runs, &body->uses.items[i])) {
            return cwi_fail_memory(error);
        }
    }
    for (int which = IN_USE; borrows && which <= WRITTEN; which++) {
        cwi_box_set_sweep(&runs->borrows[which], keep, &(sweeping){runs, which});
    }
    for (size_t i = 0; borrows && i < body->uses.count; i++) {
        const cwi_use *use = &body->uses.items[i];
        if (counts(use->data) && check_use(runs, body, use, error) != CW_OK) {
            *task = body->accesses.items[use->first_access].task + 1;
            return error->status;
        }
    }
    return CW_OK;
}
