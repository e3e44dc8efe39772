/* What a device is asked to do for graphs of narrow launches: queues, waits and timed launches. */
#include "backend/sim/sim.h"
#include "runtime/runtime.h"
#include "support/test.h"

enum { WIDTH = 8, TASKS = 1600 };

typedef struct tally {
    size_t launches;
    size_t waits;
    size_t timed;
    size_t on_queue[CWI_MAX_COMPUTE_QUEUES];
} tally;

static void count(void *user, const cwi_command *command)
{
    tally *seen = user;
    if (command->kind == CWI_LAUNCH) {
        seen->launches++;
        seen->waits += (size_t)__builtin_popcount(command->after_mask);
        seen->timed += command->timed;
        seen->on_queue[command->queue]++;
    }
}

static size_t queues_used(const tally *seen)
{
    size_t used = 0;
    for (size_t queue = 0; queue < CWI_MAX_COMPUTE_QUEUES; queue++) {
        used += seen->on_queue[queue] > 0;
    }
    return used;
}

/* Each task writes a cell from the cells above it, up to `reach` columns away. */
static cw_graph *stencil(cw_runtime *runtime, size_t width, size_t reach, size_t items)
{
    cw_kernel *kernel = cw_kernel_create(runtime, cw_kernel_params(.source = "", .name = "join"));
    cw_graph *graph = cw_graph_create(runtime);
    cw_data *cells[2][WIDTH];
    for (size_t i = 0; i < 2 * width; i++) {
        cells[i / width][i % width] = cw_data_create(
            runtime, cw_data_params(.type = CW_U8, .size = cw_size1(1), .initial = ""));
    }
    for (size_t task = 0; task < TASKS; task++) {
        size_t column = task % width;
        cw_data **above = cells[task / width % 2];
        cw_graph_add_kernel(
            graph,
            cw_task_params(.kernel = kernel, .range = cw_size1(items), .local = cw_size1(1),
                           .args = CW_ARGS(cw_use(cells[1 - task / width % 2][column]),
                                           cw_use(above[column - CWI_MIN(column, reach)]),
                                           cw_use(above[column]),
                                           cw_use(above[CWI_MIN(column + reach, width - 1)]))));
    }
    return graph;
}

/* Counts the second run, for which the kernel has been timed. */
static tally run_stencil(size_t width, size_t reach, size_t items, double seconds)
{
    enum { UNITS = 64 };
    static const cw_parameter out = {"out", "uchar*", CW_PARAMETER_GLOBAL, CW_U8, false, false,
                                     1,     1};
    static const cw_parameter in = {"in", "uchar*", CW_PARAMETER_GLOBAL, CW_U8, true, false, 1, 1};
    const cw_parameter parameters[] = {out, in, in, in};
    cwi_sim_kernel kernel = {.name = "join",
                             .parameters = parameters,
                             .parameter_count = 4,
                             .seconds_per_item = seconds / UNITS};
    tally seen = {0};
    cwi_sim_machine machine = {
        .devices = &(cwi_sim_device){.compute_units = UNITS,
                                     .compute_queues = CWI_MAX_COMPUTE_QUEUES,
                                     .launch_seconds = 1e-6},
        .device_count = 1,
        .kernels = &kernel,
        .kernel_count = 1,
        .hooks = {.submitted = count},
        .user = &seen,
    };
    cwi_error error = {0};
    cw_runtime *runtime =
        cwi_runtime_create_on(cwi_sim_open(&machine, &error), cw_runtime_params(.cache = ""));
    cw_graph *graph = stencil(runtime, width, reach, items);
    assert_runs(graph);
    seen = (tally){0};
    assert_runs(graph);
    assert_ok(cw_runtime_destroy(runtime));
    assert_int_equal(seen.launches, TASKS);
    return seen;
}

TEST(a_chain_stays_on_one_queue_and_is_only_sampled)
{
    tally seen = run_stencil(1, 0, 1, 90e-6);
    assert_int_equal(queues_used(&seen), 1);
    assert_int_equal(seen.waits, 0);
    assert_in_range(seen.timed, TASKS / 128, TASKS / 32);
}

TEST(independent_chains_of_narrow_launches_get_a_queue_each)
{
    tally seen = run_stencil(WIDTH, 0, 1, 90e-6);
    assert_int_equal(seen.waits, 0);
    for (size_t queue = 0; queue < WIDTH; queue++) {
        assert_int_equal(seen.on_queue[queue], TASKS / WIDTH);
    }
}

TEST(launches_that_fill_the_device_or_are_very_short_are_not_spread)
{
    tally wide = run_stencil(WIDTH, 1, 64, 90e-6);
    tally tiny = run_stencil(WIDTH, 1, 1, 2e-6);
    assert_int_equal(wide.on_queue[0], TASKS);
    assert_int_equal(tiny.on_queue[0], TASKS);
}

TEST(short_neighbours_share_queues_so_that_they_wait_less)
{
    tally seen = run_stencil(WIDTH, 1, 1, 24e-6);
    assert_int_equal(queues_used(&seen), 4);
    assert_in_range(seen.waits, 1, TASKS);
}
