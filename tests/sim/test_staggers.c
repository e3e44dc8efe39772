/* Split stencils whose halos travel while their devices compute. */
#include "sim/grids.h"

enum { STEPS = 200 };

static rig with_step_of(unsigned devices, double seconds)
{
    return (rig){.device_count = devices, .seconds_per_item = seconds / GRID_ELEMENTS};
}

typedef struct effort {
    cw_device_stats totals;
    size_t copies;
    double seconds;
} effort;

/* Of the steps in so many runs, after some that have shared the grid out. */
static effort run_steps(rig *r, size_t runs)
{
    enum { FIRST_STEPS = 16 };
    grids g = grids_open(r);
    cw_graph *graph = cw_graph_create(r->runtime);
    grids_add_steps(&g, graph, FIRST_STEPS);
    assert_runs(graph);
    effort before = {totals_of(r->runtime), r->copies, cw_runtime_seconds(r->runtime)};
    graph = cw_graph_create(r->runtime);
    grids_add_steps(&g, graph, STEPS / runs);
    cw_run *last = NULL;
    for (size_t run = 0; run < runs; run++) {
        assert_ok(cw_graph_submit(graph, NULL, &last));
    }
    assert_ok(cw_run_wait(last));
    effort spent = {totals_of(r->runtime), r->copies - before.copies,
                    cw_runtime_seconds(r->runtime) - before.seconds};
    spent.totals.launches -= before.totals.launches;
    spent.totals.bytes_in -= before.totals.bytes_in;
    grids_expect_steps(&g, FIRST_STEPS + STEPS);
    assert_grid(&g, 0);
    assert_grid(&g, 1);
    size_t items = 0;
    for (unsigned i = 0; i < r->device_count; i++) {
        items += r->items[i];
    }
    assert_int_equal(items, (size_t)(FIRST_STEPS + STEPS) * GRID_ELEMENTS);
    rig_close(r);
    return spent;
}

TEST(a_short_stencil_exchanges_the_same_rows_in_an_eighth_of_the_copies)
{
    enum { DEVICES = 4, CUTS = DEVICES - 1 };
    for (size_t runs = 1; runs <= 100; runs *= 100) {
        rig r = with_step_of(DEVICES, 400e-6);
        effort spent = run_steps(&r, runs);
        assert_in_range(spent.totals.launches, STEPS * DEVICES * 19 / 10, STEPS * DEVICES * 2);
        assert_in_range(spent.totals.bytes_in, STEPS * CUTS * 2 * GRID_ROW_BYTES * 9 / 10,
                        STEPS * CUTS * 2 * GRID_ROW_BYTES * 11 / 10);
        assert_in_range(spent.copies, 1, STEPS * CUTS * 4 / 8);
    }
}

TEST(a_slow_exchange_does_not_show_in_the_time_of_a_step)
{
    rig r = with_step_of(4, 1e-3);
    for (unsigned i = 0; i < r.device_count; i++) {
        r.devices[i].link_seconds = 100e-6;
    }
    assert_true(run_steps(&r, 1).seconds < 1.1 * STEPS * 1e-3 / 4);
}

TEST(unequal_devices_keep_their_shares_while_the_cuts_swing)
{
    rig r = with_step_of(2, 1e-3);
    r.devices[1] = (cwi_sim_device){.speed = 0.25};
    effort spent = run_steps(&r, 1);
    assert_in_range(spent.totals.launches, STEPS * 3, STEPS * 4);
    assert_in_range(r.items[0], r.items[1] * 7 / 2, r.items[1] * 9 / 2);
}

TEST(a_long_stencil_is_not_worth_a_second_launch_on_each_device)
{
    rig r = with_step_of(4, 40e-3);
    assert_int_equal(run_steps(&r, 1).totals.launches, STEPS * 4);
}
