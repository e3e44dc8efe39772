/* Finite differences in the time domain: three fields that update each other, step after step. */
#include "apps/app.h"

extern const char fields_source[];
enum { UPDATE_EY, UPDATE_EX, UPDATE_HZ };

static size_t n;
static unsigned steps;
static float *start; /* ex, ey and hz, one after the other */

static float drive(unsigned step)
{
    return (float)(step % 16) / 16;
}

static size_t prepare(bool quick)
{
    n = quick ? 64 : 2048;
    steps = quick ? 5 : 500;
    start = app_random_floats(3 * n * n, 0, 1);
    return n * n;
}

static void run(void *result)
{
    cw_size grid = cw_size2(n, n);
    cw_size group = cw_size2(32, 8);
    cw_data *ex = app_array_from("ex", CW_F32, grid, start);
    cw_data *ey = app_array_from("ey", CW_F32, grid, start + n * n);
    cw_data *hz = app_array_from("hz", CW_F32, grid, start + 2 * n * n);
    cw_arg side = cw_i32((int32_t)n);
    for (unsigned step = 0; step < steps; step++) {
        app_launch(UPDATE_EY, grid, group,
                   CW_ARGS(cw_use(ey), cw_use(hz), cw_f32(drive(step)), side));
        app_launch(UPDATE_EX, grid, group, CW_ARGS(cw_use(ex), cw_use(hz), side));
        app_launch(UPDATE_HZ, grid, group, CW_ARGS(cw_use(hz), cw_use(ex), cw_use(ey), side));
    }
    app_read(hz, result);
}

static void reference(void *result)
{
    float *ex = app_copy(start, n * n);
    float *ey = app_copy(start + n * n, n * n);
    float *hz = memcpy(result, start + 2 * n * n, n * n * sizeof *hz);
    for (unsigned step = 0; step < steps; step++) {
        for (size_t y = 0; y < n; y++) {
            for (size_t x = 0, at = y * n; x < n; x++, at++) {
                ey[at] = y ? ey[at] - 0.5F * (hz[at] - hz[at - n]) : drive(step);
                ex[at] -= x ? 0.5F * (hz[at] - hz[at - 1]) : 0;
            }
        }
        for (size_t y = 0; y + 1 < n; y++) {
            for (size_t x = 0, at = y * n; x + 1 < n; x++, at++) {
                hz[at] -= 0.7F * (ex[at + 1] - ex[at] + ey[at + n] - ey[at]);
            }
        }
    }
    free(ex);
    free(ey);
}

const app fields_app = {
    .name = "fields",
    .title = "Three field updates, 2048 x 2048, 500 steps",
    .source = fields_source,
    .kernels = {"update_ey", "update_ex", "update_hz"},
    .result_type = CW_F32,
    .prepare = prepare,
    .run = run,
    .reference = reference,
};
