/* Finds the tasks of a run that can be placed together with a ready one. */
#include "sched/runs/internal.h"

static void count_successors(cw_run *run, uint32_t task, int change)
{
    const cwi_body *body = run->body;
    for (uint32_t at = body->tasks.items[task].first_edge; at != CWI_NONE;
         at = body->edges.items[at].next) {
        const cwi_edge *edge = &body->edges.items[at];
        if (!edge->is_explicit && edge->to < CWI_FIRST_JOIN) {
            run->tasks[edge->to].waiting += (uint32_t)change;
        }
    }
}

void cwi_task_gather(cw_run *run, uint32_t task)
{
    run->tasks[task].is_gathered = true;
    count_successors(run, task, -1);
}

void cwi_task_scatter(cw_run *run, uint32_t task)
{
    run->tasks[task].is_gathered = false;
    count_successors(run, task, 1);
}

static uint32_t claims_awaited(const cw_run *run, uint32_t task)
{
    const cwi_task *record = cwi_run_task(run, task);
    const cwi_access *accesses = cwi_task_accesses(run->body, record);
    uint32_t count = 0;
    for (size_t i = 0; i < record->access_count; i++) {
        count += !run->claims[accesses[i].use].granted;
    }
    return count;
}

cwi_standing cwi_task_standing(const cwi_runs *runs, const cw_run *run, uint32_t task, bool is_heir)
{
    const cwi_task_state *state = &run->tasks[task];
    if (runs->inspects) {
        return CWI_STANDS_APART;
    }
    if (state->phase == CWI_READY) {
        return CWI_IS_QUEUED;
    }
    bool is_free =
        state->phase == CWI_UNREADY && state->waiting == (is_heir ? claims_awaited(run, task) : 0);
    return is_free ? CWI_WAITS_FOR_GATHERED : CWI_STANDS_APART;
}

void cwi_run_hold(cw_run *run)
{
    cwi_retain(&run->object);
    cwi_run_add_part(run);
}

void cwi_run_let_go(cwi_runs *runs, cw_run *run)
{
    cwi_run_remove_part(runs, run);
    cwi_release(&run->object);
}

/* If the next run does not get to do so, the data becomes undefined all the same. */
static bool is_overwritten_next(const cwi_claim *claim)
{
    const cwi_claim *next = CWI_MEMBER(claim->link.next, cwi_claim, link);
    if (!next || !cwi_runs_are_alike(claim->run, next->run)) {
        return false;
    }
    const cwi_body *body = next->run->body;
    const cwi_use *use = &body->uses.items[next - next->run->claims];
    return cwi_access_overwrites(body, &body->accesses.items[use->first_access]);
}

bool cwi_run_is_done_with(const cw_run *run, uint32_t last_access)
{
    const cwi_body *body = run->body;
    const cwi_access *last = &body->accesses.items[last_access];
    const cwi_claim *claim = &run->claims[last->use];
    for (uint32_t at = claim->cursor; at != CWI_NONE && at < last_access;
         at = body->accesses.items[at].next) {
        const cwi_task_state *state = &run->tasks[body->accesses.items[at].task];
        if (!cwi_task_is_near(state) && !state->is_gathered) {
            return false;
        }
    }
    return last->next == CWI_NONE ? cwi_claim_is_last(claim) || is_overwritten_next(claim)
                                  : cwi_access_overwrites(body, &body->accesses.items[last->next]);
}
