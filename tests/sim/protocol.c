/* Checks that each command is one that a real backend could carry out, and that was asked for. */
#include "sim/world.h"

enum { IN_PLACE_ALIGNMENT = 128 };

static bool is_contiguous(const cwi_transfer *transfer, const cwi_place *place)
{
    size_t row = transfer->extent[0] * transfer->element_bytes;
    return (transfer->extent[1] == 1 || place->row_pitch == row) &&
           (transfer->extent[2] == 1 || place->slice_pitch == row * transfer->extent[1]);
}

static const char *image_copy_mistake(const cwi_transfer *transfer, const cwi_place *image,
                                      const cwi_place *other)
{
    const cwi_image_form *form = &image->buffer->image;
    if (other->buffer->image.rank) {
        return "copies between images";
    }
    if (other->buffer->memory != CWI_HOST &&
        (form->channels != form->stored_channels || !is_contiguous(transfer, other))) {
        return "copies between a buffer and an image that are not laid out alike";
    }
    return NULL;
}

static const char *transfer_mistake(const cwi_command *command)
{
    const cwi_transfer *transfer = &command->transfer;
    const cwi_place *to = &transfer->to;
    const cwi_place *from = command->kind == CWI_FILL ? to : &transfer->from;
    unsigned memories[2] = {to->buffer->memory, from->buffer->memory};
    if (volume_of(transfer->extent) == 0) {
        return "is empty";
    }
    if ((memories[0] != command->lane && memories[1] != command->lane) ||
        (memories[0] != memories[1] && memories[0] != CWI_HOST && memories[1] != CWI_HOST)) {
        return "touches a memory that its lane cannot reach";
    }
    if (command->kind == CWI_COMBINE && command->lane != CWI_HOST) {
        return "combines on a device";
    }
    if (to->buffer->image.rank) {
        return image_copy_mistake(transfer, to, from);
    }
    return from->buffer->image.rank ? image_copy_mistake(transfer, from, to) : NULL;
}

static const char *argument_mistake(world *w, const cwi_command *command, size_t position)
{
    const plan_task *task = &w->plan.tasks[task_number_of(command)];
    const cwi_launch_arg *arg = &command->launch.args[position];
    bool launches = command->kind == CWI_LAUNCH;
    if (arg->buffer->memory != command->lane) {
        if (arg->buffer->memory != CWI_HOST || !w->devices[command->lane].in_place) {
            return "has an argument in another memory";
        }
        if ((uintptr_t)arg->buffer->host % IN_PLACE_ALIGNMENT) {
            return "works in place on a misaligned array";
        }
    }
    if (arg->buffer->image.rank != (launches ? plan_shapes[task->shape].image_rank[position] : 0)) {
        return "confuses an image with a buffer";
    }
    if (arg->shift % IN_PLACE_ALIGNMENT ||
        (arg->shift && launches && (w->kernels[task->shape].unsliceable >> command->lane & 1))) {
        return "has a slice that the kernel cannot take";
    }
    const cwi_sim_kernel *kernel = launches ? &w->kernels[task->shape] : NULL;
    if ((arg->layout || arg->most_cells) &&
        (!kernel || !(kernel->packable >> position & 1) ||
         (kernel->unsliceable >> command->lane & 1) ||
         (arg->layout && (arg->shift || arg->layout->count > arg->most_cells)))) {
        return "has a layout that the kernel cannot take";
    }
    w->found->packed_arguments += arg->layout != NULL;
    w->found->scattered_arguments += arg->layout && arg->layout->count > 1;
    w->found->sliced_arguments += arg->shift != 0;
    return NULL;
}

static const char *range_mistake(world *w, const cwi_launch *launch, const plan_task *task)
{
    bool is_whole = true;
    for (unsigned axis = 0; axis < task->rank; axis++) {
        size_t local = launch->local[axis];
        if (launch->range[axis] != task->whole.extent[axis] || launch->extent[axis] == 0 ||
            launch->offset[axis] + launch->extent[axis] > launch->range[axis]) {
            return "has the wrong range";
        }
        if ((task->local[axis] && local != task->local[axis]) ||
            (local ? launch->offset[axis] % local || launch->extent[axis] % local
                   : w->kernels[task->shape].observes_groups)) {
            return "does not keep to the work-groups";
        }
        is_whole &= launch->extent[axis] == launch->range[axis];
    }
    w->found->split_launches += !is_whole;
    bool must_be_whole = task->split == CW_SPLIT_OFF || w->kernels[task->shape].unsplittable;
    return must_be_whole && !is_whole ? "is a part of a launch that must not be split" : NULL;
}

static const char *task_mistake(world *w, const cwi_command *command)
{
    const plan_task *task = &w->plan.tasks[task_number_of(command)];
    const run_record *record = record_of_command(w, command);
    if ((command->kind == CWI_CALL) != (command->lane == CWI_HOST)) {
        return "is on the wrong lane";
    }
    if (record && command->lane != CWI_HOST &&
        !((plan_allowed_devices(&w->plan, task) & record->devices) >> command->lane & 1)) {
        return "is on a device that was ruled out";
    }
    const char *mistake =
        command->kind == CWI_LAUNCH ? range_mistake(w, &command->launch, task) : NULL;
    for (size_t i = 0; !mistake && i < task->access_count; i++) {
        mistake = command->launch.args[i].buffer ? argument_mistake(w, command, i) : NULL;
    }
    return mistake;
}

static const char *mistake_of(world *w, const cwi_command *command)
{
    if (command->queue != CWI_NO_QUEUE) {
        if (command->lane == CWI_HOST || command->kind <= CWI_FREE) {
            return "cannot be on a queue";
        }
        if (command->queue < CWI_MAX_COMPUTE_QUEUES &&
            command->queue >= w->devices[command->lane].compute_queues) {
            return "is on a queue that the device lacks";
        }
    }
    if (command->kind <= CWI_FREE) {
        bool is_sound = command->buffer->bytes && command->buffer->memory == command->lane;
        return is_sound ? NULL : "is for an empty buffer, or for one of another lane";
    }
    if (is_pause(command)) {
        return command->lane == CWI_HOST ? NULL : "is on the wrong lane";
    }
    return command->kind >= CWI_LAUNCH ? task_mistake(w, command) : transfer_mistake(command);
}

void check_form(world *w, const cwi_command *command)
{
    const char *mistake = mistake_of(w, command);
    if (mistake) {
        violation(w, VIOLATION_PROTOCOL, "command %zu %s", w->found->commands, mistake);
    }
}

static cwi_phrase place_phrase(const cwi_place *place)
{
    return cwi_phrase_of("%u:%p+%zu%s", place->buffer->memory, (void *)place->buffer, place->offset,
                         place->buffer->image.rank ? " image" : "");
}

static cwi_phrase subject_phrase(const cwi_command *command)
{
    if (command->kind <= CWI_FREE) {
        return cwi_phrase_of("%p, %zu bytes", (void *)command->buffer, command->buffer->bytes);
    }
    if (is_pause(command)) {
        return cwi_phrase_of("a pause");
    }
    if (command->kind < CWI_LAUNCH) {
        const cwi_transfer *transfer = &command->transfer;
        const size_t *at = transfer->to.origin;
        return cwi_phrase_of("%zux%zux%zu at %zu,%zu,%zu, %s -> %s", transfer->extent[0],
                             transfer->extent[1], transfer->extent[2], at[0], at[1], at[2],
                             command->kind == CWI_FILL ? "" : place_phrase(&transfer->from).text,
                             place_phrase(&transfer->to).text);
    }
    plan_part part = part_of(command);
    cwi_phrase phrase = cwi_phrase_of(
        "task %zu, %zux%zux%zu at %zu,%zu,%zu", task_number_of(command), part.extent[0],
        part.extent[1], part.extent[2], part.offset[0], part.offset[1], part.offset[2]);
    for (size_t i = 0; i + 2 < command->launch.arg_count; i++) {
        const cwi_launch_arg *arg = &command->launch.args[i];
        phrase = cwi_phrase_of("%s, %p-%zu", phrase.text, (void *)arg->buffer, (size_t)arg->shift);
    }
    return phrase;
}

void narrate_command(const world *w, const char *event, const cwi_command *command)
{
    static const char *const kinds[] = {"allocate", "free",   "copy",    "fill",
                                        "combine",  "launch", "library", "call"};
    if (w->setup->narrates) {
        narrate(w, "    %s: %zu %s on %u.%u, waits %#x: %s", event, number_of_command(w, command),
                kinds[command->kind], command->lane, command->queue, command->after_mask,
                subject_phrase(command).text);
    }
}
