/* A virtual backend: a described machine on a virtual clock, for tests, benchmarks and plans. */
#ifndef CWI_BACKEND_SIM_SIM_H
#define CWI_BACKEND_SIM_SIM_H

#include "backend/backend.h"

/* One device. A field left at zero takes the default named beside it. */
typedef struct cwi_sim_device {
    cw_device_kind kind;     /* a CPU if `in_place`, else a GPU */
    unsigned compute_queues; /* 1 */
    uint64_t model;          /* equal for devices of one kind, speed and width */
    bool in_place;           /* works on the host's copy of the data */
    bool stages;
    bool no_images;
    bool commits_early; /* looks at `halted` on submission only, as with deep queues */

    double speed;                   /* 1 */
    double claimed_speed;           /* the guess that the core is given; `speed` */
    double launch_seconds;          /* 5 us; a device starts one launch at a time */
    double first_launch_seconds;    /* none; only the core is told of it */
    double link_bytes_per_second;   /* 25 GB/s, in each direction independently */
    double link_seconds;            /* 5 us, for each upload and download */
    double memory_bytes_per_second; /* 500 GB/s, for fills and copies within the device */
    size_t compute_units;           /* 1; a launch occupies one for each of its work-groups */

    /* What its thread takes to hand a command to the driver, one after the other; none. */
    double enqueue_seconds;
    double event_seconds; /* more, for a copy and for what is timed or waited for */
    double wait_seconds;  /* more, for each wait on another queue */

    size_t largest_unstaged;     /* as on a real device */
    size_t budget_bytes;         /* 16 GiB */
    size_t memory_bytes;         /* past which allocations are refused; the budget */
    size_t max_allocation_bytes; /* the memory */
} cwi_sim_device;

/* One kernel. Every program has all the machine's kernels, whatever its text. */
typedef struct cwi_sim_kernel {
    const char *name;
    const cw_parameter *parameters;
    size_t parameter_count;

    /* What a launch takes on all the compute units of a device of speed 1: the sum of these. One
     * with fewer work-groups than units takes longer in proportion, and leaves the others free. */
    double seconds_per_item;
    double (*seconds)(const cwi_launch *launch); /* optional */

    void (*body)(const cwi_command *command, void *user); /* optional; see `executes` */

    size_t required_local[3];
    bool observes_groups;
    const char *unsplittable;
    cwi_device_set unbuilt;     /* where it does not build */
    cwi_device_set unsliceable; /* where it needs whole arrays */
    uint64_t packable;          /* a bit for each pointer whose layout its body heeds */
} cwi_sim_kernel;

/* All optional. They run inside `submit` and `step`, so they must not call the runtime. */
typedef struct cwi_sim_hooks {
    void (*submitted)(void *user, const cwi_command *command);

    /* The command is past the point of being cancelled. To inject a fault, set its outcome. */
    void (*admitted)(void *user, cwi_command *command);

    /* It starts, unless its outcome is set. Returns how long it takes, given the modelled time. */
    double (*started)(void *user, const cwi_command *command, double seconds);

    /* It is about to take effect, unless its outcome is set. Return false to skip the effect. */
    bool (*finishing)(void *user, const cwi_command *command);

    /* Returns the time until the report of a command that has just finished. Those that finish on
     * its queue meanwhile are reported with it. */
    double (*latency)(void *user, const cwi_command *command);

    void (*reported)(void *user, const cwi_command *command);
} cwi_sim_hooks;

typedef struct cwi_sim_machine {
    const cwi_sim_device *devices; /* copied */
    unsigned device_count;
    const cwi_sim_kernel *kernels; /* must outlive the backend */
    size_t kernel_count;

    unsigned host_workers;        /* 4 */
    double host_bytes_per_second; /* 10 GB/s */
    double call_seconds;          /* of a host task or library task; 10 us */
    double latency_seconds;       /* from a command's end to its report; none */

    /* What the scheduler takes for each command; none. It makes one at a time for all devices, and
     * takes no report meanwhile. */
    double core_seconds;

    /* Gives devices real memory, and carries out copies, bodies and task functions, each at the
     * moment that it finishes. Otherwise only host allocations are real. */
    bool executes;
    cwi_sim_hooks hooks;
    void *user; /* for hooks and bodies */
} cwi_sim_machine;

/* NULL on failure. */
cwi_backend *cwi_sim_open(const cwi_sim_machine *machine, cwi_error *error);

/* Fails all that the device has not finished, and all that it is given later. For hooks too. */
void cwi_sim_lose_device(cwi_backend *backend, unsigned device);

/* The bytes of an allocation on a machine that executes. An image is packed, without padding. */
void *cwi_sim_bytes(const cwi_buffer *buffer);

/* Where a launch finds an element of the data; NULL if the argument's layout lacks it. */
void *cwi_sim_element(const cwi_launch_arg *arg, size_t element);

/* The same box as `place`, with the offset and pitches that it has in cwi_sim_bytes. */
cwi_place cwi_sim_locate(const cwi_place *place, size_t element_bytes);

#endif
