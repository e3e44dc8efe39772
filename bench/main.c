/* clweave-bench: reads the command line, and runs the chosen rows. */
#include "rows.h"

#include <fnmatch.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2, MAX_ROWS = 64, MAX_LIMIT_SECONDS = 3600 };

static const char usage[] =
    "usage: clweave-bench [OPTION]... [ROW]...\n"
    "Measures clweave beside plain OpenCL and StarPU, and verifies every result.\n"
    "A ROW is a name, a pattern such as 'metg-*', or a set: gpu, cpu, simulated, memory.\n"
    "With none, all rows run that the machine has the devices for.\n\n"
    "  -l, --list             name the rows and their sets\n"
    "  -i, --only LIST        of clweave, plain and starpu (default: all that were built)\n"
    "  -r, --repetitions N    timed runs of each contender (default 5)\n"
    "  -j, --json FILE        also write the results here, after every row\n"
    "  -t, --limit SECONDS    give a measurement up after this long (default 15)\n"
    "  -s, --starpu SETTING   such as lws,2 (scheduler, pipeline), instead of a sweep\n"
    "      --no-gpu           run the gpu set on the CPU, with no verdicts\n"
    "      --quick            tiny sizes, to test the benchmark itself; no verdicts\n"
    "      --strict           a missed target counts as a failure\n\n"
    "The exit status is 1 if a contender failed or was wrong.\n";

typedef struct command {
    bench_options options;
    const char *json_path;
    bool lists;
    const bench_entry *rows[MAX_ROWS];
    size_t row_count;
} command;

static _Noreturn void refuse(const char *problem, const char *text)
{
    fprintf(stderr, "clweave-bench: %s '%s'; see --help\n", problem, text);
    exit(EXIT_USAGE);
}

static unsigned read_count(const char *text, long most)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > most) {
        refuse("not a whole number in range:", text);
    }
    return (unsigned)count;
}

static int read_starpu_variant(const char *text)
{
    for (int variant = 0; variant < BENCH_STARPU_VARIANTS; variant++) {
        char name[BENCH_TEXT];
        snprintf(name, sizeof name, "%s,%s", bench_starpu_variants[variant][0],
                 bench_starpu_variants[variant][1]);
        if (strcmp(name, text) == 0) {
            return variant;
        }
    }
    refuse("the schedulers are eager, lws and dmda, and the pipelines 0, 2 and 4, not", text);
}

static const char *read_implementations(const char *list)
{
    for (const char *name = list;; name += strcspn(name, ",") + 1) {
        if (fnmatch(BENCH_HAS_STARPU ? "@(clweave|plain|starpu)?(,*)" : "@(clweave|plain)?(,*)",
                    name, FNM_EXTMATCH) != 0) {
            refuse("this build has no such implementation as", name);
        }
        if (!strchr(name, ',')) {
            return list;
        }
    }
}

static void read_options(command *given, int count, char **words)
{
    static const struct option known[] = {
        {"list", no_argument, NULL, 'l'},
        {"only", required_argument, NULL, 'i'},
        {"repetitions", required_argument, NULL, 'r'},
        {"json", required_argument, NULL, 'j'},
        {"limit", required_argument, NULL, 't'},
        {"starpu", required_argument, NULL, 's'},
        {"no-gpu", no_argument, NULL, 'n'},
        {"quick", no_argument, NULL, 'q'},
        {"strict", no_argument, NULL, 'S'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = getopt_long(count, words, "li:r:j:t:s:h", known, NULL)) != -1;) {
        switch (option) {
        case 'l':
            given->lists = true;
            break;
        case 'i':
            given->options.implementations = read_implementations(optarg);
            break;
        case 'r':
            given->options.repetitions = read_count(optarg, BENCH_MAX_REPETITIONS);
            break;
        case 'j':
            given->json_path = optarg;
            break;
        case 't':
            given->options.limit_seconds = read_count(optarg, MAX_LIMIT_SECONDS);
            break;
        case 's':
            given->options.starpu_variant = read_starpu_variant(optarg);
            break;
        case 'n':
            given->options.no_gpu = true;
            break;
        case 'S':
            given->options.strict = true;
            break;
        case 'q':
            given->options.quick = true;
            break;
        default:
            fputs(usage, option == 'h' ? stdout : stderr);
            exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
        }
    }
}

/* Appends the rows that `word` names, unless they are already there. */
static void choose(command *given, const char *word)
{
    const bench_entry *lists[] = {bench_device_rows,    bench_granularity_rows, bench_together_rows,
                                  bench_simulated_rows, bench_heat_rows,        bench_scale_rows};
    bool known = false;
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++) {
        for (const bench_entry *entry = lists[list]; entry->name; entry++) {
            bool wanted = fnmatch(word, entry->name, 0) == 0 || strcmp(word, entry->set) == 0;
            known |= wanted;
            for (size_t at = 0; at < given->row_count; at++) {
                wanted &= given->rows[at] != entry;
            }
            if (wanted) {
                given->rows[given->row_count++] = entry;
            }
        }
    }
    if (!known) {
        refuse("--list has no row or set", word);
    }
}

static bool has_gpu(const bench_options *options)
{
    bench_request request = {.gauge = bench_has_gpu};
    return bench_ask(&(bench_setting){.devices = ""}, &request, options->limit_seconds).value > 0;
}

/* Returns false if a contender failed. */
static bool run_row(const bench_options *options, const bench_entry *entry, json_t *records)
{
    bool for_gpu = strcmp(entry->set, "gpu") == 0;
    bench_row row = {
        .options = *options,
        .device = for_gpu && !options->no_gpu ? "gpu" : "cpu",
        .judged = !options->quick && !(for_gpu && options->no_gpu),
        .record = json_pack("{ss ss ss s[] s[]}", "name", entry->name, "set", entry->set, "title",
                            entry->title, "series", "results"),
    };
    json_array_append_new(records, row.record);
    printf("%s [%s]: %s\n", entry->name, entry->set, entry->title);
    double start = bench_seconds();
    entry->measure(&row, entry->argument);
    const char *devices = row.series[0].failed ? "" : row.series[0].text;
    printf("  (%.1f s%s%s)\n", bench_seconds() - start, *devices ? " on " : "", devices);
    return !row.failed;
}

static void save(const json_t *report, const char *path)
{
    if (path && json_dump_file(report, path, JSON_INDENT(1) | JSON_REAL_PRECISION(6)) != 0) {
        refuse("cannot write", path);
    }
}

int main(int count, char **words)
{
    command given = {.options = {.implementations = "clweave,plain,starpu",
                                 .repetitions = 5,
                                 .limit_seconds = 15,
                                 .starpu_variant = -1}};
    read_options(&given, count, words);
    for (int at = optind; at < count; at++) {
        choose(&given, words[at]);
    }
    if (optind == count) {
        choose(&given, "*");
    }
    bool skips_gpu =
        optind == count && !given.lists && !given.options.no_gpu && !has_gpu(&given.options);

    setvbuf(stdout, NULL, _IOLBF, 0);
    json_t *records = json_array();
    json_t *report =
        json_pack("{si ss sb sb so}", "format", 1, "clweave", cw_version(), "quick",
                  given.options.quick, "no_gpu", given.options.no_gpu, "rows", records);
    save(report, given.json_path);
    bool sound = true;
    for (size_t at = 0; at < given.row_count; at++) {
        const bench_entry *entry = given.rows[at];
        if (given.lists) {
            printf("%-14s %-10s %s\n", entry->name, entry->set, entry->title);
        } else if (skips_gpu && strcmp(entry->set, "gpu") == 0) {
            printf("%s [gpu]: skipped, as there is no GPU\n", entry->name);
        } else {
            sound &= run_row(&given.options, entry, records);
            save(report, given.json_path);
        }
    }
    bench_dismiss_workers();
    json_decref(report);
    return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
