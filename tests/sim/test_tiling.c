/* Launches that go through a small memory together, and the bytes that they move. */
#include "base/alloc.h"
#include "sim/rig.h"
#include "support/dice.h"

#include <stdlib.h>

enum { WIDTH = 16, HEIGHT = 2048, ELEMENTS = WIDTH * HEIGHT, BYTES = ELEMENTS * sizeof(uint32_t) };

static rig with_budget(unsigned devices, size_t bytes)
{
    rig r = {.device_count = devices, .seconds_per_item = 1e-10};
    for (unsigned i = 0; i < devices; i++) {
        r.devices[i] = (cwi_sim_device){
            .budget_bytes = bytes, .memory_bytes = 100 * bytes, .compute_queues = 2};
    }
    return r;
}

static void add_blur(const rig *r, cw_graph *graph, cw_data *in, cw_data *out)
{
    cw_graph_add_kernel(
        graph, cw_task_params(.kernel = r->kernels[RIG_BLUR], .range = cw_data_size(out),
                              .local = cw_size2(WIDTH, 1),
                              .args = CW_ARGS(cw_read(in, cw_halo(1)), cw_write(out, cw_same()))));
}

static void blur(const uint32_t *in, uint32_t *out)
{
    for (size_t at = 0; at < ELEMENTS; at++) {
        out[at] = in[at] + (at >= WIDTH ? in[at - WIDTH] : 0) +
                  (at + WIDTH < ELEMENTS ? in[at + WIDTH] : 0);
    }
}

static void assert_holds(cw_data *data, const uint32_t *expected)
{
    static uint32_t found[ELEMENTS];
    assert_outcome(cw_data_read(data, cw_box_all(), found), CW_OK, cw_data_error(data), "");
    assert_memory_equal(found, expected, BYTES);
}

/* Returns what the devices have done for the steps, and for reading the result. */
static cw_device_stats run_stencil(rig *r, size_t steps, bool has_scratch)
{
    static uint32_t expected[2][ELEMENTS];
    for (uint32_t i = 0; i < ELEMENTS; i++) {
        expected[0][i] = i;
    }
    rig_open(r);
    cw_data *grids[] = {rig_ramp(r, "u", cw_size2(WIDTH, HEIGHT)),
                        rig_data(r, "v", cw_size2(WIDTH, HEIGHT))};
    cw_graph *graph = cw_graph_create(r->runtime);
    for (size_t step = 0; step < steps; step++) {
        add_blur(r, graph, grids[step % 2], grids[1 - step % 2]);
        blur(expected[step % 2], expected[1 - step % 2]);
    }
    if (has_scratch) {
        assert_ok(cw_graph_set_scratch(graph, grids[1]));
    }
    assert_runs(graph);
    assert_holds(grids[0], expected[0]);
    cw_device_stats totals = totals_of(r->runtime);
    if (has_scratch) {
        assert_outcome(cw_data_read(grids[1], cw_box_all(), expected[1]), CW_ERROR_UNDEFINED,
                       cw_data_error(grids[1]), "nothing has written it");
    } else {
        assert_holds(grids[1], expected[1]);
    }
    for (unsigned i = 0; i < r->device_count; i++) {
        assert_true(r->peak_bytes[i] <= r->devices[i].budget_bytes);
    }
    rig_close(r);
    return totals;
}

TEST(many_steps_of_a_stencil_move_its_grid_up_once_and_down_once)
{
    rig r = with_budget(1, BYTES / 2);
    cw_device_stats totals = run_stencil(&r, 32, true);
    assert_int_equal(totals.bytes_in, BYTES);
    assert_int_equal(totals.bytes_out, BYTES);

    r = with_budget(1, BYTES / 2);
    totals = run_stencil(&r, 32, false);
    assert_int_equal(totals.bytes_in, BYTES);
    assert_in_range(totals.bytes_out, BYTES, 2 * BYTES);
}

TEST(steps_whose_skew_would_not_fit_go_in_several_bands)
{
    rig r = with_budget(1, BYTES / 2);
    cw_device_stats totals = run_stencil(&r, 200, true);
    assert_in_range(totals.bytes_in, 2 * BYTES, 3 * BYTES);
    assert_in_range(totals.bytes_out, 2 * BYTES, 4 * BYTES);
}

TEST(devices_that_hold_the_grid_together_share_it_instead)
{
    rig r = with_budget(4, BYTES);
    r.seconds_per_item = 1e-6;
    run_stencil(&r, 8, false);
    for (unsigned i = 0; i < r.device_count; i++) {
        assert_true(r.items[i] > 0);
    }
}

static uint64_t bytes_in_for_batch(rig *r, size_t count)
{
    enum { MOST_RUNS = 6, STEPS = 12 };
    uint64_t before = totals_of(r->runtime).bytes_in;
    cw_run *runs[MOST_RUNS];
    for (size_t i = 0; i < count; i++) {
        cw_data *grids[] = {rig_ramp(r, "u", cw_size2(WIDTH, HEIGHT)),
                            rig_data(r, "v", cw_size2(WIDTH, HEIGHT))};
        cw_graph *graph = cw_graph_create(r->runtime);
        for (size_t step = 0; step < STEPS; step++) {
            add_blur(r, graph, grids[step % 2], grids[1 - step % 2]);
        }
        assert_ok(cw_graph_submit(graph, NULL, &runs[i]));
    }
    for (size_t i = 0; i < count; i++) {
        assert_ok(cw_run_wait(runs[i]));
    }
    return totals_of(r->runtime).bytes_in - before;
}

TEST(several_runs_take_turns_on_each_of_two_devices)
{
    rig r = with_budget(2, BYTES / 2);
    rig_open(&r);
    assert_in_range(bytes_in_for_batch(&r, 1), BYTES, 4 * BYTES);
    r.items[0] = r.items[1] = 0;
    assert_int_equal(bytes_in_for_batch(&r, 6), 6 * BYTES);
    assert_true(r.items[0] > 0 && r.items[1] > 0);
    rig_close(&r);
}

TEST(the_temporaries_of_a_pipeline_never_reach_the_host)
{
    enum { STAGES = 6 };
    rig r = with_budget(1, BYTES / 2);
    rig_open(&r);
    cw_data *arrays[STAGES + 1] = {rig_ramp(&r, "in", cw_size1(ELEMENTS))};
    cw_graph *graph = cw_graph_create(r.runtime);
    for (size_t i = 1; i <= STAGES; i++) {
        arrays[i] = rig_data(&r, "stage", cw_size1(ELEMENTS));
        cw_graph_add_kernel(graph, cw_task_params(.kernel = r.kernels[RIG_STEP],
                                                  .range = cw_size1(ELEMENTS),
                                                  .args = CW_ARGS(cw_read(arrays[i - 1], cw_same()),
                                                                  cw_write(arrays[i], cw_same()))));
    }
    /* Releasing one has the same effect. */
    cw_data_release(arrays[1]);
    for (size_t i = 2; i < STAGES; i++) {
        assert_ok(cw_graph_set_scratch(graph, arrays[i]));
    }
    assert_runs(graph);
    assert_line(arrays[STAGES], 729, 364);
    assert_int_equal(totals_of(r.runtime).bytes_in, BYTES);
    assert_int_equal(totals_of(r.runtime).bytes_out, BYTES);
    assert_int_equal(r.peak_host_bytes, 2 * BYTES);
    rig_close(&r);
}

TEST(only_owned_data_that_a_task_has_can_be_scratch)
{
    rig r = with_budget(1, BYTES);
    rig_open(&r);
    uint32_t values[4] = {0};
    cw_data *borrowed = cw_data_create(
        r.runtime, cw_data_params(.type = CW_U32, .size = cw_size1(4), .host = values));
    cw_graph *graph = cw_graph_create(r.runtime);
    assert_outcome(cw_graph_set_scratch(graph, borrowed), CW_ERROR_INVALID, cw_graph_error(graph),
                   "only owned data");
    graph = cw_graph_create(r.runtime);
    assert_outcome(cw_graph_set_scratch(graph, rig_data(&r, "idle", cw_size1(4))), CW_ERROR_INVALID,
                   cw_graph_error(graph), "\"idle\"", "no task");
    rig_close(&r);
}

enum { ARRAYS = 4 };

/* Adds a launch of any kind, perhaps in place, and does the same to the expected values. */
static void add_any(const rig *r, dice *d, cw_graph *graph, cw_data *const *arrays,
                    uint32_t (*values)[ELEMENTS])
{
    size_t a = roll_below(d, ARRAYS);
    size_t b = roll_below(d, ARRAYS);
    size_t out = roll_below(d, ARRAYS);
    if (a != out && roll_below(d, 2)) {
        add_blur(r, graph, arrays[a], arrays[out]);
        blur(values[a], values[out]);
        return;
    }
    cw_graph_add_kernel(
        graph,
        cw_task_params(.kernel = r->kernels[RIG_ADD], .range = cw_size2(WIDTH, HEIGHT),
                       .local = cw_size2(WIDTH, 1U << roll_below(d, 4)),
                       .split = roll_below(d, 16) ? CW_SPLIT_AUTO : 64,
                       .args = CW_ARGS(cw_read(arrays[a], cw_same()), cw_read(arrays[b], cw_same()),
                                       cw_write(arrays[out], cw_same()))));
    for (size_t at = 0; at < ELEMENTS; at++) {
        values[out][at] = values[a][at] + values[b][at];
    }
}

static bool run_any(uint64_t seed)
{
    static uint32_t values[ARRAYS][ELEMENTS];
    dice d = {seed};
    rig r = with_budget(1 + (unsigned)roll_below(&d, 2), BYTES / (1 + roll_below(&d, 4)));
    rig_open(&r);
    cw_data *arrays[ARRAYS];
    for (size_t i = 0; i < ARRAYS; i++) {
        arrays[i] = rig_ramp(&r, "grid", cw_size2(WIDTH, HEIGHT));
        for (uint32_t at = 0; at < ELEMENTS; at++) {
            values[i][at] = at;
        }
    }
    cw_graph *graph = cw_graph_create(r.runtime);
    for (size_t count = 2 + roll_below(&d, 20); count > 0; count--) {
        add_any(&r, &d, graph, arrays, values);
    }
    size_t kept = ARRAYS - roll_below(&d, 2);
    for (size_t i = kept; i < ARRAYS; i++) {
        cw_data_release(arrays[i]);
    }
    size_t *faults[] = {&r.refusal_in, &r.refusal_in, &r.loss_in, &r.failure_in};
    size_t fault = roll_below(&d, 8);
    if (fault < 4) {
        *faults[fault] = 1 + roll_below(&d, 40);
    }
    cw_status status = cw_graph_run(graph);
    assert_true(status == CW_OK || fault == 2 || fault == 3);
    r.refusal_in = r.loss_in = r.failure_in = 0;
    for (size_t i = 0; status == CW_OK && fault != 2 && i < kept; i++) {
        assert_holds(arrays[i], values[i]);
    }
    rig_close(&r);
    return status == CW_OK;
}

TEST(random_launches_give_their_sequential_results_or_fail_with_their_device)
{
    enum { SEEDS = 150 };
    size_t succeeded = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        succeeded += run_any(seed);
    }
    assert_in_range(succeeded, SEEDS / 2, SEEDS - 1);
}
