/* Random graphs give the same bits unfused, fused, and with their kernels arriving in mid-run.
 *
 * CLWEAVE_TEST_SEEDS=FIRST,COUNT runs other seeds. */
#include "fuse/rig.h"

#include "base/alloc.h"
#include "support/dice.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_TASKS = 12, MOST_ARGUMENTS = 4, SEEDS_A_RUNTIME = 6 };

/* Arrays by kind: floats, words, floats of twice the length, bins, sums, and a table. */
static const char kinds[] = "fffffwwddbst";
enum { ARRAYS = sizeof kinds - 1 };

/* In a signature a capital is written, and k, n and r are a float, a count and a struct. */
typedef struct choice {
    const char *name, *signature;
    size_t program;
    bool crosses; /* its output must be no input */
} choice;

static const choice choices[] = {
    {"scale", "fFk", 0, false},      {"scale", "fFk", 0, false},    {"scale", "fFk", 1, false},
    {"add", "ffF", 0, false},        {"add", "ffF", 0, false},      {"step", "ffF", 0, false},
    {"step", "ffF", 1, false},       {"axpy", "fFkn", 0, false},    {"wave", "fF", 0, false},
    {"sometimes", "fFk", 0, false},  {"twice", "fFFk", 0, false},   {"indirect", "fFk", 0, false},
    {"tune", "fFr", 0, false},       {"tune", "fFr", 1, false},     {"weigh", "ftF", 0, false},
    {"product_of", "ffF", 0, false}, {"to_bits", "fW", 0, false},   {"stir", "wW", 0, false},
    {"stir", "wW", 1, false},        {"from_bits", "wF", 0, false}, {"spread", "fD", 0, false},
    {"turn", "D", 0, false},         {"fold", "dF", 0, false},      {"front", "dF", 0, false},
    {"stride", "Dkn", 0, false},     {"next", "fF", 0, true},       {"mirror", "fF", 0, true},
    {"gather", "fwF", 0, true},      {"blur", "fF", 0, true},       {"both", "ffF", 0, true},
    {"tally", "wB", 0, false},       {"highest", "wB", 0, false},   {"sum", "fS", 0, false},
    {"exchange", "F", 0, false},     {"place", "fF", 0, false},     {"tell", "fFk", 0, false},
};

typedef struct drawn_task {
    const choice *kernel;
    size_t arrays[MOST_ARGUMENTS];
    float value;
    int count;
    bool is_half; /* of the range */
} drawn_task;

typedef struct drawn {
    drawn_task tasks[MOST_TASKS];
    size_t task_count;
    bool is_flat, has_rows;
    size_t split;
    unsigned scratch; /* a bit for each array that is overwritten first */
} drawn;

/* Mostly what the last tasks wrote, so that chains form. */
static size_t draw_array(dice *source, char letter, const size_t *recent)
{
    char kind = (char)(letter | 0x20);
    size_t first = (size_t)(strchr(kinds, kind) - kinds);
    bool follows = kinds[*recent] == kind && roll_percent(source, letter == kind ? 65 : 20);
    return follows ? *recent : roll_between(source, first, (size_t)(strrchr(kinds, kind) - kinds));
}

static bool is_array(char letter)
{
    return strchr(kinds, letter | 0x20);
}

static bool is_race(const drawn_task *task)
{
    size_t last = strlen(task->kernel->signature) - 1;
    return task->kernel->crosses &&
           (task->arrays[last] == task->arrays[0] || task->arrays[last] == task->arrays[last - 1]);
}

static void draw_task(dice *source, drawn_task *task, size_t *recent)
{
    size_t written = *recent;
    do {
        task->kernel = &ROLL_ONE_OF(source, choices);
        for (size_t i = 0; task->kernel->signature[i] && is_array(task->kernel->signature[i]);
             i++) {
            task->arrays[i] = draw_array(source, task->kernel->signature[i], recent);
            written = task->kernel->signature[i] < 'a' ? task->arrays[i] : written;
        }
    } while (is_race(task));
    *recent = written;
    task->value = 0.3F + (float)roll_below(source, 1000) / 1111;
    task->count = roll_percent(source, 70) ? ITEMS : (int)roll_between(source, 1, ITEMS);
    task->is_half = roll_percent(source, 6);
}

/* An array may be scratch if the first task that has it overwrites all of it. */
static unsigned draw_scratch(dice *source, const drawn *graph)
{
    unsigned seen = 0;
    unsigned scratch = 0;
    for (const drawn_task *task = graph->tasks; task < graph->tasks + graph->task_count; task++) {
        const char *signature = task->kernel->signature;
        bool overwrites =
            !task->is_half &&
            !strstr("axpy sometimes blur exchange turn stride twice tally highest sum",
                    task->kernel->name);
        for (size_t i = 0; signature[i] && is_array(signature[i]); i++) {
            unsigned bit = 1U << task->arrays[i];
            scratch |=
                overwrites && signature[i] < 'a' && roll_percent(source, 60) ? bit & ~seen : 0;
            seen |= bit;
        }
    }
    return scratch;
}

static drawn draw(uint64_t seed)
{
    dice source = {seed};
    drawn graph = {.task_count = roll_between(&source, 3, MOST_TASKS),
                   .is_flat = roll_percent(&source, 60)};
    graph.has_rows = !graph.is_flat && roll_percent(&source, 50);
    graph.split = roll_percent(&source, 30) ? roll_between(&source, 2, 5) : CW_SPLIT_AUTO;
    size_t recent = 0;
    for (size_t i = 0; i < graph.task_count; i++) {
        draw_task(&source, &graph.tasks[i], &recent);
    }
    graph.scratch = draw_scratch(&source, &graph);
    return graph;
}

static cw_size size_of(const drawn *graph, size_t array)
{
    size_t times = kinds[array] == 'd' ? 2 : 1;
    if (strchr("bst", kinds[array])) {
        return cw_size1(kinds[array] == 's' ? ITEMS / GROUP : BINS);
    }
    return graph->has_rows ? cw_size2(times * SIDE, SIDE) : cw_size1(times * ITEMS);
}

/* Launches that cannot be split go without it. */
static void add_task(const rig *with, cw_graph *into, const drawn *graph, const drawn_task *task,
                     cw_data **arrays)
{
    const float record[] = {task->value, 0.25F};
    const char *name = task->kernel->name;
    cw_arg args[MOST_ARGUMENTS];
    size_t count = 0;
    for (const char *at = task->kernel->signature; *at; at++, count++) {
        args[count] = *at == 'k'   ? cw_f32(task->value)
                      : *at == 'n' ? cw_i32(task->count)
                      : *at == 'r' ? cw_record(record, sizeof record)
                                   : cw_use(arrays[task->arrays[count]]);
    }
    size_t rows = task->is_half ? SIDE / 2 : SIDE;
    bool has_groups = strstr("sum exchange place", name);
    cw_size local = graph->is_flat ? cw_size1(GROUP) : cw_size2(GROUP / 4, 4);
    cw_kernel *kernel = kernel_of(with, task->kernel->program, name);
    cw_graph_add_kernel(
        into, cw_task_params(.kernel = kernel, .args = cw_args_of(args, count),
                             .range = graph->is_flat ? cw_size1(SIDE * rows) : cw_size2(SIDE, rows),
                             .local = has_groups || graph->split ? local : (cw_size){0},
                             .split = strstr("exchange stride", name) ? 0 : graph->split));
    cw_kernel_release(kernel);
}

static int wait_for_builds(cw_call *call, void *with)
{
    (void)call;
    await_builds(with);
    return 0;
}

typedef struct contents {
    uint32_t words[ARRAYS][2 * ITEMS];
} contents;

/* The tasks once; or twice, with a wait for any builds between them. */
static cw_graph *build(const rig *with, const drawn *graph, cw_data **arrays, bool has_gate)
{
    cw_graph *whole = cw_graph_create(with->runtime);
    cw_task before[MOST_TASKS];
    for (size_t i = 0; i < graph->task_count; i++) {
        add_task(with, whole, graph, &graph->tasks[i], arrays);
        before[i] = i + 1;
    }
    cw_task gate =
        has_gate ? cw_graph_add_host(whole, cw_task_params(.function = wait_for_builds,
                                                           .user = (void *)with,
                                                           .after = {before, graph->task_count}))
                 : 0;
    for (size_t i = 0; gate && i < graph->task_count; i++) {
        add_task(with, whole, graph, &graph->tasks[i], arrays);
        cw_graph_add_edge(whole, gate, gate + 1 + i);
    }
    for (size_t i = 0; i < ARRAYS; i++) {
        if (graph->scratch >> i & 1) {
            cw_graph_set_scratch(whole, arrays[i]);
        }
    }
    return whole;
}

/* Odd seeds wait within a run, and even ones between runs that are queued behind each other. */
static void run_drawn(const rig *with, const drawn *graph, uint64_t seed, contents *result)
{
    cw_data *arrays[ARRAYS];
    for (size_t i = 0; i < ARRAYS; i++) {
        arrays[i] = new_array(with, strchr("wb", kinds[i]) ? CW_U32 : CW_F32, size_of(graph, i),
                              seed * ARRAYS + i + 1);
    }
    cw_graph *whole = build(with, graph, arrays, seed % 2);
    for (int run = 0; run < (seed % 2 ? 1 : 4); run++) {
        assert_outcome(cw_graph_submit(whole, NULL, NULL), CW_OK, cw_graph_error(whole), "");
        if (run == 1) {
            await_builds(with);
        }
    }
    assert_runs(whole);
    assert_runs(whole);
    memset(result, 0, sizeof *result);
    for (size_t i = 0; i < ARRAYS; i++) {
        assert_ok(graph->scratch >> i & 1
                      ? CW_OK
                      : cw_data_read(arrays[i], cw_box_all(), result->words[i]));
        cw_data_release(arrays[i]);
    }
    cw_graph_release(whole);
}

static void print_drawn(const drawn *graph)
{
    print_message("flat %d, rows %d, split %zu, scratch %#x\n", graph->is_flat, graph->has_rows,
                  graph->split, graph->scratch);
    for (const drawn_task *task = graph->tasks; task < graph->tasks + graph->task_count; task++) {
        print_message("  %s of program %zu on %zu %zu %zu, count %d%s\n", task->kernel->name,
                      task->kernel->program, task->arrays[0], task->arrays[1], task->arrays[2],
                      task->count, task->is_half ? ", half" : "");
    }
}

static void compare(const contents *expected, const contents *found, uint64_t seed,
                    const drawn *graph, const char *how)
{
    for (size_t i = 0; i < (size_t)ARRAYS * 2 * ITEMS; i++) {
        size_t array = i / ITEMS / 2;
        size_t at = i % ((size_t)2 * ITEMS);
        if (expected->words[array][at] != found->words[array][at]) {
            print_drawn(graph);
            fail_msg("seed %llu, %s: array %zu has %#x at %zu, and unfused %#x",
                     (unsigned long long)seed, how, array, found->words[array][at], at,
                     expected->words[array][at]);
        }
    }
}

static void fail_on_message(const char *message, void *messages)
{
    print_message("%s\n", message);
    ++*(_Atomic(size_t) *)messages;
}

static void run_seeds(cw_runtime_params params, uint64_t first, uint64_t count,
                      cw_device_stats totals[2])
{
    static contents expected;
    static contents found;
    _Atomic(size_t) messages = 0;
    params.log = fail_on_message;
    params.user = (void *)&messages;
    rig late = open_rig(params);
    params.eager_fuse = true;
    rig eager = open_rig(params);
    params.no_fuse = true;
    rig plain = open_rig(params);
    make_builds_free(&late);
    for (uint64_t seed = first; seed < first + count; seed++) {
        drawn graph = draw(seed);
        run_drawn(&plain, &graph, seed, &expected);
        run_drawn(&late, &graph, seed, &found);
        compare(&expected, &found, seed, &graph, "arriving");
        run_drawn(&eager, &graph, seed, &found);
        compare(&expected, &found, seed, &graph, "fused");
    }
    assert_int_equal(totals_of(plain.runtime).fused_launches, 0);
    const rig *fused[] = {&late, &eager};
    for (size_t i = 0; i < 2; i++) {
        totals[i].launches += totals_of(fused[i]->runtime).launches;
        totals[i].fused_launches += totals_of(fused[i]->runtime).fused_launches;
        cw_runtime_destroy(fused[i]->runtime);
    }
    cw_runtime_destroy(plain.runtime);
    assert_int_equal(messages, 0);
}

static void run_set_up(cw_runtime_params params, seeds chosen)
{
    cw_device_stats totals[2] = {{0}};
    for (uint64_t done = 0; done < chosen.count; done += SEEDS_A_RUNTIME) {
        run_seeds(params, chosen.first + done, CWI_MIN(chosen.count - done, SEEDS_A_RUNTIME),
                  totals);
    }
    print_message(
        "fused: %llu of %llu launches, and %llu of %llu where the builds arrive\n",
        (unsigned long long)totals[1].fused_launches, (unsigned long long)totals[1].launches,
        (unsigned long long)totals[0].fused_launches, (unsigned long long)totals[0].launches);
    assert_true(chosen.are_asked_for || (totals[0].fused_launches > 0 &&
                                         totals[1].fused_launches > totals[1].launches / 4));
}

TEST(one_device_that_works_in_place)
{
    run_set_up((cw_runtime_params){.devices = "cpu"}, choose_seeds(1, 3));
}

TEST(two_devices_with_little_memory_of_their_own)
{
    run_set_up(
        (cw_runtime_params){.devices = "cpu/2", .no_zero_copy = true, .memory_limit = 72 << 10},
        choose_seeds(4, 2));
}
