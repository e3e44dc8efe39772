/* Tests what the library derives from generated kernels; README.md says how. */
#include "generated/driver.h"
#include "generated/examine.h"
#include "generated/fatal.h"
#include "generated/grammar.h"

#include <unistd.h>

/* A build takes about a second, whatever is in it. */
enum { KERNELS_IN_A_PROGRAM = 200 };

/* Kernels that wait to be built together. */
typedef struct batch {
    running running;
    uint64_t seeds[KERNELS_IN_A_PROGRAM];
    char *sources[KERNELS_IN_A_PROGRAM];
    size_t count;
} batch;

typedef struct options {
    uint64_t first_seed;
    size_t count;
    size_t launches;
    size_t driver_every; /* or 0 for never */
    size_t most_failures;
    const char *file; /* with a kernel that takes the place of each generated one */
} options;

typedef struct campaign {
    options options;
    char *prelude;
    cw_runtime *runtime;
    cw_kernel *probe;
    atomic_size_t warnings;
    atomic_bool has_hedged;
    bool prints_warnings;
    tally counts;
    size_t failures;
} campaign;

static char *read_file(const char *path)
{
    char *text = NULL;
    size_t room = 0;
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&text, &room, '\0', file) < 0) {
        FATAL("cannot read %s", path);
    }
    fclose(file);
    return text;
}

/* The prelude, and then the sources. */
static char *join(const campaign *state, char *const *sources, size_t count)
{
    char *text = NULL;
    size_t length = 0;
    FILE *to = open_memstream(&text, &length);
    if (!to) {
        FATAL("out of memory");
    }
    fputs(state->prelude, to);
    for (size_t i = 0; i < count; i++) {
        fputs(sources[i], to);
    }
    fclose(to);
    return text;
}

static intent read_intent(const char *source)
{
    const char *rank = strstr(source, ", rank ");
    const char *channels = strstr(source, ", channels ");
    if (!rank || !channels) {
        FATAL("a kernel must start with a comment such as \"usual, rank 2, channels 1\"");
    }
    return (intent){.is_usual = strstr(source, "/* usual") == source,
                    .rank = strtoul(rank + strlen(", rank "), NULL, 10),
                    .channels = strtoul(channels + strlen(", channels "), NULL, 10)};
}

/* Stops at the kernel's first failure. */
static void examine_kernel(campaign *state, cw_program *program, const batch *from, size_t position)
{
    static tree parsed;
    static subject of;
    char *source = from->sources[position];
    char *text = join(state, &source, 1);
    parse(text, &parsed);
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)parsed.name.length, parsed.name.text);
    of.runtime = state->runtime;
    of.warnings = &state->warnings;
    of.has_hedged = &state->has_hedged;
    state->has_hedged = false;
    of.seed = from->seeds[position];
    of.running = from->running;
    of.source = source;
    of.meant = read_intent(source);
    of.tree = &parsed;
    of.kernel = cw_kernel_create(of.runtime, cw_kernel_params(.program = program, .name = name));
    if (cw_kernel_status(of.kernel) != CW_OK) {
        FATAL("%s", cw_kernel_error(of.kernel));
    }
    state->counts.of[COUNT_KERNELS]++;
    for (of.number = 0; of.number < state->options.launches; of.number++) {
        if (!examine_launch(&of, state->probe, &state->counts)) {
            state->failures++;
            break;
        }
    }
    cw_kernel_release(of.kernel);
    free(text);
}

/* Empties the batch. */
static void examine_batch(campaign *state, batch *waiting)
{
    char *text = join(state, waiting->sources, waiting->count);
    const char *flags = waiting->running == RUNS_NEVER ? "-w -cl-opt-disable" : "-w";
    cw_program *program = NULL;
    for (size_t i = 0; i < waiting->count; i++) {
        if (state->failures < state->options.most_failures) {
            program = program
                          ? program
                          : cw_program_create(state->runtime,
                                              cw_program_params(.source = text, .options = flags));
            examine_kernel(state, program, waiting, i);
        }
        free(waiting->sources[i]);
    }
    if (program) {
        cw_program_release(program);
    }
    free(text);
    waiting->count = 0;
}

static void examine_seeds(campaign *state)
{
    const options *asked = &state->options;
    batch batches[RUNS_KINDS] = {
        {.running = RUNS_NEVER}, {.running = RUNS_AS_BUILT}, {.running = RUNS_IN_VARIANTS}};
    for (size_t i = 0; i < asked->count && state->failures < asked->most_failures; i++) {
        char *source =
            asked->file ? read_file(asked->file) : generate_kernel(asked->first_seed + i);
        bool runs = asked->driver_every && i % asked->driver_every == 0;
        batch *into = &batches[runs ? running_of(source) : RUNS_NEVER];
        into->seeds[into->count] = asked->first_seed + i;
        into->sources[into->count++] = source;
        if (into->count == (runs ? KERNELS_IN_A_PROGRAM / 4 : KERNELS_IN_A_PROGRAM)) {
            examine_batch(state, into);
        }
    }
    for (size_t i = 0; i < RUNS_KINDS; i++) {
        examine_batch(state, &batches[i]);
    }
}

static void note_warning(const char *message, void *user)
{
    campaign *state = user;
    state->warnings++;
    if (strstr(message, " may ")) {
        state->has_hedged = true;
    }
    if (state->prints_warnings) {
        printf("warning: %s\n", message);
    }
}

static options read_options(int count, char **words)
{
    options read = {.launches = 100, .driver_every = 20, .most_failures = 1};
    const char *usage = "usage: test_generated [-l LAUNCHES] [-d EVERY] [-k FAILURES] [-f FILE] "
                        "FIRST_SEED COUNT";
    for (int letter = 0; (letter = getopt(count, words, "l:d:k:f:")) != -1;) {
        if (letter == 'l') {
            read.launches = strtoul(optarg, NULL, 10);
        } else if (letter == 'd') {
            read.driver_every = strtoul(optarg, NULL, 10);
        } else if (letter == 'k') {
            read.most_failures = strtoul(optarg, NULL, 10);
        } else if (letter == 'f') {
            read.file = optarg;
        } else {
            FATAL("%s", usage);
        }
    }
    if (optind + 2 != count) {
        FATAL("%s", usage);
    }
    read.first_seed = strtoull(words[optind], NULL, 10);
    read.count = read.file ? 1 : strtoul(words[optind + 1], NULL, 10);
    if (!read.count || !read.launches || !read.most_failures) {
        FATAL("%s", usage);
    }
    return read;
}

int main(int count, char **words)
{
    static campaign state;
    state.options = read_options(count, words);
    state.prints_warnings = state.options.count == 1;
    state.prelude = read_file(GRAMMAR "/prelude.cl");
    static char *rules[3];
    add_rules(rules[0] = read_file(GRAMMAR "/kernel.rules"));
    add_rules(rules[1] = read_file(GRAMMAR "/usual.rules"));
    add_rules(rules[2] = read_file(GRAMMAR "/odd.rules"));

    /* PoCL then compiles a kernel once, and not again for each work-group size. */
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
    state.runtime =
        cw_runtime_create(cw_runtime_params(.devices = "cpu/2", .no_zero_copy = true, .cache = "",
                                            .log = note_warning, .user = &state));
    state.probe = cw_kernel_create(
        state.runtime,
        cw_kernel_params(.name = "probe", .source = "kernel void probe(global int *size)\n"
                                                    "{ if (size) *size = get_local_size(0); }"));

    examine_seeds(&state);
    cw_runtime_destroy(state.runtime);
    if (state.failures) {
        printf("\n%zu of %zu kernels failed\n", state.failures, state.counts.of[COUNT_KERNELS]);
    }
    bool is_enough = judge_tally(&state.counts, state.options.driver_every != 0);
    return state.failures == 0 && is_enough ? 0 : 1;
}
