/* Carries out the commands of the host's lane that touch arrays in files. */
#include "backend/host_files.h"

#include "backend/host.h"
#include "base/alloc.h"
#include "disk/file.h"

#include <stdlib.h>

enum { CHUNK_BYTES = 1 << 20 };

/* Some of a transfer, with x counted in bytes. */
typedef struct piece {
    size_t start[3];
    size_t extent[3];
} piece;

static size_t offset_of(const cwi_place *place, const piece *own)
{
    return place->offset + own->start[0] + own->start[1] * place->row_pitch +
           own->start[2] * place->slice_pitch;
}

/* The piece at `place`, which is in a file, and at `other`, which is in memory. */
static cwi_file_box box_of(const cwi_place *place, const piece *own, const cwi_place *other,
                           size_t other_offset)
{
    return (cwi_file_box){
        .offset = offset_of(place, own),
        .pitch = {place->row_pitch, place->slice_pitch},
        .memory = (char *)other->buffer->host + other_offset,
        .memory_pitch = {other->row_pitch, other->slice_pitch},
        .extent = {own->extent[0], own->extent[1], own->extent[2]},
    };
}

/* A fill, and a copy between files, go by way of the chunk. */
static void move_piece(cwi_command *command, const piece *own, char *chunk)
{
    const cwi_place *from = &command->transfer.from;
    const cwi_place *to = &command->transfer.to;
    cwi_error *outcome = &command->outcome;
    cwi_place packed = {.buffer = &(cwi_buffer){.host = chunk},
                        .row_pitch = own->extent[0],
                        .slice_pitch = own->extent[0] * own->extent[1]};
    if (!to->buffer->file) {
        cwi_file_read(from->buffer->file, box_of(from, own, to, offset_of(to, own)), outcome);
    } else if (command->kind == CWI_COPY && !from->buffer->file) {
        cwi_file_write(to->buffer->file, box_of(to, own, from, offset_of(from, own)), outcome);
    } else if (command->kind == CWI_FILL ||
               cwi_file_read(from->buffer->file, box_of(from, own, &packed, 0), outcome) == CW_OK) {
        cwi_file_write(to->buffer->file, box_of(to, own, &packed, 0), outcome);
    }
}

static void move_pieces(cwi_command *command, size_t room, char *chunk)
{
    const size_t *extent = command->transfer.extent;
    size_t unit = command->transfer.element_bytes;
    size_t step[3];
    for (size_t axis = 0; axis < 3; axis++) {
        step[axis] = CWI_MIN(extent[axis], CWI_MAX(room, 1));
        room /= extent[axis];
    }
    for (size_t z = 0; z < extent[2]; z += step[2]) {
        for (size_t y = 0; y < extent[1]; y += step[1]) {
            for (size_t x = 0; x < extent[0]; x += step[0]) {
                if (command->outcome.status != CW_OK) {
                    return;
                }
                piece own = {{x * unit, y, z},
                             {CWI_MIN(step[0], extent[0] - x) * unit,
                              CWI_MIN(step[1], extent[1] - y), CWI_MIN(step[2], extent[2] - z)}};
                move_piece(command, &own, chunk);
                if (cwi_is_halted(command) && command->outcome.status == CW_OK) {
                    command->outcome.status = CW_CANCELLED;
                }
            }
        }
    }
}

static void transfer(cwi_command *command)
{
    const cwi_transfer *job = &command->transfer;
    size_t unit = job->element_bytes;
    size_t room =
        CWI_MIN(CWI_MAX(CHUNK_BYTES / unit, 1), job->extent[0] * job->extent[1] * job->extent[2]);
    char *chunk = cwi_alloc(room, unit);
    if (!chunk) {
        cwi_fail_memory(&command->outcome);
        return;
    }
    for (size_t i = 0; command->kind == CWI_FILL && i < room; i++) {
        memcpy(chunk + i * unit, job->pattern, unit);
    }
    move_pieces(command, room, chunk);
    free(chunk);
}

static size_t operand_count(const cwi_command *command)
{
    return command->kind == CWI_CALL   ? command->launch.arg_count
           : command->kind == CWI_FILL ? 1
                                       : 2;
}

static const cwi_file *operand_file(const cwi_command *command, size_t index)
{
    const cwi_transfer *job = &command->transfer;
    const cwi_buffer *buffer = command->kind == CWI_CALL ? command->launch.args[index].buffer
                               : index == 0              ? job->to.buffer
                                                         : job->from.buffer;
    return buffer ? buffer->file : NULL;
}

/* A function, and the adding up of a reduction, need pointers. */
static void execute_mapped(cwi_command *command)
{
    for (size_t i = 0; i < operand_count(command); i++) {
        const cwi_file *file = operand_file(command, i);
        if (file && cwi_file_check(file, &command->outcome) != CW_OK) {
            return;
        }
    }
    cwi_host_execute(command);
    for (size_t i = 0; i < operand_count(command); i++) {
        if (operand_file(command, i)) {
            cwi_file_drop_pages(operand_file(command, i));
        }
    }
}

static bool allocate_or_free(cwi_command *command, const char *spill)
{
    cwi_buffer *buffer = command->buffer;
    if (!buffer->in_file || buffer->borrowed) {
        return false;
    }
    cwi_file_close(buffer->file);
    buffer->file = command->kind == CWI_ALLOCATE
                       ? cwi_file_open_spill(spill, buffer->bytes, &command->outcome)
                       : NULL;
    buffer->host = buffer->file ? cwi_file_mapping(buffer->file) : NULL;
    return true;
}

bool cwi_host_execute_on_files(cwi_command *command, const char *spill)
{
    if (command->kind == CWI_ALLOCATE || command->kind == CWI_FREE) {
        return allocate_or_free(command, spill);
    }
    bool has_file = false;
    for (size_t i = 0; i < operand_count(command); i++) {
        has_file |= operand_file(command, i) != NULL;
    }
    if (!has_file) {
        return false;
    }
    if (cwi_is_halted(command)) {
        command->outcome.status = CW_CANCELLED;
    } else if (command->kind == CWI_COPY || command->kind == CWI_FILL) {
        transfer(command);
    } else {
        execute_mapped(command);
    }
    if (command->outcome.status != CW_OK && command->halted) {
        atomic_store(command->halted, true);
    }
    return true;
}
