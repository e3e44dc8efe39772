/* Half-precision floats, for the library and the command. */
#ifndef CWI_COMMON_HALF_H
#define CWI_COMMON_HALF_H

#include <math.h>
#include <stdint.h>

/* Rounds to the nearest, and to even on a tie. */
static inline uint16_t cwi_to_half(double real)
{
    unsigned sign = signbit(real) ? 0x8000 : 0;
    if (isnan(real) || fabs(real) >= 65520) {
        return (uint16_t)(sign | (isnan(real) ? 0x7e00 : 0x7c00));
    }
    int exponent = fabs(real) < 0x1p-14 ? -14 : ilogb(real);
    /* This includes the leading one, which carries into the exponent's field. */
    unsigned significand = (unsigned)nearbyint(ldexp(fabs(real), 10 - exponent));
    return (uint16_t)(sign | (((unsigned)(exponent + 14) << 10) + significand));
}

static inline float cwi_from_half(uint16_t half)
{
    int exponent = half >> 10 & 31;
    float fraction = (float)(half & 1023);
    float size = exponent ? ldexpf(1024 + fraction, exponent - 25) : ldexpf(fraction, -24);
    if (exponent == 31) {
        size = fraction > 0 ? NAN : INFINITY;
    }
    return half & 0x8000 ? -size : size;
}

#endif
