/* A hash table of derivations, which starts afresh when it has grown too large. */
#include "derive/memo.h"

#include "base/hash.h"

#include <stdlib.h>

enum { MOST_BYTES = 8 << 20 };

typedef struct cwi_memo_entry {
    struct cwi_memo_entry *next;
    cwi_derivation *derivation;
    uint64_t hash;
    size_t words;
    uint64_t key[];
} entry;

/* The products do not wait for each other. */
static uint64_t hash_of(const uint64_t *key, size_t words)
{
    uint64_t hash = words;
    for (size_t i = 0; i < words; i++) {
        hash = (hash << 7 | hash >> 57) + key[i] * UINT64_C(0x9e3779b97f4a7c15);
    }
    return cwi_hash_word(0, cwi_hash_word(0, hash));
}

const cwi_derivation *cwi_memo_find(const cwi_memo *memo, const uint64_t *key, size_t words)
{
    uint64_t hash = hash_of(key, words);
    for (const entry *at = memo->count ? memo->table[hash & (memo->table_size - 1)] : NULL; at;
         at = at->next) {
        if (at->hash == hash && at->words == words &&
            memcmp(at->key, key, words * sizeof *key) == 0) {
            return at->derivation;
        }
    }
    return NULL;
}

static void insert(entry **table, size_t size, entry *added)
{
    added->next = table[added->hash & (size - 1)];
    table[added->hash & (size - 1)] = added;
}

static bool grow(cwi_memo *memo)
{
    size_t size = CWI_MAX(memo->table_size * 4, 16);
    entry **table = cwi_alloc(size, sizeof(entry *));
    if (!table) {
        return false;
    }
    for (size_t i = 0; i < memo->table_size; i++) {
        for (entry *at = memo->table[i], *next = NULL; at; at = next) {
            next = at->next;
            insert(table, size, at);
        }
    }
    free((void *)memo->table);
    memo->table = table;
    memo->table_size = size;
    return true;
}

bool cwi_memo_store(cwi_memo *memo, const uint64_t *key, size_t words, cwi_derivation *derivation)
{
    if (memo->bytes > MOST_BYTES) {
        cwi_memo_clear(memo);
    }
    size_t bytes = sizeof(entry) + words * sizeof *key;
    entry *added = memo->count < memo->table_size || grow(memo) ? cwi_alloc(bytes, 1) : NULL;
    if (!added) {
        free(derivation);
        return false;
    }
    added->derivation = derivation;
    added->hash = hash_of(key, words);
    added->words = words;
    memcpy(added->key, key, words * sizeof *key);
    insert(memo->table, memo->table_size, added);
    memo->count++;
    memo->bytes += bytes + derivation->bytes;
    return true;
}

void cwi_memo_clear(cwi_memo *memo)
{
    for (size_t i = 0; i < memo->table_size; i++) {
        for (entry *at = memo->table[i], *next = NULL; at; at = next) {
            next = at->next;
            free(at->derivation);
            free(at);
        }
    }
    free((void *)memo->table);
    *memo = (cwi_memo){0};
}
