/* Works out which boxes some work touches, and which allocations that takes. */
#include "mem/internal.h"

#include <stdlib.h>

enum { SLICE_ALIGNMENT = 128 };

bool cwi_works_in_place(const cw_device *device, const cw_data *data)
{
    return device->info.zero_copy && !data->in_file &&
           data->bytes <= device->info.max_allocation_bytes &&
           ((uintptr_t)data->host & (device->alignment - 1)) == 0;
}

static size_t between_rows(const cwi_work *work, const cwi_access *rows, cw_box *box)
{
    const cw_data *data = cwi_access_data(work->body, rows);
    size_t first = cwi_task_origin(work->body, work->task, 0) + work->items.origin[0];
    cwi_rows_narrow(work->rows, first, first + work->items.extent[0],
                    CWI_MAX(data->whole.extent[0], 1) - 1, box);
    return box->extent[0] && !work->is_hopeful;
}

size_t cwi_work_boxes(const cwi_work *work, const cwi_access *access, cw_box boxes[CWI_MAX_BOXES])
{
    if (work->only && access != work->only) {
        return 0;
    }
    const cwi_access *rows =
        access->is_between && !work->inspects ? cwi_task_rows(work->body, work->task) : NULL;
    if (rows) {
        boxes[0] = access->box;
        return between_rows(work, rows, boxes);
    }
    if (!cwi_task_is_transfer(work->task)) {
        return cwi_access_boxes(work->body, access, &work->items, boxes);
    }
    boxes[0] = access->box;
    for (size_t axis = 0; axis < 3; axis++) {
        boxes[0].origin[axis] += work->items.origin[axis];
        boxes[0].extent[axis] = work->items.extent[axis];
    }
    return 1;
}

size_t cwi_slice_start(const cw_data *data, size_t element)
{
    size_t lowest_bit = data->element_bytes & -data->element_bytes;
    return element & ~(SLICE_ALIGNMENT / CWI_MIN(lowest_bit, SLICE_ALIGNMENT) - 1);
}

static size_t held_bytes(const cwi_need *need)
{
    size_t elements = need->layout ? need->layout->elements : need->past - need->first;
    return elements * need->state->data->element_bytes;
}

cwi_buffer cwi_need_buffer(const cwi_mem *mem, const cwi_need *need, unsigned lane)
{
    const cw_data *data = need->state->data;
    cwi_buffer buffer = {.memory = lane, .bytes = held_bytes(need)};
    if (need->image) {
        const cw_device *device = mem->memories[lane].device;
        buffer.image = (cwi_image_form){
            .rank = need->image->image_rank,
            .type = (uint8_t)data->type,
            .channels = (uint8_t)data->channels,
            .stored_channels =
                device->image_channels[data->type][need->image->as_integer][data->channels - 1],
            .as_integer = need->image->as_integer,
            .size = {data->whole.extent[0], data->whole.extent[1], data->whole.extent[2]},
        };
        buffer.bytes = data->bytes / data->channels * buffer.image.stored_channels;
    }
    return buffer;
}

/* Arguments that name the same data in the same form share one allocation. */
static uint32_t find_need(const cwi_mem *mem, cwi_needs *needs, const cw_device *device,
                          cwi_data_state *state, const cwi_slot *image)
{
    if (!image && state->search == mem->searches) {
        return state->need;
    }
    for (uint32_t i = 0; image && i < needs->list.count; i++) {
        const cwi_need *need = &needs->list.items[i];
        if (need->state == state && need->image && need->image->as_integer == image->as_integer) {
            return i;
        }
    }
    uint32_t index = (uint32_t)needs->list.count++;
    needs->list.items[index] = (cwi_need){
        .state = state,
        .image = image,
        .on_host = !device || state->data->stays_on_host ||
                   (!image && cwi_works_in_place(device, state->data)),
        .first = SIZE_MAX,
    };
    if (!image) {
        state->search = mem->searches;
        state->need = index;
    }
    return index;
}

static bool must_be_whole(const cwi_work *work, const cwi_access *access, const cwi_need *need)
{
    if (need->on_host || need->image) {
        return true;
    }
    const cwi_kernel_facts *facts = work->task->kernel ? work->task->kernel->facts : NULL;
    return facts && (!(facts->sliceable & cwi_device_bit(work->lane)) ||
                     facts->parameters[access->position].kind == CW_PARAMETER_CONSTANT);
}

static void add_access(cwi_mem *mem, const cwi_work *work, cwi_needs *needs, size_t index)
{
    const cwi_access *access = &cwi_task_accesses(work->body, work->task)[index];
    const cwi_slot *slot = &work->body->slots.items[work->task->first_slot + access->position];
    const cw_data *data = work->privates && work->privates[index]
                              ? work->privates[index]
                              : cwi_access_data(work->body, access);
    const cwi_slot *image = slot->image_rank && !work->inspects ? slot : NULL;
    cwi_touch *touch = &needs->touches.items[index];
    touch->count = (uint32_t)cwi_work_boxes(work, access, touch->boxes);
    touch->need = CWI_NONE;
    if (data->bytes == 0 || (touch->count == 0 && !image && (!work->inspects || work->only))) {
        return;
    }
    touch->need =
        find_need(mem, needs, mem->memories[work->lane].device, cwi_state_of(mem, data), image);
    cwi_need *need = &needs->list.items[touch->need];
    if (must_be_whole(work, access, need)) {
        need->first = 0;
        need->past = cwi_box_volume(&data->whole);
    } else {
        const size_t *size = data->whole.extent;
        size_t first = cwi_slice_start(data, cwi_box_first(&touch->boxes[0], size));
        size_t past = cwi_box_past(&touch->boxes[touch->count - 1], size);
        need->first = CWI_MIN(need->first, first);
        need->past = CWI_MAX(need->past, past);
    }
}

size_t cwi_find_needs(cwi_mem *mem, const cwi_work *work, cwi_needs *needs, size_t *largest)
{
    size_t count = work->task->access_count;
    bool packs = cwi_work_packs(mem, work);
    needs->list.count = 0;
    needs->touches.count = 0;
    mem->searches++;
    if (!cwi_stream_got(mem->stream,
                        CWI_RESERVE(needs->list, count) && CWI_RESERVE(needs->touches, count))) {
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        add_access(mem, work, needs, i);
    }
    needs->touches.count = count;
    if (packs) {
        cwi_pack_needs(mem, work, needs);
    }

    size_t total = 0;
    size_t most = 0;
    for (size_t i = 0; i < needs->list.count; i++) {
        const cwi_need *need = &needs->list.items[i];
        size_t bytes = held_bytes(need);
        if (!need->on_host) {
            bytes = need->image ? cwi_need_buffer(mem, need, work->lane).bytes : bytes;
            total += bytes;
            most = CWI_MAX(most, bytes);
        }
    }
    if (largest) {
        *largest = most;
    }
    const cw_device *device = mem->memories[work->lane].device;
    return device && most > device->info.max_allocation_bytes && !largest ? SIZE_MAX : total;
}

size_t cwi_work_bytes(cwi_mem *mem, const cwi_work *work, size_t *largest)
{
    return cwi_find_needs(mem, work, &mem->sizing, largest);
}

size_t cwi_access_bytes(cwi_mem *mem, const cwi_work *work, const cwi_access *access)
{
    size_t index = (size_t)(access - cwi_task_accesses(work->body, work->task));
    const cwi_needs *needs = &mem->sizing;
    cwi_work_bytes(mem, work, NULL);
    if (index >= needs->touches.count || needs->touches.items[index].need == CWI_NONE) {
        return 0;
    }
    const cwi_need *need = &needs->list.items[needs->touches.items[index].need];
    return need->on_host ? 0 : cwi_need_buffer(mem, need, work->lane).bytes;
}

cwi_launch_arg *cwi_packed_arguments(cwi_mem *mem, const cwi_work *work)
{
    cwi_launch_arg *args = cwi_alloc(work->task->slot_count, sizeof *args);
    if (!cwi_stream_got(mem->stream, args)) {
        return NULL;
    }
    const cwi_needs *needs = &mem->sizing;
    cwi_work piece = cwi_work_sample(work, 0);
    cwi_work_bytes(mem, &piece, NULL);
    for (size_t i = 0; i < needs->touches.count; i++) {
        if (needs->touches.items[i].need != CWI_NONE) {
            const cwi_need *need = &needs->list.items[needs->touches.items[i].need];
            cwi_launch_arg *arg = &args[cwi_task_accesses(work->body, work->task)[i].position];
            arg->most_cells = need->most_cells;
            arg->size = need->state->data->whole.extent;
        }
    }
    return args;
}

void cwi_needs_clear(cwi_needs *needs)
{
    free(needs->list.items);
    free(needs->touches.items);
    free(needs->layouts.items);
}
