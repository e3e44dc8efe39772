/* Returns from main with its runtime open, while a fused kernel is being built. */
#include "fuse/rig.h"

#include "base/background.h"

#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

/* Like the handlers of a compiler that the build has only now loaded. */
static void tear_down(void)
{
    if (cwi_background_begin()) {
        _exit(EXIT_FAILURE);
    }
    cwi_background_end();
}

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
    assert_int_equal(atexit(tear_down), 0);
}
