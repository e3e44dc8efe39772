/* Lets the next run of a graph start while the last launches of this one are still on their
 * devices.
 *
 * Otherwise the devices would wait for the host between any two runs. The hazards keep the commands
 * in order, so what has to be settled is failure. All that the leader has left is near, so it is no
 * longer cancelled. Its graph is all launches and has run before, so it fails only with its device
 * or driver, and then the follower, which does the same on the same data, fails with it.
 *
 * A run is bound to its leader sooner if their launches are cut together. The leader may then have
 * much left to do, so it can still be cancelled. The follower needs its results, and fails. */
#include "sched/runs/internal.h"

static cw_run *run_of(cwi_link *link)
{
    return link ? CWI_MEMBER(link, cwi_claim, link)->run : NULL;
}

static uint64_t lineage_bit(const cw_run *run)
{
    return (uint64_t)1 << run->body->lineage % 64;
}

static bool may_be_cancelled(const cw_run *run)
{
    return run->follower ? run->distant : run->unfinished || !run->leader;
}

/* A user who cancels runs one after the other would otherwise always come too late. */
void cwi_run_cancel(cwi_runs *runs, cw_run *run)
{
    runs->cancelled_lineages |= run->body->lineage ? lineage_bit(run) : 0;
    if (run->is_behind_cancelled) {
        cwi_error_clear(&run->error);
        run->error.status = CW_CANCELLED;
    } else if (may_be_cancelled(run)) {
        for (cw_run *next = run->error.status == CW_OK ? run->follower : NULL;
             next && next->error.status == CW_OK; next = next->follower) {
            next->is_behind_cancelled = true;
        }
        cwi_run_stop(runs, run, (cwi_error){.status = CW_CANCELLED}, 0);
    }
}

void cwi_run_seek_leader(cwi_runs *runs, const cw_run *run)
{
    if (cwi_runs_pending(runs)->first == &run->link) {
        runs->cancelled_lineages = 0;
    }
    cw_run *before = run->ungranted ? run_of(run->claims[0].link.previous) : NULL;
    if (cwi_runs_are_alike(before, run) && before->distant == 0) {
        cwi_run_touch(runs, before);
    }
}

static bool may_lead(const cwi_runs *runs, const cw_run *run)
{
    return run->body->lineage && run->body->uses.count && !run->stopped && !run->follower &&
           !runs->inspects && !(runs->cancelled_lineages & lineage_bit(run)) &&
           !atomic_load(&run->owner.halted);
}

static bool has_next(const cw_run *run, const cw_run *next)
{
    bool has = true;
    for (size_t i = 0; has && i < run->body->uses.count; i++) {
        has = run_of(run->claims[i].link.next) == next;
    }
    return has;
}

cw_run *cwi_run_heir(const cwi_runs *runs, const cw_run *run)
{
    cw_run *next = may_lead(runs, run) ? run_of(run->claims[0].link.next) : NULL;
    bool may_follow = cwi_runs_are_alike(run, next) && next->ungranted && !next->stopped &&
                      !next->leader && next->devices == run->devices && has_next(run, next);
    return may_follow ? next : NULL;
}

bool cwi_run_may_get_heir(const cwi_runs *runs, const cw_run *run)
{
    return may_lead(runs, run) && has_next(run, NULL);
}

void cwi_run_bind(cw_run *run, cw_run *heir)
{
    run->follower = heir;
    heir->leader = run;
    heir->owner.leader_halted = &run->owner.halted;
    cwi_retain(&run->object);
}

void cwi_run_lead(cwi_runs *runs, cw_run *run)
{
    bool was_bound = run->follower != NULL;
    if (!was_bound && !run->distant && run->unfinished &&
        (run->leader || run->body->has_succeeded)) {
        cw_run *heir = cwi_run_heir(runs, run);
        if (heir) {
            cwi_run_bind(run, heir);
        }
    }
    if (run->follower && run->follower->ungranted && !run->ungranted &&
        (!run->distant || run->stopped)) {
        runs->working_runs--;
        cwi_claims_grant_early(runs, run->follower, !was_bound);
    }
}
