/* A runtime with the kernels that the tests of views share. */
#ifndef TESTS_VIEW_RIG_H
#define TESTS_VIEW_RIG_H

#include "support/test.h"

#include <clweave/view.h>

typedef struct view_rig {
    cw_runtime *runtime;
    cw_program *program;
} view_rig;

view_rig open_rig(const cw_runtime_params *params);

/* Two devices with memory of their own. */
view_rig open_two_devices(void);

cw_kernel *kernel_of(view_rig rig, const char *name);

/* The argument that tells `bump` and `mix_diagonal` the shape of their arrays. */
cw_arg shape_argument(uint32_t shape[4], cw_size size, size_t channels);

#endif
