/* Finds a kernel's definition in its program's text, and copies it with some pointers held. */
#include "backend/opencl/fusion/internal.h"

enum { DEEPEST_CONDITIONAL = 32, DEEPEST_SUBSCRIPT = 64 };

/* The conditionals that are open within a definition, each with the depth of braces at its start.
 */
typedef struct nesting {
    size_t braces;
    size_t conditionals;
    size_t braces_at[DEEPEST_CONDITIONAL];
} nesting;

/* False if the directive would mean something else in a copy, or its branches differ in braces. */
static bool pass_directive(cwi_cl_reader *reader, nesting *open)
{
    cwi_cl_token name = cwi_cl_read_token(reader);
    cwi_cl_token operand = cwi_cl_peek_token(*reader);
    cwi_cl_skip_directive(reader);
    if (cwi_cl_token_starts(name, "if")) {
        open->braces_at[open->conditionals++ % DEEPEST_CONDITIONAL] = open->braces;
        return open->conditionals <= DEEPEST_CONDITIONAL;
    }
    if (cwi_cl_token_starts(name, "el") || cwi_cl_token_is(name, "endif")) {
        bool is_even = open->conditionals && open->conditionals <= DEEPEST_CONDITIONAL &&
                       open->braces_at[open->conditionals - 1] == open->braces;
        open->conditionals -= is_even && cwi_cl_token_is(name, "endif");
        return is_even;
    }
    if (cwi_cl_token_is(name, "define") || cwi_cl_token_is(name, "undef")) {
        return cwi_cl_token_starts(operand, "clweave_uses_");
    }
    return !cwi_cl_token_contains(operand, "_macro");
}

/* From the kernel's name to the brace that closes its body. */
static void read_definition(cwi_cl_reader *reader, cwi_cl_definition *found)
{
    nesting open = {0};
    found->is_whole = true;
    for (;;) {
        cwi_cl_token token = cwi_cl_read_token(reader);
        if (token.kind == CWI_TOKEN_DIRECTIVE) {
            found->is_whole &= pass_directive(reader, &open);
        }
        open.braces += cwi_cl_token_is(token, "{");
        if (token.kind == CWI_TOKEN_END || (cwi_cl_token_is(token, "}") && open.braces-- <= 1)) {
            found->end = reader->at;
            found->is_whole &= token.kind != CWI_TOKEN_END && open.conditionals == 0;
            return;
        }
    }
}

static bool read_head(cwi_cl_reader reader, cwi_cl_definition *found)
{
    found->parameters = cwi_cl_peek_token(reader).at + 1;
    if (!cwi_cl_take_group(&reader)) {
        return false;
    }
    found->parameters_end = reader.at - 1;
    for (;;) {
        cwi_cl_token next = cwi_cl_read_token(&reader);
        if (next.kind == CWI_TOKEN_DIRECTIVE && cwi_cl_take_token(&reader, "line")) {
            cwi_cl_skip_directive(&reader);
        } else if (!cwi_cl_token_starts(next, "__attribute") || !cwi_cl_take_group(&reader)) {
            found->body = reader.at;
            return cwi_cl_token_is(next, "{");
        }
    }
}

bool cwi_cl_next_definition(cwi_cl_reader *reader, const char *name, cwi_cl_definition *found)
{
    for (cwi_cl_token token; (token = cwi_cl_read_token(reader)).kind != CWI_TOKEN_END;) {
        if (token.kind == CWI_TOKEN_DIRECTIVE) {
            cwi_cl_skip_directive(reader);
        } else if (cwi_cl_token_is(token, name) && read_head(*reader, found)) {
            read_definition(reader, found);
            return true;
        }
    }
    return false;
}

/* What stands before a token. */
typedef struct context {
    cwi_cl_token last;
    bool is_member;
    bool is_addressed; /* there is an & that may be unary, and then at most parentheses */
    bool declares;     /* there is a word that does not begin a statement */
} context;

static void advance(context *before, cwi_cl_token token)
{
    bool is_joined = before->last.at && before->last.at + 1 == token.at;
    before->is_member = cwi_cl_token_is(token, ".") || (cwi_cl_token_is(token, ">") && is_joined &&
                                                        cwi_cl_token_is(before->last, "-"));
    if (cwi_cl_token_is(token, "&")) {
        before->is_addressed = !before->declares && !cwi_cl_token_is(before->last, "]") &&
                               !(is_joined && cwi_cl_token_is(before->last, "&"));
    } else {
        before->is_addressed &= cwi_cl_token_is(token, "(");
    }
    before->declares = token.kind == CWI_TOKEN_WORD && !cwi_cl_token_is(token, "else") &&
                       !cwi_cl_token_is(token, "do") && !cwi_cl_token_is(token, "return") &&
                       !cwi_cl_token_is(token, "sizeof");
    before->last = token;
}

static cwi_cl_token read_code(cwi_cl_reader *reader)
{
    cwi_cl_token token = cwi_cl_read_token(reader);
    for (; token.kind == CWI_TOKEN_DIRECTIVE; token = cwi_cl_read_token(reader)) {
        cwi_cl_skip_directive(reader);
    }
    return token;
}

bool cwi_cl_only_subscripts(const cwi_cl_definition *definition, const char *name)
{
    size_t declarations = 0;
    cwi_cl_reader reader = {.at = definition->parameters, .within_line = true};
    context before = {0};
    for (cwi_cl_token token; (token = read_code(&reader)).at < definition->end;
         advance(&before, token)) {
        /* Only a kernel may have variables in constant memory. */
        if (token.at > definition->body &&
            (cwi_cl_token_is(token, "constant") || cwi_cl_token_is(token, "__constant"))) {
            return false;
        }
        if (!cwi_cl_token_is(token, name) || before.is_member) {
            continue;
        }
        if (token.at < definition->parameters_end) {
            declarations++;
        } else if (before.is_addressed || before.declares ||
                   !cwi_cl_token_is(cwi_cl_peek_token(reader), "[")) {
            return false;
        }
    }
    return declarations > 0;
}

static size_t held_position(cwi_cl_token word, const cwi_kernel_facts *kernel,
                            const cwi_passing *passings)
{
    size_t position = 0;
    while (position < kernel->parameter_count &&
           !(passings[position].held && cwi_cl_token_is(word, kernel->parameters[position].name))) {
        position++;
    }
    return position;
}

void cwi_cl_copy_holding(cwi_text *text, const char *from, const char *to,
                         const cwi_kernel_facts *kernel, const cwi_passing *passings, bool is_body)
{
    cwi_cl_reader reader = {.at = from, .within_line = true};
    context before = {0};
    uint64_t brackets = 0; /* a stack, with 1 for the subscript of a held pointer */
    size_t depth = 0;
    bool opens_held = false;
    for (cwi_cl_token token; (token = read_code(&reader)).at < to; advance(&before, token)) {
        size_t position = held_position(token, kernel, passings);
        if (position < kernel->parameter_count && !before.is_member) {
            cwi_text_add_bytes(text, from, (size_t)(token.at - from));
            from = reader.at;
            const cwi_passing *passing = &passings[position];
            opens_held = is_body && cwi_cl_token_is(cwi_cl_peek_token(reader), "[");
            if (opens_held) {
                cwi_text_print(text, "(*clweave_touch_%d(clweave_state, %d, %d, &",
                               passing->held - 1, passing->reads, passing->writes);
            }
            cwi_text_print(text, "clweave_held_%zu", position);
        } else if (cwi_cl_token_is(token, "[")) {
            brackets = brackets << 1 | opens_held;
            opens_held = false;
            text->failed |= ++depth > DEEPEST_SUBSCRIPT;
        } else if (cwi_cl_token_is(token, "]") && depth) {
            cwi_text_add_bytes(text, from, (size_t)(reader.at - from));
            from = reader.at;
            cwi_text_add(text, brackets & 1 ? "))" : "");
            brackets >>= 1;
            depth--;
        }
    }
    cwi_text_add_bytes(text, from, (size_t)(to - from));
}
