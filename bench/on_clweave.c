/* The workloads on clweave's public API, with the graph built anew in every timed run. */
#include "implementations.h"

#include "backend/sim/sim.h"
#include "runtime/runtime.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct array {
    cw_data *data;
    uint32_t *host; /* if it is borrowed */
} array;

static cw_runtime *the_runtime;
static cw_kernel *kernels[BENCH_KERNELS];
static cw_device *only_device;
static array *arrays;
static uint64_t tasks_run;

cw_runtime *bench_simulate(const cwi_sim_machine *machine)
{
    cwi_error error = {0};
    cwi_backend *backend = cwi_sim_open(machine, &error);
    if (!backend) {
        bench_fail("%s", cwi_error_text(&error));
    }
    return cwi_runtime_create_on(backend, cw_runtime_params(.cache = ""));
}

void bench_run_graph(cw_graph *graph)
{
    if (cw_graph_run(graph) != CW_OK) {
        bench_fail("%s", cw_graph_error(graph));
    }
}

uint64_t bench_launches(cw_runtime *runtime)
{
    uint64_t launches = 0;
    for (size_t at = 0; at < cw_runtime_device_count(runtime); at++) {
        cw_device_stats stats = {.struct_size = sizeof stats};
        cw_device_read_stats(cw_runtime_device(runtime, at), &stats);
        launches += stats.launches;
    }
    return launches;
}

/* Builds the kernels, and returns the devices' names. */
static const char *prepare(const bench_setting *setting)
{
    cw_program *program = cw_program_create(the_runtime, cw_program_params(.source = bench_source));
    for (size_t at = 0; at < BENCH_KERNELS; at++) {
        kernels[at] = cw_kernel_create(
            the_runtime, cw_kernel_params(.program = program, .name = bench_signatures[at].name));
        if (cw_kernel_status(kernels[at]) != CW_OK) {
            bench_fail("%s", cw_kernel_error(kernels[at]));
        }
    }
    only_device = setting->first_device_only ? cw_runtime_device(the_runtime, 0) : NULL;

    static char names[BENCH_TEXT];
    for (size_t at = 0; at < (only_device ? 1 : cw_runtime_device_count(the_runtime)); at++) {
        size_t length = strlen(names);
        snprintf(names + length, sizeof names - length, "%s%s", at ? " + " : "",
                 cw_device_describe(cw_runtime_device(the_runtime, at))->name);
    }
    return names;
}

/* These rows measure the scheduler, so each task is a launch. */
static const char *start(const bench_setting *setting)
{
    the_runtime = cw_runtime_create(cw_runtime_params(.devices = setting->devices,
                                                      .memory_limit = setting->memory_limit,
                                                      .no_fuse = true));
    return prepare(setting);
}

static cw_data *create_data(const bench_case *work, uint32_t *host)
{
    return cw_data_create(
        the_runtime,
        cw_data_params(.type = CW_U32, .size = cw_size1(work->workload.elements), .host = host));
}

static cw_view map(size_t at, cw_mode mode)
{
    cw_view view;
    if (cw_data_map(arrays[at].data, cw_box_all(), mode, &view) != CW_OK) {
        bench_fail("%s", cw_data_error(arrays[at].data));
    }
    return view;
}

static void load(const bench_case *work)
{
    arrays = bench_allocate(work->workload.arrays * sizeof *arrays);
    for (size_t at = 0; at < work->workload.arrays; at++) {
        if (work->workload.home == BENCH_IN_HEAP) {
            arrays[at] = (array){.host = bench_allocate(work->array_bytes)};
            bench_case_fill(work, at, arrays[at].host);
        } else {
            arrays[at] = (array){.data = create_data(work, NULL)};
            cw_view view = map(at, CW_WRITE);
            bench_case_fill(work, at, view.pointer);
            cw_data_unmap(&view);
        }
    }
}

static void add_task(cw_graph *graph, const bench_case *work, const bench_task *task)
{
    unsigned inputs = bench_signatures[task->kernel].inputs;
    cw_data *output = arrays[task->arrays[0]].data;
    cw_region read = task->kernel == BENCH_SMOOTH ? cw_wrap(cw_halo(1)) : cw_same();
    cw_arg args[BENCH_WIDTH + 3];
    args[0] = cw_access(output, inputs ? CW_WRITE : CW_UPDATE, cw_same());
    for (unsigned at = 1; at <= inputs; at++) {
        args[at] = cw_read(arrays[task->arrays[at]].data, read);
    }
    args[inputs + 1] = cw_u32(task->number);
    args[inputs + 2] = cw_u32(work->workload.parameter);
    cw_graph_add_kernel(
        graph,
        cw_task_params(.kernel = kernels[task->kernel], .range = cw_size1(work->workload.elements),
                       .local = cw_size1(work->group),
                       .devices = {only_device ? &only_device : NULL, only_device != NULL},
                       .args = cw_args_of(args, inputs + 3)));
    if (work->workload.home == BENCH_IN_PINNED) {
        cw_graph_add_fetch(graph, cw_task_params(.args = CW_ARGS(cw_read(output, cw_whole()))));
    }
}

static void run(const bench_case *work)
{
    const bench_workload *workload = &work->workload;
    for (size_t at = 0; workload->home == BENCH_IN_HEAP && at < workload->arrays; at++) {
        arrays[at].data = create_data(work, arrays[at].host);
    }
    size_t graph_tasks = workload->one_by_one ? 1 : workload->tasks;
    for (size_t first = 0; first < workload->tasks; first += graph_tasks) {
        cw_graph *graph = cw_graph_create(the_runtime);
        for (size_t number = first; number < first + graph_tasks; number++) {
            add_task(graph, work, &work->tasks[number]);
        }
        bench_run_graph(graph);
        cw_graph_release(graph);
    }
    for (size_t at = 0; workload->home != BENCH_ON_DEVICE && at < workload->arrays; at++) {
        if (workload->home == BENCH_IN_HEAP) {
            cw_data_release(arrays[at].data);
        } else {
            /* Leaves the host with the only current copy, so that the next run uploads again. */
            cw_view view = map(at, CW_UPDATE);
            cw_data_unmap(&view);
        }
    }
    tasks_run += workload->tasks;
}

static void verify(const bench_case *work)
{
    for (size_t at = 0; at < work->workload.arrays; at++) {
        cw_view view = arrays[at].host ? (cw_view){0} : map(at, CW_READ);
        bench_case_verify(work, at, arrays[at].host ? arrays[at].host : view.pointer);
        cw_data_unmap(&view);
    }
}

static void unload(const bench_case *work)
{
    for (size_t at = 0; at < work->workload.arrays; at++) {
        if (arrays[at].host) {
            free(arrays[at].host);
        } else {
            cw_data_release(arrays[at].data);
        }
    }
    free(arrays);
}

const bench_implementation bench_on_clweave = {"clweave", false, start, load, run, verify, unload};

static const char *start_core(const bench_setting *setting)
{
    static cw_parameter parameters[BENCH_KERNELS][BENCH_WIDTH + 3];
    static cwi_sim_kernel simulated[BENCH_KERNELS];
    for (size_t kernel = 0; kernel < BENCH_KERNELS; kernel++) {
        unsigned inputs = bench_signatures[kernel].inputs;
        for (unsigned at = 0; at < inputs + 3; at++) {
            parameters[kernel][at] = (cw_parameter){
                .name = "x",
                .type_name = at <= inputs ? "uint*" : "uint",
                .kind = at <= inputs ? CW_PARAMETER_GLOBAL : CW_PARAMETER_VALUE,
                .type = CW_U32,
                .read_only = at > 0 && at <= inputs,
                .width = 1,
                .bytes = sizeof(uint32_t),
            };
        }
        simulated[kernel] = (cwi_sim_kernel){.name = bench_signatures[kernel].name,
                                             .parameters = parameters[kernel],
                                             .parameter_count = inputs + 3};
    }
    the_runtime = bench_simulate(&(cwi_sim_machine){
        .devices = &(cwi_sim_device){.compute_units = 128, .compute_queues = BENCH_WIDTH},
        .device_count = 1,
        .kernels = simulated,
        .kernel_count = BENCH_KERNELS,
    });
    return prepare(setting);
}

static void verify_core(const bench_case *work)
{
    (void)work;
    if (bench_launches(the_runtime) != tasks_run) {
        bench_fail("%zu launches for %zu tasks", (size_t)bench_launches(the_runtime),
                   (size_t)tasks_run);
    }
}

const bench_implementation bench_on_core = {"clweave", false,       start_core, load,
                                            run,       verify_core, unload};
