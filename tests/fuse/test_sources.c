/* Sources that a compiler could treat differently once they stand in one kernel. */
#include "fuse/rig.h"

#include "base/error.h"

#include <stdlib.h>

enum { MOST_KERNELS = 3, ARRAYS = 3 };

/* Each kernel is a program of its own, and takes the arrays a, b and c. */
typedef struct sample {
    const char *preludes[MOST_KERNELS];
    const char *bodies[MOST_KERNELS];
    const char *why; /* the last is not fused, or NULL */
} sample;

static rig plain, eager;

static void close_rigs(void)
{
    cw_runtime_destroy(plain.runtime);
    cw_runtime_destroy(eager.runtime);
}

static cw_kernel *make_kernel(const rig *with, const char *prelude, const char *body)
{
    char *source =
        cwi_format("#define I get_global_id(0)\n%s\nkernel void own(global float *restrict a, "
                   "global float b[], global float *restrict c) { %s }",
                   prelude ? prelude : "", body);
    cw_kernel *kernel =
        cw_kernel_create(with->runtime, cw_kernel_params(.source = source, .name = "own"));
    free(source);
    return kernel;
}

static cw_graph *build(const rig *with, const sample *given, cw_data **arrays, cw_task *last)
{
    cw_graph *graph = cw_graph_create(with->runtime);
    for (size_t i = 0; i < ARRAYS; i++) {
        arrays[i] = new_array(with, CW_F32, cw_size1(ITEMS), i + 1);
    }
    for (size_t i = 0; i < MOST_KERNELS && given->bodies[i]; i++) {
        *last = cw_graph_add_kernel(
            graph, cw_task_params(.kernel = make_kernel(with, given->preludes[i], given->bodies[i]),
                                  .range = cw_size1(ITEMS), .local = cw_size1(256),
                                  .args = CW_ARGS(cw_use(arrays[0]), cw_use(arrays[1]),
                                                  cw_use(arrays[2]))));
    }
    assert_outcome(cw_graph_status(graph), CW_OK, cw_graph_error(graph), "");
    return graph;
}

static void try_sample(sample given)
{
    static float values[2][ITEMS];
    if (!plain.runtime) {
        plain = open_rig((cw_runtime_params){.no_fuse = true});
        eager = open_rig((cw_runtime_params){.eager_fuse = true});
        after_all_tests = close_rigs;
    }
    cw_data *arrays[2][ARRAYS];
    cw_task last = 0;
    cw_graph *graph = build(&eager, &given, arrays[0], &last);
    if (given.why) {
        assert_outcome(CW_OK, CW_OK, cw_graph_explain(graph, last)->why_unfused, given.why);
        return;
    }
    uint64_t before = totals_of(eager.runtime).fused_launches;
    assert_runs(graph);
    assert_true(totals_of(eager.runtime).fused_launches - before >= last);
    graph = build(&plain, &given, arrays[1], &last);
    assert_runs(graph);
    for (size_t i = 0; i < ARRAYS; i++) {
        assert_ok(cw_data_read(arrays[0][i], cw_box_all(), values[0]));
        assert_ok(cw_data_read(arrays[1][i], cw_box_all(), values[1]));
        assert_memory_equal(values[0], values[1], sizeof values[0]);
    }
}

TEST(a_value_stays_unknown_to_its_second_reader)
{
    try_sample(
        (sample){.bodies = {"b[I] = 0.1f;", "c[I] = a[I] * b[I];", "a[I] = b[I] * 9.7f - c[I];"}});
}

TEST(restrict_in_a_kernel_with_barriers_promises_nothing_of_the_stages_before)
{
    try_sample(
        (sample){.bodies = {"b[I] = *(a + I) * 2;",
                            "local float all[256]; all[get_local_id(0)] = b[I]; a[I] = 0;"
                            "barrier(CLK_LOCAL_MEM_FENCE); c[I] = all[get_local_id(0) ^ 1];"}});
}

/* NVIDIA's compiler would read b before it is written. */
TEST(nor_does_it_in_a_kernel_that_is_called)
{
    try_sample(
        (sample){.bodies = {"*(b + I) += a[I]; *(c + I) = 3;", "a[I] = *(c + I) + *(b + I);"}});
}

TEST(a_product_that_stands_beside_its_sum_may_be_in_any_branch_or_loop)
{
    try_sample((sample){
        .bodies = {
            "if (a[I] > 0.5f) b[I] = a[I] * c[I] + 1; else b[I] = a[I] * b[I] - c[I] * c[I];",
            "float s = 0; for (int j = 0; j < 9; j++) s += b[I] * j; c[I] = sin(s * 2) / 3;"}});
}

TEST(a_loop_may_sum_and_scale_each_element_in_its_own_pass)
{
    try_sample((sample){
        .bodies = {
            "for (int i = I; i < 4096; i += get_global_size(0)) b[i] = (b[i] - 0.3f) * 0.7f;",
            "c[I] = b[I] * b[I] * 0.5f + 1;"}});
}

TEST(one_that_a_compiler_is_free_to_contract_keeps_its_kernel_apart)
{
    static const char *const bodies[] = {
        "float t = a[I] * b[I]; if (c[I] > 0.4f) c[I] += t;",
        "float t = a[I] * b[I], u = t + 1; if (t > 0.4f) c[I] = u;",
        "c[I] += a[I] > 0.4f ? a[I] * b[I] : 0;",
        "float t = a[I] * b[I], u = b[I] * c[I]; c[I] = t + u;",
        "float t = a[I] * b[I]; c[I] = sin(c[I]); b[I] = t - 1;",
        "float t = a[I] * b[I]; for (int j = 0; j < 9; j++) t += c[I]; c[I] = t;",
        "float t = 0, s = 0; for (int j = 0; j < 9; j++) { s += t; t = a[I] * s; } c[I] = s;",
        "float t[2] = {a[I] * b[I], 0}; if (c[I] > 0.4f) c[I] += t[I & 1];",
        "b[I] *= a[I]; if (c[I] > 0.4f) b[I] += 1;",
        "if (c[I] > 0.4f) c[I] = half_of(a[I]) + 1; else c[I] = 0;",
        "float t = a[I] * b[I]; if (t > 0.4f) c[I] = 1.0f * t + 3;",
        "float h = 0.5f, t = a[I] * b[I]; if (t > 0.4f) c[I] = h * h + t;",
        "float u, t = a[I] * b[I], s = sincos(c[I], &u); c[I] = (t + 1) * s * u;",
        "float p[4]; vstore4((float4)a[I] * 3, 0, p); if (b[I] > 0.4f) c[I] = p[1] + 1;",
        "float p[2] = {a[I] * 3, 0}; if (b[I] > 0.4f) c[I] = vload2(0, p).x + 1;",
        "pair p = {0}; for (int j = 0; j < 3; j++) { c[I] += p.x; p = pair_of(a[I]); }",
    };
    static const char prelude[] = "typedef struct { float x, y; } pair;\n"
                                  "float half_of(float v) { return v * 0.49f; }\n"
                                  "pair pair_of(float v) { return (pair){v * v, 1}; }";
    for (size_t i = 0; i < sizeof bodies / sizeof *bodies; i++) {
        try_sample((sample){.preludes = {NULL, prelude},
                            .bodies = {"b[I] = a[I];", bodies[i]},
                            .why = "may or may not contract"});
    }
}

TEST(functions_that_macros_define_may_clash)
{
    try_sample((sample){
        .preludes = {"#define MAKE(n) float n##_of(float v) { return v + 1; }\nMAKE(value)",
                     "#define MAKE(n) float n##_of(float v) { return v * 3; }\nMAKE(value)"},
        .bodies = {"b[I] = value_of(a[I]);", "c[I] = value_of(b[I]) * (1 & (b[I] > 1.5f));"}});
}

TEST(launches_stay_apart_where_together_they_would_be_compiled_differently)
{
    static const char histogram[] =
        "uint h[1024]; for (int i = 0; i < 1024; i++) h[i] = i; b[I] += h[(int)a[I]];";
    try_sample((sample){.bodies = {"b[I] = sin(I * 0.01f);", "c[I] = b[I] * cos(I * 0.01f);"},
                        .why = "floats from ids"});
    try_sample((sample){
        .preludes = {"#if 1 && defined(__restrict__)\n#define K 1\n#else\n#define K 2\n#endif"},
        .bodies = {"b[I] = K;", "b[I] += 1;"},
        .why = "test or undefine `restrict`"});
    try_sample((sample){.bodies = {histogram, histogram}, .why = "private arrays"});
    try_sample((sample){.preludes = {"float max(float v, int n) { return v * n; }"},
                        .bodies = {"b[I] = max(a[I], 0.75f);", histogram},
                        .why = "overloads"});
}
