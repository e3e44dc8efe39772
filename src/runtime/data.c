/* Data handles. */
#include "base/params.h"
#include "disk/file.h"
#include "runtime/runtime.h"

#include <stdlib.h>

/* Smaller data is not worth a file, of which a process may have only so many. */
enum { LEAST_SPILLED_BYTES = 64 << 10 };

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
        object->runtime->host_bytes -= data->host_share;
        cwi_leave(object->runtime);
    }
    cwi_file_close(data->file);
    CWI_EACH(told, copy, data->told, link) {
        cwi_error_clear(&copy->failure);
        free(copy);
    }
    cwi_error_clear(&data->last_failure);
    cwi_error_clear(&object->error);
    free(data->name);
    free(data);
}

static cw_status open_file(cw_data *data, const cw_data_params *params)
{
    cwi_error cause = {0};
    data->file =
        cwi_file_open(params->file, params->file_offset, data->bytes, params->read_only, &cause);
    if (data->file) {
        data->host = cwi_file_mapping(data->file);
        data->in_file = true;
    } else {
        cwi_fail(&data->object.error, cause.status, "data \"%s\": %s", data->name,
                 cwi_error_text(&cause));
    }
    cwi_error_clear(&cause);
    return data->object.error.status;
}

/* In the core. Owned data that does not fit beside the data before it spills, for all its life. */
static void choose_home(cw_runtime *runtime, cw_data *data)
{
    if (runtime->host_budget && !data->host) {
        data->in_file = data->bytes >= LEAST_SPILLED_BYTES &&
                        runtime->host_bytes + data->bytes > runtime->host_budget;
        data->host_share = data->in_file ? 0 : data->bytes;
        runtime->host_bytes += data->host_share;
    }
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
    if (!data->name || cwi_data_shape(data, params) != CW_OK ||
        (params->file && open_file(data, params) != CW_OK)) {
        return;
    }
    /* Contents that cannot be written again must not be lost with a device. */
    data->keeps_host_copy = params->read_only;
    bool added = cwi_core_add_data(cwi_enter(runtime), data);
    if (added) {
        choose_home(runtime, data);
    }
    cwi_leave(runtime);
    if (!added) {
        cwi_fail_memory(&data->object.error);
    } else if (params->initial &&
               cwi_data_transfer(data, cw_box_all(), NULL, params->initial) != CW_OK) {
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

cw_data *cwi_data_create_packed(const cw_data *like, const cw_box *box, void *memory)
{
    cw_data *data = cwi_handle_create(like->object.runtime, sizeof *data, destroy_data);
    if (data) {
        data->stays_on_host = true;
        set_up(data,
               cw_data_params(.name = like->name, .type = like->type, .channels = like->channels,
                              .host = memory,
                              .record_bytes = like->type == CW_RECORD ? like->element_bytes : 0,
                              .size = {box->rank, box->extent[0], box->extent[1], box->extent[2]}));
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
