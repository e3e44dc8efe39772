/* Prints a row's figures and verdicts as they come, and adds them to its JSON record. */
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include "race.h"

/* Every contender that took part: its median, its least and greatest figure, and its devices. */
void bench_show_series(bench_row *row, const char *unit);

/* bench_race, then bench_show_series. */
void bench_race_and_show(bench_row *row, bench_unit unit);

/* A derived figure. Nothing is shown for NaN, which is what a missing contender gives. */
void bench_show(bench_row *row, const char *what, double value);
void bench_at_most(bench_row *row, const char *what, double value, double target);
void bench_at_least(bench_row *row, const char *what, double value, double target);

/* The median of one contender over that of another. */
double bench_ratio(const bench_row *row, size_t series, size_t over);

#endif
