/* What still works after a particular fault, through the public API. */
#include "faults/layer.h"
#include "faults/workloads.h"
#include "support/test.h"

#include <clweave/opencl.h>
#include <pthread.h>
#include <stdio.h>

static const char source[] = "kernel void bump(global uint *a) { a[get_global_id(0)]++; }";

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static char logged[4096];

static void remember(const char *message, void *user)
{
    (void)user;
    pthread_mutex_lock(&log_lock);
    (void)snprintf(logged + strlen(logged), sizeof logged - strlen(logged), "%s\n", message);
    pthread_mutex_unlock(&log_lock);
}

static cw_runtime *open_runtime(const char *rules, const char *devices)
{
    logged[0] = '\0';
    fault_set_rules(rules);
    return cw_runtime_create(
        cw_runtime_params(.devices = devices, .no_zero_copy = true, .log = remember));
}

static void close_runtime(cw_runtime *runtime)
{
    assert_ok(cw_runtime_destroy(runtime));
    fault_tally tally = fault_read_tally();
    assert_true(tally.faults > 0);
    assert_int_equal(tally.live, 0);
    assert_int_equal(tally.misused, 0);
}

static cw_kernel *bump_kernel(cw_runtime *runtime)
{
    return cw_kernel_create(runtime, cw_kernel_params(.source = source, .name = "bump"));
}

static cw_data *counters(cw_runtime *runtime, size_t count, uint32_t *host)
{
    return cw_data_create(runtime, cw_data_params(.name = "counters", .type = CW_U32,
                                                  .size = cw_size1(count), .host = host));
}

static cw_graph *bump_on(cw_runtime *runtime, cw_kernel *kernel, cw_data *data, cw_device *device)
{
    cw_graph *graph = cw_graph_create(runtime);
    cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = cw_data_size(data),
                                              .devices = {device ? &device : NULL, device != NULL},
                                              .args = CW_ARGS(cw_use(data))));
    return graph;
}

TEST(the_layer_rejects_another_contexts_objects_and_counts_what_is_left)
{
    cw_runtime *runtime = open_runtime("", "cpu,cpu");
    cw_device *devices[2] = {cw_runtime_device(runtime, 0), cw_runtime_device(runtime, 1)};
    cl_mem memory = clCreateBuffer(cw_device_opencl_context(devices[0]), 0, 4, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(cw_device_opencl_context(devices[1]),
                                                  cw_device_opencl_id(devices[1]), 0, NULL);
    assert_int_equal(clEnqueueWriteBuffer(queue, memory, CL_TRUE, 0, 4, "abc", 0, NULL, NULL),
                     CL_INVALID_CONTEXT);
    assert_ok(cw_runtime_destroy(runtime));
    assert_int_equal(fault_read_tally().misused, 1);
    assert_int_equal(fault_read_tally().live, 2);
    clReleaseCommandQueue(queue);
    clReleaseMemObject(memory);
    assert_int_equal(fault_read_tally().live, 0);
}

TEST(with_no_device_the_message_says_why_and_what_to_install)
{
    cw_runtime *runtime = open_runtime("refuse:clGetDeviceIDs:1", "cpu");
    assert_outcome(cw_runtime_status(runtime), CW_ERROR_NO_DEVICE, cw_runtime_error(runtime),
                   "was skipped", "CL_OUT_OF_RESOURCES", "pocl-opencl-icd");
    close_runtime(runtime);
}

TEST(a_device_that_does_not_start_is_skipped_with_the_reason)
{
    cw_runtime *runtime = open_runtime("refuse:clCreateContext:1", "cpu/2");
    assert_int_equal(cw_runtime_device_count(runtime), 1);
    assert_non_null(strstr(logged, "did not start: CL_OUT_OF_RESOURCES"));
    cwi_error error = {0};
    move_data(runtime, &error);
    assert_string_equal(cwi_error_text(&error), "");
    close_runtime(runtime);
}

TEST(a_kernel_that_does_not_build_for_one_device_runs_on_the_other)
{
    cw_runtime *runtime = open_runtime("refuse:clBuildProgram:1", "cpu/2");
    uint32_t values[4] = {1, 2, 3, 4};
    cw_graph *graph = bump_on(runtime, bump_kernel(runtime), counters(runtime, 4, values), NULL);
    /* The devices may build at once, so either can be the one that is refused. */
    size_t other = strstr(logged, "will not run on device 0") != NULL;
    assert_int_equal(strstr(logged, "will not run on device 1") == NULL, other);
    assert_runs(graph);
    assert_int_equal(values[3], 5);
    assert_int_equal(stats_of(runtime, other).launches, 1);
    close_runtime(runtime);
}

TEST(a_refused_launch_fails_its_run_and_leaves_the_device_in_use)
{
    cw_runtime *runtime = open_runtime("refuse:clEnqueueNDRangeKernel:1", "cpu/2:0");
    cw_kernel *kernel = bump_kernel(runtime);
    uint32_t values[2][4] = {{0}};
    cw_graph *graph = bump_on(runtime, kernel, counters(runtime, 4, values[0]), NULL);
    assert_outcome(cw_graph_run(graph), CW_ERROR_DRIVER, cw_graph_error(graph), "bump",
                   "refused the launch");
    graph = bump_on(runtime, kernel, counters(runtime, 4, values[1]), NULL);
    assert_runs(graph);
    assert_int_equal(values[1][3], 1);
    close_runtime(runtime);
}

TEST(a_lost_device_takes_only_what_it_alone_held)
{
    cw_runtime *runtime = open_runtime("lose:clEnqueueNDRangeKernel:3", "cpu/2");
    cw_device *doomed = cw_runtime_device(runtime, 0);
    cw_kernel *kernel = bump_kernel(runtime);
    cw_data *lost = counters(runtime, 4, NULL);
    cw_data *kept = counters(runtime, 4, NULL);
    cw_graph *graph = bump_on(runtime, kernel, lost, doomed);
    assert_runs(graph);
    graph = bump_on(runtime, kernel, kept, cw_runtime_device(runtime, 1));
    assert_runs(graph);
    uint32_t values[4] = {0};
    graph = bump_on(runtime, kernel, counters(runtime, 4, NULL), doomed);
    assert_outcome(cw_graph_run(graph), CW_ERROR_DEVICE_FAULT, cw_graph_error(graph), "bump",
                   "no longer used");
    assert_int_equal(
        cw_device_read_stats(doomed, &(cw_device_stats){.struct_size = sizeof(cw_device_stats)}),
        CW_ERROR_DEVICE_LOST);
    assert_outcome(cw_data_read(lost, cw_box_all(), values), CW_ERROR_DEVICE_LOST,
                   cw_data_error(lost), "counters", "lost");
    graph = bump_on(runtime, kernel, kept, NULL);
    assert_runs(graph);
    assert_ok(cw_data_read(kept, cw_box_all(), values));
    assert_int_equal(values[3], 2);
    close_runtime(runtime);
}

TEST(a_download_behind_a_failed_kernel_is_not_taken_for_a_result)
{
    cw_runtime *runtime = open_runtime("fail:clEnqueueNDRangeKernel:1", "cpu/2:0");
    uint32_t values[4] = {0};
    cw_graph *graph = bump_on(runtime, bump_kernel(runtime), counters(runtime, 4, values), NULL);
    assert_outcome(cw_graph_run(graph), CW_ERROR_DEVICE_FAULT, cw_graph_error(graph),
                   "no longer used");
    close_runtime(runtime);
}

TEST(a_refused_allocation_is_tried_again_after_eviction)
{
    enum { ARRAYS = 6, COUNT = 1 << 18 };
    static uint32_t values[COUNT];
    cw_runtime *runtime = open_runtime("memory:2600000", "cpu/2:0");
    cw_kernel *kernel = bump_kernel(runtime);
    cw_data *arrays[ARRAYS];
    cw_graph *graph = cw_graph_create(runtime);
    for (size_t i = 0; i < (size_t)ARRAYS * 3; i++) {
        arrays[i % ARRAYS] = i < ARRAYS ? counters(runtime, COUNT, NULL) : arrays[i % ARRAYS];
        cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = cw_size1(COUNT),
                                                  .args = CW_ARGS(cw_use(arrays[i % ARRAYS]))));
    }
    assert_runs(graph);
    for (size_t i = 0; i < ARRAYS; i++) {
        assert_ok(cw_data_read(arrays[i], cw_box_all(), values));
        for (size_t j = 0; j < COUNT; j++) {
            assert_int_equal(values[j], 3);
        }
    }
    assert_true(stats_of(runtime, 0).evicted_bytes > 0);
    close_runtime(runtime);
}

/* With rules it asks for two parts. */
static cw_status run_bump(cw_runtime *runtime, const char *text, const char *rules,
                          uint32_t *values, size_t count, char message[1024])
{
    cw_kernel *kernel = cw_kernel_create(runtime, cw_kernel_params(.source = text, .name = "bump"));
    cw_data *data = counters(runtime, count, values);
    cw_graph *graph = cw_graph_create(runtime);
    cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = cw_size1(count),
                                              .split = rules ? 2 : CW_SPLIT_AUTO,
                                              .args = CW_ARGS(cw_update(data, cw_same()))));
    fault_set_rules(rules ? rules : "");
    cw_status status = cw_graph_run(graph);
    (void)snprintf(message, 1024, "%s", cw_graph_error(graph));
    return status;
}

TEST(a_launch_whose_variant_does_not_build_runs_whole)
{
    static const char sized[] =
        "kernel void bump(global uint *a) { a[get_global_id(0)] += get_global_size(0); }";
    uint32_t values[256] = {0};
    char message[1024];
    cw_runtime *runtime = open_runtime("", "cpu/2");
    assert_outcome(run_bump(runtime, sized, "refuse:clBuildProgram:2", values, 256, message), CW_OK,
                   message, "");
    for (size_t i = 0; i < 256; i++) {
        assert_int_equal(values[i], 256);
    }
    assert_int_equal(totals_of(runtime).launches, 1);
    close_runtime(runtime);
    assert_non_null(strstr(logged, "variant"));
}

TEST(a_kernel_that_cannot_be_split_to_fit_is_refused_with_that_cause)
{
    static uint32_t values[4096];
    char message[1024];
    cw_runtime *runtime = cw_runtime_create(
        cw_runtime_params(.devices = "cpu", .no_zero_copy = true, .memory_limit = 4096));
    const char *text = "#define LATER enqueue_kernel\nkernel void bump(global uint *a) {}";
    assert_outcome(run_bump(runtime, text, NULL, values, 4096, message), CW_ERROR_TOO_LARGE,
                   message, "cannot be split", "enqueues kernels");
    assert_ok(cw_runtime_destroy(runtime));
}

TEST(a_kernel_that_can_take_no_slices_gets_whole_arrays_or_that_cause)
{
    const char *text = "#define HEAD kernel void bump(global uint *a)\n"
                       "HEAD { local volatile uint t[256]; size_t l = get_local_id(0); t[l] = 1;\n"
                       "barrier(CLK_LOCAL_MEM_FENCE); a[get_global_id(0)] += t[l ^ 1]; }";
    static uint32_t values[4096];
    char message[1024];
    cw_runtime *runtime =
        cw_runtime_create(cw_runtime_params(.devices = "cpu", .no_zero_copy = true,
                                            .memory_limit = 4096, .check = true));
    assert_outcome(run_bump(runtime, text, "", values, 512, message), CW_OK, message, "");
    assert_int_equal(values[0] + values[511], 2);
    assert_outcome(run_bump(runtime, text, NULL, values, 4096, message), CW_ERROR_TOO_LARGE,
                   message, "local variables", "opening brace");
    assert_ok(cw_runtime_destroy(runtime));
}
