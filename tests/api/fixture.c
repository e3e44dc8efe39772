/* Runtimes on real devices with the kernels of kernels.cl, and tasks that tests often need. */
#include "api/fixture.h"

#include "base/error.h"

#include <clweave/opencl.h>

enum { PATIENCE_MILLISECONDS = 60000 };

static fixture lasting[2];

fixture open_fixture(const cw_runtime_params *params)
{
    cw_runtime_params chosen = params ? *params : *cw_runtime_params(.devices = NULL);
    chosen.devices = chosen.devices ? chosen.devices : test_devices("cpu/2");
    fixture f = {.runtime = cw_runtime_create(&chosen)};
    f.program = cw_program_create(f.runtime, cw_program_params(.file = "tests/api/kernels.cl"));
    f.advance = kernel_named(&f, "advance");
    return f;
}

fixture open_cpu_fixture(unsigned pieces)
{
    cwi_phrase list = cwi_phrase_of("cpu/%u", pieces);
    cw_runtime *runtime = cw_runtime_create(cw_runtime_params(.devices = list.text));
    cw_status status = cw_runtime_status(runtime);
    cw_runtime_destroy(runtime);
    if (status == CW_ERROR_NO_DEVICE && test_devices(NULL)) {
        skip();
    }
    return open_fixture(cw_runtime_params(.devices = list.text));
}

bool has_extension(const fixture *f, const char *name)
{
    bool all = true;
    for (size_t i = 0; i < cw_runtime_device_count(f->runtime); i++) {
        static char extensions[1 << 16];
        assert_int_equal(clGetDeviceInfo(cw_device_opencl_id(cw_runtime_device(f->runtime, i)),
                                         CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL),
                         CL_SUCCESS);
        all = all && strstr(extensions, name);
    }
    return all;
}

void require_pocl(const fixture *f)
{
    if (!strstr(cw_device_describe(cw_runtime_device(f->runtime, 0))->platform, "Portable")) {
        cw_runtime_destroy(f->runtime);
        skip();
    }
}

static void close_lasting(void)
{
    for (size_t i = 0; i < 2; i++) {
        cw_runtime_destroy(lasting[i].runtime);
        lasting[i].runtime = NULL;
    }
}

static const fixture *lasting_fixture(bool zero_copy)
{
    if (!lasting[zero_copy].runtime) {
        lasting[zero_copy] = open_fixture(cw_runtime_params(.no_zero_copy = !zero_copy));
        after_all_tests = close_lasting;
    }
    return &lasting[zero_copy];
}

const fixture *apart(void)
{
    return lasting_fixture(false);
}

const fixture *in_place(void)
{
    return lasting_fixture(true);
}

cw_kernel *kernel_named(const fixture *f, const char *name)
{
    cw_kernel *kernel =
        cw_kernel_create(f->runtime, cw_kernel_params(.program = f->program, .name = name));
    assert_outcome(cw_kernel_status(kernel), CW_OK, cw_kernel_error(kernel), "");
    return kernel;
}

cw_data *new_words(const fixture *f, const char *name, cw_size size)
{
    return cw_data_create(f->runtime, cw_data_params(.name = name, .type = CW_U32, .size = size));
}

cw_data *new_ramp(const fixture *f, const char *name, cw_size size)
{
    cw_data *data = new_words(f, name, size);
    cw_view view;
    assert_ok(cw_data_map(data, cw_box_all(), CW_WRITE, &view));
    for (size_t i = 0; i < size.x * size.y * size.z; i++) {
        ((uint32_t *)view.pointer)[i] = (uint32_t)i;
    }
    cw_data_unmap(&view);
    return data;
}

cw_task add_advance(const fixture *f, cw_graph *graph, cw_data *in, cw_data *out,
                    cw_devices devices)
{
    return cw_graph_add_kernel(
        graph, cw_task_params(.kernel = f->advance, .range = cw_data_size(out), .devices = devices,
                              .args = CW_ARGS(cw_read(in, cw_same()), cw_write(out, cw_same()))));
}

uint32_t advanced(uint32_t value, size_t steps)
{
    for (; steps > 0; steps--) {
        value = 3 * value + 1;
    }
    return value;
}

void assert_advanced(cw_data *data, size_t steps)
{
    cw_view view;
    assert_outcome(cw_data_map(data, cw_box_all(), CW_READ, &view), CW_OK, cw_data_error(data), "");
    uint32_t offset = advanced(0, steps);
    uint32_t scale = advanced(1, steps) - offset;
    for (size_t i = 0; i < view.box.extent[0]; i++) {
        assert_int_equal(((uint32_t *)view.pointer)[i], scale * (uint32_t)i + offset);
    }
    cw_data_unmap(&view);
}

int wait_at_gate(cw_call *call, void *user)
{
    gate *g = user;
    g->entered++;
    for (int waited = 0; !g->is_open; waited++) {
        if (cw_call_cancelled(call)) {
            g->saw_cancellation = true;
            return 0;
        }
        if (waited == PATIENCE_MILLISECONDS) {
            return cw_call_fail(call, "the gate never opened");
        }
        uv_sleep(1);
    }
    return 0;
}

cw_task add_gate(cw_graph *graph, gate *g, cw_data *data)
{
    return cw_graph_add_host(graph,
                             cw_task_params(.function = wait_at_gate, .user = g, .name = "gate",
                                            .args = CW_ARGS(cw_update(data, cw_whole()))));
}

void await_count(const atomic_uint *counter, unsigned count)
{
    for (int waited = 0; *counter < count && waited < PATIENCE_MILLISECONDS; waited++) {
        uv_sleep(1);
    }
    assert_int_equal(*counter, count);
}

void count_ending(cw_run *run, cw_status status, void *user)
{
    tally *endings = user;
    endings->by_status[cw_run_poll(run) == status ? status : CW_PENDING]++;
    endings->calls++;
}
