/* The names of OpenCL C's functions. */
#include "backend/opencl/fusion/internal.h"

static const char names[] =
    " abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi atanh"
    " atanpi barrier bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees"
    " distance dot erf erfc exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod fract frexp"
    " hadd hypot ilogb isequal isfinite isgreater isgreaterequal isinf isless islessequal"
    " islessgreater isnan isnormal isnotequal isordered isunordered ldexp length lgamma lgamma_r"
    " log log10 log1p log2 logb mad mad24 mad_hi mad_sat max maxmag min minmag mix modf mul24"
    " mul_hi nan nextafter normalize popcount pow pown powr prefetch radians remainder remquo"
    " rhadd rint rootn rotate round rsqrt select shuffle shuffle2 sign signbit sin sincos sinh"
    " sinpi smoothstep sqrt step sub_sat tan tanh tanpi tgamma trunc upsample ";

static const char atomics[] = " add and cmpxchg dec inc max min or sub xchg xor ";
static const char approximations[] = " cos distance divide exp exp10 exp2 length log log10 log2"
                                     " normalize powr recip rsqrt sin sqrt tan ";

static bool is_listed(cwi_cl_token name, const char *prefix, const char *list)
{
    size_t skipped = strlen(prefix);
    return cwi_cl_token_starts(name, prefix) && name.length < 32 &&
           strstr(list,
                  cwi_phrase_of(" %.*s ", (int)(name.length - skipped), name.at + skipped).text);
}

bool cwi_cl_is_builtin(cwi_cl_token name)
{
    bool is = is_listed(name, "", names) || is_listed(name, "atom_", atomics) ||
              is_listed(name, "atomic_", atomics) || is_listed(name, "half_", approximations) ||
              is_listed(name, "native_", approximations) ||
              is_listed(name, "fast_", approximations) || cwi_cl_token_starts(name, "vload") ||
              cwi_cl_token_starts(name, "vstore");
    for (cw_type type = CW_I8; type <= CW_F64; type++) {
        is |= cwi_cl_token_starts(name, cwi_phrase_of("convert_%s", cwi_cl_type_name(type)).text);
    }
    return is;
}
