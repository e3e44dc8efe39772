/* Runs kernels under --check with right and wrong declarations, through the public API. */
#include <clweave/clweave.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { COUNT = 256, GROUP = 16, WIDTH = 32, HEIGHT = 8 };

static cw_runtime *runtime;
static cw_program *program;

/* Made anew for each test: `in` holds 1, 2, 3, ... and so does `grid`, row by row. */
static cw_data *in, *out, *grid, *result;

static cw_data *make(const char *name, cw_type type, cw_size size, const void *initial)
{
    return cw_data_create(
        runtime, cw_data_params(.name = name, .type = type, .size = size, .initial = initial));
}

static cw_data *counting(const char *name, cw_size size)
{
    float values[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = (float)i + 1;
    }
    return make(name, CW_F32, size, values);
}

static int make_data(void **state)
{
    (void)state;
    in = counting("in", cw_size1(COUNT));
    out = counting("out", cw_size1(COUNT));
    grid = counting("grid", cw_size2(WIDTH, HEIGHT));
    result = make("result", CW_F32, cw_size2(WIDTH, HEIGHT), NULL);
    return 0;
}

/* Launches a kernel over a line or the grid. `finding` is part of the error, or NULL for none.
 * With inference most are made from the source, in other words. */
static void expect(const char *finding, const char *name, size_t rank, cw_args args)
{
    cw_graph *graph = cw_graph_create(runtime);
    cw_kernel *kernel =
        cw_kernel_create(runtime, cw_kernel_params(.program = program, .name = name));
    cw_task task = cw_graph_add_kernel(
        graph, cw_task_params(.kernel = kernel, .args = args,
                              .range = rank == 1 ? cw_size1(COUNT) : cw_size2(WIDTH, HEIGHT),
                              .local = rank == 1 ? cw_size1(GROUP) : cw_size2(4, 2)));
    cw_status status = cw_graph_run(graph);
    const char *error = cw_graph_error(graph);
    if (finding ? getenv("CLWEAVE_INFER") && !strstr(error, finding) : status != CW_OK) {
        fail_msg("expected: %s\n     got: %s", finding ? finding : "no error", error);
    }
    assert_int_equal(status, finding ? CW_ERROR_CHECK : CW_OK);
    assert_int_equal(cw_graph_error_task(graph), finding ? task : 0);
    cw_graph_release(graph);
    cw_kernel_release(kernel);
}

static void move(const char *finding, cw_arg source, cw_arg target, int from, int to, int size)
{
    expect(finding, "move", 1, CW_ARGS(source, target, cw_i32(from), cw_i32(to), cw_i32(size)));
}

static void blur(const char *finding, cw_region region, int reach, bool wraps, int border)
{
    expect(finding, "blur", 2,
           CW_ARGS(cw_read(grid, region), cw_write(result, cw_same()), cw_i32(reach), cw_i32(wraps),
                   cw_i32(border)));
}

static float value_of(cw_data *data, size_t index)
{
    float value = 0;
    assert_int_equal(cw_data_read(data, cw_box1(index, 1), &value), CW_OK);
    return value;
}

static void a_missing_halo_is_found_with_its_task_argument_and_place(void **state)
{
    (void)state;
    move("task 1 \"move\", argument 1 (in): the part [0..16] of the launch reads element [16] of "
         "\"in\", outside its declared region [0..16]; widen the region, as with a halo or wrap",
         cw_read(in, cw_same()), cw_write(out, cw_same()), 1, 0, COUNT);
    move(NULL, cw_read(in, cw_halo(1)), cw_write(out, cw_same()), 1, 0, COUNT);
    assert_float_equal(value_of(out, 15), 17, 0);
}

static void a_reduction_that_is_read_is_found(void **state)
{
    (void)state;
    static const int32_t fives[COUNT] = {5, 5, 5, 5};
    cw_data *d = make("d", CW_I32, cw_size1(COUNT), fives);
    const char *finding = "argument 1 (d): the launch does more than accumulate into";
    for (int sums = 0; sums < 2; sums++) {
        cw_arg reduction = cw_reduce(d, sums ? CW_REDUCE_SUM : CW_REDUCE_MAX);
        assert_int_equal(cw_data_write(d, cw_box_all(), fives), CW_OK);
        expect(finding, "pass_on", 1, CW_ARGS(reduction, cw_i32(sums), cw_i32(1)));
        assert_int_equal(cw_data_write(d, cw_box_all(), fives), CW_OK);
        expect(NULL, "pass_on", 1, CW_ARGS(reduction, cw_i32(sums), cw_i32(0)));
    }
    expect(NULL, "add_floats", 1, CW_ARGS(cw_reduce(out, CW_REDUCE_SUM), cw_i32(0)));
    expect(finding, "add_floats", 1, CW_ARGS(cw_reduce(out, CW_REDUCE_SUM), cw_i32(1)));
    cw_data *first = make("first", CW_I32, cw_size1(1), NULL);
    expect("element [0] of \"first\"; declare it as update", "number", 1,
           CW_ARGS(cw_reduce(d, CW_REDUCE_SUM), cw_write(first, cw_whole())));
}

static void a_halo_must_be_wide_enough_on_every_axis(void **state)
{
    (void)state;
    cw_region only_y = cw_halo(2);
    only_y.axes[0].halo = 0;
    blur("reads element [0, 3] of \"grid\"", cw_halo(1), 2, false, 0);
    blur("reads element [4, 0] of \"grid\"", only_y, 2, false, 0);
    blur(NULL, cw_halo(2), 2, false, 0);
}

static void a_periodic_stencil_needs_wrap(void **state)
{
    (void)state;
    blur("reads element [0, 7] of \"grid\"", cw_halo(1), 1, true, 0);
    blur(NULL, cw_wrap(cw_halo(1)), 1, true, 0);
}

static void a_missing_halo_is_found_where_the_data_would_hide_it(void **state)
{
    (void)state;
    uint8_t bytes[COUNT];
    memset(bytes, 200, sizeof bytes);
    cw_data *flat = make("flat", CW_U8, cw_size1(COUNT), bytes);
    cw_data *eroded = make("eroded", CW_U8, cw_size1(COUNT), NULL);
    expect("reads element [16] of \"flat\"", "erode", 1,
           CW_ARGS(cw_read(flat, cw_same()), cw_write(eroded, cw_same()), cw_i32(COUNT)));

    cw_data *zeros = make("zeros", CW_F32, cw_size1(COUNT), (float[COUNT]){0});
    move("reads element [16] of \"zeros\"", cw_read(zeros, cw_same()), cw_write(out, cw_same()), 1,
         0, COUNT);
    move(NULL, cw_read(zeros, cw_same()), cw_write(out, cw_same()), 0, 0, COUNT);
}

static void a_fixed_box_must_hold_all_that_is_touched(void **state)
{
    (void)state;
    move("the launch reads element [99] of \"in\", outside its declared region [0..99]",
         cw_read(in, cw_in(cw_box1(0, 99))), cw_write(out, cw_in(cw_box1(0, 100))), 0, 0, 100);
    move("argument 2 (out): the launch writes element [99] of \"out\", outside its declared region",
         cw_use(in), cw_write(out, cw_in(cw_box1(0, 99))), 0, 0, 100);
    move(NULL, cw_use(in), cw_write(out, cw_in(cw_box1(0, 100))), 0, 0, 100);
}

static void a_write_to_a_neighbour_needs_an_offset(void **state)
{
    (void)state;
    move("the part [0..16] of the launch writes element [16] of \"out\"", cw_use(in),
         cw_update(out, cw_same()), 0, 1, COUNT);
    move(NULL, cw_use(in), cw_write(out, cw_at1(cw_items(CW_X, 1, 1))), 0, 1, COUNT);
}

static void going_past_an_array_is_found_before_it_does_harm(void **state)
{
    (void)state;
    move("writes 1 element past the end of \"out\"", cw_use(in), cw_use(out), 0, 1, COUNT + 1);
    move("writes 3 elements before the start of \"out\"", cw_use(in), cw_write(out, cw_whole()), 0,
         -3, COUNT);
    move("reads 1 element past the end of \"in\"", cw_use(in), cw_write(out, cw_whole()), 1, 0,
         COUNT + 1);
}

static void a_write_must_cover_its_region_and_not_read_it(void **state)
{
    (void)state;
    blur("argument 2 (out): the launch leaves element [0, 0] of \"result\" unwritten", cw_halo(1),
         1, false, 1);
    expect(NULL, "accumulate", 1, CW_ARGS(cw_use(in), cw_update(out, cw_same())));
    assert_float_equal(value_of(out, 9), 20, 0);
    expect("reads the old contents of element [0] of \"out\"", "accumulate", 1,
           CW_ARGS(cw_use(in), cw_write(out, cw_same())));
    move("leaves element [255] of \"out\" unwritten", cw_use(in), cw_write(out, cw_whole()), 0, 0,
         COUNT - 1);
}

static void writing_what_is_declared_as_read_is_found(void **state)
{
    (void)state;
    expect("writes element [0] of \"out\", which is declared as read", "accumulate", 1,
           CW_ARGS(cw_use(in), cw_read(out, cw_same())));
    assert_float_equal(value_of(out, 0), 1, 0);
}

static void the_same_data_may_be_two_arguments(void **state)
{
    (void)state;
    move(NULL, cw_read(in, cw_same()), cw_write(in, cw_same()), 0, 0, COUNT);
    expect(NULL, "accumulate", 1, CW_ARGS(cw_read(in, cw_same()), cw_update(in, cw_same())));
    assert_float_equal(value_of(in, 4), 10, 0);
    move("argument 1 (in): the part [0..16] of the launch reads element [16]",
         cw_read(in, cw_same()), cw_write(in, cw_same()), 1, 0, COUNT);
}

static void a_transpose_swaps_the_axes(void **state)
{
    (void)state;
    cw_data *tall = counting("tall", cw_size2(HEIGHT, WIDTH));
    expect(
        NULL, "transpose", 2,
        CW_ARGS(cw_read(tall, cw_at2(cw_item(CW_Y), cw_item(CW_X))), cw_write(result, cw_same())));
    expect("argument 1 (in): the launch reads element [0, 8] of \"tall\"", "transpose", 2,
           CW_ARGS(cw_read(tall, cw_same()), cw_write(result, cw_same())));
}

static void one_far_index_among_many_is_found(void **state)
{
    (void)state;
    int32_t table[COUNT];
    for (int32_t i = 0; i < COUNT; i++) {
        table[i] = i == 77 ? 201 : i;
    }
    cw_arg indices = cw_read(make("indices", CW_I32, cw_size1(COUNT), table), cw_same());
    expect("argument 2 (in): the part [64..80] of the launch reads element [201]", "gather", 1,
           CW_ARGS(indices, cw_read(in, cw_same()), cw_write(out, cw_same())));
    expect(NULL, "gather", 1, CW_ARGS(indices, cw_use(in), cw_write(out, cw_same())));
    assert_float_equal(value_of(out, 77), 202, 0);

    indices.region = cw_in(cw_box1(0, 100));
    expect("argument 1 (indices): the launch reads element [100]", "gather", 1,
           CW_ARGS(indices, cw_use(in), cw_write(out, cw_same())));
}

static void a_pivot_row_is_a_further_read(void **state)
{
    (void)state;
    cw_region pivot = cw_at2(cw_item(CW_X), cw_fixed(0, 1));
    expect(NULL, "eliminate", 2, CW_ARGS(cw_also_reads(cw_update(grid, cw_same()), &pivot, 1)));
    expect("declare that as a further read", "eliminate", 2, CW_ARGS(cw_update(grid, cw_same())));
}

static void regions_may_follow_work_groups(void **state)
{
    (void)state;
    cw_data *sums = make("sums", CW_F32, cw_size1(COUNT / GROUP), NULL);
    cw_arg written = cw_write(sums, cw_at1(cw_group(CW_X, 1, 0)));
    expect(
        NULL, "sum_groups", 1,
        CW_ARGS(cw_read(in, cw_at1(cw_group(CW_X, GROUP, 0))), written, cw_local(CW_F32, GROUP)));
    assert_float_equal(value_of(sums, 0), 136, 0);
    expect("reads element [255] of \"in\"", "sum_groups", 1,
           CW_ARGS(cw_read(in, cw_at1(cw_group(CW_X, GROUP - 1, 0))), written,
                   cw_local(CW_F32, GROUP)));
}

static void atomics_and_races_are_no_fault_and_take_effect_once(void **state)
{
    (void)state;
    cw_data *sum = make("sum", CW_F32, cw_size1(1), &(float){0});
    cw_data *list = make("list", CW_I32, cw_size1(COUNT), NULL);
    for (int i = 0; i < 10; i++) {
        cw_data *count = make("count", CW_I32, cw_size1(1), &(int32_t){0});
        expect(NULL, "race", 1,
               CW_ARGS(cw_read(in, cw_same()), cw_reduce(sum, CW_REDUCE_SUM), cw_use(count),
                       cw_write(list, cw_whole())));
    }
    assert_float_equal(value_of(sum, 0), (10.0F * COUNT * (COUNT + 1) / 14), 1);

    int32_t counts[256] = {[3] = 1000};
    cw_data *bins = make("bins", CW_I32, cw_size1(256), counts);
    cw_data *samples = make("samples", CW_U8, cw_size1(COUNT), (uint8_t[COUNT]){3, 3, 255});
    expect(NULL, "histogram", 1,
           CW_ARGS(cw_read(samples, cw_same()), cw_reduce(bins, CW_REDUCE_SUM)));
    assert_int_equal(cw_data_read(bins, cw_box_all(), counts), CW_OK);
    assert_memory_equal(counts, ((int32_t[256]){[0] = COUNT - 3, [3] = 1002, [255] = 1}),
                        sizeof counts);
}

static void the_padding_of_a_struct_need_not_be_written(void **state)
{
    (void)state;
    cw_data *tags =
        cw_data_create(runtime, cw_data_params(.size = cw_size1(COUNT), .record_bytes = 8));
    expect(NULL, "tag", 1, CW_ARGS(cw_read(in, cw_same()), cw_write(tags, cw_same())));
}

static void images_are_checked_like_buffers(void **state)
{
    (void)state;
    cw_arg linear = cw_sampler(CW_FILTER_LINEAR, CW_EDGE_CLAMP, false);
    const cw_data_params *colour = cw_data_params(.name = "photo", .type = CW_U8, .channels = 3,
                                                  .size = cw_size2(WIDTH, HEIGHT),
                                                  .initial = (uint8_t[3 * COUNT]){9, 200, 31});
    cw_data *pairs[][2] = {{grid, result},
                           {cw_data_create(runtime, colour), cw_data_create(runtime, colour)}};
    for (size_t i = 0; i < 2; i++) {
        cw_arg target = cw_write(pairs[i][1], cw_same());
        expect(NULL, "sample", 2,
               CW_ARGS(cw_read(pairs[i][0], cw_same()), linear, target, cw_i32(0)));
        expect(NULL, "sample", 2,
               CW_ARGS(cw_read(pairs[i][0], cw_halo(1)), linear, target, cw_i32(1)));
        expect("reads element [0, 2]", "sample", 2,
               CW_ARGS(cw_read(pairs[i][0], cw_same()), linear, target, cw_i32(1)));
    }
}

static void a_late_pass_of_a_split_loop_is_checked_too(void **state)
{
    (void)state;
    cw_kernel *kernel =
        cw_kernel_create(runtime, cw_kernel_params(.program = program, .name = "move"));
    cw_graph *graph = cw_graph_create(runtime);
    for (int pass = 1; pass <= 20; pass++) {
        cw_graph_add_kernel(graph,
                            cw_task_params(.kernel = kernel, .range = cw_size1(COUNT), .split = 2,
                                           .args = CW_ARGS(cw_read(pass % 2 ? in : out, cw_halo(1)),
                                                           cw_write(pass % 2 ? out : in, cw_same()),
                                                           cw_i32(1), cw_i32(0), cw_i32(COUNT))));
    }
    assert_int_equal(cw_graph_run(graph), CW_OK);
    assert_float_equal(value_of(in, 120), 141, 0);
    assert_int_equal(cw_graph_set_values(graph, 17, 2, CW_ARGS(cw_i32(2))), CW_OK);
    assert_int_equal(cw_graph_run(graph), CW_ERROR_CHECK);
    assert_int_equal(cw_graph_error_task(graph), 17);
}

static int start(void **state)
{
    runtime = cw_runtime_create(cw_runtime_params(.devices = "cpu/2", .check = true));
    program = cw_program_create(runtime, cw_program_params(.file = "tests/check/kernels.cl"));
    assert_string_equal(cw_program_error(program), "");
    (void)state;
    return 0;
}

static int stop(void **state)
{
    (void)state;
    return cw_runtime_destroy(runtime) != CW_OK;
}

#define TEST(name) cmocka_unit_test_setup(name, make_data)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_missing_halo_is_found_with_its_task_argument_and_place),
        TEST(a_reduction_that_is_read_is_found),
        TEST(a_halo_must_be_wide_enough_on_every_axis),
        TEST(a_periodic_stencil_needs_wrap),
        TEST(a_missing_halo_is_found_where_the_data_would_hide_it),
        TEST(a_fixed_box_must_hold_all_that_is_touched),
        TEST(a_write_to_a_neighbour_needs_an_offset),
        TEST(going_past_an_array_is_found_before_it_does_harm),
        TEST(a_write_must_cover_its_region_and_not_read_it),
        TEST(writing_what_is_declared_as_read_is_found),
        TEST(the_same_data_may_be_two_arguments),
        TEST(a_transpose_swaps_the_axes),
        TEST(one_far_index_among_many_is_found),
        TEST(a_pivot_row_is_a_further_read),
        TEST(regions_may_follow_work_groups),
        TEST(atomics_and_races_are_no_fault_and_take_effect_once),
        TEST(the_padding_of_a_struct_need_not_be_written),
        TEST(images_are_checked_like_buffers),
        TEST(a_late_pass_of_a_split_loop_is_checked_too),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
