/* A growing piece of text. */
#ifndef CWI_BASE_TEXT_H
#define CWI_BASE_TEXT_H

#include "base/alloc.h"
#include "base/error.h"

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

void cwi_text_print(cwi_text *text, const char *format, ...) CWI_PRINTF(2);

/* Hands over the terminated string, or NULL if memory ran out, and leaves the text empty. */
char *cwi_text_finish(cwi_text *text);

#endif
