/* What libyaml needs help with: one form of JSON, and errors that name their cause. */
#include "job/syntax.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ESCAPE_BYTES = 6, PAIR_BYTES = 2 * ESCAPE_BYTES, HALF_VALUES = 0x400 };

/* How far above `first` the escape at `at` is; HALF_VALUES or more if it is no such half. */
static unsigned long read_half(const char *at, unsigned long first)
{
    char digits[] = {at[2], at[3], at[4], at[5], '\0'};
    return at[0] == '\\' && at[1] == 'u' ? strtoul(digits, NULL, 16) - first : HALF_VALUES;
}

size_t join_surrogates(const char *from, size_t size, char *to)
{
    /* JSON starts with a brace, perhaps after a byte-order mark. */
    const char *brace = size ? memchr(from, '{', smaller(size, 4)) : NULL;
    size_t length = 0;
    bool is_escaped = false;
    for (size_t at = 0; at < size; at++) {
        bool may_be_pair = brace && from[at] == '\\' && !is_escaped && size - at >= PAIR_BYTES;
        unsigned long high = may_be_pair ? read_half(from + at, 0xd800) : HALF_VALUES;
        unsigned long low = may_be_pair ? read_half(from + at + ESCAPE_BYTES, 0xdc00) : HALF_VALUES;
        if (high < HALF_VALUES && low < HALF_VALUES) {
            length += (size_t)snprintf(to + length, PAIR_BYTES, "\\U%08lx",
                                       0x10000 + high * HALF_VALUES + low);
            at += PAIR_BYTES - 1;
        } else {
            is_escaped = from[at] == '\\' && !is_escaped;
            to[length++] = from[at];
        }
    }
    return length;
}

static bool has(const char *bytes, size_t size, const char *part)
{
    return memmem(bytes, size, part, strlen(part)) != NULL;
}

/* `bytes` end with the line of the error, which starts at `start`. */
static const char *advice_for(const yaml_parser_t *parser, const char *bytes, size_t start,
                              size_t size)
{
    while (start < size && bytes[start] == ' ') {
        start++;
    }
    if (start < size && bytes[start] == '\t' && bytes[0] != '{') {
        return "indent with spaces, not tabs: ";
    }
    if (parser->context && strstr(parser->context, "alias")) {
        return "put a pattern that starts with * in quotes: ";
    }
    if (has(bytes + start, size - start, "```")) {
        return "remove the Markdown fence: ";
    }
    if (has(bytes, size, "\xc2\xa0")) {
        return "replace the no-break spaces, on this line or before it, by plain ones: ";
    }
    return bytes[0] == '{' && has(bytes, size, " //") ? "JSON has no // comments: " : "";
}

size_t explain_syntax(const yaml_parser_t *parser, const char *bytes, size_t size, problem *trouble)
{
    const char *cause = parser->problem ? parser->problem : "out of memory";
    bool is_encoding = parser->error == YAML_READER_ERROR;
    size_t line = 0;
    size_t start = 0;
    size_t end = 0;
    for (; end < size; end++) {
        if (bytes[end] != '\n') {
            continue;
        }
        if (is_encoding ? end >= parser->problem_offset : line == parser->problem_mark.line) {
            break;
        }
        line++;
        start = end + 1;
    }
    problem_record(trouble, OUTCOME_MISTAKE, "%sinvalid YAML: %s",
                   is_encoding ? "save the job as text in UTF-8: "
                               : advice_for(parser, bytes, start, end),
                   cause);
    if (parser->context) {
        problem_append(trouble, ", %s that starts on line %zu", parser->context,
                       parser->context_mark.line + 1);
    }
    return is_encoding ? line : parser->problem_mark.line;
}
