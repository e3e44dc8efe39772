/* Random graphs fuse on simulated machines, under tight budgets and faults, and with their kernels
 * arriving at any moment. CLWEAVE_TEST_SEEDS=FIRST,COUNT runs other seeds. */
#include "fuse/simulated.h"

#include "runtime/runtime.h"
#include "support/dice.h"

enum { WIDTH = 32, HEIGHT = 96, WORDS = WIDTH * HEIGHT, BYTES = WORDS * sizeof(uint32_t) };
enum { ARRAYS = 5, MOST_TASKS = 24, BURSTS = 3, MOST_RUNS = 5 };

typedef struct drawn_task {
    rig_kernel kernel;
    size_t arrays[3]; /* the inputs, and then the output */
    cwi_launch_arg args[2];
    uint32_t value;
} drawn_task;

typedef struct trial {
    uint64_t seed;
    dice source;
    rig rig;
    drawn_task tasks[MOST_TASKS];
    size_t task_count;
    unsigned scratch; /* a bit for each array */
    cw_data *arrays[ARRAYS];
    uint32_t expected[ARRAYS][WORDS];
    size_t callbacks;
    bool has_faults;
} trial;

#define require(own, condition)                                                                    \
    if (!(condition)) {                                                                            \
        fail_msg("seed %llu: %s", (unsigned long long)(own)->seed, #condition);                    \
    }

static void draw_machine(trial *own)
{
    static const size_t budgets[] = {0, 0, BYTES, (size_t)2 * BYTES, (size_t)3 * BYTES};
    static const double launch_seconds[] = {1e-6, 400e-6, 400e-6, 20e-3};
    dice *source = &own->source;
    own->rig = (rig){.device_count = (unsigned)roll_between(source, 1, RIG_MAX_DEVICES),
                     .prepare = simulate_fusion};
    own->rig.seconds_per_item = ROLL_ONE_OF(source, launch_seconds) / WORDS;
    own->rig.eager_fuse = roll_percent(source, 30);
    size_t budget = ROLL_ONE_OF(source, budgets);
    for (unsigned i = 0; i < own->rig.device_count; i++) {
        cwi_sim_device *device = &own->rig.devices[i];
        device->budget_bytes = roll_percent(source, 85) ? budget : ROLL_ONE_OF(source, budgets);
        device->speed = roll_percent(source, 80) ? 1 : 0.4;
        device->in_place = roll_percent(source, 10);
        device->commits_early = roll_percent(source, 50);
        device->compute_queues = (unsigned)roll_between(source, 1, 4);
    }
}

static size_t input_count(rig_kernel kernel)
{
    return kernel == RIG_COUNT ? 0 : kernel == RIG_ADD ? 2 : 1;
}

/* An array that is overwritten before it is read may be scratch. */
static void draw_tasks(trial *own)
{
    static const rig_kernel kernels[] = {RIG_COUNT, RIG_STEP, RIG_STEP,
                                         RIG_ADD,   RIG_BLUR, RIG_BLUR};
    dice *source = &own->source;
    size_t recent = 0;
    unsigned seen = 0;
    own->task_count = roll_between(source, 2, MOST_TASKS);
    for (drawn_task *task = own->tasks; task < own->tasks + own->task_count; task++) {
        task->kernel = ROLL_ONE_OF(source, kernels);
        task->value = (uint32_t)roll(source);
        task->args[1].value = &task->value;
        size_t inputs = input_count(task->kernel);
        for (size_t i = 0; i < inputs; i++) {
            task->arrays[i] =
                i == 0 && roll_percent(source, 80) ? recent : roll_below(source, ARRAYS);
            seen |= 1U << task->arrays[i];
        }
        do {
            recent = task->arrays[inputs] = roll_below(source, ARRAYS);
        } while (task->kernel == RIG_BLUR && recent == task->arrays[0]);
        own->scratch |= roll_percent(source, 50) ? 1U << recent & ~seen : 0;
        seen |= 1U << recent;
    }
}

static void count_callback(cw_run *run, cw_task task, cw_status status, void *user)
{
    (void)run;
    (void)task;
    (void)status;
    ((trial *)user)->callbacks++;
}

static cw_graph *build(trial *own)
{
    cw_graph *graph = cw_graph_create(own->rig.runtime);
    size_t split =
        roll_percent(&own->source, 20) ? roll_between(&own->source, 4, 7) : CW_SPLIT_AUTO;
    for (const drawn_task *task = own->tasks; task < own->tasks + own->task_count; task++) {
        cw_arg args[3];
        size_t count = 0;
        for (; count <= input_count(task->kernel); count++) {
            args[count] = cw_use(own->arrays[task->arrays[count]]);
        }
        if (task->kernel == RIG_COUNT) {
            args[count++] = cw_u32(task->value);
        }
        cw_graph_add_kernel(graph, cw_task_params(.kernel = own->rig.kernels[task->kernel],
                                                  .range = cw_size2(WIDTH, HEIGHT), .split = split,
                                                  .local = cw_size2(WIDTH, 1),
                                                  .args = cw_args_of(args, count),
                                                  .on_done = count_callback, .user = own));
    }
    for (size_t i = 0; i < ARRAYS; i++) {
        if (own->scratch >> i & 1) {
            cw_graph_set_scratch(graph, own->arrays[i]);
        }
    }
    assert_outcome(cw_graph_status(graph), CW_OK, cw_graph_error(graph), "");
    return graph;
}

static uint32_t *expected_element(void *arrays, size_t position, size_t index)
{
    return &((uint32_t **)arrays)[position][index];
}

static void expect_run(trial *own)
{
    for (const drawn_task *task = own->tasks; task < own->tasks + own->task_count; task++) {
        uint32_t *arrays[3];
        for (size_t i = 0; i < 3; i++) {
            arrays[i] = own->expected[task->arrays[i]];
        }
        for (size_t i = 0; i < WORDS; i++) {
            rig_work_item(task->kernel, (size_t[]){WIDTH, HEIGHT}, task->args, i,
                          (rig_memory){expected_element, (void *)arrays});
        }
    }
}

static void write_arrays(trial *own)
{
    for (size_t array = 0; array < ARRAYS; array++) {
        for (size_t i = 0; i < WORDS; i++) {
            own->expected[array][i] = scramble((uint32_t)array, (uint32_t)i);
        }
        require(own,
                cw_data_write(own->arrays[array], cw_box_all(), own->expected[array]) == CW_OK);
    }
}

/* Whatever can be read after runs that have all succeeded is right. */
static void check_arrays(trial *own)
{
    static uint32_t found[WORDS];
    for (size_t i = 0; i < ARRAYS; i++) {
        if (!(own->scratch >> i & 1)) {
            cw_status status = cw_data_read(own->arrays[i], cw_box_all(), found);
            require(own, status == CW_OK ? memcmp(found, own->expected[i], BYTES) == 0
                                         : own->has_faults);
        }
    }
}

static void plant_fault(trial *own)
{
    rig *r = &own->rig;
    size_t *const counters[] = {&r->failure_in, &r->refusal_in, &r->spike_in,
                                r->device_count > 1 ? &r->loss_in : &r->failure_in};
    r->victim = (unsigned)roll_below(&own->source, r->device_count);
    *ROLL_ONE_OF(&own->source, counters) = roll_between(&own->source, 1, 30);
}

/* The builds arrive, and a run may be cancelled, somewhere among its commands. */
static void run_burst(trial *own, cw_graph *graph, bool is_faulty)
{
    rig *r = &own->rig;
    cw_run *runs[MOST_RUNS] = {NULL};
    size_t count = roll_between(&own->source, 1, MOST_RUNS);
    write_arrays(own);
    if (is_faulty) {
        plant_fault(own);
    }
    own->has_faults = is_faulty;
    own->callbacks = 0;
    for (size_t i = 0; i < count; i++) {
        assert_outcome(cw_graph_submit(graph, NULL, &runs[i]), CW_OK, cw_graph_error(graph), "");
        expect_run(own);
    }
    for (size_t steps = roll_below(&own->source, 200); steps > 0; steps--) {
        cwi_step(r->runtime);
    }
    finish_builds(r);
    if (is_faulty && roll_percent(&own->source, 30)) {
        cw_run_cancel(runs[roll_below(&own->source, count)]);
    }
    bool has_succeeded = true;
    for (size_t i = 0; i < count; i++) {
        has_succeeded &= cw_run_wait(runs[i]) == CW_OK;
        if (!has_succeeded && !is_faulty) {
            fail_msg("seed %llu: %s", (unsigned long long)own->seed, cw_run_error(runs[i]));
        }
        cw_run_release(runs[i]);
    }
    cwi_callbacks_flush(r->runtime->callbacks);
    require(own, own->callbacks == count * own->task_count);
    if (has_succeeded) {
        check_arrays(own);
    }
    r->failure_in = r->refusal_in = r->spike_in = r->loss_in = 0;
}

static void run_seed(uint64_t seed, cw_device_stats *total)
{
    static trial own;
    own = (trial){.seed = seed, .source = {seed}};
    draw_machine(&own);
    draw_tasks(&own);
    rig_open(&own.rig);
    cwi_fuser_set_price(own.rig.runtime->fuser, 0);
    if (own.rig.eager_fuse) {
        finish_builds(&own.rig);
    }
    for (size_t i = 0; i < ARRAYS; i++) {
        own.arrays[i] = rig_data(&own.rig, "array", cw_size2(WIDTH, HEIGHT));
    }
    cw_graph *graph = build(&own);
    size_t faulty = roll_below(&own.source, BURSTS + 1);
    for (size_t burst = 0; burst < BURSTS; burst++) {
        run_burst(&own, graph, burst == faulty);
    }
    for (unsigned i = 0; i < own.rig.device_count; i++) {
        size_t budget = own.rig.devices[i].budget_bytes;
        require(&own, !budget || own.rig.peak_bytes[i] <= budget);
        cw_device_stats stats = {.struct_size = sizeof stats};
        (void)cw_device_read_stats(cw_runtime_device(own.rig.runtime, i), &stats);
        total->launches += stats.launches;
        total->fused_launches += stats.fused_launches;
    }
    rig_close(&own.rig);
}

TEST(fused_runs_end_with_the_values_of_one_task_at_a_time_or_with_a_planted_fault)
{
    seeds chosen = choose_seeds(1, 400);
    cw_device_stats total = {0};
    for (uint64_t seed = chosen.first; seed < chosen.first + chosen.count; seed++) {
        run_seed(seed, &total);
    }
    print_message("fused: %llu of %llu launches\n", (unsigned long long)total.fused_launches,
                  (unsigned long long)total.launches);
    assert_true(chosen.are_asked_for || total.fused_launches > total.launches / 4);
}
