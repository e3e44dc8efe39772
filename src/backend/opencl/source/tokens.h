/* The tokens of OpenCL C, and of compiler options. */
#ifndef CWI_BACKEND_OPENCL_SOURCE_TOKENS_H
#define CWI_BACKEND_OPENCL_SOURCE_TOKENS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum cwi_cl_token_kind {
    CWI_TOKEN_END,
    CWI_TOKEN_WORD, /* a name or a number */
    CWI_TOKEN_LITERAL,
    CWI_TOKEN_SYMBOL, /* one character */
    CWI_TOKEN_HASH,   /* within a line */
    CWI_TOKEN_DIRECTIVE,
    CWI_TOKEN_DIRECTIVE_END
} cwi_cl_token_kind;

typedef struct cwi_cl_token {
    cwi_cl_token_kind kind;
    const char *at;
    size_t length;
} cwi_cl_token;

/* Set only `at` to begin at the start of a line. Copy it to look ahead. */
typedef struct cwi_cl_reader {
    const char *at;
    bool within_line;
    bool in_directive;
} cwi_cl_reader;

/* Ends every line with a line feed, and moves escaped line ends out of words. The length stays. */
void cwi_cl_normalise(char *text);

cwi_cl_token cwi_cl_read_token(cwi_cl_reader *reader);
cwi_cl_token cwi_cl_peek_token(cwi_cl_reader reader);

/* Reads the next token only if it is `text`. */
bool cwi_cl_take_token(cwi_cl_reader *reader, const char *text);

/* Reads up to the end of the directive that the reader is in, if any. */
void cwi_cl_skip_directive(cwi_cl_reader *reader);

/* Reads a group in parentheses, if one comes next and is closed. */
bool cwi_cl_take_group(cwi_cl_reader *reader);

bool cwi_cl_token_is(cwi_cl_token token, const char *text);
bool cwi_cl_token_starts(cwi_cl_token token, const char *text);
bool cwi_cl_token_contains(cwi_cl_token token, const char *text);
bool cwi_cl_same_token(cwi_cl_token a, cwi_cl_token b);

/* Finds the value of the next option that is `flag`, such as "-I", from `*at` on. */
bool cwi_cl_next_option(const char **at, const char *flag, cwi_cl_token *value);
bool cwi_cl_options_define(const char *options, cwi_cl_token name);

#endif
