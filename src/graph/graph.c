/* Adds tasks and edges to a graph. */
#include "base/params.h"
#include "graph/draft.h"

#include <stdlib.h>

void cwi_graph_clear(cw_graph *graph)
{
    cwi_graph_clear_frontiers(graph);
    cwi_explanation_free(graph->explanation);
    free(graph->stale.items);
    free(graph->key.items);
    free(graph->given.items);
    free(graph->replaced.items);
    free(graph->frontiers.items);
    free(graph->readers.items);
    free(graph->found.items);
    free(graph->use_table);
    cwi_body_release(graph->body);
    cwi_error_clear(&graph->last_failure);
    cwi_error_clear(&graph->object.error);
}

/* Whether the graph can be changed; if pending runs have its body, it gets a copy. */
static bool open_body(cw_graph *graph)
{
    if (!graph || graph->object.error.status != CW_OK) {
        return false;
    }
    graph->edits++;
    graph->error_task = 0;
    if (graph->last_failure.status != CW_OK) {
        cwi_error_clear(&graph->last_failure);
    }
    if (atomic_load(&graph->body->pending_runs) == 0) {
        return true;
    }
    cwi_body *copy = cwi_body_copy(graph->body);
    if (!copy) {
        cwi_fail_memory(&graph->object.error);
        return false;
    }
    cwi_body_release(graph->body);
    graph->body = copy;
    return true;
}

static bool begin_task(cw_graph *graph, cwi_task_kind kind, cwi_draft *draft)
{
    cwi_body *body = graph->body;
    cwi_task task = {
        .range = {1, 1, 1},
        .name = CWI_NONE,
        .origin = CWI_NONE,
        .functions = CWI_NONE,
        .first_slot = (uint32_t)body->slots.count,
        .first_access = (uint32_t)body->accesses.count,
        .first_edge = CWI_NONE,
        .kind = (uint8_t)kind,
        .rank = 1,
    };
    if (body->tasks.count >= CWI_FIRST_JOIN - 1 || !CWI_PUSH(body->tasks, task)) {
        cwi_fail_memory(&graph->object.error);
        return false;
    }
    graph->sealed = false;
    graph->shape++;
    *draft = cwi_draft_of(graph, body->tasks.count - 1);
    return true;
}

static bool take_name(cwi_draft *draft, const char *name)
{
    if (!name) {
        return true;
    }
    size_t bytes = strlen(name) + 1;
    if (!cwi_draft_reserve(draft, bytes, &draft->task->name)) {
        return false;
    }
    memcpy(&draft->body->bytes.items[draft->task->name], name, bytes);
    return true;
}

/* A field that this kind of task would ignore is more likely a mistake than not. */
static bool check_fields(cwi_draft *draft, const cw_task_params *params)
{
    cwi_task_kind kind = draft->task->kind;
    bool takes_function = kind == CWI_TASK_HOST || kind == CWI_TASK_LIBRARY;
    if (kind != CWI_TASK_KERNEL && (params->kernel || params->range.rank || params->local.rank ||
                                    params->offset.rank || params->split || params->round_up)) {
        return cwi_reject(
            draft, "only a kernel task has a kernel, range, local, offset, split or round_up");
    }
    if (!cwi_task_needs_device(draft->task) && (params->device_kind || params->devices.items)) {
        return cwi_reject(draft, "only kernel and library tasks can be restricted to devices");
    }
    if (takes_function != (params->function != NULL)) {
        return cwi_reject(draft, takes_function ? "it needs a function"
                                                : "only host and library tasks have a function");
    }
    return true;
}

static bool take_kernel(cwi_draft *draft, cw_kernel *kernel)
{
    cwi_body *body = draft->body;
    if (!cwi_draft_accepts(draft, kernel ? &kernel->object : NULL, "kernel")) {
        return false;
    }
    draft->task->kernel = kernel;
    for (size_t i = body->kernels.count; i-- > 0;) {
        if (body->kernels.items[i] == kernel) {
            return true;
        }
    }
    if (!CWI_PUSH(body->kernels, kernel)) {
        return cwi_reject_memory(draft);
    }
    cwi_retain(&kernel->object);
    return true;
}

/* An image is a copy of its own, so a task cannot see its writes through another argument. */
static bool check_images(cwi_draft *draft)
{
    const cwi_access *accesses = cwi_task_accesses(draft->body, draft->task);
    for (size_t i = 0; i < draft->task->access_count; i++) {
        if (!cwi_access_slot(draft->body, &accesses[i])->image_rank) {
            continue;
        }
        for (size_t j = 0; j < draft->task->access_count; j++) {
            if (accesses[j].use == accesses[i].use &&
                accesses[j].position != accesses[i].position &&
                (accesses[i].mode != CW_READ || accesses[j].mode != CW_READ)) {
                draft->position = accesses[i].position;
                return cwi_reject(draft,
                                  "\"%s\" is an image here and also argument %u, and one of them "
                                  "writes it; write to other data",
                                  cwi_access_data(draft->body, &accesses[i])->name,
                                  accesses[j].position + 1U);
            }
        }
    }
    return true;
}

static bool check_copy(cwi_draft *draft)
{
    const cwi_access *from = cwi_task_accesses(draft->body, draft->task);
    /* The copy that stages a view for cw_use may find its source never written. */
    if (draft->task->slot_count != 2 || draft->task->access_count != 2 ||
        (from[0].mode != CW_READ && !draft->windows) || from[1].mode != CW_WRITE) {
        return cwi_reject(draft, "a copy takes two arguments: a cw_read, then a cw_write");
    }
    const cwi_access *to = from + 1;
    const cw_data *source = cwi_access_data(draft->body, from);
    const cw_data *target = cwi_access_data(draft->body, to);
    if (source->type != target->type || source->element_bytes != target->element_bytes) {
        return cwi_reject(
            draft, "the elements of \"%s\" (%s, %zu bytes) and \"%s\" (%s, %zu bytes) differ",
            source->name, cw_type_name(source->type), source->element_bytes, target->name,
            cw_type_name(target->type), target->element_bytes);
    }
    if (memcmp(from->box.extent, to->box.extent, sizeof to->box.extent) != 0) {
        return cwi_reject(
            draft, "it would copy %s elements of \"%s\" to %s of \"%s\"; the sizes must be equal",
            cwi_extent_phrase(from->box.rank, from->box.extent).text, source->name,
            cwi_extent_phrase(to->box.rank, to->box.extent).text, target->name);
    }
    if (source == target && cwi_box_overlaps(&from->box, &to->box)) {
        return cwi_reject(draft, "the boxes %s and %s of \"%s\" overlap; copy through other data",
                          cwi_box_phrase(&from->box).text, cwi_box_phrase(&to->box).text,
                          source->name);
    }
    return true;
}

static bool check_shape(cwi_draft *draft)
{
    const cwi_task *task = draft->task;
    const cwi_access *accesses = cwi_task_accesses(draft->body, task);
    if (task->kind == CWI_TASK_COPY) {
        return check_copy(draft);
    }
    if (task->kind == CWI_TASK_FILL) {
        return (task->slot_count == 2 && task->access_count == 1 && accesses[0].position == 0 &&
                accesses[0].mode == CW_WRITE) ||
               cwi_reject(draft, "a fill takes two arguments: a cw_write, then a value");
    }
    bool only_reads = task->access_count == task->slot_count;
    for (size_t i = 0; i < task->access_count; i++) {
        only_reads &= accesses[i].mode == CW_READ;
    }
    return task->kind != CWI_TASK_FETCH || only_reads ||
           cwi_reject(draft, "all the arguments of a fetch are cw_read");
}

static bool take_order(cwi_draft *draft, const cw_task_params *params)
{
    cwi_body *body = draft->body;
    draft->task->priority = params->priority;
    if (params->function || params->on_done) {
        draft->task->functions = (uint32_t)body->functions.count;
        if (!CWI_PUSH(body->functions,
                      (cwi_functions){params->function, params->on_done, params->user})) {
            return cwi_reject_memory(draft);
        }
    }
    for (size_t i = 0; i < params->after.count; i++) {
        cw_task before = params->after.items ? params->after.items[i] : 0;
        if (before == 0 || before > draft->index) {
            return cwi_reject(draft,
                              "it is to come after task %zu, which is not an earlier task of "
                              "this graph",
                              before);
        }
        if (!cwi_body_add_edge(body, (uint32_t)before - 1, draft->index, true)) {
            return cwi_reject_memory(draft);
        }
    }
    return true;
}

/* The accesses stay in the lists of their data, so they must no longer claim to touch anything. */
static void make_idle(cwi_draft *draft)
{
    cwi_task *task = draft->task;
    for (size_t i = 0; i < task->access_count; i++) {
        draft->body->accesses.items[task->first_access + i].box.extent[0] = 0;
    }
    task->kind = CWI_TASK_FETCH;
    task->access_count = 0;
    task->split_axes = 0;
}

static bool fill_task(cwi_draft *draft, const cw_task_params *params, const cwi_window *windows)
{
    draft->windows = windows;
    cwi_task *task = draft->task;
    bool launches = task->kind == CWI_TASK_KERNEL;
    bool valid =
        take_name(draft, params->name) && check_fields(draft, params) &&
        (!launches || (take_kernel(draft, params->kernel) && cwi_draft_range(draft, params))) &&
        cwi_draft_arguments(draft, params->args) && (launches || check_shape(draft)) &&
        cwi_draft_devices(draft, params) &&
        (!launches ||
         (cwi_draft_derive(draft) && check_images(draft) && cwi_draft_split(draft, params->split)));
    if (!valid) {
        return false;
    }
    cwi_draft_link(draft);
    cw_box range = cwi_task_range(task);
    if (cwi_box_volume(&range) == 0) {
        make_idle(draft);
    }
    return cwi_draft_infer(draft) && take_order(draft, params);
}

cw_task cwi_graph_add(cw_graph *graph, cwi_task_kind kind, const cw_task_params *params,
                      const cwi_window *windows)
{
    cw_task_params known;
    cwi_draft draft;
    bool added = open_body(graph) &&
                 cwi_read_params(&known, sizeof known, params, "cw_task_params",
                                 &graph->object.error) == CW_OK &&
                 begin_task(graph, kind, &draft) && fill_task(&draft, &known, windows);
    return added ? graph->body->tasks.count : 0;
}

cw_task cwi_graph_add_map(cw_graph *graph, cw_data *data, cw_box box, cw_mode mode)
{
    static const char *const names[] = {"map", "read", "write", "update"};
    cwi_draft draft;
    if (!open_body(graph) || !begin_task(graph, CWI_TASK_FETCH, &draft)) {
        return 0;
    }
    graph->body->naming = CWI_BY_DATA;
    graph->body->data_name = data->name;
    if (mode < CW_READ || mode > CW_UPDATE) {
        cwi_reject(&draft, "the mode of a map is CW_READ, CW_WRITE or CW_UPDATE");
        return 0;
    }
    cw_arg arg = cw_access(data, mode, cw_in(box));
    if (!take_name(&draft, names[mode]) || !cwi_draft_arguments(&draft, cw_args_of(&arg, 1))) {
        return 0;
    }
    cwi_draft_link(&draft);
    return cwi_draft_infer(&draft) ? graph->body->tasks.count : 0;
}

cw_task cwi_graph_add_access_copy(cw_graph *graph, cw_data *data, cw_box box, cw_data *packed,
                                  cwi_device_set writes_to)
{
    const cw_arg reading[] = {cw_read(data, cw_in(box)), cw_write(packed, cw_whole())};
    const cw_arg writing[] = {cw_read(packed, cw_whole()), cw_write(data, cw_in(box))};
    cw_task task =
        cwi_graph_add(graph, CWI_TASK_COPY,
                      cw_task_params(.name = writes_to ? "write" : "read",
                                     .args = cw_args_of(writes_to ? writing : reading, 2)),
                      NULL);
    if (task) {
        cwi_body *body = graph->body;
        body->tasks.items[0].devices = writes_to;
        body->naming = CWI_BY_DATA;
        body->data_name = data->name;
        body->footprint = body->largest = data->bytes;
    }
    return task;
}

static bool has_task(cw_graph *graph, cw_task task)
{
    if (task == 0 || task > graph->body->tasks.count) {
        cwi_fail(&graph->object.error, CW_ERROR_INVALID, "there is no task %zu in this graph",
                 task);
    }
    return graph->object.error.status == CW_OK;
}

cw_status cw_graph_add_edge(cw_graph *graph, cw_task before, cw_task after)
{
    if (open_body(graph) && has_task(graph, before) && has_task(graph, after)) {
        graph->sealed = false;
        graph->shape++;
        graph->has_backward_edges |= before >= after;
        if (!cwi_body_add_edge(graph->body, (uint32_t)before - 1, (uint32_t)after - 1, true)) {
            cwi_fail_memory(&graph->object.error);
        }
    }
    return cw_graph_status(graph);
}

cw_status cw_graph_set_values(cw_graph *graph, cw_task task, size_t first, cw_args values)
{
    if (open_body(graph) && has_task(graph, task)) {
        cwi_draft draft = cwi_draft_of(graph, task - 1);
        bool is_set = cwi_draft_expect_values(&draft, first, values.count) &&
                      cwi_draft_values(&draft, first, values);
        graph->error_task = is_set ? 0 : task;
    }
    return cw_graph_status(graph);
}

cw_status cw_graph_set_scratch(cw_graph *graph, cw_data *data)
{
    if (!open_body(graph)) {
        return cw_graph_status(graph);
    }
    cwi_error *error = &graph->object.error;
    if (!data || data->object.error.status != CW_OK) {
        return data ? cwi_fail_from(error, &data->object.error) : cwi_fail_memory(error);
    }
    if (data->host || data->view || data->read_only ||
        data->object.runtime != graph->object.runtime) {
        return cwi_fail(
            error, CW_ERROR_INVALID,
            "\"%s\" cannot be scratch: only owned data of the graph's runtime can, which is "
            "neither a view nor read-only",
            data->name);
    }
    uint32_t use = cwi_graph_find_use(graph, data);
    if (use == CWI_NONE) {
        return cwi_fail(
            error, CW_ERROR_INVALID,
            "\"%s\" cannot be scratch, as no task of the graph has it; add the tasks first",
            data->name);
    }
    graph->body->uses.items[use].is_scratch = graph->body->uses.items[use].written = true;
    graph->sealed = false;
    return CW_OK;
}

void cw_graph_number_tasks(cw_graph *graph, bool numbered)
{
    if (open_body(graph)) {
        graph->body->naming = numbered ? CWI_BY_NUMBER_AND_NAME : CWI_BY_NAME;
    }
}

cw_status cw_graph_status(const cw_graph *graph)
{
    return graph ? graph->object.error.status : CW_ERROR_NO_MEMORY;
}

const char *cw_graph_error(const cw_graph *graph)
{
    if (!graph) {
        return cw_status_text(CW_ERROR_NO_MEMORY);
    }
    return cwi_error_text(graph->object.error.status ? &graph->object.error : &graph->last_failure);
}

cw_task cw_graph_error_task(const cw_graph *graph)
{
    return graph ? graph->error_task : 0;
}
