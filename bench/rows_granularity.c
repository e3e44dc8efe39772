/* Task Bench's METG(50%): the wall time a task at which half the best throughput is left. */
#include "rows.h"

#include <math.h>
#include <stdio.h>

enum { MAX_POINTS = 12, CONTENDERS = 3, SWEEP_MICROSECONDS = 32 };

/* One contender's measurements, from the longest kernel down. */
typedef struct curve {
    double microseconds[MAX_POINTS]; /* of wall time a task */
    double throughput[MAX_POINTS];   /* in rounds a microsecond */
    size_t count;
    double peak; /* NaN for one that took no part */
} curve;

/* Where the curve last falls through half of `peak`; infinite if it never gets that high. */
static double half_point(const curve *line, double peak)
{
    if (isnan(line->peak)) {
        return NAN;
    }
    for (size_t at = line->count; at-- > 0;) {
        if (line->throughput[at] < peak / 2) {
            continue;
        }
        if (at + 1 == line->count) {
            return line->microseconds[at];
        }
        double part =
            (line->throughput[at] - peak / 2) / (line->throughput[at] - line->throughput[at + 1]);
        return line->microseconds[at] * (1 - part) + line->microseconds[at + 1] * part;
    }
    return INFINITY;
}

/* Races at one length, with about 30 ms of kernels. */
static uint32_t race_at(bench_row *row, bench_pattern pattern, double microseconds)
{
    size_t steps = (size_t)fmin(fmax(30000 / microseconds / BENCH_WIDTH, 16), 128);
    uint32_t rounds = bench_rounds_for(row, microseconds);
    for (size_t at = 0; at < CONTENDERS; at++) {
        row->series[at].request.workload =
            bench_graph(pattern, bench_size(row, steps, 4) * BENCH_WIDTH, rounds);
    }
    bench_race(row, BENCH_MICROSECONDS_A_TASK);
    return rounds;
}

/* Adds a point to every curve. False once all have fallen below half of their own peaks. */
static bool extend(bench_row *row, bench_pattern pattern, double microseconds, curve *lines)
{
    uint32_t rounds = race_at(row, pattern, microseconds);
    json_t *point = json_pack("{sf si}", "kernel_us", microseconds, "rounds", (int)rounds);
    json_array_append_new(json_object_get(row->record, "points"), point);
    printf("  at %4g us:", microseconds);
    bool holds = false;
    for (size_t at = 0; at < CONTENDERS; at++) {
        const bench_series *series = &row->series[at];
        curve *line = &lines[at];
        if (isnan(series->median)) {
            line->peak = NAN;
            continue;
        }
        double throughput = rounds / series->median;
        line->microseconds[line->count] = series->median;
        line->throughput[line->count++] = throughput;
        line->peak = fmax(line->peak, throughput);
        holds |= throughput >= line->peak / 2;
        json_object_set_new(point, series->label, json_real(series->median));
        printf(" %s %-7.4g", series->label, series->median);
    }
    putchar('\n');
    return holds && rounds > 1;
}

static void granularity(bench_row *row, unsigned pattern)
{
    bench_enter_all(row, (bench_workload){0});
    if (row->series[BENCH_STARPU].sweeps) {
        race_at(row, pattern, SWEEP_MICROSECONDS);
    }
    json_object_set_new(row->record, "points", json_array());
    curve lines[CONTENDERS] = {0};
    double length = 256;
    for (size_t point = 0; point < bench_size(row, MAX_POINTS, 2); point++) {
        if (!extend(row, pattern, length, lines)) {
            break;
        }
        length /= 2;
    }
    bench_show_series(row, "us a task at the shortest length");

    double best = fmax(lines[0].peak, fmax(lines[1].peak, lines[2].peak));
    double rival =
        fmin(half_point(&lines[BENCH_PLAIN], best), half_point(&lines[BENCH_STARPU], best));
    for (size_t at = 0; at < CONTENDERS; at++) {
        char what[BENCH_TEXT];
        snprintf(what, sizeof what, "%s, METG(50%%) in us", row->series[at].label);
        if (at == BENCH_OURS && !isnan(rival)) {
            bench_at_most(row, what, half_point(&lines[at], best), rival);
        } else {
            bench_show(row, what, half_point(&lines[at], best));
        }
        snprintf(what, sizeof what, "%s, its peak over the best", row->series[at].label);
        bench_show(row, what, lines[at].peak / best);
        if (lines[at].peak < best) {
            snprintf(what, sizeof what, "%s, us at half its own peak", row->series[at].label);
            bench_show(row, what, half_point(&lines[at], lines[at].peak));
        }
    }
}

const bench_entry bench_granularity_rows[] = {
    {"metg-stencil", "gpu", "METG(50%), stencil; wall us a task by kernel length", granularity,
     BENCH_STENCIL},
    {"metg-fft", "gpu", "METG(50%), FFT", granularity, BENCH_FFT},
    {"metg-tree", "gpu", "METG(50%), tree", granularity, BENCH_TREE},
    {"metg-all", "gpu", "METG(50%), all to all", granularity, BENCH_ALL_TO_ALL},
    {0},
};
