/* Runs the items of a prepared job, and says what became of them. A job that is no batch is one. */
#ifndef CLI_BATCH_BATCH_H
#define CLI_BATCH_BATCH_H

#include "batch/ledger.h"
#include "batch/stats.h"

typedef struct batch_options {
    bool resumes;
    double checkpoint_seconds; /* 0 for none */
    size_t shard;
    size_t shard_count;
    size_t window;     /* 0 for the default */
    const char *stats; /* the file, or NULL */
} batch_options;

/* On rank 0 the outcome is that of all ranks. It closes the ledger, which may be NULL. */
outcome batch_run(session *all, ledger *book, const batch_options *options);

/* Writes the statistics, if they were asked for, of a job that stopped before its first item.
 * `cause` is NULL on a rank that does not know it. */
outcome batch_report_unstarted(const session *all, const batch_options *options, outcome result,
                               const char *cause);

#endif
