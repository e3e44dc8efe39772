/* clweave-apps: reads the command line, and runs the chosen rows. */
#include "show.h"

#include "harness/command_line.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "usage: clweave-apps [OPTION]... [ROW]...\n"
    "Times whole applications on clweave and on plain OpenCL, and compares every result.\n"
    "A ROW is a name, or a pattern such as 'lu-*'. With none, all rows run.\n\n"
    "  -l, --list             name the rows\n"
    "  -d, --devices KIND     gpu (default) or cpu, for the contenders plain and clweave;\n"
    "                         the contender default takes CLWEAVE_DEVICES, or else all\n"
    "  -r, --repetitions N    warm passes of each contender (default 7)\n"
    "  -f, --first-runs N     fresh processes of each contender (default 1)\n"
    "  -p, --phases           also show where the time of a pass goes\n"
    "  -k, --keep-arrays      create the arrays once, instead of in every pass\n"
    "  -j, --json FILE        also write the results here\n"
    "  -t, --limit SECONDS    give a pass up after this long (default 10)\n"
    "  -o, --only CONTENDER   run just this contender of one row, in this process, for traces and\n"
    "                         profilers: one pass, or as many as --repetitions gives\n"
    "      --quarter          instead, run each application on clweave without a limit, and with "
    "a\n"
    "                         quarter of its data as the budget: 2 passes each, or as many as\n"
    "                         --repetitions gives; --limit is for a whole row (default 600)\n"
    "      --quick            small sizes, checked against the host's result; no verdicts\n\n"
    "The exit status is 1 if a contender failed or was wrong. A missed target leaves it 0.\n";

typedef struct command {
    measure_options options;
    const char *json_path;
    const char *only;
    bool lists;
    bool is_cramped;
} command;

static command read_options(int count, char **words)
{
    static const struct option known[] = {
        {"list", no_argument, NULL, 'l'},
        {"devices", required_argument, NULL, 'd'},
        {"repetitions", required_argument, NULL, 'r'},
        {"first-runs", required_argument, NULL, 'f'},
        {"phases", no_argument, NULL, 'p'},
        {"keep-arrays", no_argument, NULL, 'k'},
        {"json", required_argument, NULL, 'j'},
        {"limit", required_argument, NULL, 't'},
        {"only", required_argument, NULL, 'o'},
        {"quarter", no_argument, NULL, 'Q'},
        {"quick", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    command given = {.options = {.device = "gpu", .first_runs = 1}};
    for (int option; (option = getopt_long(count, words, "ld:r:f:pkj:t:o:h", known, NULL)) != -1;) {
        switch (option) {
        case 'l':
            given.lists = true;
            break;
        case 'd':
            if (strcmp(optarg, "gpu") != 0 && strcmp(optarg, "cpu") != 0) {
                errx(EXIT_USAGE, "--devices takes gpu or cpu, not '%s'", optarg);
            }
            given.options.device = optarg;
            break;
        case 'r':
            given.options.repetitions = command_line_count(optarg, MAX_SAMPLES);
            break;
        case 'f':
            given.options.first_runs = command_line_count(optarg, MAX_SAMPLES);
            break;
        case 'p':
            given.options.pass.phases = true;
            break;
        case 'k':
            given.options.pass.keeps_arrays = true;
            break;
        case 'j':
            given.json_path = optarg;
            break;
        case 't':
            given.options.limit_seconds = command_line_count(optarg, MAX_LIMIT_SECONDS);
            break;
        case 'o':
            given.only = optarg;
            break;
        case 'Q':
            given.is_cramped = true;
            break;
        case 'q':
            given.options.pass.quick = true;
            break;
        default:
            command_line_show_usage(usage, option == 'h');
        }
    }
    if (!given.options.repetitions) {
        given.options.repetitions = given.only ? 1 : given.is_cramped ? 2 : 7;
    }
    if (given.options.limit_seconds == 0) {
        given.options.limit_seconds = given.is_cramped ? 600 : 10;
    }
    return given;
}

static entrant find_entrant(const row *of, const char *device, const char *label)
{
    entrant entrants[MAX_ENTRANTS];
    size_t count = row_entrants(of, device, entrants);
    for (size_t at = 0; at < count; at++) {
        if (strcmp(entrants[at].label, label) == 0) {
            return entrants[at];
        }
    }
    errx(EXIT_USAGE, "%s has no contender '%s'; try %s or %s", of->program->name, label,
         entrants[BASELINE].label, entrants[OURS].label);
}

static void run_here(const row *chosen, const char *label, measure_options options)
{
    entrant who = find_entrant(chosen, options.device, label);
    pass_result *expected = pass_result_create();
    options.pass.phases = true;
    pass_start(chosen->program, who.on, who.devices, options.pass);
    show_phase_heading();
    for (unsigned pass = 0; pass < options.repetitions; pass++) {
        pass_times times = pass_run(expected);
        show_phases(pass ? "again" : "first", &times);
    }
    pass_stop();
    pass_result_destroy(expected);
}

static int run_rows(measured_row *chosen, size_t count, const command *given)
{
    const measure_options *options = &given->options;
    figures_open(given->json_path, !options->pass.quick && strcmp(options->device, "gpu") == 0);

    /* Starting all at once saves time, but takes more memory than a test should. */
    size_t batch = options->pass.quick ? 1 : count;
    for (size_t at = 0; at < count; at++) {
        if (at % batch == 0) {
            measure(&chosen[at], batch, options);
        }
        show_row(&chosen[at], options->pass.phases);
    }
    show_summary(chosen, count);
    return figures_close();
}

static int run_cramped(const measured_row *chosen, size_t count, const command *given)
{
    const measure_options *options = &given->options;
    figures_open(given->json_path, false);
    for (size_t at = 0; at < count; at++) {
        const row *of = chosen[at].row;
        if (of->kind == ROW_APPLICATION) {
            cramped_outcome found =
                cramped_run(&(cramped_trial){of->program, options->device, options->pass.quick,
                                             options->repetitions, options->limit_seconds});
            show_cramped(of->program, &found);
        }
    }
    return figures_close();
}

static const char *name_of(size_t position)
{
    return rows[position].program->name;
}

int main(int count, char **words)
{
    command given = read_options(count, words);
    bool wanted[ROW_COUNT];
    command_line_choose(words + optind, name_of, ROW_COUNT, wanted);

    static measured_row chosen[ROW_COUNT];
    size_t chosen_count = 0;
    for (size_t at = 0; at < ROW_COUNT; at++) {
        if (wanted[at] && given.lists) {
            printf("%-10s %s\n", name_of(at), rows[at].program->title);
        } else if (wanted[at]) {
            chosen[chosen_count++].row = &rows[at];
        }
    }
    if (given.lists) {
        return EXIT_SUCCESS;
    }

    /* A first run starts with no timings. Only a run in this process may be given a cache. */
    setenv("CLWEAVE_CACHE", "", !given.only);
    if (given.is_cramped) {
        return run_cramped(chosen, chosen_count, &given);
    }
    if (!given.only) {
        return run_rows(chosen, chosen_count, &given);
    }
    if (chosen_count != 1) {
        errx(EXIT_USAGE, "--only takes one row");
    }
    run_here(chosen->row, given.only, given.options);
    return EXIT_SUCCESS;
}
