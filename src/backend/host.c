/* Carries out commands on host memory, for the runtime's workers and for simulations. */
#include "backend/host.h"

#include "base/alloc.h"

#include <uv.h>

double cwi_wall_seconds(void)
{
    return (double)uv_hrtime() * 1e-9;
}

/* Merges rows, then planes, that follow each other without a gap in both arrays. */
static void merge_rows(size_t shape[3], const size_t to_pitch[2], const size_t from_pitch[2])
{
    for (size_t axis = 1; axis < 3; axis++) {
        bool packed = to_pitch[axis - 1] == shape[0] && from_pitch[axis - 1] == shape[0];
        if (shape[axis] > 1 && !packed) {
            return;
        }
        shape[0] *= shape[axis];
        shape[axis] = 1;
    }
}

void cwi_copy_box(void *to, const size_t to_pitch[2], const void *from, const size_t from_pitch[2],
                  const size_t extent[3], size_t element_bytes)
{
    size_t shape[3] = {extent[0] * element_bytes, extent[1], extent[2]};
    if (shape[0] == 0) {
        return;
    }
    merge_rows(shape, to_pitch, from_pitch);
    for (size_t z = 0; z < shape[2]; z++) {
        for (size_t y = 0; y < shape[1]; y++) {
            memcpy((char *)to + y * to_pitch[0] + z * to_pitch[1],
                   (const char *)from + y * from_pitch[0] + z * from_pitch[1], shape[0]);
        }
    }
}

static char *first_element(const cwi_place *place)
{
    return (char *)place->buffer->host + place->offset;
}

static void fill_row(char *row, size_t bytes, const void *pattern, size_t pattern_bytes)
{
    /* Doubling stops at a size that stays in the cache. */
    const size_t most = pattern_bytes * CWI_MAX(1, 16384 / pattern_bytes);
    memcpy(row, pattern, pattern_bytes);
    for (size_t done = pattern_bytes; done < bytes;) {
        size_t step = CWI_MIN(CWI_MIN(done, most), bytes - done);
        memcpy(row + done, row, step);
        done += step;
    }
}

static void fill_box(const cwi_transfer *fill)
{
    const size_t pitch[2] = {fill->to.row_pitch, fill->to.slice_pitch};
    size_t shape[3] = {fill->extent[0] * fill->element_bytes, fill->extent[1], fill->extent[2]};
    merge_rows(shape, pitch, pitch);
    for (size_t z = 0; z < shape[2]; z++) {
        for (size_t y = 0; y < shape[1]; y++) {
            fill_row(first_element(&fill->to) + y * pitch[0] + z * pitch[1], shape[0],
                     fill->pattern, fill->element_bytes);
        }
    }
}

static void copy_box(const cwi_transfer *copy)
{
    const size_t to_pitch[2] = {copy->to.row_pitch, copy->to.slice_pitch};
    const size_t from_pitch[2] = {copy->from.row_pitch, copy->from.slice_pitch};
    cwi_copy_box(first_element(&copy->to), to_pitch, first_element(&copy->from), from_pitch,
                 copy->extent, copy->element_bytes);
}

/* A reduction covers the whole array, so both sides are packed. */
static void combine(const cwi_transfer *transfer)
{
    size_t count = transfer->extent[0] * transfer->extent[1] * transfer->extent[2] *
                   (transfer->element_bytes / cw_type_bytes(transfer->type));
    cwi_reduce_values(transfer->type, transfer->operation, first_element(&transfer->to),
                      first_element(&transfer->from), count);
}

void cwi_host_execute(cwi_command *command)
{
    if (command->halted && atomic_load(command->halted)) {
        command->outcome.status = CW_CANCELLED;
    } else if (command->kind == CWI_COPY) {
        copy_box(&command->transfer);
    } else if (command->kind == CWI_FILL) {
        fill_box(&command->transfer);
    } else if (command->kind == CWI_COMBINE) {
        combine(&command->transfer);
    } else if (command->kind == CWI_CALL) {
        cwi_call_invoke(&(cw_call){.command = command});
    }
}
