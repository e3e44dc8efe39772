/* Lets the next run of a graph start while the last launches of this one are still on their
 * devices.
 *
 * Otherwise the devices would wait for the host between any two runs. The hazards keep the commands
 * in order, so what has to be settled is failure. All that the leader has left is near, so it is no
 * longer cancelled. Its graph is all launches and has run before, so it fails only with its device
 * or driver, and then the follower, which does the same on the same data, fails with it. */
#include "sched/runs/internal.h"

static cw_run *run_of(cwi_link *link)
{
    return link ? CWI_MEMBER(link, cwi_claim, link)->run : NULL;
}

static bool are_alike(const cw_run *a, const cw_run *b)
{
    return a && b && a->body->lineage && a->body->lineage == b->body->lineage;
}

static uint64_t lineage_bit(const cw_run *run)
{
    return (uint64_t)1 << run->body->lineage % 64;
}

/* A user who cancels runs one after the other would otherwise always come too late. */
void cwi_run_cancel(cwi_runs *runs, cw_run *run)
{
    runs->cancelled_lineages |= run->body->lineage ? lineage_bit(run) : 0;
    if (!run->follower && (run->unfinished || !run->leader)) {
        cwi_run_stop(runs, run, (cwi_error){.status = CW_CANCELLED}, 0);
    }
}

void cwi_run_seek_leader(cwi_runs *runs, const cw_run *run)
{
    if (cwi_runs_pending(runs)->first == &run->link) {
        runs->cancelled_lineages = 0;
    }
    cw_run *before = run->ungranted ? run_of(run->claims[0].link.previous) : NULL;
    if (are_alike(before, run) && before->distant == 0) {
        cwi_run_touch(runs, before);
    }
}

void cwi_run_lead(cwi_runs *runs, cw_run *run)
{
    if (run->distant || run->stopped || run->follower || !run->unfinished ||
        !run->body->uses.count || runs->inspects || (runs->cancelled_lineages & lineage_bit(run))) {
        return;
    }
    cw_run *next = run_of(run->claims[0].link.next);
    bool may_follow = are_alike(run, next) && next->ungranted && !next->stopped && !next->leader &&
                      next->devices == run->devices && (run->leader || run->body->has_succeeded) &&
                      !atomic_load(&run->owner.halted);
    for (size_t i = 1; may_follow && i < run->body->uses.count; i++) {
        may_follow = run_of(run->claims[i].link.next) == next;
    }
    if (!may_follow) {
        return;
    }
    run->follower = next;
    next->leader = run;
    next->owner.leader_halted = &run->owner.halted;
    cwi_retain(&run->object);
    runs->working_runs--;
    cwi_claims_grant_early(runs, next);
}
