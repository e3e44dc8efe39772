/* The state of every item of a batch, by its journal and its inputs as they are now. */
#ifndef CLI_BATCH_CENSUS_H
#define CLI_BATCH_CENSUS_H

#include "records/journal.h"
#include "records/receipt.h"
#include "run/session.h"

typedef enum item_state { ITEM_NOT_RUN, ITEM_FAILED, ITEM_DONE } item_state;

/* Each array is by position. */
typedef struct census {
    uint64_t *keys;       /* of the journal; 0 for an item that cannot be located */
    uint32_t *twins;      /* how many earlier items have the same receipt */
    uint64_t *identities; /* 0 unless the item is done */
    bool *is_counted;     /* left for the totals to fill in */
    size_t failed;
    size_t not_run;
} census;

/* Items that compute the same share one entry, unless each has to count in a total. */
uint64_t census_key(uint64_t receipt, uint32_t twins);

/* What an entry says of a located item. `verdict` is all false unless it is done. */
item_state census_judge(const session *all, const item *subject, const journal_entry *entry,
                        uint64_t receipt, receipt_verdict *verdict);

/* The journal must be indexed. False if a signal came. Clear it in any case. */
bool census_take(census *roll, session *all, const journal *log, bool tells_twins_apart);
void census_clear(census *roll);

#endif
