/* Makes a body ready to run: sorts it along its edges, or names a cycle. */
#include "graph/draft.h"

#include <stdlib.h>

/* Every vertex that could not be sorted waits for another such, so walking backwards among them
 * ends up going round a cycle. `waiting` is reused for the walk, which steps over the joins. */
static void name_cycle(cw_graph *graph, uint32_t *waiting)
{
    const cwi_body *body = graph->body;
    uint32_t at = 0;
    for (uint32_t vertex = 0; vertex < cwi_vertex_count(body); vertex++) {
        uint32_t edge = waiting[vertex] ? cwi_vertex(body, vertex).first_edge : CWI_NONE;
        for (; edge != CWI_NONE; edge = body->edges.items[edge].next) {
            uint32_t to = cwi_edge_target(body, &body->edges.items[edge]);
            waiting[to] = vertex < body->tasks.count ? vertex + 1 : waiting[vertex];
            at = to < body->tasks.count ? to : at;
        }
    }
    for (size_t step = 0; step < body->tasks.count; step++) {
        at = waiting[at] - 1;
    }
    while (waiting[at] - 1 < at) {
        at = waiting[at] - 1;
    }
    graph->error_task = at + 1;
    cwi_fail(&graph->object.error, CW_ERROR_INVALID,
             "the edges form a cycle: %s must wait for %s, which in turn must wait for it, through "
             "edges or data; remove an explicit edge",
             cwi_task_phrase(body, &body->tasks.items[at]).text,
             cwi_task_phrase(body, &body->tasks.items[waiting[at] - 1]).text);
}

static void sort_tasks(cw_graph *graph)
{
    cwi_body *body = graph->body;
    size_t count = cwi_vertex_count(body);
    uint32_t *waiting = cwi_alloc(count, sizeof *waiting);
    body->order.count = 0;
    if (!waiting || !CWI_RESERVE(body->order, count)) {
        free(waiting);
        cwi_fail_memory(&graph->object.error);
        return;
    }
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        waiting[vertex] = cwi_vertex(body, vertex).predecessor_count;
        if (waiting[vertex] == 0) {
            body->order.items[body->order.count++] = vertex;
        }
    }
    for (size_t i = 0; i < body->order.count; i++) {
        uint32_t edge = cwi_vertex(body, body->order.items[i]).first_edge;
        for (; edge != CWI_NONE; edge = body->edges.items[edge].next) {
            uint32_t next = cwi_edge_target(body, &body->edges.items[edge]);
            if (--waiting[next] == 0) {
                body->order.items[body->order.count++] = next;
            }
        }
    }
    if (body->order.count < count) {
        name_cycle(graph, waiting);
    }
    free(waiting);
}

static void begin_lineage(cwi_body *body)
{
    static _Atomic(uint64_t) last_lineage;
    bool only_launches = true;
    for (size_t i = 0; i < body->tasks.count; i++) {
        only_launches &= body->tasks.items[i].kind == CWI_TASK_KERNEL;
    }
    /* A run that followed would find the scratch data of the one before it, and not zeros. */
    for (size_t i = 0; i < body->uses.count; i++) {
        only_launches &= !(body->uses.items[i].is_scratch && body->uses.items[i].is_input);
    }
    body->lineage = only_launches ? ++last_lineage : 0;
    body->has_succeeded = false;
}

cw_status cwi_graph_seal(cw_graph *graph)
{
    cw_status status = cwi_graph_refresh(graph);
    if (status != CW_OK) {
        return status;
    }
    if (!graph->sealed) {
        if (graph->has_backward_edges) {
            sort_tasks(graph);
        }
        cwi_graph_mark_final(graph);
        begin_lineage(graph->body);
        graph->sealed = true;
    }
    return graph->object.error.status;
}
