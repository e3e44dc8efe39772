/* Has Clang, as a child process, list OpenCL C in LLVM's assembly language. */
#ifndef CWI_READER_CLANG_CLANG_H
#define CWI_READER_CLANG_CLANG_H

#include "base/alloc.h"

/* ---- options.c ---- */

/* A driver's build options, as Clang may be given them. */
typedef struct cwi_clang_options {
    CWI_ARRAY(char *) arguments;
    /* Macros that are defined with quotation marks, which drivers take in different ways. They are
     * not among the arguments. */
    CWI_ARRAY(char *) quoted_macros;
    const char *standard; /* the argument that chooses the language, or NULL */
    char *refusal;        /* why the options cannot be followed, or NULL */
} cwi_clang_options;

/* False if memory ran out. Release `options` either way. */
bool cwi_clang_translate_options(const char *given, cwi_clang_options *options);
void cwi_clang_release_options(cwi_clang_options *options);

/* ---- find.c ---- */

/* Any number of threads may use one at once. */
typedef struct cwi_clang cwi_clang;

/* Looks for Clang, and starts no process. NULL only if memory ran out. */
cwi_clang *cwi_clang_open(void);
void cwi_clang_close(cwi_clang *clang);

/* Why there is no Clang to run and how to get one, or NULL. */
const char *cwi_clang_absence(const cwi_clang *clang);

/* ---- list.c ---- */

/* The language that a driver compiles. */
typedef struct cwi_clang_dialect {
    unsigned version; /* such as 120; the options' standard goes first */
    bool has_doubles;
    bool has_generic_pointers; /* where that is optional */
} cwi_clang_dialect;

typedef struct cwi_clang_request {
    const char *text; /* it includes no file */
    const cwi_clang_options *options;
    cwi_clang_dialect dialect;
    const char *cache; /* the runtime's folder, or NULL */
} cwi_clang_request;

/* The caller frees both. One is set, unless memory ran out. */
typedef struct cwi_clang_result {
    char *text;
    char *refusal; /* the cause, and a way out */
} cwi_clang_result;

/* These block, for a limited time. */
cwi_clang_result cwi_clang_list(cwi_clang *clang, const cwi_clang_request *request);
cwi_clang_result cwi_clang_preprocess(cwi_clang *clang, const cwi_clang_request *request);

#endif
