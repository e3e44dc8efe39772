/* PoCL and Oclgrind in one runtime. */
#include "clang/rig.h"

static size_t count_with(const cwi_program_facts *facts, const char *part)
{
    size_t count = 0;
    for (size_t i = 0; i < facts->listing_count; i++) {
        count += strstr(facts->listings[i], part) != NULL;
    }
    return count;
}

TEST(each_driver_gets_the_listing_of_its_own_text)
{
    static const char source[] = "kernel void k(global int *a) {\n"
                                 "#ifdef POCL_DEVICE_ADDRESS_BITS\n"
                                 "    *a = 4700 + POCL_DEVICE_ADDRESS_BITS;\n"
                                 "#else\n"
                                 "    *a = 4711;\n"
                                 "#endif\n"
                                 "}\n";
    rig own = rig_make();
    rig_open(&own, cw_runtime_params(.devices = "all"));
    assert_int_equal(cw_runtime_device_count(own.runtime), 2);
    for (int cached = 0; cached < 2; cached++) {
        const cwi_program_facts *facts = rig_build(&own, source, NULL);
        assert_int_equal(facts->listing_count, 2);
        assert_int_equal(count_with(facts, "i32 4764"), 1);
        assert_int_equal(count_with(facts, "i32 4711"), 1);
    }
    assert_has(listing_of(rig_build(&own, PLAIN_KERNEL, "-cl-std=CL1.2")), "4711");
    rig_remove(&own);
}

TEST(other_arithmetic_on_one_driver_leaves_the_regions_known_and_keeps_launches_apart)
{
    static const char source[] = "kernel void k(global float *a) {\n"
                                 "    float v = a[get_global_id(0)];\n"
                                 "#ifdef POCL_DEVICE_ADDRESS_BITS\n"
                                 "    a[get_global_id(0)] = v * v + 1;\n"
                                 "#else\n"
                                 "    a[get_global_id(0)] = mad(v, v, 1);\n"
                                 "#endif\n"
                                 "}\n";
    cw_runtime *runtime = cw_runtime_create(cw_runtime_params(.devices = "all"));
    cw_kernel *kernel = cw_kernel_create(runtime, cw_kernel_params(.source = source, .name = "k"));
    cw_data *data = cw_data_create(runtime, cw_data_params(.type = CW_F32, .size = cw_size1(64)));
    cw_graph *graph = cw_graph_create(runtime);
    for (int i = 0; i < 2; i++) {
        cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = cw_size1(64),
                                                  .split = 2, .args = CW_ARGS(cw_use(data))));
    }
    assert_outcome(cw_graph_status(graph), CW_OK, cw_graph_error(graph), "");
    assert_has(cw_graph_explain(graph, 2)->why_unfused, "calls mad");
    assert_ok(cw_runtime_destroy(runtime));
}
