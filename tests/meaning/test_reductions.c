/* Split reductions: the kernel's own order decides, and memory does not grow with the parts. */
#include "backend/sim/sim.h"
#include "meaning/runtime.h"
#include "runtime/runtime.h"

#include <math.h>

enum { COUNT = 4096 };
enum { BY_BITS, BY_SIGNED_BITS, NAN_WINS, NAN_LOSES, BY_SIZE };

typedef struct sample {
    int how;
    cw_mode mode;
    float start;
    float usual;
    float early; /* at 100 */
    float late;  /* at 3000 */
    float expected;
} sample;

static float reduce(cw_runtime *runtime, cw_kernel *kernel, const sample *given, size_t split)
{
    float values[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = i == 100 ? given->early : i == 3000 ? given->late : given->usual;
    }
    cw_data *x = cw_data_create(
        runtime, cw_data_params(.type = CW_F32, .size = cw_size1(COUNT), .initial = values));
    cw_data *top = cw_data_create(
        runtime, cw_data_params(.type = CW_F32, .size = cw_size1(1), .initial = &given->start));
    cw_graph *graph = cw_graph_create(runtime);
    cw_graph_add_kernel(
        graph, cw_task_params(.kernel = kernel, .range = cw_size1(COUNT), .local = cw_size1(16),
                              .split = split,
                              .args = CW_ARGS(cw_read(x, cw_same()), cw_reduce(top, given->mode),
                                              cw_i32(given->how))));
    uint64_t before = totals_of(runtime).launches;
    assert_runs(graph);
    assert_int_equal(totals_of(runtime).launches - before, split);
    float result = 0;
    assert_ok(cw_data_read(top, cw_box_all(), &result));
    return result;
}

TEST(a_split_minimum_or_maximum_follows_the_order_of_its_kernel)
{
    const sample samples[] = {
        {BY_BITS, CW_REDUCE_MAX, 0, -1, -2.5F, 2, 2.5F},
        {BY_SIGNED_BITS, CW_REDUCE_MIN, INFINITY, 1, -3, -5, -3},
        {NAN_WINS, CW_REDUCE_MAX, 0, 1, 2, NAN, NAN},
        {NAN_WINS, CW_REDUCE_MAX, 0, 1, NAN, 2, NAN},
        {NAN_LOSES, CW_REDUCE_MAX, NAN, -4, NAN, -2, -2},
        {BY_SIZE, CW_REDUCE_MAX, 0, 1, 5, -7, -7},
        {BY_SIZE, CW_REDUCE_MAX, 0, 1, 5, -3, 5},
    };
    cw_runtime *runtime = open_two(0);
    cw_kernel *kernel = open_kernel(runtime, "extreme");
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        for (size_t split = 1; split <= 4; split *= 2) {
            float result = reduce(runtime, kernel, &samples[i], split);
            assert_memory_equal(&result, &samples[i].expected, sizeof result);
        }
    }
    assert_ok(cw_runtime_destroy(runtime));
}

typedef struct arrays {
    size_t now;
    size_t most;
} arrays;

static void count_arrays(void *user, const cwi_command *command)
{
    arrays *count = user;
    if (command->lane == CWI_HOST) {
        count->now += command->kind == CWI_ALLOCATE;
        count->now -= command->kind == CWI_FREE;
        count->most = CWI_MAX(count->most, count->now);
    }
}

/* How many arrays the host has at once while a simulated pair of unequal devices reduces in parts.
 */
static size_t host_arrays(cw_type type, cw_mode mode, bool in_place, size_t parts,
                          cw_status expected)
{
    arrays count = {0};
    const cw_parameter bins = {"bins", "bin*", CW_PARAMETER_GLOBAL, type, .width = 1, .bytes = 4};
    const cwi_sim_kernel kernel = {"count", &bins, 1, .seconds_per_item = 1e-12};
    const cwi_sim_device devices[] = {{.in_place = in_place},
                                      {.in_place = in_place, .speed = 1e-3}};
    cwi_sim_machine machine = {devices,       2, &kernel, 1, .hooks.reported = count_arrays,
                               .user = &count};
    cw_runtime *runtime = cwi_runtime_create_on(cwi_sim_open(&machine, &(cwi_error){0}),
                                                cw_runtime_params(.cache = ""));
    cw_data *data =
        cw_data_create(runtime, cw_data_params(.type = type, .size = cw_size1(1 << 20)));
    cw_graph *graph = cw_graph_create(runtime);
    cw_graph_add_fill(graph,
                      cw_task_params(.args = CW_ARGS(cw_write(data, cw_whole()),
                                                     type == CW_F32 ? cw_f32(0) : cw_i32(0))));
    cw_graph_add_kernel(
        graph, cw_task_params(.kernel = cw_kernel_create(
                                  runtime, cw_kernel_params(.source = "", .name = "count")),
                              .range = cw_size1(1 << 28), .split = parts,
                              .args = CW_ARGS(cw_reduce(data, mode))));
    assert_outcome(cw_graph_run(graph), expected, cw_graph_error(graph),
                   expected ? "1048576 parts" : "");
    assert_int_equal(totals_of(runtime).launches, expected ? 0 : parts);
    assert_ok(cw_runtime_destroy(runtime));
    return count.most;
}

TEST(host_memory_does_not_grow_with_the_parts_of_a_reduction)
{
    for (int in_place = 0; in_place < 2; in_place++) {
        assert_in_range(host_arrays(CW_I32, CW_REDUCE_SUM, in_place, 200, CW_OK), 1, 3);
        assert_in_range(host_arrays(CW_F32, CW_REDUCE_SUM, in_place, 200, CW_OK), 1, 6);
        assert_int_equal(host_arrays(CW_F32, CW_REDUCE_MAX, in_place, 200, CW_OK), 1);
    }
}

TEST(a_split_into_too_many_parts_is_refused)
{
    assert_int_equal(host_arrays(CW_I32, CW_REDUCE_SUM, false, 100000000, CW_ERROR_INVALID), 0);
}
