/* What an application is, and the calls that its one host code makes on either contender.
 *
 * Arguments are described with clweave's plain structs. Plain OpenCL takes the buffer or the value
 * from each. A process runs one application, which keeps its inputs in static variables. Every call
 * exits on failure. */
#ifndef BENCH_APPS_APP_H
#define BENCH_APPS_APP_H

#include "harness/allocate.h"

#include <clweave/args.h>

enum { APP_MAX_KERNELS = 4 };

typedef struct app {
    const char *name;
    const char *title;
    const char *source;
    const char *kernels[APP_MAX_KERNELS];
    bool is_irregular;   /* it gathers or scatters, and so needs some of its arrays whole */
    cw_type result_type; /* CW_F32, or 32-bit integers, which must match exactly */

    /* Makes the inputs, and returns the number of values in the result. Not timed. */
    size_t (*prepare)(bool quick);

    /* One pass, from creating the arrays to reading the result. It leaves the inputs unchanged. */
    void (*run)(void *result);

    /* The same result, computed on the host. */
    void (*reference)(void *result);

    bool is_unfused; /* it measures the scheduler, so each task is to be a launch */
} app;

/* ---- In a pass ---- */

/* An array on the device, which is released when the pass ends. */
cw_data *app_array(const char *name, cw_type type, cw_size size);

/* The same, followed by app_write. */
cw_data *app_array_from(const char *name, cw_type type, cw_size size, const void *from);

/* These copy the whole array, after all earlier launches, and block. */
void app_write(cw_data *array, const void *from);
void app_read(cw_data *array, void *to);

/* `kernel` is a position in the application's list. The range is rounded up to whole groups. */
void app_launch(unsigned kernel, cw_size range, cw_size local, cw_args args);

/* Makes the launches of `body` so many times: clweave submits one graph again and again. */
void app_repeat(unsigned times, void (*body)(void));

/* ---- For inputs ---- */

/* A copy, to be freed. */
float *app_copy(const float *values, size_t count);

/* From a sequence that is the same in every process. */
uint32_t app_random_below(size_t limit);
float *app_random_floats(size_t count, float least, float greatest);

#endif
