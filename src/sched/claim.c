/* Makes runs that share data take their turns in the order of submission. */
#include "sched/sched.h"

static cwi_claim *claim_of(cwi_link *link)
{
    return CWI_MEMBER(link, cwi_claim, link);
}

static const cwi_use *use_of(const cwi_claim *claim)
{
    return &claim->run->body->uses.items[claim - claim->run->claims];
}

static void check_inputs(cwi_core *core, const cwi_claim *claim)
{
    cw_run *run = claim->run;
    const cwi_body *body = run->body;
    for (uint32_t at = claim->first_input; at != CWI_NONE && !run->stopped;
         at = run->next_input[at]) {
        const cwi_input *input = &body->inputs.items[at];
        const cwi_access *access = &body->accesses.items[input->access];
        cwi_error error = {0};
        if (cwi_check_input(core, body, access, &input->box, &error) != CW_OK) {
            cwi_run_stop(core, run, error, access->task + 1);
        }
    }
    for (uint32_t at = claim->first_input; at != CWI_NONE && !run->stopped;
         at = run->next_input[at]) {
        const cwi_input *input = &body->inputs.items[at];
        if (body->accesses.items[input->access].mode == CW_AUTO) {
            cwi_state_start_at_zero(&core->mem, use_of(claim)->data->state, &input->box);
        }
    }
}

static void grant(cwi_core *core, cwi_claim *claim)
{
    const cw_data *data = use_of(claim)->data;
    claim->granted = true;
    if (data->host && data->bytes) {
        cwi_state_host(&core->mem, data->state);
    }
    check_inputs(core, claim);
    if (--claim->run->ungranted == 0) {
        core->working_runs++;
        cwi_run_stir(core, claim->run);
    }
}

static void grant_late(cwi_core *core, cwi_claim *claim)
{
    const cwi_body *body = claim->run->body;
    grant(core, claim);
    for (uint32_t at = use_of(claim)->first_access; at != CWI_NONE;
         at = body->accesses.items[at].next) {
        cwi_task_release(core, claim->run, body->accesses.items[at].task);
    }
}

void cwi_claims_join(cwi_core *core, cw_run *run)
{
    const cwi_body *body = run->body;
    for (size_t i = 0; i < body->uses.count; i++) {
        const cwi_use *use = &body->uses.items[i];
        run->claims[i] = (cwi_claim){
            .run = run,
            .cursor = use->first_access,
            .first_input = CWI_NONE,
            .writes = use->written,
        };
    }
    for (uint32_t input = (uint32_t)body->inputs.count; input-- > 0;) {
        cwi_claim *claim = &run->claims[body->accesses.items[body->inputs.items[input].access].use];
        run->next_input[input] = claim->first_input;
        claim->first_input = input;
    }
    run->ungranted = body->uses.count;
    core->working_runs += run->ungranted == 0;
    for (size_t i = 0; i < body->uses.count; i++) {
        cwi_claim *claim = &run->claims[i];
        cwi_data_state *state = body->uses.items[i].data->state;
        const cwi_claim *last = claim_of(state->claims.last);
        cwi_list_append(&state->claims, &claim->link);
        state->writer_claims += claim->writes;
        if (!last || (last->granted && !last->writes && !claim->writes)) {
            grant(core, claim);
            continue;
        }
        for (uint32_t at = claim->cursor; at != CWI_NONE; at = body->accesses.items[at].next) {
            run->tasks[body->accesses.items[at].task].waiting++;
        }
    }
}

void cwi_claims_leave(cwi_core *core, cw_run *run)
{
    for (size_t i = 0; i < run->body->uses.count; i++) {
        cwi_data_state *state = run->body->uses.items[i].data->state;
        cwi_list_remove(&state->claims, &run->claims[i].link);
        state->writer_claims -= run->claims[i].writes;
        cwi_claim *next = claim_of(state->claims.first);
        if (!next && state->data->host) {
            cwi_state_return(&core->mem, state);
        }
        while (next && !next->granted) {
            grant_late(core, next);
            cwi_claim *after = claim_of(next->link.next);
            next = !next->writes && after && !after->writes ? after : NULL;
        }
    }
}

bool cwi_claim_is_superseded(const cwi_claim *claim)
{
    const cwi_claim *next = claim_of(claim->link.next);
    return next && next->writes && !claim->run->holder;
}

static bool meets_mark(const cwi_body *body, uint64_t walk)
{
    for (size_t i = 0; i < body->uses.count; i++) {
        const cwi_use *use = &body->uses.items[i];
        const cwi_data_state *state = use->data->state;
        if (state->stuck_writer == walk || (state->stuck_reader == walk && use->written)) {
            return true;
        }
    }
    return false;
}

/* Goes through the earlier runs in order, marking the data that one which cannot end has claimed.
 * A map counts before it is held: on a virtual backend a callback can run inside the wait for it.
 */
bool cwi_core_is_behind(cwi_core *core, const cw_run *run, uint64_t holder)
{
    if (core->maps == 0 || run->phase != CWI_ACTIVE) {
        return false;
    }
    uint64_t walk = ++core->last_walk;
    for (cwi_link *link = core->runs.first; link && link != &run->link; link = link->next) {
        const cw_run *other = CWI_MEMBER(link, cw_run, link);
        const cwi_body *body = other->body;
        bool stuck = other->holder == holder || (other->ungranted && meets_mark(body, walk));
        for (size_t i = 0; i < body->uses.count && stuck; i++) {
            cwi_data_state *state = body->uses.items[i].data->state;
            *(other->claims[i].writes ? &state->stuck_writer : &state->stuck_reader) = walk;
        }
    }
    return meets_mark(run->body, walk);
}
