/* Turns measured rows into ratios, verdicts and tables. */
#include "show.h"

#include <math.h>
#include <stdio.h>

enum { LABEL_BYTES = 64 };

static const double FIRST_RUN_TARGET = 1.5;
static const double MEAN_TARGET = 0.8;

static double warm(const measured_row *measured, size_t position)
{
    return samples_median(&measured->outcomes[position].warm.total);
}

static double first(const measured_row *measured, size_t position)
{
    return samples_median(&measured->outcomes[position].first.total);
}

void show_phase_heading(void)
{
    printf("  %-16s %9s", "ms", "total");
    for (size_t at = 0; at < PHASE_COUNT; at++) {
        printf(" %9s", phase_names[at]);
    }
    putchar('\n');
}

void show_phases(const char *label, const pass_times *times)
{
    printf("  %-16s %9.3f", label, times->total);
    for (size_t at = 0; at < PHASE_COUNT; at++) {
        printf(" %9.3f", times->phases[at]);
    }
    putchar('\n');
}

static void show_total(const char *label, const timings *taken)
{
    figures_series(label, &taken->total, "ms");
}

static void show_median_phases(const char *label, const timings *taken)
{
    pass_times medians = {.total = samples_median(&taken->total)};
    for (size_t at = 0; at < PHASE_COUNT; at++) {
        medians.phases[at] = samples_median(&taken->phases[at]);
    }
    show_phases(label, &medians);
}

static void for_each_series(const measured_row *measured,
                            void (*show)(const char *label, const timings *taken))
{
    for (size_t at = 0; at < 2 * measured->count; at++) {
        const outcome *of = &measured->outcomes[at % measured->count];
        bool is_warm = at < measured->count;
        char label[LABEL_BYTES];
        snprintf(label, sizeof label, "%s, %s", of->who.label, is_warm ? "warm" : "first");
        if (!of->failure) {
            show(label, is_warm ? &of->warm : &of->first);
        }
    }
}

static void show_ratios(const measured_row *measured)
{
    double baseline = warm(measured, BASELINE);
    double target = measured->row->warm_target;
    if (measured->row->kind == ROW_SUB_DEVICES) {
        figures_at_least("speed-up, warm", baseline / warm(measured, OURS), target);
        return;
    }
    figures_at_most("warm, over plain", warm(measured, OURS) / baseline, target);
    if (measured->row->kind == ROW_APPLICATION) {
        double ours = first(measured, OURS);
        double by_default = first(measured, OURS_BY_DEFAULT);
        figures_show("warm, default devices, over plain",
                     warm(measured, OURS_BY_DEFAULT) / baseline);
        figures_show("first, over plain's first", ours / first(measured, BASELINE));
        figures_show("first, over plain's warm", ours / baseline);
        figures_at_most("first, default devices, over plain's first",
                        by_default / first(measured, BASELINE), FIRST_RUN_TARGET);
        figures_show("first, default devices, over plain's warm", by_default / baseline);
    }
}

void show_row(const measured_row *measured, bool with_phases)
{
    figures_row(measured->row->program->name, measured->row->program->title);
    for (size_t at = 0; at < measured->count; at++) {
        if (measured->outcomes[at].failure) {
            figures_failure(measured->outcomes[at].who.label, measured->outcomes[at].failure);
        }
    }
    for_each_series(measured, show_total);
    show_ratios(measured);
    if (with_phases) {
        show_phase_heading();
        for_each_series(measured, show_median_phases);
    }
}

void show_cramped(const app *program, const cramped_outcome *found)
{
    const double mebibyte = 1 << 20;
    figures_row(program->name, program->title);
    if (found->refusal[0] && program->is_irregular) {
        printf("  refused, as it gathers or scatters: %s\n", found->refusal);
    } else if (found->failure || found->refusal[0]) {
        figures_failure("a quarter", found->failure ? found->failure : found->refusal);
    } else if (!found->is_equal) {
        figures_failure("a quarter", "the result differs from that without a limit");
    } else {
        figures_show("data, MiB", (double)found->data_bytes / mebibyte);
        figures_show("peak, MiB", (double)found->peak_bytes / mebibyte);
        figures_show("moved, MiB", (double)found->moved_bytes / mebibyte);
        figures_show("last pass, ms", found->milliseconds);
        figures_show("over that without a limit", found->milliseconds / found->roomy_milliseconds);
    }
}

static void show_summary_line(const measured_row *measured)
{
    double plain_warm = warm(measured, BASELINE);
    double plain_first = first(measured, BASELINE);
    printf("  %-10s %8.2f %8.2f | %8.2f %8.2f | %8.2f %8.2f | %8.2f %8.2f\n",
           measured->row->program->name, plain_warm, plain_first, warm(measured, OURS) / plain_warm,
           warm(measured, OURS_BY_DEFAULT) / plain_warm, first(measured, OURS) / plain_first,
           first(measured, OURS_BY_DEFAULT) / plain_first, first(measured, OURS) / plain_warm,
           first(measured, OURS_BY_DEFAULT) / plain_warm);
}

void show_summary(const measured_row *measured, size_t count)
{
    /* The applications come first among the rows. */
    size_t applications = 0;
    while (applications < count && measured[applications].row->kind == ROW_APPLICATION) {
        applications++;
    }
    if (!applications) {
        return;
    }
    figures_row("mean", "The applications together");
    puts("                     plain, ms |       warm / warm |     first / first |      first / "
         "warm\n"
         "                 warm    first |  clweave  default |  clweave  default |  clweave  "
         "default");
    double logarithms = 0;
    for (size_t at = 0; at < applications; at++) {
        show_summary_line(&measured[at]);
        logarithms += log(warm(&measured[at], OURS) / warm(&measured[at], BASELINE));
    }
    figures_at_most("warm, over plain, geometric mean", exp(logarithms / (double)applications),
                    MEAN_TARGET);
    for (size_t at = 0; at < measured->count; at++) {
        printf("  (%s on %s)\n", measured->outcomes[at].who.label, measured->outcomes[at].devices);
    }
}
