/* The state of every item of a batch, by its journal and its inputs as they are now. */
#include "batch/census.h"

#include "support/digest.h"
#include "support/interrupt.h"

#include <search.h>
#include <stdlib.h>

typedef struct seen_receipt {
    uint64_t key;
    uint32_t times;
} seen_receipt;

uint64_t census_key(uint64_t receipt, uint32_t twins)
{
    return twins ? digest_number(receipt, twins) : receipt;
}

/* An entry made for other shapes of the results is of no use. */
item_state census_judge(const session *all, const item *subject, const journal_entry *entry,
                        uint64_t receipt, receipt_verdict *verdict)
{
    *verdict = (receipt_verdict){0};
    const span *parts = entry->parts;
    if (!parts || parts[PART_SHAPES].size != sizeof(uint64_t) ||
        *(const uint64_t *)parts[PART_SHAPES].bytes != all->results.shapes) {
        return ITEM_NOT_RUN;
    }
    if (parts[PART_FAILURE].size) {
        return ITEM_FAILED;
    }
    *verdict = receipt_check(subject, receipt, parts[PART_RECEIPT].bytes, parts[PART_RECEIPT].size);
    return verdict->inputs_hold ? ITEM_DONE : ITEM_NOT_RUN;
}

static int compare_seen(const void *a, const void *b)
{
    return compare_numbers(((const seen_receipt *)a)->key, ((const seen_receipt *)b)->key);
}

static uint32_t count_twins(void **seen, uint64_t receipt)
{
    seen_receipt *fresh = allocate(1, sizeof *fresh);
    fresh->key = receipt;
    seen_receipt *found = *(seen_receipt **)allocated(tsearch(fresh, seen, compare_seen));
    uint32_t twins = found->times++;
    if (found != fresh) {
        free(fresh);
    }
    return twins;
}

static item_state count_item(census *roll, session *all, const journal *log, size_t position,
                             void **seen)
{
    item subject;
    program_set programs;
    item_state state = ITEM_FAILED;
    if (session_locate_item(all, position, &subject, &programs)) {
        uint64_t receipt = receipt_key(&subject, programs.digest);
        roll->twins[position] = seen ? count_twins(seen, receipt) : 0;
        roll->keys[position] = census_key(receipt, roll->twins[position]);
        journal_entry entry;
        receipt_verdict verdict;
        journal_read(log, roll->keys[position], &entry);
        state = census_judge(all, &subject, &entry, receipt, &verdict);
        roll->identities[position] =
            state == ITEM_DONE ? census_key(verdict.identity, roll->twins[position]) : 0;
        journal_entry_clear(&entry);
    }
    item_close(&subject);
    return state;
}

bool census_take(census *roll, session *all, const journal *log, bool tells_twins_apart)
{
    size_t count = all->items.count;
    *roll = (census){
        .keys = allocate(count, sizeof *roll->keys),
        .twins = allocate(count, sizeof *roll->twins),
        .identities = allocate(count, sizeof *roll->identities),
        .is_counted = allocate(count, sizeof *roll->is_counted),
    };
    void *seen = NULL;
    for (size_t position = 0; position < count && !is_interrupted(); position++) {
        item_state state = count_item(roll, all, log, position, tells_twins_apart ? &seen : NULL);
        roll->failed += state == ITEM_FAILED;
        roll->not_run += state == ITEM_NOT_RUN;
    }
    tdestroy(seen, free);
    return !is_interrupted();
}

void census_clear(census *roll)
{
    free(roll->keys);
    free(roll->twins);
    free(roll->identities);
    free(roll->is_counted);
    *roll = (census){0};
}
