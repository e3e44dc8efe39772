/* Looks ahead in the pending graphs for the next use of a replica. */
#include "sched/runs/internal.h"

enum { MOST_CLAIMS = 4, MOST_ACCESSES = 16 };

/* Distances are counted in tasks. */
static const double NEVER = 1e18;
static const double A_RUN = 1e10;

static void skip_planned(cwi_claim *claim)
{
    const cwi_body *body = claim->run->body;
    while (claim->cursor != CWI_NONE &&
           cwi_task_is_near(&claim->run->tasks[body->accesses.items[claim->cursor].task])) {
        claim->cursor = body->accesses.items[claim->cursor].next;
    }
}

/* Whether the run's next task on the data overwrites all of it unread, or else nothing can ever
 * read it again. If that task does not finish, the data becomes undefined all the same. */
static bool is_dead(const cwi_claim *claim)
{
    const cwi_body *body = claim->run->body;
    if (claim->cursor == CWI_NONE) {
        return cwi_claim_is_last(claim);
    }
    const cwi_access *access = &body->accesses.items[claim->cursor];
    return cwi_access_overwrites(body, access) &&
           !cwi_task_is_placed(&claim->run->tasks[access->task]);
}

static double distance_in(const cwi_claim *claim, const cwi_replica *replica)
{
    const cw_run *run = claim->run;
    const size_t *size = replica->state->data->whole.extent;
    size_t seen = 0;
    for (uint32_t at = claim->cursor; at != CWI_NONE; at = run->body->accesses.items[at].next) {
        const cwi_access *access = &run->body->accesses.items[at];
        bool meets = !cwi_task_is_near(&run->tasks[access->task]) && cwi_box_volume(&access->box) &&
                     cwi_box_first(&access->box, size) < replica->past &&
                     cwi_box_past(&access->box, size) > replica->first;
        if (meets || ++seen == MOST_ACCESSES) {
            return 1 + (double)(access->task - CWI_MIN(access->task, run->progress));
        }
    }
    return NEVER;
}

double cwi_runs_next_use(void *context, const cwi_replica *replica, bool *dead)
{
    const cwi_runs *runs = context;
    const cw_data *data = replica->state->data;
    /* A private copy has an id, and no turns. */
    if (data->id >= runs->turns.count) {
        return NEVER;
    }
    double later = 0;
    CWI_EACH(cwi_claim, claim, cwi_turns_of(runs, data)->claims, link) {
        skip_planned(claim);
        *dead |= !claim->link.previous && is_dead(claim);
        double distance = distance_in(claim, replica);
        if (distance < NEVER) {
            return later + distance;
        }
        later += A_RUN;
        if (later >= MOST_CLAIMS * A_RUN) {
            return later;
        }
    }
    return NEVER;
}
