/* Derives regions again after values have changed, and infers all edges anew if any region has. */
#include "graph/question.h"

#include <stdlib.h>

/* 0 if nothing is known. Nothing is refused without an `error`. */
static uint64_t digest_of(cwi_draft *draft, cwi_error *error)
{
    cwi_kernel_code *code = draft->task->kernel->code;
    pthread_mutex_lock(&code->lock);
    const cwi_derivation *answer = cwi_draft_ask(draft);
    uint64_t digest = answer ? answer->digest : 0;
    if (answer && error && cwi_draft_is_refused(draft, answer, error)) {
        draft->graph->error_task = draft->index + 1U;
    }
    pthread_mutex_unlock(&code->lock);
    return digest;
}

bool cwi_values_decide(const cwi_task *task, size_t first, size_t count)
{
    bool decides = false;
    for (size_t i = first; cwi_task_is_derivable(task) && i - first < count && i < task->slot_count;
         i++) {
        decides |= task->kernel->code->parameters[i].decides;
    }
    return decides;
}

bool cwi_draft_make_stale(cwi_draft *draft, uint64_t digest)
{
    draft->task->is_stale = true;
    return CWI_PUSH(draft->graph->stale, (cwi_stale_task){draft->index, digest}) ||
           cwi_reject_memory(draft);
}

bool cwi_draft_expect_values(cwi_draft *draft, size_t first, size_t count)
{
    if (draft->task->is_stale || !cwi_values_decide(draft->task, first, count)) {
        return true;
    }
    return cwi_draft_make_stale(draft, digest_of(draft, NULL)) &&
           draft->graph->object.error.status == CW_OK;
}

typedef CWI_ARRAY(uint32_t) task_pairs;

static bool list_explicit_edges(const cwi_body *body, task_pairs *pairs)
{
    for (uint32_t task = 0; task < body->tasks.count; task++) {
        for (uint32_t at = body->tasks.items[task].first_edge; at != CWI_NONE;
             at = body->edges.items[at].next) {
            const cwi_edge *edge = &body->edges.items[at];
            if (edge->is_explicit && !(CWI_PUSH(*pairs, task) && CWI_PUSH(*pairs, edge->to))) {
                return false;
            }
        }
    }
    return true;
}

static void forget_order(cw_graph *graph)
{
    cwi_body *body = graph->body;
    cwi_graph_clear_frontiers(graph);
    graph->readers.count = 0;
    body->edges.count = body->joins.count = body->inputs.count = body->order.count = 0;
    for (size_t i = 0; i < body->uses.count; i++) {
        cw_data *data = body->uses.items[i].data;
        bool is_scratch = body->uses.items[i].is_scratch;
        body->uses.items[i] = (cwi_use){.data = data,
                                        .first_access = CWI_NONE,
                                        .written = is_scratch,
                                        .is_scratch = is_scratch};
        graph->frontiers.items[i] = (cwi_frontier){.seen.whole = &data->whole};
    }
    for (size_t i = 0; i < body->tasks.count; i++) {
        body->tasks.items[i].first_edge = CWI_NONE;
        body->tasks.items[i].predecessor_count = 0;
    }
}

/* An idle task has accesses that it does not count. */
static bool add_again(cwi_draft *draft, const cwi_access *accesses, size_t count,
                      const cwi_pattern *patterns)
{
    cwi_body *body = draft->body;
    cwi_task *task = draft->task;
    uint16_t counted = task->access_count;
    for (size_t position = 0; position < task->slot_count; position++) {
        cwi_slot *slot = &body->slots.items[task->first_slot + position];
        if (slot->kind == CW_ARG_DATA) {
            slot->index += (uint32_t)body->accesses.count - task->first_access;
        }
    }
    task->first_access = (uint32_t)body->accesses.count;
    task->access_count = 0;
    for (size_t i = 0; i < count; i++) {
        cwi_access access = accesses[i];
        if ((access.pattern != CWI_NONE &&
             !cwi_draft_intern(draft, &patterns[access.pattern], &access.pattern)) ||
            !cwi_draft_append(draft, &access)) {
            return false;
        }
    }
    if (task->is_stale && !(cwi_draft_derive(draft) && cwi_draft_split(draft, task->split))) {
        return false;
    }
    cwi_draft_link(draft);
    task->access_count = counted ? task->access_count : 0;
    return cwi_draft_infer(draft);
}

static void rebuild(cw_graph *graph)
{
    cwi_body *body = graph->body;
    task_pairs pairs = {0};
    cwi_access *accesses = body->accesses.items;
    cwi_pattern *patterns = body->patterns.items;
    size_t total = body->accesses.count;
    bool goes_on = list_explicit_edges(body, &pairs);
    body->accesses.items = NULL;
    body->patterns.items = NULL;
    body->accesses.count = body->accesses.capacity = 0;
    body->patterns.count = body->patterns.capacity = 0;
    forget_order(graph);
    for (size_t index = 0; goes_on && index < body->tasks.count; index++) {
        cwi_draft draft = cwi_draft_of(graph, index);
        size_t first = draft.task->first_access;
        size_t past = index + 1 < body->tasks.count ? draft.task[1].first_access : total;
        goes_on = add_again(&draft, accesses + first, past - first, patterns);
        graph->error_task = goes_on ? 0 : index + 1;
    }
    for (size_t i = 0; goes_on && i < pairs.count; i += 2) {
        goes_on = cwi_body_add_edge(body, pairs.items[i], pairs.items[i + 1], true);
    }
    if (!goes_on) {
        cwi_fail_memory(&graph->object.error);
    }
    graph->sealed = false;
    free(pairs.items);
    free(patterns);
    free(accesses);
}

cw_status cwi_graph_refresh(cw_graph *graph)
{
    bool has_changed = false;
    for (size_t i = 0; i < graph->stale.count && graph->object.error.status == CW_OK; i++) {
        cwi_draft draft = cwi_draft_of(graph, graph->stale.items[i].task);
        cwi_error refusal = {0};
        has_changed |= digest_of(&draft, &refusal) != graph->stale.items[i].digest;
        if (refusal.status != CW_OK) {
            cwi_error_clear(&graph->last_failure);
            graph->last_failure = refusal;
            return refusal.status;
        }
    }
    if (has_changed && graph->object.error.status == CW_OK) {
        rebuild(graph);
    }
    graph->shape += graph->stale.count != 0;
    for (; graph->stale.count; graph->stale.count--) {
        graph->body->tasks.items[graph->stale.items[graph->stale.count - 1].task].is_stale = false;
    }
    return graph->object.error.status;
}
