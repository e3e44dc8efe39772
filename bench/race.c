/* Measures a row's contenders in turn, after finding StarPU's best setting for the workload. */
#include "race.h"
#include "implementations.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    TRIAL_SHRINK = 8,       /* a sweep runs this much less of the workload */
    LARGE_BYTES = 16 << 20, /* past which only the last repetition is read back */
    STARTING_SECONDS = 20   /* more for StarPU, which measures the bus when it first starts */
};

const char *const bench_starpu_variants[BENCH_STARPU_VARIANTS][2] = {
    {"eager", "0"}, {"eager", "2"}, {"eager", "4"}, {"lws", "0"},  {"lws", "2"},
    {"lws", "4"},   {"dmda", "0"},  {"dmda", "2"},  {"dmda", "4"},
};

size_t bench_size(const bench_row *row, size_t full, size_t quick)
{
    return row->options.quick ? quick : full;
}

bench_series *bench_enter(bench_row *row, const char *label, bench_setting setting,
                          bench_workload workload)
{
    bench_series *series = &row->series[row->series_count++];
    *series = (bench_series){
        .label = label,
        .setting = setting,
        .request = {.workload = workload, .warm_ups = 1},
        .median = NAN,
    };
    if (setting.implementation == &bench_on_clweave) {
        /* A first launch includes compilation, so the cost model needs a second run. */
        series->request.warm_ups = 2;
    }
    return series;
}

bench_series *bench_enter_gauge(bench_row *row, const char *label, bench_gauge gauge,
                                unsigned variant, bench_workload workload)
{
    bench_setting setting = {.devices = "", .variant = variant};
    bench_series *series = bench_enter(row, label, setting, workload);
    series->request.gauge = gauge;
    return series;
}

void bench_enter_all(bench_row *row, bench_workload workload)
{
    bench_setting setting = {.implementation = &bench_on_clweave, .devices = row->device};
    bench_enter(row, "clweave", setting, workload);
    setting.implementation = &bench_on_opencl;
    bench_enter(row, "plain", setting, workload);
#if BENCH_HAS_STARPU
    setting.implementation = &bench_on_starpu;
#else
    setting.implementation = NULL;
#endif
    int variant = row->options.starpu_variant;
    setting.variant = variant < 0 ? 0 : (unsigned)variant;
    bench_enter(row, "starpu", setting, workload)->sweeps = variant < 0;
}

static bool takes_part(const bench_row *row, const bench_series *series)
{
    const bench_implementation *implementation = series->setting.implementation;
    if (series->failed || (!implementation && !series->request.gauge)) {
        return false;
    }
    return strstr(row->options.implementations, implementation ? implementation->name : "clweave");
}

static bench_reply ask(const bench_row *row, const bench_setting *setting,
                       const bench_request *request)
{
    bool starpu = setting->implementation && setting->implementation->spins;
    return bench_ask(setting, request,
                     row->options.limit_seconds + (starpu ? STARTING_SECONDS : 0));
}

static void sweep(const bench_row *row, bench_series *series)
{
    /* A setting that has once hung or crashed is not worth the wait again. */
    static bool broken[BENCH_STARPU_VARIANTS];

    bench_setting setting = series->setting;
    bench_request trial = series->request;
    trial.workload = bench_shrunk(trial.workload, TRIAL_SHRINK);
    trial.verify = true;
    double best = INFINITY;
    for (setting.variant = 0; setting.variant < BENCH_STARPU_VARIANTS; setting.variant++) {
        for (unsigned attempt = 0; attempt < 2 && !broken[setting.variant]; attempt++) {
            bench_reply reply = ask(row, &setting, &trial);
            if (reply.failed) {
                broken[setting.variant] = true;
                printf("  StarPU with %s and pipeline %s is dropped: %s\n",
                       bench_starpu_variants[setting.variant][0],
                       bench_starpu_variants[setting.variant][1], reply.text);
            } else if (reply.seconds < best) {
                best = reply.seconds;
                series->setting = setting;
            }
        }
    }
    series->sweeps = false;
}

static double figure_of(bench_unit unit, const bench_workload *workload, const bench_reply *reply)
{
    double bytes = (double)(workload->tasks * workload->elements * sizeof(uint32_t));
    switch (unit) {
    case BENCH_MICROSECONDS_A_TASK:
        return reply->seconds * 1e6 / (double)workload->tasks;
    case BENCH_GIGABYTES_A_SECOND:
        return 2 * bytes / reply->seconds * 1e-9;
    case BENCH_CORES:
        return reply->cpu_seconds / reply->seconds;
    default:
        return reply->value;
    }
}

static void measure(bench_row *row, bench_series *series, bench_unit unit)
{
    /* Each run starts from the last one's result, and the kernels on large arrays can be inverted,
     * so a wrong element in any repetition is still wrong after the last. */
    const bench_workload *workload = &series->request.workload;
    series->request.verify = series->count + 1 == row->options.repetitions ||
                             workload->arrays * workload->elements * sizeof(uint32_t) < LARGE_BYTES;
    bench_reply reply = ask(row, &series->setting, &series->request);
    memcpy(series->text, reply.text, sizeof series->text);
    if (reply.failed) {
        series->failed = true;
        row->failed = true;
    } else {
        series->figures[series->count++] = figure_of(unit, workload, &reply);
    }
}

static int compare_figures(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void bench_race(bench_row *row, bench_unit unit)
{
    bench_series *end = row->series + row->series_count;
    for (bench_series *series = row->series; series < end; series++) {
        series->count = 0;
        series->median = NAN;
        if (series->sweeps && takes_part(row, series)) {
            sweep(row, series);
        }
    }
    for (unsigned repetition = 0; repetition < row->options.repetitions; repetition++) {
        for (bench_series *series = row->series; series < end; series++) {
            if (takes_part(row, series)) {
                measure(row, series, unit);
            }
        }
    }
    for (bench_series *series = row->series; series < end; series++) {
        if (series->count && !series->failed) {
            qsort(series->figures, series->count, sizeof(double), compare_figures);
            series->median =
                (series->figures[(series->count - 1) / 2] + series->figures[series->count / 2]) / 2;
        }
    }
}

/* The least of a few timings of the stencil graph, a task; NaN on failure. */
static double time_rounds(const bench_row *row, uint32_t rounds)
{
    bench_setting setting = {.implementation = &bench_on_opencl, .devices = row->device};
    bench_request request = {.workload = bench_graph(BENCH_STENCIL, 128, rounds), .warm_ups = 1};
    double least = NAN;
    for (int attempt = 0; attempt < 3; attempt++) {
        bench_reply reply = ask(row, &setting, &request);
        if (reply.failed) {
            return NAN;
        }
        least = fmin(least, figure_of(BENCH_MICROSECONDS_A_TASK, &request.workload, &reply));
    }
    return least;
}

uint32_t bench_rounds_for(bench_row *row, double microseconds)
{
    /* A line through two timings. All rows that ask are on one device. */
    static double slope;
    static double intercept;
    if (row->options.quick) {
        return (uint32_t)fmin(microseconds, 64);
    }
    if (!(slope > 0)) {
        uint32_t rounds = 256;
        while (time_rounds(row, rounds) < 100) {
            rounds *= 2;
        }
        double longer = time_rounds(row, rounds);
        slope = (longer - time_rounds(row, rounds / 4)) / (0.75 * rounds);
        intercept = longer - slope * rounds;
    }
    /* Below a few times the cost of a launch, the length is that of the kernel alone. */
    double length = microseconds > 4 * intercept ? microseconds - intercept : microseconds * 0.75;
    return slope > 0 ? (uint32_t)fmin(fmax(length / slope, 1), UINT32_MAX) : 1;
}
