/* Looks for declarations of variables that last as long as the program, and can be written.
 *
 * Drivers cannot tell: their count of such bytes includes constant tables, and AMD's the code too.
 * Macros are not expanded here, so one that might make such a declaration counts as one. */
#include "backend/opencl/source/internal.h"

typedef struct macros {
    CWI_ARRAY(cwi_cl_token) names; /* sorted */
    const char *options;
    bool end_statements; /* one of them has a semicolon outside braces, or leaves a brace open */
} macros;

/* A declaration outside functions, as far as it has been read. */
typedef struct declaration {
    size_t tokens, qualifiers;
    cwi_cl_token first, last;
    bool is_type, is_constant, is_initialised, ends_with_parameters;
} declaration;

static int compare_names(const void *first, const void *second)
{
    const cwi_cl_token *a = first;
    const cwi_cl_token *b = second;
    return a->length != b->length ? (a->length < b->length ? -1 : 1)
                                  : memcmp(a->at, b->at, a->length);
}

static bool is_macro(const macros *known, cwi_cl_token word)
{
    return word.kind == CWI_TOKEN_WORD &&
           ((known->names.count &&
             bsearch(&word, known->names.items, known->names.count, sizeof word, compare_names)) ||
            cwi_cl_options_define(known->options, word));
}

static bool is_constant_word(cwi_cl_token word)
{
    return cwi_cl_token_is(word, "const") || cwi_cl_token_is(word, "constant") ||
           cwi_cl_token_is(word, "__constant");
}

/* After `static`, in a function or a macro. */
static bool declares_variable(cwi_cl_reader reader)
{
    bool is_constant = false;
    for (;;) {
        cwi_cl_token token = cwi_cl_read_token(&reader);
        if (token.kind == CWI_TOKEN_WORD && cwi_cl_token_contains(token, "inline")) {
            return false;
        }
        if (token.kind != CWI_TOKEN_WORD && !cwi_cl_token_is(token, "*")) {
            return !is_constant;
        }
        is_constant = is_constant_word(token) || (is_constant && token.kind == CWI_TOKEN_WORD);
    }
}

/* False if a macro could declare a variable wherever it is used, and if there is no memory. */
static bool list_macros(const char *text, macros *known)
{
    cwi_cl_reader reader = {.at = text};
    for (cwi_cl_token token; (token = cwi_cl_read_token(&reader)).kind != CWI_TOKEN_END;) {
        if (token.kind != CWI_TOKEN_DIRECTIVE || !cwi_cl_take_token(&reader, "define")) {
            continue;
        }
        if (!CWI_PUSH(known->names, cwi_cl_read_token(&reader))) {
            return false;
        }
        long depth = 0;
        while (reader.in_directive) {
            token = cwi_cl_read_token(&reader);
            depth += cwi_cl_token_is(token, "{") - cwi_cl_token_is(token, "}");
            known->end_statements |= depth == 0 && cwi_cl_token_is(token, ";");
            if (cwi_cl_token_is(token, "static") && declares_variable(reader)) {
                return false;
            }
        }
        if (depth != 0) {
            return false;
        }
    }
    if (known->names.count) {
        qsort(known->names.items, known->names.count, sizeof(cwi_cl_token), compare_names);
    }
    return true;
}

/* Reads to the closing brace. False if there is none, or a static variable comes first. */
static bool skip_braces(cwi_cl_reader *reader)
{
    for (size_t depth = 1; depth > 0;) {
        cwi_cl_token token = cwi_cl_read_token(reader);
        if (token.kind == CWI_TOKEN_END ||
            (cwi_cl_token_is(token, "static") && declares_variable(*reader))) {
            return false;
        }
        cwi_cl_skip_directive(reader);
        depth += cwi_cl_token_is(token, "{");
        depth -= cwi_cl_token_is(token, "}");
    }
    return true;
}

static bool is_variable(const declaration *read)
{
    if (read->tokens == 0 || read->is_type || read->is_constant) {
        return false;
    }
    bool names_tag = read->tokens == 2 && cwi_cl_token_is(read->first, "struct");
    return read->is_initialised ||
           !(names_tag || read->ends_with_parameters || cwi_cl_token_is(read->last, "}"));
}

static void take_token(declaration *read, cwi_cl_token token, cwi_cl_reader *reader,
                       const macros *known)
{
    bool has_group = token.kind == CWI_TOKEN_WORD && cwi_cl_take_group(reader);
    if (cwi_cl_token_starts(token, "__attribute")) {
        return;
    }
    read->first = read->tokens++ ? read->first : token;
    read->last = token;
    read->qualifiers += cwi_cl_token_is(token, "global") || cwi_cl_token_is(token, "__global") ||
                        cwi_cl_token_is(token, "static") || cwi_cl_token_is(token, "volatile");
    read->ends_with_parameters =
        has_group && !is_macro(known, token) && read->tokens > read->qualifiers + 1;
    read->is_type |= cwi_cl_token_is(token, "typedef");
    if (!read->is_initialised) {
        read->is_constant = (is_constant_word(token) && !is_macro(known, token)) ||
                            (read->is_constant && !cwi_cl_token_is(token, "*"));
    }
    read->is_initialised =
        cwi_cl_token_is(token, "=") || (read->is_initialised && !cwi_cl_token_is(token, ","));
}

static bool has_declaration(const char *text, const macros *known)
{
    cwi_cl_reader reader = {.at = text};
    declaration read = {0};
    const char *last_end = text;
    for (cwi_cl_token token; (token = cwi_cl_read_token(&reader)).kind != CWI_TOKEN_END;) {
        if (token.kind == CWI_TOKEN_DIRECTIVE) {
            cwi_cl_skip_directive(&reader);
            continue;
        }
        if (cwi_cl_token_is(token, ";")) {
            if (is_variable(&read)) {
                return true;
            }
            read = (declaration){0};
        } else if (cwi_cl_token_is(token, "{")) {
            if (!skip_braces(&reader)) {
                return true;
            }
            bool was_function = *last_end == ')' && !read.is_initialised && !read.is_type;
            read.last = (cwi_cl_token){CWI_TOKEN_SYMBOL, reader.at - 1, 1};
            read = was_function ? (declaration){0} : read;
        } else if (known->end_statements && !read.is_initialised && is_macro(known, token)) {
            return true;
        } else {
            take_token(&read, token, &reader, known);
        }
        last_end = cwi_cl_token_starts(token, "__attribute") ? last_end : reader.at - 1;
    }
    return false;
}

bool cwi_cl_may_have_variables(const cwi_cl_source *source)
{
    macros known = {.options = source->options};
    bool may = strpbrk(source->options, ";{}") || strstr(source->options, "static") ||
               !list_macros(source->text, &known) || has_declaration(source->text, &known);
    free(known.names.items);
    return may;
}
