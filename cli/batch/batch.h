/* Runs the items of a prepared job, and says what became of them. A job that is no batch is one. */
#ifndef CLI_BATCH_BATCH_H
#define CLI_BATCH_BATCH_H

#include "batch/stats.h"
#include "run/session.h"

typedef struct batch_options {
    bool resumes;
    size_t shard;
    size_t shard_count;
    size_t window;     /* 0 for the default */
    const char *stats; /* the file, or NULL */
} batch_options;

/* On rank 0 the outcome is that of all ranks. */
outcome batch_run(session *all, const batch_options *options);

/* Writes the statistics, if they were asked for, of a job that stopped before its first item. */
outcome batch_report_unstarted(const session *all, const batch_options *options, outcome result);

#endif
