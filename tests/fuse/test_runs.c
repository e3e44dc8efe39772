/* What fused runs compute, allocate, move and report. Most use one pattern, to spare builds. */
#include "faults/layer.h"
#include "fuse/rig.h"
#include "runtime/runtime.h"
#include "sched/cost/task_cost.h"

#include <clweave/view.h>

enum { STAGES = 3 };

/* in -> scale -> first -> add in -> second -> scale -> out */
typedef struct chain {
    cw_graph *graph;
    cw_data *in, *temporaries[2], *out;
    size_t items;
    float factor;
    cw_status statuses[STAGES + 1]; /* by task, and the run's at 0 */
    atomic_size_t callbacks;
} chain;

static void note_task(cw_run *run, cw_task task, cw_status status, void *user)
{
    (void)run;
    chain *own = user;
    own->statuses[task % (STAGES + 1)] = status;
    own->callbacks++;
}

static void add_stages(const rig *with, chain *own)
{
    static const char *const kernels[] = {"scale", "add", "scale"};
    static const char *const names[] = {"first", "second", "third"};
    const cw_arg args[STAGES][3] = {
        {cw_use(own->in), cw_use(own->temporaries[0]), cw_f32(own->factor)},
        {cw_use(own->temporaries[0]), cw_use(own->in), cw_use(own->temporaries[1])},
        {cw_use(own->temporaries[1]), cw_use(own->out), cw_f32(0.7F)},
    };
    for (size_t i = 0; i < STAGES; i++) {
        cw_graph_add_kernel(own->graph,
                            cw_task_params(.kernel = kernel_of(with, 0, kernels[i]),
                                           .name = names[i], .range = cw_size1(own->items),
                                           .args = cw_args_of(args[i], 3), .on_done = note_task,
                                           .user = own));
    }
}

static void open_chain(const rig *with, size_t items, chain *own)
{
    *own = (chain){.graph = cw_graph_create(with->runtime), .items = items, .factor = 1.1F};
    own->in = new_array(with, CW_F32, cw_size1(items), 1);
    own->out = new_array(with, CW_F32, cw_size1(items), 0);
    for (size_t i = 0; i < 2; i++) {
        own->temporaries[i] = new_array(with, CW_F32, cw_size1(items), 0);
    }
    add_stages(with, own);
}

/* Each step is rounded by itself. `stage` 1 is the second temporary, and 2 the result. */
static void assert_stage(const chain *own, cw_data *data, int stage)
{
    cw_view in;
    cw_view out;
    assert_ok(cw_data_map(own->in, cw_box_all(), CW_READ, &in));
    assert_outcome(cw_data_map(data, cw_box_all(), CW_READ, &out), CW_OK, cw_data_error(data), "");
    for (size_t i = 0; i < own->items; i++) {
        float given = ((const float *)in.pointer)[i];
        volatile float value = given * own->factor;
        value = value + given;
        float expected = stage == 2 ? value * 0.7F : value;
        assert_memory_equal(&((const float *)out.pointer)[i], &expected, sizeof expected);
    }
    cw_data_unmap(&in);
    cw_data_unmap(&out);
}

static void assert_launches(const rig *with, uint64_t all, uint64_t fused)
{
    assert_int_equal(totals_of(with->runtime).launches, all);
    assert_int_equal(totals_of(with->runtime).fused_launches, fused);
}

static void await_callbacks(const rig *with)
{
    cwi_callbacks_flush(with->runtime->callbacks);
}

TEST(each_task_keeps_its_callback_its_values_and_its_result)
{
    rig with = open_rig((cw_runtime_params){.eager_fuse = true, .no_zero_copy = true});
    chain own;
    open_chain(&with, ITEMS, &own);
    assert_runs(own.graph);
    assert_stage(&own, own.out, 2);
    assert_stage(&own, own.temporaries[1], 1);
    for (int i = 0; i < 8; i++) {
        own.factor += 0.37F;
        assert_ok(cw_graph_set_values(own.graph, 1, 2, CW_ARGS(cw_f32(own.factor))));
        assert_ok(cw_graph_submit(own.graph, NULL, NULL));
    }
    assert_stage(&own, own.out, 2);
    assert_launches(&with, (uint64_t)9 * STAGES, (uint64_t)9 * STAGES);
    await_callbacks(&with);
    assert_int_equal(own.callbacks, 9 * STAGES);
    cw_runtime_destroy(with.runtime);
}

TEST(a_temporary_that_nobody_can_see_is_not_allocated)
{
    rig with = open_rig((cw_runtime_params){.eager_fuse = true, .no_zero_copy = true});
    chain own;
    open_chain(&with, ITEMS, &own);
    assert_ok(cw_graph_set_scratch(own.graph, own.temporaries[0]));
    cw_data_release(own.temporaries[1]);
    assert_runs(own.graph);
    assert_runs(own.graph);
    assert_stage(&own, own.out, 2);
    assert_int_equal(stats_of(with.runtime, 0).peak_bytes, (size_t)2 * ITEMS * sizeof(float));
    cw_runtime_destroy(with.runtime);
}

TEST(kernels_fuse_although_their_driver_gives_each_a_byte_of_local_memory)
{
    fault_set_rules("pad-local");
    rig with = open_rig((cw_runtime_params){.eager_fuse = true});
    chain own;
    open_chain(&with, ITEMS, &own);
    assert_runs(own.graph);
    assert_true(fault_read_tally().faults > 0);
    fault_set_rules("");
    assert_stage(&own, own.out, 2);
    assert_launches(&with, STAGES, STAGES);
    cw_runtime_destroy(with.runtime);
}

TEST(a_temporary_that_a_later_task_reads_is_stored)
{
    rig with = open_rig((cw_runtime_params){.eager_fuse = true, .no_zero_copy = true});
    chain own;
    open_chain(&with, ITEMS, &own);
    cw_data *copy = new_array(&with, CW_F32, cw_size1(ITEMS), 0);
    cw_graph_add_copy(own.graph,
                      cw_task_params(.args = CW_ARGS(cw_read(own.temporaries[1], cw_whole()),
                                                     cw_write(copy, cw_whole()))));
    cw_data_release(own.temporaries[0]);
    cw_data_release(own.temporaries[1]);
    assert_runs(own.graph);
    assert_stage(&own, copy, 1);
    assert_launches(&with, STAGES, STAGES);
    cw_runtime_destroy(with.runtime);
}

TEST(fused_work_streams_and_is_tiled_with_the_tasks_after_it)
{
    const size_t items = (size_t)16 * ITEMS;
    rig with = open_rig(
        (cw_runtime_params){.eager_fuse = true, .no_zero_copy = true, .memory_limit = items * 2});
    chain own;
    open_chain(&with, items, &own);
    cw_data *last = new_array(&with, CW_F32, cw_size1(items), 0);
    cw_graph_add_kernel(
        own.graph, cw_task_params(.kernel = kernel_of(&with, 0, "tell"), .range = cw_size1(items),
                                  .args = CW_ARGS(cw_use(own.out), cw_use(last), cw_f32(0))));
    cw_data_release(own.temporaries[0]);
    cw_data_release(own.temporaries[1]);
    cw_data_release(own.out);
    assert_runs(own.graph);
    assert_stage(&own, last, 2);
    cw_device_stats stats = totals_of(with.runtime);
    assert_int_equal(stats.bytes_in, items * sizeof(float));
    assert_int_equal(stats.bytes_out, items * sizeof(float));
    assert_true(stats.fused_launches > STAGES && stats.launches > stats.fused_launches);
    cw_runtime_destroy(with.runtime);
}

TEST(views_and_a_global_offset_are_stored_where_they_belong)
{
    enum { START = 96, OFFSET = 64, RANGE = 1024 };
    rig with = open_rig((cw_runtime_params){.eager_fuse = true});
    static float before[ITEMS];
    static float after[ITEMS];
    cw_data *all = new_array(&with, CW_F32, cw_size1(ITEMS), 1);
    cw_data *view = cw_data_slice(all, cw_box1(START, (size_t)2 * RANGE));
    assert_ok(cw_data_read(all, cw_box_all(), before));
    cw_graph *graph = cw_graph_create(with.runtime);
    for (int i = 0; i < 2; i++) {
        cw_graph_add_kernel(graph,
                            cw_task_params(.kernel = kernel_of(&with, 0, "scale"),
                                           .range = cw_size1(RANGE), .offset = cw_size1(OFFSET),
                                           .args = CW_ARGS(cw_use(view), cw_use(view), cw_f32(2))));
    }
    assert_runs(graph);
    assert_ok(cw_data_read(all, cw_box_all(), after));
    for (size_t i = 0; i < ITEMS; i++) {
        assert_float_equal(after[i], before[i] * (i - START - OFFSET < RANGE ? 4.0F : 1.0F), 0);
    }
    assert_launches(&with, 2, 2);
    cw_runtime_destroy(with.runtime);
}

TEST(nothing_is_built_until_it_would_have_paid_and_no_run_waits_for_that)
{
    rig with = open_rig((cw_runtime_params){0});
    chain own;
    open_chain(&with, ITEMS, &own);
    fault_set_rules("");
    assert_runs(own.graph);
    await_builds(&with);
    assert_runs(own.graph);
    assert_launches(&with, (uint64_t)2 * STAGES, 0);

    make_builds_free(&with);
    fault_hold_builds(true);
    assert_runs(own.graph);
    assert_stage(&own, own.out, 2);
    assert_launches(&with, (uint64_t)3 * STAGES, 0);
    fault_hold_builds(false);
    await_builds(&with);
    assert_runs(own.graph);
    assert_stage(&own, own.out, 2);
    assert_launches(&with, (uint64_t)4 * STAGES, STAGES);
    cw_runtime_destroy(with.runtime);
}

TEST(a_fusion_that_does_not_build_leaves_the_launches_as_they_are)
{
    rig with = open_rig((cw_runtime_params){.eager_fuse = true});
    chain own;
    open_chain(&with, ITEMS, &own);
    cw_data_release(own.temporaries[0]);
    fault_set_rules("refuse:clBuildProgram:1,refuse:clBuildProgram:2");
    assert_runs(own.graph);
    assert_int_equal(fault_read_tally().faults, 2);
    assert_stage(&own, own.out, 2);
    assert_launches(&with, STAGES, 0);
    assert_non_null(strstr(cw_graph_explain(own.graph, 2)->why_unfused, "did not build"));
    cw_runtime_destroy(with.runtime);
}

TEST(one_that_builds_only_without_variables_keeps_its_temporaries)
{
    rig with = open_rig((cw_runtime_params){.eager_fuse = true});
    chain own;
    open_chain(&with, ITEMS, &own);
    cw_data_release(own.temporaries[0]);
    fault_set_rules("refuse:clBuildProgram:1");
    assert_runs(own.graph);
    assert_int_equal(fault_read_tally().faults, 1);
    assert_stage(&own, own.out, 2);
    assert_launches(&with, STAGES, STAGES);
    cw_runtime_destroy(with.runtime);
}

static void assert_failure(const rig *with, chain *own, const char *rule, cw_task task,
                           const char *name)
{
    fault_set_rules(rule);
    assert_outcome(cw_graph_run(own->graph), CW_ERROR_DRIVER, cw_graph_error(own->graph), name);
    assert_int_equal(cw_graph_error_task(own->graph), task);
    await_callbacks(with);
    for (cw_task other = 1; other <= STAGES; other++) {
        assert_int_equal(own->statuses[other], other == task ? CW_ERROR_DRIVER : CW_CANCELLED);
    }
    assert_int_equal(cw_data_read(own->out, cw_box1(0, 1), &(float){0}), CW_ERROR_UNDEFINED);
}

TEST(errors_name_the_users_tasks)
{
    rig with = open_rig((cw_runtime_params){0});
    chain own;
    open_chain(&with, ITEMS, &own);
    make_builds_free(&with);
    fault_hold_builds(true);
    assert_failure(&with, &own, "refuse:clEnqueueNDRangeKernel:2", 2, "task 2 \"second\" failed");
    fault_hold_builds(false);
    await_builds(&with);
    assert_failure(&with, &own, "refuse:clEnqueueNDRangeKernel:1", 1,
                   "task 1 \"first\" (fused with the 2 after it) failed");
    assert_runs(own.graph);
    assert_stage(&own, own.out, 2);
    assert_int_equal(totals_of(with.runtime).fused_launches, STAGES);

    cw_data *unwritten = new_array(&with, CW_F32, cw_size1(ITEMS), 0);
    cw_graph *graph = cw_graph_create(with.runtime);
    launch(&with, graph, "scale", CW_ARGS(cw_use(own.in), cw_use(own.temporaries[0]), cw_f32(1)));
    launch(&with, graph, "add",
           CW_ARGS(cw_use(own.temporaries[0]), cw_use(unwritten), cw_use(own.temporaries[1])));
    launch(&with, graph, "scale", CW_ARGS(cw_use(own.temporaries[1]), cw_use(own.out), cw_f32(1)));
    assert_outcome(cw_graph_run(graph), CW_ERROR_UNDEFINED, cw_graph_error(graph),
                   "task 2 \"add\", argument 2 (b)");
    assert_int_equal(cw_graph_error_task(graph), 2);
    cw_runtime_destroy(with.runtime);
}

/* The members are said to take no time, which a launch over this many elements cannot match. */
TEST(a_fusion_that_measures_slower_is_dropped)
{
    const size_t items = (size_t)1024 * ITEMS;
    rig with = open_rig((cw_runtime_params){0});
    chain own;
    open_chain(&with, items, &own);
    const cwi_body *body = own.graph->body;
    const cw_box range = cw_box1(0, items);
    cwi_core *core = cwi_enter(with.runtime);
    for (size_t i = 0; i < (size_t)CWI_SAMPLES * STAGES; i++) {
        cwi_task_learn(&core->costs, body, &body->tasks.items[i % STAGES],
                       cw_runtime_device(with.runtime, 0), &range, 0, 0);
    }
    cwi_leave(with.runtime);
    make_builds_free(&with);
    chain other;
    open_chain(&with, ITEMS, &other);
    assert_runs(other.graph);
    await_builds(&with);
    uint64_t before = totals_of(with.runtime).fused_launches;
    for (int i = 0; i < 7; i++) {
        assert_runs(own.graph);
    }
    assert_stage(&own, own.out, 2);
    assert_int_equal(totals_of(with.runtime).fused_launches - before, 3 * STAGES);
    assert_non_null(strstr(cw_graph_explain(own.graph, 2)->why_unfused, "measured slower"));
    cw_runtime_destroy(with.runtime);
}

TEST(at_most_64_kernels_are_built)
{
    enum { PATTERNS = 70, LENGTH = 7 };
    rig with = open_rig((cw_runtime_params){.eager_fuse = true});
    cw_data *data = new_array(&with, CW_F32, cw_size1(ITEMS), 1);
    cw_graph *graph = cw_graph_create(with.runtime);
    for (size_t pattern = 0; pattern < PATTERNS; pattern++) {
        for (size_t i = 0; i < LENGTH; i++) {
            launch(&with, graph, pattern >> i & 1 ? "scale" : "sometimes",
                   CW_ARGS(cw_use(data), cw_use(data), cw_f32(1)));
        }
        cw_graph_add_fetch(graph, cw_task_params(.args = CW_ARGS(cw_read(data, cw_whole()))));
    }
    /* Each is tried in two ways. */
    fault_set_rules("refuse:clBuildProgram:0");
    assert_runs(graph);
    assert_int_equal(fault_read_tally().faults, 2 * 64);
    assert_launches(&with, (uint64_t)PATTERNS * LENGTH, 0);
    fault_set_rules("");
    cw_runtime_destroy(with.runtime);
}

/* With this pragma a CPU's compiler too contracts a product with any sum that it can see. */
TEST(a_product_is_not_contracted_with_the_next_kernels_sum)
{
    rig with = open_rig((cw_runtime_params){.eager_fuse = true});
    with.programs[0] = cw_program_create(
        with.runtime,
        cw_program_params(.source = "#pragma clang fp contract(fast)\n#include \"first.cl\""));
    chain own;
    open_chain(&with, ITEMS, &own);
    cw_data_release(own.temporaries[0]);
    assert_runs(own.graph);
    assert_stage(&own, own.temporaries[1], 1);
    assert_launches(&with, STAGES, STAGES);
    cw_runtime_destroy(with.runtime);
}

/* Twelve runs of two steps of a stencil, each with a scaling behind it. */
static cw_device_stats run_stencil(cw_runtime_params params, size_t items, float *result)
{
    rig with = open_rig(params);
    cw_data *grids[] = {new_array(&with, CW_F32, cw_size1(items), 1),
                        new_array(&with, CW_F32, cw_size1(items), 2)};
    cw_graph *graph = cw_graph_create(with.runtime);
    for (size_t i = 0; i < 4; i++) {
        const cw_arg args[] = {cw_use(grids[(i + 1) / 2 % 2]), cw_use(grids[1 - i / 2]),
                               cw_f32(0.99F)};
        cw_graph_add_kernel(graph,
                            cw_task_params(.kernel = kernel_of(&with, 0, i % 2 ? "scale" : "blur"),
                                           .range = cw_size1(items), .local = cw_size1(GROUP),
                                           .args = cw_args_of(args, 2 + i % 2)));
    }
    cw_view held;
    assert_ok(cw_data_map(grids[0], cw_box1(0, 1), CW_UPDATE, &held));
    for (int run = 0; run < 12; run++) {
        assert_ok(cw_graph_submit(graph, NULL, NULL));
    }
    cw_data_unmap(&held);
    assert_ok(cw_data_read(grids[0], cw_box_all(), result));
    cw_device_stats stats = totals_of(with.runtime);
    cw_runtime_destroy(with.runtime);
    return stats;
}

TEST(a_fused_stencil_is_tiled_across_runs)
{
    enum { LONG = 64 * ITEMS };
    static float expected[LONG];
    static float found[LONG];
    run_stencil((cw_runtime_params){.no_fuse = true}, LONG, expected);
    cw_device_stats stats = run_stencil((cw_runtime_params){.eager_fuse = true,
                                                            .no_zero_copy = true,
                                                            .memory_limit = sizeof found / 2},
                                        LONG, found);
    assert_memory_equal(found, expected, sizeof found);
    assert_int_equal(stats.fused_launches, stats.launches);
    assert_in_range(stats.bytes_in + stats.bytes_out, 2 * sizeof found, 4 * sizeof found);
}

/* Only the work-group at which the index wraps needs both ends of the array. */
TEST(launches_that_may_need_packing_stay_apart)
{
    enum { LONG = 64 * ITEMS, BY = 100001 };
    static float given[LONG];
    static float found[LONG];
    rig with = open_rig((cw_runtime_params){
        .eager_fuse = true, .no_zero_copy = true, .memory_limit = sizeof found / 4});
    cw_data *in = new_array(&with, CW_F32, cw_size1(LONG), 1);
    cw_data *out = new_array(&with, CW_F32, cw_size1(LONG), 0);
    cw_graph *graph = cw_graph_create(with.runtime);
    static const char source[] = "#define I (int)get_global_id(0)\n"
                                 "kernel void roll(global const float *a, global float *b, int by, "
                                 "int n) { b[I] = a[(I + by) % n]; }\n"
                                 "kernel void twice(global float *b) { b[I] *= 2; }";
    const cw_arg args[] = {cw_use(in), cw_use(out), cw_i32(BY), cw_i32(LONG)};
    for (size_t i = 0; i < 2; i++) {
        cw_kernel *kernel = cw_kernel_create(
            with.runtime, cw_kernel_params(.source = source, .name = i ? "twice" : "roll"));
        cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = cw_size1(LONG),
                                                  .local = cw_size1(GROUP),
                                                  .args = cw_args_of(args + i, i ? 1 : 4)));
    }
    assert_int_equal(cw_graph_explain(graph, 2)->fused_count, 2);
    assert_runs(graph);
    assert_ok(cw_data_read(in, cw_box_all(), given));
    assert_ok(cw_data_read(out, cw_box_all(), found));
    for (size_t i = 0; i < LONG; i++) {
        assert_float_equal(found[i], 2 * given[(i + BY) % LONG], 0);
    }
    assert_int_equal(totals_of(with.runtime).fused_launches, 0);
    cw_runtime_destroy(with.runtime);
}
