/* Runs an application on a contender in this process, times each pass, and checks its result. */
#ifndef BENCH_APPS_PASS_H
#define BENCH_APPS_PASS_H

#include "contender.h"

typedef enum phase {
    PHASE_CREATE,
    PHASE_WRITE,
    PHASE_ADD, /* adding tasks, or enqueueing */
    PHASE_RUN, /* running the graph, or finishing the queue */
    PHASE_READ,
    PHASE_RELEASE,
    PHASE_HOST, /* the application's own steps */
    PHASE_COUNT
} phase;

extern const char *const phase_names[PHASE_COUNT];

typedef struct pass_options {
    bool quick;        /* small sizes, checked against the host's reference */
    bool phases;       /* costs two clock readings a call, and plain a clFinish before transfers */
    bool keeps_arrays; /* the first pass creates them, and none releases them */
} pass_options;

typedef struct pass_times {
    double total;
    double phases[PHASE_COUNT];
} pass_times; /* in milliseconds */

/* The result that every pass of an application must give: the reference in a quick run, or else
 * that of the first pass made. It is shared with the processes forked afterwards. */
typedef struct pass_result pass_result;
pass_result *pass_result_create(void);
void pass_result_destroy(pass_result *expected);

void pass_start(const app *program, const contender *on, contender_devices devices,
                pass_options options);

/* Exits if the result is wrong. */
pass_times pass_run(pass_result *expected);

/* Of the last pass: the bytes of its arrays, and its result as the one that is expected. */
size_t pass_data_bytes(void);
void pass_keep_result(pass_result *expected);
bool pass_result_is(const pass_result *expected); /* bit for bit */

void pass_stop(void);

#endif
