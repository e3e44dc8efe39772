/* The two implementations beneath app.h. Each keeps its state in static variables. */
#ifndef BENCH_APPS_CONTENDER_H
#define BENCH_APPS_CONTENDER_H

#include "app.h"

typedef struct contender_devices {
    const char *list; /* as in CLWEAVE_DEVICES, or NULL for the default; plain takes gpu or cpu */
    bool first_only;

    /* For clweave. */
    bool has_own_memory;                    /* no device works in place */
    size_t budget;                          /* of each, or 0 */
    void (*on_misfit)(const char *message); /* optional: called before a refusal ends the process */
} contender_devices;

typedef struct contender {
    /* Opens the devices and builds the kernels. */
    void (*start)(const app *program, contender_devices devices);
    void (*stop)(void);

    /* The name of a device in use, or NULL past the last. */
    const char *(*device_name)(size_t position);

    cw_data *(*create)(const char *name, cw_type type, cw_size size);
    void (*release)(cw_data *array);
    void (*write)(cw_data *array, const void *from);
    void (*read)(cw_data *array, void *to);
    void (*launch)(unsigned kernel, cw_size range, cw_size local, cw_args args);

    /* Runs the launches made since the last call so many times, and waits for them. */
    void (*finish)(unsigned times);

    /* Launches wait for `finish`. Otherwise they start at once, and cannot be run again. */
    bool builds_graphs;
} contender;

extern const contender on_clweave;
extern const contender on_opencl;

/* Since on_clweave was started. */
typedef struct memory_usage {
    size_t moved_bytes; /* to and from all devices */
    size_t peak_bytes;  /* on any one */
} memory_usage;

memory_usage on_clweave_usage(void);

#endif
