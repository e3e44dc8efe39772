/* The records by which --resume knows that an item was completed, in a job that has no results
 * across its items. */
#ifndef CLI_RECORDS_RESUME_H
#define CLI_RECORDS_RESUME_H

#include "records/receipt.h"

/* Whether the outputs of a located item are still those that were made from its key. */
bool resume_is_done(item *subject, uint64_t key, uint64_t programs);

/* After all outputs are in place. A record that cannot be written only costs a rerun. */
void resume_record(item *subject, uint64_t key, const file_log *log);

#endif
