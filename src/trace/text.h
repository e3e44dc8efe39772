/* A growing piece of UTF-8 text, with numbers that do not follow the locale. */
#ifndef CWI_TRACE_TEXT_H
#define CWI_TRACE_TEXT_H

#include "base/alloc.h"
#include "base/error.h"

#include <stdio.h>

/* All zero is empty. The bytes are not terminated. Once an allocation has failed, `failed` stays
 * set and nothing more is added, so one check at the end is enough. */
typedef struct cwi_text {
    CWI_ARRAY(char) bytes;
    bool failed;
} cwi_text;

void cwi_text_free(cwi_text *text);

void cwi_text_add_bytes(cwi_text *text, const void *bytes, size_t count);

static inline void cwi_text_add(cwi_text *text, const char *words)
{
    cwi_text_add_bytes(text, words, strlen(words));
}

/* Each of these adds `before` as it is, and then the value. */

void cwi_text_add_integer(cwi_text *text, const char *before, uint64_t value);

/* value / 10^places, with no trailing zeros. */
void cwi_text_add_decimal(cwi_text *text, const char *before, uint64_t value, unsigned places);

/* A JSON string, whatever the bytes: those that are not UTF-8 become U+FFFD. It holds no '<', so it
 * may also stand inside an HTML script element. */
void cwi_text_add_string(cwi_text *text, const char *before, const char *value);

/* Writes the text, flushes the stream and empties the text. Returns 0, or an errno value. */
int cwi_text_flush(cwi_text *text, FILE *stream);

#endif
