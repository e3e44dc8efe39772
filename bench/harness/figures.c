/* Takes figures, prints them with their verdicts, and keeps them for the JSON report. */
#include "figures.h"
#include "command_line.h"

#include <clweave/types.h>

#include <err.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static struct {
    const char *path;
    bool judged;
    bool failed;
    json_t *whole;
    json_t *row;
} report;

double clock_seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void samples_add(samples *taken, double value)
{
    unsigned at = taken->count++;
    for (; at > 0 && taken->values[at - 1] > value; at--) {
        taken->values[at] = taken->values[at - 1];
    }
    taken->values[at] = value;
}

double samples_median(const samples *taken)
{
    unsigned count = taken->count;
    return count ? (taken->values[(count - 1) / 2] + taken->values[count / 2]) / 2 : NAN;
}

static void save(void)
{
    size_t style = JSON_INDENT(1) | JSON_REAL_PRECISION(6);
    if (report.path && json_dump_file(report.whole, report.path, style) != 0) {
        err(EXIT_USAGE, "cannot write '%s'", report.path);
    }
}

void figures_open(const char *path, bool judged)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    report.path = path;
    report.judged = judged;
    report.whole =
        json_pack("{si ss sb s[]}", "format", 1, "clweave", cw_version(), "judged", judged, "rows");
    save();
}

void figures_row(const char *name, const char *title)
{
    save();
    printf("%s: %s\n", name, title);
    report.row = json_pack("{ss ss s[] s[]}", "name", name, "title", title, "series", "results");
    json_array_append_new(json_object_get(report.whole, "rows"), report.row);
}

static void record(const char *list, json_t *item)
{
    json_array_append_new(json_object_get(report.row, list), item);
}

void figures_series(const char *label, const samples *taken, const char *unit)
{
    if (!taken->count) {
        return;
    }
    double median = samples_median(taken);
    double least = taken->values[0];
    double greatest = taken->values[taken->count - 1];
    printf("  %-28s %9.4g %s", label, median, unit);
    if (taken->count > 1) {
        printf(" (%.4g to %.4g)", least, greatest);
    }
    putchar('\n');
    record("series", json_pack("{ss ss sf sf sf}", "label", label, "unit", unit, "median", median,
                               "least", least, "greatest", greatest));
}

void figures_failure(const char *label, const char *reason)
{
    report.failed = true;
    printf("  %-28s FAILED: %s\n", label, reason);
    record("series", json_pack("{ss ss}", "label", label, "error", reason));
}

static void show(const char *what, double value, const char *relation, double target, bool met)
{
    if (isnan(value)) {
        return;
    }
    json_t *result = json_pack("{ss so?}", "what", what, "value", json_real(value));
    printf("  = %s: %.4g", what, value);
    if (relation && report.judged) {
        printf(", target %s %.3g: %s", relation, target, met ? "met" : "MISSED");
        json_object_update_new(
            result, json_pack("{ss sf sb}", "relation", relation, "target", target, "met", met));
    }
    putchar('\n');
    record("results", result);
}

void figures_show(const char *what, double value)
{
    show(what, value, NULL, 0, false);
}

void figures_at_most(const char *what, double value, double target)
{
    show(what, value, "<=", target, value <= target);
}

void figures_at_least(const char *what, double value, double target)
{
    show(what, value, ">=", target, value >= target);
}

int figures_close(void)
{
    save();
    json_decref(report.whole);
    return report.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
