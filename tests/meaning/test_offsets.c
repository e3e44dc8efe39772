/* A global work offset and a null pointer mean what they do in plain OpenCL, in any parts. */
#include "meaning/runtime.h"

#include <clweave/view.h>

static cw_kernel *offset_kernel(cw_runtime *runtime, const char *name)
{
    return cw_kernel_create(runtime, cw_kernel_params(.file = "offsets.cl", .name = name));
}

static void assert_ids(cw_runtime *runtime, cw_kernel *kernel, const uint64_t offset[2],
                       size_t split)
{
    uint64_t seen[6][8][4];
    cw_data *data = cw_data_create(runtime, cw_data_params(.type = CW_U64, .channels = 4,
                                                           .size = cw_size2(8, 6), .host = seen));
    cw_region own = cw_at2(cw_items(CW_X, 1, -(int64_t)offset[0]), cw_group(CW_Y, 2, 0));
    cw_graph *graph = cw_graph_create(runtime);
    cw_graph_add_kernel(
        graph, cw_task_params(.kernel = kernel, .range = cw_size2(8, 6), .local = cw_size2(8, 2),
                              .offset = cw_size2(offset[0], offset[1]), .split = split,
                              .args = CW_ARGS(cw_write(data, own), cw_vector(CW_U64, 2, offset))));
    assert_runs(graph);
    for (size_t y = 0; y < 6; y++) {
        for (size_t x = 0; x < 8; x++) {
            const uint64_t expected[] = {offset[0] + x, offset[1] + y, offset[0] + offset[1],
                                         y / 2};
            assert_memory_equal(seen[y][x], expected, sizeof expected);
        }
    }
    cw_graph_release(graph);
    cw_data_release(data);
}

TEST(a_kernel_sees_its_offset_whole_or_split_and_beyond_32_bits)
{
    cw_runtime *runtime = open_two(0);
    cw_kernel *kernel = offset_kernel(runtime, "see_ids");
    assert_ids(runtime, kernel, (uint64_t[]){3, 5}, CW_SPLIT_OFF);
    assert_ids(runtime, kernel, (uint64_t[]){3, 5}, 3);
    assert_ids(runtime, kernel, (uint64_t[]){(UINT64_C(1) << 33) + 1, 70000}, 2);
    assert_ok(cw_runtime_destroy(runtime));
}

TEST(regions_follow_the_offset_in_data_and_in_views_and_a_null_pointer_stays_null)
{
    for (int checks = 0; checks < 2; checks++) {
        cw_runtime *runtime =
            cw_runtime_create(cw_runtime_params(.devices = test_devices("cpu/2"),
                                                .no_zero_copy = true, .check = checks));
        cw_kernel *kernel = offset_kernel(runtime, "count_up");
        int32_t values[12] = {0};
        cw_data *data = cw_data_create(
            runtime, cw_data_params(.type = CW_I32, .size = cw_size1(12), .host = values));
        cw_data *steps = cw_data_create(runtime, cw_data_params(.type = CW_I32, .size = cw_size1(1),
                                                                .initial = &(int32_t){10}));
        cw_data *view = cw_data_slice(data, cw_box1(4, 7));
        const cw_arg args[][2] = {{cw_update(data, cw_same()), cw_use(steps)},
                                  {cw_update(data, cw_same()), cw_null()},
                                  {cw_update(view, cw_same()), cw_null()}};
        cw_graph *graph = cw_graph_create(runtime);
        for (size_t i = 0; i < COUNT_OF(args); i++) {
            cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = cw_size1(4),
                                                      .offset = cw_size1(1 + i), .split = 2,
                                                      .args = cw_args_of(args[i], 2)));
        }
        assert_runs(graph);
        const int32_t expected[12] = {0, 10, 11, 11, 11, 1, 0, 1, 1, 1, 1, 0};
        assert_memory_equal(values, expected, sizeof expected);
        assert_ok(cw_runtime_destroy(runtime));
    }
}

TEST(a_wrong_offset_or_null_is_refused)
{
    cw_runtime *runtime = open_two(0);
    cw_kernel *kernel = offset_kernel(runtime, "see_ids");
    const cw_size offsets[] = {cw_size2(1, 1), cw_size1(SIZE_MAX), cw_size1(1)};
    const char *const words[] = {"2 dimensions", "too large", "given a null pointer"};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        cw_graph *graph = cw_graph_create(runtime);
        cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = cw_size1(1),
                                                  .offset = offsets[i],
                                                  .args = CW_ARGS(cw_null(), cw_null())));
        assert_outcome(cw_graph_status(graph), CW_ERROR_INVALID, cw_graph_error(graph), words[i]);
    }
    assert_ok(cw_runtime_destroy(runtime));
}
