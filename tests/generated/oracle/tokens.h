/* Cuts OpenCL C into tokens, and expands its macros. */
#ifndef TESTS_GENERATED_ORACLE_TOKENS_H
#define TESTS_GENERATED_ORACLE_TOKENS_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum { MOST_TOKENS = 1 << 15 };

typedef struct token {
    const char *text; /* within the source */
    size_t length;    /* 0 after the last */
} token;

static inline bool token_is(token one, const char *text)
{
    return strncmp(one.text, text, one.length) == 0 && text[one.length] == '\0';
}

static inline bool tokens_equal(token one, token other)
{
    return one.length == other.length && memcmp(one.text, other.text, one.length) == 0;
}

/* The only directive is a #define on one line. */
void tokenize(const char *source, token out[MOST_TOKENS]);

#endif
