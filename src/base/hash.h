/* A stable 64-bit hash (FNV-1a), for keys that are stored between processes. */
#ifndef CWI_BASE_HASH_H
#define CWI_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define CWI_HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t cwi_hash(uint64_t hash, const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    }
    return hash;
}

/* Includes the terminator, so that "ab", "c" differs from "a", "bc". */
static inline uint64_t cwi_hash_text(uint64_t hash, const char *text)
{
    return cwi_hash(hash, text, strlen(text) + 1);
}

/* A quicker one, for whole words. */
static inline uint64_t cwi_hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

/* Adds the shape of a work-group. */
static inline uint64_t cwi_hash_group(uint64_t hash, const uint32_t local[3])
{
    return cwi_hash_word(hash, (uint64_t)local[0] << 42 | (uint64_t)local[1] << 21 | local[2]);
}

#endif
