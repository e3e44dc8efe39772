/* The user's own reads, writes and maps of data.
 *
 * Each is a run of one task, so it takes its turn among the other runs like any of them. That of a
 * map keeps its claim until it is unmapped. A large read or write is a copy between the user's
 * memory and a device, which spares the host a copy of the data; the others go through a map. */
#include "backend/host.h"
#include "disk/file.h"
#include "runtime/runtime.h"
#include "view/view.h"

#include <math.h>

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

/* Takes over the error of an access to a view or a file. */
static cw_status end_access(cw_data *data, cw_status status, cwi_error *error)
{
    if (status != CW_OK) {
        fail_access(data, status, true, cwi_error_text(error));
    }
    cwi_error_clear(error);
    return status;
}

static cw_view view_of(const cw_data *data, cw_box box, char *array)
{
    const size_t *size = data->whole.extent;
    return (cw_view){
        .pointer =
            cwi_box_volume(&box) ? array + cwi_box_first(&box, size) * data->element_bytes : NULL,
        .box = box,
        .row_pitch = size[0],
        .slice_pitch = size[0] * size[1],
    };
}

static cw_status map(cw_data *data, cw_box box, cw_mode mode, cw_view *view)
{
    if (data->view) {
        cwi_error error = {0};
        return end_access(data, cwi_view_map(data, box, mode, view, &error), &error);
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
    *view = view_of(data, box, run->mapped);
    view->token = run;
    cwi_error error = {0};
    if (run->mapped_file && cwi_file_check(run->mapped_file, &error) != CW_OK) {
        cw_data_unmap(view);
    }
    return end_access(data, error.status, &error);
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
    if (run->mapped_file && !atomic_load(&runtime->closing)) {
        cwi_file_drop_pages(run->mapped_file);
    }
    cwi_core *core = cwi_enter(runtime);
    if (run->phase == CWI_MAPPED) {
        cwi_core_unmap(core, run);
    }
    cwi_leave(runtime);
    runtime->open_maps--;
    cw_run_release(run);
    *view = (cw_view){0};
}

/* False if it is no box of the data. */
static bool complete_box(const cw_data *data, cw_box *box)
{
    *box = box->rank ? *box : data->whole;
    bool is_inside = box->rank == data->whole.rank;
    for (size_t axis = 0; axis < 3; axis++) {
        box->origin[axis] = axis < box->rank ? box->origin[axis] : 0;
        box->extent[axis] = axis < box->rank ? box->extent[axis] : 1;
        size_t size = data->whole.extent[axis];
        is_inside &= box->origin[axis] <= size && box->extent[axis] <= size - box->origin[axis];
    }
    return is_inside;
}

static void copy_view(const cw_data *data, const cw_view *view, void *to, const void *from)
{
    size_t bytes = data->element_bytes;
    const size_t *extent = view->box.extent;
    const size_t packed[2] = {extent[0] * bytes, extent[0] * extent[1] * bytes};
    const size_t pitched[2] = {view->row_pitch * bytes, view->slice_pitch * bytes};
    if (view->pointer && to) {
        cwi_copy_box(to, packed, view->pointer, pitched, extent, bytes);
    } else if (view->pointer) {
        cwi_copy_box(view->pointer, pitched, from, packed, extent, bytes);
    }
}

/* The same for a view of a file, without touching its mapping. */
static cw_status copy_file(cw_data *data, const cwi_file *file, const cw_view *view, void *to,
                           const void *from)
{
    size_t bytes = data->element_bytes;
    const size_t *extent = view->box.extent;
    cwi_file_box box = {
        .offset = cwi_box_first(&view->box, data->whole.extent) * bytes,
        .pitch = {view->row_pitch * bytes, view->slice_pitch * bytes},
        .memory = to ? to : (void *)from,
        .memory_pitch = {extent[0] * bytes, extent[0] * extent[1] * bytes},
        .extent = {extent[0] * bytes, extent[1], extent[2]},
    };
    cwi_error error = {0};
    return end_access(data, (to ? cwi_file_read : cwi_file_write)(file, box, &error), &error);
}

/* A few elements that nothing stands in the way of need no run. */
static bool copy_at_once(cw_data *data, cw_box box, void *to, const void *from)
{
    size_t bytes = cwi_box_volume(&box) * data->element_bytes;
    if (bytes == 0 || bytes > CWI_MOST_SMALL_BYTES || data->in_file || (!to && data->read_only)) {
        return false;
    }
    char *array = cwi_core_at_hand(cwi_enter(data->object.runtime), data, &box, !to);
    if (array) {
        cw_view view = view_of(data, box, array);
        copy_view(data, &view, to, from);
    }
    cwi_leave(data->object.runtime);
    return array != NULL;
}

/* A read that has had its turn is not tried again, as it would then see what later runs wrote. A
 * write is: the host can take it where a device could not. */
static cw_status run_copy(cw_data *data, const cw_box *box, cw_data *packed,
                          cwi_device_set writes_to)
{
    cw_graph graph = {.object = {.runtime = data->object.runtime}};
    cwi_graph_open(&graph);
    cwi_graph_add_access_copy(&graph, data, *box, packed, writes_to);
    cw_run *run = NULL;
    bool started = cwi_submit(&graph, NULL, CWI_TO_WAIT, &run) == CW_OK;
    cwi_graph_clear(&graph);
    cw_status status = started ? cwi_run_await(run, INFINITY) : CW_PENDING;
    if (started && status != CW_OK) {
        status = writes_to ? CW_PENDING
                           : fail_access(data, status, cw_run_error_task(run), cw_run_error(run));
    }
    cw_run_release(run);
    return status;
}

/* CW_PENDING leaves it to a map. */
static cw_status copy_directly(cw_data *data, cw_box box, void *to, const void *from)
{
    cw_runtime *runtime = data->object.runtime;
    if (data->keeps_host_copy ||
        cwi_box_volume(&box) * data->element_bytes <= runtime->largest_unstaged) {
        return CW_PENDING;
    }
    cwi_device_set devices = cwi_core_direct_devices(cwi_enter(runtime), data, &box, !to);
    cwi_leave(runtime);
    if (!devices) {
        return CW_PENDING;
    }
    cw_data *packed = cwi_data_create_packed(data, &box, to ? to : (void *)from);
    cw_status status = cw_data_status(packed) == CW_OK
                           ? run_copy(data, &box, packed, to ? 0 : devices)
                           : CW_PENDING;
    cw_data_release(packed);
    return status;
}

cw_status cwi_data_transfer(cw_data *data, cw_box box, void *to, const void *from)
{
    if (data->view) {
        cwi_error error = {0};
        return end_access(data, cwi_view_transfer(data, box, to, from, &error), &error);
    }
    cw_box known = box;
    cw_status status = CW_PENDING;
    if (!data->host && complete_box(data, &known)) {
        status = copy_at_once(data, known, to, from) ? CW_OK : copy_directly(data, known, to, from);
    }
    if (status != CW_PENDING) {
        return status;
    }
    cw_view view;
    status = map(data, box, to ? CW_READ : CW_WRITE, &view);
    if (status != CW_OK) {
        return status;
    }
    const cw_run *run = view.token;
    if (view.pointer && run->mapped_file) {
        status = copy_file(data, run->mapped_file, &view, to, from);
    } else {
        copy_view(data, &view, to, from);
    }
    cw_data_unmap(&view);
    return status;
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
    return status == CW_OK ? cwi_data_transfer(data, box, to, NULL) : status;
}

cw_status cw_data_write(cw_data *data, cw_box box, const void *from)
{
    from = from || !is_empty(data, box) ? from : "";
    cw_status status = check_access(data, from);
    return status == CW_OK ? cwi_data_transfer(data, box, NULL, from) : status;
}
