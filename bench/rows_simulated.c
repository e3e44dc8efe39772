/* The rows on simulated machines: what the core costs, and how near it plans to the lower bound. */
#include "rows.h"

#include "backend/sim/sim.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_GPUS = 8, MAX_TILES = 32, TILE_SIDE = 1024, GRID_SIDE = 4096 };
enum { STEP, FACTOR, SOLVE, SQUARE, MULTIPLY, PROCESS, KERNELS };

/* The bits of a gauge's variant. */
enum { UNEQUAL = 1, WARM = 2, STENCIL = 0, CHOLESKY = 4, BATCH = 8 };

/* What each kernel takes over its whole range on a device of speed 1. */
static const double kernel_seconds[KERNELS] = {10e-3, 4e-3 / 6, 2e-3, 2e-3, 4e-3, 5e-3};
static const char *const kernel_names[KERNELS] = {"step",   "factor",   "solve",
                                                  "square", "multiply", "process"};
static const size_t kernel_inputs[KERNELS] = {1, 0, 1, 1, 2, 1};

typedef struct simulation {
    cw_runtime *runtime;
    cw_kernel *kernels[KERNELS];
    double total_speed; /* the fastest device has speed 1 */

    /* Of what has been submitted, at speed 1. */
    double work_seconds;
    double path_seconds;
    uint64_t tasks;
} simulation;

static size_t side_of(size_t kernel)
{
    return kernel == STEP ? GRID_SIDE : TILE_SIDE;
}

static simulation open_machine(bool unequal)
{
    static const cw_parameter parameters[] = {
        {"out", "float*", CW_PARAMETER_GLOBAL, CW_F32, false, false, 1, sizeof(float)},
        {"a", "float*", CW_PARAMETER_GLOBAL, CW_F32, true, false, 1, sizeof(float)},
        {"b", "float*", CW_PARAMETER_GLOBAL, CW_F32, true, false, 1, sizeof(float)},
    };
    static cwi_sim_kernel kernels[KERNELS];
    for (size_t at = 0; at < KERNELS; at++) {
        kernels[at] = (cwi_sim_kernel){
            .name = kernel_names[at],
            .parameters = parameters,
            .parameter_count = 1 + kernel_inputs[at],
            .seconds_per_item = kernel_seconds[at] / (double)(side_of(at) * side_of(at)),
        };
    }

    /* All devices claim one speed, so the differences have to be measured. */
    static const double unequal_speeds[] = {1, 0.7, 0.5, 0.25};
    simulation machine = {0};
    cwi_sim_device devices[MAX_GPUS];
    unsigned count = unequal ? 4 : MAX_GPUS;
    for (unsigned at = 0; at < count; at++) {
        devices[at] =
            (cwi_sim_device){.speed = unequal ? unequal_speeds[at] : 1, .claimed_speed = 1};
        machine.total_speed += devices[at].speed;
    }
    machine.runtime = bench_simulate(&(cwi_sim_machine){
        .devices = devices, .device_count = count, .kernels = kernels, .kernel_count = KERNELS});
    cw_program *program = cw_program_create(machine.runtime, cw_program_params(.source = "sim"));
    for (size_t at = 0; at < KERNELS; at++) {
        machine.kernels[at] = cw_kernel_create(
            machine.runtime, cw_kernel_params(.program = program, .name = kernel_names[at]));
    }
    return machine;
}

/* Borrowed, so its way to the devices and back counts. The simulation never touches the memory,
 * which goes with the worker. */
static cw_data *borrow(const simulation *machine, size_t side)
{
    return cw_data_create(machine->runtime,
                          cw_data_params(.type = CW_F32, .size = cw_size2(side, side),
                                         .host = bench_allocate(side * side * sizeof(float))));
}

static void add(simulation *machine, cw_graph *graph, size_t kernel, cw_args args)
{
    cw_size range = cw_size2(side_of(kernel), side_of(kernel));
    cw_graph_add_kernel(
        graph, cw_task_params(.kernel = machine->kernels[kernel], .range = range, .args = args));
    machine->work_seconds += kernel_seconds[kernel];
    machine->tasks++;
}

static void run_stencil(simulation *machine, size_t steps)
{
    cw_data *grids[] = {borrow(machine, GRID_SIDE), borrow(machine, GRID_SIDE)};
    cw_graph *graph = cw_graph_create(machine->runtime);
    for (size_t step = 0; step < steps; step++) {
        add(machine, graph, STEP,
            CW_ARGS(cw_write(grids[(step + 1) % 2], cw_same()),
                    cw_read(grids[step % 2], cw_halo(1))));
    }
    bench_run_graph(graph);
}

static void run_cholesky(simulation *machine, size_t count)
{
    cw_arg tiles[MAX_TILES][MAX_TILES];
    for (size_t row = 0; row < count; row++) {
        for (size_t column = 0; column <= row; column++) {
            tiles[row][column] = cw_use(borrow(machine, TILE_SIDE));
        }
    }
    cw_graph *graph = cw_graph_create(machine->runtime);
    for (size_t k = 0; k < count; k++) {
        add(machine, graph, FACTOR, CW_ARGS(tiles[k][k]));
        for (size_t row = k + 1; row < count; row++) {
            add(machine, graph, SOLVE, CW_ARGS(tiles[row][k], tiles[k][k]));
        }
        for (size_t row = k + 1; row < count; row++) {
            add(machine, graph, SQUARE, CW_ARGS(tiles[row][row], tiles[row][k]));
            for (size_t column = k + 1; column < row; column++) {
                add(machine, graph, MULTIPLY,
                    CW_ARGS(tiles[row][column], tiles[row][k], tiles[column][k]));
            }
        }
    }
    /* The longest path takes a solve and a product from each step but the last two. */
    machine->path_seconds =
        2 * kernel_seconds[FACTOR] + kernel_seconds[SOLVE] + kernel_seconds[SQUARE] +
        (double)(count - 2) * (kernel_seconds[SOLVE] + kernel_seconds[MULTIPLY]);
    bench_run_graph(graph);
}

static void run_batch(simulation *machine, size_t items)
{
    cw_run **runs = bench_allocate(items * sizeof *runs);
    for (size_t item = 0; item < items; item++) {
        cw_graph *graph = cw_graph_create(machine->runtime);
        add(machine, graph, PROCESS,
            CW_ARGS(cw_write(borrow(machine, TILE_SIDE), cw_whole()),
                    cw_read(borrow(machine, TILE_SIDE), cw_whole())));
        cw_graph_submit(graph, NULL, &runs[item]);
    }
    for (size_t item = 0; item < items; item++) {
        if (cw_run_wait(runs[item]) != CW_OK) {
            bench_fail("%s", cw_run_error(runs[item]));
        }
    }
    machine->path_seconds = kernel_seconds[PROCESS];
    free(runs);
}

/* A gauge: the virtual time of a run over its lower bound. */
static double time_over_bound(const bench_workload *workload, unsigned variant)
{
    simulation machine = open_machine(variant & UNEQUAL);
    double seconds = 0;
    for (int pass = variant & WARM ? 2 : 1; pass > 0; pass--) {
        machine.work_seconds = 0;
        double start = cw_runtime_seconds(machine.runtime);
        if (variant & BATCH) {
            run_batch(&machine, workload->tasks);
        } else if (variant & CHOLESKY) {
            run_cholesky(&machine, workload->tasks);
        } else {
            run_stencil(&machine, workload->tasks);
        }
        seconds = cw_runtime_seconds(machine.runtime) - start;
    }
    double bound = fmax(machine.path_seconds, machine.work_seconds / machine.total_speed);
    if (bench_launches(machine.runtime) < machine.tasks || seconds < bound) {
        bench_fail("some of the work was not done");
    }
    return seconds / bound;
}

static void against_bound(bench_row *row, unsigned variant)
{
    bench_workload workload = {.tasks = bench_size(row, 200, 4)};
    if (variant & (BATCH | CHOLESKY)) {
        workload.tasks = bench_size(row, variant & BATCH ? 512 : MAX_TILES, 4);
    }
    bench_enter_gauge(row, "first run", time_over_bound, variant, workload);
    bench_enter_gauge(row, "second run", time_over_bound, variant | WARM, workload);

    /* Virtual time does not vary. */
    row->options.repetitions = 1;
    bench_race(row, BENCH_GAUGED);
    bench_show_series(row, "of the lower bound");
    bench_at_most(row, "first run over the bound", row->series[0].median, 1.1);
    bench_at_most(row, "second run over the bound", row->series[1].median, 1.1);
}

static void core_cost(bench_row *row, unsigned full_tasks)
{
    size_t tasks = bench_size(row, full_tasks, 256);
    bench_setting setting = {.implementation = &bench_on_core, .devices = ""};
    bench_enter(row, "chain", setting, bench_chain(tasks, 1));

    /* The variant only tells the workers apart. */
    setting.variant++;
    bench_enter(row, "over 256 buffers", setting, bench_chain(tasks, 256));
    setting.variant++;
    bench_enter(row, "stencil graph", setting, bench_graph(BENCH_STENCIL, tasks, 1));
    bench_race_and_show(row, BENCH_MICROSECONDS_A_TASK);
    bench_at_most(row, "us a task in a chain", row->series[0].median, 1);
    bench_at_most(row, "us a task over 256 buffers", row->series[1].median, 1);
}

const bench_entry bench_simulated_rows[] = {
    {"core", "simulated", "The core alone, in real time on a simulated GPU", core_cost, 20000},
    {"stencil-8", "simulated", "A split stencil on 8 simulated GPUs", against_bound, STENCIL},
    {"stencil-4", "simulated", "A split stencil on 4 unequal simulated GPUs", against_bound,
     STENCIL | UNEQUAL},
    {"cholesky-8", "simulated", "Tiled Cholesky on 8 simulated GPUs", against_bound, CHOLESKY},
    {"cholesky-4", "simulated", "Tiled Cholesky on 4 unequal simulated GPUs", against_bound,
     CHOLESKY | UNEQUAL},
    {"batch-8", "simulated", "A batch on 8 simulated GPUs", against_bound, BATCH},
    {"batch-4", "simulated", "A batch on 4 unequal simulated GPUs", against_bound, BATCH | UNEQUAL},
    {0},
};
