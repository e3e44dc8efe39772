/* Translates a driver's build options. Only those that are listed here reach Clang. */
#include "reader/clang/internal.h"

#include <ctype.h>
#include <fnmatch.h>

static const char blanks[] = " \t\r\n\f\v";
static const char quotes[] = "\"'\\";

static const char *const passed[] = {
    "-cl-std=CL1.[012]",
    "-cl-std=CL[23].0",
    "-cl-std=CLC++",
    "-cl-std=CLC++1.0",
    "-cl-std=CLC++2021",
    "-cl-single-precision-constant",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-mad-enable",
    "-cl-uniform-work-group-size",
    NULL,
};

/* These change neither a macro's value nor what a kernel touches. */
static const char *const dropped[] = {
    "-w",
    "-W[!ap]*",
    "-Wa[!,]*",
    "-Wp[!,]*",
    "-g",
    "-O[0-5sz]",
    "-cl-opt-disable",
    "-cl-kernel-arg-info",
    "-cl-strict-aliasing",
    "-cl-denorms-are-zero",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-no-subgroup-ifp",
    "-cl-nv-*",
    "-cl-intel-*",
    "-fbin-*",
    "-fno-bin-*",
    NULL,
};

static bool is_among(const char *word, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, word, 0) != 0) {
        patterns++;
    }
    return *patterns != NULL;
}

/* A copy of the next word, in which quotation marks keep blanks. */
static char *take_word(const char **at)
{
    const char *start = *at + strspn(*at, blanks);
    const char *end = start;
    for (char quote = 0; *end && (quote || !strchr(blanks, *end)); end++) {
        if (*end == '\\' && end[1]) {
            end++;
        } else if (*end == quote) {
            quote = 0;
        } else if (!quote && (*end == '"' || *end == '\'')) {
            quote = *end;
        }
    }
    *at = end;
    return cwi_format("%.*s", (int)(end - start), start);
}

/* A driver that cuts at every blank would find another option in it. */
static bool hides_option(const char *word)
{
    for (const char *at = word; *(at += strcspn(at, blanks)); at++) {
        if (at[1] == '-' && isalpha((unsigned char)at[2])) {
            return true;
        }
    }
    return false;
}

static bool refuse(cwi_clang_options *options, const char *flag, const char *word)
{
    options->refusal = cwi_format("it is not known what the build option %s%s does to the source; "
                                  "leave it out, or declare the regions",
                                  flag, word);
    return options->refusal != NULL;
}

static bool add_argument(cwi_clang_options *options, const char *flag, const char *word)
{
    char *argument = CWI_RESERVE(options->arguments, 1) ? cwi_format("%s%s", flag, word) : NULL;
    return argument && CWI_PUSH(options->arguments, argument);
}

static bool take_macro(cwi_clang_options *options, const char *flag, const char *macro)
{
    size_t length = 0;
    while (isalnum((unsigned char)macro[length]) || macro[length] == '_') {
        length++;
    }
    if (length > 0 && !strpbrk(macro, quotes)) {
        return add_argument(options, flag, macro);
    }
    if (length == 0 || macro[length] != '=') {
        return refuse(options, flag, macro);
    }
    char *name =
        CWI_RESERVE(options->quoted_macros, 1) ? cwi_format("%.*s", (int)length, macro) : NULL;
    return name && CWI_PUSH(options->quoted_macros, name);
}

/* -D, -U or -I, with the operand in the same word or the next. The included files are in the text
 * already, so folders are dropped. */
static bool take_with_operand(cwi_clang_options *options, const char *word, const char **rest)
{
    const char flag[] = {'-', word[1], '\0'};
    char *operand = word[2] ? cwi_strdup(word + 2) : take_word(rest);
    bool has_memory = operand != NULL;
    if (operand && hides_option(operand)) {
        has_memory = refuse(options, flag, operand);
    } else if (operand && word[1] != 'I') {
        has_memory = take_macro(options, flag, operand);
    }
    free(operand);
    return has_memory;
}

static bool take_option(cwi_clang_options *options, const char *word, const char **rest)
{
    if (fnmatch("-[DUI]*", word, 0) == 0) {
        return take_with_operand(options, word, rest);
    }
    if (!is_among(word, passed)) {
        return (is_among(word, dropped) && !strpbrk(word, quotes)) || refuse(options, "", word);
    }
    if (!add_argument(options, "", word)) {
        return false;
    }
    if (strstr(word, "-cl-std=")) {
        options->standard = options->arguments.items[options->arguments.count - 1];
    }
    return true;
}

bool cwi_clang_translate_options(const char *given, cwi_clang_options *options)
{
    *options = (cwi_clang_options){0};
    bool has_memory = true;
    while (has_memory && !options->refusal && given[strspn(given, blanks)]) {
        char *word = take_word(&given);
        has_memory = word && take_option(options, word, &given);
        free(word);
    }
    return has_memory;
}

void cwi_clang_release_options(cwi_clang_options *options)
{
    for (size_t i = 0; i < options->arguments.count; i++) {
        free(options->arguments.items[i]);
    }
    for (size_t i = 0; i < options->quoted_macros.count; i++) {
        free(options->quoted_macros.items[i]);
    }
    free((void *)options->arguments.items);
    free((void *)options->quoted_macros.items);
    free(options->refusal);
}
