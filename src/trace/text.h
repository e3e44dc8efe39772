/* Adds JSON values to a text, with numbers that do not follow the locale. */
#ifndef CWI_TRACE_TEXT_H
#define CWI_TRACE_TEXT_H

#include "base/text.h"

#include <stdio.h>

/* Each of these adds `before` as it is, and then the value. */

void cwi_text_add_integer(cwi_text *text, const char *before, uint64_t value);

/* value / 10^places, with no trailing zeros. */
void cwi_text_add_decimal(cwi_text *text, const char *before, uint64_t value, unsigned places);

/* A JSON string, whatever the bytes: those that are not UTF-8 become U+FFFD. It holds no '<', so it
 * may also stand inside an HTML script element. */
void cwi_text_add_string(cwi_text *text, const char *before, const char *value);

/* Writes the text, flushes the file and empties the text. Returns 0, or an errno value. */
int cwi_text_flush(cwi_text *text, FILE *file);

#endif
