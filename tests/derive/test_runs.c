/* Tasks whose regions are derived give the results of plain launches, with fewer bytes moved. */
#include "meaning/runtime.h"

#include <clweave/view.h>

enum { N = 4096, BYTES = N * sizeof(int32_t) };

static const char source[] =
    "#define X get_global_id(0)\n"
    "kernel void add(global const int *a, global int *b, int from, int to)\n"
    "{ b[X + to] = a[X + from] + 1; }\n"
    "kernel void smooth(global int *a, global int *b, int n)\n"
    "{ int x = X; b[x] = a[max(x - 1, 0)] + a[min(x + 1, n - 1)]; }\n"
    "kernel void flagged(global const int *a, global int *b) { b[X] = a[X] < 0 ? a[X + 1] : 0; }\n"
    "kernel void ask(global int *unused, global int *b) { b[X] = unused ? 1 : 2; }\n"
    "kernel void stride(global int *b, int n)\n"
    "{ for (int i = X; i < n; i += get_global_size(0)) b[i] = 3 * i; }\n"
    "kernel void tally(global const int *a, global int *bins) { atomic_inc(&bins[a[X] & 3]); }\n"
    "kernel void warp(global int *b) { if (get_local_id(0) / 32 == 0) b[X] = -1; }\n"
    "kernel void spread(global int *b, int by) { b[X * by] += 1; }\n"
    "kernel void mirror(global const int *a, global int *b) { b[X] = a[4095 - X]; }\n"
    "kernel void swap(global int *m) { int t = m[X]; m[X] = m[X + 2048]; m[X + 2048] = t; }\n";

typedef struct rig {
    cw_runtime *runtime;
    cw_graph *graph;
    cw_data *a, *b; /* a holds its own positions, and b nothing yet */
    size_t warnings;
    char warning[512];
} rig;

static void note(const char *message, void *user)
{
    rig *with = user;
    with->warnings++;
    strncpy(with->warning, message, sizeof with->warning - 1);
}

static void open_rig(rig *with, cw_size size, cw_runtime_params params)
{
    static int32_t positions[N];
    for (int32_t i = 0; i < N; i++) {
        positions[i] = i;
    }
    params.struct_size = sizeof params;
    params.devices = test_devices("cpu/2");
    params.no_zero_copy = true;
    params.log = note;
    params.user = with;
    *with = (rig){0};
    with->runtime = cw_runtime_create(&params);
    with->graph = cw_graph_create(with->runtime);
    with->a = cw_data_create(with->runtime, cw_data_params(.name = "a", .type = CW_I32,
                                                           .size = size, .initial = positions));
    with->b =
        cw_data_create(with->runtime, cw_data_params(.name = "b", .type = CW_I32, .size = size));
}

static cw_task launch(rig *with, const char *name, size_t range, size_t split, cw_args args)
{
    cw_kernel *kernel =
        cw_kernel_create(with->runtime, cw_kernel_params(.source = source, .name = name));
    return cw_graph_add_kernel(
        with->graph,
        cw_task_params(.kernel = kernel, .range = cw_size1(range), .split = split, .args = args));
}

static const int32_t *contents(cw_data *data)
{
    static int32_t values[N];
    cw_size size = cw_data_size(data);
    cw_box all = size.rank == 1 ? cw_box1(0, size.x) : cw_box2(0, 0, size.x, size.y);
    assert_outcome(cw_data_read(data, all, values), CW_OK, cw_data_error(data), "");
    return values;
}

static void assert_smoothed(rig *with)
{
    assert_runs(with->graph);
    const int32_t *b = contents(with->b);
    for (int32_t i = 0; i < N; i++) {
        assert_int_equal(b[i], (i ? i - 1 : 0) + (i + 1 < N ? i + 1 : i));
    }
}

TEST(a_bare_stencil_splits_and_fetches_only_its_halos_whatever_the_shape)
{
    const cw_size sizes[] = {cw_size1(N), cw_size2(64, 64)};
    for (size_t i = 0; i < 2; i++) {
        rig with;
        open_rig(&with, sizes[i], (cw_runtime_params){0});
        launch(&with, "smooth", N, 2, CW_ARGS(cw_use(with.a), cw_use(with.b), cw_i32(N)));
        assert_smoothed(&with);
        cw_device_stats totals = totals_of(with.runtime);
        assert_int_equal(totals.launches, 2);
        assert_int_equal(totals.bytes_in, BYTES + 2 * sizeof(int32_t));
        assert_int_equal(totals.bytes_out, BYTES);
        assert_ok(cw_runtime_destroy(with.runtime));
    }
}

TEST(a_bare_launch_streams_through_a_small_device)
{
    rig with;
    open_rig(&with, cw_size2(64, 64), (cw_runtime_params){.memory_limit = BYTES / 2});
    launch(&with, "smooth", N, CW_SPLIT_AUTO, CW_ARGS(cw_use(with.a), cw_use(with.b), cw_i32(N)));
    assert_smoothed(&with);
    assert_ok(cw_runtime_destroy(with.runtime));
}

TEST(without_inference_a_bare_argument_is_whole_and_the_plan_says_why)
{
    rig with;
    open_rig(&with, cw_size1(N), (cw_runtime_params){.no_infer = true});
    cw_task task =
        launch(&with, "smooth", N, 0, CW_ARGS(cw_use(with.a), cw_use(with.b), cw_i32(N)));
    const cw_task_plan *plan = cw_graph_explain(with.graph, task);
    assert_string_equal(plan->arguments[0]->text, "{update: a}");
    assert_false(plan->arguments[0]->is_derived);
    assert_int_equal(plan->split_axes, 0);
    assert_non_null(strstr(plan->why_unread, "switched off"));
    assert_null(cw_graph_explain(with.graph, 2));
    assert_smoothed(&with);
    assert_ok(cw_runtime_destroy(with.runtime));
}

TEST(what_a_bare_argument_leaves_alone_starts_at_zero)
{
    rig with;
    open_rig(&with, cw_size1(N), (cw_runtime_params){0});
    launch(&with, "add", 100, 2, CW_ARGS(cw_use(with.a), cw_use(with.b), cw_i32(0), cw_i32(50)));
    assert_runs(with.graph);
    const int32_t *b = contents(with.b);
    for (int32_t i = 0; i < N; i++) {
        assert_int_equal(b[i], i >= 50 && i < 150 ? i - 49 : 0);
    }
    assert_int_equal(totals_of(with.runtime).bytes_in, 100 * sizeof(int32_t));
    assert_ok(cw_runtime_destroy(with.runtime));
}

TEST(new_values_bring_new_regions_and_edges_and_a_refusal_does_not_stick)
{
    rig with;
    open_rig(&with, cw_size1(N), (cw_runtime_params){0});
    cw_args args = CW_ARGS(cw_use(with.a), cw_use(with.b), cw_i32(0), cw_i32(0));
    cw_task first = launch(&with, "add", 1024, 2, args);
    cw_task second = launch(&with, "add", 1024, 3,
                            CW_ARGS(cw_use(with.b), cw_use(with.b), cw_i32(2048), cw_i32(3072)));
    assert_ok(cw_graph_add_edge(with.graph, launch(&with, "add", 0, 0, args), second));
    assert_runs(with.graph);
    assert_int_equal(contents(with.b)[3072 + 5], 1);

    assert_ok(cw_graph_set_values(with.graph, first, 3, CW_ARGS(cw_i32(4000))));
    assert_outcome(cw_graph_run(with.graph), CW_ERROR_INVALID, cw_graph_error(with.graph),
                   "outside \"b\"", "element 5023");
    assert_int_equal(cw_graph_error_task(with.graph), first);
    assert_ok(cw_graph_set_values(with.graph, first, 2, CW_ARGS(cw_i32(7), cw_i32(2048))));
    assert_runs(with.graph);
    assert_string_equal(cw_graph_explain(with.graph, first)->arguments[1]->text,
                        "{write: b, at: [x+2048]}");
    const int32_t *b = contents(with.b);
    for (int32_t i = 0; i < 1024; i++) {
        assert_int_equal(b[i], i + 1);
        assert_int_equal(b[2048 + i], i + 8);
        assert_int_equal(b[3072 + i], i + 9);
    }
    assert_ok(cw_runtime_destroy(with.runtime));
}

TEST(a_write_that_some_of_a_group_skip_keeps_their_elements)
{
    rig with;
    open_rig(&with, cw_size1(N), (cw_runtime_params){0});
    cw_kernel *kernel =
        cw_kernel_create(with.runtime, cw_kernel_params(.source = source, .name = "warp"));
    cw_graph_add_kernel(with.graph,
                        cw_task_params(.kernel = kernel, .range = cw_size1(N),
                                       .local = cw_size1(256), .args = CW_ARGS(cw_use(with.a))));
    assert_runs(with.graph);
    const int32_t *a = contents(with.a);
    for (int32_t i = 0; i < N; i++) {
        assert_int_equal(a[i], i % 256 < 32 ? -1 : i);
    }
    assert_ok(cw_runtime_destroy(with.runtime));
}

TEST(values_that_are_replaced_before_a_run_do_no_harm)
{
    rig with;
    open_rig(&with, cw_size1(N), (cw_runtime_params){0});
    cw_task task = launch(&with, "spread", N, 2, CW_ARGS(cw_use(with.b), cw_i32(-1)));
    assert_int_equal(cw_graph_validate(with.graph), CW_ERROR_INVALID);
    assert_ok(cw_graph_set_values(with.graph, task, 1, CW_ARGS(cw_i32(0))));
    assert_ok(cw_graph_validate(with.graph));
    assert_ok(cw_graph_set_values(with.graph, task, 1, CW_ARGS(cw_i32(1))));
    assert_runs(with.graph);
    assert_int_equal(totals_of(with.runtime).launches, 2);
    assert_int_equal(contents(with.b)[N - 1], 1);
    assert_ok(cw_runtime_destroy(with.runtime));
}

TEST(a_narrow_declaration_is_widened_with_one_warning)
{
    rig with;
    open_rig(&with, cw_size1(N), (cw_runtime_params){0});
    for (int pass = 0; pass < 2; pass++) {
        launch(&with, "smooth", N, 2,
               CW_ARGS(cw_read(with.a, cw_same()), cw_write(with.b, cw_same()), cw_i32(N)));
    }
    assert_smoothed(&with);
    assert_int_equal(with.warnings, 1);
    assert_non_null(strstr(with.warning, "argument 1 (a): at source:5, work-item"));
    assert_non_null(strstr(cw_graph_explain(with.graph, 1)->arguments[0]->note, "widened"));
    assert_ok(cw_runtime_destroy(with.runtime));
}

TEST(under_check_it_is_a_finding_at_once_even_where_the_data_hides_it)
{
    rig with;
    open_rig(&with, cw_size1(N), (cw_runtime_params){.check = true});
    launch(&with, "flagged", N - 1, 0, CW_ARGS(cw_read(with.a, cw_same()), cw_use(with.b)));
    assert_outcome(cw_graph_status(with.graph), CW_ERROR_CHECK, cw_graph_error(with.graph),
                   "argument 1 (a)", "source:6", "may read");
    assert_ok(cw_runtime_destroy(with.runtime));
}

TEST(a_pointer_that_is_never_followed_is_not_fetched_and_is_not_null)
{
    rig with;
    open_rig(&with, cw_size1(N), (cw_runtime_params){0});
    const cw_arg ways[] = {cw_use(with.a), cw_unused(with.a), cw_null()};
    for (size_t i = 0; i < 3; i++) {
        with.graph = cw_graph_create(with.runtime);
        launch(&with, "ask", N, 2, CW_ARGS(ways[i], cw_use(with.b)));
        assert_runs(with.graph);
        assert_int_equal(contents(with.b)[N - 1], i < 2 ? 1 : 2);
    }
    assert_int_equal(totals_of(with.runtime).bytes_in, 0);
    assert_ok(cw_runtime_destroy(with.runtime));
}

TEST(a_grid_stride_loop_and_a_histogram_split)
{
    rig with;
    open_rig(&with, cw_size1(N), (cw_runtime_params){0});
    cw_data *bins =
        cw_data_create(with.runtime, cw_data_params(.type = CW_I32, .size = cw_size1(4)));
    launch(&with, "stride", 64, 3, CW_ARGS(cw_use(with.b), cw_i32(N - 5)));
    launch(&with, "tally", N, 4, CW_ARGS(cw_use(with.a), cw_use(bins)));
    assert_runs(with.graph);
    assert_int_equal(totals_of(with.runtime).launches, 7);
    const int32_t *b = contents(with.b);
    for (int32_t i = 0; i < N; i++) {
        assert_int_equal(b[i], i < N - 5 ? 3 * i : 0);
    }
    assert_memory_equal(contents(bins), ((int32_t[]){1024, 1024, 1024, 1024}), 16);
    assert_ok(cw_runtime_destroy(with.runtime));
}

TEST(bare_views_are_derived_within_their_bases)
{
    rig with;
    open_rig(&with, cw_size1(N), (cw_runtime_params){0});
    cw_data *from = cw_data_slice(with.a, cw_box1(1024, 2048));
    cw_data *to = cw_data_slice(with.b, cw_box1(2048, 2048));
    launch(&with, "add", 2000, 2, CW_ARGS(cw_use(from), cw_use(to), cw_i32(3), cw_i32(0)));
    assert_runs(with.graph);
    assert_int_equal(totals_of(with.runtime).bytes_in, 2000 * sizeof(int32_t));
    const int32_t *b = contents(to);
    for (int32_t i = 0; i < 2048; i++) {
        assert_int_equal(b[i], i < 2000 ? 1024 + 3 + i + 1 : 0);
    }
    launch(&with, "add", 2048, 2, CW_ARGS(cw_use(from), cw_use(to), cw_i32(1), cw_i32(0)));
    assert_outcome(cw_graph_validate(with.graph), CW_ERROR_INVALID, cw_graph_error(with.graph),
                   "element 2048", "2048 in this view");
    assert_ok(cw_runtime_destroy(with.runtime));
}

TEST(the_new_kinds_of_region_can_be_declared_and_pass_the_check)
{
    rig with;
    open_rig(&with, cw_size2(64, 64), (cw_runtime_params){.check = true, .no_infer = true});
    cw_region own = cw_flat(cw_item(CW_X));
    cw_region far = cw_flat(cw_items(CW_X, 1, 2048));
    cw_region ahead = cw_flat(cw_halo_after(cw_item(CW_X), 1));
    launch(&with, "flagged", N - 1, 3, CW_ARGS(cw_read(with.a, ahead), cw_write(with.b, own)));
    launch(&with, "mirror", N, 3,
           CW_ARGS(cw_read(with.a, cw_flat(cw_backward(cw_items(CW_X, 1, N - 1)))),
                   cw_write(with.b, own)));
    launch(&with, "swap", N / 2, 3, CW_ARGS(cw_also_writes(cw_update(with.b, own), &far, 1)));
    assert_runs(with.graph);
    assert_int_equal(totals_of(with.runtime).launches, 9);
    const int32_t *b = contents(with.b);
    for (int32_t i = 0; i < N; i++) {
        assert_int_equal(b[i], N - 1 - (i + N / 2) % N);
    }
    assert_ok(cw_runtime_destroy(with.runtime));
}
