/* The rows that compare clweave on several devices with clweave on each alone. */
#include "rows.h"

#include <math.h>

enum { GPU, CPU, BOTH };

/* The CPU joins a kernel only once it would have repaid its driver's compiling. */
enum { WARM_UPS = 24 };

/* The CPU alone runs `cpu_shrink` times fewer tasks, where it would otherwise take seconds. */
static void enter_three(bench_row *row, bench_workload workload, size_t cpu_shrink)
{
    bench_setting setting = {.implementation = &bench_on_clweave, .devices = row->device};
    row->series_count = 0;
    bench_enter(row, "GPU", setting, workload);
    setting.devices = "cpu";
    bench_enter(row, "CPU", setting, bench_shrunk(workload, cpu_shrink));
    setting.devices = row->options.no_gpu ? "cpu,cpu" : "gpu,cpu";
    bench_enter(row, "both", setting, workload)->request.warm_ups = WARM_UPS;
}

static void compare(bench_row *row, bench_workload workload, size_t cpu_shrink)
{
    enter_three(row, workload, cpu_shrink);
    bench_race_and_show(row, BENCH_MICROSECONDS_A_TASK);
    double gpu = row->series[GPU].median;
    double cpu = row->series[CPU].median;
    double both = row->series[BOTH].median;
    bench_at_most(row, "time over the better alone", both / fmin(gpu, cpu), 1.05);

    double summed_rate = 1 / gpu + 1 / cpu;
    double lesser_share = 1 / fmax(gpu, cpu) / summed_rate;
    bench_show(row, "the slower one's share of the summed rate", lesser_share);
    if (lesser_share >= 0.2 && workload.arrays > 2) {
        bench_at_least(row, "rate over the summed rate", 1 / both / summed_rate, 0.85);
    }
}

static void chain(bench_row *row, unsigned tasks)
{
    compare(row, bench_chain(bench_size(row, tasks, 16), 1), 4);
}

static void graph(bench_row *row, unsigned microseconds)
{
    uint32_t rounds = bench_rounds_for(row, microseconds);
    compare(row, bench_graph(BENCH_STENCIL, bench_size(row, 2000, 32), rounds), 64);
}

static void crunch(bench_row *row, unsigned tasks)
{
    size_t elements = bench_size(row, 2 << 20, 16 << 10);
    compare(row, bench_crunch(tasks, elements, (uint32_t)bench_size(row, 2048, 4)), tasks);
}

static void smooth(bench_row *row, unsigned tasks)
{
    compare(row, bench_smooth(bench_size(row, tasks, 4), bench_size(row, 4096, 256)), 50);
}

static void serial(bench_row *row, unsigned microseconds)
{
    bench_workload workload = bench_chain(bench_size(row, 1024, 64), 64);
    workload.kernel = BENCH_SERIAL;
    workload.elements = 1;
    workload.parameter = bench_rounds_for(row, microseconds);
    compare(row, workload, 4);
}

/* Streams with enough arithmetic that the CPU is not far ahead of the GPU's link. */
static void stream(bench_row *row, unsigned home)
{
    bench_workload workload = bench_stream(home, 64, bench_size(row, 2 << 20, 16 << 10));
    for (; workload.parameter < 256; workload.parameter *= 4) {
        enter_three(row, bench_shrunk(workload, 8), 1);
        row->series_count = BOTH;
        bench_race(row, BENCH_MICROSECONDS_A_TASK);
        if (!(bench_ratio(row, GPU, CPU) > 2)) {
            break;
        }
    }
    bench_show(row, "rounds of arithmetic an element", workload.parameter);
    compare(row, workload, 1);
}

static void sub_devices(bench_row *row, unsigned tasks)
{
    bench_workload workload =
        bench_crunch(tasks, bench_size(row, 1 << 18, 16 << 10), (uint32_t)bench_size(row, 256, 4));
    bench_setting setting = {.implementation = &bench_on_clweave, .devices = "cpu/2"};
    bench_enter(row, "two", setting, workload)->request.warm_ups = WARM_UPS;
    setting.first_device_only = true;
    bench_enter(row, "one", setting, workload);
    bench_race_and_show(row, BENCH_MICROSECONDS_A_TASK);
    bench_at_least(row, "speed-up", bench_ratio(row, 1, 0), 1.85);
}

const bench_entry bench_together_rows[] = {
    {"both-chain", "gpu", "GPU and CPU: a chain of tiny kernels", chain, 8000},
    {"both-graph", "gpu", "GPU and CPU: a stencil graph of narrow tasks", graph, 91},
    {"both-crunch", "gpu", "GPU and CPU: a compute-bound kernel that may be split", crunch, 64},
    {"both-smooth", "gpu", "GPU and CPU: an iterated stencil that may be split", smooth, 400},
    {"both-serial", "gpu", "GPU and CPU: 64 chains of one-item tasks", serial, 400},
    {"both-malloc", "gpu", "GPU and CPU: 64 x 8 MiB from the heap", stream, BENCH_IN_HEAP},
    {"both-owned", "gpu", "GPU and CPU: 64 x 8 MiB of owned data", stream, BENCH_IN_PINNED},
    {"cpu-halves", "cpu", "A compute-bound split kernel on two sub-devices", sub_devices, 8},
    {0},
};
