/* Prepares a program's text, and says what it uses. Nothing here calls a driver. */
#ifndef CWI_BACKEND_OPENCL_COMPILER_SOURCE_H
#define CWI_BACKEND_OPENCL_COMPILER_SOURCE_H

#include "backend/backend.h"

/* What a source may do that matters when it is launched in parts. */
enum {
    CWI_USES_OFFSET = 1, /* it would notice a global work offset */
    CWI_USES_SIZE = 2,   /* it asks for the size of the launch */
    CWI_USES_GROUPS = 4, /* it would notice another work-group size */
    CWI_USES_ALL = 7
};

typedef struct cwi_cl_source {
    char *text; /* with the included files in place, and #line directives */
    char *options;
    uint64_t fingerprint;
    unsigned uses;
    const char *unsplittable;
} cwi_cl_source;

/* ---- include.c ---- */

/* Release `prepared` on failure too. */
cw_status cwi_cl_prepare_source(const cwi_source *source, cwi_cl_source *prepared,
                                cwi_error *error);
void cwi_cl_release_source(cwi_cl_source *prepared);

/* ---- scan.c ---- */

/* A copy of the same length in which comments and escaped line ends are spaces, or NULL. */
char *cwi_cl_blank_comments(const char *text);

/* Adds what the code in `text` uses to `prepared`. False if there was no memory. */
bool cwi_cl_scan(const char *text, cwi_cl_source *prepared);

/* ---- log.c ---- */

/* A copy of a compiler's log about `text` that names the user's files and lines, or NULL. */
char *cwi_cl_translate_log(const char *log, const char *text);

#endif
