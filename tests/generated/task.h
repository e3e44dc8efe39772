/* Hands a launch to the library. */
#ifndef TESTS_GENERATED_TASK_H
#define TESTS_GENERATED_TASK_H

#include "generated/launch.h"
#include "graph/graph.h"

/* A graph of one task, and its data. */
typedef struct trial {
    cw_data *data[POINTER_COUNT];
    cw_arg arguments[ARGUMENT_COUNT];
    int32_t values[ARGUMENT_COUNT][4];
    cw_graph *graph;
} trial;

/* Creates the data, on `hosts` unless that is NULL, and the arguments, which declare nothing. */
void prepare_trial(trial *out, cw_runtime *runtime, const launch *run,
                   uint8_t (*hosts)[ARRAY_ROOM]);

void set_scalars(trial *of, const scalars *given);

/* Starts a new graph with the present arguments. False if the task is refused. */
bool add_task(trial *to, cw_runtime *runtime, cw_kernel *kernel, const launch *run, size_t split);

void release_trial(trial *done);

static inline const cwi_task *task_of(const trial *added)
{
    return &added->graph->body->tasks.items[0];
}

#endif
