/* A program's text: its included files, what it uses, and the edits that variants need.
 *
 * Nothing here calls a driver, expands a macro or evaluates a condition. Where the outcome of those
 * matters, the text that is written has the driver's compiler tell. */
#ifndef CWI_BACKEND_OPENCL_SOURCE_SOURCE_H
#define CWI_BACKEND_OPENCL_SOURCE_SOURCE_H

#include "backend/backend.h"
#include "base/alloc.h"

/* What a source may do that matters when it is launched in parts. */
enum {
    CWI_USES_OFFSET = 1, /* it would notice a global work offset */
    CWI_USES_SIZE = 2,   /* it asks for the size of the launch */
    CWI_USES_GROUPS = 4, /* it would notice another work-group size */
    CWI_USES_ANY_ID = 7,
    CWI_USES_SUB_GROUP_SIZE = 8, /* a kernel requires one */
    CWI_USES_LOCALS = 16,        /* variables, as opposed to pointers */
    CWI_USES_ENQUEUE = 32,
    CWI_USES_ID_REGISTERS = 64, /* in assembly */
    CWI_USES_ID_OPTION = 128    /* the options define a work-item function */
};

typedef struct cwi_cl_source {
    char *text; /* with the included files in place, and #line directives */
    char *options;
    CWI_ARRAY(int) folders; /* descriptors that the options name */
    uint64_t fingerprint;
    unsigned uses;
    unsigned conditional_uses; /* further ones, in branches that the compiler may skip */
} cwi_cl_source;

/* ---- expand.c ---- */

enum { CWI_CL_LONGEST_ANSWER = 4200 };

/* Has a compiler preprocess `question`, which leaves string literals, and gives what they say.
 * False if it cannot, with an error unless the compiler rejected the text. */
typedef bool (*cwi_cl_ask_function)(void *asked, const cwi_cl_source *question,
                                    char answer[CWI_CL_LONGEST_ANSWER], cwi_error *error);

/* Most sources need no question. Release `prepared` on failure too. */
cw_status cwi_cl_prepare_source(const cwi_source *source, cwi_cl_ask_function ask, void *asked,
                                cwi_cl_source *prepared, cwi_error *error);
void cwi_cl_release_source(cwi_cl_source *prepared);

/* ---- uses.c ---- */

/* Text to follow the source, with an empty kernel for each conditional use that is compiled. */
char *cwi_cl_write_use_kernels(const cwi_cl_source *source);

/* The use that a kernel of this name stands for, or 0. */
unsigned cwi_cl_use_of_kernel(const char *name);

/* ---- branches.c ---- */

/* A text's branches are a string of '1' (taken), '0' and '?' (not told). It starts with these
 * traits of the compiler, and has one more for what follows each conditional directive. */
enum {
    CWI_TRAIT_VERSION_1_2, /* or later */
    CWI_TRAIT_VERSION_2_0,
    CWI_TRAIT_VERSION_3_0,
    CWI_TRAIT_DOUBLES,
    CWI_TRAIT_GENERIC_POINTERS,
    CWI_TRAIT_COUNT
};

typedef struct cwi_cl_marked {
    char *text;    /* to be compiled in place of the prepared one */
    char *kernels; /* to follow it; their names tell the branches */
    char *branches;
} cwi_cl_marked;

/* False if memory ran out. Release `marked` either way. */
bool cwi_cl_mark_branches(const char *text, cwi_cl_marked *marked);
void cwi_cl_release_marked(cwi_cl_marked *marked);

/* Fills in what the kernels that are named in `names` tell. False if it has none of them. */
bool cwi_cl_take_branches(char *branches, const char *names);

/* The prepared text with the same lines, but no conditional and only the taken branches; or NULL.
 */
char *cwi_cl_keep_branches(const char *text, const char *branches);

/* ---- predefined.c ---- */

/* The caller frees both. Neither is set if the text means the same to any compiler. */
typedef struct cwi_cl_predefined {
    char *question; /* for a cwi_cl_ask_function */
    char *refusal;  /* why no answer would do */
} cwi_cl_predefined;

/* Of a text without conditionals, and the user's options. The macros in `also` are asked for in any
 * case. False if memory ran out. */
bool cwi_cl_find_predefined(const char *text, const char *options, char *const *also,
                            size_t also_count, cwi_cl_predefined *found);

bool cwi_cl_is_whole_answer(const char *answer);

/* The text for another compiler, given the answer or "". NULL if memory ran out. */
char *cwi_cl_with_predefined(const char *text, const char *answer);

/* ---- variables.c ---- */

/* False only if it surely declares no variable that outlasts a work-item and can be written. */
bool cwi_cl_may_have_variables(const cwi_cl_source *source);

/* ---- rewrite.c ---- */

/* The work-item functions that a variant replaces, up to NULL. */
extern const char *const cwi_cl_id_functions[];

/* These return new text with the same lines, or NULL. */

/* Puts clweave_ before those names in directives, so that macros which do the same for the rest of
 * the text can be neither seen nor undone. */
char *cwi_cl_rename_id_functions(const char *text);

/* Where it can tell a kernel's definition, declaration or call, this adds clweave_parameters(NAME)
 * to the parameters, clweave_prologue(NAME) to the start of the body, and clweave_arguments(NAME)
 * to the arguments. A definition gets both of its own or neither. */
char *cwi_cl_add_kernel_hooks(const char *text, const char *const *kernels, size_t count);

/* Joins the source with generated code, which none of the user's macros reach. */
char *cwi_cl_surround(const cwi_cl_source *source, const char *before, const char *after);

/* ---- log.c ---- */

/* A copy of a compiler's log about `text` that names the user's files and lines, or NULL. */
char *cwi_cl_translate_log(const char *log, const char *text);

#endif
