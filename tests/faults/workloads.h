/* Small programs on the public API that between them make every kind of driver call. */
#ifndef TESTS_FAULTS_WORKLOADS_H
#define TESTS_FAULTS_WORKLOADS_H

#include "base/error.h"

/* Each fails the test on a wrong result, and leaves any error that the library gave in `error`. */
typedef void (*workload)(cw_runtime *runtime, cwi_error *error);

/* Fills, copies and library tasks over borrowed and owned data; it builds no program. */
void move_data(cw_runtime *runtime, cwi_error *error);

/* A stencil in two parts, whose signature has a typedef, and a sampled three-channel image. */
void run_kernels(cw_runtime *runtime, cwi_error *error);

#endif
