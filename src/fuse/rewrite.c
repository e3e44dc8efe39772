/* Makes the body in which each group is one task.
 *
 * Its data, values and inputs are those of the graph's own body. Groups are consecutive and all
 * edges point forward, so merging their edges makes no cycle. */
#include "base/hash.h"
#include "fuse/internal.h"
#include "graph/draft.h"

typedef struct rewriter {
    const cwi_fusing *fusing;
    const cwi_body *origin;
    cwi_body *body;
    uint32_t *task_of;   /* for each of the origin's */
    uint32_t *access_of; /* likewise; at first 1 for those that an input names, and else 0 */
    bool must_fuse;
} rewriter;

static uint32_t append(rewriter *own, cwi_access access, size_t first_position)
{
    cwi_body *body = own->body;
    access.task = (uint32_t)body->tasks.count;
    access.position = (uint16_t)(access.position + first_position);
    body->accesses.items[body->accesses.count] = access;
    return (uint32_t)body->accesses.count++;
}

static void copy_slots(rewriter *own, const cwi_task *task)
{
    for (size_t i = 0; i < task->slot_count; i++) {
        cwi_slot slot = own->origin->slots.items[task->first_slot + i];
        slot.index = slot.kind == CW_ARG_DATA ? own->access_of[slot.index] : slot.index;
        own->body->slots.items[own->body->slots.count++] = slot;
    }
}

static cwi_task begin_task(const rewriter *own, uint32_t first)
{
    cwi_task task = own->origin->tasks.items[first];
    task.first_slot = (uint32_t)own->body->slots.count;
    task.first_access = (uint32_t)own->body->accesses.count;
    task.first_edge = CWI_NONE;
    task.predecessor_count = 0;
    return task;
}

/* An idle task has accesses that it does not count. */
static void end_task(rewriter *own, cwi_task task, uint32_t first, uint32_t count)
{
    cwi_body *body = own->body;
    cwi_task linked = task;
    linked.access_count = (uint16_t)(body->accesses.count - task.first_access);
    cwi_draft_link(&(cwi_draft){.body = body, .task = &linked});
    for (uint32_t i = 0; i < count; i++) {
        own->task_of[first + i] = (uint32_t)body->tasks.count;
    }
    body->members.items[body->members.count++] = first;
    body->tasks.items[body->tasks.count++] = count > 1 ? linked : task;
}

static void copy_task(rewriter *own, uint32_t index)
{
    const cwi_body *origin = own->origin;
    const cwi_task *plain = &origin->tasks.items[index];
    size_t past = index + 1 < origin->tasks.count ? plain[1].first_access : origin->accesses.count;
    cwi_task task = begin_task(own, index);
    for (size_t at = plain->first_access; at < past; at++) {
        own->access_of[at] = append(own, origin->accesses.items[at], 0);
    }
    copy_slots(own, plain);
    end_task(own, task, index, 1);
}

/* Whether an access of an earlier member can stand for a later one too, which it is then made to.
 * What a work-item reads within a written box, it has written itself. */
static bool absorbs(cwi_access *earlier, const cwi_access *later)
{
    bool is_same = cwi_same_region(earlier, later);
    bool covers = earlier->mode == CW_WRITE && earlier->is_box &&
                  cwi_box_contains(&earlier->box, &later->box);
    if (is_same && earlier->mode == CW_READ && later->mode != CW_READ) {
        earlier->mode = CW_UPDATE;
    }
    earlier->is_final |= is_same && later->is_final;
    return is_same || covers;
}

/* The accesses of one member that is being merged. */
typedef struct merging {
    size_t first_access; /* of the group */
    size_t earlier;      /* past those of the members before it */
    size_t first_position;
    const uint32_t *elided;
    size_t elided_count;
} merging;

static void merge_access(rewriter *own, const merging *into, size_t at)
{
    cwi_access *merged = own->body->accesses.items;
    cwi_access access = own->origin->accesses.items[at];
    bool is_needless = !cwi_box_volume(&access.box);
    for (size_t i = 0; i < into->elided_count; i++) {
        is_needless |= into->elided[i] == access.use;
    }
    const cwi_task *task = &own->origin->tasks.items[access.task];
    bool stays = task->kernel->facts->parameters[access.position].kind == CW_PARAMETER_CONSTANT;
    uint32_t kin = CWI_NONE;
    for (size_t i = into->first_access; i < into->earlier; i++) {
        if (merged[i].use == access.use) {
            kin = (uint32_t)i;
            is_needless = is_needless || (!stays && absorbs(&merged[i], &access));
            access.is_preceded |= merged[i].mode == CW_WRITE;
        }
    }
    if (is_needless) {
        access.box.extent[0] = 0;
        access.pattern = CWI_NONE;
        access.mode = CW_READ;
        access.is_final = access.is_preceded = false;
    }
    bool is_dropped = is_needless && kin != CWI_NONE && !own->access_of[at];
    own->access_of[at] = is_dropped ? kin : append(own, access, into->first_position);
}

/* A member's reads come first, as they are not preceded by its own writes. */
static void merge_member(rewriter *own, merging *into, const cwi_task *member)
{
    into->earlier = own->body->accesses.count;
    for (int writes = 0; writes < 2; writes++) {
        for (size_t at = member->first_access; at < member->first_access + member->access_count;
             at++) {
            if ((own->origin->accesses.items[at].mode == CW_WRITE) == writes) {
                merge_access(own, into, at);
            }
        }
    }
    copy_slots(own, member);
    into->first_position += member->slot_count;
}

static void add_extras(rewriter *own, const cwi_planned *planned)
{
    cwi_body *body = own->body;
    for (size_t i = 0; i < planned->extra_count; i++) {
        int64_t value = own->fusing->extras.items[planned->first_extra + i];
        body->slots.items[body->slots.count++] = (cwi_slot){
            CW_ARG_VALUE, CW_I64, .index = (uint32_t)body->bytes.count, .bytes = sizeof value};
        memcpy(&body->bytes.items[body->bytes.count], &value, sizeof value);
        body->bytes.count += sizeof value;
    }
}

static void merge_group(rewriter *own, const cwi_planned *planned)
{
    cwi_task task = begin_task(own, planned->first);
    merging into = {.first_access = task.first_access};
    if (planned->may_elide && planned->elided_count) {
        into.elided = &own->fusing->elided_uses.items[planned->first_elided];
        into.elided_count = planned->elided_count;
    }
    uint64_t values = 0;
    for (uint32_t i = 0; i < planned->count; i++) {
        const cwi_task *member = &own->origin->tasks.items[planned->first + i];
        merge_member(own, &into, member);
        values = cwi_hash_word(values, member->values);
        task.sums |= member->sums;
        task.takes_turns |= member->takes_turns;
    }
    add_extras(own, planned);
    task.kernel = &planned->fusion->kernel;
    task.name = task.functions = CWI_NONE;
    task.values = (uint32_t)values;
    task.slot_count = (uint16_t)(own->body->slots.count - task.first_slot);
    task.split_axes = planned->split_axes;
    task.must_fuse = own->must_fuse || into.elided_count;
    memcpy(task.local, planned->local, sizeof task.local);
    end_task(own, task, planned->first, planned->count);
}

static bool merge_edges(rewriter *own)
{
    const cwi_body *origin = own->origin;
    const cwi_edge *edges = origin->edges.items;
    size_t tasks = origin->tasks.count;
    for (size_t vertex = 0; vertex < cwi_vertex_count(origin); vertex++) {
        uint32_t from =
            vertex < tasks ? own->task_of[vertex] : (uint32_t)(CWI_FIRST_JOIN + vertex - tasks);
        for (uint32_t at = cwi_vertex(origin, vertex).first_edge; at != CWI_NONE;
             at = edges[at].next) {
            uint32_t to = edges[at].to < CWI_FIRST_JOIN ? own->task_of[edges[at].to] : edges[at].to;
            if (to != from && !cwi_body_add_edge(own->body, from, to, edges[at].is_explicit)) {
                return false;
            }
        }
    }
    return true;
}

#define COPY(array)                                                                                \
    (body->array.count = origin->array.count,                                                      \
     body->array.count ? memcpy(body->array.items, origin->array.items,                            \
                                body->array.count * sizeof *body->array.items)                     \
                       : NULL)

static bool prepare(rewriter *own)
{
    const cwi_body *origin = own->origin;
    cwi_body *body = own->body;
    size_t extras = own->fusing->extras.count;
    if (origin->bytes.count + extras * sizeof(int64_t) > INT32_MAX ||
        !(CWI_RESERVE(body->tasks, origin->tasks.count) &&
          CWI_RESERVE(body->members, origin->tasks.count + 1) &&
          CWI_RESERVE(body->slots, origin->slots.count + extras) &&
          CWI_RESERVE(body->accesses, origin->accesses.count) &&
          CWI_RESERVE(body->bytes, origin->bytes.count + extras * sizeof(int64_t)) &&
          CWI_RESERVE(body->patterns, origin->patterns.count) &&
          CWI_RESERVE(body->functions, origin->functions.count) &&
          CWI_RESERVE(body->joins, origin->joins.count) &&
          CWI_RESERVE(body->uses, origin->uses.count) &&
          CWI_RESERVE(body->inputs, origin->inputs.count))) {
        return false;
    }
    COPY(bytes), COPY(patterns), COPY(functions), COPY(uses), COPY(inputs);
    while (body->joins.count < origin->joins.count) {
        body->joins.items[body->joins.count++] = (cwi_join){CWI_NONE, 0};
    }
    for (size_t i = 0; i < body->uses.count; i++) {
        body->uses.items[i].access_count = 0;
        body->uses.items[i].last_write = CWI_NONE;
    }
    for (size_t i = 0; i < body->inputs.count; i++) {
        own->access_of[body->inputs.items[i].access] = 1;
    }
    return true;
}

static void conclude(const rewriter *own)
{
    const cwi_body *origin = own->origin;
    cwi_body *body = own->body;
    body->members.items[body->members.count++] = (uint32_t)origin->tasks.count;
    for (size_t i = 0; i < body->inputs.count; i++) {
        body->inputs.items[i].access = own->access_of[body->inputs.items[i].access];
    }
    body->footprint = origin->footprint;
    for (size_t i = 0; i < body->uses.count && origin->footprint < SIZE_MAX / 2; i++) {
        uint32_t at = body->uses.items[i].first_access;
        while (at != CWI_NONE && !cwi_box_volume(&body->accesses.items[at].box)) {
            at = body->accesses.items[at].next;
        }
        body->footprint -= at == CWI_NONE ? body->uses.items[i].data->bytes : 0;
    }
    body->largest = origin->largest;
    body->lineage = origin->lineage;
    body->has_succeeded = atomic_load(&origin->has_succeeded);
    body->naming = origin->naming;
}

static bool fill(rewriter *own)
{
    const cwi_planned *planned = own->fusing->groups.items;
    const cwi_planned *end = planned + own->fusing->groups.count;
    for (uint32_t index = 0; index < own->origin->tasks.count;) {
        while (planned < end && !planned->is_used) {
            planned++;
        }
        if (planned < end && planned->first == index) {
            merge_group(own, planned);
            index += planned++->count;
        } else {
            copy_task(own, index++);
        }
    }
    conclude(own);
    return merge_edges(own);
}

cwi_body *cwi_rewrite(const cwi_fusing *fusing, cwi_body *origin, bool must_fuse)
{
    rewriter own = {fusing, origin, cwi_body_create(origin->shelf), .must_fuse = must_fuse};
    if (!own.body) {
        return NULL;
    }
    own.body->origin = origin;
    atomic_fetch_add(&origin->references, 1);
    own.task_of = cwi_alloc(origin->tasks.count + origin->accesses.count, sizeof(uint32_t));
    own.access_of = own.task_of ? own.task_of + origin->tasks.count : NULL;
    bool is_made = own.task_of && prepare(&own) && fill(&own);
    free(own.task_of);
    if (!is_made) {
        cwi_body_release(own.body);
    }
    return is_made ? own.body : NULL;
}
