/* The kernels and launches that fusion is measured with, written as separate steps. */
#include "workload.h"

enum { UNKNOWNS = 4096 * GROUP };

const char workload_source[] =
    "#define I get_global_id(0)\n"
    "#define PARTIALS 4096\n"
    "kernel void gain(global const float *a, global float *b) { b[I] = a[I] * 1.5f; }\n"
    "kernel void bias(global const float *a, global float *b) { b[I] = a[I] - 0.4f; }\n"
    "kernel void rectify(global const float *a, global float *b) { b[I] = fabs(a[I]); }\n"
    "kernel void square(global const float *a, global float *b) { b[I] = a[I] * a[I]; }\n"
    "kernel void lift(global const float *a, global float *b) { b[I] = a[I] + 0.1f; }\n"
    "kernel void limit(global const float *a, global float *b) { b[I] = a[I] < 1 ? a[I] : 1; }\n"
    "kernel void decay(global float *a) { a[I] = a[I] * 0.999f + 0.001f; }\n"
    "kernel void copy(global const float *a, global float *b) { b[I] = a[I]; }\n"
    "kernel void clear(global float *a) { a[I] = 0; }\n"
    "kernel void laplace(global const float *p, global float *q) {\n"
    "    int i = I, n = get_global_size(0);\n"
    "    q[i] = 4.01f * p[i] - (i >= 1 ? p[i - 1] : 0) - (i + 1 < n ? p[i + 1] : 0) -\n"
    "           (i >= 1024 ? p[i - 1024] : 0) - (i + 1024 < n ? p[i + 1024] : 0);\n"
    "}\n"
    "float group_sum(local float *sums, float own) {\n"
    "    size_t at = get_local_id(0);\n"
    "    sums[at] = own;\n"
    "    for (size_t step = 128; step > 0; step /= 2) {\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        if (at < step) sums[at] += sums[at + step];\n"
    "    }\n"
    "    return sums[at];\n"
    "}\n"
    "kernel void inner(global const float *a, global const float *b, global float *partial) {\n"
    "    local float sums[256];\n"
    "    float sum = group_sum(sums, a[I] * b[I]);\n"
    "    if (get_local_id(0) == 0) partial[get_group_id(0)] = sum;\n"
    "}\n"
    "float total(local float *sums, global const float *partial) {\n"
    "    float own = 0;\n"
    "    for (int i = get_local_id(0); i < PARTIALS; i += 256) own += partial[i];\n"
    "    return group_sum(sums, own);\n"
    "}\n"
    "/* s has r.r, alpha and beta. */\n"
    "kernel void find_alpha(global const float *partial, global float *s) {\n"
    "    local float sums[256];\n"
    "    float sum = total(sums, partial);\n"
    "    if (I == 0) s[1] = s[0] / sum;\n"
    "}\n"
    "kernel void find_beta(global const float *partial, global float *s) {\n"
    "    local float sums[256];\n"
    "    float sum = total(sums, partial);\n"
    "    if (I == 0) { s[2] = sum / s[0]; s[0] = sum; }\n"
    "}\n"
    "kernel void ascend(global const float *s, global const float *p, global float *x) {\n"
    "    x[I] += s[1] * p[I];\n"
    "}\n"
    "kernel void descend(global const float *s, global const float *q, global float *r) {\n"
    "    r[I] -= s[1] * q[I];\n"
    "}\n"
    "kernel void turn(global const float *s, global const float *r, global float *p) {\n"
    "    p[I] = r[I] + s[2] * p[I];\n"
    "}\n";

const char by_hand_source[] =
    "kernel void six(global const float *a, global float *b) {\n"
    "    float v = fabs(a[I] * 1.5f - 0.4f);\n"
    "    b[I] = min(v * v + 0.1f, 1.0f);\n"
    "}\n"
    "kernel void laplace_inner(global const float *p, global float *q, global float *partial) {\n"
    "    local float sums[256];\n"
    "    laplace(p, q);\n"
    "    float sum = group_sum(sums, p[I] * q[I]);\n"
    "    if (get_local_id(0) == 0) partial[get_group_id(0)] = sum;\n"
    "}\n"
    "kernel void update_inner(global const float *s, global const float *p, global float *x,\n"
    "                         global const float *q, global float *r, global float *partial) {\n"
    "    local float sums[256];\n"
    "    float own_x = x[I] + s[1] * p[I], own_r = r[I] - s[1] * q[I];\n"
    "    x[I] = own_x;\n"
    "    r[I] = own_r;\n"
    "    float sum = group_sum(sums, own_r * own_r);\n"
    "    if (get_local_id(0) == 0) partial[get_group_id(0)] = sum;\n"
    "}\n";

workload stages_workload(bool quick)
{
    size_t n = quick ? 1 << 14 : 1 << 27;
    return (workload){
        .lengths = {n, n, n, n, n, n, n},
        .temporaries = 0x3e,
        .result = 6,
        .pass = {{"gain", n, "01"},
                 {"bias", n, "12"},
                 {"rectify", n, "23"},
                 {"square", n, "34"},
                 {"lift", n, "45"},
                 {"limit", n, "56"}},
        .by_hand = {{"six", n, "06"}},
        .passes = 1,
    };
}

workload tiny_workload(bool quick)
{
    return (workload){
        .lengths = {GROUP, GROUP},
        .result = 1,
        .first = {{"copy", GROUP, "01"}},
        .pass = {{"decay", GROUP, "1"}},
        .passes = quick ? 64 : 20000,
    };
}

/* The arrays are b, x, r, p, q, the sums of the work-groups, and the scalars. */
workload gradients_workload(bool quick)
{
    size_t n = UNKNOWNS;
    return (workload){
        .lengths = {n, n, n, n, n, n / GROUP, 3},
        .result = 1,
        .first = {{"clear", n, "1"},
                  {"copy", n, "02"},
                  {"copy", n, "03"},
                  {"inner", n, "225"},
                  {"find_beta", GROUP, "56"}},
        .pass = {{"laplace", n, "34"},
                 {"inner", n, "345"},
                 {"find_alpha", GROUP, "56"},
                 {"ascend", n, "631"},
                 {"descend", n, "642"},
                 {"inner", n, "225"},
                 {"find_beta", GROUP, "56"},
                 {"turn", n, "623"}},
        .by_hand = {{"laplace_inner", n, "345"},
                    {"find_alpha", GROUP, "56"},
                    {"update_inner", n, "631425"},
                    {"find_beta", GROUP, "56"},
                    {"turn", n, "623"}},
        .passes = quick ? 1 : 100,
    };
}
