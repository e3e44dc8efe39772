/* Kernels whose time depends on more than their size, and devices that are slow to start. */
#include "sim/rig.h"

#include <math.h>

enum { ITEMS = 1 << 20 };

static cw_graph *counting_graph(const rig *r, size_t items, uint32_t value)
{
    cw_graph *graph = cw_graph_create(r->runtime);
    cw_data *out = rig_data(r, "out", cw_size1(items));
    cw_graph_add_kernel(graph,
                        cw_task_params(.kernel = r->kernels[RIG_COUNT], .range = cw_size1(items),
                                       .args = CW_ARGS(cw_write(out, cw_same()), cw_u32(value))));
    return graph;
}

/* The items of the last round stay in the rig. */
static void repeat(rig *r, cw_graph *graph, size_t rounds)
{
    for (size_t round = 0; round < rounds; round++) {
        memset(r->items, 0, sizeof r->items);
        assert_runs(graph);
    }
}

/* An item takes as long as the square of its id, and all take 0.1 s. */
static double cubic_seconds(const cwi_launch *launch)
{
    double from = (double)launch->offset[0] / ITEMS;
    double to = from + (double)launch->extent[0] / ITEMS;
    return 0.1 * (pow(to, 3) - pow(from, 3));
}

TEST(cuts_follow_where_the_time_is_and_then_stay_put)
{
    rig r = {.device_count = 4, .count_seconds = cubic_seconds, .only_times = true};
    rig_open(&r);
    cw_graph *graph = counting_graph(&r, ITEMS, 0);
    repeat(&r, graph, 20);
    size_t settled[RIG_MAX_DEVICES];
    memcpy(settled, r.items, sizeof settled);
    double end = 0;
    for (size_t device = 0; device < r.device_count; device++) {
        double start = end;
        end += (double)settled[device] / ITEMS;
        assert_in_range(1000 * (pow(end, 3) - pow(start, 3)), 220, 280);
    }
    for (int round = 0; round < 20; round++) {
        repeat(&r, graph, 1);
        assert_memory_equal(r.items, settled, sizeof settled);
    }
    rig_close(&r);
}

/* The value is the length in microseconds. */
static double seconds_by_value(const cwi_launch *launch)
{
    return 1e-6 * *(const uint32_t *)launch->args[1].value * (double)launch->extent[0] /
           (double)launch->range[0];
}

TEST(busy_seconds_follow_a_scalar_that_makes_a_short_kernel_long)
{
    rig r = {.device_count = 1, .count_seconds = seconds_by_value, .only_times = true};
    rig_open(&r);
    repeat(&r, counting_graph(&r, 64, 10), 500);
    double before = stats_of(r.runtime, 0).busy_seconds;
    repeat(&r, counting_graph(&r, 64, 70000), 20);
    assert_in_range(1000 * (stats_of(r.runtime, 0).busy_seconds - before), 1330, 1470);
    rig_close(&r);
}

TEST(a_kernel_is_cut_for_the_scalar_that_makes_it_long_and_not_for_the_other)
{
    rig r = {.device_count = 2, .count_seconds = seconds_by_value, .only_times = true};
    rig_open(&r);
    cw_graph *quick = counting_graph(&r, 1 << 14, 1);
    cw_graph *slow = counting_graph(&r, 1 << 14, 50000);
    for (int round = 0; round < 30; round++) {
        repeat(&r, quick, 1);
        assert_true(round < 20 || r.items[0] == 0 || r.items[1] == 0);
        repeat(&r, slow, 1);
        assert_true(round < 20 || r.items[0] == r.items[1]);
    }
    rig_close(&r);
}

TEST(a_device_that_is_slow_to_start_joins_once_it_would_have_repaid_that)
{
    rig r = {.devices = {{.speed = 3}, {.speed = 1, .first_launch_seconds = 0.2}},
             .device_count = 2,
             .seconds_per_item = 3e-8,
             .only_times = true};
    rig_open(&r);
    cw_graph *graph = counting_graph(&r, ITEMS, 0);
    repeat(&r, graph, 70);
    assert_int_equal(stats_of(r.runtime, 1).launches, 0);
    repeat(&r, graph, 70);
    assert_in_range(100 * r.items[1] / ITEMS, 22, 28);
    rig_close(&r);
}
