/* Seeded random numbers (SplitMix64), the same on every machine. */
#ifndef TESTS_SUPPORT_DICE_H
#define TESTS_SUPPORT_DICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct dice {
    uint64_t state;
} dice;

static inline uint64_t roll(dice *source)
{
    source->state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t bits = source->state;
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* From 0 up to, not including, `limit`, which is under 2^32. */
static inline size_t roll_below(dice *source, size_t limit)
{
    return (size_t)((roll(source) >> 32) * limit >> 32);
}

/* Both ends included. */
static inline size_t roll_between(dice *source, size_t least, size_t most)
{
    return least + roll_below(source, most - least + 1);
}

static inline bool roll_percent(dice *source, size_t percent)
{
    return roll_below(source, 100) < percent;
}

#define ROLL_ONE_OF(source, array) ((array)[roll_below(source, COUNT_OF(array))])

/* Mixes two words into one. */
static inline uint32_t scramble(uint32_t a, uint32_t b)
{
    uint32_t bits = (a ^ 0x9e3779b9U) * 0x85ebca6bU + b;
    bits = (bits ^ bits >> 15) * 0xc2b2ae35U;
    return bits ^ bits >> 13;
}

#endif
