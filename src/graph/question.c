/* Puts a task as a question to the memory of its kernel, or else has its regions derived. */
#include "graph/question.h"

#include <stdlib.h>

bool cwi_task_is_derivable(const cwi_task *task)
{
    return task->kind == CWI_TASK_KERNEL && task->kernel->code->program->count && task->range[0] &&
           task->range[1] && task->range[2];
}

static const cwi_slot *slot_at(const cwi_draft *draft, size_t position)
{
    return &draft->body->slots.items[draft->task->first_slot + position];
}

/* What is declared for one argument holds for all that have the same data. A reduction, and a bare
 * argument beside a declared one, are taken on trust. */
static void describe_data(const cwi_draft *draft, const cwi_slot *slot, cwi_given_argument *given)
{
    const cwi_access *own = &draft->body->accesses.items[slot->index];
    const cwi_access *accesses = cwi_task_accesses(draft->body, draft->task);
    const cw_data *data = cwi_access_data(draft->body, own);
    const cwi_window *window = cwi_slot_window(draft->body, slot);
    bool is_alone = true;
    bool is_trusted = false;
    for (size_t i = 0; i < draft->task->access_count; i++) {
        if (accesses[i].use == own->use) {
            is_alone &= accesses[i].position == own->position;
            is_trusted |=
                slot_at(draft, accesses[i].position)->is_bare || cwi_mode_reduces(accesses[i].mode);
        }
    }
    bool is_summable = is_alone && !window && !slot->image_rank && !cwi_is_float(data->type);
    *given = (cwi_given_argument){
        .role = slot->is_bare ? CWI_BARE
                : is_trusted  ? CWI_TRUSTED
                              : CWI_DECLARED,
        .bytes = window ? window->bytes : data->bytes,
        .offset = window ? window->offset : 0,
        .whole = &data->whole,
        .element_bytes = data->element_bytes,
        .summand_bytes = is_summable ? cw_type_bytes(data->type) : 0,
        .is_image = slot->image_rank != 0,
    };
}

static bool is_declaration_of(const cwi_draft *draft, const cwi_access *access, size_t position)
{
    return !access->is_derived &&
           access->use == draft->body->accesses.items[slot_at(draft, position)->index].use;
}

static void describe(const cwi_draft *draft, size_t position, cwi_given_argument *given)
{
    static const cw_box nothing = {1, {0}, {0, 1, 1}};
    const cwi_slot *slot = slot_at(draft, position);
    if (slot->kind == CW_ARG_DATA) {
        describe_data(draft, slot, given);
    } else if (slot->kind == CW_ARG_NULL) {
        *given = (cwi_given_argument){.role = CWI_NULL_POINTER, .whole = &nothing};
    } else if (slot->kind == CW_ARG_VALUE &&
               draft->task->kernel->code->parameters[position].decides) {
        *given = (cwi_given_argument){.role = CWI_VALUE,
                                      .value = &draft->body->bytes.items[slot->index],
                                      .bytes = slot->bytes};
    } else {
        *given = (cwi_given_argument){.role = CWI_IGNORED};
    }
}

static bool add_bytes(cw_graph *graph, const void *bytes, size_t count)
{
    size_t words = (count + 7) / 8;
    if (!CWI_RESERVE(graph->key, words)) {
        return false;
    }
    memcpy(&graph->key.items[graph->key.count], bytes, words * 8);
    graph->key.count += words;
    return true;
}

static bool add_argument(const cwi_draft *draft, size_t position, const cwi_given_argument *given)
{
    if (given->role <= CWI_NULL_POINTER) {
        return given->role == CWI_VALUE
                   ? add_bytes(draft->graph, given->value, given->bytes)
                   : given->role == CWI_IGNORED || add_bytes(draft->graph, &(uint64_t){0}, 8);
    }
    const size_t *size = given->whole->extent;
    const uint64_t words[] = {given->role | given->whole->rank << 8 | given->summand_bytes << 16,
                              size[0],
                              size[1],
                              size[2],
                              given->element_bytes,
                              given->bytes,
                              given->offset};
    bool added = add_bytes(draft->graph, words, sizeof words);
    const cwi_access *accesses = cwi_task_accesses(draft->body, draft->task);
    for (size_t i = 0; given->role == CWI_DECLARED && i < draft->task->access_count; i++) {
        const cwi_access *access = &accesses[i];
        bool is_fixed = access->pattern == CWI_NONE;
        if (added && is_declaration_of(draft, access, position)) {
            uint64_t mark = (uint64_t)access->mode << 56 | (is_fixed ? 0xfe : 0xff);
            added =
                add_bytes(draft->graph, &mark, sizeof mark) &&
                (is_fixed ? add_bytes(draft->graph, &access->box, sizeof access->box)
                          : add_bytes(draft->graph, &draft->body->patterns.items[access->pattern],
                                      sizeof(cwi_pattern)));
        }
    }
    return added;
}

static bool make_key(const cwi_draft *draft, const cwi_given_launch *launch)
{
    const uint64_t words[] = {launch->range[0],
                              launch->range[1],
                              launch->range[2],
                              launch->origin[0],
                              launch->origin[1],
                              launch->origin[2],
                              (uint64_t)launch->local[0] << 32 | launch->local[1],
                              (uint64_t)launch->local[2] << 32 | launch->rank};
    draft->graph->key.count = 0;
    bool added = add_bytes(draft->graph, words, sizeof words);
    for (size_t position = 0; added && position < draft->task->slot_count; position++) {
        added = add_argument(draft, position, &launch->arguments[position]);
    }
    return added;
}

static cwi_derivation *derive(const cwi_draft *draft, const cwi_given_launch *launch)
{
    const cwi_access *accesses = cwi_task_accesses(draft->body, draft->task);
    cwi_given_argument *arguments = draft->graph->given.items;
    CWI_ARRAY(cwi_region) declared = {0};
    bool has_memory = true;
    for (size_t position = 0; position < draft->task->slot_count; position++) {
        for (size_t i = 0; arguments[position].role == CWI_DECLARED && has_memory &&
                           i < draft->task->access_count;
             i++) {
            if (is_declaration_of(draft, &accesses[i], position) &&
                cwi_box_volume(&accesses[i].box)) {
                cwi_region region = {.pattern = cwi_access_pattern(draft->body, &accesses[i]),
                                     .mode = accesses[i].mode,
                                     .is_fixed = accesses[i].pattern == CWI_NONE};
                has_memory = CWI_PUSH(declared, region);
                arguments[position].declared_count++;
            }
        }
    }
    for (size_t position = 0, first = 0; has_memory && position < draft->task->slot_count;
         first += arguments[position++].declared_count) {
        arguments[position].declared = declared.items ? declared.items + first : NULL;
    }
    cwi_derivation *answer =
        has_memory ? cwi_derive(&draft->task->kernel->code->facts, launch) : NULL;
    free(declared.items);
    return answer;
}

const cwi_derivation *cwi_draft_recall(cwi_draft *draft)
{
    cw_graph *graph = draft->graph;
    const cwi_task *task = draft->task;
    cwi_memo *memo = &task->kernel->code->memo;
    if (!CWI_RESERVE(graph->given, task->slot_count)) {
        return NULL;
    }
    cwi_given_launch launch = {.rank = task->rank, .arguments = graph->given.items};
    for (size_t axis = 0; axis < 3; axis++) {
        launch.range[axis] = task->range[axis];
        launch.local[axis] = task->local[axis];
        launch.origin[axis] = cwi_task_origin(draft->body, task, axis);
    }
    for (size_t position = 0; position < task->slot_count; position++) {
        describe(draft, position, &graph->given.items[position]);
    }
    if (!make_key(draft, &launch)) {
        return NULL;
    }
    const cwi_derivation *known = cwi_memo_find(memo, graph->key.items, graph->key.count);
    cwi_derivation *fresh = known ? NULL : derive(draft, &launch);
    return fresh && cwi_memo_store(memo, graph->key.items, graph->key.count, fresh) ? fresh : known;
}

const cwi_derivation *cwi_draft_ask(cwi_draft *draft)
{
    cwi_kernel_code *code = draft->task->kernel->code;
    bool is_read = cwi_kernel_code_read(code);
    if (is_read && cwi_why_unread(code)) {
        return NULL;
    }
    const cwi_derivation *answer = is_read ? cwi_draft_recall(draft) : NULL;
    if (!answer) {
        cwi_reject_memory(draft);
    }
    return answer;
}

static const cwi_access_facts *facts_of(const cwi_draft *draft, const cwi_witness *witness)
{
    return &draft->task->kernel->code->facts.accesses.items[witness->access];
}

static cwi_phrase point_phrase(size_t rank, const int64_t point[3])
{
    cwi_phrase text = cwi_phrase_of("%lld", (long long)point[0]);
    for (size_t axis = 1; axis < CWI_MIN(rank, 3); axis++) {
        text = cwi_phrase_of("%s, %lld", text.text, (long long)point[axis]);
    }
    return rank == 1 ? text : cwi_phrase_of("[%s]", text.text);
}

/* Such as "at heat.cl:12, work-item [4, 3] reads". */
static cwi_phrase deed_phrase(const cwi_draft *draft, const cwi_witness *witness)
{
    int64_t id[3];
    for (size_t axis = 0; axis < 3; axis++) {
        id[axis] = witness->item[axis] + (int64_t)cwi_task_origin(draft->body, draft->task, axis);
    }
    const cwi_access_facts *facts = facts_of(draft, witness);
    bool is_certain = facts->certainty == CWI_CERTAIN;
    return cwi_phrase_of("at %s, work-item %s %s%s%s", cwi_line_phrase(&facts->line).text,
                         point_phrase(draft->task->rank, id).text, is_certain ? "" : "may ",
                         witness->writes ? "write" : "read", is_certain ? "s" : "");
}

cwi_phrase cwi_undeclared_phrase(const cwi_draft *draft, const cwi_derivation *answer)
{
    const cwi_slot *slot = slot_at(draft, facts_of(draft, &answer->undeclared)->parameter);
    const cw_data *data = cwi_access_data(draft->body, &draft->body->accesses.items[slot->index]);
    const cwi_window *window = cwi_slot_window(draft->body, slot);
    size_t element =
        ((size_t)answer->undeclared.offset + (window ? window->offset : 0)) / data->element_bytes;
    int64_t point[3];
    for (size_t axis = 0; axis < 3; axis++) {
        point[axis] = (int64_t)(element % data->whole.extent[axis]);
        element /= data->whole.extent[axis];
    }
    return cwi_phrase_of("%s element %s of \"%.40s\", outside what is declared as %s",
                         deed_phrase(draft, &answer->undeclared).text,
                         point_phrase(data->whole.rank, point).text, data->name,
                         answer->undeclared.writes ? "written" : "read");
}

static void refuse_outside(const cwi_draft *draft, const cwi_witness *witness, cwi_error *error)
{
    size_t position = facts_of(draft, witness)->parameter;
    const cwi_slot *slot = slot_at(draft, position);
    cwi_phrase who = cwi_argument_phrase(draft->body, draft->task, position);
    cw_status status = draft->graph->checks ? CW_ERROR_CHECK : CW_ERROR_INVALID;
    if (slot->kind == CW_ARG_NULL) {
        cwi_fail(error, status, "%s: it is null, but %s through it; give it data", who.text,
                 deed_phrase(draft, witness).text);
        return;
    }
    const cw_data *data = cwi_access_data(draft->body, &draft->body->accesses.items[slot->index]);
    const cwi_window *window = cwi_slot_window(draft->body, slot);
    size_t each = window ? window->element_bytes : data->element_bytes;
    cwi_phrase size =
        window ? cwi_phrase_of("has %zu in this view", window->bytes / each)
               : cwi_phrase_of("has %zu (its size is %s)", data->bytes / each,
                               cwi_extent_phrase(data->whole.rank, data->whole.extent).text);
    cwi_fail(error, status,
             "%s: the launch would go outside \"%s\": %s element %lld, counted from 0, but it %s; "
             "check the range, the scalars and the size of the data%s",
             who.text, data->name, deed_phrase(draft, witness).text,
             (long long)cwi_floor_divide(witness->offset, (int64_t)each), size.text,
             witness->writes ? "" : ". If the kernel discards that value, switch inference off");
}

bool cwi_draft_is_refused(const cwi_draft *draft, const cwi_derivation *answer, cwi_error *error)
{
    bool is_finding = answer->undeclared.is_found && draft->graph->checks;
    if (answer->outside.is_found) {
        refuse_outside(draft, &answer->outside, error);
    } else if (is_finding) {
        size_t position = facts_of(draft, &answer->undeclared)->parameter;
        cwi_fail(error, CW_ERROR_CHECK, "%s: %s; widen the region, or declare nothing",
                 cwi_argument_phrase(draft->body, draft->task, position).text,
                 cwi_undeclared_phrase(draft, answer).text);
    }
    return answer->outside.is_found || is_finding;
}
