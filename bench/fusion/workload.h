/* A list of launches over arrays of floats, and the two ways to run it. Every call exits on
 * failure.
 */
#ifndef BENCH_FUSION_WORKLOAD_H
#define BENCH_FUSION_WORKLOAD_H

#include <clweave/clweave.h>

enum { MOST_ARRAYS = 10, MOST_LAUNCHES = 9, MOST_POINTERS = 6, GROUP = 256 };

typedef struct launch {
    const char *kernel;
    size_t items;
    const char *arrays; /* a digit for each argument */
} launch;

typedef struct workload {
    size_t lengths[MOST_ARRAYS]; /* up to the first 0 */
    unsigned temporaries;        /* a bit for each array that need not outlast a run */
    size_t result;               /* an array */
    launch first[MOST_LAUNCHES]; /* once a run; both lists end with no kernel */
    launch pass[MOST_LAUNCHES];
    launch by_hand[MOST_LAUNCHES]; /* that pass with kernels that do several steps, or none */
    size_t passes;
} workload;

extern const char workload_source[];
extern const char by_hand_source[]; /* follows that */

workload stages_workload(bool quick);
workload tiny_workload(bool quick);
workload gradients_workload(bool quick);

/* What all arrays start with. */
static inline float initial_value(size_t index)
{
    return (float)((uint32_t)index * 2654435761U >> 8) * 0x1p-24F;
}

/* Each keeps one workload in static variables. `run` blocks. */
typedef struct contender {
    void (*open)(const workload *work, const char *kind, const cw_runtime_params *params);
    void (*run)(void);

    /* Reads the result first. */
    void (*close)(float *result);
} contender;

extern const contender on_clweave;
extern const contender on_opencl;

/* The share of its last run's launches that were fused. */
double clweave_fused_share(void);

#endif
