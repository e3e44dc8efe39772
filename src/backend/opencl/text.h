/* Growing text, for the sources that the backend writes. */
#ifndef CWI_BACKEND_OPENCL_TEXT_H
#define CWI_BACKEND_OPENCL_TEXT_H

#include "base/alloc.h"
#include "base/error.h"

/* All zero is empty. Once memory has run out, nothing more is added. */
typedef struct cwi_cl_text {
    CWI_ARRAY(char) bytes;
    bool failed;
} cwi_cl_text;

void cwi_cl_text_add(cwi_cl_text *text, const char *bytes, size_t count);
void cwi_cl_text_print(cwi_cl_text *text, const char *format, ...) CWI_PRINTF(2);

/* Hands over the string, or NULL if memory ran out. */
char *cwi_cl_text_finish(cwi_cl_text *text);

#endif
