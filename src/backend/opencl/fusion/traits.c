/* Tells from its program's text what can be done with a kernel. */
#include "backend/opencl/fusion/internal.h"
#include "base/hash.h"

enum { LONGEST_SOURCE = 1 << 20 };

typedef struct findings {
    bool knows_itself;   /* it would notice another name or line */
    bool reaches_beyond; /* it changes what the text after it means */
    bool reassociates;
    bool restricts, tests_restrict;
    bool contracts; /* a pragma may have a CPU's compiler do that across statements */
} findings;

static bool is_restrict(cwi_cl_token word)
{
    return cwi_cl_token_is(word, "restrict") || cwi_cl_token_starts(word, "__restrict");
}

static void look_at_word(findings *found, cwi_cl_token word)
{
    found->knows_itself |= cwi_cl_token_is(word, "__LINE__") || cwi_cl_token_is(word, "__func__") ||
                           cwi_cl_token_contains(word, "_FUNCTION__");
    found->restricts |= is_restrict(word);
    found->contracts |= cwi_cl_token_is(word, "contract");
    found->reassociates |=
        cwi_cl_token_is(word, "reassociate") || cwi_cl_token_is(word, "float_control");
    found->reaches_beyond |=
        cwi_cl_token_contains(word, "overloadable") || cwi_cl_token_is(word, "_Pragma");
}

static bool is_confined(cwi_cl_token pragma)
{
    return cwi_cl_token_is(pragma, "OPENCL") || cwi_cl_token_contains(pragma, "unroll") ||
           cwi_cl_token_is(pragma, "once");
}

/* From after the # of a directive. */
static bool asks_for_restrict(cwi_cl_reader reader)
{
    cwi_cl_token name = cwi_cl_read_token(&reader);
    cwi_cl_reader end = reader;
    cwi_cl_skip_directive(&end);
    bool asks = false;
    while (!asks && reader.at < end.at && cwi_cl_peek_token(reader).at < end.at &&
           (cwi_cl_token_contains(name, "if") || cwi_cl_token_is(name, "undef"))) {
        asks = is_restrict(cwi_cl_read_token(&reader));
    }
    return asks;
}

static void look_at_text(findings *found, const char *text)
{
    cwi_cl_reader reader = {.at = text};
    for (cwi_cl_token token; (token = cwi_cl_read_token(&reader)).kind != CWI_TOKEN_END;) {
        if (token.kind == CWI_TOKEN_WORD) {
            look_at_word(found, token);
        } else if (token.kind == CWI_TOKEN_DIRECTIVE && cwi_cl_take_token(&reader, "pragma")) {
            found->reaches_beyond |= !is_confined(cwi_cl_peek_token(reader));
        } else if (token.kind == CWI_TOKEN_DIRECTIVE) {
            found->tests_restrict |= asks_for_restrict(reader);
        }
    }
}

/* Renaming such a function would take the calls of the built-in one along. */
static bool overloads_builtin(const char *text, const cwi_program_facts *program)
{
    cwi_cl_names declared = {0};
    bool overloads = !cwi_cl_list_declared(text, program, &(cwi_cl_names){0}, &declared);
    for (size_t i = 0; i < declared.count && !overloads; i++) {
        overloads = cwi_cl_is_builtin(declared.items[i]);
        for (size_t kernel = 0; overloads && kernel < program->kernel_count; kernel++) {
            overloads = !cwi_cl_token_is(declared.items[i], program->kernel_names[kernel]);
        }
    }
    free(declared.items);
    return overloads;
}

static const char *hindrance_of(const findings *found, const char *text, const char *options)
{
    /* The order that a compiler then chooses depends on all that stands before in the kernel. */
    if (found->reassociates || strstr(options, "-cl-fast-relaxed-math") ||
        strstr(options, "-cl-unsafe-math-optimizations") ||
        strstr(options, "-cl-no-signed-zeros") || strstr(options, "-ffast-math")) {
        return "an option such as -cl-fast-relaxed-math, or a pragma, lets the compiler reorder "
               "its arithmetic, so the bits could change";
    }
    if (found->tests_restrict) {
        return "its directives test or undefine `restrict`, which a fused program defines";
    }
    /* Before OpenCL C 1.2, that pragma changes the type of the constants after it. */
    bool is_old = strstr(options, "-cl-std=CL1.0") || strstr(options, "-cl-std=CL1.1");
    return found->knows_itself               ? "its source uses __LINE__ or __func__"
           : is_old && strstr(text, "_fp64") ? "it switches doubles on in OpenCL C 1.1"
                                             : NULL;
}

static bool can_be_held(const cw_parameter *parameter)
{
    return parameter->kind == CW_PARAMETER_GLOBAL && parameter->bytes &&
           parameter->type != CW_RECORD && parameter->type != CW_F16 && parameter->width != 3 &&
           !strchr(parameter->type_name, '[');
}

static void look_at_definitions(const cwi_stage *stage, const char *defines, const char *text,
                                cwi_text_traits *traits)
{
    size_t count = CWI_MIN(stage->kernel->parameter_count, 64);
    uint64_t subscripted = 0;
    for (size_t i = 0; i < count; i++) {
        subscripted |= (uint64_t)can_be_held(&stage->kernel->parameters[i]) << i;
    }
    cwi_cl_reader reader = {.at = text};
    for (cwi_cl_definition found; cwi_cl_next_definition(&reader, stage->name, &found);) {
        traits->can_be_entry = found.is_whole;
        if (!found.is_whole) {
            return;
        }
        subscripted &= ~cwi_cl_hidden_by_macros(defines, text, &found, stage->kernel);
        for (size_t i = 0; i < count; i++) {
            if ((subscripted >> i & 1) &&
                !cwi_cl_only_subscripts(&found, stage->kernel->parameters[i].name)) {
                subscripted &= ~((uint64_t)1 << i);
            }
        }
    }
    traits->subscripted = traits->can_be_entry ? subscripted : 0;
}

static bool rounds_steadily(cwi_backend *backend, cwi_device_set devices)
{
    const cwi_cl_backend *own = cwi_cl_backend_of(backend);
    bool all_do = true;
    for (; devices; devices &= devices - 1) {
        all_do &= own->devices[cwi_lowest_device(devices)].quirks.rounds_steadily;
    }
    return all_do;
}

cwi_text_traits cwi_cl_text_traits(cwi_backend *backend, const cwi_stage *stage)
{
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
    findings found = {0};
    if (macros && options) {
        look_at_text(&found, macros);
        look_at_text(&found, source->text);
        found.reaches_beyond |=
            overloads_builtin(source->text, cwi_cl_kernel_program(stage->kernel->handle));
        traits.hindrance = hindrance_of(&found, source->text, options);
        traits.program = source->fingerprint;
        traits.options = found.reaches_beyond ? 0 : cwi_hash_text(CWI_HASH_START, options) | 1;
        look_at_definitions(stage, macros, source->text, &traits);
        traits.restricts = found.restricts;
        traits.is_steady = !found.contracts && rounds_steadily(backend, stage->kernel->devices);
        /* A macro that stays an option has not been read. */
        traits.subscripted = strstr(options, "-D") && strchr(options, '&') ? 0 : traits.subscripted;
    }
    free(macros);
    free(options);
    return traits;
}
