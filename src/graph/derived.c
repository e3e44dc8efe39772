/* Gives bare arguments the regions that their kernel's source implies, and widens the declarations
 * that it proves too narrow. */
#include "graph/question.h"

static bool add_region(cwi_draft *draft, cwi_access access, const cwi_region *region)
{
    access.box = region->box;
    access.pattern = CWI_NONE;
    access.mode = region->mode;
    access.fact = (uint16_t)region->access;
    access.is_box = region->is_box;
    access.is_derived = true;
    access.is_between = false;
    access.is_vague = region->is_vague;
    return (region->is_fixed || cwi_draft_intern(draft, &region->pattern, &access.pattern)) &&
           cwi_draft_append(draft, &access);
}

/* Data that no pointer to const leads to starts at zero, whatever the kernel does with it. */
static bool replace_bare(cwi_draft *draft, cwi_access access, const cwi_derivation *answer)
{
    const cwi_derived_argument *derived = &answer->arguments[draft->position];
    const cwi_region nothing = {.box = {access.box.rank, {0}, {0, 1, 1}},
                                .mode = CW_READ,
                                .is_box = true,
                                .is_fixed = true};
    access.may_be_blank = !draft->task->kernel->facts->parameters[draft->position].read_only;
    draft->apart_axes &= derived->apart_axes;
    draft->woven_axes &= derived->woven_axes;
    bool added = derived->region_count || add_region(draft, access, &nothing);
    for (size_t i = 0; added && i < derived->region_count; i++) {
        added = add_region(draft, access, &answer->regions[derived->first_region + i]);
    }
    return added;
}

/* Where a declaration is wrong, its promise to write every element is not relied on either. */
static bool keep_declared(cwi_draft *draft, const cwi_access *given, size_t count,
                          const cwi_derivation *answer)
{
    const cwi_derived_argument *derived = &answer->arguments[draft->position];
    bool added = true;
    for (size_t i = 0; added && i < count; i++) {
        cwi_access access = given[i];
        if (derived->is_too_narrow && access.mode == CW_WRITE) {
            access.mode = CW_UPDATE;
            access.may_be_blank = true;
        }
        added = access.is_derived || cwi_draft_append(draft, &access);
    }
    cwi_access wider = *given;
    wider.may_be_blank = given->mode != CW_READ;
    for (size_t i = 0; added && derived->is_too_narrow && i < derived->region_count; i++) {
        added = add_region(draft, wider, &answer->regions[derived->first_region + i]);
    }
    return added;
}

static void warn_once(const cwi_draft *draft, const cwi_derivation *answer)
{
    cwi_kernel_code *code = draft->task->kernel->code;
    size_t position = code->facts.accesses.items[answer->undeclared.access].parameter;
    if (!code->parameters[position].has_been_warned) {
        code->parameters[position].has_been_warned = true;
        cwi_warn(draft->graph->log, "%s: %s; the region has been widened",
                 cwi_argument_phrase(draft->body, draft->task, position).text,
                 cwi_undeclared_phrase(draft, answer).text);
    }
}

static bool apply(cwi_draft *draft, const cwi_derivation *answer)
{
    cw_graph *graph = draft->graph;
    cwi_body *body = draft->body;
    cwi_task *task = draft->task;
    size_t count = task->access_count;
    if (!CWI_RESERVE(graph->replaced, count)) {
        return cwi_reject_memory(draft);
    }
    cwi_access *given = graph->replaced.items;
    memcpy(given, cwi_task_accesses(body, task), count * sizeof *given);
    body->accesses.count = task->first_access;
    task->access_count = 0;
    bool added = true;
    for (size_t first = 0, past = 0; added && first < count; first = past) {
        draft->position = given[first].position;
        while (past < count && given[past].position == draft->position) {
            past++;
        }
        cwi_slot *slot = &body->slots.items[task->first_slot + draft->position];
        slot->index = (uint32_t)body->accesses.count;
        added = slot->is_bare && !graph->is_trial
                    ? replace_bare(draft, given[first], answer)
                    : keep_declared(draft, &given[first], past - first, answer);
    }
    draft->position = CWI_NO_POSITION;
    return added;
}

static bool changes_something(const cwi_draft *draft, const cwi_derivation *answer)
{
    const cwi_access *accesses = cwi_task_accesses(draft->body, draft->task);
    bool changes = answer->undeclared.is_found;
    for (size_t i = 0; !changes && i < draft->task->access_count; i++) {
        changes = accesses[i].is_derived || cwi_access_slot(draft->body, &accesses[i])->is_bare;
    }
    return changes;
}

static bool check_writes(cwi_draft *draft)
{
    const cwi_access *accesses = cwi_task_accesses(draft->body, draft->task);
    for (size_t i = 0; i < draft->task->access_count; i++) {
        const cw_data *data = cwi_access_data(draft->body, &accesses[i]);
        if (!data->read_only || accesses[i].mode == CW_READ) {
            continue;
        }
        draft->position = accesses[i].position;
        if (accesses[i].is_derived) {
            return cwi_reject(draft, "\"%s\" is read-only, but this would write it, at %s",
                              data->name, cwi_access_line(draft->body, &accesses[i]).text);
        }
        return cwi_reject(draft,
                          "\"%s\" is read-only, but this would write it; declare it as a read, or "
                          "make the parameter const",
                          data->name);
    }
    return true;
}

/* Values may be placeholders that are replaced before the graph runs. So where some of them decide,
 * it is the submission that is refused. */
static bool is_admitted(cwi_draft *draft, const cwi_derivation *answer)
{
    cwi_error refusal = {0};
    if (draft->graph->is_trial || !cwi_draft_is_refused(draft, answer, &refusal)) {
        return true;
    }
    bool may_change = cwi_values_decide(draft->task, 0, draft->task->slot_count);
    if (!may_change) {
        cwi_fail_from(&draft->graph->object.error, &refusal);
    }
    cwi_error_clear(&refusal);
    return may_change && cwi_draft_make_stale(draft, answer->digest);
}

bool cwi_draft_derive(cwi_draft *draft)
{
    if (cwi_task_is_derivable(draft->task)) {
        cwi_kernel_code *code = draft->task->kernel->code;
        pthread_mutex_lock(&code->lock);
        const cwi_derivation *answer = cwi_draft_ask(draft);
        if (answer && is_admitted(draft, answer) && changes_something(draft, answer) &&
            apply(draft, answer) && answer->undeclared.is_found && !draft->graph->checks) {
            warn_once(draft, answer);
        }
        pthread_mutex_unlock(&code->lock);
    }
    return draft->graph->object.error.status == CW_OK &&
           (draft->graph->is_trial || check_writes(draft));
}
