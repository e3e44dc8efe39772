/* Runtimes on real devices with the kernels of kernels.cl, and tasks that tests often need. */
#ifndef TESTS_API_FIXTURE_H
#define TESTS_API_FIXTURE_H

#include "support/test.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <uv.h>

typedef struct fixture {
    cw_runtime *runtime;
    cw_program *program;
    cw_kernel *advance;
} fixture;

/* Two devices, unless `params` names others. */
fixture open_fixture(const cw_runtime_params *params);

/* Two devices, with memories of their own or working in place. They last until the program ends. */
const fixture *apart(void);
const fixture *in_place(void);

/* On the CPU cut into so many sub-devices. Skips the test if its driver cannot do that. */
fixture open_cpu_fixture(unsigned pieces);

/* Whether all of the devices have it. */
bool has_extension(const fixture *f, const char *name);

/* Ends the fixture and skips the test unless its devices are PoCL's, which alone work in place and
 * give sub-devices cores of their own. */
void require_pocl(const fixture *f);

cw_kernel *kernel_named(const fixture *f, const char *name);

/* Owned data of u32: unwritten, or holding its own indices. */
cw_data *new_words(const fixture *f, const char *name, cw_size size);
cw_data *new_ramp(const fixture *f, const char *name, cw_size size);

/* Restricts a task to one device; the list lasts until the end of the block. */
#define ON_DEVICE(f, position) CW_DEVICES(cw_runtime_device((f)->runtime, position))

/* Adds out = 3 * in + 1 over one dimension, which may be in place. `devices` may be ANYWHERE. */
#define ANYWHERE ((cw_devices){0})
cw_task add_advance(const fixture *f, cw_graph *graph, cw_data *in, cw_data *out,
                    cw_devices devices);

/* What `steps` advances make of a value. */
uint32_t advanced(uint32_t value, size_t steps);

/* Asserts that the data is a ramp after that many advances. */
void assert_advanced(cw_data *data, size_t steps);

/* Holds a task until the test lets it go. All zero is closed. */
typedef struct gate {
    atomic_uint entered;
    atomic_bool is_open;
    atomic_bool saw_cancellation;
} gate;

/* A task's function, for a gate as `user`. It also ends when its run is cancelled. */
int wait_at_gate(cw_call *call, void *user);

/* Adds a host task that updates the data, leaves it as it is, and waits at the gate. */
cw_task add_gate(cw_graph *graph, gate *g, cw_data *data);

/* Sleeps until the counter reaches `count`, and fails the test if it never does. */
void await_count(const atomic_uint *counter, unsigned count);

/* Counts the endings of runs; all zero to start with. */
typedef struct tally {
    atomic_uint calls;
    atomic_uint by_status[CW_ERROR_DEADLOCK + 1];
} tally;

/* A run's callback, for a tally as `user`. */
void count_ending(cw_run *run, cw_status status, void *user);

#endif
