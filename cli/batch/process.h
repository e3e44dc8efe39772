/* Takes one item from its position in the batch to its records: skips it, or runs it. */
#ifndef CLI_BATCH_PROCESS_H
#define CLI_BATCH_PROCESS_H

#include "batch/ledger.h"

/* The same for all items. */
typedef struct item_rules {
    session *all;
    ledger *book; /* NULL if the job has no results across items */
    bool resumes;
    double checkpoint_seconds; /* 0 for none */
} item_rules;

/* Called before the item takes memory, with how much. */
typedef void (*memory_gate)(size_t bytes, void *user);

/* Returns whether the item was skipped. It opens the item, whose problem says what went wrong. */
bool process_item(const item_rules *rules, size_t position, item *subject, memory_gate reserve,
                  void *user);

#endif
