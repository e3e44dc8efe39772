/* Drives the OpenCL backend as the core would, on the first of its devices. */
#include "opencl/rig.h"

enum { LARGEST_UNSTAGED = 128 << 10 };

static void receive(void *receiver, cwi_command *commands, bool idle)
{
    (void)idle;
    rig *own = receiver;
    pthread_mutex_lock(&own->lock);
    for (const cwi_command *command = commands; command; command = command->next) {
        own->reported++;
        if (command->queue != CWI_NO_QUEUE) {
            own->out_of_order += command->sequence != ++own->last_reported[command->queue];
        }
    }
    pthread_cond_signal(&own->changed);
    pthread_mutex_unlock(&own->lock);
}

static void *kept(void *memory)
{
    if (!memory) {
        abort();
    }
    return memory;
}

rig *rig_open(bool zero_copy, const char *source, const char *options)
{
    const char *devices = getenv("CLWEAVE_TEST_DEVICES");
    cwi_error error = {0};
    rig *own = kept(calloc(1, sizeof *own));
    pthread_mutex_init(&own->lock, NULL);
    pthread_cond_init(&own->changed, NULL);
    own->backend = cwi_opencl_open(
        &(cwi_opencl_options){.devices = devices ? devices : "cpu/2:1", .zero_copy = zero_copy},
        &error);
    assert_string_equal(cwi_error_text(&error), "");
    own->backend->report = receive;
    own->backend->receiver = own;
    own->device = &own->backend->devices[0];
    if (source) {
        own->program = own->backend->functions->build(
            own->backend, &(cwi_source){.text = source, .options = options}, &error);
        assert_string_equal(cwi_error_text(&error), "");
    }
    return own;
}

void rig_close(rig *own)
{
    const cwi_backend_functions *functions = own->backend->functions;
    for (size_t i = 0; i < own->buffers.count; i++) {
        if (own->buffers.items[i]->memory == CWI_HOST) {
            functions->free_host(own->backend, own->buffers.items[i]);
        } else if (own->buffers.items[i]->handle) {
            rig_add(own, CWI_FREE, CWI_NO_QUEUE)->buffer = own->buffers.items[i];
        }
    }
    rig_run(own);
    for (size_t i = 0; i < own->kernels.count; i++) {
        functions->release_kernel(own->backend, own->kernels.items[i]);
    }
    if (own->program) {
        functions->release_program(own->backend, own->program);
    }
    functions->close(own->backend);
    for (size_t i = 0; i < own->buffers.count; i++) {
        free(own->buffers.items[i]);
    }
    for (size_t i = 0; i < own->commands.count; i++) {
        cwi_error_clear(&own->commands.items[i]->outcome);
        free(own->commands.items[i]);
    }
    free((void *)own->kernels.items);
    free((void *)own->buffers.items);
    free((void *)own->commands.items);
    free(own);
}

int rig_teardown(void **state)
{
    rig_close(*state);
    return 0;
}

cwi_kernel_facts *rig_kernel(rig *own, const char *name)
{
    cwi_error error = {0};
    cwi_kernel_facts *kernel =
        own->backend->functions->open_kernel(own->backend, own->program, name, &error);
    assert_string_equal(cwi_error_text(&error), "");
    if (!CWI_PUSH(own->kernels, kernel)) {
        abort();
    }
    return kernel;
}

static cwi_buffer *add_buffer(rig *own, unsigned memory, size_t bytes)
{
    cwi_buffer *buffer = kept(calloc(1, sizeof *buffer));
    buffer->memory = memory;
    buffer->bytes = bytes;
    if (!CWI_PUSH(own->buffers, buffer)) {
        abort();
    }
    return buffer;
}

static cwi_buffer *allocate(rig *own, cwi_buffer *buffer)
{
    rig_add(own, CWI_ALLOCATE, CWI_NO_QUEUE)->buffer = buffer;
    rig_run(own);
    return buffer;
}

cwi_buffer *rig_device_buffer(rig *own, size_t bytes)
{
    return allocate(own, add_buffer(own, 0, bytes));
}

cwi_buffer *rig_image(rig *own, cwi_image_form form)
{
    form.stored_channels =
        own->device->image_channels[form.type][form.as_integer][form.channels - 1];
    assert_true(form.stored_channels >= form.channels);
    size_t pixel = cw_type_bytes((cw_type)form.type) * form.stored_channels;
    cwi_buffer *buffer = add_buffer(own, 0, form.size[0] * form.size[1] * form.size[2] * pixel);
    buffer->image = form;
    return allocate(own, buffer);
}

cwi_buffer *rig_owned(rig *own, size_t bytes)
{
    cwi_buffer *buffer = add_buffer(own, CWI_HOST, bytes);
    assert_true(own->backend->functions->allocate_host(own->backend, buffer));
    assert_int_equal((uintptr_t)buffer->host % CWI_HOST_ALIGNMENT, 0);
    return buffer;
}

cwi_buffer *rig_borrowed(rig *own, void *host, size_t bytes)
{
    cwi_buffer *buffer = add_buffer(own, CWI_HOST, bytes);
    buffer->borrowed = true;
    buffer->host = host;
    return buffer;
}

cwi_command *rig_add(rig *own, cwi_command_kind kind, unsigned queue)
{
    cwi_command *command = kept(calloc(1, sizeof *command));
    command->kind = kind;
    command->queue = queue;
    command->sequence = queue == CWI_NO_QUEUE ? 0 : ++own->sequences[queue];
    if (!CWI_PUSH(own->commands, command)) {
        abort();
    }
    return command;
}

void rig_order(const cwi_command *before, cwi_command *after)
{
    if (before->queue != after->queue) {
        after->after_mask |= 1U << before->queue;
        after->after[before->queue] = CWI_MAX(after->after[before->queue], before->sequence);
    }
}

cwi_command *rig_copy(rig *own, const cwi_transfer *transfer)
{
    bool upload = transfer->from.buffer->memory == CWI_HOST;
    const cwi_buffer *host = upload ? transfer->from.buffer : transfer->to.buffer;
    const cwi_image_form *form = &(upload ? transfer->to.buffer : transfer->from.buffer)->image;
    size_t bytes =
        transfer->extent[0] * transfer->extent[1] * transfer->extent[2] * transfer->element_bytes;
    unsigned queue = upload ? CWI_UPLOAD_QUEUE : CWI_DOWNLOAD_QUEUE;
    if (host->memory != CWI_HOST) {
        queue = 0;
    } else if (form->channels != form->stored_channels ||
               (own->device->stages && host->borrowed && bytes > LARGEST_UNSTAGED)) {
        queue = CWI_NO_QUEUE;
    }
    cwi_command *command = rig_add(own, CWI_COPY, queue);
    command->transfer = *transfer;
    return command;
}

cwi_command *rig_copy_bytes(rig *own, cwi_buffer *to, cwi_buffer *from, size_t bytes)
{
    return rig_copy(own, &(cwi_transfer){.from = {from, 0, bytes, bytes, {0}},
                                         .to = {to, 0, bytes, bytes, {0}},
                                         .extent = {bytes, 1, 1},
                                         .element_bytes = 1});
}

cwi_command *rig_launch(rig *own, unsigned queue, const cwi_kernel_facts *kernel, size_t range,
                        const cwi_launch_arg *args)
{
    cwi_command *command = rig_add(own, CWI_LAUNCH, queue);
    command->launch = (cwi_launch){.args = args,
                                   .arg_count = kernel->parameter_count,
                                   .kernel = kernel->handle,
                                   .rank = 1,
                                   .range = {range, 1, 1},
                                   .extent = {range, 1, 1}};
    return command;
}

void rig_submit(rig *own)
{
    cwi_command *list = NULL;
    for (size_t i = own->commands.count; i > own->submitted; i--) {
        own->commands.items[i - 1]->next = list;
        list = own->commands.items[i - 1];
    }
    own->submitted = own->commands.count;
    own->backend->functions->submit(own->backend, 0, list);
}

void rig_wait(rig *own)
{
    rig_submit(own);
    pthread_mutex_lock(&own->lock);
    while (own->reported < own->submitted) {
        pthread_cond_wait(&own->changed, &own->lock);
    }
    size_t reported = own->reported;
    size_t out_of_order = own->out_of_order;
    pthread_mutex_unlock(&own->lock);
    assert_int_equal(reported, own->submitted);
    assert_int_equal(out_of_order, 0);
}

void rig_run(rig *own)
{
    size_t first = own->submitted;
    rig_wait(own);
    for (size_t i = first; i < own->submitted; i++) {
        assert_string_equal(cwi_error_text(&own->commands.items[i]->outcome), "");
    }
}

void rig_write(rig *own, cwi_buffer *buffer, const void *from)
{
    rig_copy_bytes(own, buffer, rig_borrowed(own, (void *)from, buffer->bytes), buffer->bytes);
    rig_run(own);
}

void rig_read(rig *own, cwi_buffer *buffer, void *to)
{
    rig_copy_bytes(own, rig_borrowed(own, to, buffer->bytes), buffer, buffer->bytes);
    rig_run(own);
}
