/* Three loops over one small array, each of which isolates a cost of scheduling. */
#include "apps/app.h"

extern const char loops_source[];
enum { STIR, SAMPLE };
enum { GROUP = 64, STIRS_A_SCALAR = 4, STIRS_A_GRAPH = 20 };

static size_t count;
static unsigned passes;
static uint32_t *start;
static cw_data *array;

static uint32_t scramble(uint32_t value, uint32_t salt)
{
    return (value ^ value >> 15) * 2654435761U + salt;
}

static size_t prepare(size_t elements, unsigned times)
{
    count = elements;
    passes = times;
    start = allocate(count, sizeof *start);
    for (size_t at = 0; at < count; at++) {
        start[at] = app_random_below(UINT32_MAX);
    }
    return count;
}

static void upload(void)
{
    array = app_array_from("values", CW_U32, cw_size1(count), start);
}

static void stir(uint32_t salt)
{
    app_launch(STIR, cw_size1(count), cw_size1(GROUP), CW_ARGS(cw_use(array), cw_u32(salt)));
}

static void stir_on_host(uint32_t *values, uint32_t salt)
{
    for (size_t at = 0; at < count; at++) {
        values[at] = scramble(values[at], salt);
    }
}

/* ---- Short kernels, and a scalar that feeds the next pass ---- */

static size_t prepare_feedback(bool quick)
{
    return quick ? prepare(256, 4) : prepare(1 << 16, 500);
}

static void run_feedback(void *result)
{
    upload();
    cw_data *scalar = app_array("scalar", CW_U32, cw_size1(1));
    uint32_t salt = 0;
    for (unsigned pass = 0; pass < passes; pass++) {
        for (unsigned step = 0; step < STIRS_A_SCALAR; step++) {
            stir(salt + step);
        }
        app_launch(SAMPLE, cw_size1(1), cw_size1(1),
                   CW_ARGS(cw_use(array), cw_use(scalar), cw_u32(pass)));
        app_read(scalar, &salt);
    }
    app_read(array, result);
}

static void reference_feedback(void *result)
{
    uint32_t *values = memcpy(result, start, count * sizeof *values);
    uint32_t salt = 0;
    for (unsigned pass = 0; pass < passes; pass++) {
        for (unsigned step = 0; step < STIRS_A_SCALAR; step++) {
            stir_on_host(values, salt + step);
        }
        salt = values[pass];
    }
}

const app feedback_app = {
    .name = "feedback",
    .title = "Five short kernels, then a scalar read that feeds the next of 500 passes",
    .source = loops_source,
    .kernels = {"stir", "sample"},
    .result_type = CW_U32,
    .prepare = prepare_feedback,
    .run = run_feedback,
    .reference = reference_feedback,
    .is_unfused = true,
};

/* ---- One graph, submitted again and again ---- */

static size_t prepare_resubmit(bool quick)
{
    return prepare(GROUP, quick ? 4 : 500);
}

static void launch_graph(void)
{
    for (unsigned step = 0; step < STIRS_A_GRAPH; step++) {
        stir(step);
    }
}

static void run_resubmit(void *result)
{
    upload();
    app_repeat(passes, launch_graph);
    app_read(array, result);
}

static void reference_resubmit(void *result)
{
    memcpy(result, start, count * sizeof *start);
    for (unsigned step = 0; step < passes * STIRS_A_GRAPH; step++) {
        stir_on_host(result, step % STIRS_A_GRAPH);
    }
}

const app resubmit_app = {
    .name = "resubmit",
    .title = "One graph of 20 tiny kernels, submitted 500 times",
    .source = loops_source,
    .kernels = {"stir"},
    .result_type = CW_U32,
    .prepare = prepare_resubmit,
    .run = run_resubmit,
    .reference = reference_resubmit,
    .is_unfused = true,
};

/* ---- Uneven work ---- */

static size_t prepare_skewed(bool quick)
{
    return quick ? prepare(1024, 3) : prepare(1 << 14, 10);
}

static void run_skewed(void *result)
{
    upload();
    for (unsigned pass = 0; pass < passes; pass++) {
        app_launch(STIR, cw_size1(count), cw_size1(16), CW_ARGS(cw_use(array)));
    }
    app_read(array, result);
}

static void reference_skewed(void *result)
{
    uint32_t *values = memcpy(result, start, count * sizeof *values);
    for (unsigned pass = 0; pass < passes; pass++) {
        for (uint32_t id = 0; id < count; id++) {
            for (uint32_t round = 0; round <= id * id >> 15; round++) {
                values[id] = scramble(values[id], round);
            }
        }
    }
}

const app skewed_app = {
    .name = "skewed",
    .title = "Work that grows with the square of the id, 10 times, on four CPU sub-devices",
    .source = loops_source,
    .kernels = {"stir_skewed"},
    .result_type = CW_U32,
    .prepare = prepare_skewed,
    .run = run_skewed,
    .reference = reference_skewed,
};
