/* Makes the scratch copies of a task's arrays, and launches its kernel on them. */
#include "check/scratch.h"

#include "backend/host.h"

#include <stdlib.h>

enum {
    SHIFT_ALIGNMENT = 128,
    GUARD_BYTES = 16 << 10,
    GUARD_ROWS = 32, /* as far as a rounded-up launch overshoots */
    MAX_OVERSHOOT_BYTES = 64 << 20
};

static bool no_memory(cwi_scratch *scratch)
{
    cwi_fail_memory(scratch->error);
    return false;
}

/* ---- Copies ---- */

cwi_copy *cwi_scratch_copy(const cwi_scratch *scratch, const cwi_access *access)
{
    const cwi_slot *slot = cwi_access_slot(scratch->check->body, access);
    for (size_t i = 0; i < scratch->count; i++) {
        cwi_copy *copy = &scratch->copies[i];
        if (copy->access->use == access->use && copy->buffer.image.rank == slot->image_rank &&
            (slot->image_rank == 0 || copy->buffer.image.as_integer == slot->as_integer)) {
            return copy;
        }
    }
    return NULL;
}

static void add_copy(cwi_scratch *scratch, const cwi_access *access)
{
    const cwi_check *check = scratch->check;
    const cwi_slot *slot = cwi_access_slot(check->body, access);
    const cw_data *data = cwi_access_data(check->body, access);
    cwi_copy *copy = &scratch->copies[scratch->count++];
    copy->data = data;
    copy->access = access;
    copy->contents = check->args[access->position].buffer->host;
    copy->buffer.memory = CWI_HOST;
    copy->buffer.borrowed = true;
    /* Only the kernel knows what its minimum or maximum leaves unchanged. */
    copy->start =
        access->mode == CW_REDUCE_MIN || access->mode == CW_REDUCE_MAX ? copy->contents : NULL;
    if (slot->image_rank > 0) {
        const cw_device *device = &check->backend->devices[check->device];
        copy->buffer.image = (cwi_image_form){
            .rank = slot->image_rank,
            .type = (uint8_t)data->type,
            .channels = (uint8_t)data->channels,
            .stored_channels =
                device->image_channels[data->type][slot->as_integer][data->channels - 1],
            .as_integer = slot->as_integer,
            .size = {data->whole.extent[0], data->whole.extent[1], data->whole.extent[2]},
        };
    }
}

/* The most that the device takes for this copy. */
static size_t largest_buffer(const cwi_scratch *scratch, const cwi_copy *copy)
{
    const cwi_check *check = scratch->check;
    const cw_device *device = &check->backend->devices[check->device];
    const cwi_access *accesses = cwi_task_accesses(check->body, check->task);
    for (size_t i = 0; i < check->task->access_count; i++) {
        const cw_parameter *parameter =
            &check->task->kernel->facts->parameters[accesses[i].position];
        if (parameter->kind == CW_PARAMETER_CONSTANT &&
            cwi_scratch_copy(scratch, &accesses[i]) == copy) {
            return device->max_constant_bytes;
        }
    }
    return device->info.max_allocation_bytes;
}

/* How far past the array's end a launch that is larger than it, and checks no bounds, would go. */
static size_t overshoot(const cwi_check *check, const cwi_copy *copy)
{
    for (size_t axis = 0; axis < check->task->rank; axis++) {
        if (!cwi_access_follows(check->body, copy->access, axis)) {
            return 0;
        }
    }
    cw_box range = cwi_task_range(check->task);
    size_t items = cwi_box_volume(&range);
    size_t excess = items - CWI_MIN(items, cwi_box_volume(&copy->data->whole));
    size_t element = copy->data->element_bytes;
    return CWI_MIN(excess, MAX_OVERSHOOT_BYTES / element) * element;
}

/* An image has no guards, as its size shows. A front guard takes a kernel that can be shifted. */
static void place_guards(const cwi_scratch *scratch, cwi_copy *copy)
{
    const cwi_check *check = scratch->check;
    const cw_data *data = copy->data;
    size_t largest = largest_buffer(scratch, copy);
    size_t room = copy->buffer.image.rank > 0 ? 0 : largest - CWI_MIN(largest, data->bytes);
    size_t pitch = data->bytes / data->whole.extent[data->whole.rank - 1];
    size_t guard = GUARD_BYTES + CWI_MIN(GUARD_ROWS * pitch, data->bytes);

    if (check->task->kernel->facts->sliceable & cwi_device_bit(check->device)) {
        size_t step = SHIFT_ALIGNMENT;
        while (step % copy->period != 0) {
            step += SHIFT_ALIGNMENT;
        }
        copy->front = CWI_MIN(guard + step, room / 2) / step * step;
    }
    size_t back = CWI_MIN(guard + overshoot(check, copy), room - copy->front);
    copy->buffer.bytes = copy->front + data->bytes + back;
}

static bool allocate_copy(cwi_scratch *scratch, cwi_copy *copy)
{
    const cwi_check *check = scratch->check;
    size_t limit = check->backend->devices[check->device].info.max_allocation_bytes;
    if (copy->data->bytes > limit) {
        cwi_fail(scratch->error, CW_ERROR_TOO_LARGE,
                 "checking needs each array whole on one device, but \"%s\" has %s and the device "
                 "allocates at most %s; check with smaller data",
                 copy->data->name, cwi_bytes_phrase(copy->data->bytes).text,
                 cwi_bytes_phrase(limit).text);
        return false;
    }
    copy->period = cwi_poison_period(copy, cwi_copy_parameter(scratch, copy));
    place_guards(scratch, copy);
    scratch->values += cwi_copy_values(copy);

    size_t kept = copy->access->mode == CW_READ ? 0 : copy->buffer.bytes;
    copy->buffer.host = cwi_alloc_aligned(copy->buffer.bytes, CWI_HOST_ALIGNMENT);
    copy->before = cwi_alloc(copy->buffer.bytes, 1);
    copy->reference = cwi_alloc(kept, 1);
    copy->touched = cwi_alloc(kept, 1);
    return (copy->buffer.host && copy->before && copy->reference && copy->touched) ||
           no_memory(scratch);
}

bool cwi_scratch_open(cwi_scratch *scratch, const cwi_check *check, cwi_error *error)
{
    const cwi_task *task = check->task;
    const cwi_access *accesses = cwi_task_accesses(check->body, task);
    *scratch = (cwi_scratch){.check = check, .error = error};
    scratch->copies = cwi_alloc(task->slot_count, sizeof *scratch->copies);
    scratch->args = cwi_duplicate(check->args, task->slot_count * sizeof *check->args);
    if (!scratch->copies || !scratch->args) {
        return no_memory(scratch);
    }
    for (size_t i = 0; i < task->access_count; i++) {
        cwi_copy *copy = cwi_scratch_copy(scratch, &accesses[i]);
        if (!copy && check->args[accesses[i].position].buffer) {
            add_copy(scratch, &accesses[i]);
        } else if (copy && copy->access->mode == CW_READ && accesses[i].mode != CW_READ) {
            copy->access = &accesses[i];
        }
    }
    for (size_t i = 0; i < scratch->count; i++) {
        if (!allocate_copy(scratch, &scratch->copies[i])) {
            return false;
        }
    }
    for (size_t i = 0; i < task->access_count; i++) {
        cwi_copy *copy = cwi_scratch_copy(scratch, &accesses[i]);
        if (copy) {
            scratch->args[accesses[i].position].buffer = &copy->buffer;
            scratch->args[accesses[i].position].shift = -(int64_t)copy->front;
        }
    }

    cw_box range = cwi_task_range(task);
    if (!cwi_scratch_choose(scratch, &range)) {
        return false;
    }
    for (size_t i = 0; i < scratch->count; i++) {
        cwi_poison_mix(&scratch->copies[i], cwi_copy_parameter(scratch, &scratch->copies[i]));
    }
    return true;
}

void cwi_scratch_close(cwi_scratch *scratch)
{
    for (size_t i = 0; i < scratch->count; i++) {
        cwi_copy *copy = &scratch->copies[i];
        free(copy->buffer.host);
        free(copy->before);
        free(copy->reference);
        free(copy->touched);
        free(copy->readable.items);
        free(copy->writable.items);
        free(copy->promised.items);
    }
    free(scratch->copies);
    free(scratch->args);
}

/* ---- Regions ---- */

static bool add_box(const cwi_copy *copy, cwi_stretches *stretches, const cw_box *box)
{
    size_t element = copy->data->element_bytes;
    for (size_t z = box->origin[2]; z < cwi_box_end(box, 2); z++) {
        for (size_t y = box->origin[1]; y < cwi_box_end(box, 1); y++) {
            size_t first = cwi_linear(copy->data->whole.extent, box->origin[0], y, z);
            size_t start = copy->front + first * element;
            size_t end = start + box->extent[0] * element;
            if (stretches->count > 0 && stretches->items[stretches->count - 1].end == start) {
                stretches->items[stretches->count - 1].end = end;
            } else if (!CWI_PUSH(*stretches, (cwi_stretch){start, end})) {
                return false;
            }
        }
    }
    return true;
}

static int compare_stretches(const void *left, const void *right)
{
    const cwi_stretch *a = left;
    const cwi_stretch *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static void merge(cwi_stretches *stretches)
{
    if (stretches->count == 0) {
        return;
    }
    qsort(stretches->items, stretches->count, sizeof(cwi_stretch), compare_stretches);
    cwi_stretch *last = stretches->items;
    for (size_t i = 1; i < stretches->count; i++) {
        if (stretches->items[i].start > last->end) {
            *++last = stretches->items[i];
        } else {
            last->end = CWI_MAX(last->end, stretches->items[i].end);
        }
    }
    stretches->count = (size_t)(last - stretches->items) + 1;
}

/* A write binds some of the work-items only if it follows every axis along which they are cut. */
static bool is_promised(const cwi_scratch *scratch, const cwi_access *access)
{
    const cwi_check *check = scratch->check;
    for (size_t axis = 0; axis < 3; axis++) {
        if (scratch->items.extent[axis] < check->task->range[axis] &&
            !(access->is_derived ? check->task->split_axes >> axis & 1
                                 : cwi_access_follows(check->body, access, axis))) {
            return false;
        }
    }
    return access->mode == CW_WRITE;
}

static bool add_access(cwi_scratch *scratch, cwi_copy *copy, const cwi_access *access)
{
    bool reads = access->mode != CW_WRITE && !cwi_mode_reduces(access->mode);
    cw_box boxes[CWI_MAX_BOXES];
    size_t count = cwi_access_boxes(scratch->check->body, access, &scratch->items, boxes);
    for (size_t i = 0; i < count; i++) {
        if ((reads && !add_box(copy, &copy->readable, &boxes[i])) ||
            (access->mode != CW_READ && !add_box(copy, &copy->writable, &boxes[i])) ||
            (is_promised(scratch, access) && !add_box(copy, &copy->promised, &boxes[i]))) {
            return no_memory(scratch);
        }
    }
    return true;
}

bool cwi_scratch_choose(cwi_scratch *scratch, const cw_box *items)
{
    const cwi_task *task = scratch->check->task;
    const cwi_access *accesses = cwi_task_accesses(scratch->check->body, task);
    scratch->items = *items;
    for (cwi_copy *copy = scratch->copies; copy < scratch->copies + scratch->count; copy++) {
        copy->readable.count = copy->writable.count = copy->promised.count = 0;
        for (size_t i = 0; i < task->access_count; i++) {
            if (cwi_scratch_copy(scratch, &accesses[i]) == copy &&
                !add_access(scratch, copy, &accesses[i])) {
                return false;
            }
        }
        merge(&copy->readable);
        merge(&copy->writable);
        merge(&copy->promised);
        for (size_t i = 0; i < copy->writable.count; i++) {
            const cwi_stretch *stretch = &copy->writable.items[i];
            memset(copy->touched + stretch->start, 0, stretch->end - stretch->start);
        }
    }
    return true;
}

/* ---- Launches ---- */

static void repeat(unsigned char *to, size_t bytes, const void *pattern, size_t period)
{
    memcpy(to, pattern, CWI_MIN(period, bytes));
    for (size_t done = period; done < bytes; done *= 2) {
        memcpy(to + done, to, CWI_MIN(done, bytes - done));
    }
}

static void prepare(const cwi_scratch *scratch, cwi_copy *copy, size_t poison, size_t values)
{
    size_t bytes = copy->buffer.bytes;
    size_t cut = values < cwi_copy_values(copy) ? values * copy->period : bytes;
    repeat(copy->before, cut, copy->poison[poison], copy->period);
    repeat(copy->before + cut, bytes - cut, copy->poison[0], copy->period);

    const cwi_access *accesses = cwi_task_accesses(scratch->check->body, scratch->check->task);
    for (size_t i = 0; i < scratch->check->task->access_count; i++) {
        if (cwi_mode_reduces(accesses[i].mode) && cwi_scratch_copy(scratch, &accesses[i]) == copy) {
            uint64_t identity = 0;
            cwi_reduce_identity(copy->data->type, accesses[i].mode, &identity);
            repeat(copy->before + copy->front, copy->data->bytes,
                   copy->start ? copy->start : (const void *)&identity,
                   copy->start ? copy->data->bytes : cw_type_bytes(copy->data->type));
        }
    }
    for (size_t i = 0; i < copy->readable.count; i++) {
        const cwi_stretch *stretch = &copy->readable.items[i];
        memcpy(copy->before + stretch->start, copy->contents + (stretch->start - copy->front),
               stretch->end - stretch->start);
    }
    memcpy(copy->buffer.host, copy->before, bytes);
}

bool cwi_scratch_run(cwi_scratch *scratch, size_t poison, size_t values)
{
    const cwi_check *check = scratch->check;
    if (check->halted && atomic_load(check->halted)) {
        cwi_fail(scratch->error, CW_CANCELLED, "the run ended while it was being checked");
        return false;
    }
    for (size_t i = 0; i < scratch->count; i++) {
        prepare(scratch, &scratch->copies[i], poison, values);
        values -= CWI_MIN(values, cwi_copy_values(&scratch->copies[i]));
    }
    cwi_launch launch = {
        .args = scratch->args,
        .arg_count = check->task->slot_count,
        .kernel = check->task->kernel->facts->handle,
        .rank = check->task->rank,
    };
    /* A CPU's driver compiles anew for each work-group size, and would choose another for each
     * part. Where the size is free, one work-item a group serves them all. */
    cw_box range = cwi_task_range(check->task);
    size_t least_local = check->backend->devices[check->device].info.kind == CW_DEVICE_CPU &&
                         !cwi_box_contains(&scratch->items, &range);
    for (size_t axis = 0; axis < 3; axis++) {
        launch.range[axis] = check->task->range[axis];
        launch.local[axis] = CWI_MAX(check->task->local[axis], least_local);
        launch.origin[axis] = cwi_task_origin(check->body, check->task, axis);
        launch.offset[axis] = scratch->items.origin[axis];
        launch.extent[axis] = scratch->items.extent[axis];
    }
    cwi_backend *backend = check->backend;
    return backend->functions->launch_isolated(backend, check->device, &launch, scratch->error) ==
           CW_OK;
}
