/* The command stream: all that the core ever asks of a device or of the host's workers. */
#ifndef CWI_BACKEND_COMMAND_H
#define CWI_BACKEND_COMMAND_H

#include "backend/layout.h"
#include "base/error.h"
#include "base/facts.h"

#include <stdatomic.h>

enum {
    CWI_HOST = CWI_MAX_DEVICES, /* as a memory, the host's; as a lane, its workers */
    CWI_HOST_ALIGNMENT = 4096   /* of the host memory that a backend allocates */
};

/* A device's in-order queues. */
enum {
    CWI_MAX_COMPUTE_QUEUES = 8, /* these come first; they also take fills and on-device copies */
    CWI_UPLOAD_QUEUE = CWI_MAX_COMPUTE_QUEUES,
    CWI_DOWNLOAD_QUEUE,
    CWI_QUEUE_COUNT,
    CWI_NO_QUEUE = CWI_QUEUE_COUNT
};

/* How an allocation is laid out as an image. Rank 0 is a plain buffer. */
typedef struct cwi_image_form {
    uint8_t rank;
    uint8_t type;            /* a cw_type */
    uint8_t channels;        /* of the data */
    uint8_t stored_channels; /* of the image; the extra ones are 0, and alpha is 1 (opaque) */
    bool as_integer;         /* 8- and 16-bit integers are not normalised */
    size_t size[3];
} cwi_image_form;

/* One allocation. The core sets the first group of fields before ALLOCATE, and the backend the
 * second, which the core reads only after that has completed. */
typedef struct cwi_buffer {
    unsigned memory; /* a device, or CWI_HOST */
    size_t bytes;    /* never 0 */
    cwi_image_form image;
    bool borrowed; /* the user's array: `host` is set by the core and there is no ALLOCATE */
    bool in_file;  /* on the host; copies to and from devices then go on no queue */

    void *host;            /* for CWI_HOST; and on a device whose memory the backend provides */
    struct cwi_file *file; /* with `in_file`, and `host` is its mapping; set as `host` is */
    void *handle;
    _Atomic(void *) in_place; /* what devices that work in place have wrapped around `host` */
} cwi_buffer;

/* Where a box lies in an allocation. */
typedef struct cwi_place {
    cwi_buffer *buffer;
    size_t offset;      /* bytes from the start of a buffer to the box's first element */
    size_t row_pitch;   /* in bytes */
    size_t slice_pitch; /* in bytes; a multiple of the row pitch */
    size_t origin[3];   /* of the box in the data, which is how an image is addressed */
} cwi_place;

/* COPY, FILL and COMBINE. A buffer may end with the box's last element, short of a whole pitch.
 *
 * On a device's lane a copy is host to device, device to host, or within the device. Between two of
 * its buffers the pitches may differ, and both may be the same buffer (the boxes are disjoint).
 * Between its buffer and its image, the box is contiguous in the buffer and the image is not
 * padded. There are no copies between images, and no fills of them. */
typedef struct cwi_transfer {
    cwi_place from; /* not for FILL */
    cwi_place to;
    size_t extent[3];     /* in elements; never 0 */
    size_t element_bytes; /* of the data: without an image's padding */
    const void *pattern;  /* FILL: one element, of any size; valid until completion */
    cw_type type;         /* COMBINE */
    cw_mode operation;    /* COMBINE: to = to (operation) from */
} cwi_transfer;

typedef struct cwi_launch_arg {
    cw_arg_kind kind;
    const void *value; /* VALUE: its bytes. SAMPLER: a cwi_sampler. */
    size_t bytes;      /* VALUE, LOCAL: the size. DATA: that of an element. */

    /* DATA. The buffer is NULL where the task touches nothing of the data. A host buffer on a
     * device's lane is worked on in place. */
    cwi_buffer *buffer;
    /* The byte of the whole array at which the buffer starts: a multiple of 128, except in a view,
     * where it may also be negative. */
    int64_t shift;
    /* LAUNCH: if the buffer is packed, the cells that the part touches, and the shift is 0. */
    const cwi_layout *layout;
    /* If any argument has a layout: the most cells that this one's has in any part of the task, or
     * 0 if it never has one. So one variant serves all those parts. */
    size_t most_cells;
    const size_t *size; /* of the data, in 3 axes */
    const cw_box *box;  /* LIBRARY and CALL: the declared box */
} cwi_launch_arg;

/* LAUNCH, LIBRARY and CALL. */
typedef struct cwi_launch {
    const cwi_launch_arg *args;
    size_t arg_count;

    /* LAUNCH runs the work-items [offset, offset + extent) of `range`. They see the ids, sizes and
     * group counts of the whole range with the global work offset `origin`, whatever its size: 2^31
     * and beyond too. */
    void *kernel; /* cwi_kernel_facts.handle */
    unsigned rank;
    size_t range[3];
    size_t local[3]; /* all 0: the driver's choice, only for kernels that cannot observe it */
    size_t origin[3];
    size_t offset[3];
    size_t extent[3];

    /* LIBRARY and CALL: run it with cwi_call_invoke. */
    cw_task_function function;
    void *user;
} cwi_launch;

/* On the backend's clock. All zero is none. */
typedef struct cwi_interval {
    double start;
    double end;
} cwi_interval;

typedef enum cwi_command_kind {
    CWI_ALLOCATE, /* the memory really exists when this completes */
    CWI_FREE,     /* always succeeds, on a lost device too */
    CWI_COPY,
    CWI_FILL,
    CWI_COMBINE, /* host only */
    CWI_LAUNCH,  /* devices only */
    CWI_LIBRARY, /* devices only */
    CWI_CALL,    /* host only */
    CWI_BARRIER  /* ends inside the core; a backend never sees one */
} cwi_command_kind;

/* Whether it runs a kernel or a function of the user's. */
static inline bool cwi_runs_user_code(cwi_command_kind kind)
{
    return kind == CWI_LAUNCH || kind == CWI_LIBRARY || kind == CWI_CALL;
}

/* A command belongs to the backend from its submission until it is reported, exactly once.
 *
 * A command on a queue runs after the earlier ones of that queue, and after those named by `after`.
 * All of those were submitted before it. A command with CWI_NO_QUEUE waits for nothing, and nothing
 * that needs it is submitted until it has been reported: these are ALLOCATE, FREE, staged copies
 * and everything on the host's lane.
 *
 * The outcome is one of:
 *   CW_OK
 *   CW_CANCELLED           not started, because *halted was set
 *   CW_ERROR_NO_MEMORY     ALLOCATE was refused; or, of a task's command, the host had no memory
 *   CW_ERROR_DRIVER, CW_ERROR_BUILD, CW_ERROR_TASK, CW_ERROR_CHECK
 *                          a LAUNCH, LIBRARY or CALL failed and the device is still good. Set
 *                          *halted at once, so that the run's later commands do not start.
 *   CW_ERROR_FILE          the file of one of its buffers failed
 *   CW_ERROR_DEVICE_FAULT  a LAUNCH or LIBRARY that the driver had when the device was lost
 *   CW_ERROR_DEVICE_LOST   any other command of a lost device, now or later
 * Any other COPY or FILL on a device that cannot be done loses the device. Whatever the outcome, a
 * command is reported only when it can no longer touch host memory. */
typedef struct cwi_command {
    struct cwi_command *next;  /* free for the holder's lists */
    struct cwi_command *ahead; /* likewise */
    cwi_command_kind kind;
    unsigned lane;                   /* a device, or CWI_HOST */
    unsigned queue;                  /* or CWI_NO_QUEUE */
    unsigned after_mask;             /* which entries of `after` count; never its own queue's */
    uint64_t sequence;               /* 1, 2, 3, ... on each queue */
    uint64_t after[CWI_QUEUE_COUNT]; /* sequence numbers on this device's other queues */
    bool awaited;                    /* a hint: another lane waits for it */
    bool timed;                      /* fill in `start` and `end` */
    double predicted_seconds;
    atomic_bool *halted; /* the run's flag, or NULL for a command that must be done regardless */
    const atomic_bool *leader_halted; /* that of a run which this one fails with, or NULL */

    union {
        cwi_buffer *buffer; /* ALLOCATE, FREE */
        cwi_transfer transfer;
        cwi_launch launch;
    };

    /* Set by whoever runs it. */
    cwi_error outcome;
    double start; /* on the backend's clock; both stay 0 if it was not timed */
    double end;
    cwi_interval building; /* LAUNCH: while variants of its program were built for it */
    unsigned worker;       /* which host worker ran it */
} cwi_command;

/* Whether the command is to be left out. */
static inline bool cwi_is_halted(const cwi_command *command)
{
    if (command->leader_halted && atomic_load(command->leader_halted)) {
        atomic_store(command->halted, true);
    }
    return command->halted && atomic_load(command->halted);
}

/* What the function of a host task or library task is given. */
struct cw_call {
    cwi_command *command;
    void *queue;           /* LIBRARY: a cl_command_queue */
    void *const *memories; /* LIBRARY: a cl_mem, or NULL, for each argument */
    cw_device *device;     /* LIBRARY */
};

#endif
