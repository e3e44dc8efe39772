/* Makes runs that share data take their turns in the order of submission. */
#include "sched/runs/internal.h"

static cwi_claim *claim_of(cwi_link *link)
{
    return CWI_MEMBER(link, cwi_claim, link);
}

static const cwi_use *use_of(const cwi_claim *claim)
{
    return &claim->run->body->uses.items[claim - claim->run->claims];
}

static void check_inputs(cwi_runs *runs, const cwi_claim *claim)
{
    cw_run *run = claim->run;
    const cwi_body *body = run->body;
    for (uint32_t at = claim->first_input; at != CWI_NONE && !run->stopped;
         at = run->next_input[at]) {
        const cwi_input *input = &body->inputs.items[at];
        cwi_run_has_input(runs, run, &body->accesses.items[input->access], &input->box);
    }
    for (uint32_t at = claim->first_input; at != CWI_NONE && !run->stopped;
         at = run->next_input[at]) {
        const cwi_input *input = &body->inputs.items[at];
        if (body->accesses.items[input->access].may_be_blank) {
            cwi_state_start_at_zero(runs->mem, cwi_state_of(runs->mem, use_of(claim)->data),
                                    &input->box);
        }
    }
}

static void grant(cwi_runs *runs, cwi_claim *claim, bool checks)
{
    const cw_data *data = use_of(claim)->data;
    claim->granted = true;
    if (data->host && data->bytes) {
        cwi_state_host(runs->mem, cwi_state_of(runs->mem, data));
    }
    if (checks) {
        check_inputs(runs, claim);
    }
    if (--claim->run->ungranted == 0) {
        runs->working_runs++;
        cwi_run_touch(runs, claim->run);
    }
}

static void grant_late(cwi_runs *runs, cwi_claim *claim, bool checks)
{
    const cwi_body *body = claim->run->body;
    grant(runs, claim, checks);
    for (uint32_t at = use_of(claim)->first_access; at != CWI_NONE;
         at = body->accesses.items[at].next) {
        cwi_task_release(runs, claim->run, body->accesses.items[at].task);
    }
}

/* Whether a claim that joined the line now would be granted at once. */
static bool is_free_for(const cwi_turns *turns, bool writes)
{
    const cwi_claim *last = claim_of(turns->claims.last);
    return !last || (last->granted && !last->writes && !writes);
}

void cwi_claims_join(cwi_runs *runs, cw_run *run)
{
    const cwi_body *body = run->body;
    for (size_t i = 0; i < body->uses.count; i++) {
        const cwi_use *use = &body->uses.items[i];
        run->claims[i] = (cwi_claim){
            .run = run,
            .cursor = use->first_access,
            .first_input = CWI_NONE,
            .unfinished = use->access_count,
            .writes = use->written,
        };
    }
    for (uint32_t input = (uint32_t)body->inputs.count; input-- > 0;) {
        cwi_claim *claim = &run->claims[body->accesses.items[body->inputs.items[input].access].use];
        run->next_input[input] = claim->first_input;
        claim->first_input = input;
    }
    run->ungranted = body->uses.count;
    runs->working_runs += run->ungranted == 0;
    for (size_t i = 0; i < body->uses.count; i++) {
        cwi_claim *claim = &run->claims[i];
        cwi_turns *turns = cwi_turns_of(runs, body->uses.items[i].data);
        bool is_free = is_free_for(turns, claim->writes);
        cwi_list_append(&turns->claims, &claim->link);
        turns->writer_claims += claim->writes;
        if (is_free) {
            grant(runs, claim, true);
            continue;
        }
        for (uint32_t at = claim->cursor; at != CWI_NONE; at = body->accesses.items[at].next) {
            run->tasks[body->accesses.items[at].task].waiting++;
        }
    }
}

void cwi_claims_grant_early(cwi_runs *runs, cw_run *run, bool checks)
{
    for (size_t i = 0; i < run->body->uses.count; i++) {
        if (!run->claims[i].granted) {
            grant_late(runs, &run->claims[i], checks);
        }
    }
}

void cwi_claims_leave(cwi_runs *runs, cw_run *run)
{
    for (size_t i = 0; i < run->body->uses.count; i++) {
        const cw_data *data = run->body->uses.items[i].data;
        cwi_turns *turns = cwi_turns_of(runs, data);
        cwi_list_remove(&turns->claims, &run->claims[i].link);
        turns->writer_claims -= run->claims[i].writes;
        if (run->body->uses.items[i].is_scratch && run->claims[i].granted && !run->follower) {
            cwi_state_forget(runs->mem, cwi_state_of(runs->mem, data));
        }
        cwi_claim *next = claim_of(turns->claims.first);
        if (!next && data->host) {
            cwi_state_return(runs->mem, cwi_state_of(runs->mem, data));
        }
        while (next && !next->granted) {
            grant_late(runs, next, true);
            cwi_claim *after = claim_of(next->link.next);
            next = !next->writes && after && !after->writes ? after : NULL;
        }
    }
}

bool cwi_runs_is_unclaimed(const cwi_runs *runs, const cw_data *data)
{
    return !cwi_turns_of(runs, data)->claims.first;
}

bool cwi_run_is_alone(const cw_run *run, const cwi_task *task)
{
    const cwi_access *accesses = cwi_task_accesses(run->body, task);
    bool is_alone = true;
    for (size_t i = 0; i < task->access_count; i++) {
        const cwi_link *link = &run->claims[accesses[i].use].link;
        is_alone &= !link->previous && !link->next;
    }
    return is_alone;
}

cw_run *cwi_runs_writer(const cwi_runs *runs, const cw_data *data)
{
    /* A private copy has an id, and no turns. */
    const cwi_claim *claim =
        data->id < runs->turns.count ? claim_of(cwi_turns_of(runs, data)->claims.first) : NULL;
    return claim && claim->writes && claim->run->phase == CWI_ACTIVE ? claim->run : NULL;
}

bool cwi_run_is_superseded(const cw_run *run, size_t use)
{
    const cwi_claim *claim = &run->claims[use];
    const cwi_claim *next = claim_of(claim->link.next);
    return next && next->writes && !claim->run->mapper;
}

static bool meets_mark(const cwi_runs *runs, const cwi_body *body, uint64_t walk)
{
    for (size_t i = 0; i < body->uses.count; i++) {
        const cwi_use *use = &body->uses.items[i];
        const cwi_turns *turns = cwi_turns_of(runs, use->data);
        if (turns->stuck_writer == walk || (turns->stuck_reader == walk && use->written)) {
            return true;
        }
    }
    return false;
}

/* Goes through the earlier runs in order, marking the data that one which cannot end has claimed.
 * A map counts before it is ready: on a virtual backend a callback can run inside the wait for it.
 */
bool cwi_run_is_behind(cwi_runs *runs, const cw_run *run, uint64_t mapper)
{
    if (runs->maps == 0 || run->phase != CWI_ACTIVE) {
        return false;
    }
    bool waits = run->claims && run->ungranted;
    for (size_t i = 0; !run->claims && i < run->body->uses.count; i++) {
        const cwi_use *use = &run->body->uses.items[i];
        waits |= !is_free_for(cwi_turns_of(runs, use->data), use->written);
    }
    if (!waits) {
        return false;
    }
    uint64_t walk = ++runs->last_walk;
    for (cwi_link *link = runs->pending.first; link && link != &run->link; link = link->next) {
        const cw_run *other = CWI_MEMBER(link, cw_run, link);
        const cwi_body *body = other->body;
        bool stuck = other->mapper == mapper || (other->ungranted && meets_mark(runs, body, walk));
        for (size_t i = 0; i < body->uses.count && stuck; i++) {
            cwi_turns *turns = cwi_turns_of(runs, body->uses.items[i].data);
            *(other->claims[i].writes ? &turns->stuck_writer : &turns->stuck_reader) = walk;
        }
    }
    return meets_mark(runs, run->body, walk);
}
