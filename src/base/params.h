/* Reads the structs of a program that was built against another release's header. */
#ifndef CWI_BASE_PARAMS_H
#define CWI_BASE_PARAMS_H

#include "base/error.h"

/* Copies a struct of `given` bytes into one of `known`; missing fields become zero. False if it
 * sets a field that this release does not know. */
bool cwi_read_struct(void *to, size_t known, const void *from, size_t given);

/* The same for a parameter struct, which starts with its size. NULL gives all zero. */
cw_status cwi_read_params(void *to, size_t known, const void *from, const char *name,
                          cwi_error *error);

#endif
