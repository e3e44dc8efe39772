/* Stencils on real devices whose launches are cut together: in staggers, and in bands over runs. */
#include "support/test.h"

enum { SIDE = 1024, ELEMENTS = SIDE * SIDE, BYTES = ELEMENTS * sizeof(uint32_t) };

static const char source[] =
    "kernel void step(global const uint *u, global uint *v) {\n"
    "    int y = get_global_id(1), i = y * 1024 + get_global_id(0);\n"
    "    v[i] = u[i] + (y > 0 ? 3 * u[i - 1024] : 0) + (y < 1023 ? u[i + 1024] >> 1 : 0);\n"
    "}\n"
    "kernel void inject(global uint *u, int at) { u[at] += 12345; }\n";

typedef struct stencil {
    cw_runtime *runtime;
    cw_kernel *step, *inject;
    cw_data *grids[2];
} stencil;

static uint32_t expected[2][ELEMENTS];

static stencil open_stencil(unsigned devices, size_t limit)
{
    stencil s = {.runtime = cw_runtime_create(
                     cw_runtime_params(.devices = equal_test_devices(devices),
                                       .memory_limit = limit, .no_zero_copy = true, .cache = ""))};
    cw_program *program = cw_program_create(s.runtime, cw_program_params(.source = source));
    s.step = cw_kernel_create(s.runtime, cw_kernel_params(.program = program, .name = "step"));
    s.inject = cw_kernel_create(s.runtime, cw_kernel_params(.program = program, .name = "inject"));
    for (uint32_t i = 0; i < ELEMENTS; i++) {
        expected[0][i] = i * 2654435761U;
    }
    for (size_t i = 0; i < 2; i++) {
        s.grids[i] =
            cw_data_create(s.runtime, cw_data_params(.type = CW_U32, .size = cw_size2(SIDE, SIDE)));
    }
    assert_ok(cw_data_write(s.grids[0], cw_box_all(), expected[0]));
    return s;
}

static void add_step(const stencil *s, cw_graph *graph, size_t from)
{
    cw_graph_add_kernel(graph,
                        cw_task_params(.kernel = s->step, .range = cw_size2(SIDE, SIDE),
                                       .local = cw_size2(256, 1),
                                       .args = CW_ARGS(cw_read(s->grids[from], cw_halo(1)),
                                                       cw_write(s->grids[1 - from], cw_same()))));
}

static void expect_step(size_t from)
{
    const uint32_t *u = expected[from];
    for (size_t i = 0; i < ELEMENTS; i++) {
        expected[1 - from][i] =
            u[i] + (i >= SIDE ? 3 * u[i - SIDE] : 0) + (i + SIDE < ELEMENTS ? u[i + SIDE] >> 1 : 0);
    }
}

static void assert_result(const stencil *s)
{
    cw_view view;
    assert_outcome(cw_data_map(s->grids[0], cw_box_all(), CW_READ, &view), CW_OK,
                   cw_data_error(s->grids[0]), "");
    assert_true(memcmp(view.pointer, expected[0], BYTES) == 0);
    cw_data_unmap(&view);
}

/* Whether it is split, and then staggered, depends on timings. So it goes on until it has been. */
static void run_until_staggered(unsigned devices)
{
    enum { STEPS = 64, MOST_RUNS = 12 };
    stencil s = open_stencil(devices, 0);
    cw_graph *graph = cw_graph_create(s.runtime);
    for (size_t step = 0; step < STEPS; step++) {
        add_step(&s, graph, step % 2);
    }
    bool was_staggered = false;
    for (size_t run = 0; run < MOST_RUNS && !was_staggered; run++) {
        uint64_t before = totals_of(s.runtime).launches;
        assert_runs(graph);
        was_staggered =
            totals_of(s.runtime).launches - before > STEPS * cw_runtime_device_count(s.runtime);
        for (size_t step = 0; step < STEPS; step++) {
            expect_step(step % 2);
        }
        assert_result(&s);
    }
    assert_ok(cw_runtime_destroy(s.runtime));
    if (!was_staggered) {
        skip();
    }
}

TEST(a_staggered_stencil_on_two_devices_is_exact)
{
    run_until_staggered(2);
}

TEST(a_staggered_stencil_on_four_devices_is_exact)
{
    run_until_staggered(4);
}

TEST(queued_runs_of_two_steps_and_a_source_take_the_grid_through_the_device_once)
{
    enum { RUNS = 16, X = 100, Y = 700, AT = Y * SIDE + X };
    stencil s = open_stencil(1, BYTES / 2);
    cw_graph *graph = cw_graph_create(s.runtime);
    add_step(&s, graph, 0);
    add_step(&s, graph, 1);
    cw_box point = {.rank = 2, .origin = {X, Y}, .extent = {1, 1, 1}};
    cw_graph_add_kernel(
        graph, cw_task_params(.kernel = s.inject, .range = cw_size1(1),
                              .args = CW_ARGS(cw_update(s.grids[0], cw_in(point)), cw_i32(AT))));
    assert_ok(cw_graph_set_scratch(graph, s.grids[1]));

    /* The map holds the runs back, so that the bytes do not depend on how soon they come. */
    cw_view view;
    assert_ok(cw_data_map(s.grids[0], cw_box_all(), CW_UPDATE, &view));
    cw_run *runs[RUNS];
    for (size_t run = 0; run < RUNS; run++) {
        assert_ok(cw_graph_submit(graph, NULL, &runs[run]));
    }
    cw_data_unmap(&view);
    for (size_t run = 0; run < RUNS; run++) {
        assert_outcome(cw_run_wait(runs[run]), CW_OK, cw_run_error(runs[run]), "");
        expect_step(0);
        expect_step(1);
        expected[0][AT] += 12345;
    }
    assert_result(&s);
    assert_int_equal(totals_of(s.runtime).bytes_in, BYTES);
    assert_int_equal(totals_of(s.runtime).bytes_out, BYTES);
    assert_ok(cw_runtime_destroy(s.runtime));
}
