/* The life of a graph's body, and the names of its tasks. */
#include "graph/body.h"

#include "graph/code.h"

#include <stdlib.h>

#define EACH_ARRAY(apply)                                                                          \
    apply(tasks) apply(slots) apply(accesses) apply(patterns) apply(edges) apply(joins)            \
        apply(functions) apply(uses) apply(inputs) apply(kernels) apply(bytes) apply(order)        \
            apply(members)

enum { MOST_SHELVED_BYTES = 32 << 20 };

cwi_body *cwi_body_create(cwi_shelf *shelf)
{
    cwi_body *body = atomic_exchange(shelf, NULL);
    body = body ? body : cwi_alloc(1, sizeof *body);
    if (body) {
        atomic_init(&body->references, 1);
        body->shelf = shelf;
    }
    return body;
}

static void free_body(cwi_body *body)
{
    if (body) {
#define FREE_ARRAY(array) free((void *)body->array.items);
        EACH_ARRAY(FREE_ARRAY)
        free(body);
    }
}

void cwi_shelf_clear(cwi_shelf *shelf)
{
    free_body(atomic_exchange(shelf, NULL));
}

static void shelve(cwi_body *body)
{
    size_t bytes = 0;
#define EMPTY_ARRAY(array)                                                                         \
    bytes += body->array.capacity * sizeof *body->array.items;                                     \
    body->array.count = 0;
    EACH_ARRAY(EMPTY_ARRAY)
    body->origin = NULL;
    body->footprint = 0;
    body->largest = 0;
    body->naming = CWI_BY_NUMBER_AND_NAME;
    free_body(bytes <= MOST_SHELVED_BYTES ? atomic_exchange(body->shelf, body) : body);
}

cwi_body *cwi_body_copy(const cwi_body *body)
{
    cwi_body *copy = cwi_body_create(body->shelf);
    if (!copy) {
        return NULL;
    }
    bool complete = true;
#define COPY_ARRAY(array)                                                                          \
    complete = complete && CWI_RESERVE(copy->array, body->array.count);                            \
    if (complete && body->array.count) {                                                           \
        copy->array.count = body->array.count;                                                     \
        memcpy((void *)copy->array.items, (const void *)body->array.items,                         \
               body->array.count * sizeof *body->array.items);                                     \
    }
    EACH_ARRAY(COPY_ARRAY)
    if (!complete) {
        free_body(copy);
        return NULL;
    }
    copy->footprint = body->footprint;
    copy->largest = body->largest;
    copy->lineage = body->lineage;
    copy->has_succeeded = atomic_load(&body->has_succeeded);
    copy->naming = body->naming;
    for (size_t i = 0; i < body->uses.count; i++) {
        cwi_retain(&body->uses.items[i].data->object);
    }
    for (size_t i = 0; i < body->kernels.count; i++) {
        cwi_retain(&body->kernels.items[i]->object);
    }
    return copy;
}

void cwi_body_release(cwi_body *body)
{
    if (!body || atomic_fetch_sub(&body->references, 1) != 1) {
        return;
    }
    cwi_body_release(body->origin);
    for (size_t i = 0; i < body->uses.count && !body->origin; i++) {
        cwi_release(&body->uses.items[i].data->object);
    }
    for (size_t i = 0; i < body->kernels.count; i++) {
        cwi_release(&body->kernels.items[i]->object);
    }
    shelve(body);
}

const cwi_task *cwi_member_at(const cwi_body *body, const cwi_task *task, size_t *position)
{
    const cwi_task *member = cwi_first_member(body, task);
    for (size_t left = cwi_member_count(body, task); left > 1 && *position >= member->slot_count;
         left--) {
        *position -= member++->slot_count;
    }
    return member;
}

const char *cwi_task_name(const cwi_body *body, const cwi_task *task)
{
    static const char *const kinds[] = {"kernel", "library", "host", "copy", "fill", "fetch"};
    if (task->name != CWI_NONE) {
        return &body->bytes.items[task->name];
    }
    return task->kernel ? task->kernel->name : kinds[task->kind];
}

cwi_phrase cwi_task_phrase(const cwi_body *body, const cwi_task *task)
{
    if (body->origin) {
        cwi_phrase first = cwi_task_phrase(body->origin, cwi_first_member(body, task));
        size_t others = cwi_member_count(body, task) - 1;
        return others ? cwi_phrase_of("%s (fused with the %zu after it)", first.text, others)
                      : first;
    }
    if (body->naming == CWI_BY_DATA) {
        return cwi_phrase_of("data \"%.180s\"", body->data_name);
    }
    if (body->naming == CWI_BY_NAME) {
        return cwi_phrase_of("task \"%.100s\"", cwi_task_name(body, task));
    }
    return cwi_phrase_of("task %zu \"%.100s\"", (size_t)(task - body->tasks.items) + 1,
                         cwi_task_name(body, task));
}

cwi_phrase cwi_argument_phrase(const cwi_body *body, const cwi_task *task, size_t position)
{
    task = cwi_member_at(body, task, &position);
    body = cwi_body_origin(body);
    if (body->naming == CWI_BY_DATA) {
        return cwi_task_phrase(body, task);
    }
    cwi_phrase phrase =
        cwi_phrase_of("%s, argument %zu", cwi_task_phrase(body, task).text, position + 1);
    if (task->kernel && position < task->kernel->facts->parameter_count) {
        return cwi_phrase_of("%s (%.40s)", phrase.text,
                             task->kernel->facts->parameters[position].name);
    }
    return phrase;
}

cwi_phrase cwi_access_line(const cwi_body *body, const cwi_access *access)
{
    const cwi_task *task =
        cwi_member_at(body, &body->tasks.items[access->task], &(size_t){access->position});
    const cwi_code_facts *facts = &task->kernel->code->facts;
    return cwi_line_phrase(&facts->accesses.items[access->fact].line);
}
