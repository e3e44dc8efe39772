/* Tells from its program's text what can be done with a kernel. */
#include "backend/opencl/fusion/internal.h"
#include "base/hash.h"

enum { LONGEST_SOURCE = 1 << 20 };

typedef struct findings {
    const cwi_kernel_facts *kernel;
    bool knows_itself;    /* it would notice another name or line */
    bool reaches_beyond;  /* it changes what the text after it means */
    bool takes_addresses; /* a macro may take that of its operand */
    uint64_t in_macros;   /* a bit for each parameter whose name a macro has */
} findings;

static bool is_in_list(cwi_cl_reader list, const char *end, cwi_cl_token word)
{
    for (cwi_cl_token token; (token = cwi_cl_read_token(&list)).at < end;) {
        if (cwi_cl_same_token(token, word)) {
            return true;
        }
    }
    return false;
}

static void look_at_word(findings *found, cwi_cl_token word)
{
    found->knows_itself |= cwi_cl_token_is(word, "__LINE__") || cwi_cl_token_is(word, "__func__") ||
                           cwi_cl_token_contains(word, "_FUNCTION__");
    found->reaches_beyond |=
        cwi_cl_token_contains(word, "overloadable") || cwi_cl_token_is(word, "_Pragma");
}

/* An & after an operand is no address. After a cast to a pointer it is. */
static void look_at_macro(findings *found, cwi_cl_reader *reader)
{
    cwi_cl_reader list = *reader;
    cwi_cl_token name = cwi_cl_read_token(reader);
    bool has_list = name.kind == CWI_TOKEN_WORD && *reader->at == '(' && cwi_cl_take_group(reader);
    const char *list_end = has_list ? reader->at : list.at;
    bool follows_operand = false;
    cwi_cl_token last = name;
    for (cwi_cl_token token = name; reader->in_directive; last = token) {
        for (size_t i = 0; i < CWI_MIN(found->kernel->parameter_count, 64); i++) {
            if (cwi_cl_token_is(token, found->kernel->parameters[i].name) &&
                (token.at == name.at || !is_in_list(list, list_end, token))) {
                found->in_macros |= (uint64_t)1 << i;
            }
        }
        token = cwi_cl_read_token(reader);
        look_at_word(found, token);
        found->takes_addresses |=
            cwi_cl_token_is(token, "&") && !follows_operand && token.at[-1] != '&';
        follows_operand = token.kind == CWI_TOKEN_WORD || cwi_cl_token_is(token, "]") ||
                          (cwi_cl_token_is(token, ")") && !cwi_cl_token_is(last, "*"));
    }
}

static bool is_confined(cwi_cl_token pragma)
{
    return cwi_cl_token_is(pragma, "OPENCL") || cwi_cl_token_contains(pragma, "unroll") ||
           cwi_cl_token_is(pragma, "once");
}

static void look_at_text(findings *found, const char *text)
{
    cwi_cl_reader reader = {.at = text};
    for (cwi_cl_token token; (token = cwi_cl_read_token(&reader)).kind != CWI_TOKEN_END;) {
        if (token.kind == CWI_TOKEN_WORD) {
            look_at_word(found, token);
        } else if (token.kind == CWI_TOKEN_DIRECTIVE && cwi_cl_take_token(&reader, "define")) {
            look_at_macro(found, &reader);
        } else if (token.kind == CWI_TOKEN_DIRECTIVE && cwi_cl_take_token(&reader, "pragma")) {
            found->reaches_beyond |= !is_confined(cwi_cl_peek_token(reader));
        }
    }
}

static bool can_be_held(const cw_parameter *parameter)
{
    return parameter->kind == CW_PARAMETER_GLOBAL && parameter->bytes &&
           parameter->type != CW_RECORD && parameter->type != CW_F16 && parameter->width != 3 &&
           !strchr(parameter->type_name, '[');
}

static void look_at_definitions(const cwi_stage *stage, const char *text, cwi_text_traits *traits)
{
    size_t count = CWI_MIN(stage->kernel->parameter_count, 64);
    uint64_t subscripted = 0;
    for (size_t i = 0; i < count; i++) {
        subscripted |= (uint64_t)can_be_held(&stage->kernel->parameters[i]) << i;
    }
    cwi_cl_reader reader = {.at = text};
    for (cwi_cl_definition found; cwi_cl_next_definition(&reader, stage->name, &found);) {
        traits->is_found = found.is_whole;
        if (!found.is_whole) {
            return;
        }
        for (size_t i = 0; i < count; i++) {
            if ((subscripted >> i & 1) &&
                !cwi_cl_only_subscripts(&found, stage->kernel->parameters[i].name)) {
                subscripted &= ~((uint64_t)1 << i);
            }
        }
    }
    traits->subscripted = traits->is_found ? subscripted : 0;
}

cwi_text_traits cwi_cl_text_traits(cwi_backend *backend, const cwi_stage *stage)
{
    (void)backend;
    const cwi_cl_source *source = cwi_cl_kernel_source(stage->kernel->handle);
    if (!source || source->folders.count) {
        return (cwi_text_traits){.hindrance = "the files that it includes depend on the driver"};
    }
    if (strlen(source->text) > LONGEST_SOURCE) {
        return (cwi_text_traits){.hindrance = "its program is longer than 1 MiB"};
    }
    cwi_text defines = {0};
    cwi_text rest = {0};
    cwi_cl_split_options(source->options, &defines, &rest);
    char *macros = cwi_text_finish(&defines);
    char *options = cwi_text_finish(&rest);
    cwi_text_traits traits = {.hindrance = "there was no memory to read it"};
    findings found = {.kernel = stage->kernel};
    if (macros && options) {
        look_at_text(&found, macros);
        look_at_text(&found, source->text);
        traits.hindrance = found.knows_itself ? "its source uses __LINE__ or __func__" : NULL;
        traits.program = source->fingerprint;
        traits.options = found.reaches_beyond ? 0 : cwi_hash_text(CWI_HASH_START, options) | 1;
        look_at_definitions(stage, source->text, &traits);
        /* A macro that stays an option has not been read. */
        bool is_hidden = found.takes_addresses || (strstr(options, "-D") && strchr(options, '&'));
        traits.subscripted &= is_hidden ? 0 : ~found.in_macros;
    }
    free(macros);
    free(options);
    return traits;
}
