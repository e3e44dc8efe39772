/* The bytes that move between memories, and the memory that they take. */
#include "api/fixture.h"
#include "support/dice.h"

enum { ITEMS = 4096, BYTES = ITEMS * sizeof(uint32_t) };

/* Asserts what a device has moved since `mark`, and moves the mark. */
#define assert_moved(f, position, mark, in, out)                                                   \
    do {                                                                                           \
        cw_device_stats now_ = stats_of((f)->runtime, position);                                   \
        assert_int_equal(now_.bytes_in - (mark)->bytes_in, in);                                    \
        assert_int_equal(now_.bytes_out - (mark)->bytes_out, out);                                 \
        *(mark) = now_;                                                                            \
    } while (0)

TEST(a_chain_on_one_device_uploads_its_input_once_and_results_stay_until_they_are_read)
{
    const fixture *f = apart();
    cw_device_stats mark = stats_of(f->runtime, 0);
    cw_data *u = new_ramp(f, "u", cw_size1(ITEMS));
    cw_data *v = new_words(f, "v", cw_size1(ITEMS));
    cw_graph *graph = cw_graph_create(f->runtime);
    for (size_t i = 0; i < 10; i++) {
        add_advance(f, graph, i % 2 ? v : u, i % 2 ? u : v, ON_DEVICE(f, 0));
    }
    assert_runs(graph);
    assert_moved(f, 0, &mark, BYTES, 0);
    assert_runs(graph);
    assert_moved(f, 0, &mark, 0, 0);

    uint32_t words[3];
    assert_ok(cw_data_read(u, cw_box1(100, 3), words));
    assert_int_equal(words[2], advanced(102, 20));
    assert_moved(f, 0, &mark, 0, sizeof words);
    assert_advanced(u, 20);
    assert_moved(f, 0, &mark, 0, BYTES - sizeof words);

    assert_ok(cw_data_write(u, cw_box1(7, 3), words));
    assert_runs(graph);
    assert_moved(f, 0, &mark, sizeof words, 0);
}

TEST(a_borrowed_array_goes_in_and_comes_back_once_a_run)
{
    const fixture *f = apart();
    static uint32_t array[ITEMS];
    cw_device_stats mark = stats_of(f->runtime, 1);
    cw_data *data = cw_data_create(
        f->runtime, cw_data_params(.type = CW_U32, .size = cw_size1(ITEMS), .host = array));
    cw_graph *graph = cw_graph_create(f->runtime);
    for (size_t i = 0; i < 5; i++) {
        add_advance(f, graph, data, data, ON_DEVICE(f, 1));
    }
    for (uint32_t run = 0; run < 3; run++) {
        array[9] = run;
        assert_runs(graph);
        assert_int_equal(array[9], advanced(run, 5));
        assert_moved(f, 1, &mark, BYTES, BYTES);
    }
}

/* The kernel reads only the first word, but it is the declared box that has to move. */
static void read_box_on_second(const fixture *f, cw_data *grid, cw_box box)
{
    cw_data *out = new_words(f, "out", cw_size1(1));
    cw_graph *graph = cw_graph_create(f->runtime);
    cw_graph_add_kernel(
        graph,
        cw_task_params(.kernel = f->advance, .range = cw_size1(1), .devices = ON_DEVICE(f, 1),
                       .args = CW_ARGS(cw_read(grid, cw_in(box)), cw_write(out, cw_whole()))));
    assert_runs(graph);
}

TEST(a_reader_on_another_device_fetches_only_the_box_that_it_lacks)
{
    const fixture *f = apart();
    cw_data *grid = new_words(f, "grid", cw_size2(64, 64));
    cw_graph *graph = cw_graph_create(f->runtime);
    cw_graph_add_kernel(graph,
                        cw_task_params(.kernel = f->advance, .range = cw_size1(ITEMS),
                                       .devices = ON_DEVICE(f, 0),
                                       .args = CW_ARGS(cw_use(new_ramp(f, "in", cw_size1(ITEMS))),
                                                       cw_write(grid, cw_whole()))));
    assert_runs(graph);
    cw_device_stats marks[2] = {stats_of(f->runtime, 0), stats_of(f->runtime, 1)};
    const cw_box boxes[] = {cw_box2(0, 0, 10, 20), cw_box2(0, 0, 5, 5), cw_box2(0, 0, 30, 10),
                            cw_box2(0, 0, 64, 64)};
    const size_t lacking[] = {200, 0, 200, ITEMS - 400};
    for (size_t i = 0; i < 4; i++) {
        read_box_on_second(f, grid, boxes[i]);
        assert_moved(f, 0, &marks[0], 0, lacking[i] * sizeof(uint32_t));
        assert_moved(f, 1, &marks[1], lacking[i] * sizeof(uint32_t), 0);
    }
}

TEST(what_is_overwritten_is_not_fetched)
{
    const fixture *f = apart();
    cw_device_stats mark = stats_of(f->runtime, 0);
    cw_graph *graph = cw_graph_create(f->runtime);
    add_advance(f, graph, new_ramp(f, "in", cw_size1(ITEMS)), new_ramp(f, "out", cw_size1(ITEMS)),
                ON_DEVICE(f, 0));
    assert_runs(graph);
    assert_moved(f, 0, &mark, BYTES, 0);
}

TEST(devices_that_work_in_place_move_nothing)
{
    fixture f = open_cpu_fixture(2);
    require_pocl(&f);
    static _Alignas(128) uint32_t array[ITEMS];
    cw_data *borrowed = cw_data_create(
        f.runtime, cw_data_params(.type = CW_U32, .size = cw_size1(ITEMS), .host = array));
    cw_data *owned = new_ramp(&f, "owned", cw_size1(ITEMS));
    cw_graph *graph = cw_graph_create(f.runtime);
    add_advance(&f, graph, owned, borrowed, ON_DEVICE(&f, 0));
    add_advance(&f, graph, borrowed, owned, ON_DEVICE(&f, 1));
    assert_runs(graph);
    assert_int_equal(array[5], advanced(5, 1));
    assert_advanced(owned, 2);
    assert_int_equal(totals_of(f.runtime).bytes_in + totals_of(f.runtime).bytes_out, 0);
    assert_ok(cw_runtime_destroy(f.runtime));
}

enum { WIDTH = 128, HEIGHT = 251, STEPS = 20, ROW_BYTES = WIDTH * sizeof(uint32_t) };

static void assert_blurred(cw_data *data)
{
    static uint32_t grids[2][HEIGHT][WIDTH];
    for (size_t i = 0; i < (size_t)HEIGHT * WIDTH; i++) {
        grids[0][i / WIDTH][i % WIDTH] = (uint32_t)i;
    }
    for (size_t step = 0; step < STEPS; step++) {
        uint32_t(*in)[WIDTH] = grids[step % 2];
        for (size_t y = 0; y < HEIGHT; y++) {
            for (size_t x = 0; x < WIDTH; x++) {
                grids[1 - step % 2][y][x] =
                    in[y][x] + in[y][(x + 1) % WIDTH] + in[y][(x + WIDTH - 1) % WIDTH] +
                    in[(y + 1) % HEIGHT][x] + in[(y + HEIGHT - 1) % HEIGHT][x];
            }
        }
    }
    assert_ok(cw_data_read(data, cw_box_all(), grids[1]));
    assert_memory_equal(grids[0], grids[1], sizeof grids[0]);
}

/* Round the edges, each of the two parts needs two rows of the other. */
TEST(a_stencil_on_two_devices_moves_its_input_once_and_then_halo_rows)
{
    const fixture *f = apart();
    cw_size size = cw_size2(WIDTH, HEIGHT);
    cw_data *grids[2] = {new_ramp(f, "u", size), new_words(f, "v", size)};
    cw_kernel *blur = kernel_named(f, "blur");
    cw_graph *graph = cw_graph_create(f->runtime);
    for (size_t step = 0; step < STEPS; step++) {
        cw_graph_add_kernel(
            graph,
            cw_task_params(.kernel = blur, .range = size, .local = cw_size2(32, 1), .split = 2,
                           .args = CW_ARGS(cw_read(grids[step % 2], cw_wrap(cw_halo(1))),
                                           cw_write(grids[1 - step % 2], cw_same()), cw_u32(WIDTH),
                                           cw_u32(HEIGHT))));
    }
    cw_device_stats before = totals_of(f->runtime);
    assert_runs(graph);
    cw_device_stats after = totals_of(f->runtime);
    size_t least = (HEIGHT + 4 + 8 * (STEPS - 1)) * (size_t)ROW_BYTES;
    assert_in_range(after.bytes_in + after.bytes_out - before.bytes_in - before.bytes_out, least,
                    least + least / 20);
    assert_blurred(grids[0]);
}

TEST(arrays_of_ten_times_the_budget_stream_through_it_and_one_that_cannot_is_refused)
{
    enum { BUDGET = 1 << 16, COUNT = 10 * (size_t)BUDGET / sizeof(uint32_t) };
    fixture f = open_fixture(cw_runtime_params(.no_zero_copy = true, .memory_limit = BUDGET));
    cw_data *u = new_ramp(&f, "u", cw_size1(COUNT));
    cw_data *v = new_words(&f, "v", cw_size1(COUNT));
    cw_graph *graph = cw_graph_create(f.runtime);
    for (size_t i = 0; i < 4; i++) {
        cw_graph_add_kernel(graph,
                            cw_task_params(.kernel = f.advance, .range = cw_size1(COUNT),
                                           .local = cw_size1(64),
                                           .args = CW_ARGS(cw_read(i % 2 ? v : u, cw_same()),
                                                           cw_write(i % 2 ? u : v, cw_same()))));
    }
    assert_runs(graph);
    assert_advanced(u, 4);
    assert_true(stats_of(f.runtime, 0).peak_bytes <= BUDGET &&
                stats_of(f.runtime, 1).peak_bytes <= BUDGET);

    uint64_t launches = totals_of(f.runtime).launches;
    cw_graph_add_kernel(
        graph, cw_task_params(.kernel = f.advance, .name = "greedy", .range = cw_size1(COUNT),
                              .args = CW_ARGS(cw_read(u, cw_whole()), cw_write(v, cw_same()))));
    assert_outcome(cw_graph_run(graph), CW_ERROR_TOO_LARGE, cw_graph_error(graph), "greedy",
                   "65536");
    assert_int_equal(totals_of(f.runtime).launches, launches);
    assert_advanced(u, 4);
    assert_ok(cw_runtime_destroy(f.runtime));
}

/* Large enough for the pinned chunks of a GPU, with odd rows that no chunk ends on. */
TEST(large_boxes_of_an_unaligned_borrowed_array_pass_between_devices)
{
    enum { COLUMNS = 1031, ROWS = 769, CHANNELS = 3, TASKS = 8 };
    static unsigned char memory[1 + (size_t)ROWS * COLUMNS * CHANNELS];
    static unsigned char expected[ROWS][COLUMNS * CHANNELS];
    const fixture *f = apart();
    dice source = {1};
    for (size_t i = 0; i < sizeof expected; i++) {
        memory[1 + i] = expected[i / sizeof *expected][i % sizeof *expected] =
            (unsigned char)roll(&source);
    }
    cw_data *data = cw_data_create(f->runtime, cw_data_params(.type = CW_U8, .channels = CHANNELS,
                                                              .size = cw_size2(COLUMNS, ROWS),
                                                              .host = memory + 1));
    cw_kernel *invert = kernel_named(f, "invert_bytes");
    cw_graph *graph = cw_graph_create(f->runtime);
    for (size_t task = 0; task < TASKS; task++) {
        size_t columns = task ? roll_between(&source, COLUMNS / 4, COLUMNS) : COLUMNS;
        size_t rows = roll_between(&source, ROWS / 4, ROWS);
        cw_graph_add_kernel(
            graph, cw_task_params(.kernel = invert, .range = cw_size2(columns, rows),
                                  .local = cw_size2(1, 1), .devices = ON_DEVICE(f, task % 2),
                                  .args = CW_ARGS(cw_update(data, cw_same()),
                                                  cw_u32(COLUMNS * CHANNELS), cw_u32(CHANNELS))));
        for (size_t i = 0; i < rows * columns * CHANNELS; i++) {
            expected[i / (columns * CHANNELS)][i % (columns * CHANNELS)] ^= 255;
        }
    }
    assert_runs(graph);
    assert_int_equal(memcmp(memory + 1, expected, sizeof expected), 0);
}

TEST(a_prediction_counts_launches_and_bytes_on_imagined_devices_and_touches_nothing)
{
    enum { COPIES = 3 };
    fixture f =
        open_fixture(cw_runtime_params(.devices = "cpu", .no_zero_copy = true, .simulate = COPIES));
    assert_int_equal(cw_runtime_device_count(f.runtime), COPIES);
    static uint32_t array[ITEMS];
    cw_data *data = cw_data_create(
        f.runtime, cw_data_params(.type = CW_U32, .size = cw_size1(ITEMS), .host = array));
    cw_graph *graph = cw_graph_create(f.runtime);
    for (size_t device = 0; device < COPIES; device++) {
        add_advance(&f, graph, data, data, ON_DEVICE(&f, device));
    }
    assert_runs(graph);
    for (size_t device = 0; device < COPIES; device++) {
        cw_device_stats mark = {0};
        assert_moved(&f, device, &mark, BYTES, BYTES);
        assert_int_equal(mark.launches, 1);
    }
    assert_true(cw_runtime_seconds(f.runtime) > 0);
    assert_int_equal(array[ITEMS - 1], 0);
    assert_ok(cw_runtime_destroy(f.runtime));
}

/* The bounds are wide because the machine may be busy; the simulator has the exact shares. */
TEST(two_equal_devices_both_take_a_fair_share_of_independent_tasks)
{
    enum { TASKS = 200 };
    fixture f = open_cpu_fixture(2);
    require_pocl(&f);
    cw_kernel *spin = kernel_named(&f, "spin");
    cw_graph *graph = cw_graph_create(f.runtime);
    for (size_t i = 0; i < TASKS; i++) {
        cw_graph_add_kernel(
            graph,
            cw_task_params(.kernel = spin, .range = cw_size1(1),
                           .args = CW_ARGS(cw_write(new_words(&f, "out", cw_size1(1)), cw_same()),
                                           cw_u32(1000000))));
    }
    assert_runs(graph);
    uint64_t before = stats_of(f.runtime, 0).launches;
    assert_runs(graph);
    assert_in_range(stats_of(f.runtime, 0).launches - before, TASKS / 5, 4 * TASKS / 5);
    assert_ok(cw_runtime_destroy(f.runtime));
}
