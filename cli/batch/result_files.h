/* Writes a job's table and its data across items, from what the ledger has. */
#ifndef CLI_BATCH_RESULT_FILES_H
#define CLI_BATCH_RESULT_FILES_H

#include "across/totals.h"
#include "batch/census.h"

/* `sums` is NULL if there are none, and else has chosen its partials for `roll`. Problems are
 * printed. */
outcome result_files_write(session *all, const journal *log, const census *roll, totals *sums,
                           bool is_shard);

#endif
