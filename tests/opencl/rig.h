/* Drives the OpenCL backend as the core would, on the first of its devices. */
#ifndef TESTS_OPENCL_RIG_H
#define TESTS_OPENCL_RIG_H

#include "backend/backend.h"
#include "backend/host.h"
#include "base/alloc.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

typedef struct rig {
    cwi_backend *backend;
    const cw_device *device;
    cwi_program_facts *program;
    CWI_ARRAY(cwi_kernel_facts *) kernels;
    CWI_ARRAY(cwi_buffer *) buffers;
    CWI_ARRAY(cwi_command *) commands;
    size_t submitted;
    uint64_t sequences[CWI_QUEUE_COUNT];

    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t changed;
    size_t reported;
    uint64_t last_reported[CWI_QUEUE_COUNT];
    size_t out_of_order;
} rig;

/* Opens the devices that CLWEAVE_TEST_DEVICES lists, or else half the CPU; builds `source` if
 * given. */
rig *rig_open(bool zero_copy, const char *source, const char *options);
void rig_close(rig *own);
int rig_teardown(void **state);

/* The rig releases what these return. */
cwi_kernel_facts *rig_kernel(rig *own, const char *name);
cwi_buffer *rig_device_buffer(rig *own, size_t bytes);
cwi_buffer *rig_image(rig *own, cwi_image_form form);
cwi_buffer *rig_owned(rig *own, size_t bytes);
cwi_buffer *rig_borrowed(rig *own, void *host, size_t bytes);

/* A command for the next submission, to be filled in. */
cwi_command *rig_add(rig *own, cwi_command_kind kind, unsigned queue);
void rig_order(const cwi_command *before, cwi_command *after);

/* A copy, on the queue that the core would choose. */
cwi_command *rig_copy(rig *own, const cwi_transfer *transfer);
cwi_command *rig_copy_bytes(rig *own, cwi_buffer *to, cwi_buffer *from, size_t bytes);

/* A launch of all of a 1-D range. `args` must outlive it. */
cwi_command *rig_launch(rig *own, unsigned queue, const cwi_kernel_facts *kernel, size_t range,
                        const cwi_launch_arg *args);

void rig_submit(rig *own);

/* These submit, and wait for all commands. The second asserts that the new ones succeeded. */
void rig_wait(rig *own);
void rig_run(rig *own);

/* Whole buffers, there and then. */
void rig_write(rig *own, cwi_buffer *buffer, const void *from);
void rig_read(rig *own, cwi_buffer *buffer, void *to);

static inline cwi_launch_arg rig_data(cwi_buffer *buffer, int64_t shift)
{
    return (cwi_launch_arg){.kind = CW_ARG_DATA, .buffer = buffer, .shift = shift};
}

#define RIG_VALUE(pointer)                                                                         \
    ((cwi_launch_arg){.kind = CW_ARG_VALUE, .value = (pointer), .bytes = sizeof *(pointer)})

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part)) {                                                                 \
            fail_msg("'%s' is not in: %s", part, text);                                            \
        }                                                                                          \
    } while (0)

#endif
