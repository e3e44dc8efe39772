/* Rewrites a kernel so that some of its pointers reach packed buffers.
 *
 * Such a pointer keeps the value that it would have in the whole array, and is mapped into its
 * buffer wherever it is followed. So it must never get to where that cannot be seen. The tokens say
 * beforehand whether it does, and the compiler then proves that none of its uses was missed: the
 * pointer is renamed, and its old name becomes a type that no expression can use. */
#ifndef CWI_BACKEND_OPENCL_SUBSCRIPTS_SUBSCRIPTS_H
#define CWI_BACKEND_OPENCL_SUBSCRIPTS_SUBSCRIPTS_H

#include "backend/opencl/source/source.h"
#include "base/text.h"

/* The tokens, macros and functions of a source, which must outlive it. */
typedef struct cwi_cl_outline cwi_cl_outline;

/* NULL if memory ran out. Free it with cwi_cl_free_outline, which takes NULL. */
cwi_cl_outline *cwi_cl_outline_of(const cwi_cl_source *source);
void cwi_cl_free_outline(cwi_cl_outline *outline);

/* A kernel, and some of its parameters, as a bit for each. */
typedef struct cwi_cl_packing {
    const char *kernel;
    const cw_parameter *parameters;
    uint64_t pointers;
    uint64_t scattered; /* those of them that take CWI_MAX_CELLS cells, and not one */
    uint64_t layered;   /* and those whose data has several slices */
} cwi_cl_packing;

/* Leaves in `pointers` those that can be mapped. Where none can for a reason of the whole kernel,
 * `why` gets it, with a way out. A pointer that cannot for a reason of its own gets that in
 * `escapes`, as a predicate to its name. False if memory ran out. */
bool cwi_cl_find_packable(const cwi_cl_outline *outline, cwi_cl_packing *packing, const char **why,
                          const char *escapes[CWI_MOST_PACKABLE]);

/* The source with the pointers mapped, which all can be. NULL if memory ran out. */
char *cwi_cl_map_subscripts(const cwi_cl_outline *outline, const cwi_cl_packing *packing);

/* ---- layouts.c ---- */

/* What that source needs before it. */
void cwi_cl_write_mapping(cwi_text *text, const cwi_cl_packing *packing);

/* What the kernel gains at the end of its parameters, and at the end of a call by another. */
void cwi_cl_write_layout_parameters(cwi_text *text, const cwi_cl_packing *packing);
void cwi_cl_write_blank_layouts(cwi_text *text, const cwi_cl_packing *packing);

/* Each of those parameters is a ulong4. */
typedef struct cwi_cl_layout_words {
    uint64_t words[4];
} cwi_cl_layout_words;

enum { CWI_CL_MOST_LAYOUT_PARAMETERS = 1 + CWI_MAX_CELLS };

/* How many there are for these pointers. */
size_t cwi_cl_layout_parameter_count(uint64_t pointers, uint64_t scattered);

/* Their values for one argument, which may also be a span. Returns how many. */
size_t cwi_cl_encode_layout(const cwi_launch_arg *arg,
                            cwi_cl_layout_words values[CWI_CL_MOST_LAYOUT_PARAMETERS]);

#endif
