/* Lists the names that a program defines, which must not reach the program after it. */
#include "backend/opencl/fusion/internal.h"

static const char blanks[] = " \t\r\n\f\v";

static void write_define(cwi_text *defines, const char *at, size_t length)
{
    size_t head = CWI_MIN(strcspn(at, "="), length);
    size_t name = CWI_MIN(strcspn(at, "("), head);
    cwi_text_print(defines, "#undef %.*s\n#define %.*s %.*s\n", (int)name, at, (int)head, at,
                   head < length ? (int)(length - head - 1) : 1,
                   head < length ? at + head + 1 : "1");
}

/* Drivers differ in what they make of quotation marks, so with those all options stay options. */
void cwi_cl_split_options(const char *options, cwi_text *defines, cwi_text *rest)
{
    bool is_plain = !strpbrk(options, "\"'\\") && !strstr(options, "-U");
    for (const char *at = options; *(at += strspn(at, blanks));) {
        bool defines_macro = is_plain && strncmp(at, "-D", 2) == 0;
        bool has_operand = defines_macro || (is_plain && strncmp(at, "-I", 2) == 0);
        at += has_operand ? 2 + strspn(at + 2, blanks) : 0;
        cwi_cl_token word = {CWI_TOKEN_WORD, at, strcspn(at, blanks)};
        bool is_ours = cwi_cl_token_is(word, "-cl-kernel-arg-info") || cwi_cl_token_is(word, "-w");
        if (!is_plain && !is_ours) {
            word.length = strlen(at);
        }
        if (defines_macro && defines) {
            write_define(defines, word.at, word.length);
        } else if (!has_operand && !is_ours && rest) {
            cwi_text_print(rest, "%.*s ", (int)word.length, word.at);
        }
        at += word.length;
    }
}

int cwi_cl_compare_names(const void *left, const void *right)
{
    const cwi_cl_token *a = left;
    const cwi_cl_token *b = right;
    int order = memcmp(a->at, b->at, CWI_MIN(a->length, b->length));
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

static void sort_names(cwi_cl_names *names)
{
    size_t kept = 0;
    if (names->count) {
        qsort(names->items, names->count, sizeof *names->items, cwi_cl_compare_names);
    }
    for (size_t i = 0; i < names->count; i++) {
        if (!kept || !cwi_cl_same_token(names->items[kept - 1], names->items[i])) {
            names->items[kept++] = names->items[i];
        }
    }
    names->count = kept;
}

bool cwi_cl_has_name(const cwi_cl_names *names, cwi_cl_token name)
{
    return names->count &&
           bsearch(&name, names->items, names->count, sizeof name, cwi_cl_compare_names);
}

/* What the compiler is found to use must outlast the program. */
bool cwi_cl_list_macros(const char *text, cwi_cl_names *macros)
{
    cwi_cl_reader reader = {.at = text};
    for (cwi_cl_token token; (token = cwi_cl_read_token(&reader)).kind != CWI_TOKEN_END;) {
        if (token.kind == CWI_TOKEN_DIRECTIVE &&
            (cwi_cl_take_token(&reader, "define") || cwi_cl_take_token(&reader, "undef"))) {
            cwi_cl_token name = cwi_cl_read_token(&reader);
            if (name.kind == CWI_TOKEN_WORD && !cwi_cl_token_starts(name, "clweave_uses_") &&
                !CWI_PUSH(*macros, name)) {
                return false;
            }
        }
    }
    sort_names(macros);
    return true;
}

static bool is_one_of(cwi_cl_token token, const char *symbols)
{
    return token.kind == CWI_TOKEN_SYMBOL && strchr(symbols, *token.at);
}

static bool can_be_declared(cwi_cl_token word)
{
    return word.kind == CWI_TOKEN_WORD && (*word.at < '0' || *word.at > '9') &&
           !cwi_cl_token_starts(word, "__attribute") && !cwi_cl_token_is(word, "struct") &&
           !cwi_cl_token_is(word, "union") && !cwi_cl_token_is(word, "enum");
}

/* Where a token stands. */
typedef struct scope {
    size_t depth;       /* of brackets of any kind */
    size_t enumerators; /* the depth at which those stand, or 0 */
    bool expects_enumerators;
    bool is_in_value; /* at file scope, after an equals sign */
    cwi_cl_token last;
} scope;

static bool declares(const scope *at, cwi_cl_token word, cwi_cl_token next)
{
    if (at->enumerators && at->depth == at->enumerators) {
        return is_one_of(at->last, "{,");
    }
    return at->depth == 0 && !at->is_in_value && is_one_of(next, "([=;,{") &&
           (at->last.kind == CWI_TOKEN_WORD || is_one_of(at->last, "*},)")) &&
           !cwi_cl_token_starts(word, "_Static_");
}

static void enter(scope *at, cwi_cl_token token)
{
    at->depth += is_one_of(token, "([{");
    at->depth -= at->depth && is_one_of(token, ")]}");
    at->enumerators = at->enumerators > at->depth ? 0 : at->enumerators;
    if (at->expects_enumerators && is_one_of(token, "{")) {
        at->enumerators = at->depth;
    }
    if (at->depth == 0 && is_one_of(token, "=,;")) {
        at->is_in_value = *token.at == '=';
    }
    at->expects_enumerators = at->depth == 0 && token.kind == CWI_TOKEN_WORD &&
                              (at->expects_enumerators || cwi_cl_token_is(token, "enum"));
    at->last = token;
}

static bool list_tested(cwi_cl_reader *reader, cwi_cl_names *tested)
{
    cwi_cl_token name = cwi_cl_read_token(reader);
    bool tests = cwi_cl_token_starts(name, "if") || cwi_cl_token_starts(name, "elif");
    bool has_memory = true;
    while (reader->in_directive) {
        cwi_cl_token word = cwi_cl_read_token(reader);
        has_memory &= !tests || word.kind != CWI_TOKEN_WORD || CWI_PUSH(*tested, word);
    }
    return has_memory;
}

/* Clang's listing also has the functions and tables that macros define. */
static bool list_symbols(const char *listing, cwi_cl_names *declared)
{
    for (const char *line = listing; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        const char *mark = *line == '@' || strncmp(line, "define ", strlen("define ")) == 0
                               ? strchr(line, '@')
                               : NULL;
        cwi_cl_token name = cwi_cl_peek_token((cwi_cl_reader){.at = mark ? mark + 1 : ""});
        if (can_be_declared(name) && *name.at != '_' && name.at[name.length] != '.' &&
            !CWI_PUSH(*declared, name)) {
            return false;
        }
    }
    return true;
}

bool cwi_cl_list_declared(const char *text, const cwi_program_facts *program,
                          const cwi_cl_names *macros, cwi_cl_names *declared)
{
    cwi_cl_names tested = {0};
    cwi_cl_reader reader = {.at = text};
    scope at = {0};
    bool has_memory = true;
    for (cwi_cl_token token; (token = cwi_cl_read_token(&reader)).kind != CWI_TOKEN_END;) {
        if (token.kind == CWI_TOKEN_DIRECTIVE) {
            has_memory &= list_tested(&reader, &tested);
            continue;
        }
        if (can_be_declared(token) && declares(&at, token, cwi_cl_peek_token(reader))) {
            has_memory &= CWI_PUSH(*declared, token);
        }
        enter(&at, token);
    }
    for (size_t i = 0; i < program->kernel_count; i++) {
        has_memory &= CWI_PUSH(*declared, cwi_cl_word(program->kernel_names[i]));
    }
    for (size_t i = 0; i < program->listing_count; i++) {
        has_memory &= list_symbols(program->listings[i], declared);
    }
    sort_names(&tested);
    sort_names(declared);
    size_t kept = 0;
    for (size_t i = 0; i < declared->count; i++) {
        if (!cwi_cl_has_name(&tested, declared->items[i]) &&
            !cwi_cl_has_name(macros, declared->items[i])) {
            declared->items[kept++] = declared->items[i];
        }
    }
    declared->count = kept;
    free(tested.items);
    return has_memory;
}
