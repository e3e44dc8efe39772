/* The edges, copies and bytes that a program costs. */
#include "graph/draft.h"
#include "sim/rig.h"

#include <stdlib.h>

static cw_task add_count(const rig *r, cw_graph *graph, cw_arg out, size_t items, uint32_t value)
{
    return cw_graph_add_kernel(
        graph, cw_task_params(.kernel = r->kernels[RIG_COUNT], .range = cw_size1(items),
                              .split = CW_SPLIT_OFF, .args = CW_ARGS(out, cw_u32(value))));
}

enum { TILE = 4 };

/* Each tile of `to` is made from the same tile of `from`, but declares that it reads all of it. */
static cw_task add_sweep(const rig *r, cw_graph *graph, cw_data *from, cw_data *to)
{
    cw_task last = 0;
    for (size_t at = 0; at < cw_data_size(to).x; at += TILE) {
        last = cw_graph_add_kernel(
            graph, cw_task_params(.kernel = r->kernels[RIG_STEP], .range = cw_size1(TILE),
                                  .offset = cw_size1(at),
                                  .args = CW_ARGS(cw_read(from, cw_whole()),
                                                  cw_write(to, cw_in(cw_box1(at, TILE))))));
    }
    return last;
}

TEST(tiles_that_each_read_a_whole_array_need_few_edges_each)
{
    enum { TILES = 200, SWEEPS = 4 };
    rig r = {.device_count = 2, .seconds_per_item = 1e-6};
    rig_open(&r);
    cw_size size = cw_size1((size_t)TILES * TILE);
    cw_data *arrays[] = {rig_ramp(&r, "a", size), rig_data(&r, "b", size)};
    cw_graph *graph = cw_graph_create(r.runtime);
    for (size_t sweep = 0; sweep < SWEEPS; sweep++) {
        add_sweep(&r, graph, arrays[sweep % 2], arrays[(sweep + 1) % 2]);
    }
    assert_runs(graph);
    assert_line(arrays[0], 81, 40);
    assert_in_range(graph->body->edges.count, TILES, (size_t)6 * TILES * SWEEPS);
    rig_close(&r);
}

TEST(a_cycle_through_many_readers_names_two_tasks)
{
    enum { TILES = 40 };
    rig r = {.device_count = 1};
    rig_open(&r);
    cw_size size = cw_size1((size_t)TILES * TILE);
    cw_data *arrays[] = {rig_ramp(&r, "a", size), rig_data(&r, "b", size)};
    cw_graph *graph = cw_graph_create(r.runtime);
    add_sweep(&r, graph, arrays[0], arrays[1]);
    cw_task last = add_sweep(&r, graph, arrays[1], arrays[0]);
    assert_true(graph->body->joins.count > 0);
    assert_ok(cw_graph_add_edge(graph, last, 1));
    assert_outcome(cw_graph_run(graph), CW_ERROR_INVALID, cw_graph_error(graph), "cycle", "task 1 ",
                   "task 80 ");
    rig_close(&r);
}

TEST(exact_regions_do_not_cost_a_copy_each)
{
    enum { SIDE = 256 };
    rig r = {.device_count = 1, .only_times = true};
    rig_open(&r);
    cw_data *matrix = rig_ramp(&r, "matrix", cw_size2(SIDE, SIDE));
    cw_graph *graph = cw_graph_create(r.runtime);
    for (size_t k = 0; k < SIDE; k++) {
        add_count(&r, graph, cw_update(matrix, cw_in(cw_box2(k, k, SIDE - k, 1))), SIDE - k, 0);
    }
    assert_runs(graph);
    assert_in_range(r.copies, 1, 24);
    r.copies = 0;
    cw_view view;
    assert_ok(cw_data_map(matrix, cw_box_all(), CW_READ, &view));
    cw_data_unmap(&view);
    assert_in_range(r.copies, 1, 24);
    rig_close(&r);
}

static int clear(cw_call *call, void *user)
{
    (void)user;
    cw_view view = cw_call_view(call, 0);
    memset(view.pointer, 0, view.box.extent[0] * sizeof(uint32_t));
    return 0;
}

TEST(released_temporaries_give_up_their_host_copies_during_the_run)
{
    enum { TEMPORARIES = 150, ITEMS = 1 << 14 };
    rig r = {.device_count = 1, .seconds_per_item = 1e-7};
    rig_open(&r);
    cw_data *sum = rig_ramp(&r, "sum", cw_size1(ITEMS));
    cw_graph *graph = cw_graph_create(r.runtime);
    cw_task before = 0;
    for (size_t i = 0; i < TEMPORARIES; i++) {
        cw_data *zeros = rig_data(&r, "zeros", cw_size1(ITEMS));
        cw_task cleared = cw_graph_add_host(
            graph, cw_task_params(.function = clear, .args = CW_ARGS(cw_write(zeros, cw_whole()))));
        assert_true(!before || cw_graph_add_edge(graph, before, cleared) == CW_OK);
        before = cw_graph_add_kernel(
            graph,
            cw_task_params(.kernel = r.kernels[RIG_STEP], .range = cw_size1(ITEMS),
                           .args = CW_ARGS(cw_read(zeros, cw_same()), cw_write(sum, cw_same()))));
        cw_data_release(zeros);
    }
    cw_run *run = NULL;
    assert_ok(cw_graph_submit(graph, NULL, &run));
    cw_graph_release(graph);
    assert_ok(cw_run_wait(run));
    assert_line(sum, 0, 1);
    assert_in_range(r.peak_host_bytes, 1, sizeof(uint32_t) * ITEMS * 6);
    rig_close(&r);
}

TEST(large_writes_and_reads_go_past_the_host_copy)
{
    enum { ITEMS = 1 << 20 };
    rig r = {.devices = {{.stages = true}}, .device_count = 1};
    rig_open(&r);
    uint32_t *values = calloc(ITEMS, sizeof *values);
    for (uint32_t i = 0; i < ITEMS; i++) {
        values[i] = i;
    }
    cw_data *in = rig_data(&r, "in", cw_size1(ITEMS));
    cw_data *out = rig_data(&r, "out", cw_size1(ITEMS));
    assert_ok(cw_data_write(in, cw_box_all(), values));
    cw_graph *graph = cw_graph_create(r.runtime);
    rig_add_step(&r, graph, in, out, RIG_ANYWHERE);
    assert_runs(graph);
    assert_ok(cw_data_read(out, cw_box_all(), values));
    for (uint32_t i = 0; i < ITEMS; i++) {
        assert_int_equal(values[i], rig_step(i));
    }
    assert_int_equal(r.peak_host_bytes, 0);
    assert_int_equal(totals_of(r.runtime).bytes_in, ITEMS * sizeof *values);
    assert_int_equal(totals_of(r.runtime).bytes_out, ITEMS * sizeof *values);
    free(values);
    rig_close(&r);
}

TEST(a_large_read_of_unwritten_elements_fails_in_the_words_of_a_map)
{
    enum { ITEMS = 1 << 16 };
    static uint32_t values[ITEMS];
    rig r = {.devices = {{.stages = true}}, .device_count = 1};
    rig_open(&r);
    cw_data *half = rig_data(&r, "half", cw_size1(ITEMS));
    assert_ok(cw_data_write(half, cw_box1(0, ITEMS / 2), values));
    assert_int_equal(cw_data_read(half, cw_box_all(), values), CW_ERROR_UNDEFINED);
    char *message = strdup(cw_data_error(half));
    cw_view view;
    assert_int_equal(cw_data_map(half, cw_box_all(), CW_READ, &view), CW_ERROR_UNDEFINED);
    assert_string_equal(message, cw_data_error(half));
    free(message);
    rig_close(&r);
}

TEST(read_only_data_refuses_writes_of_every_size)
{
    enum { ITEMS = 1 << 16 };
    static uint32_t values[ITEMS] = {7};
    rig r = {.devices = {{.stages = true}}, .device_count = 1};
    rig_open(&r);
    cw_data *table =
        cw_data_create(r.runtime, cw_data_params(.type = CW_U32, .size = cw_size1(ITEMS),
                                                 .initial = values, .read_only = true));
    values[0] = 8;
    for (size_t count = 1; count <= ITEMS; count *= 16) {
        assert_outcome(cw_data_write(table, cw_box1(0, count), values), CW_ERROR_INVALID,
                       cw_data_error(table), "read-only");
    }
    assert_ok(cw_data_read(table, cw_box1(0, 1), values));
    assert_int_equal(values[0], 7);
    rig_close(&r);
}

TEST(a_scalar_that_is_read_after_each_run_comes_down_with_the_run_until_it_is_not)
{
    rig r = {.devices = {{.stages = true}}, .device_count = 1};
    rig_open(&r);
    cw_data *scalar = rig_data(&r, "scalar", cw_size1(1));
    cw_graph *graph = cw_graph_create(r.runtime);
    cw_task task = add_count(&r, graph, cw_write(scalar, cw_same()), 1, 0);
    for (uint32_t pass = 0; pass < 10; pass++) {
        assert_ok(cw_graph_set_values(graph, task, 1, CW_ARGS(cw_u32(pass))));
        assert_runs(graph);
        assert_int_equal(r.copies, pass ? pass + 1 : 0);
        uint32_t value = UINT32_MAX;
        assert_ok(cw_data_read(scalar, cw_box_all(), &value));
        assert_int_equal(value, pass);
        assert_int_equal(r.copies, pass + 1);
    }
    for (int pass = 0; pass < 10; pass++) {
        assert_runs(graph);
    }
    assert_int_equal(r.copies, 12);
    rig_close(&r);
}
