/* Edits a source for a variant, in ways that do not depend on what its macros expand to. */
#include "backend/opencl/source/internal.h"

const char *const cwi_cl_id_functions[] = {
    "get_work_dim", "get_global_id",  "get_global_size",      "get_global_offset",
    "get_group_id", "get_num_groups", "get_global_linear_id", NULL,
};

typedef struct copier {
    cwi_text text;
    const char *copied;
} copier;

static void copy_up_to(copier *own, const char *at)
{
    cwi_text_add_bytes(&own->text, own->copied, (size_t)(at - own->copied));
    own->copied = at;
}

static char *finish_copy(copier *own)
{
    cwi_text_add(&own->text, own->copied);
    return cwi_text_finish(&own->text);
}

static bool is_id_function(cwi_cl_token word)
{
    const char *const *name = cwi_cl_id_functions;
    while (*name && !cwi_cl_token_is(word, *name)) {
        name++;
    }
    return *name != NULL;
}

char *cwi_cl_rename_id_functions(const char *text)
{
    copier own = {.copied = text};
    cwi_cl_reader reader = {.at = text};
    cwi_cl_token last = {CWI_TOKEN_END, text, 0};
    for (cwi_cl_token token; (token = cwi_cl_read_token(&reader)).kind != CWI_TOKEN_END;
         last = token) {
        /* Part of a name that is pasted together is another name. */
        if (reader.in_directive && is_id_function(token) && last.kind != CWI_TOKEN_HASH &&
            cwi_cl_peek_token(reader).kind != CWI_TOKEN_HASH) {
            copy_up_to(&own, token.at);
            cwi_text_add(&own.text, "clweave_");
        }
    }
    return finish_copy(&own);
}

/* ---- Hooks ---- */

typedef struct hooking {
    copier copy;
    const char *const *kernels;
    size_t kernel_count;
    CWI_ARRAY(cwi_cl_token) keywords; /* macros that may stand for `kernel` */
    cwi_cl_token defined;             /* the macro in whose definition the reader is */
    bool expects_kernel;
} hooking;

/* A name, which macros may compose, and the parentheses after it. */
typedef struct declarator {
    cwi_cl_token name;
    const char *closing;
    cwi_cl_token next; /* after any attributes */
} declarator;

static bool read_declarator(cwi_cl_token first, cwi_cl_reader reader, declarator *read)
{
    while (cwi_cl_peek_token(reader).kind == CWI_TOKEN_HASH) {
        while (cwi_cl_read_token(&reader).kind == CWI_TOKEN_HASH) {
        }
    }
    const char *name_end = NULL;
    for (const char *at = reader.at; cwi_cl_take_group(&reader); at = reader.at) {
        name_end = at;
    }
    if (!name_end) {
        return false;
    }
    read->name = (cwi_cl_token){CWI_TOKEN_WORD, first.at, (size_t)(name_end - first.at)};
    read->closing = reader.at - 1;
    do {
        read->next = cwi_cl_read_token(&reader);
    } while (cwi_cl_token_starts(read->next, "__attribute") && cwi_cl_take_group(&reader));
    return true;
}

static void add_hook(hooking *own, const char *at, const char *hook, cwi_cl_token name)
{
    copy_up_to(&own->copy, at);
    cwi_text_print(&own->copy.text, " clweave_%s(", hook);
    cwi_cl_reader reader = {.at = name.at, .within_line = true};
    for (cwi_cl_token token; (token = cwi_cl_read_token(&reader)).at < name.at + name.length;) {
        cwi_text_add(&own->copy.text, token.at > name.at && token.at[-1] == ' ' ? " " : "");
        cwi_text_add_bytes(&own->copy.text, token.at, token.length);
    }
    cwi_text_add(&own->copy.text, ") ");
}

static bool is_keyword(const hooking *own, cwi_cl_token word)
{
    bool found = cwi_cl_token_is(word, "kernel") || cwi_cl_token_is(word, "__kernel");
    for (size_t i = 0; i < own->keywords.count && !found; i++) {
        found = cwi_cl_same_token(word, own->keywords.items[i]);
    }
    return found;
}

static bool is_kernel(const hooking *own, cwi_cl_token word)
{
    bool found = false;
    for (size_t i = 0; i < own->kernel_count && !found; i++) {
        found = cwi_cl_token_is(word, own->kernels[i]);
    }
    return found;
}

static void hook_word(hooking *own, cwi_cl_token last, cwi_cl_token word, cwi_cl_reader reader)
{
    declarator read;
    if (word.at < own->copy.copied || last.kind == CWI_TOKEN_HASH ||
        cwi_cl_token_starts(word, "__attribute") ||
        !(own->expects_kernel || is_kernel(own, word)) || !read_declarator(word, reader, &read)) {
        return;
    }
    bool declares = own->expects_kernel || cwi_cl_token_is(last, "void");
    bool starts_statement = cwi_cl_token_is(last, "else") || last.kind == CWI_TOKEN_DIRECTIVE_END ||
                            (last.kind == CWI_TOKEN_SYMBOL && strchr(";{}):", *last.at));
    if (cwi_cl_token_is(read.next, "{")) {
        add_hook(own, read.closing, "parameters", read.name);
        add_hook(own, read.next.at + 1, "prologue", read.name);
    } else if (cwi_cl_token_is(read.next, ";") && (declares || starts_statement)) {
        add_hook(own, read.closing, declares ? "parameters" : "arguments", read.name);
    }
}

static void end_definition(hooking *own)
{
    if (own->expects_kernel && !CWI_PUSH(own->keywords, own->defined)) {
        own->copy.text.failed = true;
    }
    own->expects_kernel = false;
    own->defined.length = 0;
}

char *cwi_cl_add_kernel_hooks(const char *text, const char *const *kernels, size_t count)
{
    hooking own = {.copy.copied = text, .kernels = kernels, .kernel_count = count};
    cwi_cl_reader reader = {.at = text};
    cwi_cl_token last = {CWI_TOKEN_END, text, 0};
    for (cwi_cl_token token; (token = cwi_cl_read_token(&reader)).kind != CWI_TOKEN_END;
         last = token) {
        if (token.kind == CWI_TOKEN_DIRECTIVE && cwi_cl_take_token(&reader, "define")) {
            own.defined = cwi_cl_read_token(&reader);
            own.expects_kernel = false;
        } else if (token.kind == CWI_TOKEN_DIRECTIVE) {
            cwi_cl_skip_directive(&reader);
            token.kind = CWI_TOKEN_DIRECTIVE_END;
        } else if (token.kind == CWI_TOKEN_DIRECTIVE_END) {
            end_definition(&own);
        } else if (token.kind == CWI_TOKEN_WORD && is_keyword(&own, token)) {
            own.expects_kernel = true;
        } else if (token.kind == CWI_TOKEN_WORD) {
            hook_word(&own, last, token, reader);
        } else if (token.kind == CWI_TOKEN_SYMBOL && strchr(";{}", *token.at)) {
            own.expects_kernel = false;
        }
    }
    free(own.keywords.items);
    return finish_copy(&own.copy);
}

/* ---- Generated code ---- */

typedef CWI_ARRAY(cwi_cl_token) name_list;

/* The names in generated code that a macro of the user's could replace. Those of extensions say
 * what the device can do, whoever defines them. */
static bool list_names(const char *code, name_list *names)
{
    cwi_cl_reader reader = {.at = code};
    for (cwi_cl_token token; (token = cwi_cl_read_token(&reader)).kind != CWI_TOKEN_END;) {
        bool is_new = token.kind == CWI_TOKEN_WORD && (*token.at < '0' || *token.at > '9') &&
                      !cwi_cl_token_starts(token, "clweave_") &&
                      !cwi_cl_token_starts(token, "cl_khr_");
        for (size_t i = 0; i < names->count && is_new; i++) {
            is_new = !cwi_cl_same_token(token, names->items[i]);
        }
        if (is_new && !CWI_PUSH(*names, token)) {
            return false;
        }
    }
    return true;
}

/* Writes a directive for each name that the options define, or for each that they do not. */
static void write_for_names(cwi_text *text, const name_list *names, const char *options,
                            bool of_options, const char *start, const char *end)
{
    for (size_t i = 0; i < names->count; i++) {
        cwi_cl_token name = names->items[i];
        if (cwi_cl_options_define(options, name) == of_options) {
            cwi_text_print(text, "#%s%.*s%s\n", start, (int)name.length, name.at, end);
        }
    }
}

char *cwi_cl_surround(const cwi_cl_source *source, const char *before, const char *after)
{
    static const char push[] = "pragma push_macro(\"";
    static const char pop[] = "pragma pop_macro(\"";
    const char *options = source->options;
    name_list early = {0};
    name_list late = {0};
    cwi_text text = {.failed = !list_names(before, &early) || !list_names(after, &late)};
    write_for_names(&text, &late, options, false, push, "\")");
    write_for_names(&text, &early, options, true, push, "\")");
    write_for_names(&text, &early, options, true, "undef ", "");
    cwi_text_add(&text, before);
    write_for_names(&text, &early, options, true, pop, "\")");
    cwi_text_add(&text, source->text);
    cwi_text_add(&text, "#line 1 \"clweave\"\n");
    write_for_names(&text, &late, options, false, pop, "\")");
    write_for_names(&text, &late, options, true, "undef ", "");
    cwi_text_add(&text, after);
    free(early.items);
    free(late.items);
    return cwi_text_finish(&text);
}
