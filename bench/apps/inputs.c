/* Copies, and repeatable random numbers, for the applications' inputs. */
#include "app.h"

float *app_copy(const float *values, size_t count)
{
    return memcpy(allocate(count, sizeof *values), values, count * sizeof *values);
}

uint32_t app_random_below(size_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((state >> 32) * limit >> 32);
}

float *app_random_floats(size_t count, float least, float greatest)
{
    enum { LEVELS = 1 << 20 };
    float *values = allocate(count, sizeof *values);
    for (size_t at = 0; at < count; at++) {
        values[at] = least + (greatest - least) * (float)app_random_below(LEVELS) / LEVELS;
    }
    return values;
}
