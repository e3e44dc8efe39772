/* Finds the devices that can run a task, or why none can. */
#include "graph/draft.h"

/* Why a device cannot run the task. */
typedef struct obstacle {
    size_t position;
    cwi_phrase reason;
} obstacle;

bool cwi_device_choice(const cw_device *devices, unsigned count, cw_devices choice,
                       cwi_device_set *set)
{
    *set = choice.items || choice.count ? 0 : cwi_first_devices(count);
    for (size_t i = 0; i < choice.count; i++) {
        const cw_device *device = choice.items ? choice.items[i] : NULL;
        if (!device || device->position >= count || device != &devices[device->position]) {
            return false;
        }
        *set |= cwi_device_bit(device->position);
    }
    return true;
}

static bool takes_groups(const cwi_draft *draft, const cw_device *device, cwi_phrase *reason)
{
    const cwi_task *task = draft->task;
    const cwi_kernel_facts *facts = task->kernel->facts;
    const size_t local[3] = {task->local[0], task->local[1], task->local[2]};
    size_t limit = facts->max_work_group[device->position];
    bool fits = local[0] * local[1] * local[2] <= limit;
    for (size_t axis = 0; axis < 3; axis++) {
        fits &= local[axis] <= device->max_work_items[axis];
    }
    if (!fits) {
        *reason = cwi_phrase_of("the work-group size %s exceeds the limit of %zu work-items (%s by "
                                "axis); choose a smaller one",
                                cwi_extent_phrase(task->rank, local).text, limit,
                                cwi_extent_phrase(task->rank, device->max_work_items).text);
        return false;
    }
    size_t local_bytes = draft->local_bytes + facts->own_local_bytes[device->position];
    if (local_bytes > device->info.local_memory_bytes) {
        *reason = cwi_phrase_of("it needs %s of local memory, and there are %s",
                                cwi_bytes_phrase(local_bytes).text,
                                cwi_bytes_phrase(device->info.local_memory_bytes).text);
        return false;
    }
    return true;
}

static bool takes_image(const cw_device *device, const cw_data *data, const cwi_slot *slot,
                        cwi_phrase *reason)
{
    if (!device->image_channels[data->type][slot->as_integer][data->channels - 1]) {
        *reason = cwi_phrase_of("there is no image format for %zu channels of %s; use a pointer",
                                data->channels, cw_type_name(data->type));
        return false;
    }
    const size_t *most = slot->image_rank == 2 ? device->max_image2d : device->max_image3d;
    const size_t limit[3] = {most[0], most[1], slot->image_rank == 2 ? 1 : most[2]};
    for (size_t axis = 0; axis < 3; axis++) {
        if (data->whole.extent[axis] > limit[axis]) {
            *reason = cwi_phrase_of("an image of %s exceeds the limit of %s; use a pointer",
                                    cwi_extent_phrase(slot->image_rank, data->whole.extent).text,
                                    cwi_extent_phrase(slot->image_rank, limit).text);
            return false;
        }
    }
    return true;
}

static bool can_run(const cwi_draft *draft, const cw_device *device, obstacle *found)
{
    const cwi_task *task = draft->task;
    const cwi_kernel_facts *facts = task->kernel->facts;
    if (!(facts->devices & cwi_device_bit(device->position))) {
        *found = (obstacle){CWI_NO_POSITION, cwi_phrase_of("the kernel did not build")};
        return false;
    }
    if (!takes_groups(draft, device, &found->reason)) {
        found->position = CWI_NO_POSITION;
        return false;
    }
    const cwi_access *accesses = cwi_task_accesses(draft->body, task);
    for (size_t i = 0; i < task->access_count; i++) {
        const cw_data *data = cwi_access_data(draft->body, &accesses[i]);
        const cwi_slot *slot = cwi_access_slot(draft->body, &accesses[i]);
        if (facts->parameters[accesses[i].position].kind == CW_PARAMETER_CONSTANT &&
            data->bytes > device->max_constant_bytes) {
            found->reason =
                cwi_phrase_of("%s exceed the %s of constant memory; make it global const",
                              cwi_bytes_phrase(data->bytes).text,
                              cwi_bytes_phrase(device->max_constant_bytes).text);
        } else if (!slot->image_rank || takes_image(device, data, slot, &found->reason)) {
            continue;
        }
        found->position = accesses[i].position;
        return false;
    }
    return true;
}

static bool restrict_devices(cwi_draft *draft, const cw_task_params *params)
{
    static const char *const kinds[] = {"", "a GPU", "a CPU", "of another kind than GPU and CPU"};
    const cw_graph *graph = draft->graph;
    cwi_device_set *chosen = &draft->task->devices;
    if (!cwi_device_choice(graph->devices, graph->device_count, params->devices, chosen) ||
        !*chosen) {
        return cwi_reject(draft,
                          "its list of devices is empty, or has one that is not among the "
                          "%u of this runtime",
                          graph->device_count);
    }
    if (params->device_kind == CW_DEVICE_ANY) {
        return true;
    }
    if ((unsigned)params->device_kind > CW_DEVICE_OTHER) {
        return cwi_reject(draft, "its device_kind is not a cw_device_kind");
    }
    for (unsigned device = 0; device < graph->device_count; device++) {
        if (graph->devices[device].info.kind != params->device_kind) {
            *chosen &= ~cwi_device_bit(device);
        }
    }
    return *chosen || cwi_reject(draft,
                                 "none of the chosen devices is %s; drop the restriction, or "
                                 "choose other devices",
                                 kinds[params->device_kind]);
}

bool cwi_draft_devices(cwi_draft *draft, const cw_task_params *params)
{
    cwi_task *task = draft->task;
    if (!restrict_devices(draft, params)) {
        return false;
    }
    if (!task->kernel) {
        return true;
    }
    for (cwi_device_set set = task->devices; set; set &= set - 1) {
        const cw_device *device = &draft->graph->devices[cwi_lowest_device(set)];
        obstacle found;
        if (can_run(draft, device, &found)) {
            continue;
        }
        task->devices &= ~cwi_device_bit(device->position);
        if (!task->devices) {
            draft->position = found.position;
            return cwi_reject(draft, "no device can run it. On %s, %s", device->info.name,
                              found.reason.text);
        }
    }
    return true;
}
