/* Reads the command line. Options are never abbreviated, so a later release can add any. */
#include "commands/options.h"

#include "support/nearest.h"
#include "support/path.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum {
    WITH_JOB = COMMAND_RUN | COMMAND_PLAN,
    WITH_DEVICES = WITH_JOB | COMMAND_DEVICES,
    ANYWHERE = WITH_DEVICES | COMMAND_REPORT,
    LARGEST_WINDOW = 4096,
    MOST_COPIES = 64
};

typedef struct option {
    const char *name;
    const char *value; /* what it takes, or NULL */
    unsigned commands;
    const char *help;

    /* Either a function reads the value, or it is stored at `offset`: as text, or as true. */
    size_t offset;
    bool (*read)(options *given, const char *text);
} option;

static const struct {
    const char *name;
    command command;
    const char *operand;
} commands[] = {{"devices", COMMAND_DEVICES, NULL},
                {"run", COMMAND_RUN, "JOB"},
                {"plan", COMMAND_PLAN, "JOB"},
                {"report", COMMAND_REPORT, "TRACE"}};

/* Reads digits that are followed by `last`, and returns what comes after that, or NULL. */
static const char *read_count(const char *text, char last, size_t *count)
{
    char *end = NULL;
    errno = 0;
    *count = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && errno == 0 && *end == last ? end + 1 : NULL;
}

static bool read_set(options *given, const char *text)
{
    settings *overrides = &given->overrides;
    overrides->items = grow(overrides->items, overrides->count, sizeof *overrides->items);
    overrides->items[overrides->count++] = text;
    return *text != '=' && strchr(text, '=');
}

static bool read_shard(options *given, const char *text)
{
    const char *count = read_count(text, '/', &given->batch.shard);
    return count && read_count(count, '\0', &given->batch.shard_count) &&
           given->batch.shard < given->batch.shard_count;
}

static bool read_window(options *given, const char *text)
{
    size_t *window = &given->batch.window;
    return read_count(text, '\0', window) && *window >= 1 && *window <= LARGEST_WINDOW;
}

static bool read_checkpoint(options *given, const char *text)
{
    number seconds;
    bool is_number = number_parse(text, &seconds);
    given->batch.checkpoint_seconds = seconds.real;
    return is_number && seconds.real > 0 && isfinite(seconds.real);
}

static bool read_copies(options *given, const char *text)
{
    size_t *copies = &given->runtime.simulate;
    return read_count(text, '\0', copies) && *copies >= 1 && *copies <= MOST_COPIES;
}

static bool read_memory_limit(options *given, const char *text)
{
    return cw_parse_bytes(text, &given->runtime.memory_limit) == CW_OK;
}

static bool read_host_limit(options *given, const char *text)
{
    return cw_parse_bytes(text, &given->runtime.host_limit) == CW_OK;
}

#define AT(field) offsetof(options, field), NULL

static const option table[] = {
    {"--devices", "LIST", WITH_DEVICES, "all, gpu, cpu or indices, with commas; cpu/2 cuts in two",
     AT(runtime.devices)},
    {"--memory-limit", "SIZE", WITH_DEVICES, "each device's budget: bytes, or with K, M or G", 0,
     read_memory_limit},
    {"--host-limit", "SIZE", WITH_DEVICES, "the host's budget: larger arrays stay in files", 0,
     read_host_limit},
    {"--no-zero-copy", NULL, WITH_DEVICES, "give CPU devices memory of their own",
     AT(runtime.no_zero_copy)},
    {"--set", "NAME=VALUE", WITH_JOB, "override one of the job's parameters", 0, read_set},
    {"--policy", "NAME", WITH_JOB, "earliest (default) or round-robin", AT(runtime.policy)},
    {"--no-infer", NULL, WITH_JOB, "do not read kernels: a bare name is the whole array",
     AT(runtime.no_infer)},
    {"--no-fuse", NULL, WITH_JOB, "never make one launch of several", AT(runtime.no_fuse)},
    {"--eager-fuse", NULL, WITH_JOB, "fuse all that can be at once, and wait for the builds",
     AT(runtime.eager_fuse)},
    {"--stats", "FILE", COMMAND_RUN, "write what each device did, as JSON", AT(batch.stats)},
    {"--trace", "FILE", COMMAND_RUN, "record the run, for `report` or Perfetto", AT(trace)},
    {"--spill", "FOLDER", COMMAND_RUN, "where data beyond the host's budget goes",
     AT(runtime.spill)},
    {"--check", NULL, COMMAND_RUN, "verify that kernels keep to their regions; slow",
     AT(runtime.check)},
    {"--resume", NULL, COMMAND_RUN, "skip the items whose outputs are up to date",
     AT(batch.resumes)},
    {"--checkpoint", "SECONDS", COMMAND_RUN, "store a loop's state that often, for --resume", 0,
     read_checkpoint},
    {"--shard", "I/N", COMMAND_RUN, "take every Nth item from the Ith; I is 0 to N-1", 0,
     read_shard},
    {"--window", "N", COMMAND_RUN, "keep at most N items in memory, 1 to 4096", 0, read_window},
    {"--no-mpi", NULL, COMMAND_RUN, "work alone, also under mpirun or srun", AT(is_alone)},
    {"--dot", "FILE", COMMAND_PLAN, "draw the tasks and data for Graphviz", AT(dot)},
    {"--simulate", "N", COMMAND_PLAN, "predict the run on N copies of the devices, 1 to 64", 0,
     read_copies},
    {"-o", "PAGE.html", COMMAND_REPORT, "write a page with the timeline", AT(page)},
    {"--against", "TRACE", COMMAND_REPORT, "show what differs from another run", AT(against)},
    {"--json", NULL, ANYWHERE & ~COMMAND_RUN, "print JSON", AT(wants_json)},
    {"--help", NULL, ANYWHERE, "print this", AT(wants_help)},
    {"--version", NULL, ANYWHERE, "print the version", AT(wants_version)},
};

void options_print_help(FILE *file)
{
    fputs("clweave runs OpenCL kernels on all the devices of a machine.\n\n"
          "Usage:\n"
          "  clweave devices [OPTION]...        list the devices\n"
          "  clweave run JOB [OPTION]...        run a job file\n"
          "  clweave plan JOB [OPTION]...       check and describe a job; run no task\n"
          "  clweave report TRACE [OPTION]...   explain a recorded run\n",
          file);
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const option *each = &table[i];
        if (i == 0 || each->commands != table[i - 1].commands) {
            const char *separator = "\nOptions of ";
            for (size_t j = 0; j < COUNT_OF(commands); j++) {
                if (each->commands & commands[j].command) {
                    fprintf(file, "%s%s", separator, commands[j].name);
                    separator = ", ";
                }
            }
            fputs(":\n", file);
        }
        fprintf(file, "  %-22s%s\n",
                phrase_of("%s %s", each->name, each->value ? each->value : "").text, each->help);
    }
    fputs("\nExit status: 0 done; 1 something failed while running; 2 the command line, the job,\n"
          "a kernel or an input is wrong; 130 interrupted. See also `man clweave`.\n",
          file);
}

static const option *find_option(const options *given, const char *argument, problem *trouble)
{
    phrase name = phrase_of("%.*s", (int)strcspn(argument, "="), argument);
    nearest search = {.word = strcmp(name.text, "-h") == 0 ? "--help" : name.text};
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const option *each = &table[i];
        bool applies = (each->commands & given->command) || each->commands == ANYWHERE;
        if (strcmp(each->name, search.word) == 0) {
            if (!applies) {
                problem_record(trouble, OUTCOME_MISTAKE, "%s %s; see clweave --help", each->name,
                               given->command ? "is not an option of this command"
                                              : "goes after the command");
            }
            return applies ? each : NULL;
        }
        if (applies) {
            nearest_offer(&search, each->name);
        }
    }
    problem_record(trouble, OUTCOME_MISTAKE, "unknown option %s%s", name.text,
                   search.best ? nearest_hint(&search).text : "; see clweave --help");
    return NULL;
}

/* Takes the option at *at, and its value if that is the next argument. */
static bool take_option(options *given, char ***at, problem *trouble)
{
    const option *found = find_option(given, **at, trouble);
    if (!found) {
        return false;
    }
    const char *value = strchr(**at, '=');
    char *field = (char *)given + found->offset;
    if (!found->value) {
        *(bool *)field = true;
        return !value || fail(trouble, OUTCOME_MISTAKE, "%s takes no value", found->name);
    }
    value = value ? value + 1 : (*at)[1] && strncmp((*at)[1], "--", 2) != 0 ? *++*at : "";
    if (*value == '\0') {
        return fail(trouble, OUTCOME_MISTAKE, "%s needs its %s", found->name, found->value);
    }
    if (!found->read) {
        /* A shell leaves the ~ of --stats=~/a.json as it is. */
        char *home = path_home(value, &value);
        *(const char **)field =
            home ? arena_keep(&given->memory, text_format("%s%s", home, value)) : value;
        free(home);
        return true;
    }
    return found->read(given, value) ||
           fail(trouble, OUTCOME_MISTAKE, "%s takes %s (%s), not \"%s\"", found->name, found->value,
                found->help, value);
}

static bool take_command(options *given, const char *name, const char **operand, problem *trouble)
{
    nearest search = {.word = name};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i].name) == 0) {
            given->command = commands[i].command;
            *operand = commands[i].operand;
            return true;
        }
        nearest_offer(&search, commands[i].name);
    }
    given->wants_help = strcmp(name, "help") == 0;
    return given->wants_help ||
           fail(trouble, OUTCOME_MISTAKE, "unknown command \"%s\"%s", name,
                search.best ? nearest_hint(&search).text : "; see clweave --help");
}

bool options_parse(options *given, char **arguments, problem *trouble)
{
    *given = (options){.runtime.struct_size = sizeof given->runtime, .batch.shard_count = 1};
    const char *operand = NULL;
    bool takes_options = true;
    bool valid = true;
    for (char **at = arguments; valid && *at; at++) {
        if (takes_options && strcmp(*at, "--") == 0) {
            takes_options = false;
        } else if (takes_options && **at == '-') {
            valid = take_option(given, &at, trouble);
        } else if (!given->command) {
            valid = take_command(given, *at, &operand, trouble);
        } else if (operand && !given->file) {
            given->file = *at;
        } else {
            valid = fail(trouble, OUTCOME_MISTAKE, "unexpected argument \"%s\"%s", *at,
                         strchr(*at, '=') ? "; each NAME=VALUE needs its own --set" : "");
        }
    }
    if (!valid || given->wants_help || given->wants_version) {
        return valid;
    }
    if (!given->command) {
        return fail(trouble, OUTCOME_MISTAKE,
                    "give a command: devices, run, plan or report; see clweave --help");
    }
    if (given->runtime.no_fuse && given->runtime.eager_fuse) {
        return fail(trouble, OUTCOME_MISTAKE, "give --no-fuse or --eager-fuse, not both");
    }
    return !operand || given->file ||
           fail(trouble, OUTCOME_MISTAKE, "this command needs a %s file", operand);
}
