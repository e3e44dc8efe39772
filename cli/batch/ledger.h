/* Keeps what each item adds to a job's table and to its data across items, and makes those files.
 *
 * Entries are by the key of an item's receipt, so they hold across runs, shards and ranks. Whoever
 * finishes writes the results from all that is there. */
#ifndef CLI_BATCH_LEDGER_H
#define CLI_BATCH_LEDGER_H

#include "run/unroll.h"

typedef struct ledger ledger;

/* Gives NULL for a job that has no such results. Close it also after a failure. */
bool ledger_open(ledger **made, session *all, bool resumes, problem *trouble);
void ledger_close(ledger *book);

/* From any thread, for a located item at `position` whose receipt has this key. */

bool ledger_has_done(ledger *book, const item *subject, size_t position, uint64_t key);
bool ledger_add(ledger *book, item *subject, size_t position, uint64_t key,
                const item_values *values);
void ledger_add_failure(ledger *book, size_t position, uint64_t key, const char *message);

/* From any thread: stores what is only in memory. */
outcome ledger_flush(ledger *book);

/* Once this process has no item left. Items that other shards have yet to run are no failure. */
outcome ledger_write_results(ledger *book, bool is_shard);

#endif
