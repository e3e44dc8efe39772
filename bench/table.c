/* Prints a row's figures and verdicts as they come, and adds them to its JSON record. */
#include "table.h"
#include "implementations.h"

#include <math.h>
#include <stdio.h>

static json_t *series_record(const bench_series *series, const char *unit)
{
    if (series->failed) {
        return json_pack("{ss ss}", "label", series->label, "error", series->text);
    }
    json_t *figures = json_array();
    for (unsigned at = 0; at < series->count; at++) {
        json_array_append_new(figures, json_real(series->figures[at]));
    }
    return json_pack("{ss ss sf sf sf so ss}", "label", series->label, "unit", unit, "median",
                     series->median, "least", series->figures[0], "greatest",
                     series->figures[series->count - 1], "figures", figures, "devices",
                     series->text);
}

void bench_show_series(bench_row *row, const char *unit)
{
    for (const bench_series *series = row->series; series < row->series + row->series_count;
         series++) {
        if (!series->failed && !series->count) {
            continue;
        }
        json_t *record = series_record(series, unit);
        json_array_append_new(json_object_get(row->record, "series"), record);
        if (series->failed) {
            printf("  %-24s FAILED: %s\n", series->label, series->text);
            continue;
        }
        printf("  %-24s %9.4g %s (%.4g to %.4g)", series->label, series->median, unit,
               series->figures[0], series->figures[series->count - 1]);
        if (series->setting.implementation && series->setting.implementation->spins) {
            const char *const *variant = bench_starpu_variants[series->setting.variant];
            printf(" %s, pipeline %s", variant[0], variant[1]);
            json_object_set_new(record, "scheduler", json_string(variant[0]));
            json_object_set_new(record, "pipeline", json_string(variant[1]));
        }
        putchar('\n');
    }
}

void bench_race_and_show(bench_row *row, bench_unit unit)
{
    static const char *const names[] = {"us a task", "GB/s", "cores"};
    bench_race(row, unit);
    bench_show_series(row, names[unit]);
}

static void show(bench_row *row, const char *what, double value, const char *relation,
                 double target, bool met)
{
    if (isnan(value)) {
        return;
    }
    json_t *record = json_pack("{ss so?}", "what", what, "value", json_real(value));
    json_array_append_new(json_object_get(row->record, "results"), record);
    printf("  = %s: ", what);
    if (isinf(value)) {
        printf("never");
    } else {
        printf("%.3g", value);
    }
    if (relation && row->judged) {
        row->failed |= !met && row->options.strict;
        printf(", target %s %.3g: %s", relation, target, met ? "met" : "MISSED");
        json_object_update_new(record, json_pack("{ss so? sb}", "relation", relation, "target",
                                                 json_real(target), "met", met));
    }
    putchar('\n');
}

void bench_show(bench_row *row, const char *what, double value)
{
    show(row, what, value, NULL, 0, false);
}

void bench_at_most(bench_row *row, const char *what, double value, double target)
{
    show(row, what, value, "<=", target, value <= target && isfinite(value));
}

void bench_at_least(bench_row *row, const char *what, double value, double target)
{
    show(row, what, value, ">=", target, value >= target);
}

double bench_ratio(const bench_row *row, size_t series, size_t over)
{
    return row->series[series].median / row->series[over].median;
}
