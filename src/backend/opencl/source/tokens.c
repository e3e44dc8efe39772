/* Cuts OpenCL C, and compiler options, into tokens. */
#include "backend/opencl/source/internal.h"

static const char blanks[] = " \t\r\n\f\v";

static bool is_word_letter(char letter)
{
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || letter == '_' || letter == '$' ||
           (unsigned char)letter >= 0x80;
}

/* The length of an escaped line end at `at`, or 0. */
static size_t splice_length(const char *at)
{
    if (*at != '\\') {
        return 0;
    }
    size_t length = 1 + strspn(at + 1, " \t\r");
    return at[length] == '\n' ? length + 1 : 0;
}

static size_t comment_length(const char *at)
{
    if (at[0] != '/' || (at[1] != '*' && at[1] != '/')) {
        return 0;
    }
    if (at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? (size_t)(end + 2 - at) : strlen(at);
    }
    size_t length = 2;
    while (at[length] && at[length] != '\n') {
        length += CWI_MAX(splice_length(at + length), 1);
    }
    return length;
}

/* Of the string or character constant at `at`; one that is not closed ends with its line. */
static size_t literal_length(const char *at)
{
    size_t length = 1;
    while (at[length] && at[length] != '\n' && at[length] != *at) {
        length += at[length] == '\\' && at[length + 1] ? CWI_MAX(splice_length(at + length), 2) : 1;
    }
    return length + (at[length] == *at);
}

/* In any of its three spellings. */
static size_t hash_length(const char *at)
{
    return *at == '#' ? 1 : strncmp(at, "%:", 2) == 0 ? 2 : strncmp(at, "?\?=", 3) == 0 ? 3 : 0;
}

/* Joins the rest of a line that goes on over several. As many empty lines follow it. */
static char *join_line(char *at)
{
    char *to = at;
    size_t splices = 0;
    while (*at && *at != '\n') {
        size_t length = splice_length(at);
        splices += length > 0;
        if (!length) {
            *to++ = *at;
        }
        at += CWI_MAX(length, 1);
    }
    memset(to, ' ', (size_t)(at - to));
    memset(at - splices, '\n', splices);
    return at;
}

void cwi_cl_normalise(char *text)
{
    for (char *at = text; (at = strchr(at, '\r')); at++) {
        *at = at[1] == '\n' ? '\r' : '\n';
    }
    for (char *at = text; (at = strchr(at, '\\'));) {
        size_t length = splice_length(at);
        bool in_word = length && at > text && is_word_letter(at[-1]) && is_word_letter(at[length]);
        at = in_word ? join_line(at) : at + 1;
    }
}

static void skip_space(cwi_cl_reader *reader)
{
    while (*reader->at && !(*reader->at == '\n' && reader->in_directive)) {
        size_t length = splice_length(reader->at) + comment_length(reader->at);
        if (!length && !strchr(blanks, *reader->at)) {
            return;
        }
        reader->within_line &= *reader->at != '\n';
        reader->at += CWI_MAX(length, 1);
    }
}

cwi_cl_token cwi_cl_read_token(cwi_cl_reader *reader)
{
    skip_space(reader);
    const char *at = reader->at;
    cwi_cl_token token = {CWI_TOKEN_SYMBOL, at, 1};
    if (*at == '\n' || *at == '\0') {
        token.kind = reader->in_directive ? CWI_TOKEN_DIRECTIVE_END : CWI_TOKEN_END;
        token.length = *at == '\n';
        *reader = (cwi_cl_reader){.at = at + token.length};
        return token;
    }
    if (is_word_letter(*at)) {
        token.kind = CWI_TOKEN_WORD;
        while (is_word_letter(at[token.length])) {
            token.length++;
        }
    } else if (*at == '"' || *at == '\'') {
        token = (cwi_cl_token){CWI_TOKEN_LITERAL, at, literal_length(at)};
    } else if (hash_length(at)) {
        token.kind = reader->within_line ? CWI_TOKEN_HASH : CWI_TOKEN_DIRECTIVE;
        token.length = hash_length(at);
        reader->in_directive |= !reader->within_line;
    }
    reader->within_line = true;
    reader->at += token.length;
    return token;
}

cwi_cl_token cwi_cl_peek_token(cwi_cl_reader reader)
{
    return cwi_cl_read_token(&reader);
}

bool cwi_cl_take_token(cwi_cl_reader *reader, const char *text)
{
    cwi_cl_reader ahead = *reader;
    bool matches = cwi_cl_token_is(cwi_cl_read_token(&ahead), text);
    *reader = matches ? ahead : *reader;
    return matches;
}

void cwi_cl_skip_directive(cwi_cl_reader *reader)
{
    while (reader->in_directive) {
        cwi_cl_read_token(reader);
    }
}

bool cwi_cl_take_group(cwi_cl_reader *reader)
{
    cwi_cl_reader ahead = *reader;
    if (!cwi_cl_take_token(&ahead, "(")) {
        return false;
    }
    for (size_t depth = 1; depth > 0;) {
        cwi_cl_token token = cwi_cl_read_token(&ahead);
        if (token.kind == CWI_TOKEN_END || token.kind == CWI_TOKEN_DIRECTIVE_END) {
            return false;
        }
        if (token.kind == CWI_TOKEN_DIRECTIVE) {
            cwi_cl_skip_directive(&ahead);
        }
        depth += cwi_cl_token_is(token, "(");
        depth -= cwi_cl_token_is(token, ")");
    }
    *reader = ahead;
    return true;
}

bool cwi_cl_token_starts(cwi_cl_token token, const char *text)
{
    return strlen(text) <= token.length && memcmp(token.at, text, strlen(text)) == 0;
}

bool cwi_cl_token_is(cwi_cl_token token, const char *text)
{
    return strlen(text) == token.length && cwi_cl_token_starts(token, text);
}

bool cwi_cl_token_contains(cwi_cl_token token, const char *text)
{
    return memmem(token.at, token.length, text, strlen(text)) != NULL;
}

bool cwi_cl_same_token(cwi_cl_token a, cwi_cl_token b)
{
    return a.length == b.length && memcmp(a.at, b.at, a.length) == 0;
}

bool cwi_cl_next_option(const char **at, const char *flag, cwi_cl_token *value)
{
    while (*(*at += strspn(*at, blanks))) {
        bool matches = strncmp(*at, flag, strlen(flag)) == 0;
        if (matches) {
            *at += strlen(flag);
            *at += strspn(*at, blanks);
        }
        bool quoted = **at == '"';
        *value = (cwi_cl_token){CWI_TOKEN_WORD, *at + quoted,
                                strcspn(*at + quoted, quoted ? "\"" : blanks)};
        *at = value->at + value->length;
        *at += quoted && **at;
        if (matches) {
            return true;
        }
    }
    return false;
}

bool cwi_cl_options_define(const char *options, cwi_cl_token name)
{
    for (cwi_cl_token value; cwi_cl_next_option(&options, "-D", &value);) {
        if (cwi_cl_same_token(cwi_cl_peek_token((cwi_cl_reader){.at = value.at}), name)) {
            return true;
        }
    }
    return false;
}
