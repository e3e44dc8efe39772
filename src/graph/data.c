/* The shape of data, and the sizes that it may have. */
#include "graph/object.h"

bool cwi_box_of_size(cw_size size, cw_box *box)
{
    *box = (cw_box){
        .rank = size.rank,
        .extent = {size.x, size.rank > 1 ? size.y : 1, size.rank > 2 ? size.z : 1},
    };
    return size.rank >= 1 && size.rank <= 3;
}

bool cwi_box_is_countable(const cw_box *box, size_t unit)
{
    /* An empty axis counts as 1, so that the pitches of an empty array are countable too. */
    size_t total = unit;
    for (size_t axis = 0; axis < 3; axis++) {
        if (__builtin_mul_overflow(total, CWI_MAX(box->extent[axis], 1), &total)) {
            return false;
        }
    }
    return total <= CWI_MAX_SIZE;
}

static const char *shape_mistake(cw_data *data, const cw_data_params *params)
{
    if ((unsigned)params->type > CW_F64) {
        return "its type is not a cw_type";
    }
    if (params->type == CW_RECORD && params->record_bytes == 0) {
        return "it has no type; give .type, or .record_bytes for an array of structs";
    }
    if (params->type != CW_RECORD && params->record_bytes != 0) {
        return "it has both a type and .record_bytes; give one of them";
    }
    if (params->channels > (params->type == CW_RECORD ? 1 : 4)) {
        return "an element has 1 to 4 channels, and a record just 1";
    }
    if (!cwi_box_of_size(params->size, &data->whole)) {
        return "it needs a size of 1 to 3 dimensions; give .size = cw_size1(n) or its like";
    }
    if (params->host && params->initial) {
        return "it has both .host and .initial; borrowed data starts with what the array holds";
    }
    if (params->file && (params->host || params->initial)) {
        return "it has both .file and .host or .initial; it starts with what the file holds";
    }
    if (params->file_offset > (params->file ? CWI_MAX_SIZE : 0)) {
        return params->file ? "its .file_offset is too large" : "it has .file_offset but no .file";
    }
    if (params->read_only && !params->host && !params->initial && !params->file) {
        return "it is read-only but has no contents; give .host or .initial";
    }
    return NULL;
}

cw_status cwi_data_shape(cw_data *data, const cw_data_params *params)
{
    const char *mistake = shape_mistake(data, params);
    if (mistake) {
        return cwi_fail(&data->object.error, CW_ERROR_INVALID, "data \"%s\": %s", data->name,
                        mistake);
    }
    data->type = params->type;
    data->channels = CWI_MAX(params->channels, 1);
    data->element_bytes = params->record_bytes + cw_type_bytes(data->type) * data->channels;
    if (!cwi_box_is_countable(&data->whole, data->element_bytes)) {
        return cwi_fail(&data->object.error, CW_ERROR_INVALID,
                        "data \"%s\": %s elements of %zu bytes are too many; the limit is %s",
                        data->name, cwi_extent_phrase(data->whole.rank, data->whole.extent).text,
                        data->element_bytes, cwi_bytes_phrase(CWI_MAX_SIZE).text);
    }
    data->bytes = cwi_box_volume(&data->whole) * data->element_bytes;
    data->host = params->host;
    return CW_OK;
}
