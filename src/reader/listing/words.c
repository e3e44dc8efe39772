/* Cuts a line of a listing into words. */
#include "reader/listing/internal.h"

#include <stdlib.h>

void cwi_parser_fail(cwi_parser *parser, cw_status failure)
{
    parser->failure = parser->failure == CW_OK ? failure : parser->failure;
    parser->at = "";
}

static bool is_in_word(char character)
{
    return (character >= 'a' && character <= 'z') || (character >= '0' && character <= '9') ||
           (character >= 'A' && character <= 'Z') || character == '_' || character == '.' ||
           character == '-' || character == '+' || character == '$';
}

cwi_word cwi_parse_word(cwi_parser *parser)
{
    const char *start = parser->at;
    while (*start == ' ') {
        start++;
    }
    const char *end = start;
    while (is_in_word(*end)) {
        end++;
    }
    if (end == start && *end == '"') {
        end += 1 + strcspn(end + 1, "\"\n");
        end += *end == '"';
    } else if (end == start && *end && *end != '\n') {
        end++;
    }
    parser->at = end;
    return (cwi_word){start, (size_t)(end - start)};
}

cwi_word cwi_peek_word(const cwi_parser *parser)
{
    return cwi_parse_word(&(cwi_parser){.at = parser->at});
}

bool cwi_parse_if(cwi_parser *parser, const char *text)
{
    cwi_word word = cwi_peek_word(parser);
    if (!cwi_word_is(word, text)) {
        return false;
    }
    parser->at = word.at + word.length;
    return true;
}

void cwi_parse_expected(cwi_parser *parser, const char *text)
{
    if (!cwi_parse_if(parser, text)) {
        cwi_parser_fail(parser, CW_ERROR_INVALID);
    }
}

int64_t cwi_parse_number(cwi_parser *parser)
{
    cwi_word word = cwi_parse_word(parser);
    char *end = NULL;
    int64_t number = word.length ? strtoll(word.at, &end, 10) : 0;
    if (end != word.at + word.length) {
        cwi_parser_fail(parser, CW_ERROR_INVALID);
        return 0;
    }
    return number;
}

void cwi_parse_to_closing(cwi_parser *parser)
{
    for (size_t open = 1; open;) {
        cwi_word word = cwi_parse_word(parser);
        if (word.length == 0) {
            cwi_parser_fail(parser, CW_ERROR_INVALID);
            return;
        }
        open += strchr("([{<", *word.at) != NULL;
        open -= strchr(")]}>", *word.at) != NULL;
    }
}
