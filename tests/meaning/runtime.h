/* Two devices with memories of their own, and the kernels of kernels.cl. */
#ifndef TESTS_MEANING_RUNTIME_H
#define TESTS_MEANING_RUNTIME_H

#include "api/fixture.h"
#include "support/dice.h"

static inline cw_runtime *open_two(size_t memory_limit)
{
    cw_runtime *runtime =
        cw_runtime_create(cw_runtime_params(.devices = test_devices("cpu/2"), .no_zero_copy = true,
                                            .memory_limit = memory_limit));
    assert_outcome(cw_runtime_status(runtime), CW_OK, cw_runtime_error(runtime), "");
    return runtime;
}

static inline cw_kernel *open_kernel(cw_runtime *runtime, const char *name)
{
    return cw_kernel_create(runtime, cw_kernel_params(.file = "kernels.cl", .name = name));
}

#endif
