/* The user's own reads, writes and maps of a view, as those of its base. */
#include "view/internal.h"

static cw_status pass_on(cw_status status, const cw_data *base, cwi_error *error)
{
    return status == CW_OK ? CW_OK : cwi_fail(error, status, "%s", cw_data_error(base));
}

static int do_nothing(cw_call *call, void *user)
{
    (void)call;
    (void)user;
    return 0;
}

/* A map cannot update what was never written, so a task first lets that start at zero. */
static cw_status define(cw_data *base, cw_box box, cwi_error *error)
{
    cw_graph *graph = cw_graph_create(base->object.runtime);
    cw_graph_add_host(graph, cw_task_params(.name = "map", .function = do_nothing,
                                            .args = CW_ARGS(cw_access(base, CW_AUTO, cw_in(box)))));
    cw_status status = cw_graph_submit(graph, NULL, NULL);
    if (status != CW_OK) {
        cwi_fail(error, status, "%s", cw_graph_error(graph));
    }
    cw_graph_release(graph);
    return status;
}

cw_status cwi_view_map(cw_data *view, cw_box box, cw_mode mode, cw_view *mapped, cwi_error *error)
{
    cw_data *base = view->view->base;
    if (cwi_view_read_box(view, &box, error) != CW_OK) {
        return error->status;
    }
    cwi_cover cover = cwi_view_cover(view, &box);
    if (!cover.is_exact && (mode == CW_WRITE || mode == CW_UPDATE)) {
        mode = CW_UPDATE;
        if (define(base, cover.box, error) != CW_OK) {
            return error->status;
        }
    }
    if (pass_on(cw_data_map(base, cover.box, mode, mapped), base, error) != CW_OK) {
        return error->status;
    }
    mapped->box = box;
    if (view->view->is_span && mapped->pointer) {
        const size_t *size = view->whole.extent;
        size_t first = view->view->offset + cwi_box_first(&box, size) * view->element_bytes;
        size_t start = cwi_box_first(&cover.box, base->whole.extent) * base->element_bytes;
        mapped->pointer = (char *)mapped->pointer + (first - start);
        mapped->row_pitch = size[0];
        mapped->slice_pitch = size[0] * size[1];
    }
    return CW_OK;
}

cw_status cwi_view_transfer(cw_data *view, cw_box box, void *to, const void *from, cwi_error *error)
{
    cw_data *base = view->view->base;
    if (cwi_view_read_box(view, &box, error) != CW_OK) {
        return error->status;
    }
    cwi_cover cover = cwi_view_cover(view, &box);
    if (cover.is_exact) {
        return pass_on(to ? cw_data_read(base, cover.box, to)
                          : cw_data_write(base, cover.box, from),
                       base, error);
    }
    cw_view mapped;
    if (cwi_view_map(view, box, to ? CW_READ : CW_WRITE, &mapped, error) != CW_OK) {
        return error->status;
    }
    cw_view packed = {
        .pointer = to ? to : (void *)from,
        .box = box,
        .row_pitch = box.extent[0],
        .slice_pitch = box.extent[0] * box.extent[1],
    };
    cwi_copy_mapped(to ? &packed : &mapped, to ? &mapped : &packed, view->element_bytes);
    cw_data_unmap(&mapped);
    return CW_OK;
}
