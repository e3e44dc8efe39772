/* The rows that show time and memory growing no faster than the work. */
#include "rows.h"

#include "backend/sim/sim.h"

#include <libgen.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUTPUTS = 256, PENDING_RUNS = 64, PATIENCE = 20 };
enum { SECONDS, BYTES };

#define COUNT_KERNEL "kernel void count(global uint *x) { x[0]++; }"

static size_t heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static cw_data *create_zero(cw_runtime *runtime)
{
    return cw_data_create(
        runtime, cw_data_params(.type = CW_U32, .size = cw_size1(1), .initial = &(uint32_t){0}));
}

/* A gauge: tasks that each read one shared input and update one of many outputs. Simulated time
 * stands still until the wait, so all of them are pending when the heap is measured. */
static double read_one_input(const bench_workload *workload, unsigned variant)
{
    static const cw_parameter parameters[] = {
        {"in", "uint*", CW_PARAMETER_GLOBAL, CW_U32, true, false, 1, sizeof(uint32_t)},
        {"out", "uint*", CW_PARAMETER_GLOBAL, CW_U32, false, false, 1, sizeof(uint32_t)},
    };
    static const cwi_sim_kernel add = {
        .name = "add", .parameters = parameters, .parameter_count = 2};
    cw_runtime *runtime = bench_simulate(&(cwi_sim_machine){
        .devices = &(cwi_sim_device){0}, .device_count = 1, .kernels = &add, .kernel_count = 1});
    cw_kernel *kernel = cw_kernel_create(runtime, cw_kernel_params(.source = "sim", .name = "add"));
    cw_data *input = create_zero(runtime);
    cw_data *outputs[OUTPUTS];
    for (size_t at = 0; at < OUTPUTS; at++) {
        outputs[at] = create_zero(runtime);
    }

    size_t heap_before = heap_bytes();
    double start = bench_seconds();
    cw_graph *graph = cw_graph_create(runtime);
    for (size_t task = 0; task < workload->tasks; task++) {
        cw_graph_add_kernel(
            graph, cw_task_params(.kernel = kernel, .range = cw_size1(1),
                                  .args = CW_ARGS(cw_use(input), cw_use(outputs[task % OUTPUTS]))));
    }
    cw_run *run;
    cw_graph_submit(graph, NULL, &run);
    size_t pending_bytes = heap_bytes() - heap_before;
    if (cw_run_wait(run) != CW_OK) {
        bench_fail("%s", cw_run_error(run));
    }
    double seconds = bench_seconds() - start;
    if (bench_launches(runtime) != workload->tasks) {
        bench_fail("not every task was launched once");
    }
    return variant == BYTES ? (double)pending_bytes / (double)workload->tasks : seconds;
}

/* A gauge: the peak resident MiB after so many one-task runs, each of a new graph, on the CPU. */
static double many_runs(const bench_workload *workload, unsigned variant)
{
    (void)variant;
    cw_runtime *runtime = cw_runtime_create(cw_runtime_params(.devices = "cpu", .no_fuse = true));
    cw_kernel *kernel =
        cw_kernel_create(runtime, cw_kernel_params(.source = COUNT_KERNEL, .name = "count"));
    cw_data *counter = create_zero(runtime);
    cw_run *runs[PENDING_RUNS] = {0};
    for (size_t number = 0; number < workload->tasks; number++) {
        cw_run **run = &runs[number % PENDING_RUNS];
        if (*run && cw_run_wait(*run) != CW_OK) {
            bench_fail("%s", cw_run_error(*run));
        }
        cw_run_release(*run);
        cw_graph *graph = cw_graph_create(runtime);
        cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = cw_size1(1),
                                                  .args = CW_ARGS(cw_use(counter))));
        cw_graph_submit(graph, NULL, run);
        cw_graph_release(graph);
    }
    uint32_t count = 0;
    if (cw_data_read(counter, cw_box_all(), &count) != CW_OK || count != workload->tasks) {
        bench_fail("counted %u runs of %zu. %s", count, workload->tasks, cw_data_error(counter));
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

/* Runs the command that lies beside this one on job.yaml. Returns its peak resident MiB, or 0. */
static double run_job(void)
{
    char self[PATH_MAX] = "";
    char *command;
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0 ||
        asprintf(&command, "%s/clweave", dirname(self)) < 0) {
        return 0;
    }
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (freopen("/dev/null", "w", stderr)) {
            execl(command, command, "run", "job.yaml", "--devices", "cpu", NULL);
        }
        _exit(EXIT_FAILURE);
    }
    free(command);
    int status;
    struct rusage usage;
    return child > 0 && wait4(child, &status, 0, &usage) == child && status == 0
               ? (double)usage.ru_maxrss / 1024
               : 0;
}

/* A gauge: the peak resident MiB of the command on a job that repeats one task so many times. */
static double long_repeat(const bench_workload *workload, unsigned variant)
{
    (void)variant;
    char folder[] = P_tmpdir "/clweave-bench-XXXXXX";
    FILE *job = mkdtemp(folder) && chdir(folder) == 0 ? fopen("job.yaml", "w") : NULL;
    if (!job) {
        bench_fail("cannot write a job in %s", folder);
    }
    fprintf(job,
            "clweave: 1\n"
            "programs: [{source: '" COUNT_KERNEL "'}]\n"
            "data: {x: {type: u32, size: [1], fill: 0, save: count.raw}}\n"
            "tasks: [{repeat: %zu, tasks: [{kernel: count, range: [1], args: [x]}]}]\n",
            workload->tasks);
    fclose(job);
    double mebibytes = run_job();

    uint32_t count = 0;
    FILE *saved = fopen("count.raw", "rb");
    bool right = saved && fread(&count, sizeof count, 1, saved) == 1 && count == workload->tasks;
    if (saved) {
        fclose(saved);
    }
    remove("count.raw");
    remove("job.yaml");
    remove(folder);
    if (!right || mebibytes == 0) {
        bench_fail("the clweave command beside this one counted %u passes of %zu", count,
                   workload->tasks);
    }
    return mebibytes;
}

/* Returns the figure for a million over that for 100,000. */
static double growth(bench_row *row, bench_gauge gauge, const char *unit)
{
    bench_workload workload = {.tasks = bench_size(row, 1000000, 1000)};
    bench_enter_gauge(row, "100,000", gauge, SECONDS, bench_shrunk(workload, 10));
    bench_enter_gauge(row, "1,000,000", gauge, SECONDS, workload);
    row->options.limit_seconds *= PATIENCE;
    bench_race(row, BENCH_GAUGED);
    bench_show_series(row, unit);
    return bench_ratio(row, 1, 0);
}

static void readers(bench_row *row, unsigned factor)
{
    bench_at_most(row, "growth in time", growth(row, read_one_input, "s"), factor);
}

static void pending(bench_row *row, unsigned target)
{
    bench_workload workload = {.tasks = bench_size(row, 1000000, 1000)};
    bench_enter_gauge(row, "graph and run", read_one_input, BYTES, workload);
    row->options.repetitions = 1;
    bench_race(row, BENCH_GAUGED);
    bench_show_series(row, "bytes a task");
    bench_at_most(row, "bytes", row->series[0].median, target);
}

static void flat_memory(bench_row *row, unsigned as_job)
{
    /* The compiler's memory would hide growth, so a first small run fills the driver's cache. */
    bench_gauge gauge = as_job ? long_repeat : many_runs;
    row->options.repetitions = 1;
    bench_enter_gauge(row, "warm-up", gauge, 0, (bench_workload){.tasks = 1});
    bench_race(row, BENCH_GAUGED);
    row->series_count = 0;
    bench_at_most(row, "growth in peak memory", growth(row, gauge, "MiB"), 1.02);
}

const bench_entry bench_scale_rows[] = {
    {"readers", "simulated", "Tasks that read one input, in real time on a simulated GPU", readers,
     11},
    {"pending", "simulated", "The heap that a pending task with two arguments takes", pending, 400},
    {"many-runs", "memory", "Peak memory over small runs", flat_memory, false},
    {"long-repeat", "memory", "Peak memory of the command over a repeat", flat_memory, true},
    {0},
};
