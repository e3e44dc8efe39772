/* Running 64-bit digests. Records store them, so they must never change. */
#ifndef CLI_SUPPORT_DIGEST_H
#define CLI_SUPPORT_DIGEST_H

#include <stdint.h>
#include <string.h>

#define DIGEST_START UINT64_C(14695981039346656037)

/* FNV-1a. */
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

/* Continues a checksum that began with digest_number of the whole length. All but the last stretch
 * must be whole words. */
static inline uint64_t checksum_more(uint64_t sum, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof sum) {
        uint64_t word = 0;
        if (size - at >= sizeof word) {
            memcpy(&word, (const char *)bytes + at, sizeof word);
        } else {
            memcpy(&word, (const char *)bytes + at, size - at);
        }
        sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        sum ^= sum >> 32;
    }
    return sum;
}

/* For long stretches of bytes, which it takes a word at a time. Their length counts too. */
static inline uint64_t checksum(uint64_t sum, const void *bytes, size_t size)
{
    return checksum_more(digest_number(sum, size), bytes, size);
}

#endif
