/* The runtime and the kernels that the shapes run on. Every call exits on failure. */
#ifndef BENCH_GROWTH_MACHINE_H
#define BENCH_GROWTH_MACHINE_H

#include "harness/allocate.h"

#include <clweave/clweave.h>

/* Their parameters are all uint or pointers to it; machine.c has the source. */
typedef enum kernel_name { ELIMINATE, NUMBER, REVERSE, ACCUMULATE, KERNEL_COUNT } kernel_name;

typedef struct machine {
    cw_runtime *runtime;
    cw_kernel *kernels[KERNEL_COUNT];
    bool computes; /* false on simulated GPUs, where no kernel runs and no value moves */
} machine;

/* One or two simulated GPUs, or for 0 a CPU device with memory of its own. */
machine machine_open(unsigned simulated_gpus);

/* Owned data of uint. The first starts undefined, and in the last each value is its position. */
cw_data *machine_array(const machine *on, cw_size size);
cw_data *machine_scalar(const machine *on, uint32_t value);
cw_data *machine_numbered(const machine *on, cw_size size);

/* Adds a task that adds the first value of `from` to `counter`. */
void machine_accumulate(const machine *on, cw_graph *graph, cw_data *from, cw_data *counter);

void machine_run(cw_graph *graph);

/* All the values, to be freed. */
uint32_t *machine_read(cw_data *data);

cw_view machine_map(cw_data *data, cw_box box, cw_mode mode);

void expect_status(cw_status found, cw_status wanted, const char *reason);

/* A machine that computes is judged by its values, and the other by its launches. */
void expect_launches(const machine *on, size_t wanted);
void expect_value(const machine *on, uint32_t found, size_t wanted);
void expect_scalar(const machine *on, cw_data *scalar, size_t wanted);

#endif
