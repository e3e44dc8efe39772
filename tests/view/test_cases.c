/* What views cost, what they can be passed as, and the mistakes that are made with them. */
#include "view/rig.h"

enum { N = 64 };

/* An N by N array whose elements are their own indices. */
static cw_data *numbered(view_rig rig)
{
    static uint32_t values[N * N];
    for (uint32_t i = 0; i < N * N; i++) {
        values[i] = i;
    }
    return cw_data_create(rig.runtime, cw_data_params(.name = "grid", .type = CW_U32,
                                                      .size = cw_size2(N, N), .initial = values));
}

static cw_data *words(view_rig rig, size_t count)
{
    return cw_data_create(rig.runtime, cw_data_params(.type = CW_U32, .size = cw_size1(count)));
}

static cw_task add_bump(view_rig rig, cw_graph *graph, cw_arg values, size_t split)
{
    uint32_t shape[4];
    cw_size size = cw_data_size(values.data);
    return cw_graph_add_kernel(
        graph, cw_task_params(.kernel = kernel_of(rig, "bump"), .range = size, .split = split,
                              .args = CW_ARGS(values, shape_argument(shape, size, 1), cw_u32(1))));
}

static uint32_t element(cw_data *data, size_t x, size_t y)
{
    uint32_t value = 0;
    cw_box box = cw_data_size(data).rank == 1 ? cw_box1(x, 1) : cw_box2(x, y, 1, 1);
    assert_outcome(cw_data_read(data, box, &value), CW_OK, cw_data_error(data), "");
    return value;
}

TEST(a_contiguous_view_is_not_copied_and_moves_only_its_own_elements)
{
    view_rig rig = open_two_devices();
    cw_data *grid = numbered(rig);
    cw_data *rows = cw_data_slice(grid, cw_box2(0, 8, N, 16));
    cw_data *tall = cw_data_reshape(rows, cw_data_params(.type = CW_U32, .size = cw_size2(128, 8)));
    cw_graph *graph = cw_graph_create(rig.runtime);
    assert_int_equal(add_bump(rig, graph, cw_update(rows, cw_same()), 2), 1);
    assert_int_equal(add_bump(rig, graph, cw_update(tall, cw_same()), 2), 2);
    assert_runs(graph);

    for (size_t device = 0; device < 2; device++) {
        assert_int_equal(stats_of(rig.runtime, device).launches, 2);
        assert_int_equal(stats_of(rig.runtime, device).bytes_in, sizeof(uint32_t) * N * 8);
    }
    assert_int_equal(element(grid, 63, 7), 7 * N + 63);
    assert_int_equal(element(grid, 0, 8), 8 * N * 9 + 4);
    assert_int_equal(element(grid, 63, 23), (23 * N + 63) * 9 + 4);
    assert_int_equal(element(grid, 0, 24), 24 * N);
    cw_runtime_destroy(rig.runtime);
}

TEST(a_strided_slice_is_copied_within_the_device)
{
    view_rig rig = open_rig(cw_runtime_params(.devices = "cpu/2:0", .no_zero_copy = true));
    cw_data *grid = numbered(rig);
    cw_graph *graph = cw_graph_create(rig.runtime);
    add_bump(rig, graph, cw_use(grid), 0);
    add_bump(rig, graph, cw_use(cw_data_slice(grid, cw_box2(3, 5, 7, 9))), 0);
    assert_runs(graph);
    assert_int_equal(totals_of(rig.runtime).bytes_out, 0);
    assert_int_equal(element(grid, 3, 5), (5 * N + 3) * 9 + 4);
    assert_int_equal(element(grid, 2, 5), (5 * N + 2) * 3 + 1);
    cw_runtime_destroy(rig.runtime);
}

TEST(a_view_can_be_an_image_a_constant_or_a_reduction)
{
    view_rig rig = open_two_devices();
    cw_data *grid = numbered(rig);
    cw_data *out = words(rig, 16);
    cw_data *four = cw_data_slice(grid, cw_box2(10, 1, 4, 1));
    cw_data *bins = cw_data_reshape(four, cw_data_params(.type = CW_U32, .size = cw_size1(4)));
    cw_graph *graph = cw_graph_create(rig.runtime);
    cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel_of(rig, "count"),
                                              .range = cw_size1(400), .split = 2,
                                              .args = CW_ARGS(cw_reduce(bins, CW_REDUCE_SUM))));
    cw_graph_add_kernel(
        graph, cw_task_params(.kernel = kernel_of(rig, "sample"), .range = cw_size2(3, 2),
                              .args = CW_ARGS(cw_use(cw_data_slice(grid, cw_box2(9, 0, 3, 2))),
                                              cw_use(out))));
    cw_graph_add_kernel(
        graph,
        cw_task_params(.kernel = kernel_of(rig, "look_up"), .range = cw_size1(4),
                       .args = CW_ARGS(cw_use(four), cw_use(cw_data_slice(out, cw_box1(6, 4))))));
    assert_runs(graph);
    const uint32_t expected[] = {9, 10, 11, 73, 174, 175, 174, 175, 176, 177};
    uint32_t result[10];
    assert_ok(cw_data_read(out, cw_box1(0, 10), result));
    assert_memory_equal(result, expected, sizeof expected);
    cw_runtime_destroy(rig.runtime);
}

TEST(words_at_an_odd_byte_of_a_borrowed_array_are_updated_in_it)
{
    view_rig rig = open_two_devices();
    uint8_t bytes[11] = {9, 1, 0, 0, 0, 2, 0, 0, 0, 9, 9};
    cw_data *data = cw_data_create(
        rig.runtime, cw_data_params(.type = CW_U8, .size = cw_size1(11), .host = bytes));
    cw_data *part = cw_data_slice(data, cw_box1(1, 8));
    cw_data *view = cw_data_reshape(part, cw_data_params(.type = CW_U32, .size = cw_size1(2)));
    cw_data_release(data);
    cw_data_release(part);
    cw_graph *graph = cw_graph_create(rig.runtime);
    add_bump(rig, graph, cw_use(view), 0);
    cw_data_release(view);
    assert_runs(graph);
    assert_memory_equal(bytes, ((uint8_t[]){9, 4, 0, 0, 0, 7, 0, 0, 0, 9, 9}), 11);
    cw_runtime_destroy(rig.runtime);
}

TEST(data_that_was_never_written_starts_at_zero_through_a_view)
{
    view_rig rig = open_two_devices();
    cw_data *grid =
        cw_data_create(rig.runtime, cw_data_params(.type = CW_U32, .size = cw_size2(N, N)));
    cw_data *flat =
        cw_data_reshape(grid, cw_data_params(.type = CW_U32, .size = cw_size1((size_t)N * N)));
    cw_graph *graph = cw_graph_create(rig.runtime);
    add_bump(rig, graph, cw_use(cw_data_slice(grid, cw_box2(3, 5, 7, 9))), 0);
    assert_runs(graph);
    assert_int_equal(element(grid, 9, 13), 1);

    assert_ok(cw_data_write(flat, cw_box1(41 * N - 1, 2), (uint32_t[]){5, 6}));
    assert_int_equal(element(grid, N - 1, 40), 5);
    assert_int_equal(element(grid, 0, 41), 6);
    uint32_t value = 0;
    assert_outcome(cw_data_read(flat, cw_box1(0, 1), &value), CW_ERROR_UNDEFINED,
                   cw_data_error(flat), "nothing has written it");
    cw_runtime_destroy(rig.runtime);
}

TEST(a_rounded_up_write_keeps_what_its_extra_work_items_leave)
{
    view_rig rig = open_two_devices();
    const cw_box boxes[] = {cw_box2(4, 2, 8, 1), cw_box2(2, 4, 8, 2)};
    for (size_t i = 0; i < 2; i++) {
        cw_data *view = cw_data_slice(numbered(rig), boxes[i]);
        cw_graph *graph = cw_graph_create(rig.runtime);
        cw_arg first_row = cw_write(view, cw_at2(cw_item(CW_X), cw_fixed(0, 1)));
        cw_graph_add_kernel(graph,
                            cw_task_params(.kernel = kernel_of(rig, "clear"), .range = cw_size1(5),
                                           .local = cw_size1(4), .round_up = true,
                                           .args = CW_ARGS(first_row, cw_u32(5))));
        assert_runs(graph);
        assert_int_equal(element(view, 4, 0), 0);
        assert_int_equal(element(view, 5, 0), boxes[i].origin[1] * N + boxes[i].origin[0] + 5);
    }
    cw_runtime_destroy(rig.runtime);
}

TEST(a_check_holds_a_kernel_to_the_region_of_its_view)
{
    view_rig rig = open_rig(cw_runtime_params(.devices = "cpu/2:0", .check = true));
    cw_data *rows = cw_data_slice(numbered(rig), cw_box2(0, 8, N, 4));
    cw_graph *graph = cw_graph_create(rig.runtime);
    add_bump(rig, graph, cw_update(rows, cw_same()), 0);
    assert_runs(graph);
    assert_int_equal(element(rows, 1, 0), (8 * N + 1) * 3 + 1);
    add_bump(rig, graph, cw_update(rows, cw_in(cw_box2(0, 0, N, 3))), 0);
    assert_outcome(cw_graph_run(graph), CW_ERROR_CHECK, cw_graph_error(graph),
                   "grid[0..64, 8..12]");
    cw_runtime_destroy(rig.runtime);
}

#define assert_refused(view, ...)                                                                  \
    do {                                                                                           \
        cw_data *view_ = (view);                                                                   \
        assert_outcome(cw_data_status(view_), CW_ERROR_INVALID, cw_data_error(view_),              \
                       __VA_ARGS__);                                                               \
    } while (0)

TEST(a_view_that_cannot_be_made_says_why)
{
    view_rig rig = open_two_devices();
    cw_data *grid = numbered(rig);
    const cw_data_params *flat = cw_data_params(.type = CW_U32, .size = cw_size1(4));
    assert_refused(cw_data_slice(grid, cw_box2(60, 0, 5, 1)), "5 elements from 60 along x", "grid");
    assert_refused(cw_data_slice(grid, cw_box2(0, SIZE_MAX, 1, 2)), "along y");
    assert_refused(cw_data_slice(grid, cw_box1(0, 1)), "1 axes", "has 2");
    assert_refused(cw_data_reshape(grid, flat), "16384 bytes", "make 16");
    assert_refused(cw_data_reshape(cw_data_slice(grid, cw_box2(0, 0, 2, 2)), flat), "contiguous");
    assert_refused(cw_data_reshape(grid, cw_data_params(.type = CW_U8, .host = grid)), ".host");
    assert_refused(cw_data_reshape(grid, NULL), "no type");
    assert_refused(cw_data_slice(cw_data_slice(grid, cw_box1(0, 1)), cw_box_all()), "1 axes");
    assert_null(cw_data_slice(NULL, cw_box_all()));
    assert_null(cw_data_reshape(NULL, flat));

    cw_data *empty = cw_data_slice(grid, cw_box2(N, 3, 0, 2));
    assert_ok(cw_data_read(empty, cw_box_all(), NULL));
    cw_runtime_destroy(rig.runtime);
}

TEST(a_mistake_in_a_task_is_told_in_terms_of_the_view)
{
    view_rig rig = open_two_devices();
    cw_data *grid = numbered(rig);
    cw_data *left = cw_data_slice(grid, cw_box2(0, 0, 8, 8));
    cw_graph *graph = cw_graph_create(rig.runtime);
    add_bump(rig, graph, cw_use(grid), 0);
    add_bump(rig, graph, cw_update(left, cw_in(cw_box2(0, 0, 9, 1))), 0);
    assert_outcome(cw_graph_run(graph), CW_ERROR_INVALID, cw_graph_error(graph), "task 2",
                   "outside \"grid[0..8, 0..8]\"");

    graph = cw_graph_create(rig.runtime);
    add_bump(rig, graph,
             cw_use(cw_data_reshape(grid, cw_data_params(.type = CW_F32, .size = cw_size2(N, N)))),
             0);
    assert_outcome(cw_graph_run(graph), CW_ERROR_INVALID, cw_graph_error(graph), "holds f32");

    graph = cw_graph_create(rig.runtime);
    cw_data *fixed = cw_data_create(
        rig.runtime, cw_data_params(.name = "fixed", .type = CW_U32, .size = cw_size1(2),
                                    .initial = (uint32_t[]){1, 2}, .read_only = true));
    add_bump(rig, graph, cw_use(cw_data_slice(fixed, cw_box1(1, 1))), 0);
    assert_outcome(cw_graph_run(graph), CW_ERROR_INVALID, cw_graph_error(graph), "read-only");
    cw_runtime_destroy(rig.runtime);
}

TEST(two_arguments_may_not_write_the_same_elements_through_a_copy)
{
    view_rig rig = open_two_devices();
    cw_data *grid = numbered(rig);
    cw_data *corner = cw_data_slice(grid, cw_box2(0, 0, 2, 2));
    cw_graph *graph = cw_graph_create(rig.runtime);
    cw_kernel *kernel =
        cw_kernel_create(rig.runtime, cw_kernel_params(.program = rig.program, .name = "exchange"));
    cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = cw_size1(1),
                                              .args = CW_ARGS(cw_use(corner), cw_use(corner))));
    assert_runs(graph);
    assert_int_equal(element(grid, 0, 0), N + 1);
    assert_int_equal(element(grid, 1, 1), 0);

    cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = cw_size1(1),
                                              .args = CW_ARGS(cw_use(corner), cw_use(grid))));
    assert_outcome(cw_graph_run(graph), CW_ERROR_INVALID, cw_graph_error(graph), "arguments 1",
                   "the same elements");
    cw_runtime_destroy(rig.runtime);
}
