/* Uses and files, for the readers in this folder. */
#ifndef CWI_BACKEND_OPENCL_SOURCE_INTERNAL_H
#define CWI_BACKEND_OPENCL_SOURCE_INTERNAL_H

#include "backend/opencl/source/source.h"
#include "backend/opencl/source/tokens.h"
#include "base/text.h"

#include <stdlib.h>

/* ---- uses.c ---- */

/* Of the text from the start of a line up to `end`. */
unsigned cwi_cl_uses_of_text(const char *start, const char *end);
unsigned cwi_cl_uses_of_options(const char *options);

/* Writes the directives that record these uses if the compiler gets to them. */
void cwi_cl_write_uses(cwi_text *text, unsigned uses);

/* ---- files.c ---- */

typedef enum cwi_cl_directive_kind {
    CWI_DIRECTIVE_IF,
    CWI_DIRECTIVE_ELSE, /* #elif too */
    CWI_DIRECTIVE_ENDIF,
    CWI_DIRECTIVE_INCLUDE,
    CWI_DIRECTIVE_ONCE,
    CWI_DIRECTIVE_MACRO, /* it changes what is defined */
    CWI_DIRECTIVE_OTHER
} cwi_cl_directive_kind;

/* What __LINE__ and __FILE__ are. */
typedef struct cwi_cl_line {
    size_t number;
    cwi_cl_token file; /* the literal of the user's own #line, or of length 0 */
} cwi_cl_line;

typedef struct cwi_cl_directive {
    cwi_cl_directive_kind kind;
    const char *start, *operand, *end;
    cwi_cl_line line, next_line;
    bool continues_search; /* #include_next */
    unsigned uses;         /* of the text since the last directive, and of this one */
} cwi_cl_directive;

typedef struct cwi_cl_file {
    struct cwi_cl_file *next;
    size_t index; /* in the order in which they were read */
    char *path;
    uint64_t identity, folder_identity;
    char *original;
    char *text; /* normalised, and with 1 for each __has_include of a file that is there */
    size_t length;
    uint64_t found; /* a hash of what those were, or 0 */
    CWI_ARRAY(cwi_cl_directive) directives;
    unsigned last_uses; /* of the text after the last directive */
    bool has_once;
    bool has_guard;      /* all of it lies within its first directive, a conditional */
    bool tests_by_macro; /* it has a __has_include whose operand is not written out */
} cwi_cl_file;

/* The files of one program, each read once. */
typedef struct cwi_cl_files {
    const cwi_source *source;
    cwi_cl_file *newest;
    cwi_error *error;
} cwi_cl_files;

enum { CWI_CL_LARGEST_SOURCE = 64 << 20 };

/* Call this first. NULL on failure. */
cwi_cl_file *cwi_cl_main_file(cwi_cl_files *files);

/* The file that a "name" or <name> means. NULL if there is none, and on failure. */
cwi_cl_file *cwi_cl_included_file(cwi_cl_files *files, const cwi_cl_file *includer,
                                  const char *name, bool continues_search);

void cwi_cl_release_files(cwi_cl_files *files);

/* ---- search.c ---- */

/* The length of the "name" or <name> at `at`, with its delimiters; 0 if there is none. */
size_t cwi_cl_header_name_length(const char *at);

/* Sets the options for the driver, or NULL, with the folders that it may have to search itself. */
void cwi_cl_set_options(const cwi_cl_files *files, cwi_cl_source *prepared);

/* The path of the file that a "name" or <name> means, or NULL. */
char *cwi_cl_find_file(const cwi_cl_files *files, const cwi_cl_file *includer, const char *name,
                       bool continues_search);

/* Of the file or folder with the first `length` characters of `path`; 0 if there is none. */
uint64_t cwi_cl_identity_of(const char *path, size_t length);
size_t cwi_cl_folder_length(const char *path);

#endif
