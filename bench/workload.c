/* The workloads, described once for every implementation, and their sequential reference. */
#include "workload.h"
#include "worker.h"

#include <stdlib.h>
#include <string.h>

#define IN_PLACE(name)                                                                             \
    "kernel void " name "(global uint *x, uint number, uint rounds)\n"                             \
    "{\n"                                                                                          \
    "    size_t i = get_global_id(0);\n"                                                           \
    "    x[i] = advance(x[i] + number, rounds);\n"                                                 \
    "}\n"

#define IN(name) "const global uint *" name ", "
#define JOIN(name, inputs, sum)                                                                    \
    "kernel void " name "(global uint *out, " inputs "uint number, uint rounds)\n"                 \
    "{\n"                                                                                          \
    "    size_t i = get_global_id(0);\n"                                                           \
    "    out[i] = advance(number + " sum ", rounds);\n"                                            \
    "}\n"

/* clang-format off */
const char bench_source[] =
    "uint advance(uint x, uint rounds)\n"
    "{\n"
    "    for (uint i = 0; i < rounds; i++)\n"
    "        x = x * 1664525u + 1013904223u;\n"
    "    return x;\n"
    "}\n"
    IN_PLACE("tiny")
    IN_PLACE("stream")
    IN_PLACE("crunch")
    IN_PLACE("serial")
    IN_PLACE("lengthy")
    "kernel void smooth(global uint *out, const global uint *in, uint number, uint length)\n"
    "{\n"
    "    uint i = get_global_id(0);\n"
    "    uint left = i ? i - 1 : length - 1;\n"
    "    uint right = i + 1 < length ? i + 1 : 0;\n"
    "    out[i] = number + in[left] + 3 * in[i] + 5 * in[right];\n"
    "}\n"
    JOIN("join1", IN("a"), "a[i]")
    JOIN("join2", IN("a") IN("b"), "a[i] + 3 * b[i]")
    JOIN("join3", IN("a") IN("b") IN("c"), "a[i] + 3 * b[i] + 5 * c[i]")
    JOIN("join8", IN("a") IN("b") IN("c") IN("d") IN("e") IN("f") IN("g") IN("h"),
         "a[i] + 3 * b[i] + 5 * c[i] + 7 * d[i] + 9 * e[i] + 11 * f[i] + 13 * g[i] + 15 * h[i]");
/* clang-format on */

const bench_signature bench_signatures[BENCH_KERNELS] = {
    {"tiny", 0},   {"stream", 0}, {"crunch", 0}, {"serial", 0}, {"lengthy", 0},
    {"smooth", 1}, {"join1", 1},  {"join2", 2},  {"join3", 3},  {"join8", 8},
};

enum { WIDE_GROUP = 256, FFT_STAGES = 3, TREE_ROOT_TASKS = 1 + 2 + 4 };

bench_workload bench_chain(size_t tasks, size_t arrays)
{
    return (bench_workload){.kernel = BENCH_TINY,
                            .parameter = 1,
                            .tasks = tasks,
                            .arrays = arrays,
                            .elements = BENCH_GROUP};
}

bench_workload bench_graph(bench_pattern pattern, size_t tasks, uint32_t rounds)
{
    /* Reusing an array makes its writer wait for the old readers. In a symmetric pattern those are
     * its predecessors anyway; the others get enough rows to keep such edges far behind. */
    size_t rows = pattern == BENCH_STENCIL || pattern == BENCH_ALL_TO_ALL ? 2 : 8;
    return (bench_workload){.pattern = pattern,
                            .parameter = rounds,
                            .tasks = tasks,
                            .arrays = rows * BENCH_WIDTH,
                            .elements = BENCH_GROUP};
}

bench_workload bench_stream(bench_home home, size_t arrays, size_t elements)
{
    return (bench_workload){.kernel = BENCH_STREAM,
                            .home = home,
                            .parameter = 1,
                            .tasks = arrays,
                            .arrays = arrays,
                            .elements = elements};
}

bench_workload bench_crunch(size_t tasks, size_t elements, uint32_t rounds)
{
    return (bench_workload){.kernel = BENCH_CRUNCH,
                            .parameter = rounds,
                            .tasks = tasks,
                            .arrays = 1,
                            .elements = elements};
}

bench_workload bench_smooth(size_t tasks, size_t periods)
{
    return (bench_workload){.pattern = BENCH_PING_PONG,
                            .parameter = (uint32_t)(periods * BENCH_PERIOD),
                            .tasks = tasks,
                            .arrays = 2,
                            .elements = periods * BENCH_PERIOD};
}

bench_workload bench_shrunk(bench_workload workload, size_t factor)
{
    workload.tasks = (workload.tasks + factor - 1) / factor;
    if (workload.home != BENCH_ON_DEVICE) {
        workload.arrays = workload.tasks;
    }
    return workload;
}

bool bench_same_workload(const bench_workload *a, const bench_workload *b)
{
    return a->pattern == b->pattern && a->kernel == b->kernel && a->home == b->home &&
           a->parameter == b->parameter && a->tasks == b->tasks && a->arrays == b->arrays &&
           a->elements == b->elements && a->one_by_one == b->one_by_one &&
           a->idle_seconds == b->idle_seconds;
}

static bool depends(bench_pattern pattern, size_t step, unsigned column, unsigned on)
{
    unsigned distance = column > on ? column - on : on - column;
    switch (pattern) {
    case BENCH_STENCIL:
        return distance <= 1;
    case BENCH_FFT:
        return distance == 0 || distance == 1U << step % FFT_STAGES;
    case BENCH_TREE:
        return on == column / 2;
    default:
        return true;
    }
}

static bench_task graph_task(const bench_workload *workload, size_t number)
{
    size_t step = number / BENCH_WIDTH;
    unsigned column = number % BENCH_WIDTH;
    if (workload->pattern == BENCH_TREE) {
        /* The width doubles from one task until it is full. */
        size_t past_root = number - TREE_ROOT_TASKS;
        bool in_root = number < TREE_ROOT_TASKS;
        step = in_root ? (size_t)(number > 0) + (number > 2) : 3 + past_root / BENCH_WIDTH;
        column = (unsigned)(in_root ? number + 1 - (1U << step) : past_root % BENCH_WIDTH);
    }
    size_t rows = workload->arrays / BENCH_WIDTH;
    bench_task task = {.arrays = {(unsigned)((step + 1) % rows * BENCH_WIDTH) + column}};
    unsigned inputs = 0;
    for (unsigned on = 0; on < BENCH_WIDTH; on++) {
        if (depends(workload->pattern, step, column, on)) {
            task.arrays[++inputs] = (unsigned)(step % rows * BENCH_WIDTH) + on;
        }
    }
    task.kernel = inputs == BENCH_WIDTH ? BENCH_JOIN8 : BENCH_JOIN1 + inputs - 1;
    return task;
}

static bench_task task_at(const bench_workload *workload, size_t number)
{
    if (workload->pattern == BENCH_IN_TURN) {
        return (bench_task){workload->kernel, 0, {(unsigned)(number % workload->arrays)}};
    }
    if (workload->pattern == BENCH_PING_PONG) {
        return (bench_task){BENCH_SMOOTH, 0, {(number + 1) % 2, number % 2}};
    }
    return graph_task(workload, number);
}

bench_case bench_case_open(const bench_workload *workload)
{
    size_t elements = workload->elements;
    bench_case work = {
        .workload = *workload,
        .tasks = bench_allocate(workload->tasks * sizeof(bench_task)),
        .period = elements < BENCH_PERIOD ? elements : BENCH_PERIOD,
        .group = elements < WIDE_GROUP ? elements : WIDE_GROUP,
        .array_bytes = elements * sizeof(uint32_t),
    };
    work.expected = bench_allocate(workload->arrays * work.period * sizeof(uint32_t));
    for (size_t at = 0; at < workload->arrays * work.period; at++) {
        work.expected[at] = (uint32_t)at * 2654435761U;
    }
    for (size_t number = 0; number < workload->tasks; number++) {
        work.tasks[number] = task_at(workload, number);
        work.tasks[number].number = (uint32_t)number;
    }
    return work;
}

void bench_case_close(bench_case *work)
{
    free(work->tasks);
    free(work->expected);
    *work = (bench_case){0};
}

/* The map x -> scale * x + shift. */
typedef struct affine {
    uint32_t scale;
    uint32_t shift;
} affine;

/* What the kernels' loop computes, by repeated squaring. */
static affine jump(uint32_t rounds)
{
    affine total = {1, 0};
    for (affine step = {1664525U, 1013904223U}; rounds; rounds /= 2) {
        if (rounds % 2) {
            total = (affine){step.scale * total.scale, step.scale * total.shift + step.shift};
        }
        step = (affine){step.scale * step.scale, step.scale * step.shift + step.shift};
    }
    return total;
}

static uint32_t result_at(const bench_case *work, const bench_task *task, size_t at, affine loop)
{
    size_t period = work->period;
    if (task->kernel == BENCH_SMOOTH) {
        const uint32_t *in = work->expected + task->arrays[1] * period;
        return task->number + in[(at + period - 1) % period] + 3 * in[at] +
               5 * in[(at + 1) % period];
    }
    unsigned inputs = bench_signatures[task->kernel].inputs;
    uint32_t sum = inputs ? 0 : work->expected[task->arrays[0] * period + at];
    for (unsigned input = 0; input < inputs; input++) {
        sum += (2 * input + 1) * work->expected[task->arrays[1 + input] * period + at];
    }
    return loop.scale * (sum + task->number) + loop.shift;
}

void bench_case_advance(bench_case *work)
{
    affine loop = jump(work->workload.parameter);
    for (size_t number = 0; number < work->workload.tasks; number++) {
        const bench_task *task = &work->tasks[number];
        for (size_t at = 0; at < work->period; at++) {
            work->expected[task->arrays[0] * work->period + at] = result_at(work, task, at, loop);
        }
    }
}

static size_t bytes_from(const bench_case *work, size_t at)
{
    size_t left = work->workload.elements - at;
    return (left < work->period ? left : work->period) * sizeof(uint32_t);
}

void bench_case_fill(const bench_case *work, size_t array, uint32_t *values)
{
    for (size_t at = 0; at < work->workload.elements; at += work->period) {
        memcpy(values + at, work->expected + array * work->period, bytes_from(work, at));
    }
}

void bench_case_verify(const bench_case *work, size_t array, const uint32_t *values)
{
    for (size_t at = 0; at < work->workload.elements; at += work->period) {
        if (memcmp(values + at, work->expected + array * work->period, bytes_from(work, at)) != 0) {
            bench_fail("wrong result in array %zu, within %zu elements of element %zu", array,
                       work->period, at);
        }
    }
}
