/* The workloads, described once for every implementation, and their sequential reference. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BENCH_WIDTH = 8,  /* of the task graphs */
    BENCH_GROUP = 64, /* the work-items of a narrow task */
    BENCH_PERIOD =
        4099 /* arrays repeat after this many elements, which keeps the reference small */
};

/* Every kernel takes its output, its inputs, the task's number and the workload's `parameter`. The
 * first five have one body, and differ in name as unrelated kernels of an application would. */
typedef enum bench_kernel {
    BENCH_TINY,
    BENCH_STREAM,
    BENCH_CRUNCH,
    BENCH_SERIAL,
    BENCH_LENGTHY,
    BENCH_SMOOTH,
    BENCH_JOIN1,
    BENCH_JOIN2,
    BENCH_JOIN3,
    BENCH_JOIN8,
    BENCH_KERNELS
} bench_kernel;

typedef struct bench_signature {
    const char *name;
    unsigned inputs; /* a kernel with none updates its output; the others overwrite it */
} bench_signature;

extern const char bench_source[];
extern const bench_signature bench_signatures[BENCH_KERNELS];

typedef enum bench_pattern {
    BENCH_IN_TURN,   /* task i updates array i % arrays */
    BENCH_PING_PONG, /* a three-point stencil from one array to the other and back */
    BENCH_STENCIL,   /* this and the rest are Task Bench's graphs */
    BENCH_FFT,
    BENCH_TREE,
    BENCH_ALL_TO_ALL
} bench_pattern;

/* Where the arrays are when a timed run starts, and where they must be when it ends. */
typedef enum bench_home { BENCH_ON_DEVICE, BENCH_IN_HEAP, BENCH_IN_PINNED } bench_home;

typedef struct bench_workload {
    bench_pattern pattern;
    bench_kernel kernel; /* of BENCH_IN_TURN */
    bench_home home;
    uint32_t parameter; /* the rounds of arithmetic for each element; a stencil's length */
    size_t tasks;
    size_t arrays;
    size_t elements;     /* of each array, which is also the range of each task */
    bool one_by_one;     /* each task is waited for before the next is submitted */
    double idle_seconds; /* slept at the end of a run */
} bench_workload;

typedef struct bench_task {
    bench_kernel kernel;
    uint32_t number;
    unsigned arrays[1 + BENCH_WIDTH]; /* the output, then the inputs */
} bench_task;

/* A workload with its tasks written out, and one period of what each array should hold. */
typedef struct bench_case {
    bench_workload workload;
    bench_task *tasks;
    uint32_t *expected;
    size_t period;
    size_t group; /* the work-group size */
    size_t array_bytes;
} bench_case;

bench_workload bench_chain(size_t tasks, size_t arrays);
bench_workload bench_graph(bench_pattern pattern, size_t tasks, uint32_t rounds);
bench_workload bench_stream(bench_home home, size_t arrays, size_t elements);
bench_workload bench_crunch(size_t tasks, size_t elements, uint32_t rounds);
bench_workload bench_smooth(size_t tasks, size_t periods);

/* The same with `factor` times fewer tasks. */
bench_workload bench_shrunk(bench_workload workload, size_t factor);

bool bench_same_workload(const bench_workload *a, const bench_workload *b);

bench_case bench_case_open(const bench_workload *workload);
void bench_case_close(bench_case *work);

/* Applies one run to the expected contents. */
void bench_case_advance(bench_case *work);

/* Writes the expected contents of an array. */
void bench_case_fill(const bench_case *work, size_t array, uint32_t *values);

/* Fails the worker unless every element is as expected. */
void bench_case_verify(const bench_case *work, size_t array, const uint32_t *values);

#endif
