/* Remembers the derivations of a kernel by all that they depend on, so that a task which comes
 * again pays only for looking one up. */
#ifndef CWI_DERIVE_MEMO_H
#define CWI_DERIVE_MEMO_H

#include "derive/derive.h"

/* All zero is empty. Its user keeps other threads out. */
typedef struct cwi_memo {
    struct cwi_memo_entry **table;
    size_t table_size, count, bytes;
} cwi_memo;

/* NULL if there is none. It lasts until the next is stored. */
const cwi_derivation *cwi_memo_find(const cwi_memo *memo, const uint64_t *key, size_t words);

/* Takes the derivation over. False if there was no memory, and it has then been freed. */
bool cwi_memo_store(cwi_memo *memo, const uint64_t *key, size_t words, cwi_derivation *derivation);

void cwi_memo_clear(cwi_memo *memo);

#endif
