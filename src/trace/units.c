/* Times, sizes and shares as people read them, whatever the locale. */
#include "trace/units.h"

#include <math.h>

/* Three digits, in the largest of the four units that is not above the value. */
static cwi_phrase in_units(uint64_t value, double step, const char *const units[4])
{
    double amount = (double)value;
    size_t unit = 0;
    while (amount >= step - 0.5 && unit < 3) {
        amount /= step;
        unit++;
    }
    if (unit == 0 || amount >= 99.95) {
        return cwi_phrase_of("%.0f %s", amount, units[unit]);
    }
    int places = amount >= 9.995 ? 1 : 2;
    long scale = places == 1 ? 10 : 100;
    long digits = lround(amount * (double)scale);
    return cwi_phrase_of("%ld.%0*ld %s", digits / scale, places, digits % scale, units[unit]);
}

cwi_phrase cwi_time_units(uint64_t nanoseconds)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    return nanoseconds == 0 ? cwi_phrase_of("0 s") : in_units(nanoseconds, 1000, units);
}

cwi_phrase cwi_byte_units(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    return in_units(bytes, 1024, units);
}

unsigned cwi_percent(uint64_t part, uint64_t whole)
{
    return whole == 0 ? 0 : (unsigned)lround(fmin(100.0 * (double)part / (double)whole, 1e9));
}
