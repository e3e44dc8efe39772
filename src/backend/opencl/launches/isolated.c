/* Runs one launch outside the stream, on copies of host memory. */
#include "backend/opencl/devices/image.h"
#include "backend/opencl/launches/internal.h"
#include "backend/opencl/transfers/copy.h"
#include "backend/opencl/transfers/memory.h"

/* The device's copy of an argument's buffer. */
typedef struct device_copy {
    cwi_buffer *host; /* NULL if the argument has none, or shares an earlier one's */
    cwi_buffer buffer;
    char *pixels; /* for a padded image */
} device_copy;

static cwi_cl_copy copy_for(device_copy *own, bool upload)
{
    const cwi_image_form *form = &own->host->image;
    cwi_transfer transfer = {.extent = {own->host->bytes, 1, 1}, .element_bytes = 1};
    cwi_place host = {.buffer = own->host};
    if (form->rank) {
        memcpy(transfer.extent, form->size, sizeof transfer.extent);
        transfer.element_bytes = cw_type_bytes((cw_type)form->type) * form->channels;
        host.row_pitch = form->size[0] * transfer.element_bytes;
        host.slice_pitch = host.row_pitch * form->size[1];
    }
    cwi_place device = {.buffer = &own->buffer};
    transfer.from = upload ? host : device;
    transfer.to = upload ? device : host;
    return cwi_cl_copy_of(&transfer);
}

static cl_int move(cwi_cl_enqueue *enqueue, device_copy *own, bool upload)
{
    cwi_cl_copy copy = copy_for(own, upload);
    cl_int code = own->pixels ? cwi_cl_enqueue_copy_through(enqueue, &copy, own->pixels)
                              : cwi_cl_enqueue_copy(enqueue, &copy);
    if (!cwi_cl_finish(enqueue)) {
        return CL_DEVICE_NOT_AVAILABLE;
    }
    if (code == CL_SUCCESS && own->pixels) {
        cwi_cl_unpack_copy(&copy, own->pixels);
    }
    return code;
}

static cl_int open_copy(cwi_cl_enqueue *enqueue, device_copy *own, cwi_buffer *host)
{
    const cwi_image_form *form = &host->image;
    own->host = host;
    own->buffer.memory = enqueue->device->facts->position;
    own->buffer.bytes = host->bytes;
    own->buffer.image = *form;
    if (cwi_cl_is_padded(form)) {
        own->pixels =
            cwi_alloc(form->size[0] * form->size[1] * form->size[2], cwi_cl_pixel_bytes(form));
        if (!own->pixels) {
            return CL_OUT_OF_HOST_MEMORY;
        }
    }
    cl_int code = cwi_cl_create_memory(enqueue->device, &own->buffer);
    return code == CL_SUCCESS ? move(enqueue, own, true) : code;
}

/* Points `args` at copies of their buffers. */
static cl_int open_copies(cwi_cl_enqueue *enqueue, cwi_launch_arg *args, device_copy *copies,
                          size_t count)
{
    cl_int code = cwi_cl_side_queue(enqueue->device, &enqueue->queue);
    for (size_t i = 0; i < count && code == CL_SUCCESS; i++) {
        if (args[i].kind != CW_ARG_DATA || !args[i].buffer) {
            continue;
        }
        size_t first = 0;
        while (first < i && copies[first].host != args[i].buffer) {
            first++;
        }
        if (first == i) {
            code = open_copy(enqueue, &copies[i], args[i].buffer);
        }
        args[i].buffer = &copies[first].buffer;
    }
    return code;
}

static void run(cwi_cl_device *device, const cwi_launch *launch, cwi_launch_arg *args,
                device_copy *copies, cwi_error *error)
{
    cwi_cl_enqueue enqueue = {.device = device, .wants_events = true};
    cl_int code = open_copies(&enqueue, args, copies, launch->arg_count);
    bool launched = code == CL_SUCCESS;
    if (launched) {
        cwi_launch on_device = *launch;
        on_device.args = args;
        cwi_cl_instance *instances = NULL;
        cwi_interval building = {0};
        cwi_cl_enqueue_kernel(&(cwi_cl_launcher){&enqueue, &instances, &building, true}, &on_device,
                              error);
        cwi_cl_finish(&enqueue);
        cwi_cl_release_instances(instances);
    }
    for (size_t i = 0; i < launch->arg_count; i++) {
        if (copies[i].host && code == CL_SUCCESS && error->status == CW_OK &&
            !atomic_load(&device->lost)) {
            code = move(&enqueue, &copies[i], false);
        }
        cwi_cl_release_memory(device, &copies[i].buffer);
        free(copies[i].pixels);
    }
    if (atomic_load(&device->lost)) {
        cwi_cl_fail_lost(device, error, launched ? CW_ERROR_DEVICE_FAULT : CW_ERROR_DEVICE_LOST);
    } else if (code != CL_SUCCESS) {
        cwi_cl_fail(error, code,
                    cwi_phrase_of("'%s' refused the check's copies", device->name.text).text);
    }
}

cw_status cwi_cl_launch_isolated(cwi_backend *backend, unsigned position, const cwi_launch *launch,
                                 cwi_error *error)
{
    cwi_cl_device *device = &cwi_cl_backend_of(backend)->devices[position];
    cwi_launch_arg *args = cwi_duplicate(launch->args, launch->arg_count * sizeof *args);
    device_copy *copies = cwi_alloc(launch->arg_count, sizeof *copies);
    if (args && copies) {
        cwi_cl_enter(&device->quirks);
        run(device, launch, args, copies, error);
        cwi_cl_leave(&device->quirks);
    } else {
        cwi_fail_memory(error);
    }
    free(copies);
    free(args);
    return error->status;
}
