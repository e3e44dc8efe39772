/* Turns measured rows into ratios, verdicts and tables. */
#ifndef BENCH_APPS_SHOW_H
#define BENCH_APPS_SHOW_H

#include "cramped.h"
#include "measure.h"

void show_row(const measured_row *measured, bool with_phases);

/* The applications side by side, their geometric mean, and the devices. */
void show_summary(const measured_row *measured, size_t count);

/* A refusal is a failure, unless the application gathers or scatters. */
void show_cramped(const app *program, const cramped_outcome *found);

/* A table of phases. */
void show_phase_heading(void);
void show_phases(const char *label, const pass_times *times);

#endif
