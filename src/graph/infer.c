/* Infers a task's dependencies from the regions that earlier tasks touched. */
#include "graph/draft.h"

/* More predecessors than this for one box are reached through a join, which later tasks share. */
enum { MOST_DIRECT = 16, RECENT_READS = 4 };

bool cwi_body_add_edge(cwi_body *body, uint32_t from, uint32_t to, bool is_explicit)
{
    uint32_t *first = from < CWI_FIRST_JOIN ? &body->tasks.items[from].first_edge
                                            : &body->joins.items[from - CWI_FIRST_JOIN].first_edge;
    if (*first != CWI_NONE && body->edges.items[*first].to == to) {
        body->edges.items[*first].is_explicit |= is_explicit;
        return true;
    }
    cwi_edge edge = {.to = to & INT32_MAX, .is_explicit = is_explicit, .next = *first};
    if (body->edges.count >= INT32_MAX || !CWI_PUSH(body->edges, edge)) {
        return false;
    }
    *first = (uint32_t)body->edges.count - 1;
    ++*(to < CWI_FIRST_JOIN ? &body->tasks.items[to].predecessor_count
                            : &body->joins.items[to - CWI_FIRST_JOIN].predecessor_count);
    return true;
}

/* 0 if there is no memory. */
static uint32_t add_join(cwi_body *body)
{
    uint32_t join = CWI_FIRST_JOIN + (uint32_t)body->joins.count;
    return join < INT32_MAX && CWI_PUSH(body->joins, (cwi_join){CWI_NONE, 0}) ? join : 0;
}

/* Makes `to` follow the writers that have been found, but for the task itself. */
static bool follow_found(cwi_draft *draft, uint32_t to)
{
    const cwi_tagged_list *found = &draft->graph->found;
    bool done = true;
    for (size_t i = 0; done && i < found->count; i++) {
        uint32_t writer = draft->body->accesses.items[found->items[i].number].task;
        done = writer == draft->index || cwi_body_add_edge(draft->body, writer, to, false);
    }
    return done;
}

static bool follow_writers(cwi_draft *draft, cwi_frontier *frontier, const cwi_bounds *bounds)
{
    cwi_tagged_list *found = &draft->graph->found;
    if (!cwi_box_set_is_empty(&frontier->joins)) {
        if (!cwi_box_set_find(&frontier->joins, bounds, found)) {
            return false;
        }
        for (size_t i = 0; i < found->count; i++) {
            if (cwi_bounds_equal(&found->items[i].bounds, bounds)) {
                return cwi_body_add_edge(draft->body, (uint32_t)found->items[i].number,
                                         draft->index, false);
            }
        }
    }
    if (!cwi_box_set_find(&frontier->writers, bounds, found)) {
        return false;
    }
    if (found->count <= MOST_DIRECT) {
        return follow_found(draft, draft->index);
    }
    uint32_t join = add_join(draft->body);
    return join && follow_found(draft, join) &&
           cwi_body_add_edge(draft->body, join, draft->index, false) &&
           cwi_box_set_add(&frontier->joins, &(cwi_tagged){*bounds, join, NULL});
}

/* Gives the readers from `head` up to the next one with a join a join of their own, if they are
 * many. */
static bool join_readers(cwi_draft *draft, uint32_t head)
{
    cwi_reader *readers = draft->graph->readers.items;
    uint32_t beyond = head;
    size_t count = 0;
    for (; beyond && !readers[beyond - 1].join; beyond = readers[beyond - 1].next) {
        count++;
    }
    if (count <= MOST_DIRECT) {
        return true;
    }
    uint32_t join = add_join(draft->body);
    bool done = join != 0;
    for (uint32_t at = head; done && at != beyond; at = readers[at - 1].next) {
        done = cwi_body_add_edge(draft->body, readers[at - 1].task, join, false);
    }
    readers[head - 1].join = join;
    readers[head - 1].beyond = beyond;
    return done;
}

static bool follow_readers(cwi_draft *draft, const cwi_tagged *read, const cwi_bounds *bounds)
{
    /* A join pays only if another writer may come for what is left of the box. */
    bool done =
        cwi_bounds_contain(bounds, &read->bounds) || join_readers(draft, (uint32_t)read->number);
    for (uint32_t at = (uint32_t)read->number; done && at;) {
        const cwi_reader *reader = &draft->graph->readers.items[at - 1];
        done = cwi_body_add_edge(draft->body, reader->join ? reader->join : reader->task,
                                 draft->index, false);
        at = reader->join ? reader->beyond : reader->next;
    }
    return done;
}

static bool record_write(cwi_draft *draft, cwi_frontier *frontier, const cwi_bounds *bounds,
                         uint32_t access)
{
    cwi_tagged_list *found = &draft->graph->found;
    bool done =
        cwi_box_set_is_empty(&frontier->joins) || cwi_box_set_take(&frontier->joins, bounds, found);
    if (done && !cwi_box_set_is_empty(&frontier->readers)) {
        done = cwi_box_set_take(&frontier->readers, bounds, found);
        for (size_t i = 0; done && i < found->count; i++) {
            done = follow_readers(draft, &found->items[i], bounds) &&
                   cwi_box_set_add_outside(&frontier->readers, &found->items[i], bounds);
        }
    }
    done = done && cwi_box_set_take(&frontier->writers, bounds, found) &&
           follow_found(draft, draft->index);
    for (size_t i = 0; done && i < found->count; i++) {
        done = cwi_box_set_add_outside(&frontier->writers, &found->items[i], bounds);
    }
    return done && cwi_box_set_add(&frontier->writers, &(cwi_tagged){*bounds, access, NULL});
}

/* Tasks that read the same box one after another share an entry. */
static bool record_read(cwi_draft *draft, cwi_frontier *frontier, const cwi_bounds *bounds)
{
    cw_graph *graph = draft->graph;
    cwi_tagged_list *recent = &frontier->readers.recent;
    cwi_tagged *same = NULL;
    for (size_t i = recent->count; !same && i-- > 0 && recent->count - i <= RECENT_READS;) {
        same = cwi_bounds_equal(&recent->items[i].bounds, bounds) ? &recent->items[i] : NULL;
    }
    cwi_reader reader = {.task = draft->index, .next = same ? (uint32_t)same->number : 0};
    if (graph->readers.count >= INT32_MAX || !CWI_PUSH(graph->readers, reader)) {
        return false;
    }
    if (same) {
        same->number = graph->readers.count;
        return true;
    }
    return cwi_box_set_add(&frontier->readers, &(cwi_tagged){*bounds, graph->readers.count, NULL});
}

typedef struct reading {
    cwi_body *body;
    uint32_t access;
} reading;

static bool note_input(void *context, const cw_box *box, uint64_t seen)
{
    const reading *job = context;
    job->body->uses.items[job->body->accesses.items[job->access].use].is_input |= !seen;
    return seen || CWI_PUSH(job->body->inputs, (cwi_input){*box, job->access});
}

/* All of a task's reads see the data as it was before the task, so each step is taken for all of
 * its accesses before the next. */
typedef enum step { BEFORE_WRITES, WRITES, AFTER_WRITES, STEP_COUNT } step;

static bool infer_box(cwi_draft *draft, uint32_t index, const cw_box *box, step now)
{
    const cwi_access *access = &draft->body->accesses.items[index];
    cwi_frontier *frontier = &draft->graph->frontiers.items[access->use];
    cwi_bounds bounds = cwi_bounds_of(box);
    bool all_seen = cwi_region_map_is(&frontier->seen, 1);
    if (now == BEFORE_WRITES) {
        return (all_seen || (cwi_region_map_visit(&frontier->seen, box, note_input,
                                                  &(reading){draft->body, index}))) &&
               (access->mode != CW_READ || follow_writers(draft, frontier, &bounds));
    }
    return (all_seen || cwi_region_map_set(&frontier->seen, box, 1)) &&
           (now == WRITES ? record_write(draft, frontier, &bounds, index)
                          : record_read(draft, frontier, &bounds));
}

/* All of a bare argument starts at zero, also what the kernel leaves alone. */
static bool start_at_zero(cwi_draft *draft, uint32_t index)
{
    const cwi_access *access = &draft->body->accesses.items[index];
    cwi_region_map *seen = &draft->graph->frontiers.items[access->use].seen;
    const cwi_slot *slot = cwi_access_slot(draft->body, access);
    if (!access->may_be_blank || !slot->is_bare || cwi_region_map_is(seen, 1)) {
        return true;
    }
    const cwi_window *window = cwi_slot_window(draft->body, slot);
    const cw_box *box = window ? &window->cover : seen->whole;
    return cwi_box_volume(box) == 0 ||
           (cwi_region_map_visit(seen, box, note_input, &(reading){draft->body, index}) &&
            cwi_region_map_set(seen, box, 1));
}

bool cwi_draft_infer(cwi_draft *draft)
{
    const cw_box items = cwi_task_range(draft->task);
    const uint32_t first = draft->task->first_access;
    for (step now = 0; now < STEP_COUNT; now++) {
        for (uint32_t index = first; index < first + draft->task->access_count; index++) {
            const cwi_access *access = &draft->body->accesses.items[index];
            if (now == BEFORE_WRITES ? access->mode == CW_WRITE
                                     : (now == WRITES) == (access->mode == CW_READ)) {
                continue;
            }
            cw_box boxes[CWI_MAX_BOXES];
            size_t count = cwi_access_boxes(draft->body, access, &items, boxes);
            for (size_t i = 0; i < count; i++) {
                if (!infer_box(draft, index, &boxes[i], now)) {
                    return cwi_reject_memory(draft);
                }
            }
        }
    }
    for (uint32_t index = first; index < first + draft->task->access_count; index++) {
        if (!start_at_zero(draft, index)) {
            return cwi_reject_memory(draft);
        }
    }
    return true;
}

void cwi_graph_clear_frontiers(cw_graph *graph)
{
    for (size_t i = 0; i < graph->frontiers.count; i++) {
        cwi_frontier *frontier = &graph->frontiers.items[i];
        cwi_box_set_clear(&frontier->writers);
        cwi_box_set_clear(&frontier->readers);
        cwi_box_set_clear(&frontier->joins);
        cwi_region_map_reset(&frontier->seen, 0);
    }
}

static bool mark_if_whole(void *context, const cwi_tagged *written)
{
    cwi_access *access = &((cwi_body *)context)->accesses.items[written->number];
    cwi_bounds bounds = cwi_bounds_of(&access->box);
    access->is_final |= cwi_bounds_equal(&bounds, &written->bounds);
    return true;
}

void cwi_graph_mark_final(cw_graph *graph)
{
    cwi_body *body = graph->body;
    for (size_t i = 0; i < body->uses.count; i++) {
        const cwi_use *use = &body->uses.items[i];
        if (use->data->host && use->written) {
            for (uint32_t at = use->first_access; at != CWI_NONE;
                 at = body->accesses.items[at].next) {
                body->accesses.items[at].is_final = false;
            }
            cwi_box_set_filter(&graph->frontiers.items[i].writers, mark_if_whole, body);
        }
    }
}
