/* clweave-fusion: runs chains of small kernels on plain OpenCL, apart and fused by hand, and on
 * clweave, unfused and fused. */
#include "harness/allocate.h"
#include "harness/command_line.h"
#include "harness/figures.h"
#include "workload.h"

#include <getopt.h>
#include <math.h>

enum { TIMED_RUNS = 7 };

/* A default runtime is timed once its share of fused launches has been steady for a while. */
static const double STEADY_SECONDS = 1.5;
static const double LONGEST_WAIT_SECONDS = 15;

static const char usage[] =
    "usage: clweave-fusion [--devices gpu|cpu] [--quick] [ROW]...\n"
    "The rows are stages, tiny and gradients. clweave has its default settings, and is timed once\n"
    "it has begun to fuse by itself.\n\n"
    "      --devices KIND     the default is the GPU\n"
    "      --quick            tiny sizes on the CPU, to test the benchmark itself; no verdicts\n\n"
    "The exit status is 1 if a run fails or any bit differs. A missed target leaves it 0.\n";

typedef struct row {
    const char *name, *title;
    workload (*make)(bool quick);
    double gpu_target, cpu_target; /* times as fast as plain OpenCL; 0 for none */
} row;

static const row rows[] = {
    {"stages", "Six element-wise kernels over 512 MiB", stages_workload, 5, 3},
    {"tiny", "A chain of 20,000 tiny kernels", tiny_workload, 2, 0},
    {"gradients", "Conjugate gradients, 100 passes over a million unknowns", gradients_workload,
     1.5, 0},
};

enum { ROW_COUNT = sizeof rows / sizeof *rows };

static const char *name_of(size_t at)
{
    return rows[at].name;
}

static void wait_for_fusion(void)
{
    double start = clock_seconds(CLOCK_MONOTONIC);
    double changed = 0;
    for (double waited = 0;
         waited < LONGEST_WAIT_SECONDS && (changed == 0 || waited < changed + STEADY_SECONDS);) {
        double last = clweave_fused_share();
        on_clweave.run();
        waited = clock_seconds(CLOCK_MONOTONIC) - start;
        changed = clweave_fused_share() != last ? waited : changed;
    }
    figures_show("seconds until it fused as it then stayed", changed);
}

static double measure(const char *label, const contender *way, const workload *work,
                      const char *kind, const cw_runtime_params *params, float *result)
{
    bool fuses = params && !params->no_fuse;
    samples seconds = {0};
    way->open(work, kind, params);
    way->run();
    if (fuses && !params->eager_fuse) {
        wait_for_fusion();
    }
    for (int i = 0; i < TIMED_RUNS; i++) {
        double start = clock_seconds(CLOCK_MONOTONIC);
        way->run();
        samples_add(&seconds, 1e3 * (clock_seconds(CLOCK_MONOTONIC) - start));
    }
    figures_series(label, &seconds, "ms");
    if (fuses) {
        figures_show("share of launches fused", clweave_fused_share());
    }
    way->close(result);
    return samples_median(&seconds);
}

/* Kernels that are fused by hand may round differently. */
static bool are_close(const float *expected, const float *found, size_t length)
{
    bool are = true;
    for (size_t i = 0; are && i < length; i++) {
        are = fabsf(found[i] - expected[i]) <= 1e-3F * (1 + fabsf(expected[i]));
    }
    return are;
}

static void run_row(const row *chosen, const char *kind, bool quick)
{
    workload work = chosen->make(quick);
    size_t length = work.lengths[work.result];
    float *expected = allocate(length, sizeof(float));
    float *found = allocate(length, sizeof(float));
    figures_row(chosen->name, chosen->title);
    double plain = measure("plain OpenCL", &on_opencl, &work, kind, NULL, expected);
    if (work.by_hand[0].kernel) {
        workload edited = work;
        memcpy(edited.pass, work.by_hand, sizeof edited.pass);
        measure("plain, fused by hand", &on_opencl, &edited, kind, NULL, found);
        if (!are_close(expected, found, length)) {
            figures_failure("by hand", "its result differs from that of the separate kernels");
        }
    }
    double ours = 0;
    for (int fuses = 0; fuses < 2; fuses++) {
        const char *label = fuses ? "fused" : "unfused";
        ours = measure(label, &on_clweave, &work, kind,
                       cw_runtime_params(.no_fuse = !fuses, .eager_fuse = fuses && quick), found);
        if (memcmp((const void *)expected, (const void *)found, length * sizeof(float)) != 0) {
            figures_failure(label, "its bits differ from plain OpenCL's");
        }
    }
    double target = strcmp(kind, "gpu") == 0 ? chosen->gpu_target : chosen->cpu_target;
    if (target > 0) {
        figures_at_least("times as fast as plain", plain / ours, target);
    } else {
        figures_show("times as fast as plain", plain / ours);
    }
    free(expected);
    free(found);
}

int main(int count, char **words)
{
    static const struct option options[] = {{"devices", required_argument, NULL, 'd'},
                                            {"quick", no_argument, NULL, 'q'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    const char *kind = NULL;
    bool quick = false;
    for (int option; (option = getopt_long(count, words, "", options, NULL)) != -1;) {
        if (option != 'q' &&
            (option != 'd' || (strcmp(optarg, "gpu") != 0 && strcmp(optarg, "cpu") != 0))) {
            command_line_show_usage(usage, option == 'h');
        }
        quick |= option == 'q';
        kind = option == 'd' ? optarg : kind;
    }
    bool chosen[ROW_COUNT] = {false};
    command_line_choose(words + optind, name_of, ROW_COUNT, chosen);
    figures_open(NULL, !quick);
    for (size_t i = 0; i < ROW_COUNT; i++) {
        if (chosen[i]) {
            run_row(&rows[i], kind ? kind : quick ? "cpu" : "gpu", quick);
        }
    }
    return figures_close();
}
