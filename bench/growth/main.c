/* clweave-growth: measures each shape of work at two sizes, in a child process for each. */
#include "shapes.h"

#include "harness/child.h"
#include "harness/command_line.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>

enum { MAX_SIZE = 10000000, QUICK_SIZE = 12, LABEL_BYTES = 32 };

static const char usage[] =
    "usage: clweave-growth [OPTION]... [ROW]...\n"
    "Measures how clweave's own cost grows with the work, and checks every result.\n"
    "A ROW is a name, or a pattern such as 'c*'. With none, all rows run.\n\n"
    "  -l, --list             name the rows\n"
    "  -r, --repetitions N    fresh processes for each size (default 3)\n"
    "  -j, --json FILE        also write the results here\n"
    "  -t, --limit SECONDS    give a measurement up after this long (default 60)\n"
    "  -s, --size N           run the rows once at this size, in this process, for profilers\n"
    "      --opencl           run the simulated rows on a CPU device, and check their values too;\n"
    "                         no verdicts, as the driver's and the kernels' time then count\n"
    "      --quick            tiny sizes, to test the benchmark itself; no verdicts\n\n"
    "The exit status is 1 if a shape failed or was wrong. A missed target leaves it 0.\n";

typedef struct row {
    const char *name;
    const char *title;
    double (*shape)(const machine *on, size_t size);
    size_t small; /* 0 for a row of memory, whose one figure is judged instead of a ratio */
    size_t large;
    double target;
    unsigned simulated_gpus;
} row;

static const row rows[] = {
    {"corners", "Shrinking corners of one matrix", shape_corners, 800, 8000, 15, 1},
    {"copies", "A copy for each tile", shape_copies, 2000, 20000, 15, 1},
    {"fills", "A fill for each tile", shape_fills, 2000, 20000, 15, 1},
    {"read-back", "Reading a tiled result back", shape_read_back, 6000, 60000, 15, 2},
    {"all-to-all", "Tiles that each read a whole array that tiles wrote", shape_all_to_all, 400,
     4000, 15, 1},
    {"borrows", "Overlapping read-only borrows", shape_borrows, 2000, 20000, 15, 1},
    {"maps", "Maps held at once", shape_maps, 700, 7000, 15, 1},
    {"cancels", "Runs cancelled one by one", shape_cancels, 2000, 20000, 15, 1},
    {"waiters", "Threads that wait for the same 4,000 runs", shape_waiters, 2, 200, 2, 0},
    {"temporaries", "Released temporaries of 4 MiB that pass through the host", shape_temporaries,
     0, 150, 64, 0},
};

enum { ROW_COUNT = sizeof rows / sizeof *rows };

typedef struct command {
    unsigned repetitions;
    double limit_seconds;
    size_t size;
    const char *json_path;
    bool lists;
    bool opencl;
    bool quick;
} command;

typedef struct trial {
    const row *row;
    size_t size;
    bool opencl;
} trial;

static command read_options(int count, char **words)
{
    static const struct option known[] = {
        {"list", no_argument, NULL, 'l'},
        {"repetitions", required_argument, NULL, 'r'},
        {"json", required_argument, NULL, 'j'},
        {"limit", required_argument, NULL, 't'},
        {"size", required_argument, NULL, 's'},
        {"opencl", no_argument, NULL, 'o'},
        {"quick", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    command given = {.repetitions = 3, .limit_seconds = 60};
    for (int option; (option = getopt_long(count, words, "lr:j:t:s:h", known, NULL)) != -1;) {
        switch (option) {
        case 'l':
            given.lists = true;
            break;
        case 'r':
            given.repetitions = command_line_count(optarg, MAX_SAMPLES);
            break;
        case 'j':
            given.json_path = optarg;
            break;
        case 't':
            given.limit_seconds = command_line_count(optarg, MAX_LIMIT_SECONDS);
            break;
        case 's':
            given.size = command_line_count(optarg, MAX_SIZE);
            break;
        case 'o':
            given.opencl = true;
            break;
        case 'q':
            given.quick = true;
            break;
        default:
            command_line_show_usage(usage, option == 'h');
        }
    }
    return given;
}

static double run_trial(const trial *asked)
{
    machine on = machine_open(asked->opencl ? 0 : asked->row->simulated_gpus);
    double figure = asked->row->shape(&on, asked->size);
    cw_runtime_destroy(on.runtime);
    return figure;
}

static void serve(const void *argument)
{
    double figure = run_trial(argument);
    child_reply(&figure, sizeof figure);
}

/* Shows the figures for one size, and returns their median, or NaN after a failure. */
static double measure(const row *of, size_t size, const command *given)
{
    char label[LABEL_BYTES];
    snprintf(label, sizeof label, "%zu", size);
    samples taken = {0};
    for (unsigned repetition = 0; repetition < given->repetitions; repetition++) {
        trial asked = {of, size, given->opencl};
        if (given->size) {
            samples_add(&taken, run_trial(&asked));
            break;
        }
        double figure;
        child process = child_start(serve, &asked);
        bool answered = child_await_reply(&process, &figure, sizeof figure, given->limit_seconds);
        child_kill(&process);
        child_reap();
        if (!answered) {
            figures_failure(label, process.failure);
            return NAN;
        }
        samples_add(&taken, figure);
    }
    figures_series(label, &taken, of->small ? "ms of CPU time" : "MiB");
    return samples_median(&taken);
}

static void run_row(const row *of, const command *given)
{
    figures_row(of->name, of->title);
    size_t large = given->quick ? QUICK_SIZE : of->large;
    if (given->size) {
        measure(of, given->size, given);
    } else if (of->small) {
        double less = measure(of, given->quick ? 2 : of->small, given);
        figures_at_most("growth in CPU time", measure(of, large, given) / less, of->target);
    } else {
        figures_at_most("rise in peak memory, MiB", measure(of, large, given), of->target);
    }
}

static const char *name_of(size_t position)
{
    return rows[position].name;
}

int main(int count, char **words)
{
    command given = read_options(count, words);
    bool wanted[ROW_COUNT];
    command_line_choose(words + optind, name_of, ROW_COUNT, wanted);
    figures_open(given.json_path, !given.quick && !given.opencl);
    for (size_t at = 0; at < ROW_COUNT; at++) {
        if (wanted[at] && given.lists) {
            printf("%-12s %-10s %s\n", rows[at].name, rows[at].simulated_gpus ? "simulated" : "cpu",
                   rows[at].title);
        } else if (wanted[at]) {
            run_row(&rows[at], &given);
        }
    }
    return figures_close();
}
