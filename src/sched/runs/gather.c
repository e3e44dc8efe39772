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

cwi_standing cwi_task_standing(const cwi_runs *runs, const cw_run *run, uint32_t task)
{
    const cwi_task_state *state = &run->tasks[task];
    if (runs->inspects) {
        return CWI_STANDS_APART;
    }
    if (state->phase == CWI_READY) {
        return CWI_IS_QUEUED;
    }
    return state->phase == CWI_UNREADY && state->waiting == 0 ? CWI_WAITS_FOR_GATHERED
                                                              : CWI_STANDS_APART;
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
    bool follows = run->leader && run->leader->phase != CWI_ENDED;
    return !follows && (last->next == CWI_NONE
                            ? cwi_claim_is_last(claim)
                            : cwi_access_overwrites(body, &body->accesses.items[last->next]));
}
