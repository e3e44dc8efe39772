/* Takes figures, prints them with their verdicts, and keeps them for the JSON report. */
#ifndef BENCH_HARNESS_FIGURES_H
#define BENCH_HARNESS_FIGURES_H

#include <stdbool.h>
#include <time.h>

enum { MAX_SAMPLES = 99 };

typedef struct samples {
    unsigned count;
    double values[MAX_SAMPLES];
} samples;

double clock_seconds(clockid_t clock);

void samples_add(samples *taken, double value);

/* NaN if there are none. */
double samples_median(const samples *taken);

/* Begins the report. `path` may be NULL. Targets are shown only if it is `judged`. */
void figures_open(const char *path, bool judged);

/* Begins a row, to which the calls below add. */
void figures_row(const char *name, const char *title);

/* The median, least and greatest. Nothing is shown if there are no samples. */
void figures_series(const char *label, const samples *taken, const char *unit);
void figures_failure(const char *label, const char *reason);

/* A derived figure. Nothing is shown for NaN, which is what a failed series gives. */
void figures_show(const char *what, double value);
void figures_at_most(const char *what, double value, double target);
void figures_at_least(const char *what, double value, double target);

/* Writes the report, and returns the exit status: a failure counts, a missed target does not. */
int figures_close(void);

#endif
