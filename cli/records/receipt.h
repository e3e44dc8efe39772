/* What a completed item was made from, and what it made. */
#ifndef CLI_RECORDS_RECEIPT_H
#define CLI_RECORDS_RECEIPT_H

#include "items/item.h"
#include "records/file_log.h"

/* Of all that a located item's results depend on, apart from the files of its load tasks.
 * `programs` is a digest of its kernels' sources. */
uint64_t receipt_key(const item *subject, uint64_t programs);

/* Of the files that this run wrote, whatever is at their paths now. Free it. */
char *receipt_make(const item *subject, uint64_t key, const file_log *log, size_t *size);

typedef struct receipt_verdict {
    bool inputs_hold;  /* the item would compute the same again */
    bool outputs_hold; /* and its own files are as it left them */
    uint64_t identity; /* the key, with the stamps of the files of its load tasks */
} receipt_verdict;

/* Holds a receipt against the files as they are. A torn one, or one of another version, fails. */
receipt_verdict receipt_check(const item *subject, uint64_t key, const char *receipt, size_t size);

/* Whether it is a record of release 0.1 that holds for the item. */
bool receipt_check_first_version(const item *subject, uint64_t programs, const char *receipt,
                                 size_t size);

#endif
