/* Launches kernels. */
#include "backend/opencl/launches/internal.h"

#include "backend/opencl/transfers/memory.h"
#include "base/box.h"

enum { USUAL_ROW = 64 };

static cl_int pass(cwi_cl_device *device, cwi_cl_instance *instance, size_t position,
                   const cwi_launch_arg *arg)
{
    cl_int code = CL_SUCCESS;
    if (arg->kind == CW_ARG_DATA || arg->kind == CW_ARG_NULL) {
        cl_mem memory = NULL;
        bool is_absent = !arg->buffer && arg->size && arg->size[0] && arg->size[1] && arg->size[2];
        code = is_absent ? cwi_cl_placeholder(device, &memory)
                         : cwi_cl_memory_of(device, arg->buffer, &memory);
        return code ? code : cwi_cl_set_argument(instance, position, &memory, sizeof memory);
    }
    if (arg->kind == CW_ARG_SAMPLER) {
        cl_sampler sampler = NULL;
        code = cwi_cl_sampler(device, arg->value, &sampler);
        return code ? code : cwi_cl_set_argument(instance, position, &sampler, sizeof sampler);
    }
    return cwi_cl_set_argument(instance, position, arg->kind == CW_ARG_VALUE ? arg->value : NULL,
                               arg->bytes);
}

static cl_int pass_layout(cwi_cl_instance *instance, const cwi_launch_arg *arg, size_t *position)
{
    cwi_cl_layout_words values[CWI_CL_MOST_LAYOUT_PARAMETERS];
    size_t count = cwi_cl_encode_layout(arg, values);
    cl_int code = CL_SUCCESS;
    for (size_t i = 0; i < count && code == CL_SUCCESS; i++) {
        code = cwi_cl_set_argument(instance, (*position)++, &values[i], sizeof values[i]);
    }
    return code;
}

/* The shifts follow the kernel's own arguments, and the layouts those. */
static cw_status pass_arguments(cwi_cl_device *device, cwi_cl_instance *instance,
                                const cwi_launch *launch, bool shifted, cwi_error *error)
{
    const cw_parameter *parameters = ((cwi_cl_kernel *)launch->kernel)->facts.parameters;
    size_t next_shift = launch->arg_count;
    size_t next_layout = launch->arg_count;
    for (size_t i = 0; shifted && i < launch->arg_count; i++) {
        next_layout += cwi_cl_takes_shift(&parameters[i]);
    }
    for (size_t i = 0; i < launch->arg_count; i++) {
        const cwi_launch_arg *arg = &launch->args[i];
        cl_int code = pass(device, instance, i, arg);
        if (code == CL_SUCCESS && shifted && cwi_cl_takes_shift(&parameters[i])) {
            cl_long shift = arg->buffer ? arg->shift : 0;
            code = cwi_cl_set_argument(instance, next_shift++, &shift, sizeof shift);
        }
        if (code == CL_SUCCESS && arg->most_cells) {
            code = pass_layout(instance, arg, &next_layout);
        }
        if (code != CL_SUCCESS) {
            return cwi_cl_fail(error, code,
                               cwi_phrase_of("'%s' refused the argument '%s'", device->name.text,
                                             parameters[i].name)
                                   .text);
        }
    }
    return CW_OK;
}

static cw_status explain_refusal(const cwi_cl_device *device, const cwi_launch *launch, cl_int code,
                                 cwi_error *error)
{
    bool too_large =
        launch->local[0] && (code == CL_OUT_OF_RESOURCES || code == CL_INVALID_WORK_GROUP_SIZE);
    if (too_large) {
        return cwi_fail(error, CW_ERROR_DRIVER,
                        "'%s' refused the launch with %s; work-groups of %s may need more "
                        "registers or local memory than it has, so try smaller ones",
                        device->name.text, cwi_cl_code_phrase(code).text,
                        cwi_extent_phrase(launch->rank, launch->local).text);
    }
    return cwi_cl_fail(error, code,
                       cwi_phrase_of("'%s' refused the launch", device->name.text).text);
}

/* Leaves `local` as it is where there is no good size. */
static void choose_group(const cw_device *facts, const size_t extent[3], size_t local[3])
{
    size_t chosen[3];
    size_t items = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        size_t room = axis == 0 && extent[1] > 1 ? USUAL_ROW : facts->group_items / items;
        room = CWI_MIN(room, facts->max_work_items[axis]);
        size_t power = CWI_MIN(extent[axis] & -extent[axis], room);
        size_t size = CWI_MIN(extent[axis], 2 * power >= room ? power : room);
        while (size > 1 && extent[axis] % size != 0) {
            size--;
        }
        chosen[axis] = CWI_MAX(size, 1);
        items *= chosen[axis];
    }
    if (items >= facts->group_items / 2 || items == extent[0] * extent[1] * extent[2]) {
        memcpy(local, chosen, sizeof chosen);
    }
}

static cw_status enqueue_piece(const cwi_cl_launcher *launcher, const cwi_launch *launch,
                               cwi_cl_piece own, cwi_error *error)
{
    cwi_cl_enqueue *enqueue = launcher->enqueue;
    cwi_cl_device *device = enqueue->device;
    cwi_cl_variant_key key = cwi_cl_key_for(device, launch, &own, cwi_cl_is_shifted(launch));
    key.isolated = launcher->isolated && device->quirks.miscounts_launches;
    cwi_cl_instance *instance = cwi_cl_instance_of(device, launch->kernel, launcher->instances,
                                                   &key, launcher->building, error);
    cl_kernel kernel = instance ? cwi_cl_begin_arguments(device, instance) : NULL;
    if (!kernel || pass_arguments(device, instance, launch, key.shifted, error) != CW_OK) {
        return error->status;
    }
    size_t local[3] = {1, 1, 1};
    memcpy(local, launch->local, launch->rank * sizeof *local);
    if (!local[0] && device->quirks.chooses_slowly) {
        choose_group(device->facts, own.extent, local);
    }
    for (size_t axis = 0; axis < 3; axis++) {
        own.offset[axis] += launch->origin[axis] - key.origin[axis];
    }
    if (key.carrier_rank) {
        own.offset[2] = launch->range[key.carried_axis];
    }
    bool has_offset = own.offset[0] | own.offset[1] | own.offset[2];
    cl_int code = cwi_cl_enqueued(
        enqueue, clEnqueueNDRangeKernel(enqueue->queue, kernel, key.carrier_rank ? 3 : launch->rank,
                                        has_offset ? own.offset : NULL, own.extent,
                                        local[0] ? local : NULL, CWI_CL_EVENTS(enqueue)));
    return code == CL_SUCCESS ? CW_OK : explain_refusal(device, launch, code, error);
}

void cwi_cl_enqueue_kernel(const cwi_cl_launcher *launcher, const cwi_launch *launch,
                           cwi_error *error)
{
    cwi_cl_piece piece = cwi_cl_first_piece(launch);
    while (enqueue_piece(launcher, launch, piece, error) == CW_OK &&
           cwi_cl_next_piece(launch, &piece)) {
    }
}

void cwi_cl_enqueue_launch(cwi_cl_enqueue *enqueue, cwi_command *command)
{
    cwi_cl_kernel *kernel = command->launch.kernel;
    const cwi_cl_launcher launcher = {
        .enqueue = enqueue,
        .instances = &kernel->on[enqueue->device->facts->position].instances,
        .building = &command->building,
    };
    cwi_cl_enqueue_kernel(&launcher, &command->launch, &command->outcome);
}
