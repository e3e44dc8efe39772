/* Runs of one graph that overlap on their device. */
#include "sim/rig.h"

enum { ITEMS = 64, RUNS = 3 };

/* Two steps, there and back. It has run once. */
static cw_graph *proven_graph(rig *r, cw_data **data)
{
    *r = (rig){.device_count = 1, .seconds_per_item = 1e-7};
    rig_open(r);
    *data = rig_ramp(r, "there", cw_size1(ITEMS));
    cw_data *other = rig_data(r, "back", cw_size1(ITEMS));
    cw_graph *graph = cw_graph_create(r->runtime);
    rig_add_step(r, graph, *data, other, RIG_ANYWHERE);
    rig_add_step(r, graph, other, *data, RIG_ANYWHERE);
    assert_runs(graph);
    return graph;
}

static void submit_all(cw_graph *graph, cw_run **runs)
{
    for (size_t i = 0; i < RUNS; i++) {
        assert_ok(cw_graph_submit(graph, NULL, &runs[i]));
    }
}

TEST(the_next_run_of_a_graph_is_on_the_device_before_this_one_has_ended)
{
    rig r;
    cw_data *data = NULL;
    cw_run *runs[RUNS];
    submit_all(proven_graph(&r, &data), runs);
    assert_ok(cw_run_wait(runs[RUNS - 1]));
    assert_int_equal(cw_run_poll(runs[0]), CW_OK);
    assert_in_range(r.most_under_way, 4, 2 * RUNS);
    assert_line(data, 6561, 3280);
    rig_close(&r);
}

TEST(a_run_that_started_behind_a_failed_one_leaves_no_wrong_values)
{
    rig r;
    cw_data *data = NULL;
    cw_run *runs[RUNS];
    cw_graph *graph = proven_graph(&r, &data);
    r.failure_in = 2;
    submit_all(graph, runs);
    assert_outcome(cw_run_wait(runs[0]), CW_ERROR_DRIVER, cw_run_error(runs[0]), "refused");
    assert_int_equal(cw_run_wait(runs[1]), CW_ERROR_UNDEFINED);
    assert_int_equal(cw_run_wait(runs[2]), CW_ERROR_UNDEFINED);
    uint32_t values[ITEMS];
    assert_int_equal(cw_data_read(data, cw_box_all(), values), CW_ERROR_UNDEFINED);
    rig_close(&r);
}

TEST(cancelling_the_last_run_leaves_the_earlier_ones_whole)
{
    rig r;
    cw_data *data = NULL;
    cw_run *runs[RUNS];
    submit_all(proven_graph(&r, &data), runs);
    cw_run_cancel(runs[2]);
    assert_int_equal(cw_run_wait(runs[2]), CW_CANCELLED);
    assert_int_equal(cw_run_poll(runs[0]), CW_OK);
    assert_int_equal(cw_run_poll(runs[1]), CW_OK);
    rig_close(&r);
}

TEST(cancelling_and_waiting_for_one_run_after_the_other_stops_a_long_queue)
{
    enum { QUEUED = 5000 };
    static cw_run *runs[QUEUED];
    rig r;
    cw_data *data = NULL;
    cw_graph *graph = proven_graph(&r, &data);
    for (size_t i = 0; i < QUEUED; i++) {
        assert_ok(cw_graph_submit(graph, NULL, &runs[i]));
    }
    size_t done = 0;
    for (size_t i = 0; i < QUEUED; i++) {
        cw_run_cancel(runs[i]);
        done += cw_run_wait(runs[i]) == CW_OK;
    }
    assert_in_range(done, 0, QUEUED / 10);
    rig_close(&r);
}
