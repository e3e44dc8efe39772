/* Work that does not fit in a device's memory, and the bytes that it moves. */
#include "base/alloc.h"
#include "sim/rig.h"
#include "support/dice.h"

enum { ITEMS = 4096, ARRAY_BYTES = ITEMS * sizeof(uint32_t) };

static rig with_budget(unsigned devices, size_t bytes)
{
    rig r = {.device_count = devices, .seconds_per_item = 1e-7};
    for (unsigned i = 0; i < devices; i++) {
        /* The memory is larger, so that it is not a refusal that keeps the peak down. */
        r.devices[i] = (cwi_sim_device){
            .budget_bytes = bytes, .memory_bytes = 100 * bytes, .compute_queues = 2};
    }
    return r;
}

static void close_within_budget(rig *r)
{
    for (unsigned i = 0; i < r->device_count; i++) {
        assert_in_range(r->peak_bytes[i], 1, r->devices[i].budget_bytes);
        assert_in_range(stats_of(r->runtime, i).peak_bytes, r->peak_bytes[i],
                        r->devices[i].budget_bytes);
    }
    rig_close(r);
}

static void add_sum(const rig *r, cw_graph *graph, cw_arg a, cw_arg b, cw_data *out, size_t split)
{
    cw_graph_add_kernel(graph, cw_task_params(.kernel = r->kernels[RIG_ADD], .name = "sum",
                                              .range = cw_data_size(out), .split = split,
                                              .args = CW_ARGS(a, b, cw_write(out, cw_same()))));
}

TEST(many_arrays_of_ten_times_the_budget_finish_inside_it)
{
    enum { ARRAYS = 40 };
    for (unsigned devices = 1; devices <= 2; devices++) {
        rig r = with_budget(devices, ARRAYS / 10 * (size_t)ARRAY_BYTES);
        rig_open(&r);
        cw_data *arrays[ARRAYS];
        cw_graph *graph = cw_graph_create(r.runtime);
        for (size_t i = 0; i < ARRAYS; i += 2) {
            arrays[i] = rig_ramp(&r, "even", cw_size1(ITEMS));
            arrays[i + 1] = rig_data(&r, "odd", cw_size1(ITEMS));
        }
        for (size_t pass = 0; pass < 2; pass++) {
            for (size_t i = 0; i < ARRAYS; i += 2) {
                rig_add_step(&r, graph, arrays[i + pass], arrays[i + 1 - pass], RIG_ANYWHERE);
            }
        }
        assert_runs(graph);
        assert_runs(graph);
        for (size_t i = 0; i < ARRAYS; i += 2) {
            assert_line(arrays[i], 81, 40);
        }
        assert_true(totals_of(r.runtime).evicted_bytes > 0);
        close_within_budget(&r);
    }
}

/* One launch over arrays that are many times what `r` can hold. */
static void stream_through(rig r, size_t items)
{
    rig_open(&r);
    cw_data *in = rig_ramp(&r, "in", cw_size1(items));
    cw_data *out = rig_data(&r, "out", cw_size1(items));
    cw_graph *graph = cw_graph_create(r.runtime);
    add_sum(&r, graph, cw_read(in, cw_same()), cw_read(in, cw_same()), out, CW_SPLIT_AUTO);
    assert_runs(graph);
    assert_line(out, 2, 0);
    size_t bytes = items * sizeof(uint32_t);
    assert_in_range(totals_of(r.runtime).bytes_in, bytes, bytes + bytes / 20);
    assert_in_range(totals_of(r.runtime).bytes_out, bytes, bytes + bytes / 20);
    assert_int_equal(r.refusals, 0);
    close_within_budget(&r);
}

TEST(one_array_of_ten_times_the_budget_streams_through)
{
    stream_through(with_budget(1, 4 * (size_t)ARRAY_BYTES), 40 * (size_t)ITEMS + 7);
    stream_through(with_budget(3, 4 * (size_t)ARRAY_BYTES), 40 * (size_t)ITEMS + 7);
}

TEST(an_array_larger_than_the_largest_allocation_streams_through)
{
    rig r = with_budget(1, (size_t)1 << 24);
    r.devices[0].max_allocation_bytes = ARRAY_BYTES;
    stream_through(r, 10 * (size_t)ITEMS + 1);
}

/* Each task reads two arrays and writes a short result, so 2.5 arrays hold just one task. */
TEST(tasks_with_two_inputs_finish_with_room_for_two_and_a_half_arrays)
{
    enum { ARRAYS = 6, SHORT = ITEMS / 4 };
    for (unsigned devices = 1; devices <= 2; devices++) {
        rig r = with_budget(devices, 5 * ARRAY_BYTES / 2);
        rig_open(&r);
        cw_data *inputs[ARRAYS];
        cw_data *sums[ARRAYS][ARRAYS];
        cw_graph *graph = cw_graph_create(r.runtime);
        for (size_t i = 0; i < ARRAYS; i++) {
            inputs[i] = rig_ramp(&r, "input", cw_size1(ITEMS));
            for (size_t j = 0; j < i; j++) {
                sums[i][j] = rig_data(&r, "sum", cw_size1(SHORT));
                add_sum(&r, graph, cw_use(inputs[i]), cw_use(inputs[j]), sums[i][j], CW_SPLIT_OFF);
            }
        }
        assert_runs(graph);
        for (size_t i = 0; i < ARRAYS; i++) {
            for (size_t j = 0; j < i; j++) {
                assert_line(sums[i][j], 2, 0);
            }
        }
        close_within_budget(&r);
    }
}

TEST(a_sum_of_two_arrays_into_a_third_finishes_with_room_for_two_and_a_half)
{
    rig r = with_budget(1, 5 * ARRAY_BYTES / 2);
    rig_open(&r);
    cw_data *arrays[8] = {rig_ramp(&r, "a", cw_size1(ITEMS)), rig_ramp(&r, "b", cw_size1(ITEMS))};
    cw_graph *graph = cw_graph_create(r.runtime);
    for (size_t i = 2; i < 8; i++) {
        arrays[i] = rig_data(&r, "next", cw_size1(ITEMS));
        add_sum(&r, graph, cw_read(arrays[i - 2], cw_same()), cw_read(arrays[i - 1], cw_same()),
                arrays[i], CW_SPLIT_AUTO);
    }
    assert_runs(graph);
    assert_line(arrays[7], 21, 0);
    close_within_budget(&r);
}

TEST(temporaries_of_four_times_the_budget_survive_until_they_are_read)
{
    enum { TEMPORARIES = 16 };
    rig r = with_budget(1, TEMPORARIES / 4 * (size_t)ARRAY_BYTES);
    rig_open(&r);
    cw_data *temporaries[TEMPORARIES];
    cw_graph *graph = cw_graph_create(r.runtime);
    cw_task last = 0;
    for (uint32_t i = 0; i < TEMPORARIES; i++) {
        temporaries[i] = rig_data(&r, "temporary", cw_size1(ITEMS));
        last = cw_graph_add_kernel(
            graph, cw_task_params(.kernel = r.kernels[RIG_COUNT], .range = cw_size1(ITEMS),
                                  .after = {&last, last != 0},
                                  .args = CW_ARGS(cw_write(temporaries[i], cw_same()), cw_u32(i))));
    }
    cw_data *total = temporaries[TEMPORARIES - 1];
    for (size_t i = 0; i + 1 < TEMPORARIES; i++) {
        add_sum(&r, graph, cw_use(temporaries[i]), cw_use(total), total, CW_SPLIT_OFF);
        cw_data_release(temporaries[i]);
    }
    assert_runs(graph);
    assert_line(total, TEMPORARIES, TEMPORARIES * (TEMPORARIES - 1) / 2);
    close_within_budget(&r);
}

TEST(a_task_that_fits_nowhere_fails_at_once_with_the_sizes)
{
    rig r = with_budget(2, 10000);
    rig_open(&r);
    cw_data *in = rig_ramp(&r, "in", cw_size1(ITEMS));
    cw_data *out = rig_data(&r, "out", cw_size1(64));
    cw_graph *graph = cw_graph_create(r.runtime);
    rig_add_step(&r, graph, in, out, RIG_ANYWHERE);
    add_sum(&r, graph, cw_use(in), cw_use(in), out, CW_SPLIT_AUTO);
    assert_outcome(cw_graph_validate(graph), CW_ERROR_TOO_LARGE, cw_graph_error(graph), "\"sum\"",
                   "10000");
    assert_outcome(cw_graph_run(graph), CW_ERROR_TOO_LARGE, cw_graph_error(graph), "\"sum\"",
                   "KiB");
    assert_int_equal(cw_graph_error_task(graph), 2);
    assert_int_equal(totals_of(r.runtime).launches, 0);
    rig_close(&r);
}

TEST(a_task_goes_to_the_one_device_that_it_fits)
{
    rig r = with_budget(3, 10000);
    r.devices[1].budget_bytes = 2 * (size_t)ARRAY_BYTES;
    r.devices[1].speed = 0.01;
    rig_open(&r);
    cw_data *out = rig_data(&r, "out", cw_size1(ITEMS));
    cw_graph *graph = cw_graph_create(r.runtime);
    rig_add_step(&r, graph, rig_ramp(&r, "in", cw_size1(ITEMS)), out, RIG_ANYWHERE);
    assert_runs(graph);
    assert_line(out, 3, 1);
    assert_int_equal(r.items[1], ITEMS);
    rig_close(&r);
}

/* A cycle over one array more than fit: the least recently used would be the worst to evict. */
TEST(what_is_needed_latest_is_evicted_and_what_is_clean_is_not_written_back)
{
    enum { ARRAYS = 9, PASSES = 10, SHORT = 32 };
    rig r = with_budget(1, (ARRAYS - 1) * (size_t)ARRAY_BYTES + ARRAY_BYTES / 2);
    rig_open(&r);
    cw_data *inputs[ARRAYS];
    for (size_t i = 0; i < ARRAYS; i++) {
        inputs[i] = rig_ramp(&r, "input", cw_size1(ITEMS));
    }
    cw_data *total = rig_ramp(&r, "total", cw_size1(SHORT));
    cw_graph *graph = cw_graph_create(r.runtime);
    for (size_t i = 0; i < (size_t)PASSES * ARRAYS; i++) {
        add_sum(&r, graph, cw_use(inputs[i % ARRAYS]), cw_use(total), total, CW_SPLIT_OFF);
    }
    assert_runs(graph);
    assert_in_range(totals_of(r.runtime).bytes_in / ARRAY_BYTES, ARRAYS, ARRAYS + 2 * PASSES);
    assert_true(totals_of(r.runtime).bytes_out < ARRAY_BYTES);
    assert_line(total, PASSES * ARRAYS + 1, 0);
    close_within_budget(&r);
}

/* The seeds' arrays are too small to be staged, or to be given a pooled block that is too large. */
static void shuffle_large_arrays(dice *source)
{
    enum { ARRAYS = 8, TASKS = 40, SHORTEST = 70000, LONGEST = 2 * SHORTEST };
    rig r = with_budget(2, roll_between(source, 2, 10) * SHORTEST * sizeof(uint32_t));
    r.devices[0].stages = true;
    rig_open(&r);
    static uint32_t borrowed[ARRAYS][LONGEST];
    static uint32_t expected[ARRAYS][LONGEST];
    cw_data *arrays[ARRAYS];
    size_t sizes[ARRAYS];
    for (size_t i = 0; i < ARRAYS; i++) {
        sizes[i] = roll_between(source, SHORTEST, LONGEST);
        for (size_t at = 0; at < sizes[i]; at++) {
            borrowed[i][at] = expected[i][at] = (uint32_t)(at * ARRAYS + i);
        }
        arrays[i] =
            cw_data_create(r.runtime, cw_data_params(.type = CW_U32, .size = cw_size1(sizes[i]),
                                                     .host = i % 2 ? borrowed[i] : NULL,
                                                     .initial = i % 2 ? NULL : expected[i]));
    }
    for (size_t task = 0; task < TASKS; task++) {
        size_t from = roll_below(source, ARRAYS);
        size_t to = roll_below(source, ARRAYS);
        size_t items = CWI_MIN(sizes[from], sizes[to]);
        cw_graph *graph = cw_graph_create(r.runtime);
        cw_graph_add_kernel(graph,
                            cw_task_params(.kernel = r.kernels[RIG_STEP], .range = cw_size1(items),
                                           .args = CW_ARGS(cw_read(arrays[from], cw_same()),
                                                           cw_write(arrays[to], cw_same()))));
        assert_ok(cw_graph_submit(graph, NULL, NULL));
        for (size_t at = 0; at < items; at++) {
            expected[to][at] = rig_step(expected[from][at]);
        }
    }
    for (size_t i = 0; i < ARRAYS; i++) {
        cw_view view;
        assert_ok(cw_data_map(arrays[i], cw_box_all(), CW_UPDATE, &view));
        assert_int_equal(memcmp(view.pointer, expected[i], sizes[i] * sizeof(uint32_t)), 0);
        cw_data_unmap(&view);
    }
    close_within_budget(&r);
}

TEST(large_arrays_of_unequal_sizes_take_turns_in_the_pool)
{
    dice source = {1};
    for (size_t round = 0; round < 12; round++) {
        shuffle_large_arrays(&source);
    }
}

enum { WIDTH = 1024, HEIGHT = 2048, STEPS = 100 };

static cw_graph *stencil(const rig *r, size_t split)
{
    cw_data *grids[2] = {rig_ramp(r, "u", cw_size2(WIDTH, HEIGHT)),
                         rig_data(r, "v", cw_size2(WIDTH, HEIGHT))};
    cw_graph *graph = cw_graph_create(r->runtime);
    for (size_t step = 0; step < STEPS; step++) {
        cw_graph_add_kernel(
            graph, cw_task_params(.kernel = r->kernels[RIG_BLUR], .split = split,
                                  .range = cw_size2(WIDTH, HEIGHT),
                                  .args = CW_ARGS(cw_read(grids[step % 2], cw_halo(1)),
                                                  cw_write(grids[1 - step % 2], cw_same()))));
    }
    return graph;
}

/* The input goes in once, with one row twice; each later step takes a row out of each device and
 * into the other. */
static void assert_stencil_moves_little(rig *r, size_t split)
{
    cw_device_stats before = totals_of(r->runtime);
    r->items[0] = r->items[1] = 0;
    cw_graph *graph = stencil(r, split);
    assert_runs(graph);
    cw_device_stats after = totals_of(r->runtime);
    size_t moved = after.bytes_in + after.bytes_out - before.bytes_in - before.bytes_out;
    size_t least = (HEIGHT + 2 + 4 * (STEPS - 1)) * (size_t)WIDTH * sizeof(uint32_t);
    print_message("%.3f times the least bytes\n", (double)moved / (double)least);
    assert_true(r->items[0] > r->items[1] / 8 && r->items[1] > r->items[0] / 8);
    assert_in_range(moved, least - least / 100, least + least / 20);
}

TEST(a_stencil_on_two_devices_moves_its_input_once_and_then_halo_rows)
{
    for (size_t split = CW_SPLIT_AUTO; split <= 2; split += 2) {
        rig r = {.device_count = 2, .seconds_per_item = 1e-8, .only_times = true};
        rig_open(&r);
        assert_stencil_moves_little(&r, split);
        assert_stencil_moves_little(&r, split);
        rig_close(&r);
    }
}

TEST(so_does_a_stencil_on_unequal_devices_once_they_are_measured)
{
    rig r = {.devices = {{.speed = 3, .claimed_speed = 1}},
             .device_count = 2,
             .seconds_per_item = 1e-8,
             .only_times = true};
    rig_open(&r);
    cw_graph *graph = stencil(&r, CW_SPLIT_AUTO);
    assert_runs(graph);
    assert_stencil_moves_little(&r, CW_SPLIT_AUTO);
    assert_in_range(100 * r.items[0] / ((size_t)WIDTH * HEIGHT * STEPS), 71, 79);
    rig_close(&r);
}

TEST(a_launch_over_an_empty_range_overwrites_nothing_so_its_output_is_saved)
{
    rig r = with_budget(1, 2 * (size_t)ARRAY_BYTES);
    rig_open(&r);
    cw_data *kept = rig_ramp(&r, "kept", cw_size1(ITEMS));
    cw_graph *graph = cw_graph_create(r.runtime);
    rig_add_step(&r, graph, kept, kept, RIG_ANYWHERE);
    rig_add_step(&r, graph, rig_ramp(&r, "in", cw_size1(ITEMS)),
                 rig_data(&r, "out", cw_size1(ITEMS)), RIG_ANYWHERE);
    cw_graph_add_kernel(graph,
                        cw_task_params(.kernel = r.kernels[RIG_COUNT], .range = cw_size1(0),
                                       .after = CW_TASKS(2),
                                       .args = CW_ARGS(cw_write(kept, cw_whole()), cw_u32(0))));
    assert_runs(graph);
    assert_line(kept, 3, 1);
    close_within_budget(&r);
}
