/* Runs an application with a quarter of its data as each device's budget. */
#ifndef BENCH_APPS_CRAMPED_H
#define BENCH_APPS_CRAMPED_H

#include "app.h"

enum { CRAMPED_SHARE = 4, REFUSAL_BYTES = 768 };

typedef struct cramped_outcome {
    const char *failure;         /* of its process; then nothing else is set */
    char refusal[REFUSAL_BYTES]; /* why a launch does not fit, or empty if it ran */
    bool is_equal;               /* to the result without a limit, bit for bit */
    size_t data_bytes;
    size_t peak_bytes; /* on any one device */
    size_t moved_bytes, roomy_moved_bytes;
    double milliseconds, roomy_milliseconds;
} cramped_outcome;

typedef struct cramped_trial {
    const app *program;
    const char *devices;
    bool quick;
    unsigned passes; /* each way; the last is measured */
    double limit_seconds;
} cramped_trial;

/* In a process of its own, on devices that do not work in place: first without a limit, and then
 * with it. */
cramped_outcome cramped_run(const cramped_trial *trial);

#endif
