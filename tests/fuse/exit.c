/* Returns from main with its runtime open, while a fused kernel is being built. */
#include "fuse/rig.h"

#include <uv.h>

TEST(a_program_may_end_during_a_build)
{
    static rig with;
    with = open_rig((cw_runtime_params){0});
    cw_data *data = new_array(&with, CW_F32, cw_size1(ITEMS), 1);
    cw_graph *graph = cw_graph_create(with.runtime);
    launch(&with, graph, "wave", CW_ARGS(cw_use(data), cw_use(data)));
    launch(&with, graph, "scale", CW_ARGS(cw_use(data), cw_use(data), cw_f32(2)));
    assert_runs(graph);
    make_builds_free(&with);
    assert_runs(graph);
    assert_int_equal(totals_of(with.runtime).launches, 4);
    uv_sleep(70);
}
