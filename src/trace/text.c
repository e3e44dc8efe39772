/* Adds JSON values to a text, with numbers that do not follow the locale.
 *
 * Traces are formatted here and not as Jansson values, as an object for each event would cost more
 * than a short kernel does. */
#include "trace/text.h"

#include <errno.h>

void cwi_text_add_decimal(cwi_text *text, const char *before, uint64_t value, unsigned places)
{
    while (places > 0 && value % 10 == 0) {
        value /= 10;
        places--;
    }
    char digits[32];
    size_t first = sizeof digits;
    for (unsigned place = 0; place <= places || value > 0; place++) {
        if (place == places && places > 0) {
            digits[--first] = '.';
        }
        digits[--first] = (char)('0' + value % 10);
        value /= 10;
    }
    cwi_text_add(text, before);
    cwi_text_add_bytes(text, digits + first, sizeof digits - first);
}

void cwi_text_add_integer(cwi_text *text, const char *before, uint64_t value)
{
    cwi_text_add_decimal(text, before, value, 0);
}

/* The length of the UTF-8 character that starts with a byte above 127, or 0 if it is malformed. */
static size_t wide_character_bytes(const unsigned char *at)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (at[0] < 0xc0 || at[0] >= 0xf8) {
        return 0;
    }
    size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    uint32_t code = at[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (at[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return code < least[length] || code > 0x10ffff || surrogate ? 0 : length;
}

/* The length of the character at `at` if it can stand in a string as it is, or else 0. */
static size_t plain_bytes(const unsigned char *at)
{
    if (*at >= 0x80) {
        return wide_character_bytes(at);
    }
    return *at >= ' ' && *at != '"' && *at != '\\' && *at != '<' ? 1 : 0;
}

void cwi_text_add_string(cwi_text *text, const char *before, const char *value)
{
    cwi_text_add(text, before);
    cwi_text_add(text, "\"");
    const unsigned char *at = (const unsigned char *)value;
    while (*at) {
        const unsigned char *start = at;
        for (size_t length = plain_bytes(at); length > 0; length = plain_bytes(at)) {
            at += length;
        }
        cwi_text_add_bytes(text, start, (size_t)(at - start));
        if (*at) {
            cwi_text_add(text, cwi_phrase_of("\\u%04x", *at < 0x80 ? *at : 0xfffdU).text);
            at++;
        }
    }
    cwi_text_add(text, "\"");
}

int cwi_text_flush(cwi_text *text, FILE *file)
{
    size_t count = text->bytes.count;
    text->bytes.count = 0;
    if (text->failed) {
        return ENOMEM;
    }
    errno = 0;
    if ((count > 0 && fwrite(text->bytes.items, 1, count, file) != count) || fflush(file)) {
        return errno ? errno : EIO;
    }
    return 0;
}
