/* Fused work that meets a lost device or a lack of memory ends with the right values, or says why.
 */
#include "faults/layer.h"
#include "fuse/rig.h"
#include "sim/heap.h"

#include "base/error.h"

enum { PARTS = 3 };

/* ((a * 2 + a) * 2), through two temporaries, in parts. Returns whether it ran. */
static bool run_chain(const rig *with, cw_data *in, const float *given, size_t failing_allocation)
{
    static float found[ITEMS];
    cw_data *arrays[3];
    for (size_t i = 0; i < 3; i++) {
        arrays[i] = new_array(with, CW_F32, cw_size1(ITEMS), 0);
    }
    const cw_arg args[3][3] = {{cw_use(in), cw_use(arrays[0]), cw_f32(2)},
                               {cw_use(arrays[0]), cw_use(in), cw_use(arrays[1])},
                               {cw_use(arrays[1]), cw_use(arrays[2]), cw_f32(2)}};
    cw_graph *graph = cw_graph_create(with->runtime);
    for (size_t i = 0; i < 3; i++) {
        cw_kernel *kernel = kernel_of(with, 0, i == 1 ? "add" : "scale");
        cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = cw_size1(ITEMS),
                                                  .split = PARTS, .args = cw_args_of(args[i], 3)));
        cw_kernel_release(kernel);
    }
    cw_data_release(arrays[0]);
    cw_data_release(arrays[1]);
    heap_fail(failing_allocation, failing_allocation > 0);
    cw_status status = cw_graph_run(graph);
    heap_stop_failing();
    status = status == CW_OK ? cw_data_read(arrays[2], cw_box_all(), found) : status;
    for (size_t i = 0; status == CW_OK && i < ITEMS; i++) {
        assert_float_equal(found[i], (given[i] * 2 + given[i]) * 2, 0);
    }
    assert_true(status == CW_OK || fault_read_tally().faults || heap_has_failed());
    cw_data_release(arrays[2]);
    cw_graph_release(graph);
    return status == CW_OK;
}

static cw_data *borrowed_input(const rig *with, float *values)
{
    for (size_t i = 0; i < ITEMS; i++) {
        values[i] = (float)i / 7;
    }
    return cw_data_create(with->runtime, cw_data_params(.type = CW_F32, .size = cw_size1(ITEMS),
                                                        .host = values, .read_only = true));
}

TEST(any_allocation_of_a_fused_run_may_fail)
{
    static float values[ITEMS];
    size_t blocks = heap_live_blocks();
    rig with =
        open_rig((cw_runtime_params){.devices = "cpu/2", .no_zero_copy = true, .eager_fuse = true});
    cw_data *in = borrowed_input(&with, values);
    assert_true(run_chain(&with, in, values, 0));
    size_t outcomes[2] = {0};
    for (size_t number = 1; number == 1 || heap_has_failed(); number++) {
        outcomes[run_chain(&with, in, values, number)]++;
    }
    assert_true(outcomes[false] > 0 && outcomes[true] > 1);
    cw_runtime_destroy(with.runtime);
    assert_int_equal(heap_live_blocks(), blocks);
}

TEST(a_device_may_be_lost_between_two_members_or_under_a_fused_launch)
{
    static float values[ITEMS];
    for (size_t trial = 0; trial < 6; trial++) {
        bool is_built = trial >= 4;
        rig with = open_rig(
            (cw_runtime_params){.devices = "cpu/2", .no_zero_copy = true, .eager_fuse = is_built});
        cw_data *in = borrowed_input(&with, values);
        assert_true(run_chain(&with, in, values, 0));
        make_builds_free(&with);
        fault_hold_builds(!is_built);
        fault_set_rules(cwi_phrase_of("lose:clEnqueueNDRangeKernel:%zu", 1 + 2 * (trial % 4)).text);
        assert_false(run_chain(&with, in, values, 0));
        assert_true(run_chain(&with, in, values, 0));
        fault_set_rules("");
        fault_hold_builds(false);
        cw_runtime_destroy(with.runtime);
        assert_int_equal(fault_read_tally().live, 0);
    }
}
