/* A sparse matrix times a vector, again and again, with each product as the next one's input. */
#include "apps/app.h"

extern const char sparse_source[];
enum { MULTIPLY };
enum { LONGEST_ROW = 15 };

static size_t n;
static unsigned products;
static uint32_t *row_starts;
static uint32_t *entry_columns;
static float *entry_values;
static float *constants;

static size_t prepare(bool quick)
{
    n = quick ? 512 : 1 << 18;
    products = quick ? 4 : 100;
    row_starts = allocate(n + 1, sizeof *row_starts);
    for (size_t row = 0; row < n; row++) {
        row_starts[row + 1] = row_starts[row] + 1 + app_random_below(LONGEST_ROW);
    }
    entry_columns = allocate(row_starts[n], sizeof *entry_columns);
    for (size_t at = 0; at < row_starts[n]; at++) {
        entry_columns[at] = app_random_below(n);
    }

    /* Rows add up to about 1, so that the vector neither settles nor overflows. */
    entry_values = app_random_floats(row_starts[n], 0, 4.0F / (LONGEST_ROW + 1));
    constants = app_random_floats(n, 0, 1);
    return n;
}

static void run(void *result)
{
    cw_size entries = cw_size1(row_starts[n]);
    cw_data *starts = app_array_from("starts", CW_I32, cw_size1(n + 1), row_starts);
    cw_data *columns = app_array_from("columns", CW_I32, entries, entry_columns);
    cw_data *values = app_array_from("values", CW_F32, entries, entry_values);
    cw_data *offsets = app_array_from("offsets", CW_F32, cw_size1(n), constants);
    cw_data *vectors[2];
    vectors[0] = app_array_from("even", CW_F32, cw_size1(n), constants);
    vectors[1] = app_array("odd", CW_F32, cw_size1(n));
    for (unsigned product = 0; product < products; product++) {
        app_launch(MULTIPLY, cw_size1(n), cw_size1(128),
                   CW_ARGS(cw_use(starts), cw_use(columns), cw_use(values), cw_use(offsets),
                           cw_use(vectors[product % 2]), cw_use(vectors[(product + 1) % 2])));
    }
    app_read(vectors[products % 2], result);
}

static void reference(void *result)
{
    float *out = memcpy(result, constants, n * sizeof *out);
    for (unsigned product = 0; product < products; product++) {
        float *in = app_copy(out, n);
        for (size_t row = 0; row < n; row++) {
            out[row] = constants[row];
            for (size_t at = row_starts[row]; at < row_starts[row + 1]; at++) {
                out[row] += entry_values[at] * in[entry_columns[at]];
            }
        }
        free(in);
    }
}

const app sparse_app = {
    .name = "sparse",
    .title = "CSR product, 2 million entries, 100 times",
    .source = sparse_source,
    .kernels = {"multiply"},
    .is_irregular = true,
    .result_type = CW_F32,
    .prepare = prepare,
    .run = run,
    .reference = reference,
};
