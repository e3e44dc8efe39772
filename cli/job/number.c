/* Numbers as a job writes them, and as the values of each element type. */
#include "job/number.h"

#include "common/half.h"
#include "common/kinds.h"
#include "files/convert.h"
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

/* Up to here a double holds every integer. */
static const double exact_limit = 0x1p53;

static const char *skip_sign(const char *text)
{
    return text + (*text == '-' || *text == '+');
}

static int base_of(const char *text)
{
    text = skip_sign(text);
    return strncasecmp(text, "0x", 2) == 0 && isxdigit((unsigned char)text[2]) ? 16 : 10;
}

/* Where the point, the fraction and the exponent end, of which there may be none. */
static const char *skip_fraction(const char *at)
{
    if (at[0] == '.' && at[1] != '.') {
        at += 1 + strspn(at + 1, DIGITS);
    }
    if ((*at == 'e' || *at == 'E') && isdigit((unsigned char)*skip_sign(at + 1))) {
        at = skip_sign(at + 1);
        at += strspn(at, DIGITS);
    }
    return at;
}

const char *number_scan(const char *text, number *value)
{
    const char *digits = skip_sign(text);
    if (!isdigit((unsigned char)digits[*digits == '.'])) {
        return NULL;
    }
    int base = base_of(text);
    char *integer_end = NULL;
    errno = 0;
    *value = (number){.integer = strtoll(text, &integer_end, base)};
    value->overflows = errno == ERANGE;
    const char *end = base == 16 ? integer_end : skip_fraction(digits + strspn(digits, DIGITS));
    value->is_integer = end == integer_end;
    value->real = (double)value->integer;
    if (!value->is_integer || value->overflows) {
        value->real = strtod(text, NULL);
        value->overflows = value->is_integer || isinf(value->real);
    }
    return end;
}

bool number_parse(const char *text, number *value)
{
    const char *end = number_scan(text, value);
    if (end) {
        return *end == '\0';
    }
    const char *word = skip_sign(text);
    word += *word == '.';
    bool is_infinite = strcasecmp(word, "inf") == 0 || strcasecmp(word, "infinity") == 0;
    *value = (number){.real = copysign(is_infinite ? INFINITY : NAN, *text == '-' ? -1 : 1)};
    return is_infinite || strcasecmp(word, "nan") == 0;
}

bool number_make_integer(number *value)
{
    if (!value->is_integer && value->real == floor(value->real) && fabs(value->real) < 0x1p63) {
        value->is_integer = true;
        value->integer = (int64_t)value->real;
        value->real = (double)value->integer;
    }
    return value->is_integer;
}

double number_load(cw_type type, const void *from)
{
    double real = 0;
    values_to_reals(type, from, 1, &real);
    return real;
}

/* Whether the value survives: it neither overflows nor vanishes. */
static bool store_real(const char *text, const number *value, cw_type type, void *to)
{
    if (type == CW_F16) {
        uint16_t half = cwi_to_half(value->real);
        memcpy(to, &half, sizeof half);
    } else if (type == CW_F32) {
        /* From the text, as going through a double would round twice. */
        float single = isfinite(value->real) ? strtof(text, NULL) : (float)value->real;
        memcpy(to, &single, sizeof single);
    } else {
        memcpy(to, &value->real, sizeof value->real);
    }
    double stored = number_load(type, to);
    return isinf(stored) ? isinf(value->real) && !value->overflows
                         : stored != 0 || value->real == 0;
}

static bool store_integer(const char *text, const number *value, cw_type type, void *to)
{
    uint64_t size = 0;
    errno = 0;
    if (value->is_integer) {
        size = strtoull(skip_sign(text), NULL, base_of(text));
    } else if (fabs(value->real) <= exact_limit) {
        size = (uint64_t)fabs(value->real);
    } else {
        return false;
    }
    bool is_negative = *text == '-';
    uint64_t most = UINT64_MAX >> (64 - 8 * cw_type_bytes(type));
    if (type_is_signed(type)) {
        most = most / 2 + is_negative;
    } else if (is_negative) {
        most = 0;
    }
    uint64_t bits = is_negative ? 0 - size : size;
    memcpy(to, &bits, cw_type_bytes(type));
    return errno == 0 && size <= most;
}

bool number_store(const char *text, cw_type type, void *to, problem *trouble)
{
    number value;
    if (!number_parse(text, &value)) {
        return fail(trouble, OUTCOME_MISTAKE, "\"%s\" is not a number", text);
    }
    if (!cwi_is_float(type) && value.real != floor(value.real)) {
        return fail(trouble, OUTCOME_MISTAKE, "%s is not an integer, as %s needs", text,
                    cw_type_name(type));
    }
    return (cwi_is_float(type) ? store_real(text, &value, type, to)
                               : store_integer(text, &value, type, to)) ||
           fail(trouble, OUTCOME_MISTAKE, "%s is out of range for %s", text, cw_type_name(type));
}
