/* Child processes that run the implementations, so that none can disturb, crash or hang another.
 *
 * The parent never calls OpenCL, which makes it safe to fork. A worker serves one implementation
 * with one setting, keeps it in static variables, and exits on the first failure. */
#ifndef BENCH_WORKER_H
#define BENCH_WORKER_H

#include "workload.h"

enum { BENCH_TEXT = 320 };

typedef struct bench_setting bench_setting;

typedef struct bench_implementation {
    const char *name;
    bool spins; /* while idle, so its worker is stopped between requests */

    /* Opens the devices, builds the kernels, and returns the devices' names. */
    const char *(*start)(const bench_setting *setting);

    /* Only `run` is timed. `work` stays the same from `load` to `unload`. */
    void (*load)(const bench_case *work);
    void (*run)(const bench_case *work);
    void (*verify)(const bench_case *work);
    void (*unload)(const bench_case *work);
} bench_implementation;

struct bench_setting {
    const bench_implementation *implementation; /* NULL for gauges, which set themselves up */
    const char *devices;
    size_t memory_limit;
    bool first_device_only;
    unsigned variant; /* of StarPU's settings */
};

/* A measurement that is not the time of a workload. */
typedef double (*bench_gauge)(const bench_workload *workload, unsigned variant);

typedef struct bench_request {
    bench_workload workload;
    bench_gauge gauge; /* run once, in a worker of its own */
    unsigned warm_ups; /* untimed runs after loading */
    bool verify;
} bench_request;

typedef struct bench_reply {
    bool failed;
    double seconds;
    double cpu_seconds;    /* of all the worker's threads */
    double value;          /* of a gauge */
    char text[BENCH_TEXT]; /* why it failed, or else the devices */
} bench_reply;

/* Starts the setting's worker if need be, and kills it if it takes over `limit_seconds`. */
bench_reply bench_ask(const bench_setting *setting, const bench_request *request,
                      double limit_seconds);

void bench_dismiss_workers(void);

/* For use in a worker. */
_Noreturn void bench_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *bench_allocate(size_t bytes); /* aligned, so that a CPU device can work in place */
double bench_seconds(void);

#endif
