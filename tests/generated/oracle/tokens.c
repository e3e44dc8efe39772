/* Cuts OpenCL C into tokens, and expands its macros. */
#include "generated/oracle/tokens.h"

#include "generated/fatal.h"

#include <ctype.h>

enum { MOST_MACROS = 32, MOST_MACRO_PARAMETERS = 4, LONGEST_EXPANSION = 1024 };

typedef struct span {
    const token *first;
    const token *end;
} span;

typedef struct macro {
    token name;
    token parameters[MOST_MACRO_PARAMETERS];
    size_t parameter_count;
    span body;
} macro;

typedef struct expander {
    macro macros[MOST_MACROS];
    size_t macro_count;
    token *out;
    size_t count;
} expander;

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \n");
        const char *end = strncmp(at, "/*", 2) == 0 ? strstr(at, "*/") : NULL;
        if (!end) {
            return at;
        }
        at = end + 2;
    }
}

static size_t token_length(const char *at)
{
    static const char *const signs[] = {
        "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++",
        "--",  "->",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="};
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_') {
        length++;
    }
    for (size_t i = 0; length == 0 && i < sizeof signs / sizeof *signs; i++) {
        if (strncmp(at, signs[i], strlen(signs[i])) == 0) {
            length = strlen(signs[i]);
        }
    }
    return length ? length : 1;
}

/* Returns the first token of the next line. */
static const token *define(expander *state, const token *hash, const token *end)
{
    if (state->macro_count == MOST_MACROS) {
        FATAL("too many macros");
    }
    macro *added = &state->macros[state->macro_count++];
    *added = (macro){.name = hash[2]};
    const token *at = hash + 3;
    if (added->name.text[added->name.length] == '(') {
        for (; !token_is(*at, ")") && added->parameter_count < MOST_MACRO_PARAMETERS; at += 2) {
            added->parameters[added->parameter_count++] = at[1];
        }
        at++;
    }
    added->body.first = at;
    while (at < end && at->text < strchrnul(hash->text, '\n')) {
        at++;
    }
    added->body.end = at;
    return at;
}

static const token *read_argument(const token *at, span *argument)
{
    argument->first = at;
    for (int depth = 0; depth || !(token_is(*at, ",") || token_is(*at, ")")); at++) {
        depth += token_is(*at, "(") - token_is(*at, ")");
    }
    argument->end = at;
    return at;
}

static void expand(expander *state, span input);

/* Returns the token after the macro's use. */
static const token *substitute(expander *state, const macro *used, const token *name)
{
    span arguments[MOST_MACRO_PARAMETERS];
    const token *at = name + (used->parameter_count ? 1 : 0);
    size_t parameter_count = used->parameter_count;
    for (size_t i = 0; i < parameter_count; i++) {
        at = read_argument(at + 1, &arguments[i]);
    }
    token result[LONGEST_EXPANSION];
    size_t count = 0;
    for (const token *one = used->body.first; one < used->body.end; one++) {
        span piece = {one, one + 1};
        for (size_t i = 0; i < parameter_count; i++) {
            piece = tokens_equal(*one, used->parameters[i]) ? arguments[i] : piece;
        }
        for (; piece.first < piece.end; piece.first++) {
            if (count == LONGEST_EXPANSION) {
                FATAL("a macro expands to too much");
            }
            result[count++] = *piece.first;
        }
    }
    expand(state, (span){result, result + count});
    return at + 1;
}

static void expand(expander *state, span input)
{
    for (const token *at = input.first; at < input.end;) {
        const macro *used = NULL;
        for (size_t i = 0; i < state->macro_count; i++) {
            used = tokens_equal(*at, state->macros[i].name) ? &state->macros[i] : used;
        }
        if (token_is(*at, "#")) {
            at = define(state, at, input.end);
        } else if (used) {
            at = substitute(state, used, at);
        } else if (state->count + 1 < MOST_TOKENS) {
            state->out[state->count++] = *at++;
        } else {
            FATAL("the source has too many tokens");
        }
    }
}

void tokenize(const char *source, token out[MOST_TOKENS])
{
    static token written[MOST_TOKENS];
    size_t count = 0;
    for (const char *at = skip_blanks(source); *at; count++) {
        if (count == MOST_TOKENS) {
            FATAL("the source has too many tokens");
        }
        written[count] = (token){at, token_length(at)};
        at = skip_blanks(at + written[count].length);
    }
    expander state = {.out = out};
    expand(&state, (span){written, written + count});
    out[state.count] = (token){"", 0};
}
