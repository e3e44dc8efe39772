/* The host's share of copies between a device and an array in a file. */
#include "backend/opencl/transfers/file_copy.h"

#include "backend/opencl/devices/image.h"
#include "disk/file.h"

/* Moves rows of `row_bytes` between the file and `near`. */
static cw_status move(const cwi_file *file, const cwi_cl_copy *copy, const cwi_cl_end *near,
                      size_t row_bytes, cwi_error *error)
{
    const cwi_cl_end *far = copy->from.host ? &copy->from : &copy->to;
    cwi_file_box box = {
        .offset = far->offset,
        .pitch = {far->pitch[0], far->pitch[1]},
        .memory = near->host + near->offset,
        .memory_pitch = {near->pitch[0], near->pitch[1]},
        .extent = {row_bytes, copy->extent[1], copy->extent[2]},
    };
    return (copy->from.host ? cwi_file_read : cwi_file_write)(file, box, error);
}

/* The file's pixels lack channels that the image has, so they stop in memory of their own. */
static cw_status move_padded(const cwi_file *file, const cwi_cl_copy *copy, char *packed,
                             cwi_error *error)
{
    size_t row =
        copy->extent[0] * cw_type_bytes((cw_type)copy->image->type) * copy->image->channels;
    cwi_cl_end plain = {.host = cwi_alloc(copy->extent[1] * copy->extent[2], row),
                        .pitch = {row, row * copy->extent[1]}};
    if (!plain.host) {
        return cwi_fail_memory(error);
    }
    cwi_cl_copy leg = *copy;
    *(copy->from.host ? &leg.from : &leg.to) = plain;
    cwi_cl_unpack_copy(&leg, packed);
    cw_status status = move(file, copy, &plain, row, error);
    cwi_cl_pack_copy(&leg, packed);
    free(plain.host);
    return status;
}

cw_status cwi_cl_file_through(const cwi_file *file, const cwi_cl_copy *copy, char *packed,
                              cwi_error *error)
{
    if (copy->image && cwi_cl_is_padded(copy->image)) {
        return move_padded(file, copy, packed, error);
    }
    size_t row = cwi_cl_copy_unit(copy) * copy->extent[0];
    return move(file, copy, &(cwi_cl_end){.host = packed, .pitch = {row, row * copy->extent[1]}},
                row, error);
}

cw_status cwi_cl_file_directly(const cwi_file *file, const cwi_cl_copy *copy, char *memory,
                               cwi_error *error)
{
    cwi_cl_end near = copy->from.host ? copy->to : copy->from;
    near.host = memory;
    return move(file, copy, &near, copy->extent[0], error);
}
