/* Finds the macros in a text whose values are its compiler's own, and asks for those values.
 *
 * A macro that only the driver has needs no care, as another compiler rejects its name. The danger
 * lies in one that both have, and those are all in the families below. */
#include "backend/opencl/source/internal.h"

#include <ctype.h>

static const char *const families[] = {"__",    "_LP64", "cl_",    "cles_",         "CL_", "FP_",
                                       "POCL_", "LLVM_", "CLANG_", "CLWEAVE_BUILD", NULL};

/* Keywords and such, without their underscores. */
static const char *const same_everywhere[] = {
    "global",   "local",     "constant",   "private",    "generic",
    "kernel",   "read_only", "write_only", "read_write", "attribute",
    "restrict", "inline",    "const",      "volatile",   "asm",
    "typeof",   "alignof",   "extension",  "func",       "FUNCTION",
    "VA_ARGS",  "VA_OPT",    "LINE",       "FILE",       "cl_mem_fence_flags",
    NULL};

/* Their values depend on the place or the time, so asking does not help. */
static const char *const changing[] = {"__COUNTER__",   "__DATE__",          "__TIME__",
                                       "__TIMESTAMP__", "__INCLUDE_LEVEL__", NULL};

/* Taken from the other compiler, so that it rejects a use that is not seen here: a name that is
 * pasted together, or a test that only a call answers. */
static const char *const withdrawn[] = {"__OPENCL_C_VERSION__",
                                        "__clang__",
                                        "__clang_major__",
                                        "__clang_minor__",
                                        "__clang_patchlevel__",
                                        "__llvm__",
                                        "__GNUC__",
                                        "__GNUC_MINOR__",
                                        "__SPIR__",
                                        "__SPIR64__",
                                        "__SPIR",
                                        "__SPIR64",
                                        "__IMAGE_SUPPORT__",
                                        "__OPTIMIZE__",
                                        "__NO_INLINE__",
                                        "__COUNTER__",
                                        "__has_builtin",
                                        "__has_constexpr_builtin",
                                        "__has_feature",
                                        "__has_extension",
                                        "__has_attribute",
                                        "__has_c_attribute",
                                        "__has_cpp_attribute",
                                        "__has_declspec_attribute",
                                        "__has_warning",
                                        "__is_identifier",
                                        "__is_target_arch",
                                        "__is_target_vendor",
                                        "__is_target_os",
                                        "__is_target_environment",
                                        NULL};

static const char *const reading_directives[] = {"include", "include_next", "import", "embed",
                                                 NULL};

static const char last_words[] = "/* end */\n";

typedef CWI_ARRAY(cwi_cl_token) name_list;

typedef struct search {
    const char *options;
    name_list wanted;
    name_list settled; /* by the text itself */
    bool restores_macros;
    cwi_cl_token redefined_option;
    cwi_cl_predefined *found;
    bool failed;
} search;

static bool is_among(cwi_cl_token word, const char *const *names)
{
    while (*names && !cwi_cl_token_is(word, *names)) {
        names++;
    }
    return *names != NULL;
}

static bool is_listed(const name_list *list, cwi_cl_token word)
{
    for (size_t i = 0; i < list->count; i++) {
        if (cwi_cl_same_token(list->items[i], word)) {
            return true;
        }
    }
    return false;
}

static bool may_differ(cwi_cl_token word)
{
    const char *const *family = families;
    while (*family && !(**family == *word.at && cwi_cl_token_starts(word, *family))) {
        family++;
    }
    if (!*family || cwi_cl_token_starts(word, "__builtin_") ||
        cwi_cl_token_starts(word, "__has_") || cwi_cl_token_starts(word, "__is_")) {
        return false;
    }
    size_t underscores = strspn(word.at, "_");
    word.at += underscores;
    word.length -= underscores;
    while (word.length > 0 && word.at[word.length - 1] == '_') {
        word.length--;
    }
    return !is_among(word, same_everywhere);
}

static void add_name(search *own, name_list *list, cwi_cl_token word)
{
    own->failed |= !is_listed(list, word) && !CWI_PUSH(*list, word);
}

static void refuse(search *own, const char *before, cwi_cl_token word, const char *after)
{
    if (!own->found->refusal) {
        own->found->refusal = cwi_format("%s%.*s%s, or declare the regions", before,
                                         (int)word.length, word.at, after);
        own->failed |= !own->found->refusal;
    }
}

static void take_word(search *own, cwi_cl_token word)
{
    if (!may_differ(word) || is_listed(&own->settled, word)) {
        return;
    }
    if (is_among(word, changing)) {
        refuse(own, "the source uses ", word, ", which differs between builds; do without it");
    }
    add_name(own, &own->wanted, word);
}

static void take_directive(search *own, cwi_cl_reader *reader)
{
    cwi_cl_token name = cwi_cl_read_token(reader);
    if (is_among(name, reading_directives)) {
        cwi_cl_token rest = {.at = name.at, .length = strcspn(name.at, "\r\n")};
        refuse(own, "only the driver finds the file of #", rest, "; name its folder with -I");
    } else if (cwi_cl_token_is(name, "define") || cwi_cl_token_is(name, "undef")) {
        cwi_cl_token macro = cwi_cl_read_token(reader);
        if (may_differ(macro) && !own->restores_macros) {
            add_name(own, &own->settled, macro);
        }
        if (cwi_cl_options_define(own->options, macro)) {
            own->redefined_option = macro;
        }
    } else if (cwi_cl_token_is(name, "pragma") && cwi_cl_take_token(reader, "OPENCL")) {
        cwi_cl_skip_directive(reader);
    }
}

static void search_text(search *own, const char *text)
{
    cwi_cl_reader reader = {.at = text};
    for (cwi_cl_token token; (token = cwi_cl_read_token(&reader)).kind != CWI_TOKEN_END;) {
        if (token.kind == CWI_TOKEN_DIRECTIVE) {
            take_directive(own, &reader);
        } else if (token.kind == CWI_TOKEN_WORD) {
            take_word(own, token);
        }
    }
}

/* The words within quotation marks count too. */
static void search_options(search *own)
{
    for (const char *at = own->options; *at;) {
        cwi_cl_token word = {CWI_TOKEN_WORD, at, 0};
        while (isalnum((unsigned char)at[word.length]) || at[word.length] == '_') {
            word.length++;
        }
        take_word(own, word);
        at += CWI_MAX(word.length, 1);
    }
}

/* The parentheses keep a value with commas in one argument. */
static char *write_question(const name_list *wanted)
{
    cwi_text text = {0};
    cwi_text_add(&text, "#define clweave_spell(tokens) #tokens\n"
                        "#define clweave_quote(tokens) clweave_spell(tokens)\n");
    for (size_t i = 0; i < wanted->count; i++) {
        int length = (int)wanted->items[i].length;
        const char *name = wanted->items[i].at;
        cwi_text_print(&text, "\"#undef %.*s\\n\"\n#ifdef %.*s\n", length, name, length, name);
        cwi_text_print(&text, "\"#define %.*s \" clweave_quote((%.*s)) \"\\n\"\n#endif\n", length,
                       name, length, name);
    }
    cwi_text_print(&text, "\"%.*s\\n\"\n", (int)strlen(last_words) - 1, last_words);
    return cwi_text_finish(&text);
}

bool cwi_cl_find_predefined(const char *text, const char *options, char *const *also,
                            size_t also_count, cwi_cl_predefined *found)
{
    *found = (cwi_cl_predefined){0};
    search own = {
        .options = options, .restores_macros = strstr(text, "pop_macro") != NULL, .found = found};
    for (size_t i = 0; i < also_count; i++) {
        add_name(&own, &own.wanted, (cwi_cl_token){CWI_TOKEN_WORD, also[i], strlen(also[i])});
    }
    search_options(&own);
    search_text(&own, text);
    /* An answer is expanded all the way, so it would keep the option's value of such a macro. */
    if (also_count > 0 && own.redefined_option.length > 0) {
        refuse(&own, "the source redefines ", own.redefined_option,
               ", and the options have quotation marks; do without those");
    }
    if (own.wanted.count > 0 && !found->refusal) {
        found->question = write_question(&own.wanted);
        own.failed |= !found->question;
    }
    free(own.wanted.items);
    free(own.settled.items);
    return !own.failed;
}

bool cwi_cl_is_whole_answer(const char *answer)
{
    size_t length = strlen(answer);
    return length >= strlen(last_words) &&
           strcmp(answer + length - strlen(last_words), last_words) == 0;
}

char *cwi_cl_with_predefined(const char *text, const char *answer)
{
    cwi_text out = {0};
    for (const char *const *name = withdrawn; *name; name++) {
        cwi_text_print(&out, "#undef %s\n", *name);
    }
    for (const char *line = answer; *line; line += *line == '\n') {
        size_t length = strcspn(line, "\n");
        size_t head = strcspn(line, "(\n");
        cwi_text_add_bytes(&out, line, head);
        if (head + 1 < length) {
            cwi_text_add_bytes(&out, line + head + 1, length - head - 2);
        }
        cwi_text_add(&out, "\n");
        line += length;
    }
    cwi_text_add(&out, text);
    return cwi_text_finish(&out);
}
