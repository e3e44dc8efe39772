/* Looks for declarations of variables that last as long as the program, and can be written.
 *
 * Drivers cannot tell: their count of such bytes includes constant tables, and AMD's the code too.
 * Macros are not expanded here, so one that might make such a declaration counts as one. */
#include "backend/opencl/source/internal.h"

enum { DEEPEST_MACRO = 16 };

typedef struct macro {
    cwi_cl_token name;
    cwi_cl_reader body;
    bool ends_statement; /* outside braces, itself or through another macro */
    bool is_function;    /* or a type: it ends with a brace that is no initialiser's */
} macro;

typedef struct macros {
    CWI_ARRAY(macro) definitions; /* sorted by name, which may come several times */
    const char *options;
} macros;

/* A declaration outside functions, as far as it has been read. */
typedef struct declaration {
    size_t tokens, qualifiers;
    cwi_cl_token first, last;
    bool is_type, is_constant, is_initialised, ends_with_group, ends_with_macro;
} declaration;

static int compare_names(const void *first, const void *second)
{
    cwi_cl_token a = ((const macro *)first)->name;
    cwi_cl_token b = ((const macro *)second)->name;
    return a.length != b.length ? (a.length < b.length ? -1 : 1) : memcmp(a.at, b.at, a.length);
}

/* What holds for any definition of the word, in `found`. False if it has none. */
static bool look_up(const macros *known, cwi_cl_token word, macro *found)
{
    const macro *all = known->definitions.items;
    size_t count = word.kind == CWI_TOKEN_WORD ? known->definitions.count : 0;
    *found = (macro){.name = word};
    const macro *at = count ? bsearch(found, all, count, sizeof *all, compare_names) : NULL;
    if (!at) {
        return word.kind == CWI_TOKEN_WORD && cwi_cl_options_define(known->options, word);
    }
    while (at > all && compare_names(at - 1, found) == 0) {
        at--;
    }
    found->is_function = true;
    for (; at < all + count && compare_names(at, found) == 0; at++) {
        found->ends_statement |= at->ends_statement;
        found->is_function &= at->is_function;
    }
    return true;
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

/* False if it could declare a variable wherever it is used. */
static bool read_macro(macro *own, const macros *known)
{
    long depth = 0;
    bool initialises = false;
    bool pastes = false;
    for (cwi_cl_reader reader = own->body; reader.in_directive;) {
        cwi_cl_token token = cwi_cl_read_token(&reader);
        if (cwi_cl_token_is(token, "static") && declares_variable(reader)) {
            return false;
        }
        depth += cwi_cl_token_is(token, "{") - cwi_cl_token_is(token, "}");
        if (depth == 0 && token.kind != CWI_TOKEN_DIRECTIVE_END) {
            macro other;
            look_up(known, token, &other);
            own->ends_statement |= other.ends_statement || cwi_cl_token_is(token, ";");
            initialises |= cwi_cl_token_is(token, "=");
            pastes |= token.kind == CWI_TOKEN_HASH;
            own->is_function = cwi_cl_token_is(token, "}") && !initialises;
        }
    }
    /* One with an initialiser, or with a name that is pasted together, is as suspect. */
    own->ends_statement |= initialises || (pastes && !own->is_function);
    return depth == 0;
}

/* False as read_macro is, if macros nest too deeply, and if there is no memory. */
static bool list_macros(const char *text, macros *known)
{
    cwi_cl_reader reader = {.at = text};
    for (cwi_cl_token token; (token = cwi_cl_read_token(&reader)).kind != CWI_TOKEN_END;) {
        if (token.kind == CWI_TOKEN_DIRECTIVE && cwi_cl_take_token(&reader, "define")) {
            cwi_cl_token name = cwi_cl_read_token(&reader);
            if (!CWI_PUSH(known->definitions, (macro){.name = name, .body = reader})) {
                return false;
            }
        }
    }
    size_t count = known->definitions.count;
    if (count) {
        qsort(known->definitions.items, count, sizeof(macro), compare_names);
    }
    bool changed = true;
    for (unsigned round = 0; changed && round < DEEPEST_MACRO; round++) {
        changed = false;
        for (size_t i = 0; i < count; i++) {
            macro *own = &known->definitions.items[i];
            bool before = own->ends_statement;
            if (!read_macro(own, known)) {
                return false;
            }
            changed |= own->ends_statement != before;
        }
    }
    return !changed;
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
    bool is_prototype =
        read->ends_with_group && !read->ends_with_macro && read->tokens > read->qualifiers + 1;
    return read->is_initialised || !(names_tag || is_prototype || cwi_cl_token_is(read->last, "}"));
}

/* False if a whole declaration may hide in the token and its parentheses. */
static bool take_token(declaration *read, cwi_cl_token token, cwi_cl_reader *reader,
                       const macros *known)
{
    macro found;
    bool is_macro = look_up(known, token, &found);
    bool has_group = token.kind == CWI_TOKEN_WORD && cwi_cl_take_group(reader);
    if (is_macro && !read->is_initialised &&
        (found.ends_statement || memchr(token.at, ';', (size_t)(reader->at - token.at)))) {
        return false;
    }
    if (found.is_function && read->tokens == 0) {
        read->is_type = cwi_cl_token_is(cwi_cl_peek_token(*reader), ";");
    }
    if (cwi_cl_token_starts(token, "__attribute")) {
        return true;
    }
    read->first = read->tokens++ ? read->first : token;
    read->last = token;
    read->qualifiers += cwi_cl_token_is(token, "global") || cwi_cl_token_is(token, "__global") ||
                        cwi_cl_token_is(token, "static") || cwi_cl_token_is(token, "volatile");
    read->ends_with_group = has_group;
    read->ends_with_macro = is_macro;
    read->is_type |= cwi_cl_token_is(token, "typedef");
    if (!read->is_initialised) {
        read->is_constant = (is_constant_word(token) && !is_macro) ||
                            (read->is_constant && !cwi_cl_token_is(token, "*"));
    }
    read->is_initialised =
        cwi_cl_token_is(token, "=") || (read->is_initialised && !cwi_cl_token_is(token, ","));
    return true;
}

/* What follows a function's body starts afresh. */
static void take_braces(declaration *read, const char *closing)
{
    bool heads_body = !read->is_initialised && !read->is_type;
    if (heads_body && (read->ends_with_group || read->ends_with_macro)) {
        *read = (declaration){0};
    } else {
        read->last = (cwi_cl_token){CWI_TOKEN_SYMBOL, closing, 1};
    }
}

static bool has_declaration(const char *text, const macros *known)
{
    cwi_cl_reader reader = {.at = text};
    declaration read = {0};
    for (cwi_cl_token token; (token = cwi_cl_read_token(&reader)).kind != CWI_TOKEN_END;) {
        if (token.kind == CWI_TOKEN_DIRECTIVE) {
            cwi_cl_skip_directive(&reader);
        } else if (cwi_cl_token_is(token, ";")) {
            if (is_variable(&read)) {
                return true;
            }
            read = (declaration){0};
        } else if (cwi_cl_token_is(token, "{")) {
            if (!skip_braces(&reader)) {
                return true;
            }
            take_braces(&read, reader.at - 1);
        } else if (!take_token(&read, token, &reader, known)) {
            return true;
        }
    }
    return false;
}

bool cwi_cl_may_have_variables(const cwi_cl_source *source)
{
    macros known = {.options = source->options};
    bool may = strpbrk(source->options, ";{}") || strstr(source->options, "static") ||
               !list_macros(source->text, &known) || has_declaration(source->text, &known);
    free(known.definitions.items);
    return may;
}
