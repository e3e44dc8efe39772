/* A described machine with a few small kernels, for tests of how the scheduler behaves on it. */
#include "sim/rig.h"

#include "base/alloc.h"
#include "runtime/runtime.h"

#define PARAMETER(its_name, its_kind, is_const)                                                    \
    {                                                                                              \
        .name = (its_name), .type_name = "uint", .kind = (its_kind), .type = CW_U32,               \
        .read_only = (is_const), .width = 1, .bytes = 4                                            \
    }

static const cw_parameter counting[] = {PARAMETER("out", CW_PARAMETER_GLOBAL, false),
                                        PARAMETER("value", CW_PARAMETER_VALUE, false)};
static const cw_parameter adding[] = {PARAMETER("other", CW_PARAMETER_GLOBAL, true),
                                      PARAMETER("in", CW_PARAMETER_GLOBAL, true),
                                      PARAMETER("out", CW_PARAMETER_GLOBAL, false)};

static uint32_t *at(rig_memory memory, size_t position, size_t index)
{
    return memory.element(memory.context, position, index);
}

void rig_work_item(rig_kernel kernel, const size_t range[2], const cwi_launch_arg *args, size_t i,
                   rig_memory memory)
{
    size_t width = range[0];
    if (kernel == RIG_COUNT) {
        *at(memory, 0, i) = (uint32_t)i + *(const uint32_t *)args[1].value;
    } else if (kernel == RIG_STEP) {
        *at(memory, 1, i) = rig_step(*at(memory, 0, i));
    } else if (kernel == RIG_ADD) {
        *at(memory, 2, i) = *at(memory, 0, i) + *at(memory, 1, i);
    } else {
        uint32_t above = i >= width ? *at(memory, 0, i - width) : 0;
        uint32_t below = i / width + 1 < range[1] ? *at(memory, 0, i + width) : 0;
        *at(memory, 1, i) = above + *at(memory, 0, i) + below;
    }
}

static uint32_t *element(void *launch, size_t position, size_t index)
{
    return cwi_sim_element(&((const cwi_launch *)launch)->args[position], index);
}

static void body(const cwi_command *command, void *user)
{
    const rig *r = user;
    const cwi_launch *launch = &command->launch;
    rig_kernel kernel = (rig_kernel)((const cwi_sim_kernel *)launch->kernel - r->described);
    for (size_t y = launch->offset[1]; y < launch->offset[1] + launch->extent[1]; y++) {
        for (size_t x = launch->offset[0]; x < launch->offset[0] + launch->extent[0]; x++) {
            rig_work_item(kernel, launch->range, launch->args,
                          y * launch->range[0] + x + launch->origin[0],
                          (rig_memory){element, (void *)launch});
        }
    }
}

static bool strikes(const rig *r, const cwi_command *command, cwi_command_kind kind, size_t *count)
{
    return command->kind == kind && command->lane == r->victim && *count && --*count == 0;
}

static void submitted(void *user, const cwi_command *command)
{
    rig *r = user;
    r->launches_under_way += command->kind == CWI_LAUNCH;
    r->most_under_way = CWI_MAX(r->most_under_way, r->launches_under_way);
}

static void admitted(void *user, cwi_command *command)
{
    rig *r = user;
    if (strikes(r, command, CWI_LAUNCH, &r->failure_in)) {
        cwi_fail(&command->outcome, CW_ERROR_DRIVER, "the rig refused it");
    }
    if (strikes(r, command, CWI_ALLOCATE, &r->refusal_in)) {
        command->outcome.status = CW_ERROR_NO_MEMORY;
    }
}

static double started(void *user, const cwi_command *command, double seconds)
{
    rig *r = user;
    /* A launch that has been cancelled would not report the loss. */
    if (command->outcome.status == CW_OK && strikes(r, command, CWI_LAUNCH, &r->loss_in)) {
        cwi_sim_lose_device(r->backend, r->victim);
    }
    return strikes(r, command, CWI_LAUNCH, &r->spike_in) ? 500 * seconds : seconds;
}

static bool finishing(void *user, const cwi_command *command)
{
    rig *r = user;
    if (command->kind == CWI_FREE && command->lane != CWI_HOST && command->buffer->handle) {
        r->held_bytes[command->lane] -= command->buffer->bytes;
    } else if (command->kind == CWI_FREE && command->lane == CWI_HOST) {
        r->host_bytes -= command->buffer->bytes;
    }
    return true;
}

static void reported(void *user, const cwi_command *command)
{
    rig *r = user;
    unsigned lane = command->lane;
    r->refusals += command->outcome.status == CW_ERROR_NO_MEMORY;
    r->launches_under_way -= command->kind == CWI_LAUNCH;
    r->copies += command->kind == CWI_COPY;
    if (lane == CWI_HOST && command->kind == CWI_ALLOCATE) {
        r->host_bytes += command->buffer->bytes;
        r->peak_host_bytes = CWI_MAX(r->peak_host_bytes, r->host_bytes);
    }
    if (lane == CWI_HOST || command->outcome.status != CW_OK) {
        return;
    }
    if (command->kind == CWI_ALLOCATE) {
        r->held_bytes[lane] += command->buffer->bytes;
        r->peak_bytes[lane] = CWI_MAX(r->peak_bytes[lane], r->held_bytes[lane]);
    } else if (command->kind == CWI_LAUNCH) {
        r->items[lane] += command->launch.extent[0] * command->launch.extent[1];
    }
}

static void try_lock(void *user)
{
    rig *r = user;
    r->logs_unlocked = uv_mutex_trylock(&r->runtime->lock) == 0;
    if (r->logs_unlocked) {
        uv_mutex_unlock(&r->runtime->lock);
    }
}

static void count_warning(const char *message, void *user)
{
    rig *r = user;
    r->warnings += message[0] != 0;
    uv_thread_t other;
    assert_int_equal(uv_thread_create(&other, try_lock, r), 0);
    uv_thread_join(&other);
}

void rig_open(rig *r)
{
    const cwi_sim_kernel kernels[RIG_KERNELS] = {
        [RIG_COUNT] = {"count", counting, 2, .seconds = r->count_seconds, .body = body},
        [RIG_STEP] = {"step", adding + 1, 2, .body = body},
        [RIG_ADD] = {"add", adding, 3, .body = body},
        [RIG_BLUR] = {"blur", adding + 1, 2, .body = body},
    };
    for (size_t i = 0; i < RIG_KERNELS; i++) {
        r->described[i] = kernels[i];
        r->described[i].seconds_per_item = r->seconds_per_item;
        r->described[i].unbuilt = r->unbuilt;
        r->described[i].packable = r->packable;
    }
    cwi_sim_machine machine = {
        .devices = r->devices,
        .device_count = r->device_count,
        .kernels = r->described,
        .kernel_count = RIG_KERNELS,
        .executes = !r->only_times,
        .hooks = {.submitted = submitted,
                  .admitted = admitted,
                  .started = started,
                  .finishing = finishing,
                  .reported = reported},
        .user = r,
    };
    cwi_error error = {0};
    r->backend = cwi_sim_open(&machine, &error);
    assert_non_null(r->backend);
    if (r->prepare) {
        r->prepare(r);
    }
    r->runtime = cwi_runtime_create_on(
        r->backend,
        cw_runtime_params(.cache = r->cache ? r->cache : "", .policy = r->policy,
                          .eager_fuse = r->eager_fuse, .log = count_warning, .user = r));
    for (size_t i = 0; i < RIG_KERNELS; i++) {
        r->kernels[i] =
            cw_kernel_create(r->runtime, cw_kernel_params(.source = "", .name = kernels[i].name));
        assert_outcome(cw_kernel_status(r->kernels[i]), CW_OK, cw_kernel_error(r->kernels[i]), "");
    }
}

void rig_close(rig *r)
{
    assert_ok(cw_runtime_destroy(r->runtime));
    assert_true(r->warnings == 0 || r->logs_unlocked);
    for (unsigned device = 0; device < r->device_count; device++) {
        assert_int_equal(r->held_bytes[device], 0);
    }
}

cw_data *rig_data(const rig *r, const char *name, cw_size size)
{
    return cw_data_create(r->runtime, cw_data_params(.name = name, .type = CW_U32, .size = size));
}

cw_data *rig_ramp(const rig *r, const char *name, cw_size size)
{
    cw_data *data = rig_data(r, name, size);
    cw_view view;
    assert_ok(cw_data_map(data, cw_box_all(), CW_WRITE, &view));
    for (size_t i = 0; !r->only_times && i < size.x * size.y; i++) {
        ((uint32_t *)view.pointer)[i] = (uint32_t)i;
    }
    cw_data_unmap(&view);
    return data;
}

void rig_add_step(const rig *r, cw_graph *graph, cw_data *in, cw_data *out, int device)
{
    cw_devices choice = CW_DEVICES(cw_runtime_device(r->runtime, (size_t)device));
    cw_graph_add_kernel(
        graph, cw_task_params(.kernel = r->kernels[RIG_STEP], .range = cw_data_size(out),
                              .devices = device == RIG_ANYWHERE ? (cw_devices){0} : choice,
                              .split = CW_SPLIT_OFF,
                              .args = CW_ARGS(cw_read(in, cw_same()), cw_write(out, cw_same()))));
}

void assert_line(cw_data *data, uint32_t scale, uint32_t offset)
{
    cw_view view;
    assert_outcome(cw_data_map(data, cw_box_all(), CW_READ, &view), CW_OK, cw_data_error(data), "");
    for (size_t i = 0; i < view.box.extent[0] * view.box.extent[1]; i++) {
        assert_int_equal(((uint32_t *)view.pointer)[i], scale * (uint32_t)i + offset);
    }
    cw_data_unmap(&view);
}
