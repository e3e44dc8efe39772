/* Lists the tokens, macros and functions of a source. */
#include "backend/opencl/subscripts/internal.h"

#include <ctype.h>

bool cwi_cl_is_among(cwi_cl_token token, const char *list)
{
    for (size_t length; *list; list += length + 1) {
        length = strcspn(list, " ");
        if (length == token.length && memcmp(list, token.at, length) == 0) {
            return true;
        }
    }
    return false;
}

int cwi_cl_nesting_of(cwi_cl_token token)
{
    if (token.kind != CWI_TOKEN_SYMBOL || token.length != 1) {
        return 0;
    }
    return strchr("([{", *token.at) ? 1 : strchr(")]}", *token.at) ? -1 : 0;
}

bool cwi_cl_is_number(cwi_cl_token token)
{
    return token.kind == CWI_TOKEN_WORD && (isdigit((unsigned char)*token.at) || *token.at == '.');
}

size_t cwi_cl_closing(const cwi_cl_token *tokens, size_t count, size_t at)
{
    for (int depth = 0; at < count && (depth += cwi_cl_nesting_of(tokens[at])) > 0;) {
        at++;
    }
    return at;
}

/* ---- Tokens ---- */

static const char *past_splices(const char *at)
{
    while (*at == '\\' && at[1 + strspn(at + 1, " \t\r")] == '\n') {
        at += 2 + strspn(at + 1, " \t\r");
    }
    return at;
}

/* A line may be continued within an operator, and the token then gets its spelling from the list.
 */
static cwi_cl_token read_operator(cwi_cl_reader *reader, cwi_cl_token first)
{
    static const char operators[] =
        "<<= >>= ... -> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= <: :> <% %> ";
    if (!strchr("<>=.+-&|:%\\", first.at[1])) {
        return first;
    }
    for (const char *spelling = operators; *spelling; spelling += strcspn(spelling, " ") + 1) {
        const char *at = first.at + 1;
        size_t length = *spelling == *first.at;
        for (; length && spelling[length] != ' ' && *past_splices(at) == spelling[length];
             length++) {
            at = past_splices(at) + 1;
        }
        if (length && spelling[length] == ' ') {
            reader->at = at;
            return (cwi_cl_token){CWI_TOKEN_SYMBOL, at == first.at + length ? first.at : spelling,
                                  length};
        }
    }
    return first;
}

static cwi_cl_token read_whole_token(cwi_cl_reader *reader)
{
    cwi_cl_token token = cwi_cl_read_token(reader);
    const char *at = token.at;
    if (!isdigit((unsigned char)at[*at == '.'])) {
        return token.kind == CWI_TOKEN_SYMBOL ? read_operator(reader, token) : token;
    }
    while (isalnum((unsigned char)*at) || *at == '.' || *at == '_' ||
           ((*at == '+' || *at == '-') && strchr("eEpP", at[-1]))) {
        at++;
    }
    reader->at = at;
    return (cwi_cl_token){CWI_TOKEN_WORD, token.at, (size_t)(at - token.at)};
}

/* The rewriting moves lines, copies functions, and knows each bracket by one spelling. */
static void heed(cwi_cl_outline *outline, cwi_cl_token token)
{
    bool is_trigraph = token.kind == CWI_TOKEN_SYMBOL && token.at[0] == '?' && token.at[1] == '?';
    if (is_trigraph || (token.kind == CWI_TOKEN_SYMBOL && token.length == 2 &&
                        cwi_cl_is_among(token, "<: :> <% %> "))) {
        outline->unpackable = "its source has digraphs or trigraphs; spell them out";
    } else if (*token.at == '_' && cwi_cl_is_among(token, "__LINE__ __COUNTER__ __func__ "
                                                          "__FUNCTION__ __PRETTY_FUNCTION__ ")) {
        outline->unpackable = "its source uses __LINE__, __COUNTER__ or __func__; do without them";
    } else if (cwi_cl_token_contains(token, "pop_macro")) {
        outline->unpackable = "its source uses pop_macro; do without it";
    }
}

/* ---- Macros ---- */

/* Reads from the macro's name to the end of the directive, or to `end`. */
static bool add_macro(cwi_cl_outline *outline, cwi_cl_reader *reader, const char *end,
                      cwi_cl_macro macro)
{
    macro.name = cwi_cl_read_token(reader);
    macro.has_parameters = *past_splices(reader->at) == '(';
    macro.first_parameter = macro.first = outline->replacements.count;
    bool in_parameters = macro.has_parameters;
    while (reader->in_directive && (!end || reader->at < end)) {
        cwi_cl_token token = read_whole_token(reader);
        heed(outline, token);
        bool is_kept = in_parameters ? !cwi_cl_is_among(token, "( , ) ")
                                     : token.kind != CWI_TOKEN_DIRECTIVE_END;
        if (is_kept && !CWI_PUSH(outline->replacements, token)) {
            return false;
        }
        macro.first = in_parameters ? outline->replacements.count : macro.first;
        in_parameters &= !cwi_cl_token_is(token, ")");
    }
    macro.past = outline->replacements.count;
    if (end && macro.first < macro.past) {
        macro.first++; /* the = */
    }
    macro.end = end ? NULL : reader->at;
    return CWI_PUSH(outline->macros, macro);
}

/* Drivers differ in what they make of quotation marks. */
static bool add_options(cwi_cl_outline *outline, const char *options)
{
    for (cwi_cl_token value; cwi_cl_next_option(&options, "-D", &value);) {
        cwi_cl_reader reader = {value.at, .within_line = true, .in_directive = true};
        cwi_cl_macro macro = {.is_obscure = strcspn(value.at, "\"'\\") < value.length};
        if (!add_macro(outline, &reader, value.at + value.length, macro)) {
            return false;
        }
    }
    return true;
}

/* Where a reader stands among the conditional directives. */
typedef struct branching {
    size_t depth, section;
} branching;

/* Makes `hash` the whole directive. */
static bool read_directive(cwi_cl_outline *outline, cwi_cl_reader *reader, cwi_cl_token *hash,
                           branching *place)
{
    cwi_cl_token word = cwi_cl_read_token(reader);
    place->depth += cwi_cl_token_starts(word, "if");
    place->depth -= place->depth && cwi_cl_token_is(word, "endif");
    place->section += cwi_cl_token_starts(word, "if") || cwi_cl_token_starts(word, "el") ||
                      cwi_cl_token_is(word, "endif");
    cwi_cl_macro macro = {.is_removal = cwi_cl_token_is(word, "undef"),
                          .is_conditional = place->depth,
                          .section = place->section};
    bool has_memory =
        !cwi_cl_is_among(word, "define undef ") || add_macro(outline, reader, NULL, macro);
    if (cwi_cl_token_starts(word, "include")) {
        outline->unpackable = "its source includes a file that only the driver finds; name that "
                              "file's folder with -I";
    }
    while (reader->in_directive) {
        heed(outline, cwi_cl_read_token(reader));
    }
    hash->length = (size_t)(reader->at - hash->at);
    return has_memory;
}

static bool add_tokens(cwi_cl_outline *outline)
{
    cwi_cl_reader reader = {.at = outline->text};
    branching place = {0};
    for (cwi_cl_token token; (token = read_whole_token(&reader)).kind != CWI_TOKEN_END;) {
        heed(outline, token);
        if ((token.kind == CWI_TOKEN_DIRECTIVE &&
             !read_directive(outline, &reader, &token, &place)) ||
            !CWI_PUSH(outline->tokens, token)) {
            return false;
        }
    }
    return true;
}

/* ---- Functions ---- */

/* Past the attributes from `at` on. */
static size_t skip_attributes(const cwi_cl_tokens *tokens, size_t at)
{
    while (at + 1 < tokens->count && cwi_cl_token_starts(tokens->items[at], "__attribute")) {
        at = cwi_cl_closing(tokens->items, tokens->count, at + 1) + 1;
    }
    return at;
}

static bool add_functions(cwi_cl_outline *outline)
{
    const cwi_cl_token *tokens = outline->tokens.items;
    size_t count = outline->tokens.count;
    for (size_t at = 0, first = 0; (at = skip_attributes(&outline->tokens, at)) + 1 < count; at++) {
        if (tokens[at].kind == CWI_TOKEN_WORD && cwi_cl_token_is(tokens[at + 1], "(")) {
            size_t body =
                skip_attributes(&outline->tokens, cwi_cl_closing(tokens, count, at + 1) + 1);
            bool is_defined = body < count && cwi_cl_token_is(tokens[body], "{");
            size_t last = is_defined ? cwi_cl_closing(tokens, count, body) : count;
            if (last < count &&
                !CWI_PUSH(outline->functions, (cwi_cl_function){first, at, body, last})) {
                return false;
            }
            at = last < count ? last : CWI_MIN(body, count) - 1;
            first = at + 1;
        } else if (tokens[at].kind == CWI_TOKEN_DIRECTIVE || cwi_cl_is_among(tokens[at], "; } ")) {
            first = at + 1;
        }
    }
    return true;
}

const cwi_cl_function *cwi_cl_find_function(const cwi_cl_outline *outline, cwi_cl_token name,
                                            size_t *total)
{
    const cwi_cl_function *found = NULL;
    *total = 0;
    for (size_t i = 0; i < outline->functions.count; i++) {
        if (cwi_cl_same_token(outline->tokens.items[outline->functions.items[i].name], name)) {
            found = &outline->functions.items[i];
            ++*total;
        }
    }
    return *total == 1 ? found : NULL;
}

cwi_cl_outline *cwi_cl_outline_of(const cwi_cl_source *source)
{
    cwi_cl_outline *outline = cwi_alloc(1, sizeof *outline);
    if (!outline) {
        return NULL;
    }
    outline->text = source->text;
    if (!add_options(outline, source->options) || !add_tokens(outline) || !add_functions(outline)) {
        cwi_cl_free_outline(outline);
        return NULL;
    }
    return outline;
}

void cwi_cl_free_outline(cwi_cl_outline *outline)
{
    if (outline) {
        free(outline->tokens.items);
        free(outline->replacements.items);
        free(outline->macros.items);
        free(outline->functions.items);
        free(outline);
    }
}
