/* The implementations that are compared, and what they share. */
#ifndef BENCH_IMPLEMENTATIONS_H
#define BENCH_IMPLEMENTATIONS_H

#include "worker.h"

#include <clweave/opencl.h>

extern const bench_implementation bench_on_clweave;
extern const bench_implementation bench_on_opencl;
extern const bench_implementation bench_on_starpu; /* only if BENCH_HAS_STARPU */

/* Plain OpenCL that copies pinned arrays up and down at once, with no kernel: the link's limit. */
extern const bench_implementation bench_on_link;

/* clweave on one simulated GPU. No kernel runs, so only the number of launches is verified. */
extern const bench_implementation bench_on_core;

enum { BENCH_STARPU_VARIANTS = 9 };
extern const char *const bench_starpu_variants[BENCH_STARPU_VARIANTS][2]; /* scheduler, pipeline */

/* ---- For code on clweave ---- */

struct cwi_sim_machine;

cw_runtime *bench_simulate(const struct cwi_sim_machine *machine);

/* Runs the graph, and fails the worker unless that succeeds. */
void bench_run_graph(cw_graph *graph);

/* On all the runtime's devices so far. */
uint64_t bench_launches(cw_runtime *runtime);

/* ---- For code on OpenCL ---- */

void bench_check(cl_int status, const char *call);
const char *bench_device_name(cl_device_id id);

/* Enqueues a task. `buffers` are those of its arrays, in order. */
void bench_launch(cl_command_queue queue, cl_kernel kernel, const bench_case *work,
                  const bench_task *task, const cl_mem *buffers);

/* A gauge: 1 if the machine has a GPU, or else 0. */
double bench_has_gpu(const bench_workload *workload, unsigned variant);

#endif
