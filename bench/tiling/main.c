/* clweave-tiling: runs a stencil and a pipeline through a small memory, and beside that in a large.
 */
#include "harness/command_line.h"
#include "harness/figures.h"

#include <clweave/clweave.h>

#include <err.h>
#include <stdlib.h>

enum { MOST_ARRAYS = 7, MOST_RUNS = 16, WARM_RUNS = 3 };

static const char usage[] =
    "usage: clweave-tiling [--quick]\n"
    "Runs kernels on arrays of 1 GiB with a budget of 512 MiB, and with all of the device's "
    "memory.\n"
    "CLWEAVE_DEVICES chooses the device; the default is the GPU.\n\n"
    "      --quick            tiny sizes on the CPU, to test the benchmark itself; no verdicts\n\n"
    "The exit status is 1 if a run fails or the results differ. A missed target leaves it 0.\n";

static const char source[] =
    "kernel void step(global const uint *u, global uint *v, int n) {\n"
    "    int x = get_global_id(0), y = get_global_id(1), i = y * n + x;\n"
    "    bool is_edge = x == 0 || y == 0 || x == n - 1 || y == n - 1;\n"
    "    v[i] = is_edge ? u[i] : u[i] + 3 * (u[i - 1] + u[i + 1]) + 5 * (u[i - n] ^ u[i + n]);\n"
    "}\n"
    "kernel void stage(global const uint *u, global uint *v, int n) {\n"
    "    size_t i = get_global_id(1) * n + get_global_id(0);\n"
    "    v[i] = (u[i] ^ u[i] >> 7) * 2654435761u;\n"
    "}\n";

typedef struct workload {
    const char *name, *title, *kernel;
    size_t tasks, arrays; /* each task goes from one array to the next, and round again */
    size_t runs;          /* that are submitted without waiting */
} workload;

/* Of the first run, with writing the input and reading the result; the times are of later ones. */
typedef struct outcome {
    double bytes;
    uint64_t digest;
    samples seconds;
} outcome;

static void require(cw_status status, const char *message)
{
    if (status != CW_OK) {
        errx(EXIT_FAILURE, "%s", *message ? message : cw_status_text(status));
    }
}

static cw_graph *build(cw_runtime *runtime, const workload *work, size_t side, cw_data **arrays)
{
    cw_kernel *kernel =
        cw_kernel_create(runtime, cw_kernel_params(.source = source, .name = work->kernel));
    cw_graph *graph = cw_graph_create(runtime);
    for (size_t i = 0; i < work->arrays; i++) {
        arrays[i] =
            cw_data_create(runtime, cw_data_params(.type = CW_U32, .size = cw_size2(side, side)));
    }
    for (size_t i = 0; i < work->tasks; i++) {
        cw_graph_add_kernel(graph,
                            cw_task_params(.kernel = kernel, .range = cw_size2(side, side),
                                           .args = CW_ARGS(cw_use(arrays[i % work->arrays]),
                                                           cw_use(arrays[(i + 1) % work->arrays]),
                                                           cw_i32((int32_t)side))));
    }
    for (size_t i = 1; i < work->arrays; i++) {
        if (i != work->tasks % work->arrays) {
            cw_graph_set_scratch(graph, arrays[i]);
        }
    }
    require(cw_graph_status(graph), cw_graph_error(graph));
    return graph;
}

static void run_all(cw_graph *graph, size_t count)
{
    cw_run *runs[MOST_RUNS];
    for (size_t i = 0; i < count; i++) {
        require(cw_graph_submit(graph, NULL, &runs[i]), "");
    }
    for (size_t i = 0; i < count; i++) {
        require(cw_run_wait(runs[i]), "");
        cw_run_release(runs[i]);
    }
}

/* Fills the data, or else gives a digest of it. */
static uint64_t visit(cw_data *data, size_t elements, bool fills)
{
    cw_view view;
    require(cw_data_map(data, cw_box_all(), fills ? CW_WRITE : CW_READ, &view), "");
    uint32_t *values = view.pointer;
    uint64_t digest = 0;
    for (size_t i = 0; i < elements; i++) {
        if (fills) {
            values[i] = (uint32_t)i * 747796405U;
        }
        digest += values[i] * (2 * i + 1);
    }
    cw_data_unmap(&view);
    return digest;
}

static outcome measure(const workload *work, size_t side, const char *devices, size_t limit)
{
    cw_runtime *runtime =
        cw_runtime_create(cw_runtime_params(.devices = devices, .memory_limit = limit,
                                            .no_zero_copy = true, .no_fuse = true));
    cw_data *arrays[MOST_ARRAYS];
    cw_graph *graph = build(runtime, work, side, arrays);
    outcome found = {0};
    visit(arrays[0], side * side, true);
    run_all(graph, work->runs);
    found.digest = visit(arrays[work->tasks % work->arrays], side * side, false);
    cw_device_stats stats = {.struct_size = sizeof stats};
    require(cw_device_read_stats(cw_runtime_device(runtime, 0), &stats), "");
    found.bytes = (double)(stats.bytes_in + stats.bytes_out);
    for (int run = 0; run <= WARM_RUNS; run++) {
        double start = clock_seconds(CLOCK_MONOTONIC);
        run_all(graph, work->runs);
        if (run > 0) {
            samples_add(&found.seconds, clock_seconds(CLOCK_MONOTONIC) - start);
        }
    }
    require(cw_runtime_destroy(runtime), "");
    return found;
}

int main(int count, char **words)
{
    static const workload workloads[] = {
        {"stencil-32", "A stencil on two arrays, 32 steps", "step", 32, 2, 1},
        {"stencil-256", "The same, 256 steps", "step", 256, 2, 1},
        {"stencil-queued", "The same, 2 steps submitted 16 times", "step", 2, 2, MOST_RUNS},
        {"stages", "Six element-wise stages", "stage", 6, 7, 1},
    };
    bool quick = count == 2 && strcmp(words[1], "--quick") == 0;
    if (count > 1 && !quick) {
        command_line_show_usage(usage, strcmp(words[1], "--help") == 0);
    }
    size_t side = quick ? 256 : 16384;
    size_t bytes = side * side * sizeof(uint32_t);
    const char *devices = getenv("CLWEAVE_DEVICES") ? NULL : quick ? "cpu" : "gpu";
    figures_open(NULL, !quick);
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
        const workload *work = &workloads[i];
        if (quick && work->tasks > 6) {
            continue;
        }
        outcome resident = measure(work, side, devices, 0);
        outcome tiled = measure(work, side, devices, bytes / 2);
        figures_row(work->name, work->title);
        figures_series("resident", &resident.seconds, "s");
        figures_series("tiled", &tiled.seconds, "s");
        if (tiled.digest != resident.digest) {
            figures_failure("tiled", "its result differs from the resident one");
        }
        double passes = tiled.bytes / (2 * (double)bytes);
        double ratio = samples_median(&tiled.seconds) / samples_median(&resident.seconds);
        figures_at_most("bytes over one pass up and down", passes, work->arrays == 2 ? 1.5 : 1);
        if (work->tasks == 256) {
            figures_at_most("time over resident", ratio, 1.25);
        }
    }
    return figures_close();
}
