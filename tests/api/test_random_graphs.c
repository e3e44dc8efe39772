/* Seeded random graphs on real devices, bit for bit against the sequential reference.
 *
 * CLWEAVE_TEST_SEEDS=FIRST,COUNT chooses other seeds; a single seed also prints its plan. */
#include "api/fixture.h"
#include "api/reference.h"

#include <stdio.h>
#include <stdlib.h>

enum { SEEDS = 60, MOST_RUNS = 8, TIGHT_BUDGET = 3000, PACKED_BUDGET = 700, MAP_SHAPE = 1 };

typedef struct trial {
    size_t seed;
    dice dice;
    plan plan;
    plan_objects objects;
    reference expected;
    uint32_t salts[PLAN_MAX_TASKS];
    cw_run *runs[MOST_RUNS];
    size_t run_count;
} trial;

static void require(const trial *t, cw_status status, const char *message)
{
    if (status != CW_OK) {
        fail_msg("CLWEAVE_TEST_SEEDS=%zu,1: %s", t->seed, message);
    }
}

static void compare(const trial *t, size_t data, const uint32_t *words)
{
    for (size_t word = 0; word < plan_words(&t->plan.data[data]); word++) {
        if (words[word] != t->expected.words[data][word]) {
            fail_msg("CLWEAVE_TEST_SEEDS=%zu,1: word %zu of %c is wrong", t->seed, word,
                     (char)('a' + data));
        }
    }
}

/* Returns false if part of the box has never been written. */
static bool compare_box(trial *t, size_t data, cw_box box)
{
    const plan_data *described = &t->plan.data[data];
    plan_spans spans;
    plan_box_spans(&spans, described, box);
    bool written = true;
    FOR_EACH_WORD(element, &spans, 1)
    {
        written = written && t->expected.written[data][element];
    }
    uint32_t packed[4 * PLAN_MAX_ELEMENTS];
    cw_status status = cw_data_read(t->objects.data[data], box, packed);
    if (!written) {
        require(t, status == CW_ERROR_UNDEFINED ? CW_OK : CW_ERROR_INVALID,
                "unwritten data was read");
        return false;
    }
    require(t, status, cw_data_error(t->objects.data[data]));
    uint32_t words[4 * PLAN_MAX_ELEMENTS];
    memcpy(words, t->expected.words[data], sizeof words);
    cw_view view = {packed, box, box.extent[0], box.extent[0] * box.extent[1], NULL};
    copy_view(&view, described, words, false);
    compare(t, data, words);
    return true;
}

static void draw_words(trial *t, size_t data, cw_box box)
{
    plan_spans spans;
    plan_box_spans(&spans, &t->plan.data[data], box);
    FOR_EACH_WORD(word, &spans, t->plan.data[data].channels)
    {
        t->expected.words[data][word] = (uint32_t)roll(&t->dice);
        t->expected.written[data][word / t->plan.data[data].channels] = true;
    }
}

static void touch_some_box(trial *t)
{
    size_t data = roll_below(&t->dice, t->plan.data_count);
    const plan_data *described = &t->plan.data[data];
    cw_box box = plan_draw_box(described, &t->dice);
    if (described->read_only || roll_percent(&t->dice, 50)) {
        compare_box(t, data, box);
        return;
    }
    draw_words(t, data, box);
    cw_view view;
    cw_status status = cw_data_map(t->objects.data[data], box, CW_WRITE, &view);
    require(t, status, cw_data_error(t->objects.data[data]));
    copy_view(&view, described, t->expected.words[data], true);
    cw_data_unmap(&view);
}

static void build(trial *t)
{
    plan_allocate_memory(&t->plan, &t->objects);
    for (size_t data = 0; data < t->plan.data_count; data++) {
        if (t->plan.data[data].origin != PLAN_UNWRITTEN) {
            draw_words(t, data, cw_box_all());
        }
        plan_create_data(&t->plan, &t->objects, data, t->expected.words[data]);
    }
    for (size_t graph = 0; graph < t->plan.graph_count; graph++) {
        t->objects.graphs[graph] = cw_graph_create(t->objects.runtime);
        for (size_t i = 0; i < t->plan.graphs[graph].task_count; i++) {
            size_t number = t->plan.graphs[graph].first_task + i;
            recipe steps = recipe_of(&t->plan, &t->plan.tasks[number]);
            plan_add_task(&t->plan, &t->objects, graph, number, 0, cw_record(&steps, sizeof steps));
        }
    }
}

/* Returns false if the graph is refused for a task that may well not fit the budget. */
static bool submit(trial *t, size_t graph)
{
    const plan_graph *planned = &t->plan.graphs[graph];
    const size_t end = planned->first_task + planned->task_count;
    cw_graph *handle = t->objects.graphs[graph];
    for (size_t number = planned->first_task; number < end && roll_percent(&t->dice, 70);
         number++) {
        t->salts[number] = (uint32_t)roll(&t->dice);
        plan_set_salt(&t->plan, &t->objects, graph, number, t->salts[number]);
    }
    cw_status status = cw_graph_submit(handle, NULL, &t->runs[t->run_count]);
    if (status == CW_ERROR_TOO_LARGE) {
        const plan_task *task =
            &t->plan.tasks[planned->first_task + cw_graph_error_task(handle) - 1];
        size_t budget = cw_device_describe(cw_runtime_device(t->objects.runtime, 0))->budget_bytes;
        if (plan_ample_bytes(&t->plan, task) > budget) {
            cw_run_release(t->runs[t->run_count]);
            return false;
        }
    }
    require(t, status, cw_graph_error(handle));
    t->run_count++;
    for (size_t number = planned->first_task; number < end; number++) {
        reference_run(&t->expected, &t->plan, number, t->salts[number]);
    }
    return true;
}

static void finish(trial *t)
{
    for (size_t graph = 0; graph < t->plan.graph_count; graph++) {
        cw_graph_release(t->objects.graphs[graph]);
    }
    for (size_t run = 0; run < t->run_count; run++) {
        cw_status status = cw_run_wait(t->runs[run]);
        require(t, status, cw_run_error(t->runs[run]));
        cw_run_release(t->runs[run]);
    }
    for (size_t data = 0; data < t->plan.data_count; data++) {
        if (t->objects.borrowed[data]) {
            compare(t, data, t->objects.borrowed[data]);
        } else if (!compare_box(t, data, plan_whole_box(&t->plan.data[data]))) {
            for (size_t i = 0; i < 16; i++) {
                compare_box(t, data, plan_draw_box(&t->plan.data[data], &t->dice));
            }
        }
        cw_data_release(t->objects.data[data]);
    }
    plan_free_memory(&t->objects);
}

/* The graphs go in order first, as later ones may read what earlier ones define. */
static size_t play(trial *t)
{
    build(t);
    size_t runs = roll_between(&t->dice, t->plan.graph_count, MOST_RUNS);
    for (size_t run = 0; run < runs; run++) {
        if (!submit(t,
                    run < t->plan.graph_count ? run : roll_below(&t->dice, t->plan.graph_count))) {
            break;
        }
        while (roll_percent(&t->dice, 25)) {
            touch_some_box(t);
        }
    }
    finish(t);
    return t->run_count;
}

static plan_limits prepare(plan_objects *objects)
{
    cw_runtime *runtime = objects->runtime;
    plan_limits limits = {.elements = 256, .tasks = 14};
    for (size_t i = 0; i < cw_runtime_device_count(runtime); i++) {
        cw_device_kind kind = cw_device_describe(cw_runtime_device(runtime, i))->kind;
        limits.devices |= UINT64_C(1) << i;
        limits.cpus |= (uint64_t)(kind == CW_DEVICE_CPU) << i;
        limits.gpus |= (uint64_t)(kind == CW_DEVICE_GPU) << i;
    }
    cw_program *program =
        cw_program_create(runtime, cw_program_params(.file = "tests/api/random.cl"));
    assert_outcome(cw_program_status(program), CW_OK, cw_program_error(program), "");
    for (size_t shape = 0; shape < PLAN_SHAPE_COUNT; shape++) {
        limits.able[shape] = limits.devices;
        objects->kernels[shape] = cw_kernel_create(
            runtime, cw_kernel_params(.program = program, .name = plan_shapes[shape].name));
    }
    return limits;
}

static size_t play_seeds(const plan_objects *objects, const plan_limits *limits, size_t first,
                         size_t count)
{
    size_t runs = 0;
    for (size_t seed = first; seed < first + count; seed++) {
        static trial t;
        t = (trial){.seed = seed, .dice = {seed}, .objects = *objects};
        plan_draw(&t.plan, limits, &t.dice);
        if (count == 1) {
            plan_print(&t.plan);
        }
        runs += play(&t);
    }
    return runs;
}

/* Each set-up has seeds of its own, from `first`. */
static void try_seeds(const char *devices, bool zero_copy, size_t budget, size_t first)
{
    seeds chosen = choose_seeds(first, SEEDS);
    plan_objects objects = {.function = run_host_task};
    objects.runtime =
        cw_runtime_create(cw_runtime_params(.devices = test_devices(devices),
                                            .no_zero_copy = !zero_copy, .memory_limit = budget));
    /* Mesa 22's emulator crashes on these kernels, in plain OpenCL too. */
    for (size_t i = 0; i < cw_runtime_device_count(objects.runtime); i++) {
        const cw_device_info *info = cw_device_describe(cw_runtime_device(objects.runtime, i));
        if (strstr(info->name, "llvmpipe") && strncmp(info->driver, "22.", 3) == 0) {
            cw_runtime_destroy(objects.runtime);
            skip();
        }
    }
    plan_limits limits = prepare(&objects);
    size_t runs = play_seeds(&objects, &limits, chosen.first, chosen.count);
    cw_device_stats total = totals_of(objects.runtime);
    print_message("%zu runs, %zu launches, %zu bytes in, %zu evicted\n", runs,
                  (size_t)total.launches, (size_t)total.bytes_in, (size_t)total.evicted_bytes);
    for (size_t i = 0; chosen.count >= SEEDS && i < cw_runtime_device_count(objects.runtime); i++) {
        assert_true(runs > chosen.count && stats_of(objects.runtime, i).launches > 0);
        assert_true(!budget || stats_of(objects.runtime, i).peak_bytes <= budget);
        assert_true(!budget || zero_copy || total.evicted_bytes > 0);
    }
    assert_ok(cw_runtime_destroy(objects.runtime));
}

TEST(one_device_in_place)
{
    try_seeds("cpu", true, 0, 1000);
}

TEST(one_device_with_its_own_memory)
{
    try_seeds("cpu", false, 0, 2000);
}

TEST(two_devices_in_place)
{
    try_seeds("cpu/2", true, 0, 3000);
}

TEST(two_devices_with_their_own_memory)
{
    try_seeds("cpu/2", false, 0, 4000);
}

TEST(four_devices_in_place)
{
    try_seeds("cpu/4", true, 0, 5000);
}

TEST(four_devices_with_their_own_memory)
{
    try_seeds("cpu/4", false, 0, 6000);
}

TEST(one_device_on_a_tight_budget)
{
    try_seeds("cpu", false, TIGHT_BUDGET, 7000);
}

TEST(two_devices_in_place_on_a_tight_budget)
{
    try_seeds("cpu/2", true, TIGHT_BUDGET, 8000);
}

TEST(four_devices_on_a_tight_budget)
{
    try_seeds("cpu/4", false, TIGHT_BUDGET, 9000);
}

/* The same plans, where one kernel can be packed: more of them fit, and only that can be why. */
TEST(packed_parts_let_more_graphs_run)
{
    enum { FIRST = 10000, COUNT = 50 };
    plan_objects objects = {.function = run_host_task};
    objects.runtime =
        cw_runtime_create(cw_runtime_params(.devices = equal_test_devices(1), .no_zero_copy = true,
                                            .memory_limit = PACKED_BUDGET));
    plan_limits limits = prepare(&objects);
    limits.tasks = 4;
    size_t in_spans = play_seeds(&objects, &limits, FIRST, COUNT);
    cw_program *program =
        cw_program_create(objects.runtime, cw_program_params(.file = "tests/api/random.cl"));
    objects.kernels[MAP_SHAPE] = cw_kernel_create(
        objects.runtime, cw_kernel_params(.program = program, .name = "packable_map"));
    size_t packed = play_seeds(&objects, &limits, FIRST, COUNT);
    print_message("%zu runs in spans, %zu with packed parts\n", in_spans, packed);
    assert_true(packed > in_spans);
    assert_in_range(stats_of(objects.runtime, 0).peak_bytes, 1, PACKED_BUDGET);
    assert_ok(cw_runtime_destroy(objects.runtime));
}
