/* Oclgrind beside PoCL: a second vendor, whose driver must be called by one thread at a time. */
#include "faults/workloads.h"
#include "support/test.h"

static cw_runtime *open_runtime(const char *devices, size_t interpreters)
{
    cw_runtime *runtime = cw_runtime_create(cw_runtime_params(.devices = devices));
    assert_outcome(cw_runtime_status(runtime), CW_OK, cw_runtime_error(runtime), "");
    size_t found = 0;
    for (size_t position = 0; position < cw_runtime_device_count(runtime); position++) {
        const cw_device_info *info = cw_device_describe(cw_runtime_device(runtime, position));
        found += strcmp(info->platform, "Oclgrind") == 0;
    }
    assert_int_equal(found, interpreters);
    assert_int_equal(cw_runtime_device_count(runtime), 2 * interpreters);
    return runtime;
}

static void assert_works(cw_runtime *runtime, workload work)
{
    cwi_error error = {0};
    work(runtime, &error);
    assert_string_equal(cwi_error_text(&error), "");
}

TEST(two_vendors_share_a_split_stencil)
{
    cw_runtime *runtime = open_runtime("all", 1);
    assert_works(runtime, run_kernels);
    assert_true(stats_of(runtime, 0).launches >= 3 && stats_of(runtime, 1).launches >= 3);
    assert_ok(cw_runtime_destroy(runtime));
}

TEST(data_moves_between_the_vendors)
{
    cw_runtime *runtime = open_runtime("all,all", 2);
    assert_works(runtime, move_data);
    assert_true(totals_of(runtime).bytes_in > 0);
    assert_ok(cw_runtime_destroy(runtime));
}

TEST(a_kernel_that_only_one_vendor_builds_runs_there)
{
    static const char source[] = "#ifndef POCL_DEVICE_ADDRESS_BITS\n#error not here\n#endif\n"
                                 "kernel void set(global int *a) { a[get_global_id(0)] = 7; }";
    cw_runtime *runtime = open_runtime("all", 1);
    int32_t values[4] = {0};
    cw_kernel *kernel =
        cw_kernel_create(runtime, cw_kernel_params(.source = source, .name = "set"));
    cw_data *data = cw_data_create(
        runtime, cw_data_params(.type = CW_I32, .size = cw_size1(4), .host = values));
    cw_graph *graph = cw_graph_create(runtime);
    cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = cw_size1(4), .split = 2,
                                              .args = CW_ARGS(cw_write(data, cw_same()))));
    assert_runs(graph);
    assert_memory_equal(values, ((int32_t[]){7, 7, 7, 7}), sizeof values);
    assert_int_equal(stats_of(runtime, 0).launches * stats_of(runtime, 1).launches, 0);
    assert_ok(cw_runtime_destroy(runtime));
}
