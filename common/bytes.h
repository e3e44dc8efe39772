/* Byte counts in the unit that people read them in, for the library and the command. */
#ifndef CWI_COMMON_BYTES_H
#define CWI_COMMON_BYTES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct cwi_amount {
    double value;
    const char *unit;
    bool is_whole; /* it is in the least unit */
} cwi_amount;

static inline cwi_amount cwi_byte_amount(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    unsigned unit = 0;
    for (; value >= 1024; unit++) {
        value /= 1024;
    }
    return (cwi_amount){value, units[unit], unit == 0};
}

#endif
