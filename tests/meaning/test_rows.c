/* An argument that is read between rows follows those rows when the user changes them. */
#include "meaning/runtime.h"

enum { ROWS = 64, VALUES = 4 * ROWS };

static const char source[] =
    "kernel void add(global const long *starts, global const int *values,\n"
    "                global int *sums) {\n"
    "    int row = get_global_id(0), sum = 0;\n"
    "    for (long at = starts[row]; at < starts[row + 1]; at++)\n"
    "        sum += values[at];\n"
    "    sums[row] = sum;\n"
    "}\n";

TEST(borrowed_rows_are_looked_at_in_each_run)
{
    int64_t starts[ROWS + 1];
    int32_t values[VALUES];
    int32_t sums[ROWS];
    for (int32_t i = 0; i < VALUES; i++) {
        values[i] = i;
    }
    cw_runtime *runtime = open_two(0);
    cw_data *rows = cw_data_create(
        runtime, cw_data_params(.type = CW_I64, .size = cw_size1(ROWS + 1), .host = starts));
    cw_data *in = cw_data_create(
        runtime, cw_data_params(.type = CW_I32, .size = cw_size1(VALUES), .host = values));
    cw_data *out = cw_data_create(
        runtime, cw_data_params(.type = CW_I32, .size = cw_size1(ROWS), .host = sums));
    cw_kernel *add = cw_kernel_create(runtime, cw_kernel_params(.source = source, .name = "add"));
    cw_graph *graph = cw_graph_create(runtime);
    cw_graph_add_kernel(
        graph,
        cw_task_params(.kernel = add, .range = cw_size1(ROWS), .split = 2,
                       .args = CW_ARGS(cw_use(rows), cw_read_between(in, rows), cw_use(out))));
    for (int32_t length = 0; length <= 4; length++) {
        for (int64_t row = 0; row <= ROWS; row++) {
            starts[row] = row * length;
        }
        uint64_t before = totals_of(runtime).bytes_in;
        assert_runs(graph);
        for (int32_t row = 0; row < ROWS; row++) {
            assert_int_equal(sums[row], length * row * length + length * (length - 1) / 2);
        }
        assert_int_equal(totals_of(runtime).bytes_in - before,
                         sizeof starts + sizeof *starts + sizeof *values * ROWS * (size_t)length);
    }
    cw_graph_add_kernel(
        graph, cw_task_params(.kernel = add, .range = cw_size1(ROWS),
                              .args = CW_ARGS(cw_use(rows), cw_read_between(in, out), cw_null())));
    assert_outcome(cw_graph_status(graph), CW_ERROR_INVALID, cw_graph_error(graph),
                   "is not one of its arguments");
    assert_ok(cw_runtime_destroy(runtime));
}
