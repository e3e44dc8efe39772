/* Data handles, and the user's own reads, writes and maps of them.
 *
 * A map is a run of one task that keeps its claim until it is unmapped, so it takes its turn among
 * the other runs like any of them. */
#include "backend/host.h"
#include "base/params.h"
#include "runtime/runtime.h"
#include "view/view.h"

#include <math.h>
#include <stdlib.h>

/* A thread's own copy of the data's last failure, which no other thread can free. */
typedef struct told {
    cwi_link link;
    uint64_t thread;
    cwi_error failure;
} told;

static void destroy_data(cwi_object *object)
{
    cw_data *data = (cw_data *)object;
    if (data->id) {
        cwi_core_remove_data(cwi_enter(object->runtime), data);
        cwi_leave(object->runtime);
    }
    CWI_EACH(told, copy, data->told, link) {
        cwi_error_clear(&copy->failure);
        free(copy);
    }
    cwi_error_clear(&data->last_failure);
    cwi_error_clear(&object->error);
    free(data->name);
    free(data);
}

static cw_status fail_access(cw_data *data, cw_status status, bool names_data, const char *message)
{
    uv_mutex_lock(&data->object.runtime->handles_lock);
    cwi_error_clear(&data->last_failure);
    if (names_data) {
        cwi_fail(&data->last_failure, status, "%s", message);
    } else {
        cwi_fail(&data->last_failure, status, "data \"%s\": %s", data->name, message);
    }
    uv_mutex_unlock(&data->object.runtime->handles_lock);
    return status;
}

/* Takes over the error of an access to a view. */
static cw_status end_view_access(cw_data *data, cw_status status, cwi_error *error)
{
    if (status != CW_OK) {
        fail_access(data, status, true, cwi_error_text(error));
    }
    cwi_error_clear(error);
    return status;
}

static cw_status map(cw_data *data, cw_box box, cw_mode mode, cw_view *view)
{
    if (data->view) {
        cwi_error error = {0};
        return end_view_access(data, cwi_view_map(data, box, mode, view, &error), &error);
    }
    cw_runtime *runtime = data->object.runtime;
    cw_graph graph = {.object = {.runtime = runtime}};
    cwi_graph_open(&graph);
    if (cwi_graph_add_map(&graph, data, box, mode)) {
        box = graph.body->accesses.items[0].box;
    }
    bool is_mistake = graph.object.error.status == CW_ERROR_INVALID;
    runtime->open_maps++;
    cw_run *run = NULL;
    cwi_submit(&graph, NULL, CWI_TO_MAP, &run);
    cwi_graph_clear(&graph);
    cw_status status = run ? cwi_run_await(run, INFINITY) : CW_ERROR_NO_MEMORY;
    if (status != CW_OK) {
        fail_access(data, status, is_mistake || cw_run_error_task(run), cw_run_error(run));
        runtime->open_maps--;
        cw_run_release(run);
        return status;
    }
    const size_t *size = data->whole.extent;
    size_t offset = cwi_box_first(&box, size) * data->element_bytes;
    *view = (cw_view){
        .pointer = cwi_box_volume(&box) ? (char *)run->mapped + offset : NULL,
        .box = box,
        .row_pitch = size[0],
        .slice_pitch = size[0] * size[1],
        .token = run,
    };
    return CW_OK;
}

static cw_status check_access(cw_data *data, const void *other_side)
{
    if (!data || cw_data_status(data) != CW_OK) {
        return cw_data_status(data);
    }
    if (cwi_in_task_function()) {
        return fail_access(data, CW_ERROR_DEADLOCK, false,
                           "a task's function cannot wait for data; make it an argument instead");
    }
    return other_side ? CW_OK
                      : fail_access(data, CW_ERROR_INVALID, false, "the pointer given is NULL");
}

cw_status cw_data_map(cw_data *data, cw_box box, cw_mode mode, cw_view *view)
{
    if (view) {
        *view = (cw_view){0};
    }
    cw_status status = check_access(data, view);
    return status == CW_OK && view ? map(data, box, mode, view) : status;
}

void cw_data_unmap(cw_view *view)
{
    cw_run *run = view ? view->token : NULL;
    if (!run || cwi_fork_error()) {
        return;
    }
    cw_runtime *runtime = run->object.runtime;
    cwi_core *core = cwi_enter(runtime);
    if (run->phase == CWI_MAPPED) {
        cwi_core_unmap(core, run);
    }
    cwi_leave(runtime);
    runtime->open_maps--;
    cw_run_release(run);
    *view = (cw_view){0};
}

/* Copies a box to `to`, or else from `from`. */
static cw_status copy_packed(cw_data *data, cw_box box, void *to, const void *from)
{
    if (data->view) {
        cwi_error error = {0};
        return end_view_access(data, cwi_view_transfer(data, box, to, from, &error), &error);
    }
    cw_view view;
    cw_status status = map(data, box, to ? CW_READ : CW_WRITE, &view);
    if (status != CW_OK) {
        return status;
    }
    size_t bytes = data->element_bytes;
    const size_t *extent = view.box.extent;
    const size_t packed[2] = {extent[0] * bytes, extent[0] * extent[1] * bytes};
    const size_t pitched[2] = {view.row_pitch * bytes, view.slice_pitch * bytes};
    if (view.pointer && to) {
        cwi_copy_box(to, packed, view.pointer, pitched, extent, bytes);
    } else if (view.pointer) {
        cwi_copy_box(view.pointer, pitched, from, packed, extent, bytes);
    }
    cw_data_unmap(&view);
    return CW_OK;
}

static bool is_empty(const cw_data *data, cw_box box)
{
    bool empty = data && data->bytes == 0;
    for (size_t axis = 0; axis < box.rank && axis < 3; axis++) {
        empty |= box.extent[axis] == 0;
    }
    return empty;
}

cw_status cw_data_read(cw_data *data, cw_box box, void *to)
{
    char nothing = 0;
    to = to || !is_empty(data, box) ? to : &nothing;
    cw_status status = check_access(data, to);
    return status == CW_OK ? copy_packed(data, box, to, NULL) : status;
}

cw_status cw_data_write(cw_data *data, cw_box box, const void *from)
{
    from = from || !is_empty(data, box) ? from : "";
    cw_status status = check_access(data, from);
    return status == CW_OK ? copy_packed(data, box, NULL, from) : status;
}

static void set_up(cw_data *data, const cw_data_params *params)
{
    cw_runtime *runtime = data->object.runtime;
    data->name = params->name
                     ? cwi_strdup(params->name)
                     : cwi_format("data %zu", atomic_fetch_add(&runtime->data_count, 1) + 1);
    if (!data->name) {
        cwi_fail_memory(&data->object.error);
    }
    if (!data->name || cwi_data_shape(data, params) != CW_OK) {
        return;
    }
    bool added = cwi_core_add_data(cwi_enter(runtime), data);
    cwi_leave(runtime);
    if (!added) {
        cwi_fail_memory(&data->object.error);
    } else if (params->initial && copy_packed(data, cw_box_all(), NULL, params->initial) != CW_OK) {
        cwi_fail_from(&data->object.error, &data->last_failure);
    }
    data->read_only = params->read_only;
}

cw_data *cw_data_create(cw_runtime *runtime, const cw_data_params *params)
{
    cw_data *data = cwi_handle_create(runtime, sizeof *data, destroy_data);
    cw_data_params known;
    if (data && data->object.error.status == CW_OK &&
        cwi_read_params(&known, sizeof known, params, "cw_data_params", &data->object.error) ==
            CW_OK) {
        set_up(data, &known);
    }
    return data;
}

void cw_data_release(cw_data *data)
{
    cwi_handle_release((cwi_object *)data);
}

cw_status cw_data_status(const cw_data *data)
{
    return cwi_handle_status((const cwi_object *)data);
}

static const char *tell(cw_data *data)
{
    told *own = NULL;
    CWI_EACH(told, copy, data->told, link) {
        own = copy->thread == cwi_this_thread() ? copy : own;
    }
    if (!own && (own = cwi_alloc(1, sizeof *own))) {
        own->thread = cwi_this_thread();
        cwi_list_append(&data->told, &own->link);
    }
    if (!own) {
        return cw_status_text(data->last_failure.status);
    }
    if (strcmp(cwi_error_text(&own->failure), cwi_error_text(&data->last_failure)) != 0) {
        cwi_error_clear(&own->failure);
        cwi_fail_from(&own->failure, &data->last_failure);
    }
    return cwi_error_text(&own->failure);
}

const char *cw_data_error(const cw_data *data)
{
    if (cw_data_status(data) != CW_OK) {
        return cwi_handle_error((const cwi_object *)data);
    }
    uv_mutex_lock(&data->object.runtime->handles_lock);
    const char *text = data->last_failure.status == CW_OK ? "" : tell((cw_data *)data);
    uv_mutex_unlock(&data->object.runtime->handles_lock);
    return text;
}

cw_size cw_data_size(const cw_data *data)
{
    if (cw_data_status(data) != CW_OK) {
        return (cw_size){0};
    }
    const size_t *extent = data->whole.extent;
    return (cw_size){data->whole.rank, extent[0], extent[1], extent[2]};
}
