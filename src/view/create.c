/* Creates slices and reshaped views, and folds a view of a view into one. */
#include "base/params.h"
#include "view/internal.h"

#include <clweave/view.h>

#include <stdlib.h>

static void destroy_view(cwi_object *object)
{
    cwi_view *layout = ((cw_data *)object)->view;
    layout->destroy_stage(object);
    cwi_release(&layout->base->object);
    free(layout);
}

static cw_data *attach(cw_data *view, cwi_view layout)
{
    if (cw_data_status(view) != CW_OK) {
        return view;
    }
    layout.destroy_stage = view->object.destroy;
    if (!(view->view = cwi_duplicate(&layout, sizeof layout))) {
        cwi_fail_memory(&view->object.error);
        return view;
    }
    cwi_retain(&layout.base->object);
    view->object.destroy = destroy_view;
    return view;
}

/* A handle that holds the error, which is cleared. */
static cw_data *refuse(const cw_data *data, cwi_error *error)
{
    cw_data *view =
        cw_data_create(data->object.runtime, cw_data_params(.type = CW_U8, .size = cw_size1(0)));
    if (view) {
        cwi_fail_from(&view->object.error, error);
    }
    cwi_error_clear(error);
    return view;
}

static cwi_view slice_layout(cw_data *data, cw_box box)
{
    if (data->view && !data->view->is_span) {
        for (size_t axis = 0; axis < 3; axis++) {
            box.origin[axis] += data->view->origin[axis];
        }
        data = data->view->base;
    }
    cwi_view layout = {
        .base = data,
        .is_contiguous = cwi_box_is_contiguous(&box, data),
        .offset = cwi_box_first(&box, data->whole.extent) * data->element_bytes,
        .origin = {box.origin[0], box.origin[1], box.origin[2]},
    };
    if (data->view && layout.is_contiguous) {
        layout.is_span = true;
        layout.base = data->view->base;
        layout.offset += data->view->offset;
    }
    return layout;
}

cw_data *cw_data_slice(cw_data *data, cw_box box)
{
    if (!data) {
        return NULL;
    }
    cwi_error error = {0};
    if (cwi_fail_from(&error, &data->object.error) != CW_OK ||
        cwi_view_read_box(data, &box, &error) != CW_OK) {
        return refuse(data, &error);
    }
    cwi_phrase name = cwi_phrase_of("%s%s", data->name, cwi_box_phrase(&box).text);
    cw_data_params params = {
        .struct_size = sizeof params,
        .name = name.text,
        .type = data->type,
        .size = {box.rank, box.extent[0], box.extent[1], box.extent[2]},
        .channels = data->channels,
        .record_bytes = data->type == CW_RECORD ? data->element_bytes : 0,
    };
    return attach(cw_data_create(data->object.runtime, &params), slice_layout(data, box));
}

static cw_status check_reshape(const cw_data *data, const cw_data_params *params, cwi_error *error)
{
    if (params->host || params->file || params->initial || params->read_only) {
        return cwi_fail(
            error, CW_ERROR_INVALID,
            "a view of \"%s\" has that data's contents, so it takes no .host, .file, .initial "
            "or .read_only",
            data->name);
    }
    if (data->view && !data->view->is_contiguous) {
        return cwi_fail(error, CW_ERROR_INVALID,
                        "\"%s\" is not contiguous, so it cannot be reshaped; reshape the whole "
                        "data before slicing it, or copy the slice",
                        data->name);
    }
    return CW_OK;
}

cw_data *cw_data_reshape(cw_data *data, const cw_data_params *params)
{
    if (!data) {
        return NULL;
    }
    cwi_error error = {0};
    cw_data_params known;
    if (cwi_fail_from(&error, &data->object.error) != CW_OK ||
        cwi_read_params(&known, sizeof known, params, "cw_data_params", &error) != CW_OK ||
        check_reshape(data, &known, &error) != CW_OK) {
        return refuse(data, &error);
    }
    known.struct_size = sizeof known;
    known.name = known.name ? known.name : data->name;
    cw_data *view = cw_data_create(data->object.runtime, &known);
    if (cw_data_status(view) == CW_OK && view->bytes != data->bytes) {
        cwi_fail(&view->object.error, CW_ERROR_INVALID,
                 "\"%s\" has %zu bytes, but %s elements of %zu bytes make %zu; slice it first to "
                 "view a part",
                 data->name, data->bytes,
                 cwi_extent_phrase(view->whole.rank, view->whole.extent).text, view->element_bytes,
                 view->bytes);
    }
    cwi_view layout = {
        .base = data->view ? data->view->base : data,
        .is_span = true,
        .is_contiguous = true,
        .offset = data->view ? data->view->offset : 0,
    };
    return attach(view, layout);
}
