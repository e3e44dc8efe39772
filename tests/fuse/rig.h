/* A runtime with the programs of this folder, and arrays for them. */
#ifndef TESTS_FUSE_RIG_H
#define TESTS_FUSE_RIG_H

#include "support/test.h"

enum { ITEMS = 4096, SIDE = 64, GROUP = 64, BINS = 16 };

typedef struct rig {
    cw_runtime *runtime;
    cw_program *programs[2]; /* first.cl and second.cl */
} rig;

/* CLWEAVE_TEST_DEVICES, if it is set, replaces the devices. A bare one has no programs. */
rig open_rig(cw_runtime_params params);
rig open_bare_rig(cw_runtime_params params);

/* Any pattern is built as soon as it is seen, but in the background. */
void make_builds_free(const rig *with);
void await_builds(const rig *with);

cw_kernel *kernel_of(const rig *with, size_t program, const char *name);

/* Owned data. With a seed other than 0 it holds numbers from 0 to 1, or any bits if it is of u32.
 */
cw_data *new_array(const rig *with, cw_type type, cw_size size, uint64_t seed);

/* A launch of a kernel of first.cl over ITEMS. */
cw_task launch(const rig *with, cw_graph *graph, const char *name, cw_args args);

#endif
