/* Bands that span the queued runs of a graph, or have launches over a point or a row in them. */
#include "sim/grids.h"

enum { RUNS = 16, STEPS = 2 };

typedef struct queue {
    rig rig;
    grids grids;
    cw_graph *graph;
    cw_run *runs[RUNS];
    size_t endings;
    size_t ended_in_order;
} queue;

static void open_queue(queue *q)
{
    *q = (queue){.rig = {.device_count = 1, .seconds_per_item = 1e-10}};
    q->rig.devices[0] = (cwi_sim_device){.budget_bytes = GRID_BYTES / 2};
    q->grids = grids_open(&q->rig);
    q->graph = cw_graph_create(q->rig.runtime);
}

static void count_ending(cw_run *run, cw_status status, void *user)
{
    (void)status;
    queue *q = user;
    q->ended_in_order += q->endings < RUNS && run == q->runs[q->endings];
    q->endings++;
}

static void submit(queue *q, size_t first, size_t past)
{
    for (size_t i = first; i < past; i++) {
        assert_ok(cw_graph_submit(q->graph, cw_submit_params(.on_done = count_ending, .user = q),
                                  &q->runs[i]));
    }
}

static void start_steps(queue *q)
{
    open_queue(q);
    grids_add_steps(&q->grids, q->graph, STEPS);
    submit(q, 0, RUNS);
}

static void let_launch(queue *q, size_t launches)
{
    while (totals_of(q->rig.runtime).launches < launches) {
        assert_int_equal(cw_run_poll(q->runs[0]), CW_PENDING);
    }
}

static void assert_endings(queue *q, size_t first, size_t past, cw_status status)
{
    for (size_t i = first; i < past; i++) {
        assert_outcome(cw_run_wait(q->runs[i]), status, cw_run_error(q->runs[i]), "");
    }
}

static void close_queue(queue *q)
{
    rig_close(&q->rig);
    assert_int_equal(q->endings, RUNS);
    assert_int_equal(q->ended_in_order, RUNS);
    assert_true(q->rig.peak_bytes[0] <= GRID_BYTES / 2);
}

static void assert_undefined(const queue *q)
{
    static uint32_t values[GRID_ELEMENTS];
    assert_int_equal(cw_data_read(q->grids.data[0], cw_box_all(), values), CW_ERROR_UNDEFINED);
}

TEST(runs_that_are_queued_behind_each_other_move_the_bytes_of_one_graph)
{
    queue q;
    start_steps(&q);
    assert_endings(&q, 0, RUNS, CW_OK);
    grids_expect_steps(&q.grids, (size_t)RUNS * STEPS);
    assert_grid(&q.grids, 0);
    assert_grid(&q.grids, 1);
    assert_int_equal(totals_of(q.rig.runtime).bytes_in, GRID_BYTES);
    assert_int_equal(totals_of(q.rig.runtime).bytes_out, 2 * GRID_BYTES);
    close_queue(&q);
}

TEST(the_scratch_data_of_queued_runs_stays_on_the_device_and_ends_with_the_last)
{
    queue q;
    open_queue(&q);
    grids_add_steps(&q.grids, q.graph, STEPS);
    assert_ok(cw_graph_set_scratch(q.graph, q.grids.data[1]));
    submit(&q, 0, RUNS);
    assert_endings(&q, 0, RUNS, CW_OK);
    grids_expect_steps(&q.grids, (size_t)RUNS * STEPS);
    assert_grid(&q.grids, 0);
    assert_int_equal(totals_of(q.rig.runtime).bytes_in, GRID_BYTES);
    assert_int_equal(totals_of(q.rig.runtime).bytes_out, GRID_BYTES);
    assert_outcome(cw_data_read(q.grids.data[1], cw_box_all(), q.grids.expected[1]),
                   CW_ERROR_UNDEFINED, cw_data_error(q.grids.data[1]), "nothing has written it");
    close_queue(&q);
}

/* A band has about 80 of these steps, so most begin and end inside a run. */
TEST(runs_that_are_too_long_for_one_band_still_move_no_more_than_one_graph)
{
    enum { LONG_STEPS = 14 };
    cw_device_stats totals[2];
    for (size_t runs = 1, at = 0; at < 2; runs = RUNS, at++) {
        queue q;
        open_queue(&q);
        grids_add_steps(&q.grids, q.graph, (size_t)RUNS * LONG_STEPS / runs);
        submit(&q, 0, runs);
        assert_endings(&q, 0, runs, CW_OK);
        grids_expect_steps(&q.grids, (size_t)RUNS * LONG_STEPS);
        assert_grid(&q.grids, 0);
        totals[at] = totals_of(q.rig.runtime);
        rig_close(&q.rig);
    }
    assert_in_range(totals[1].bytes_in, 2 * GRID_BYTES, totals[0].bytes_in);
    assert_in_range(totals[1].bytes_out, 2 * GRID_BYTES, totals[0].bytes_out);
}

static int compare_on_host(cw_call *call, void *expected)
{
    return memcmp(cw_call_view(call, 0).pointer, expected, GRID_BYTES) != 0;
}

TEST(a_run_of_another_graph_between_them_sees_the_grid_of_its_turn)
{
    static uint32_t halfway[GRID_ELEMENTS];
    queue q;
    open_queue(&q);
    grids_add_steps(&q.grids, q.graph, STEPS);
    grids_expect_steps(&q.grids, (size_t)RUNS / 2 * STEPS);
    memcpy(halfway, q.grids.expected[0], GRID_BYTES);
    cw_graph *look = cw_graph_create(q.rig.runtime);
    cw_graph_add_host(look, cw_task_params(.function = compare_on_host, .user = halfway,
                                           .args = CW_ARGS(cw_read(q.grids.data[0], cw_whole()))));
    cw_run *looking = NULL;
    submit(&q, 0, RUNS / 2);
    assert_ok(cw_graph_submit(look, NULL, &looking));
    submit(&q, RUNS / 2, RUNS);
    grids_expect_steps(&q.grids, (size_t)RUNS / 2 * STEPS);
    assert_grid(&q.grids, 0);
    assert_ok(cw_run_wait(looking));
    assert_in_range(totals_of(q.rig.runtime).bytes_in, GRID_BYTES, 2 * GRID_BYTES);
    close_queue(&q);
}

TEST(cancelling_the_last_runs_of_a_band_leaves_the_earlier_ones_whole)
{
    enum { KEPT = 5 };
    queue q;
    start_steps(&q);
    let_launch(&q, 100);
    for (size_t i = KEPT; i < RUNS; i++) {
        cw_run_cancel(q.runs[i]);
    }
    assert_endings(&q, 0, KEPT, CW_OK);
    assert_endings(&q, KEPT, RUNS, CW_CANCELLED);
    assert_in_range(q.rig.items[0], KEPT * STEPS * GRID_ELEMENTS,
                    RUNS * STEPS * GRID_ELEMENTS * 2 / 3);
    assert_undefined(&q);
    close_queue(&q);
}

TEST(cancelling_all_runs_of_a_band_from_the_first_on_stops_it)
{
    queue q;
    start_steps(&q);
    let_launch(&q, 100);
    for (size_t i = 0; i < RUNS; i++) {
        cw_run_cancel(q.runs[i]);
    }
    assert_endings(&q, 0, RUNS, CW_CANCELLED);
    assert_in_range(q.rig.items[0], 1, RUNS * STEPS * GRID_ELEMENTS / 2);
    assert_undefined(&q);
    close_queue(&q);
}

TEST(cancelling_one_run_of_a_band_fails_those_that_need_its_results)
{
    queue q;
    start_steps(&q);
    let_launch(&q, 100);
    cw_run_cancel(q.runs[3]);
    assert_endings(&q, 0, 3, CW_OK);
    assert_endings(&q, 3, 4, CW_CANCELLED);
    assert_endings(&q, 4, RUNS, CW_ERROR_UNDEFINED);
    assert_undefined(&q);
    close_queue(&q);
}

TEST(a_run_of_higher_priority_gets_in_between_the_pieces_of_a_band)
{
    queue q;
    start_steps(&q);
    let_launch(&q, 100);
    cw_data *small = rig_ramp(&q.rig, "small", cw_size1(GRID_WIDTH));
    cw_graph *urgent = cw_graph_create(q.rig.runtime);
    rig_add_step(&q.rig, urgent, small, small, RIG_ANYWHERE);
    cw_run *run = NULL;
    assert_ok(cw_graph_submit(urgent, cw_submit_params(.priority = 1), &run));
    assert_ok(cw_run_wait(run));
    assert_int_equal(cw_run_poll(q.runs[0]), CW_PENDING);
    assert_line(small, 3, 1);
    assert_endings(&q, 0, RUNS, CW_OK);
    grids_expect_steps(&q.grids, (size_t)RUNS * STEPS);
    assert_grid(&q.grids, 0);
    close_queue(&q);
}

TEST(a_launch_that_fails_in_a_band_ends_its_run_and_the_later_ones)
{
    enum { FAILING = 6 };
    queue q;
    start_steps(&q);
    q.rig.failure_in = FAILING * STEPS + 1;
    assert_endings(&q, 0, FAILING, CW_OK);
    assert_endings(&q, FAILING, FAILING + 1, CW_ERROR_DRIVER);
    assert_endings(&q, FAILING + 1, RUNS, CW_ERROR_UNDEFINED);
    assert_undefined(&q);
    close_queue(&q);
}

/* Sets some elements of one row to their index plus a value, in the graph and as expected. */
static void set_in_row(const queue *q, size_t which, size_t row, size_t from, size_t count)
{
    enum { VALUE = 77 };
    cw_box box = {.rank = 2, .origin = {from, row}, .extent = {count, 1, 1}};
    size_t first = row * GRID_WIDTH + from;
    cw_graph_add_kernel(
        q->graph,
        cw_task_params(.kernel = q->rig.kernels[RIG_COUNT], .range = cw_size1(count),
                       .offset = cw_size1(first), .split = CW_SPLIT_OFF,
                       .args = CW_ARGS(cw_write(q->grids.data[which], cw_in(box)), cw_u32(VALUE))));
    for (size_t at = first; at < first + count; at++) {
        q->grids.expected[which][at] = (uint32_t)at + VALUE;
    }
}

TEST(a_source_and_boundary_rows_in_each_step_are_tiled_with_it)
{
    queue q;
    open_queue(&q);
    for (size_t step = 0; step < 32; step++) {
        grids_add_step(&q.grids, q.graph, step % 2);
        grids_expect_step(&q.grids, step % 2);
        set_in_row(&q, 1 - step % 2, 0, 0, GRID_WIDTH);
        set_in_row(&q, 1 - step % 2, GRID_HEIGHT - 1, 0, GRID_WIDTH);
        set_in_row(&q, 1 - step % 2, GRID_HEIGHT / 3, 5, 1);
        set_in_row(&q, 1 - step % 2, GRID_HEIGHT * 3 / 4, 9, 1);
    }
    assert_ok(cw_graph_set_scratch(q.graph, q.grids.data[1]));
    assert_runs(q.graph);
    assert_grid(&q.grids, 0);
    assert_int_equal(totals_of(q.rig.runtime).bytes_in, GRID_BYTES);
    assert_int_equal(totals_of(q.rig.runtime).bytes_out, GRID_BYTES);
    rig_close(&q.rig);
}
