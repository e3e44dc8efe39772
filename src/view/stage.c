/* Adds the tasks that copy between a view's stage and its base.
 *
 * A slice has its base's elements, so the devices copy it. A span is copied by the host. */
#include "backend/host.h"
#include "view/internal.h"

void cwi_copy_mapped(const cw_view *to, const cw_view *from, size_t element_bytes)
{
    const size_t to_pitch[2] = {to->row_pitch * element_bytes, to->slice_pitch * element_bytes};
    const size_t from_pitch[2] = {from->row_pitch * element_bytes,
                                  from->slice_pitch * element_bytes};
    cwi_copy_box(to->pointer, to_pitch, from->pointer, from_pitch, to->box.extent, element_bytes);
}

static int copy_on_host(cw_call *call, void *user)
{
    (void)user;
    cw_view from = cw_call_view(call, 0);
    cw_view to = cw_call_view(call, 1);
    cwi_copy_mapped(&to, &from, *(const uint64_t *)cw_call_value(call, 2));
    return 0;
}

/* `mode` is the base's, which is the source if `inward`. */
static void add_copy(cw_graph *graph, cw_data *view, const cw_box *box, cw_mode mode, bool inward,
                     int priority)
{
    bool is_span = view->view->is_span;
    cwi_cover cover = cwi_view_cover(view, box);
    cw_arg args[3] = {[2] = cw_u64(view->element_bytes)};
    args[!inward] = cw_access(view->view->base, cwi_cover_mode(&cover, mode), cw_in(cover.box));
    args[inward] = cw_access(view, inward ? CW_WRITE : CW_READ, cw_in(*box));
    cwi_window windows[3] = {{0}};
    if (is_span) {
        windows[!inward] = cwi_view_window(view, box);
    }
    cwi_phrase name = cwi_phrase_of("%s %s", inward ? "gather" : "scatter", view->name);
    cwi_graph_add(graph, is_span ? CWI_TASK_HOST : CWI_TASK_COPY,
                  cw_task_params(.name = name.text, .priority = priority,
                                 .function = is_span ? copy_on_host : NULL,
                                 .args = cw_args_of(args, is_span ? 3 : 2)),
                  windows);
}

void cwi_stage_in(cw_graph *graph, cw_data *view, const cw_box *box, cw_mode mode, int priority)
{
    cw_data *base = view->view->base;
    if (base->view) {
        cwi_cover cover = cwi_view_cover(view, box);
        cwi_stage_in(graph, base, &cover.box, mode, priority);
    }
    /* An update that may start from nothing does so in the data that has the elements. */
    add_copy(graph, view, box, mode == CW_AUTO && !base->view ? CW_AUTO : CW_READ, true, priority);
}

void cwi_stage_out(cw_graph *graph, cw_data *view, const cw_box *box, int priority)
{
    cw_data *base = view->view->base;
    add_copy(graph, view, box, CW_WRITE, false, priority);
    if (base->view) {
        cwi_cover cover = cwi_view_cover(view, box);
        cwi_stage_out(graph, base, &cover.box, priority);
    }
}
