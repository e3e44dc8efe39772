/* Translates a region that follows a launch from a view to its base, so that the launch can still
 * be split. An axis that cannot be translated becomes the fixed interval of the whole launch. */
#include "view/internal.h"

/* How an axis of a view lies along one of its base. */
typedef struct placement {
    size_t length; /* in the view */
    size_t scale;  /* elements of the base for each of those */
    size_t first;
    size_t base_length;
} placement;

/* Only plain declarations come here, so this is what was declared, with the global work offset. */
static cw_axis axis_of(const cwi_reach *reach)
{
    int64_t halo = (reach->high - reach->low + 1 - reach->scale) / 2;
    cw_axis_kind kind = reach->by_group ? CW_AXIS_GROUP : CW_AXIS_ITEM;
    return (cw_axis){kind, reach->follows, reach->low + halo, (size_t)reach->scale, (size_t)halo};
}

/* The library clips and wraps at the edges of the base, so the axis must stay inside the view
 * except where they share an edge. */
static bool keeps_edges(const cwi_task *task, const cw_axis *axis, bool wrap, placement place)
{
    size_t steps = task->range[axis->follows];
    steps /= axis->kind == CW_AXIS_GROUP ? task->local[axis->follows] : 1;
    int64_t low = axis->offset - (int64_t)axis->halo;
    int64_t high = (int64_t)(steps * axis->count + axis->halo) + axis->offset;
    bool shares_start = place.first == 0;
    bool shares_end = place.first + place.length * place.scale == place.base_length;
    if (wrap) {
        shares_start = shares_end = shares_start && shares_end;
    }
    return (low >= 0 || shares_start) && (high <= (int64_t)place.length || shares_end);
}

static bool translate(const cwi_body *body, const cwi_task *task, const cwi_reach *reach,
                      placement place, cw_axis *result)
{
    const cw_axis declared = axis_of(reach);
    const cw_axis *axis = &declared;
    /* Anything larger is clipped away, and could overflow when it is scaled. */
    size_t most = CWI_MAX_SIZE / place.scale;
    size_t ids = cwi_task_origin(body, task, axis->follows) + task->range[axis->follows];
    bool is_modest = axis->count <= most / ids && axis->halo <= most &&
                     axis->offset <= (int64_t)most && axis->offset >= -(int64_t)most;
    if (!is_modest || !keeps_edges(task, axis, reach->wraps, place)) {
        return false;
    }
    *result = *axis;
    result->offset = axis->offset * (int64_t)place.scale + (int64_t)place.first;
    result->count *= place.scale;
    result->halo *= place.scale;
    /* A pattern has the global work offset in it, and a region does not. */
    size_t origin = reach->by_group ? 0 : cwi_task_origin(body, task, axis->follows);
    result->offset -= (int64_t)(result->count * origin);
    return true;
}

static bool follow_slice(const cw_data *view, const cwi_body *body, const cwi_task *task,
                         const cwi_pattern *pattern, cw_region *region)
{
    const cwi_view *layout = view->view;
    bool complete = true;
    for (size_t along = 0; along < view->whole.rank; along++) {
        placement place = {view->whole.extent[along], 1, layout->origin[along],
                           layout->base->whole.extent[along]};
        const cwi_reach *reach = &pattern->axes[along];
        complete &= !reach->scale || translate(body, task, reach, place, &region->axes[along]);
    }
    return complete;
}

/* Only the slowest axes of a span and its base can line up, and the base's others are then whole.
 */
static bool follow_span(const cw_data *view, const cwi_body *body, const cwi_task *task,
                        const cwi_pattern *pattern, cw_region *region)
{
    const cw_data *base = view->view->base;
    size_t along = view->whole.rank - 1;
    size_t base_along = base->whole.rank - 1;
    size_t stride = view->bytes / view->whole.extent[along];
    size_t base_stride = base->bytes / base->whole.extent[base_along];
    const cwi_reach *reach = &pattern->axes[along];
    if (!reach->scale || stride % base_stride || view->view->offset % base_stride) {
        return false;
    }
    placement place = {view->whole.extent[along], stride / base_stride,
                       view->view->offset / base_stride, base->whole.extent[base_along]};
    return translate(body, task, reach, place, &region->axes[base_along]);
}

bool cwi_view_region(const cwi_body *body, const cwi_access *access, cw_region *region,
                     cwi_cover *cover)
{
    const cw_data *view = cwi_access_data(body, access);
    *cover = cwi_view_cover(view, &access->box);
    *region = cw_in(cover->box);
    if (access->pattern == CWI_NONE || cwi_box_volume(&access->box) == 0) {
        return true;
    }
    const cwi_task *task = &body->tasks.items[access->task];
    const cwi_pattern *pattern = &body->patterns.items[access->pattern];
    region->wrap = pattern->axes[0].wraps || pattern->axes[1].wraps || pattern->axes[2].wraps;
    if (!view->view->is_span) {
        return follow_slice(view, body, task, pattern, region);
    }

    cw_box slab = view->whole;
    size_t along = slab.rank - 1;
    slab.origin[along] = access->box.origin[along];
    slab.extent[along] = access->box.extent[along];
    cwi_cover slab_cover = cwi_view_cover(view, &slab);
    cw_region followed = cw_in(slab_cover.box);
    followed.wrap = region->wrap;
    if (!follow_span(view, body, task, pattern, &followed)) {
        return false;
    }
    *region = followed;
    *cover = (cwi_cover){slab_cover.box, cwi_box_contains(&access->box, &slab)};
    return true;
}
