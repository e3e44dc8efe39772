/* Heat in a layered chip: a seven-point stencil between two arrays, in a long chain. */
#include "apps/app.h"

extern const char stencil_source[];
enum { CONDUCT };
enum { LAYERS = 8 };

static size_t n;
static size_t cells;
static unsigned steps;
static float *start;
static float *heating;

static size_t prepare(bool quick)
{
    n = quick ? 64 : 512;
    cells = n * n * LAYERS;
    steps = quick ? 5 : 1000;
    start = app_random_floats(cells, 0, 1);
    heating = app_random_floats(cells, 0, 0.1F);
    return cells;
}

static void run(void *result)
{
    cw_size size = cw_size3(n, n, LAYERS);
    cw_data *power = app_array_from("power", CW_F32, size, heating);
    cw_data *heat[2];
    heat[0] = app_array_from("even", CW_F32, size, start);
    heat[1] = app_array("odd", CW_F32, size);
    for (unsigned step = 0; step < steps; step++) {
        app_launch(CONDUCT, cw_size2(n, n), cw_size2(64, 4),
                   CW_ARGS(cw_use(heat[step % 2]), cw_use(power), cw_use(heat[(step + 1) % 2]),
                           cw_i32((int32_t)n), cw_i32(LAYERS)));
    }
    app_read(heat[steps % 2], result);
}

/* The two neighbours along an axis. A cell at the edge stands in for the one that it lacks. */
static float neighbours(const float *heat, size_t at, size_t stride, size_t extent)
{
    size_t position = at / stride % extent;
    return heat[position > 0 ? at - stride : at] + heat[position + 1 < extent ? at + stride : at];
}

static void reference(void *result)
{
    float *out = result;
    float *in = app_copy(start, cells);
    for (unsigned step = 0; step < steps; step++) {
        for (size_t at = 0; at < cells; at++) {
            float around = neighbours(in, at, 1, n) + neighbours(in, at, n, n) +
                           neighbours(in, at, n * n, LAYERS);
            out[at] = 0.39F * in[at] + 0.1F * around + heating[at];
        }
        memcpy(in, out, cells * sizeof *in);
    }
    free(in);
}

const app stencil_app = {
    .name = "stencil",
    .title = "3-D stencil, 512 x 512 x 8, 1,000 steps",
    .source = stencil_source,
    .kernels = {"conduct"},
    .result_type = CW_F32,
    .prepare = prepare,
    .run = run,
    .reference = reference,
};
