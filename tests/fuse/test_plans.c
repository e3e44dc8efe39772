/* Which pairs of launches fuse, and what is said of those that only look as if they could. */
#include "fuse/rig.h"

#include "base/error.h"

#include <clweave/view.h>
#include <stdlib.h>

static rig with;
static cw_data *a, *b, *c, *words, *pairs, *bins;

static void close_rig(void)
{
    cw_runtime_destroy(with.runtime);
}

/* A graph whose first task scales a into b. */
static cw_graph *begin(void)
{
    if (!with.runtime) {
        with = open_rig((cw_runtime_params){.devices = "cpu/2"});
        after_all_tests = close_rig;
        a = new_array(&with, CW_F32, cw_size1(ITEMS), 1);
        b = new_array(&with, CW_F32, cw_size1(ITEMS), 2);
        c = new_array(&with, CW_F32, cw_size1(ITEMS), 3);
        words = new_array(&with, CW_U32, cw_size1(ITEMS), 4);
        pairs = new_array(&with, CW_F32, cw_size1((size_t)2 * ITEMS), 5);
        bins = new_array(&with, CW_U32, cw_size1(BINS), 6);
    }
    cw_graph *graph = cw_graph_create(with.runtime);
    launch(&with, graph, "scale", CW_ARGS(cw_use(a), cw_use(b), cw_f32(2)));
    return graph;
}

static void assert_apart(cw_graph *graph, cw_task task, const char *why)
{
    const cw_task_plan *plan = cw_graph_explain(graph, task);
    assert_outcome(cw_graph_status(graph), CW_OK, plan ? plan->why_unfused : cw_graph_error(graph),
                   why);
    assert_true(plan && (plan->first_fused == 0 || plan->first_fused == task));
}

static void assert_fused(cw_graph *graph, cw_task first, size_t count)
{
    for (cw_task task = first + count; task-- > first;) {
        const cw_task_plan *plan = cw_graph_explain(graph, task);
        assert_string_equal(task > first ? plan->why_unfused : "", "");
        assert_int_equal(plan->first_fused, first);
        assert_int_equal(plan->fused_count, count);
    }
}

static cw_task add_with(cw_graph *graph, cw_task_params params)
{
    params.struct_size = sizeof params;
    params.kernel = params.kernel ? params.kernel : kernel_of(&with, 0, "scale");
    params.range = params.range.rank ? params.range : cw_size1(ITEMS);
    const cw_arg usual[] = {cw_use(b), cw_use(c), cw_f32(2)};
    params.args = params.args.count ? params.args : cw_args_of(usual, 3);
    return cw_graph_add_kernel(graph, &params);
}

static cw_kernel *kernel_from(const char *source, const char *options)
{
    return cw_kernel_create(with.runtime,
                            cw_kernel_params(.source = source, .options = options, .name = "own"));
}

TEST(a_read_of_another_work_items_element_keeps_launches_apart)
{
    static const char *const names[] = {"next", "mirror", "blur"};
    for (size_t i = 0; i < 3; i++) {
        cw_graph *graph = begin();
        assert_apart(graph, launch(&with, graph, names[i], CW_ARGS(cw_use(b), cw_use(c))),
                     "keeps to the same elements");
    }
    cw_graph *graph = begin();
    assert_apart(graph,
                 launch(&with, graph, "gather", CW_ARGS(cw_use(b), cw_use(words), cw_use(c))),
                 "same elements");
    graph = begin();
    assert_apart(graph, launch(&with, graph, "exchange", CW_ARGS(cw_use(b))), "same elements");
}

TEST(so_does_a_write_of_what_others_have_read)
{
    cw_graph *graph = begin();
    launch(&with, graph, "blur", CW_ARGS(cw_use(a), cw_use(c)));
    launch(&with, graph, "add", CW_ARGS(cw_use(b), cw_use(c), cw_use(c)));
    cw_task back = launch(&with, graph, "scale", CW_ARGS(cw_use(c), cw_use(a), cw_f32(2)));
    assert_fused(graph, 1, 3);
    assert_apart(graph, back, "same elements");
}

TEST(one_data_in_two_arguments_counts_through_both)
{
    cw_graph *graph = begin();
    assert_apart(graph, launch(&with, graph, "both", CW_ARGS(cw_use(b), cw_use(b), cw_use(c))),
                 "same elements");
    graph = begin();
    launch(&with, graph, "both", CW_ARGS(cw_use(b), cw_use(a), cw_use(c)));
    launch(&with, graph, "add", CW_ARGS(cw_use(c), cw_use(c), cw_use(c)));
    assert_fused(graph, 1, 3);
}

TEST(elements_of_other_widths_fuse_only_within_one_work_items_bytes)
{
    cw_graph *graph = begin();
    launch(&with, graph, "spread", CW_ARGS(cw_use(b), cw_use(pairs)));
    launch(&with, graph, "fold", CW_ARGS(cw_use(pairs), cw_use(c)));
    cw_task front = launch(&with, graph, "front", CW_ARGS(cw_use(pairs), cw_use(c)));
    assert_fused(graph, 1, 3);
    assert_apart(graph, front, "same elements");
}

TEST(a_grid_stride_loop_fuses_unless_that_would_idle_a_device)
{
    for (size_t pinned = 0; pinned < 2; pinned++) {
        cw_graph *graph = begin();
        cw_device *first = cw_runtime_device(with.runtime, 0);
        cw_devices devices = {pinned ? &first : NULL, pinned};
        add_with(graph, (cw_task_params){.kernel = kernel_of(&with, 0, "front"),
                                         .devices = devices,
                                         .priority = 1,
                                         .args = CW_ARGS(cw_use(pairs), cw_use(c))});
        add_with(graph, (cw_task_params){.kernel = kernel_of(&with, 0, "stride"),
                                         .devices = devices,
                                         .priority = 1,
                                         .args = CW_ARGS(cw_use(pairs), cw_f32(2), cw_i32(ITEMS))});
        if (pinned) {
            assert_fused(graph, 2, 2);
        } else {
            assert_apart(graph, 3, "could not be split");
        }
    }
}

TEST(views_that_are_shifted_against_each_other_do_not_fuse)
{
    cw_graph *graph = begin();
    for (size_t i = 0; i < 3; i++) {
        cw_data *view = cw_data_slice(pairs, cw_box1(i < 2 ? 32 : 64, ITEMS));
        launch(&with, graph, "axpy", CW_ARGS(cw_use(b), cw_use(view), cw_f32(2), cw_i32(ITEMS)));
    }
    assert_fused(graph, 1, 3);
    assert_apart(graph, 4, "same elements");
}

TEST(a_declaration_is_no_proof)
{
    cw_graph *graph = begin();
    cw_args args = CW_ARGS(cw_read(b, cw_same()), cw_use(words), cw_write(c, cw_same()));
    assert_apart(graph, launch(&with, graph, "gather", args), "same elements");

    rig blind = open_rig((cw_runtime_params){.no_infer = true});
    cw_data *own = new_array(&blind, CW_F32, cw_size1(ITEMS), 1);
    graph = cw_graph_create(blind.runtime);
    for (int i = 0; i < 2; i++) {
        launch(
            &blind, graph, "axpy",
            CW_ARGS(cw_read(own, cw_same()), cw_update(own, cw_same()), cw_f32(1), cw_i32(ITEMS)));
    }
    assert_apart(graph, 2, "was not read");
    cw_runtime_destroy(blind.runtime);
}

TEST(the_launches_must_be_alike_and_not_ordered_by_hand)
{
    cw_device *first = cw_runtime_device((begin(), with.runtime), 0);
    const struct {
        cw_task_params params;
        const char *why;
    } cases[] = {
        {{.range = cw_size1(ITEMS / 2)}, "ranges or offsets"},
        {{.range = cw_size2(SIDE, SIDE)}, "ranges or offsets"},
        {{.priority = 1}, "priorities"},
        {{.split = 2}, "`split`"},
        {{.devices = CW_DEVICES(first)}, "devices"},
        {{.after = CW_TASKS(1)}, "explicit edge"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cw_graph *graph = begin();
        assert_apart(graph, add_with(graph, cases[i].params), cases[i].why);
    }
}

TEST(a_work_group_size_is_changed_only_for_kernels_that_cannot_tell)
{
    cw_graph *graph = begin();
    cw_kernel *place = kernel_of(&with, 0, "place");
    add_with(graph, (cw_task_params){.kernel = place,
                                     .local = cw_size1(32),
                                     .args = CW_ARGS(cw_use(b), cw_use(c))});
    add_with(graph, (cw_task_params){.local = cw_size1(128)});
    add_with(graph, (cw_task_params){.kernel = place,
                                     .local = cw_size1(16),
                                     .args = CW_ARGS(cw_use(b), cw_use(c))});
    assert_fused(graph, 1, 3);
    assert_apart(graph, 4, "work-group sizes");
}

TEST(a_barrier_or_a_reduction_may_end_a_chain_and_printing_never_fuses)
{
    cw_graph *graph = begin();
    add_with(graph, (cw_task_params){.kernel = kernel_of(&with, 0, "sum"),
                                     .local = cw_size1(GROUP),
                                     .args = CW_ARGS(cw_use(b), cw_use(c))});
    launch(&with, graph, "to_bits", CW_ARGS(cw_use(b), cw_use(words)));
    launch(&with, graph, "tally", CW_ARGS(cw_use(words), cw_use(bins)));
    launch(&with, graph, "tally", CW_ARGS(cw_use(words), cw_use(bins)));
    launch(&with, graph, "tell", CW_ARGS(cw_use(a), cw_use(b), cw_f32(1)));
    launch(&with, graph, "scale", CW_ARGS(cw_use(a), cw_use(b), cw_f32(1)));
    assert_fused(graph, 1, 2);
    assert_apart(graph, 3, "barriers");
    assert_fused(graph, 3, 2);
    assert_apart(graph, 5, "same elements");
    assert_apart(graph, 6, "\"tell\" is never fused, as it prints");
    assert_apart(graph, 7, "\"tell\" is never fused, as it prints");
}

TEST(programs_go_together_only_under_the_same_arithmetic)
{
    static const char source[] =
        "kernel void own(global float *a, global float *b, float k) { b[get_global_id(0)] = k; }";
    cw_graph *graph = begin();
    add_with(graph, (cw_task_params){.kernel = kernel_from(source, "-DUNUSED=1 -I .")});
    add_with(graph, (cw_task_params){.kernel = kernel_from(source, "-cl-mad-enable")});
    assert_fused(graph, 1, 2);
    assert_apart(graph, 3, "options");
}

TEST(arithmetic_that_a_compiler_may_reorder_is_never_fused)
{
    static const char *const options[] = {"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations",
                                          ""};
    for (size_t i = 0; i < 3; i++) {
        cwi_phrase source = cwi_phrase_of("%s\nkernel void own(global float *a, global float *b, "
                                          "float k) { b[get_global_id(0)] *= k; }",
                                          *options[i] ? "" : "#pragma clang fp reassociate(on)");
        cw_graph *graph = begin();
        cw_kernel *kernel = kernel_from(source.text, options[i]);
        add_with(graph, (cw_task_params){.kernel = kernel});
        assert_apart(graph, add_with(graph, (cw_task_params){.kernel = kernel}), "reorder");
    }
}

TEST(a_long_loop_is_cut_between_its_passes)
{
    cw_graph *graph = begin();
    for (size_t i = 1; i < 33; i++) {
        launch(&with, graph, i % 3 ? "wave" : "scale",
               cw_args_of((cw_arg[]){cw_use(b), cw_use(b), cw_f32(2)}, i % 3 ? 2 : 3));
    }
    assert_fused(graph, 1, 15);
    assert_apart(graph, 16, "no more launches");
    assert_fused(graph, 16, 15);
    assert_fused(graph, 31, 3);
}

TEST(new_values_may_end_a_fusion_and_bring_it_back)
{
    static const char source[] = "kernel void own(global const float *a, global float *b, int by) "
                                 "{ b[get_global_id(0)] = a[(get_global_id(0) + by) % 4096]; }";
    cw_graph *graph = begin();
    add_with(graph, (cw_task_params){.kernel = kernel_from(source, NULL),
                                     .args = CW_ARGS(cw_use(b), cw_use(c), cw_i32(0))});
    assert_fused(graph, 1, 2);
    assert_ok(cw_graph_set_values(graph, 2, 2, CW_ARGS(cw_i32(1))));
    assert_apart(graph, 2, "same elements");
    assert_ok(cw_graph_set_values(graph, 2, 2, CW_ARGS(cw_i32(0))));
    assert_fused(graph, 1, 2);
}

TEST(independent_launches_that_may_be_long_stay_apart)
{
    static const char source[] =
        "kernel void own(global float *a, int n) { while (n--) a[get_global_id(0)] *= 3; }";
    cw_graph *graph = begin();
    cw_kernel *loop = kernel_from(source, NULL);
    add_with(graph, (cw_task_params){.kernel = loop, .args = CW_ARGS(cw_use(c), cw_i32(9))});
    add_with(graph, (cw_task_params){.kernel = loop, .args = CW_ARGS(cw_use(c), cw_i32(9))});
    assert_apart(graph, 2, "side by side");
    assert_fused(graph, 2, 2);
}

/* The arrays that are allocated when `first` makes two temporaries, which a sum then takes. */
static size_t arrays_for(const char *first)
{
    rig own = open_bare_rig((cw_runtime_params){.eager_fuse = true, .no_zero_copy = true});
    char *source =
        cwi_format("#define I get_global_id(0)\n"
                   "kernel void first(global float *a, global float *b, global float *c) { %s }\n"
                   "kernel void second(global float *a, global float *b, global float *c) { a[I] = "
                   "b[I] + c[I]; }",
                   first);
    own.programs[0] = cw_program_create(own.runtime, cw_program_params(.source = source));
    cw_data *in = new_array(&own, CW_F32, cw_size1(ITEMS), 1);
    cw_data *one = new_array(&own, CW_F32, cw_size1(ITEMS), 0);
    cw_data *other = new_array(&own, CW_F32, cw_size1(ITEMS), 0);
    cw_graph *graph = cw_graph_create(own.runtime);
    launch(&own, graph, "first", CW_ARGS(cw_use(in), cw_use(one), cw_use(other)));
    launch(&own, graph, "second", CW_ARGS(cw_use(in), cw_use(one), cw_use(other)));
    cw_data_release(one);
    cw_data_release(other);
    assert_runs(graph);
    assert_int_equal(totals_of(own.runtime).fused_launches, 2);
    size_t arrays = stats_of(own.runtime, 0).peak_bytes / (ITEMS * sizeof(float));
    cw_runtime_destroy(own.runtime);
    free(source);
    return arrays;
}

TEST(several_results_are_held_unless_a_compiler_is_free_to_contract_their_products)
{
    assert_int_equal(arrays_for("float v = a[I]; b[I] = v * v + 1; c[I] = v * 3;"), 1);
    assert_int_equal(arrays_for("float v = a[I] * a[I]; b[I] = v + 1; c[I] = v * 3;"), 3);
}
