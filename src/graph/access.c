/* Stores the accesses of a task, and links each to the others of its data. */
#include "graph/draft.h"

#include <stdlib.h>

/* Tasks in a loop repeat a few patterns; this many are looked through before one is added. */
enum { RECENT_PATTERNS = 16 };

static uint32_t *use_entry(const cw_graph *graph, const cw_data *data)
{
    size_t mask = graph->use_table_size - 1;
    size_t at = (size_t)(((uintptr_t)data * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & mask;
    while (graph->use_table[at] && graph->body->uses.items[graph->use_table[at] - 1].data != data) {
        at = (at + 1) & mask;
    }
    return &graph->use_table[at];
}

static bool grow_use_table(cw_graph *graph)
{
    size_t size = CWI_MAX(graph->use_table_size * 2, 16);
    uint32_t *table = cwi_alloc(size, sizeof *table);
    if (!table) {
        return false;
    }
    free(graph->use_table);
    graph->use_table = table;
    graph->use_table_size = size;
    for (uint32_t use = 0; use < graph->body->uses.count; use++) {
        *use_entry(graph, graph->body->uses.items[use].data) = use + 1;
    }
    return true;
}

static bool find_use(cw_graph *graph, cw_data *data, uint32_t *use)
{
    cwi_body *body = graph->body;
    if (body->uses.count * 2 >= graph->use_table_size && !grow_use_table(graph)) {
        return false;
    }
    uint32_t *entry = use_entry(graph, data);
    if (*entry == 0) {
        if (!CWI_PUSH(graph->frontiers, (cwi_frontier){.seen.whole = &data->whole}) ||
            !CWI_PUSH(body->uses, (cwi_use){.data = data, .first_access = CWI_NONE})) {
            return false;
        }
        cwi_retain(&data->object);
        *entry = (uint32_t)body->uses.count;
        body->footprint = CWI_MIN(body->footprint + data->bytes, SIZE_MAX / 2);
        body->largest = CWI_MAX(body->largest, data->bytes);
    }
    *use = *entry - 1;
    return true;
}

uint32_t cwi_graph_find_use(const cw_graph *graph, const cw_data *data)
{
    return graph->use_table_size ? *use_entry(graph, data) - 1 : CWI_NONE;
}

bool cwi_draft_use(cwi_draft *draft, cw_data *data, uint32_t *use)
{
    return find_use(draft->graph, data, use) || cwi_reject_memory(draft);
}

bool cwi_draft_intern(cwi_draft *draft, const cwi_pattern *pattern, uint32_t *index)
{
    cwi_body *body = draft->body;
    size_t count = body->patterns.count;
    for (size_t i = count; i-- > 0 && count - i <= RECENT_PATTERNS;) {
        const cwi_pattern *known = &body->patterns.items[i];
        if (known->axes[0].low == pattern->axes[0].low &&
            memcmp(known, pattern, sizeof *pattern) == 0) {
            *index = (uint32_t)i;
            return true;
        }
    }
    *index = (uint32_t)count;
    return CWI_PUSH(body->patterns, *pattern) || cwi_reject_memory(draft);
}

bool cwi_draft_append(cwi_draft *draft, const cwi_access *access)
{
    if (draft->task->access_count == UINT16_MAX || draft->body->accesses.count >= INT32_MAX) {
        return cwi_reject(draft, "the task or the graph has too many regions");
    }
    if (!CWI_PUSH(draft->body->accesses, *access)) {
        return cwi_reject_memory(draft);
    }
    draft->task->access_count++;
    return true;
}

void cwi_draft_link(cwi_draft *draft)
{
    cwi_access *accesses = draft->body->accesses.items;
    uint32_t first = draft->task->first_access;
    for (uint32_t index = first; index < first + draft->task->access_count; index++) {
        cwi_use *use = &draft->body->uses.items[accesses[index].use];
        bool writes = accesses[index].mode != CW_READ;
        accesses[index].next = CWI_NONE;
        *(use->access_count ? &accesses[use->last_access].next : &use->first_access) = index;
        use->last_access = index;
        use->access_count++;
        use->written |= writes;
        use->last_write = writes ? index : use->last_write;
    }
}
