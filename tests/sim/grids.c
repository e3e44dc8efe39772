/* Two grids on a rig, launches over them, and what running those one at a time gives. */
#include "sim/grids.h"

grids grids_open(rig *r)
{
    static uint32_t expected[2][GRID_ELEMENTS];
    for (uint32_t i = 0; i < GRID_ELEMENTS; i++) {
        expected[0][i] = i;
    }
    rig_open(r);
    cw_size size = cw_size2(GRID_WIDTH, GRID_HEIGHT);
    return (grids){r, {rig_ramp(r, "u", size), rig_data(r, "v", size)}, expected};
}

void grids_add_step(const grids *g, cw_graph *graph, size_t from)
{
    cw_graph_add_kernel(graph,
                        cw_task_params(.kernel = g->rig->kernels[RIG_BLUR],
                                       .range = cw_size2(GRID_WIDTH, GRID_HEIGHT),
                                       .local = cw_size2(GRID_WIDTH, 1),
                                       .args = CW_ARGS(cw_read(g->data[from], cw_halo(1)),
                                                       cw_write(g->data[1 - from], cw_same()))));
}

void grids_expect_step(const grids *g, size_t from)
{
    const uint32_t *in = g->expected[from];
    for (size_t at = 0; at < GRID_ELEMENTS; at++) {
        g->expected[1 - from][at] = in[at] + (at >= GRID_WIDTH ? in[at - GRID_WIDTH] : 0) +
                                    (at + GRID_WIDTH < GRID_ELEMENTS ? in[at + GRID_WIDTH] : 0);
    }
}

void grids_add_steps(const grids *g, cw_graph *graph, size_t steps)
{
    for (size_t step = 0; step < steps; step++) {
        grids_add_step(g, graph, step % 2);
    }
}

void grids_expect_steps(const grids *g, size_t steps)
{
    for (size_t step = 0; step < steps; step++) {
        grids_expect_step(g, step % 2);
    }
}

void assert_grid(const grids *g, size_t which)
{
    static uint32_t found[GRID_ELEMENTS];
    cw_data *data = g->data[which];
    assert_outcome(cw_data_read(data, cw_box_all(), found), CW_OK, cw_data_error(data), "");
    assert_memory_equal(found, g->expected[which], GRID_BYTES);
}
