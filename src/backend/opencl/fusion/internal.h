/* What the files of fusion share. Each calls only those that stand above it here.
 *
 * Nothing here expands a macro. Where one hides something that matters, the text that is written
 * does not compile, and the launches stay apart. */
#ifndef CWI_BACKEND_OPENCL_FUSION_INTERNAL_H
#define CWI_BACKEND_OPENCL_FUSION_INTERNAL_H

#include "backend/opencl/compiler/compiler.h"
#include "backend/opencl/fusion/fusion.h"
#include "backend/opencl/source/tokens.h"
#include "base/text.h"

#include <stdlib.h>

typedef CWI_ARRAY(cwi_cl_token) cwi_cl_names;

static inline cwi_cl_token cwi_cl_word(const char *text)
{
    return (cwi_cl_token){CWI_TOKEN_WORD, text, strlen(text)};
}

/* ---- definition.c ---- */

/* A kernel's definition, as it stands written out. */
typedef struct cwi_cl_definition {
    const char *parameters; /* after the parenthesis that opens them */
    const char *parameters_end;
    const char *body; /* after its opening brace */
    const char *end;  /* after its closing brace */
    bool is_whole;    /* a copy of it, put straight after it, means the same */
} cwi_cl_definition;

/* Finds the next one, from the start of the text or the end of the last. */
bool cwi_cl_next_definition(cwi_cl_reader *reader, const char *name, cwi_cl_definition *found);

/* Whether the body has the name only before a subscript, whose address it does not take. */
bool cwi_cl_only_subscripts(const cwi_cl_definition *definition, const char *name);

/* Copies a stretch of the definition. A parameter that is held gets another name, so that no use of
 * it can be overlooked, and its elements become the variable. */
void cwi_cl_copy_holding(cwi_text *text, const char *from, const char *to,
                         const cwi_kernel_facts *kernel, const cwi_passing *passings, bool is_body);

/* ---- builtins.c, names.c ---- */

/* Whether it names one of OpenCL C's functions. */
bool cwi_cl_is_builtin(cwi_cl_token name);

/* Splits the options into #define lines, and the rest. Either may be NULL. */
void cwi_cl_split_options(const char *options, cwi_text *defines, cwi_text *rest);

/* These add to a list, and return false if there is no memory. */
bool cwi_cl_list_macros(const char *text, cwi_cl_names *macros);

/* What is declared at file scope, but for names that any directive of the text defines or tests. */
bool cwi_cl_list_declared(const char *text, const cwi_program_facts *program,
                          const cwi_cl_names *macros, cwi_cl_names *declared);

bool cwi_cl_has_name(const cwi_cl_names *names, cwi_cl_token name);

/* Of two tokens, for qsort. */
int cwi_cl_compare_names(const void *left, const void *right);

/* ---- macros.c ---- */

/* A bit for each parameter that the macros of a definition may use in ways that it does not show.
 * `defines` are those of the options. */
uint64_t cwi_cl_hidden_by_macros(const char *defines, const char *text,
                                 const cwi_cl_definition *definition,
                                 const cwi_kernel_facts *kernel);

#endif
