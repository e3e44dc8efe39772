/* Times, sizes and shares as people read them, whatever the locale. */
#include "trace/units.h"

#include "common/bytes.h"

#include <math.h>

static cwi_phrase three_digits(cwi_amount amount)
{
    if (amount.is_whole || amount.value >= 99.95) {
        return cwi_phrase_of("%.0f %s", amount.value, amount.unit);
    }
    int places = amount.value >= 9.995 ? 1 : 2;
    long scale = places == 1 ? 10 : 100;
    long digits = lround(amount.value * (double)scale);
    return cwi_phrase_of("%ld.%0*ld %s", digits / scale, places, digits % scale, amount.unit);
}

cwi_phrase cwi_time_units(uint64_t nanoseconds)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    double value = (double)nanoseconds;
    size_t unit = 0;
    for (; value >= 999.5 && unit < 3; unit++) {
        value /= 1000;
    }
    return nanoseconds == 0 ? cwi_phrase_of("0 s")
                            : three_digits((cwi_amount){value, units[unit], unit == 0});
}

cwi_phrase cwi_byte_units(uint64_t bytes)
{
    return three_digits(cwi_byte_amount(bytes));
}

unsigned cwi_percent(uint64_t part, uint64_t whole)
{
    return whole == 0 ? 0 : (unsigned)lround(fmin(100.0 * (double)part / (double)whole, 1e9));
}
