/* The ten applications declare nothing, and fare as well as with exact declarations.
 *
 * Each launch is cut in two or put on the first device, so the bytes do not depend on timing. Every
 * pass is also checked against the host's result. */
#include "exact.h"

#include "apps/pass.h"
#include "base/hash.h"
#include "support/test.h"

extern const app product_app, fields_app, lu_rows_app, lu_tiles_app, stencil_app, alignment_app,
    search_app, kmeans_app, diffusion_app, sparse_app;

typedef enum way {
    EXACT,         /* declared, unread, and cut wherever that is allowed */
    BARE_AS_EXACT, /* cut where the exact one was */
    BARE           /* cut wherever that is allowed */
} way;

enum { MOST_LAUNCHES = 256 };

static struct {
    way how;
    void (*declare)(exact_launch *launch);
    cw_runtime *runtime;
    cw_kernel *kernels[APP_MAX_KERNELS];
    cw_graph *graph;
    size_t launches;
    bool was_cut[MOST_LAUNCHES];
    unsigned whole_kernels; /* a bit for each that had several work-groups and could not be cut */
    uint64_t digest;        /* of all that the host has read */
} trial;

static void start(const app *program, contender_devices devices)
{
    trial.runtime = cw_runtime_create(
        cw_runtime_params(.devices = devices.list, .no_infer = trial.how == EXACT));
    cw_program *built =
        cw_program_create(trial.runtime, cw_program_params(.source = program->source));
    for (size_t at = 0; at < APP_MAX_KERNELS && program->kernels[at]; at++) {
        trial.kernels[at] = cw_kernel_create(
            trial.runtime, cw_kernel_params(.program = built, .name = program->kernels[at]));
    }
    trial.graph = cw_graph_create(trial.runtime);
    trial.launches = 0;
    trial.whole_kernels = 0;
    trial.digest = 0;
}

static void stop(void)
{
    assert_ok(cw_runtime_destroy(trial.runtime));
}

static cw_data *create(const char *name, cw_type type, cw_size size)
{
    return cw_data_create(trial.runtime, cw_data_params(.name = name, .type = type, .size = size));
}

static void write_array(cw_data *array, const void *from)
{
    assert_ok(cw_data_write(array, cw_box_all(), from));
}

static void read_array(cw_data *array, void *to)
{
    assert_ok(cw_data_read(array, cw_box_all(), to));
    cw_size size = cw_data_size(array);
    trial.digest = cwi_hash(trial.digest, to, size.x * size.y * size.z * sizeof(uint32_t));
}

static bool can_be_cut(const cw_task_params *params)
{
    cw_graph *graph = cw_graph_create(trial.runtime);
    const cw_task_plan *plan = cw_graph_explain(graph, cw_graph_add_kernel(graph, params));
    assert_outcome(cw_graph_status(graph), CW_OK, cw_graph_error(graph), "");
    bool result = plan->split_axes != 0;
    cw_graph_release(graph);
    return result;
}

static void launch(unsigned kernel, cw_size range, cw_size local, cw_args args)
{
    exact_launch exact = {.kernel = kernel};
    for (size_t at = 0; at < args.count; at++) {
        assert_int_equal(args.items[at].mode, CW_AUTO);
        exact.args[at] = args.items[at];
    }
    if (trial.how == EXACT) {
        trial.declare(&exact);
    }
    cw_task_params params =
        *cw_task_params(.kernel = trial.kernels[kernel], .range = range, .local = local,
                        .args = cw_args_of(exact.args, args.count));
    bool has_groups = range.x * range.y * range.z > local.x * local.y * local.z;
    assert_true(trial.launches < MOST_LAUNCHES);
    bool *is_cut = &trial.was_cut[trial.launches++];
    if (trial.how != BARE_AS_EXACT) {
        *is_cut = has_groups && can_be_cut(&params);
    }
    trial.whole_kernels |= (unsigned)(has_groups && !*is_cut) << kernel;
    cw_device *first = cw_runtime_device(trial.runtime, 0);
    params.split = *is_cut ? 2 : CW_SPLIT_OFF;
    params.devices = (cw_devices){*is_cut ? NULL : &first, !*is_cut};
    cw_graph_add_kernel(trial.graph, &params);
}

static void finish(unsigned times)
{
    assert_int_equal(times, 1);
    assert_runs(trial.graph);
    cw_graph_release(trial.graph);
    trial.graph = cw_graph_create(trial.runtime);
}

static const contender on_two_devices = {
    start,       stop,       NULL,   create, cw_data_release,
    write_array, read_array, launch, finish, .builds_graphs = true};

static uint64_t bytes_moved(void)
{
    cw_device_stats totals = totals_of(trial.runtime);
    return totals.bytes_in + totals.bytes_out;
}

static void run_again(const app *program, way how, pass_result *expected)
{
    stop();
    trial.how = how;
    start(program, (contender_devices){0});
    pass_run(expected);
}

/* `dependent` has a bit for each kernel whose work-groups may write the same element. */
static void compare(const app *program, void (*declare)(exact_launch *launch), unsigned dependent)
{
    pass_result *expected = pass_result_create();
    trial.how = EXACT;
    trial.declare = declare;
    pass_start(program, &on_two_devices, (contender_devices){0}, (pass_options){.quick = true});
    pass_run(expected);
    uint64_t digest = trial.digest;
    uint64_t bytes = bytes_moved();

    run_again(program, BARE_AS_EXACT, expected);
    assert_int_equal(trial.digest, digest);
    assert_in_range(bytes_moved(), 1, bytes);

    run_again(program, BARE, expected);
    assert_int_equal(trial.digest, digest);
    assert_int_equal(trial.whole_kernels, dependent);
    pass_stop();
    pass_result_destroy(expected);
}

TEST(a_matrix_product_splits)
{
    compare(&product_app, declare_product, 0);
}

TEST(three_field_updates_split)
{
    compare(&fields_app, declare_fields, 0);
}

TEST(lu_by_rows_splits_its_shrinking_corner)
{
    compare(&lu_rows_app, declare_lu_rows, 0);
}

TEST(lu_in_tiles_splits_its_edges_and_its_corner)
{
    compare(&lu_tiles_app, declare_lu_tiles, 0);
}

TEST(a_stencil_through_layers_splits)
{
    compare(&stencil_app, declare_stencil, 0);
}

TEST(a_wavefront_splits_along_its_diagonal)
{
    compare(&alignment_app, declare_alignment, 0);
}

TEST(a_search_that_scatters_and_raises_one_flag_stays_whole)
{
    compare(&search_app, declare_search, 1U << 0 | 1U << 1);
}

TEST(k_means_splits)
{
    compare(&kmeans_app, declare_kmeans, 0);
}

TEST(a_diffusion_filter_splits_its_sums_and_its_stencils)
{
    compare(&diffusion_app, declare_diffusion, 0);
}

TEST(a_sparse_product_that_gathers_splits)
{
    compare(&sparse_app, declare_sparse, 0);
}
