/* The records by which --resume knows that an item was completed, and from what. */
#ifndef CLI_BATCH_RESUME_H
#define CLI_BATCH_RESUME_H

#include "run/programs.h"

/* Of all that the item's outputs depend on. Take it before the item runs. */
uint64_t resume_digest(const item *subject, const program_set *programs);

/* Whether the outputs are still those that were made from `digest`. */
bool resume_is_done(const item *subject, uint64_t digest);

/* After all outputs are in place. A record that cannot be written only costs a rerun. */
void resume_record(const item *subject, uint64_t digest);

#endif
