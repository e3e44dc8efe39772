/* clweave-reading: measures what inference adds to a build and to a task. */
#include "trial.h"

#include "harness/child.h"
#include "harness/command_line.h"
#include "harness/figures.h"

#include <err.h>
#include <ftw.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { SHORT_LINES = 50, LONG_LINES = 5000, TASKS = 20000, QUICK_TASKS = 10, LIMIT_SECONDS = 120 };

static const char usage[] =
    "usage: clweave-reading [OPTION]...\n"
    "Builds sources and adds tasks with and without inference, each time in a fresh process.\n"
    "CLWEAVE_DEVICES chooses the devices.\n\n"
    "  -r, --repetitions N    of each measurement (default 7)\n"
    "  -j, --json FILE        also write the results here\n"
    "      --quick            tiny sizes, to test the benchmark itself; no verdicts\n\n"
    "The exit status is 1 if a source was not built or not read. A missed target leaves it 0.\n";

typedef struct command {
    unsigned repetitions;
    const char *json_path;
    bool quick;
} command;

/* Each without inference, and with it. */
typedef struct results {
    samples cold[2], cached[2], task[2];
} results;

static command read_options(int count, char **words)
{
    static const struct option known[] = {
        {"repetitions", required_argument, NULL, 'r'},
        {"json", required_argument, NULL, 'j'},
        {"quick", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    command given = {.repetitions = 7};
    for (int option; (option = getopt_long(count, words, "r:j:h", known, NULL)) != -1;) {
        if (option == 'r') {
            given.repetitions = command_line_count(optarg, MAX_SAMPLES);
        } else if (option == 'j') {
            given.json_path = optarg;
        } else if (option == 'q') {
            given.quick = true;
        } else {
            command_line_show_usage(usage, option == 'h');
        }
    }
    if (optind < count) {
        command_line_show_usage(usage, false);
    }
    return given;
}

static void serve(const void *argument)
{
    timings taken = trial_run(argument);
    child_reply(&taken, sizeof taken);
}

static bool run_in_child(const trial *asked, timings *taken)
{
    child process = child_start(serve, asked);
    bool answered = child_await_reply(&process, taken, sizeof *taken, LIMIT_SECONDS);
    child_kill(&process);
    child_reap();
    if (!answered) {
        figures_failure(asked->infers ? "with inference" : "without", process.failure);
    }
    return answered;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

/* The first process finds the caches empty, and the second finds what the first has left. */
static void measure_once(trial asked, results *all)
{
    const char *parent = getenv("TMPDIR");
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/clweave-reading-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(folder)) {
        err(EXIT_FAILURE, "cannot make %s", folder);
    }
    asked.folder = folder;
    timings cold;
    timings cached;
    if (run_in_child(&asked, &cold) && run_in_child(&asked, &cached)) {
        samples_add(&all->cold[asked.infers], cold.build_seconds * 1e3);
        samples_add(&all->cached[asked.infers], cached.build_seconds * 1e3);
        samples_add(&all->task[asked.infers], cached.task_seconds * 1e6);
    }
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static results measure(unsigned lines, const command *given)
{
    results all = {0};
    for (unsigned i = 0; i < 2 * given->repetitions; i++) {
        measure_once(
            (trial){.lines = lines, .tasks = given->quick ? QUICK_TASKS : TASKS, .infers = i % 2},
            &all);
    }
    return all;
}

/* Returns what inference adds. */
static double show(const samples pair[2], const char *unit)
{
    figures_series("without", &pair[0], unit);
    figures_series("with inference", &pair[1], unit);
    return samples_median(&pair[1]) - samples_median(&pair[0]);
}

int main(int count, char **words)
{
    command given = read_options(count, words);
    figures_open(given.json_path, !given.quick);

    figures_row("cold", "A first build of 50 lines");
    results all = measure(SHORT_LINES, &given);
    figures_at_most("added, %", 100 * show(all.cold, "ms") / samples_median(&all.cold[0]), 10);
    figures_row("cached", "The same build in the next process");
    figures_at_most("added, ms", show(all.cached, "ms"), 5);
    figures_row("task", "Adding a repeated task with cw_use");
    figures_at_most("added, us", show(all.task, "us"), 0.3);

    figures_row("long-cold", "A first build of 5,000 lines");
    all = measure(given.quick ? 2 * SHORT_LINES : LONG_LINES, &given);
    figures_at_most("added, ms", show(all.cold, "ms"), 2000);
    figures_row("long-cached", "The same build in the next process");
    figures_show("added, ms", show(all.cached, "ms"));
    return figures_close();
}
