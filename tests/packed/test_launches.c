/* Launches that fit only in packed parts, on real devices: their values and the bytes they move. */
#include "support/scratch.h"
#include "support/test.h"

#include <string.h>

#define N ((size_t)512)
#define WORDS (N * N)
#define BYTES (WORDS * sizeof(uint32_t))
#define ROW_BYTES (N * sizeof(uint32_t))

typedef struct bench {
    cw_runtime *runtime;
    cw_program *program;
    size_t budget;
} bench;

static uint32_t arrays[3][WORDS];
static uint32_t expected[3][WORDS];

static bench open_bench(unsigned devices, bool in_place, size_t budget)
{
    bench made = {.budget = budget};
    made.runtime =
        cw_runtime_create(cw_runtime_params(.devices = equal_test_devices(devices),
                                            .no_zero_copy = !in_place, .memory_limit = budget));
    made.program =
        cw_program_create(made.runtime, cw_program_params(.file = "tests/packed/kernels.cl"));
    assert_outcome(cw_program_status(made.program), CW_OK, cw_program_error(made.program), "");
    for (size_t i = 0; i < 3 * WORDS; i++) {
        arrays[i / WORDS][i % WORDS] = expected[i / WORDS][i % WORDS] = (uint32_t)i * 2654435761U;
    }
    return made;
}

static cw_data *borrow(const bench *on, size_t array, cw_size size)
{
    return cw_data_create(on->runtime, cw_data_params(.name = "m", .type = CW_U32, .size = size,
                                                      .host = arrays[array]));
}

static cw_graph *add(const bench *on, cw_graph *graph, const char *name, cw_size range,
                     cw_size local, cw_args args)
{
    cw_kernel *kernel =
        cw_kernel_create(on->runtime, cw_kernel_params(.program = on->program, .name = name));
    graph = graph ? graph : cw_graph_create(on->runtime);
    cw_graph_add_kernel(
        graph, cw_task_params(.kernel = kernel, .range = range, .local = local, .args = args));
    return graph;
}

/* Checks all arrays, and returns what was moved. */
static cw_device_stats finish(const bench *on, cw_graph *graph)
{
    assert_runs(graph);
    assert_memory_equal(arrays, expected, sizeof arrays);
    for (size_t i = 0; i < cw_runtime_device_count(on->runtime); i++) {
        assert_in_range(stats_of(on->runtime, i).peak_bytes, 0, on->budget);
    }
    cw_device_stats total = totals_of(on->runtime);
    assert_ok(cw_runtime_destroy(on->runtime));
    return total;
}

TEST(a_pivot_row_stays_beside_each_piece)
{
    for (int is_bare = 0; is_bare <= 1; is_bare++) {
        bench on = open_bench(1, false, BYTES / 2);
        cw_data *m = borrow(&on, 0, is_bare ? cw_size1(WORDS) : cw_size2(N, N));
        const cw_region pivot = cw_at2(cw_item(CW_X), cw_fixed(0, 1));
        cw_arg declared =
            cw_also_reads(cw_update(m, cw_at2(cw_item(CW_X), cw_items(CW_Y, 1, 1))), &pivot, 1);
        for (size_t i = N; i < WORDS; i++) {
            expected[0][i] -= expected[0][i % N];
        }
        cw_device_stats moved =
            finish(&on, add(&on, NULL, "pivot", cw_size2(N, N - 1), cw_size2(64, 1),
                            CW_ARGS(is_bare ? cw_use(m) : declared)));
        assert_int_equal(moved.bytes_in, BYTES);
        assert_int_equal(moved.bytes_out, BYTES - ROW_BYTES);
    }
}

static cw_graph *add_planes(const bench *on, size_t count, cw_arg data)
{
    size_t length = WORDS / count;
    for (size_t i = 0; i < WORDS; i++) {
        expected[0][i] *= (uint32_t)(i / length + 2);
    }
    return add(on, NULL, "planes", cw_size1(length), cw_size1(64),
               CW_ARGS(data, cw_i32((int32_t)count), cw_i32((int32_t)length)));
}

TEST(a_structure_of_arrays_moves_once_with_rows_or_flat)
{
    for (int is_flat = 0; is_flat <= 1; is_flat++) {
        bench on = open_bench(1, false, BYTES / 2);
        cw_data *m = borrow(&on, 0, is_flat ? cw_size1(WORDS) : cw_size2(WORDS / 8, 8));
        cw_arg data = is_flat ? cw_use(m) : cw_update(m, cw_at2(cw_item(CW_X), cw_all()));
        cw_device_stats moved = finish(&on, add_planes(&on, is_flat ? 32 : 8, data));
        assert_int_equal(moved.bytes_in, BYTES);
        assert_int_equal(moved.bytes_out, BYTES);
    }
}

TEST(a_device_that_works_in_place_packs_what_lies_in_a_file)
{
    bench on = open_bench(1, true, BYTES / 2);
    scratch folder = scratch_make();
    scratch file = scratch_in(&folder, "m.raw");
    cw_data *m =
        cw_data_create(on.runtime, cw_data_params(.type = CW_U32, .size = cw_size2(WORDS / 8, 8),
                                                  .file = file.path));
    assert_ok(cw_data_write(m, cw_box_all(), arrays[0]));
    cw_graph *graph = add_planes(&on, 8, cw_use(m));
    assert_runs(graph);
    assert_ok(cw_data_read(m, cw_box_all(), arrays[0]));
    assert_int_equal(finish(&on, cw_graph_create(on.runtime)).bytes_out, BYTES);
    scratch_remove(&folder);
}

TEST(a_column_takes_just_its_elements)
{
    bench on = open_bench(1, false, BYTES / 2);
    cw_arg column = cw_write(borrow(&on, 0, cw_size2(N, N)), cw_at2(cw_fixed(0, 1), cw_item(CW_X)));
    for (size_t y = 0; y < N; y++) {
        expected[0][y * N] = (uint32_t)y;
    }
    on.budget = ROW_BYTES;
    cw_device_stats moved =
        finish(&on, add(&on, NULL, "column", cw_size1(N), cw_size1(N), CW_ARGS(column)));
    assert_int_equal(moved.bytes_in, 0);
    assert_int_equal(moved.bytes_out, ROW_BYTES);
}

TEST(a_transpose_moves_each_array_once)
{
    bench on = open_bench(1, false, 16 * ROW_BYTES);
    cw_data *in = borrow(&on, 0, cw_size2(N, N));
    cw_data *out = borrow(&on, 1, cw_size2(N, N));
    for (size_t i = 0; i < WORDS; i++) {
        expected[1][i] = expected[0][i % N * N + i / N];
    }
    cw_device_stats moved = finish(&on, add(&on, NULL, "transpose", cw_size2(N, N),
                                            cw_size2(16, 16), CW_ARGS(cw_use(in), cw_use(out))));
    assert_int_equal(moved.bytes_in, BYTES);
    assert_int_equal(moved.bytes_out, BYTES);
}

TEST(a_stencil_wraps_round_on_two_devices)
{
    enum { STEPS = 3 };
    bench on = open_bench(2, false, BYTES / 2);
    cw_data *grids[2] = {borrow(&on, 0, cw_size2(N, N)), borrow(&on, 1, cw_size2(N, N))};
    cw_kernel *kernel =
        cw_kernel_create(on.runtime, cw_kernel_params(.program = on.program, .name = "torus"));
    cw_graph *graph = cw_graph_create(on.runtime);
    for (size_t step = 0; step < STEPS; step++) {
        cw_graph_add_kernel(
            graph, cw_task_params(.kernel = kernel, .range = cw_size2(N, N),
                                  .local = cw_size2(32, 8), .split = 16,
                                  .args = CW_ARGS(cw_read(grids[step % 2], cw_wrap(cw_halo(1))),
                                                  cw_write(grids[1 - step % 2], cw_same()))));
        const uint32_t *in = expected[step % 2];
        for (size_t i = 0; i < WORDS; i++) {
            size_t x = i % N;
            size_t y = i / N;
            expected[1 - step % 2][i] = in[(y + N - 1) % N * N + (x + N - 1) % N] +
                                        3 * in[y * N + (x + 1) % N] + 5 * in[(y + 1) % N * N + x];
        }
    }
    cw_device_stats moved = finish(&on, graph);
    assert_in_range(moved.bytes_in, BYTES, STEPS * (BYTES + 32 * ROW_BYTES));
    assert_in_range(moved.bytes_out, 2 * BYTES, STEPS * BYTES);
}

TEST(vectors_structs_atomics_helpers_and_walking_pointers_keep_their_meaning)
{
    bench on = open_bench(1, false, BYTES / 2);
    const uint32_t *in = expected[0];
    for (size_t at = 0; at < WORDS; at += 4) {
        for (size_t i = at; i < at + 4; i++) {
            expected[2][i] = in[i] + in[(at % N ^ 4) + 1];
        }
        expected[2][at] += in[at] + in[at + 3];
        expected[2][at + 2]++;
        expected[1][at] += in[at];
        expected[1][at + 2] ^= 8;
        expected[1][at + 3] += (uint32_t)(at / N);
    }
    const cw_region columns = cw_at2(cw_group(CW_X, 64, 0), cw_all());
    cw_data *pairs =
        cw_data_create(on.runtime, cw_data_params(.type = CW_U8, .size = cw_size2(ROW_BYTES, N),
                                                  .host = arrays[1]));
    cw_device_stats moved = finish(
        &on, add(&on, NULL, "forms", cw_size1(N / 4), cw_size1(16),
                 CW_ARGS(cw_read(borrow(&on, 0, cw_size2(N, N)), columns), cw_use(pairs),
                         cw_write(borrow(&on, 2, cw_size2(N, N)), columns), cw_i32((int32_t)N))));
    assert_int_equal(moved.bytes_in, 2 * BYTES);
    assert_int_equal(moved.bytes_out, 2 * BYTES);
}

TEST(a_pointer_that_is_cast_keeps_its_span_and_the_refusal_says_so)
{
    bench on = open_bench(1, false, BYTES / 2);
    cw_graph *graph = add(&on, NULL, "escapes", cw_size1(N), cw_size1(N),
                          CW_ARGS(cw_use(borrow(&on, 0, cw_size2(N, N)))));
    assert_outcome(cw_graph_run(graph), CW_ERROR_TOO_LARGE, cw_graph_error(graph),
                   "argument 1, \"m\"", "only 4 KiB", "cannot be packed", "'m' is cast",
                   "only subscript it");
    assert_int_equal(finish(&on, cw_graph_create(on.runtime)).launches, 0);
}

TEST(a_launch_that_cannot_be_split_is_offered_only_what_can_make_it_fit)
{
    bench on = open_bench(1, false, BYTES / 2);
    cw_graph *graph = add(&on, NULL, "spreads", cw_size1(N), cw_size1(16),
                          CW_ARGS(cw_use(borrow(&on, 0, cw_size1(WORDS)))));
    assert_outcome(cw_graph_run(graph), CW_ERROR_TOO_LARGE, cw_graph_error(graph),
                   "cannot be split", "give the data its rows");
    assert_null(strstr(cw_graph_error(graph), "reduction"));
    graph = add(&on, NULL, "mirrors", cw_size2(N, N), cw_size2(16, 16),
                CW_ARGS(cw_use(borrow(&on, 1, cw_size2(N, N)))));
    assert_outcome(cw_graph_run(graph), CW_ERROR_TOO_LARGE, cw_graph_error(graph),
                   "write to other data, or raise the memory limit");
    assert_int_equal(finish(&on, cw_graph_create(on.runtime)).launches, 0);
}

TEST(the_compiler_finds_a_use_that_the_tokens_do_not_show)
{
    bench on = open_bench(1, false, BYTES / 2);
    cw_graph *graph = add(&on, NULL, "hides", cw_size1(N), cw_size1(N),
                          CW_ARGS(cw_use(borrow(&on, 0, cw_size2(N, N)))));
    assert_outcome(cw_graph_run(graph), CW_ERROR_BUILD, cw_graph_error(graph),
                   "only if its parts are packed", "raise the memory limit");
    cw_runtime_destroy(on.runtime);
}
