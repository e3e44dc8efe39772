/* Infers a task's dependencies from the regions that earlier tasks touched.
 *
 * A frontier's value packs the box's last writer + 1 (high half), the head of its list of readers
 * since then + 1 (low half), and whether it has been noted as an input of the graph (top bit). */
#include "graph/draft.h"

#define NOTED (UINT64_C(1) << 63)

typedef struct inference {
    cw_graph *graph;
    uint32_t task;
    uint32_t access;
    bool reads;
    bool writes;
    bool failed;
    uint32_t last_head; /* neighbouring boxes with one list keep sharing it, and so stay merged */
    uint32_t last_result;
} inference;

static uint32_t writer_of(uint64_t value)
{
    return (uint32_t)((value & ~NOTED) >> 32);
}

bool cwi_body_add_edge(cwi_body *body, uint32_t from, uint32_t to, bool is_explicit)
{
    cwi_task *before = &body->tasks.items[from];
    if (before->first_edge != CWI_NONE && body->edges.items[before->first_edge].to == to) {
        body->edges.items[before->first_edge].is_explicit |= is_explicit;
        return true;
    }
    cwi_edge edge = {.to = to & INT32_MAX, .is_explicit = is_explicit, .next = before->first_edge};
    if (body->edges.count >= INT32_MAX || !CWI_PUSH(body->edges, edge)) {
        return false;
    }
    before->first_edge = (uint32_t)body->edges.count - 1;
    body->tasks.items[to].predecessor_count++;
    return true;
}

static bool depend_on(const inference *job, uint32_t task)
{
    return task == job->task || cwi_body_add_edge(job->graph->body, task, job->task, false);
}

static bool add_edges(void *context, const cw_box *box, uint64_t value)
{
    inference *job = context;
    uint32_t writer = writer_of(value);
    if (writer && !depend_on(job, writer - 1)) {
        return false;
    }
    if (job->reads && !writer && !(value & NOTED) &&
        !CWI_PUSH(job->graph->body->inputs, (cwi_input){*box, job->access})) {
        return false;
    }
    for (uint32_t at = job->writes ? (uint32_t)value : 0; at;) {
        cwi_reader *reader = &job->graph->readers.items[at - 1];
        if (reader->visitor == job->task + 1) {
            break;
        }
        reader->visitor = job->task + 1;
        if (!depend_on(job, reader->task)) {
            return false;
        }
        at = reader->next;
    }
    return true;
}

static uint64_t add_reader(void *context, uint64_t value)
{
    inference *job = context;
    cw_graph *graph = job->graph;
    uint32_t head = (uint32_t)value;
    if (!job->last_result || job->last_head != head) {
        if (graph->readers.count >= INT32_MAX ||
            !CWI_PUSH(graph->readers, (cwi_reader){.task = job->task, .next = head})) {
            job->failed = true;
            return value;
        }
        job->last_head = head;
        job->last_result = (uint32_t)graph->readers.count;
    }
    return (value >> 32 << 32) | NOTED | job->last_result;
}

static bool infer_access(cwi_draft *draft, uint32_t index, bool recording)
{
    const cwi_access *access = &draft->body->accesses.items[index];
    cwi_region_map *frontier = &draft->graph->frontiers.items[access->use];
    inference job = {
        .graph = draft->graph,
        .task = draft->index,
        .access = index,
        .reads = access->mode != CW_WRITE,
        .writes = access->mode != CW_READ,
    };
    cw_box items = cwi_task_range(draft->task);
    cw_box boxes[CWI_MAX_BOXES];
    size_t count = cwi_access_boxes(draft->body, access, &items, boxes);
    bool done = true;
    for (size_t i = 0; done && i < count; i++) {
        if (!recording) {
            done = cwi_region_map_visit(frontier, &boxes[i], add_edges, &job);
        } else if (job.writes) {
            done = cwi_region_map_set(frontier, &boxes[i], (uint64_t)(job.task + 1) << 32);
        } else {
            done = cwi_region_map_change(frontier, &boxes[i], add_reader, &job) && !job.failed;
        }
    }
    return done;
}

bool cwi_draft_infer(cwi_draft *draft)
{
    /* All of a task's accesses see the frontier as it was before the task. */
    for (int recording = 0; recording < 2; recording++) {
        for (uint32_t i = 0; i < draft->task->access_count; i++) {
            if (!infer_access(draft, draft->task->first_access + i, recording)) {
                return cwi_reject_memory(draft);
            }
        }
    }
    return true;
}

static bool was_written_by(void *context, const cw_box *box, uint64_t value)
{
    (void)box;
    return writer_of(value) == *(const uint32_t *)context + 1;
}

void cwi_graph_mark_final(cw_graph *graph)
{
    cwi_body *body = graph->body;
    for (size_t i = 0; i < body->uses.count; i++) {
        const cwi_use *use = &body->uses.items[i];
        uint32_t at = use->data->host && use->written ? use->first_access : CWI_NONE;
        for (; at != CWI_NONE; at = body->accesses.items[at].next) {
            cwi_access *access = &body->accesses.items[at];
            access->is_final = access->mode != CW_READ &&
                               cwi_region_map_visit(&graph->frontiers.items[i], &access->box,
                                                    was_written_by, &access->task);
        }
    }
}
