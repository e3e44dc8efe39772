/* Keeps listings, and the answers that they rest on, from one process to the next. */
#ifndef CWI_READER_CLANG_CACHE_H
#define CWI_READER_CLANG_CACHE_H

#include <stdint.h>

enum { CWI_CACHE_MOST_BYTES = 256 << 20, CWI_CACHE_MOST_ENTRIES = 2000 };

/* Two unrelated hashes of all that an entry depends on. */
typedef struct cwi_cache_key {
    uint64_t name, proof;
} cwi_cache_key;

cwi_cache_key cwi_cache_key_of(const char *kind, uint64_t number);
void cwi_cache_key_add(cwi_cache_key *key, const char *text);

/* `folder` is the runtime's, or NULL for no cache. */

/* A new string; NULL if the entry is missing or damaged. */
char *cwi_cache_recall(const char *folder, cwi_cache_key key);

/* Replaces the entry in one step, or does nothing. */
void cwi_cache_store(const char *folder, cwi_cache_key key, const char *text);

/* Removes the entries that were used longest ago, until the rest are within the limits. */
void cwi_cache_trim(const char *folder);

#endif
