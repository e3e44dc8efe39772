/* What packed parts move and hold, on simulated devices. */
#include "sim/rig.h"

#define SIDE ((size_t)256)
#define BYTES (SIDE * SIDE * sizeof(uint32_t))

enum { STEPS = 20 };

/* Each work-item of the blur has a column, as far as the scheduler knows. */
static cw_graph *blur_columns(const rig *r, cw_data *const grids[2])
{
    const cw_region column = cw_at2(cw_item(CW_X), cw_all());
    cw_graph *graph = cw_graph_create(r->runtime);
    for (size_t step = 0; step < STEPS; step++) {
        cw_graph_add_kernel(
            graph, cw_task_params(.kernel = r->kernels[RIG_BLUR], .range = cw_size2(SIDE, SIDE),
                                  .local = cw_size2(1, SIDE),
                                  .args = CW_ARGS(cw_read(grids[step % 2], column),
                                                  cw_write(grids[1 - step % 2], column))));
    }
    return graph;
}

static void assert_blurred(cw_data *data)
{
    static uint32_t grids[3][SIDE * SIDE];
    for (size_t i = 0; i < SIDE * SIDE; i++) {
        grids[0][i] = (uint32_t)i;
    }
    for (size_t step = 0; step < STEPS; step++) {
        const uint32_t *in = grids[step % 2];
        for (size_t i = 0; i < SIDE * SIDE; i++) {
            grids[1 - step % 2][i] = in[i] + (i >= SIDE ? in[i - SIDE] : 0) +
                                     (i + SIDE < SIDE * SIDE ? in[i + SIDE] : 0);
        }
    }
    assert_ok(cw_data_read(data, cw_box_all(), grids[2]));
    assert_memory_equal(grids[2], grids[STEPS % 2], BYTES);
}

static void open_small_devices(rig *r, unsigned count, size_t budget)
{
    r->device_count = count;
    r->seconds_per_item = 1e-7;
    for (unsigned device = 0; device < count; device++) {
        r->devices[device].budget_bytes = budget;
    }
    rig_open(r);
}

TEST(four_devices_hold_the_columns_that_none_can_alone)
{
    rig r = {.packable = UINT64_MAX};
    open_small_devices(&r, 4, BYTES * 3 / 4);
    cw_data *grids[2] = {rig_ramp(&r, "even", cw_size2(SIDE, SIDE)),
                         rig_data(&r, "odd", cw_size2(SIDE, SIDE))};
    assert_runs(blur_columns(&r, grids));
    assert_int_equal(totals_of(r.runtime).bytes_in, BYTES);
    assert_int_equal(totals_of(r.runtime).bytes_out, 0);
    assert_blurred(grids[0]);
    rig_close(&r);
}

TEST(packed_pieces_get_past_a_refused_allocation)
{
    rig r = {.packable = UINT64_MAX, .refusal_in = 3};
    open_small_devices(&r, 1, BYTES / 4);
    cw_data *grids[2] = {rig_ramp(&r, "even", cw_size2(SIDE, SIDE)),
                         rig_data(&r, "odd", cw_size2(SIDE, SIDE))};
    assert_runs(blur_columns(&r, grids));
    assert_int_equal(r.refusals, 1);
    assert_in_range(totals_of(r.runtime).bytes_in, STEPS * BYTES * 3 / 4, STEPS * BYTES);
    assert_in_range(r.peak_bytes[0], 1, BYTES / 4);
    assert_blurred(grids[0]);
    rig_close(&r);
}
