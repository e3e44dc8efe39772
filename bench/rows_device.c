/* The rows that compare the three implementations on one device. */
#include "rows.h"

enum { STREAM_ARRAYS = 32 };

static void compare_cost(bench_row *row, bench_workload workload, double target)
{
    bench_enter_all(row, workload);
    bench_race_and_show(row, BENCH_MICROSECONDS_A_TASK);
    bench_at_most(row, "clweave / plain", bench_ratio(row, BENCH_OURS, BENCH_PLAIN), target);
    bench_show(row, "starpu / plain", bench_ratio(row, BENCH_STARPU, BENCH_PLAIN));
}

static void chain(bench_row *row, unsigned arrays)
{
    double target = strcmp(row->device, "gpu") == 0 ? 1.25 : 1.5;
    compare_cost(row, bench_chain(bench_size(row, 20000, 32), arrays), target);
}

static void latency(bench_row *row, unsigned tasks)
{
    bench_workload workload = bench_chain(bench_size(row, tasks, 8), 1);
    workload.one_by_one = true;
    compare_cost(row, workload, 4);
}

static void stencil(bench_row *row, unsigned microseconds)
{
    double target = microseconds > 50 ? 5 : 1.8;
    bench_enter_all(row, bench_graph(BENCH_STENCIL, bench_size(row, 2000, 32),
                                     bench_rounds_for(row, microseconds)));
    bench_race_and_show(row, BENCH_MICROSECONDS_A_TASK);
    bench_at_least(row, "speed over plain", bench_ratio(row, BENCH_PLAIN, BENCH_OURS), target);
    bench_at_least(row, "speed over starpu", bench_ratio(row, BENCH_STARPU, BENCH_OURS), target);
}

static bench_workload stream_from(const bench_row *row, bench_home home)
{
    return bench_stream(home, STREAM_ARRAYS, bench_size(row, 16 << 20, 16 << 10));
}

static void stream_heap(bench_row *row, unsigned home)
{
    bench_enter_all(row, stream_from(row, home));
    bench_race_and_show(row, BENCH_GIGABYTES_A_SECOND);
    bench_at_least(row, "clweave / plain", bench_ratio(row, BENCH_OURS, BENCH_PLAIN), 2);
    bench_at_least(row, "clweave / starpu", bench_ratio(row, BENCH_OURS, BENCH_STARPU), 4);
}

static void stream_owned(bench_row *row, unsigned home)
{
    bench_workload workload = stream_from(row, home);
    bench_setting setting = {.implementation = &bench_on_clweave, .devices = row->device};
    bench_enter(row, "clweave", setting, workload);

    /* One queue uses one direction at a time, whatever the number of arrays. */
    setting.implementation = &bench_on_opencl;
    bench_enter(row, "plain, 4 pinned arrays", setting, bench_shrunk(workload, STREAM_ARRAYS / 4));
    setting.implementation = &bench_on_link;
    workload.arrays = STREAM_ARRAYS / 4;
    bench_enter(row, "the link, both ways", setting, workload);
    bench_race_and_show(row, BENCH_GIGABYTES_A_SECOND);
    bench_at_least(row, "GB/s", row->series[BENCH_OURS].median, 70);
    bench_show(row, "share of the link", bench_ratio(row, BENCH_OURS, 2));
}

static void oversize(bench_row *row, unsigned factor)
{
    bench_workload arrays = stream_from(row, BENCH_IN_PINNED);
    bench_workload whole = bench_stream(BENCH_IN_PINNED, 1, arrays.arrays * arrays.elements);
    bench_setting setting = {.implementation = &bench_on_clweave, .devices = row->device};
    bench_enter(row, "32 arrays that fit", setting, arrays);
    setting.memory_limit = whole.elements * sizeof(uint32_t) / factor;
    bench_enter(row, "one that does not", setting, whole);
    bench_race_and_show(row, BENCH_GIGABYTES_A_SECOND);
    bench_at_least(row, "share of the rate", bench_ratio(row, 1, 0), 0.8);
}

static void host_load(bench_row *row, unsigned tasks)
{
    double seconds = (double)bench_size(row, 200, 2) * 1e-3;
    bench_workload workload = bench_chain(tasks, 1);
    workload.kernel = BENCH_LENGTHY;
    workload.parameter = tasks ? bench_rounds_for(row, seconds * 1e6) : 0;
    workload.idle_seconds = tasks ? 0 : seconds;
    bench_enter_all(row, workload);
    for (size_t at = 0; at < row->series_count; at++) {
        /* StarPU's worker spins in every setting. */
        row->series[at].sweeps = false;
        row->series[at].request.warm_ups = tasks;
    }
    bench_race_and_show(row, BENCH_CORES);

    /* Zero to two places: a driver's own threads never quite rest. */
    bench_at_most(row, "cores", row->series[BENCH_OURS].median, tasks ? 0.1 : 0.005);
}

const bench_entry bench_device_rows[] = {
    {"chain", "gpu", "A chain of 20,000 tiny kernels", chain, 1},
    {"chain-256", "gpu", "20,000 tiny kernels over 256 buffers", chain, 256},
    {"stencil-91", "gpu", "A stencil graph of width 8, 91 us a task", stencil, 91},
    {"stencil-24", "gpu", "A stencil graph of width 8, 24 us a task", stencil, 24},
    {"latency", "gpu", "One tiny task, from submission to completion", latency, 1000},
    {"host-busy", "gpu", "Host CPU during a long kernel", host_load, 1},
    {"host-idle", "gpu", "Host CPU when idle", host_load, 0},
    {"stream-malloc", "gpu", "32 x 64 MiB up, kernel, down, from the heap", stream_heap,
     BENCH_IN_HEAP},
    {"stream-owned", "gpu", "The same from owned data", stream_owned, BENCH_IN_PINNED},
    {"oversize", "gpu", "A split kernel over data 4 times the budget", oversize, 4},
    {"cpu-chain", "cpu", "A chain of 20,000 tiny kernels on the CPU", chain, 1},
    {0},
};
