/* The runtime and the kernels that the shapes run on. */
#include "machine.h"

#include "backend/sim/sim.h"
#include "runtime/runtime.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MAX_PARAMETERS = 6 };

static const char source[] =
    "#define X (left + get_global_id(0))\n"
    "#define Y (top + get_global_id(1))\n"
    "kernel void eliminate(global uint *m, uint left, uint top, uint n)\n"
    "{ m[Y * n + X] += m[Y * n + left - 1] * m[(left - 1) * n + X]; }\n"
    "kernel void number(global uint *out, uint left, uint top, uint width)\n"
    "{ out[Y * width + X] = Y * width + X; }\n"
    "kernel void reverse(global const uint *in, global uint *out, uint left, uint top,\n"
    "                    uint width, uint last)\n"
    "{ out[Y * width + X] = in[last - (Y * width + X)]; }\n"
    "kernel void accumulate(global const uint *in, global uint *sum) { *sum += *in; }\n";

/* A letter for each parameter: r is a const pointer, w another pointer, and v a value. */
static const struct {
    const char *name;
    const char *parameters;
} signatures[KERNEL_COUNT] = {
    [ELIMINATE] = {"eliminate", "wvvv"},
    [NUMBER] = {"number", "wvvv"},
    [REVERSE] = {"reverse", "rwvvvv"},
    [ACCUMULATE] = {"accumulate", "rw"},
};

static cw_parameter parameter_for(char letter)
{
    return (cw_parameter){
        .name = "x",
        .type_name = letter == 'v' ? "uint" : "uint*",
        .kind = letter == 'v' ? CW_PARAMETER_VALUE : CW_PARAMETER_GLOBAL,
        .type = CW_U32,
        .read_only = letter == 'r',
        .width = 1,
        .bytes = sizeof(uint32_t),
    };
}

static cw_runtime *simulate(unsigned gpus)
{
    static cw_parameter parameters[KERNEL_COUNT][MAX_PARAMETERS];
    static cwi_sim_kernel kernels[KERNEL_COUNT];
    for (size_t kernel = 0; kernel < KERNEL_COUNT; kernel++) {
        size_t count = 0;
        for (const char *letter = signatures[kernel].parameters; *letter; letter++) {
            parameters[kernel][count++] = parameter_for(*letter);
        }
        kernels[kernel] = (cwi_sim_kernel){.name = signatures[kernel].name,
                                           .parameters = parameters[kernel],
                                           .parameter_count = count};
    }
    cwi_sim_device gpu = {.compute_units = 128, .compute_queues = 8};
    cwi_sim_machine described = {.devices = (cwi_sim_device[]){gpu, gpu},
                                 .device_count = gpus,
                                 .kernels = kernels,
                                 .kernel_count = KERNEL_COUNT};
    cwi_error error = {0};
    cwi_backend *backend = cwi_sim_open(&described, &error);
    if (!backend) {
        errx(EXIT_FAILURE, "%s", cwi_error_text(&error));
    }
    return cwi_runtime_create_on(backend, cw_runtime_params(.cache = ""));
}

machine machine_open(unsigned simulated_gpus)
{
    machine opened = {.computes = !simulated_gpus};
    opened.runtime =
        simulated_gpus ? simulate(simulated_gpus)
                       : cw_runtime_create(cw_runtime_params(.devices = "cpu", .no_zero_copy = true,
                                                             .no_fuse = true, .cache = ""));
    cw_program *program = cw_program_create(opened.runtime, cw_program_params(.source = source));
    for (size_t at = 0; at < KERNEL_COUNT; at++) {
        cw_kernel *kernel = cw_kernel_create(
            opened.runtime, cw_kernel_params(.program = program, .name = signatures[at].name));
        expect_status(cw_kernel_status(kernel), CW_OK, cw_kernel_error(kernel));
        opened.kernels[at] = kernel;
    }
    return opened;
}

cw_data *machine_array(const machine *on, cw_size size)
{
    return cw_data_create(on->runtime, cw_data_params(.type = CW_U32, .size = size));
}

cw_data *machine_scalar(const machine *on, uint32_t value)
{
    return cw_data_create(on->runtime,
                          cw_data_params(.type = CW_U32, .size = cw_size1(1), .initial = &value));
}

cw_data *machine_numbered(const machine *on, cw_size size)
{
    uint32_t *values = allocate(size.x * size.y, sizeof *values);
    for (size_t at = 0; at < size.x * size.y; at++) {
        values[at] = (uint32_t)at;
    }
    cw_data *data = cw_data_create(on->runtime,
                                   cw_data_params(.type = CW_U32, .size = size, .initial = values));
    free(values);
    return data;
}

void machine_accumulate(const machine *on, cw_graph *graph, cw_data *from, cw_data *counter)
{
    cw_graph_add_kernel(graph,
                        cw_task_params(.kernel = on->kernels[ACCUMULATE], .range = cw_size1(1),
                                       .args = CW_ARGS(cw_use(from), cw_use(counter))));
}

void machine_run(cw_graph *graph)
{
    if (cw_graph_run(graph) != CW_OK) {
        errx(EXIT_FAILURE, "%s", cw_graph_error(graph));
    }
}

uint32_t *machine_read(cw_data *data)
{
    cw_size size = cw_data_size(data);
    uint32_t *values = allocate(size.x * size.y, sizeof *values);
    if (cw_data_read(data, cw_box_all(), values) != CW_OK) {
        errx(EXIT_FAILURE, "%s", cw_data_error(data));
    }
    return values;
}

cw_view machine_map(cw_data *data, cw_box box, cw_mode mode)
{
    cw_view view;
    if (cw_data_map(data, box, mode, &view) != CW_OK) {
        errx(EXIT_FAILURE, "%s", cw_data_error(data));
    }
    return view;
}

void expect_status(cw_status found, cw_status wanted, const char *reason)
{
    if (found != wanted) {
        errx(EXIT_FAILURE, "'%s' instead of '%s'. %s", cw_status_text(found),
             cw_status_text(wanted), reason);
    }
}

void expect_launches(const machine *on, size_t wanted)
{
    uint64_t launches = 0;
    for (size_t at = 0; at < cw_runtime_device_count(on->runtime); at++) {
        cw_device_stats stats = {.struct_size = sizeof stats};
        cw_device_read_stats(cw_runtime_device(on->runtime, at), &stats);
        launches += stats.launches;
    }
    if (!on->computes && launches != wanted) {
        errx(EXIT_FAILURE, "%" PRIu64 " launches instead of %zu", launches, wanted);
    }
}

void expect_value(const machine *on, uint32_t found, size_t wanted)
{
    if (on->computes && found != (uint32_t)wanted) {
        errx(EXIT_FAILURE, "a value is %" PRIu32 " instead of %" PRIu32, found, (uint32_t)wanted);
    }
}

void expect_scalar(const machine *on, cw_data *scalar, size_t wanted)
{
    uint32_t *found = machine_read(scalar);
    expect_value(on, *found, wanted);
    free(found);
}
