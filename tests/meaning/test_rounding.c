/* What a launch that is rounded up to whole work-groups does not write keeps its contents. */
#include "meaning/runtime.h"

enum { SIDE = 100, AREA = SIDE * SIDE };

/* With a border of 0, the data starts unwritten. */
static void assert_interior(cw_runtime *runtime, cw_kernel *kernel, cw_region region, size_t split,
                            int32_t border)
{
    cw_data *grid =
        cw_data_create(runtime, cw_data_params(.type = CW_I32, .size = cw_size2(SIDE, SIDE)));
    cw_graph *graph = cw_graph_create(runtime);
    if (border) {
        cw_graph_add_fill(
            graph, cw_task_params(.args = CW_ARGS(cw_write(grid, cw_whole()), cw_i32(border))));
    }
    cw_graph_add_kernel(
        graph, cw_task_params(.kernel = kernel, .range = cw_size2(SIDE - 2, SIDE - 2),
                              .local = cw_size2(8, 8), .round_up = true, .split = split,
                              .args = CW_ARGS(cw_write(grid, region), cw_i32(SIDE), cw_i32(SIDE))));
    assert_runs(graph);
    static int32_t values[AREA];
    size_t first = border ? 0 : 1;
    size_t side = SIDE - first;
    assert_ok(cw_data_read(grid, cw_box2(first, first, side, side), values));
    for (size_t y = first; y < SIDE; y++) {
        for (size_t x = first; x < SIDE; x++) {
            bool inside = x > 0 && y > 0 && x < SIDE - 1 && y < SIDE - 1;
            assert_int_equal(values[(y - first) * side + x - first], inside ? 1 : border);
        }
    }
    cw_graph_release(graph);
    cw_data_release(grid);
}

TEST(the_fringe_of_a_rounded_write_is_kept_whole_split_and_in_slices)
{
    const cw_region regions[] = {cw_at2(cw_items(CW_X, 1, 1), cw_items(CW_Y, 1, 1)),
                                 cw_at2(cw_group(CW_X, 8, 1), cw_group(CW_Y, 8, 1))};
    for (size_t limit = 0; limit <= 16384; limit += 16384) {
        cw_runtime *runtime = open_two(limit);
        cw_kernel *kernel = open_kernel(runtime, "interior");
        for (size_t i = 0; i < COUNT_OF(regions); i++) {
            assert_interior(runtime, kernel, regions[i], CW_SPLIT_AUTO, 7);
            assert_interior(runtime, kernel, regions[i], 5, 9);
            assert_interior(runtime, kernel, regions[i], CW_SPLIT_AUTO, 0);
        }
        assert_ok(cw_runtime_destroy(runtime));
    }
}
