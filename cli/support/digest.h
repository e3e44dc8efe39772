/* A running 64-bit digest (FNV-1a). Resume records store it, so it must never change. */
#ifndef CLI_SUPPORT_DIGEST_H
#define CLI_SUPPORT_DIGEST_H

#include <stdint.h>

#define DIGEST_START UINT64_C(14695981039346656037)

static inline uint64_t digest_byte(uint64_t digest, unsigned char byte)
{
    return (digest ^ byte) * UINT64_C(1099511628211);
}

static inline uint64_t digest_number(uint64_t digest, uint64_t value)
{
    for (unsigned shift = 0; shift < 64; shift += 8) {
        digest = digest_byte(digest, (unsigned char)(value >> shift));
    }
    return digest;
}

/* The terminator counts, so that neighbouring texts cannot run together. */
static inline uint64_t digest_text(uint64_t digest, const char *text)
{
    for (; *text; text++) {
        digest = digest_byte(digest, (unsigned char)*text);
    }
    return digest_byte(digest, 0);
}

#endif
