/* A described machine with a few small kernels, for tests of how the scheduler behaves on it. */
#ifndef TESTS_SIM_RIG_H
#define TESTS_SIM_RIG_H

#include "backend/sim/sim.h"
#include "support/test.h"

enum { RIG_MAX_DEVICES = 4 };

/* All work on u32 and take `seconds_per_item`. */
typedef enum rig_kernel {
    RIG_COUNT, /* (out, value): out = index + value */
    RIG_STEP,  /* (in, out): out = rig_step(in) */
    RIG_ADD,   /* (a, b, out) */
    RIG_BLUR,  /* (in, out): out = the sum of in and its neighbours above and below */
    RIG_KERNELS
} rig_kernel;

typedef struct rig {
    /* Set these before rig_open. */
    cwi_sim_device devices[RIG_MAX_DEVICES];
    unsigned device_count;
    double seconds_per_item;
    double (*count_seconds)(const cwi_launch *launch); /* optional: what RIG_COUNT takes more */
    bool only_times;                                   /* no kernel runs and no data moves */
    const char *cache;
    const char *policy;
    cwi_device_set unbuilt;
    uint64_t packable; /* of every kernel */
    bool eager_fuse;
    void (*prepare)(struct rig *r); /* optional: is given the backend before the runtime is */

    /* Faults, to be set at any time. Each counts down the launches or allocations of `victim`, and
     * strikes the one that takes it to 0. */
    unsigned victim;
    size_t spike_in; /* it takes 500 times as long */
    size_t loss_in;
    size_t refusal_in;
    size_t failure_in; /* the driver refuses the launch */

    cwi_backend *backend;
    cw_runtime *runtime;
    cw_kernel *kernels[RIG_KERNELS];
    cwi_sim_kernel described[RIG_KERNELS];
    size_t refusals;
    size_t held_bytes[RIG_MAX_DEVICES];
    size_t peak_bytes[RIG_MAX_DEVICES]; /* as the device saw it, not as the library reports it */
    size_t items[RIG_MAX_DEVICES];
    size_t copies;
    size_t host_bytes;
    size_t peak_host_bytes;
    size_t launches_under_way; /* submitted, and not reported */
    size_t most_under_way;
    size_t warnings;
    bool logs_unlocked;
} rig;

void rig_open(rig *r);
void rig_close(rig *r);

static inline uint32_t rig_step(uint32_t value)
{
    return 3 * value + 1;
}

/* Finds an element of the data at a position among the arguments. */
typedef struct rig_memory {
    uint32_t *(*element)(void *context, size_t position, size_t index);
    void *context;
} rig_memory;

/* What a kernel does for element `i`. Of `args` it looks only at the values. */
void rig_work_item(rig_kernel kernel, const size_t range[2], const cwi_launch_arg *args, size_t i,
                   rig_memory memory);

cw_data *rig_data(const rig *r, const char *name, cw_size size);

/* Owned data that holds its own indices. */
cw_data *rig_ramp(const rig *r, const char *name, cw_size size);

/* Adds a launch over the whole of `out`, on one device or, for RIG_ANYWHERE, any. */
enum { RIG_ANYWHERE = -1 };
void rig_add_step(const rig *r, cw_graph *graph, cw_data *in, cw_data *out, int device);

/* Asserts that element i of the data is scale * i + offset. */
void assert_line(cw_data *data, uint32_t scale, uint32_t offset);

#endif
