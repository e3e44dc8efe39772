/* Shows how far a run is. */
#include "batch/progress.h"

#include "support/terminal.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

void progress_start(progress *shown, cw_runtime *runtime, size_t total, meter *gauge)
{
    const char *terminal = getenv("TERM");
    *shown = (progress){
        .runtime = runtime,
        .total = total,
        .gauge = gauge,
        .is_terminal = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
        .start = cw_runtime_seconds(runtime),
        .busy = allocate(cw_runtime_device_count(runtime), sizeof *shown->busy),
    };
    shown->last = shown->start;
}

void progress_clear(progress *shown)
{
    free(shown->busy);
}

/* Skipped items take no time, so they do not count towards the rate. */
static void print_items(FILE *line, const progress *shown, tally items, double elapsed)
{
    fprintf(line, "%zu/%zu items", tally_total(items), shown->total);
    if (items.failed) {
        fprintf(line, " (%zu failed)", items.failed);
    }
    double rate = (double)(items.done + items.failed) / elapsed;
    if (rate > 0) {
        fprintf(line, ", %.*f/s, %s left", rate < 10 ? 2 : 0, rate,
                seconds_phrase((double)(shown->total - tally_total(items)) / rate).text);
    }
}

static void print_passes(FILE *line, meter_reading loop)
{
    if (loop.done < loop.passes) {
        fprintf(line, ", pass %zu/%zu", loop.done + 1, loop.passes);
    }
    if (loop.seconds_left > 0) {
        fprintf(line, ", %s%s left", loop.may_stop_early ? "at most " : "",
                seconds_phrase(loop.seconds_left).text);
    }
}

static void print_loads(FILE *line, progress *shown, double interval)
{
    size_t launches = 0;
    fputs(", load", line);
    for (size_t i = 0; i < cw_runtime_device_count(shown->runtime); i++) {
        cw_device_stats stats = {.struct_size = sizeof stats};
        if (cw_device_read_stats(cw_runtime_device(shown->runtime, i), &stats) != CW_OK) {
            fputs(" lost", line);
            continue;
        }
        /* A launch counts only once it has ended, so what exceeds the interval is carried over. */
        double busy = fmax(fmin(stats.busy_seconds - shown->busy[i], interval), 0);
        fprintf(line, " %.0f%%", 100 * busy / interval);
        shown->busy[i] += busy;
        launches += stats.launches;
    }
    if (shown->total == 0) {
        fprintf(line, ", %zu launch%s", launches, launches == 1 ? "" : "es");
    }
}

void progress_update(progress *shown, tally items)
{
    double now = cw_runtime_seconds(shown->runtime);
    double elapsed = now - shown->start;

    /* A log of a long batch stays short: its lines thin out to one a minute. */
    double pause = shown->is_terminal ? 0.2 : fmin(fmax(elapsed / 4, 1), 60);
    if (now - shown->last < pause) {
        return;
    }
    char *text = NULL;
    size_t length = 0;
    FILE *line = allocated(open_memstream(&text, &length));
    if (shown->total) {
        print_items(line, shown, items, elapsed);
    } else {
        fprintf(line, "running for %s", seconds_phrase(elapsed).text);
    }
    if (shown->gauge) {
        print_passes(line, meter_read(shown->gauge, now));
    }
    print_loads(line, shown, now - shown->last);
    fclose(line);
    shown->last = now;
    if (shown->is_terminal) {
        show_progress(allocated(text));
    } else {
        say("%s", (char *)allocated(text));
    }
    free(text);
}
