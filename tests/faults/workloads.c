/* Small programs on the public API that between them make every kind of driver call. */
#include "faults/workloads.h"

#include "support/test.h"

#include <clweave/opencl.h>

enum { WIDTH = 256, HEIGHT = 192, CELLS = WIDTH * HEIGHT, STEPS = 3, PIXELS = 16 };

static const char source[] =
    "typedef uint cell;\n"
    "kernel void blur(global const cell *in, global cell *out) {\n"
    "    int x = get_global_id(0), y = get_global_id(1), w = get_global_size(0);\n"
    "    out[x + w * y] = in[x + w * max(y - 1, 0)] * 3 + in[x + w * y] + get_group_id(1); }\n"
    "kernel void look(read_only image2d_t in, sampler_t s, global cell *out) {\n"
    "    int x = get_global_id(0); uint4 p = read_imageui(in, s, (int2)(x, 0));\n"
    "    out[x] = p.x + p.y + p.z + p.w; }\n";

static bool succeeded(cw_status status, const char *message, cwi_error *error)
{
    if (status != CW_OK) {
        cwi_fail(error, status, "%s", message);
    }
    return status == CW_OK;
}

static bool run_and_read(cw_graph *graph, cw_data *data, void *to, cwi_error *error)
{
    cw_status status = cw_graph_run(graph);
    if (!succeeded(status, cw_graph_error(graph), error)) {
        return false;
    }
    status = cw_data_read(data, cw_box_all(), to);
    return succeeded(status, cw_data_error(data), error);
}

static cw_data *grid(cw_runtime *runtime, uint32_t *host)
{
    for (uint32_t i = 0; host && i < CELLS; i++) {
        host[i] = i;
    }
    return cw_data_create(
        runtime, cw_data_params(.type = CW_U32, .size = cw_size2(WIDTH, HEIGHT), .host = host));
}

/* Copies a box to one of the same extent. */
static int copy_box(cw_call *call, void *user)
{
    (void)user;
    cw_buffer_view from = cw_call_buffer(call, 0);
    cw_buffer_view to = cw_call_buffer(call, 1);
    const size_t cell = sizeof(uint32_t);
    cl_int code = clEnqueueCopyBufferRect(
        cw_call_queue(call), from.memory, to.memory, (size_t[]){from.offset * cell, 0, 0},
        (size_t[]){to.offset * cell, 0, 0},
        (size_t[]){from.box.extent[0] * cell, from.box.extent[1], 1}, WIDTH * cell, 0, WIDTH * cell,
        0, 0, NULL, NULL);
    return code == CL_SUCCESS ? 0 : cw_call_fail(call, "the copy was refused");
}

static void add_library_copy(cw_graph *graph, cw_device *device, cw_data *from, cw_data *to,
                             cw_box box)
{
    cw_graph_add_library(graph, cw_task_params(.function = copy_box, .devices = CW_DEVICES(device),
                                               .args = CW_ARGS(cw_read(from, cw_in(box)),
                                                               cw_write(to, cw_in(box)))));
}

void move_data(cw_runtime *runtime, cwi_error *error)
{
    static _Alignas(128) uint32_t in[CELLS];
    static _Alignas(128) uint32_t out[CELLS];
    static uint32_t seen[CELLS];
    cw_device *first = cw_runtime_device(runtime, 0);
    cw_device *last = cw_runtime_device(runtime, cw_runtime_device_count(runtime) - 1);
    cw_data *input = grid(runtime, in);
    cw_data *output = grid(runtime, out);
    cw_data *middle = grid(runtime, NULL);
    cw_data *result = grid(runtime, NULL);
    const cw_box all = cw_box2(0, 0, WIDTH, HEIGHT);
    const cw_box patch = cw_box2(3, 5, 7, 11);
    cw_graph *graph = cw_graph_create(runtime);
    add_library_copy(graph, first, input, middle, all);
    cw_graph_add_fill(graph,
                      cw_task_params(.args = CW_ARGS(cw_write(middle, cw_in(patch)), cw_u32(77))));
    add_library_copy(graph, last, middle, result, all);
    add_library_copy(graph, first, result, output, patch);
    if (run_and_read(graph, result, seen, error)) {
        for (uint32_t i = 0; i < CELLS; i++) {
            bool inside = i % WIDTH - 3 < 7 && i / WIDTH - 5 < 11;
            assert_int_equal(seen[i], inside ? 77 : i);
            assert_int_equal(out[i], inside ? 77 : i);
        }
    }
}

static void assert_blurred(const uint32_t *seen, const uint8_t *pixels)
{
    static uint32_t model[CELLS];
    for (uint32_t i = 0; i < CELLS; i++) {
        model[i] = i;
    }
    for (size_t x = 0; x < PIXELS; x++) {
        model[x] = 1U + pixels[3 * x] + pixels[3 * x + 1] + pixels[3 * x + 2];
    }
    for (size_t step = 0; step < STEPS; step++) {
        for (uint32_t i = CELLS; i-- > 0;) {
            model[i] += model[i < WIDTH ? i : i - WIDTH] * 3 + i / WIDTH / 4;
        }
    }
    assert_true(memcmp(seen, model, sizeof model) == 0);
}

void run_kernels(cw_runtime *runtime, cwi_error *error)
{
    static _Alignas(128) uint32_t in[CELLS];
    static uint32_t seen[CELLS];
    static uint8_t pixels[3 * PIXELS];
    for (size_t i = 0; i < sizeof pixels; i++) {
        pixels[i] = (uint8_t)(i * 5);
    }
    cw_program *program = cw_program_create(runtime, cw_program_params(.source = source));
    cw_kernel *blur =
        cw_kernel_create(runtime, cw_kernel_params(.program = program, .name = "blur"));
    cw_kernel *look =
        cw_kernel_create(runtime, cw_kernel_params(.program = program, .name = "look"));
    cw_data *image =
        cw_data_create(runtime, cw_data_params(.type = CW_U8, .channels = 3,
                                               .size = cw_size2(PIXELS, 1), .host = pixels));
    cw_data *grids[2] = {grid(runtime, in), grid(runtime, NULL)};
    cw_graph *graph = cw_graph_create(runtime);
    cw_graph_add_kernel(
        graph,
        cw_task_params(.kernel = look, .range = cw_size1(PIXELS), .local = cw_size1(PIXELS),
                       .args = CW_ARGS(cw_as_integer(cw_use(image)),
                                       cw_sampler(CW_FILTER_NEAREST, CW_EDGE_CLAMP, false),
                                       cw_write(grids[0], cw_in(cw_box2(0, 0, PIXELS, 1))))));
    for (size_t step = 0; step < STEPS; step++) {
        cw_graph_add_kernel(
            graph, cw_task_params(.kernel = blur, .range = cw_size2(WIDTH, HEIGHT),
                                  .local = cw_size2(16, 4), .split = 2,
                                  .args = CW_ARGS(cw_read(grids[step % 2], cw_halo(1)),
                                                  cw_write(grids[1 - step % 2], cw_same()))));
    }
    if (run_and_read(graph, grids[STEPS % 2], seen, error)) {
        assert_blurred(seen, pixels);
    }
}
