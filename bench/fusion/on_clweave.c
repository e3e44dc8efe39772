/* A workload on clweave: one graph with bare arguments, which each run submits again. */
#include "workload.h"

#include <err.h>
#include <stdlib.h>

static cw_runtime *runtime;
static cw_graph *graph;
static cw_data *arrays[MOST_ARRAYS];
static size_t result_array;
static cw_device_stats before_last_run;

static void require(cw_status status, const char *message)
{
    if (status != CW_OK) {
        errx(EXIT_FAILURE, "%s", *message ? message : cw_status_text(status));
    }
}

static cw_device_stats read_stats(void)
{
    cw_device_stats stats = {.struct_size = sizeof stats};
    require(cw_device_read_stats(cw_runtime_device(runtime, 0), &stats), "");
    return stats;
}

static void fill(cw_data *array, size_t length)
{
    cw_view view;
    require(cw_data_map(array, cw_box_all(), CW_WRITE, &view), cw_runtime_error(runtime));
    for (size_t at = 0; at < length; at++) {
        ((float *)view.pointer)[at] = initial_value(at);
    }
    cw_data_unmap(&view);
}

static void add_launches(cw_program *program, const launch *launches, size_t times)
{
    cw_kernel *kernels[MOST_LAUNCHES];
    size_t count = 0;
    for (; launches[count].kernel; count++) {
        kernels[count] = cw_kernel_create(
            runtime, cw_kernel_params(.program = program, .name = launches[count].kernel));
    }
    for (size_t i = 0; i < times * count; i++) {
        const launch *own = &launches[i % count];
        cw_arg args[MOST_POINTERS];
        size_t given = 0;
        for (; own->arrays[given]; given++) {
            args[given] = cw_use(arrays[own->arrays[given] - '0']);
        }
        cw_graph_add_kernel(
            graph, cw_task_params(.kernel = kernels[i % count], .range = cw_size1(own->items),
                                  .local = cw_size1(GROUP), .args = cw_args_of(args, given)));
    }
}

static void open_woven(const workload *work, const char *kind, const cw_runtime_params *params)
{
    cw_runtime_params chosen = *params;
    chosen.devices = kind;
    runtime = cw_runtime_create(&chosen);
    graph = cw_graph_create(runtime);
    result_array = work->result;
    for (size_t i = 0; work->lengths[i]; i++) {
        arrays[i] = cw_data_create(
            runtime, cw_data_params(.type = CW_F32, .size = cw_size1(work->lengths[i])));
        if (!(work->temporaries >> i & 1)) {
            fill(arrays[i], work->lengths[i]);
        }
    }
    cw_program *program = cw_program_create(runtime, cw_program_params(.source = workload_source));
    add_launches(program, work->first, 1);
    add_launches(program, work->pass, work->passes);
    /* Unfused, they would be allocated anew in each run, which plain OpenCL is spared. */
    for (size_t i = 0; work->lengths[i] && !params->no_fuse; i++) {
        if (work->temporaries >> i & 1) {
            cw_data_release(arrays[i]);
        }
    }
}

static void run_woven(void)
{
    before_last_run = read_stats();
    cw_status status = cw_graph_run(graph);
    require(status, cw_graph_error(graph));
}

double clweave_fused_share(void)
{
    cw_device_stats now = read_stats();
    return (double)(now.fused_launches - before_last_run.fused_launches) /
           (double)(now.launches - before_last_run.launches);
}

static void close_woven(float *result)
{
    require(cw_data_read(arrays[result_array], cw_box_all(), result), "");
    require(cw_runtime_destroy(runtime), "");
}

const contender on_clweave = {open_woven, run_woven, close_woven};
