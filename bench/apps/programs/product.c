/* A dense matrix product: three uploads, one long kernel and a download. */
#include "apps/app.h"

extern const char product_source[];
enum { MULTIPLY };

static const float ALPHA = 1.5F;
static const float BETA = 0.25F;

static size_t n;
static float *left;
static float *right;
static float *addend;

static size_t prepare(bool quick)
{
    n = quick ? 64 : 2048;
    left = app_random_floats(n * n, 0, 1);
    right = app_random_floats(n * n, 0, 1);
    addend = app_random_floats(n * n, 0, 1);
    return n * n;
}

static void run(void *result)
{
    cw_size square = cw_size2(n, n);
    cw_data *a = app_array_from("a", CW_F32, square, left);
    cw_data *b = app_array_from("b", CW_F32, square, right);
    cw_data *c = app_array_from("c", CW_F32, square, addend);
    app_launch(
        MULTIPLY, square, cw_size2(32, 8),
        CW_ARGS(cw_use(a), cw_use(b), cw_use(c), cw_f32(ALPHA), cw_f32(BETA), cw_i32((int32_t)n)));
    app_read(c, result);
}

static void reference(void *result)
{
    float *c = result;
    for (size_t at = 0; at < n * n; at++) {
        c[at] = BETA * addend[at];
        for (size_t k = 0; k < n; k++) {
            c[at] += ALPHA * left[at / n * n + k] * right[k * n + at % n];
        }
    }
}

const app product_app = {
    .name = "product",
    .title = "Matrix product, 2048",
    .source = product_source,
    .kernels = {"multiply"},
    .result_type = CW_F32,
    .prepare = prepare,
    .run = run,
    .reference = reference,
};
