/* The rows of a heat stencil on simulated H200s, which are charged what was measured on real GPUs.
 */
#include "rows.h"

#include "backend/sim/sim.h"

enum { GPUS = 8, MEASURED_SIDE = 16384, GROUP_SIDE = 16 };

/* The bits of a gauge's variant. */
enum { GROUPED = 1, FIRST_RUN = 2 };

/* These stand in docs/performance.md. A step is the row `stencil-32` of clweave-tiling, resident,
 * and the scheduler's time is the dearest figure of the row `core`. */
static const double STEP_SECONDS = 32.7e-3 / 32;
static const double CORE_SECONDS = 2.03e-6;
static const double HANDOVER_SECONDS = 30e-6;

static const cwi_sim_device H200 = {
    .launch_seconds = 5e-6,
    .link_seconds = 5e-6,
    .link_bytes_per_second = 97e9 / 2, /* with both directions in use */
    .enqueue_seconds = 5e-6,
    .event_seconds = 2e-6,
    .wait_seconds = 2e-6,
    .budget_bytes = (size_t)128 << 30,
};

static cw_runtime *open_machine(unsigned gpus, bool has_groups)
{
    static const cw_parameter parameters[] = {
        {"out", "float*", CW_PARAMETER_GLOBAL, CW_F32, false, false, 1, sizeof(float)},
        {"in", "float*", CW_PARAMETER_GLOBAL, CW_F32, true, false, 1, sizeof(float)},
    };
    static cwi_sim_kernel step = {.name = "step", .parameters = parameters, .parameter_count = 2};
    step.seconds_per_item = (STEP_SECONDS - H200.launch_seconds) / MEASURED_SIDE / MEASURED_SIDE;
    cwi_sim_device devices[GPUS];
    for (unsigned at = 0; at < gpus; at++) {
        devices[at] = H200;
        /* The driver takes twice as long where it has to choose the work-groups. */
        devices[at].enqueue_seconds *= has_groups ? 1 : 2;
    }
    return bench_simulate(&(cwi_sim_machine){.devices = devices,
                                             .device_count = gpus,
                                             .kernels = &step,
                                             .kernel_count = 1,
                                             .latency_seconds = HANDOVER_SECONDS,
                                             .core_seconds = CORE_SECONDS});
}

/* The virtual time of a run. The first starts with an empty cost model and the grid on the host. */
static double heat_seconds(const bench_workload *workload, unsigned variant, unsigned gpus)
{
    cw_runtime *runtime = open_machine(gpus, variant & GROUPED);
    cw_kernel *kernel = cw_kernel_create(runtime, cw_kernel_params(.source = "", .name = "step"));
    cw_size size = cw_size2(workload->elements, workload->elements);
    cw_size local = variant & GROUPED ? cw_size2(GROUP_SIDE, GROUP_SIDE) : (cw_size){0};
    cw_data *grids[2];
    for (size_t at = 0; at < 2; at++) {
        grids[at] = cw_data_create(runtime, cw_data_params(.type = CW_F32, .size = size));
    }
    /* The simulation never touches the memory. */
    cw_view view;
    if (cw_data_map(grids[0], cw_box_all(), CW_WRITE, &view) != CW_OK) {
        bench_fail("%s", cw_data_error(grids[0]));
    }
    cw_data_unmap(&view);
    cw_graph *graph = cw_graph_create(runtime);
    for (size_t step = 0; step < workload->tasks; step++) {
        cw_graph_add_kernel(graph,
                            cw_task_params(.kernel = kernel, .range = size, .local = local,
                                           .args = CW_ARGS(cw_write(grids[1 - step % 2], cw_same()),
                                                           cw_read(grids[step % 2], cw_halo(1)))));
    }
    double start = 0;
    for (int pass = variant & FIRST_RUN ? 1 : 2; pass > 0; pass--) {
        start = cw_runtime_seconds(runtime);
        bench_run_graph(graph);
    }
    double seconds = cw_runtime_seconds(runtime) - start;
    double share = (double)workload->elements / MEASURED_SIDE;
    if (seconds * gpus <
        (STEP_SECONDS - H200.launch_seconds) * share * share * (double)workload->tasks) {
        bench_fail("some of the work was not done");
    }
    cw_runtime_destroy(runtime);
    return seconds;
}

/* A gauge. */
static double speed_over_one(const bench_workload *workload, unsigned variant)
{
    return heat_seconds(workload, variant, 1) / heat_seconds(workload, variant, GPUS);
}

static void heat(bench_row *row, unsigned side)
{
    bench_workload workload = {.tasks = bench_size(row, 1000, 16), .elements = side};
    bench_enter_gauge(row, "second run", speed_over_one, 0, workload);
    bench_enter_gauge(row, "in groups of 16 x 16", speed_over_one, GROUPED, workload);
    bench_enter_gauge(row, "first run", speed_over_one, FIRST_RUN, workload);

    /* Virtual time does not vary. */
    row->options.repetitions = 1;
    bench_race(row, BENCH_GAUGED);
    bench_show_series(row, "times as fast as on one");
    bench_at_least(row, "speed over one GPU", row->series[0].median,
                   side == MEASURED_SIDE ? 7.2 : 5.5);
}

const bench_entry bench_heat_rows[] = {
    {"heat-16384", "simulated", "Heat at 16384 x 16384 on 8 simulated H200s", heat, 16384},
    {"heat-8192", "simulated", "Heat at 8192 x 8192 on 8 simulated H200s", heat, 8192},
    {0},
};
