/* One process's build of a source, and its tasks. */
#ifndef BENCH_READING_TRIAL_H
#define BENCH_READING_TRIAL_H

#include <stdbool.h>

typedef struct trial {
    const char *folder; /* for clweave's cache and the drivers' */
    unsigned lines;
    unsigned tasks;
    bool infers;
} trial;

typedef struct timings {
    double build_seconds; /* of cw_kernel_create */
    double task_seconds;  /* to add one more of the same task */
} timings;

/* For a fresh process. It exits with a message if anything fails, or nothing was listed. */
timings trial_run(const trial *asked);

#endif
