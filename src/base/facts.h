/* What a backend says about its devices and kernels, and what the layers above validate against. */
#ifndef CWI_BASE_FACTS_H
#define CWI_BASE_FACTS_H

#include <clweave/clweave.h>

enum { CWI_MAX_DEVICES = 64 };

/* A set of devices, by position. */
typedef uint64_t cwi_device_set;

/* What is known of a device. Filled once by the backend, which owns it. */
struct cw_device {
    cw_device_info info; /* budget_bytes is the limit asked for, or else the default share */
    unsigned position;
    uint64_t model; /* equal for devices that perform alike, and stable between processes */

    /* Guesses, which start as cwi_guess_figures sets them. The first three stand only until
     * something has been measured. */
    double speed;                     /* about 1 for a CPU core and 250 for a large GPU */
    double link_bytes_per_second;     /* to and from pinned host memory */
    double staged_share;              /* of that rate, which a copy that is staged reaches */
    double launch_seconds;            /* the least that a launch costs */
    double first_launch_seconds;      /* that its driver takes to finish compiling a kernel */
    double memory_bytes_per_second;   /* of fills and copies within it */
    double kernel_bytes_per_second;   /* the most that a launch reads and writes */
    double combined_bytes_per_second; /* of a private copy, brought to the host and combined */
    double handover_seconds;          /* for it to learn that another device has finished */
    double
        queue_wait_seconds;   /* that a launch may be delayed to spare it a wait on another queue */
    double spread_seconds[3]; /* from which narrow launches go on 2, 4 and 8 queues */
    size_t group_items;       /* the usual work-group, where a launch names none */

    unsigned compute_queues; /* 1 to CWI_MAX_COMPUTE_QUEUES */
    size_t alignment;        /* that host memory needs for work in place */
    size_t largest_unstaged; /* bytes */
    bool stages;             /* large copies of borrowed memory go through pinned chunks */

    size_t max_work_items[3];
    size_t max_constant_bytes;
    size_t max_image2d[2];
    size_t max_image3d[3];
    /* The channels of the image that holds data of [type][as_integer][channels - 1]; 0 if none. */
    uint8_t image_channels[CW_F64 + 1][2][4];

    void *native_device;
    void *native_context;
    cw_runtime *runtime; /* set by the runtime */
};

/* Sets the guesses for a device of its `info.kind`. A backend then corrects what it knows better.
 */
void cwi_guess_figures(cw_device *device);

/* Only so many of a kernel's first parameters can be packed. */
enum { CWI_MOST_PACKABLE = 64 };

/* A kernel of a built program. The backend owns it. */
typedef struct cwi_kernel_facts {
    void *handle;
    cwi_device_set devices; /* those that it was built for */
    const cw_parameter *parameters;
    size_t parameter_count;
    size_t required_local[3]; /* reqd_work_group_size, or all 0 */
    bool observes_groups;     /* its result may depend on the work-group size; true when in doubt */
    const char *unsplittable; /* why it cannot be launched in parts, or NULL */
    cwi_device_set sliceable; /* where it can take a shift other than 0 */
    const char *unsliceable;  /* why not on the others, if it can be split; or NULL */
    uint64_t packable;        /* a bit for each pointer that can also take a layout there */
    const char *unpackable;   /* why none can, unless it is how each is used; or NULL */
    const char *escapes[CWI_MOST_PACKABLE]; /* how each is used, if that is why; or NULL */
    size_t max_work_group[CWI_MAX_DEVICES];
    size_t own_local_bytes[CWI_MAX_DEVICES]; /* of the local variables that it declares */
} cwi_kernel_facts;

typedef struct cwi_sampler {
    cw_filter filter;
    cw_edge edge;
    bool normalized;
} cwi_sampler;

static inline cwi_device_set cwi_device_bit(unsigned device)
{
    return (cwi_device_set)1 << device;
}

static inline cwi_device_set cwi_first_devices(unsigned count)
{
    return count < CWI_MAX_DEVICES ? cwi_device_bit(count) - 1 : ~(cwi_device_set)0;
}

/* The first device of a set that is not empty. To walk a set, clear it with `set &= set - 1`. */
static inline unsigned cwi_lowest_device(cwi_device_set set)
{
    return (unsigned)__builtin_ctzll(set);
}

static inline unsigned cwi_device_total(cwi_device_set set)
{
    return (unsigned)__builtin_popcountll(set);
}

#endif
