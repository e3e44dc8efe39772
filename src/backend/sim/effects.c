/* What a simulated command does to memory when it finishes. */
#include "backend/host.h"
#include "backend/sim/state.h"
#include "base/alloc.h"

#include <stdlib.h>
#include <sys/mman.h>

/* From this size on host memory is only reserved, so that a plan may exceed the real machine. */
enum { LAZY_BYTES = 1 << 16 };

void *cwi_sim_bytes(const cwi_buffer *buffer)
{
    return buffer->memory == CWI_HOST ? buffer->host : buffer->handle;
}

void *cwi_sim_element(const cwi_launch_arg *arg, size_t element)
{
    size_t place = arg->layout ? cwi_layout_locate(arg->layout, element) : element;
    return place == SIZE_MAX
               ? NULL
               : (char *)cwi_sim_bytes(arg->buffer) + ((int64_t)(place * arg->bytes) - arg->shift);
}

cwi_place cwi_sim_locate(const cwi_place *place, size_t element_bytes)
{
    cwi_place located = *place;
    const cwi_image_form *image = &place->buffer->image;
    if (image->rank) {
        located.row_pitch = image->size[0] * element_bytes;
        located.slice_pitch = image->size[1] * located.row_pitch;
        located.offset = place->origin[0] * element_bytes + place->origin[1] * located.row_pitch +
                         place->origin[2] * located.slice_pitch;
    }
    return located;
}

static void *allocate_host(size_t bytes)
{
    if (bytes < LAZY_BYTES) {
        void *memory = cwi_alloc_aligned(bytes, CWI_HOST_ALIGNMENT);
        return memory ? memset(memory, 0, bytes) : NULL;
    }
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static bool allocate(const cwi_sim *sim, cwi_sim_lane *lane, cwi_buffer *buffer)
{
    if (buffer->memory == CWI_HOST) {
        buffer->host = allocate_host(buffer->bytes);
        return buffer->host != NULL;
    }
    if (buffer->bytes > lane->device.max_allocation_bytes ||
        buffer->bytes > lane->device.memory_bytes - lane->allocated_bytes) {
        return false;
    }
    /* Whether executing or not, a handle marks the buffers that count as allocated. */
    buffer->handle = sim->machine.executes ? cwi_alloc(buffer->bytes, 1) : lane;
    lane->allocated_bytes += buffer->handle ? buffer->bytes : 0;
    return buffer->handle != NULL;
}

static void release(const cwi_sim *sim, cwi_sim_lane *lane, cwi_buffer *buffer)
{
    if (buffer->borrowed || !cwi_sim_bytes(buffer)) {
        return;
    }
    if (buffer->memory != CWI_HOST) {
        lane->allocated_bytes -= buffer->bytes;
        free(sim->machine.executes ? buffer->handle : NULL);
    } else if (buffer->bytes < LAZY_BYTES) {
        free(buffer->host);
    } else {
        munmap(buffer->host, buffer->bytes);
    }
    buffer->handle = NULL;
    buffer->host = NULL;
}

/* Device memory is host memory here, so the host's routines do the work. */
static void transfer(const cwi_command *command)
{
    cwi_command on_host = {.kind = command->kind, .transfer = command->transfer};
    cwi_place *places[2] = {&on_host.transfer.to, &on_host.transfer.from};
    cwi_buffer buffers[2] = {0};
    for (size_t side = 0; side < (command->kind == CWI_FILL ? 1 : 2); side++) {
        *places[side] = cwi_sim_locate(places[side], command->transfer.element_bytes);
        buffers[side].host = cwi_sim_bytes(places[side]->buffer);
        places[side]->buffer = &buffers[side];
    }
    cwi_host_execute(&on_host);
}

static void execute(cwi_sim *sim, cwi_command *command)
{
    if (command->kind == CWI_LAUNCH) {
        const cwi_sim_kernel *kernel = command->launch.kernel;
        if (kernel->body) {
            kernel->body(command, sim->machine.user);
        }
    } else if (command->kind == CWI_LIBRARY) {
        cw_device *device = &sim->backend.devices[command->lane];
        cwi_call_invoke(&(cw_call){.command = command, .device = device});
    } else if (command->kind == CWI_CALL) {
        cwi_call_invoke(&(cw_call){.command = command});
    } else {
        transfer(command);
    }
}

void cwi_sim_take_effect(cwi_sim *sim, cwi_sim_lane *lane, cwi_command *command)
{
    if (command->kind == CWI_ALLOCATE) {
        if (!allocate(sim, lane, command->buffer)) {
            cwi_fail(&command->outcome, CW_ERROR_NO_MEMORY, "the simulated memory is full");
        }
    } else if (command->kind == CWI_FREE) {
        release(sim, lane, command->buffer);
    } else if (sim->machine.executes) {
        execute(sim, command);
    }
}
