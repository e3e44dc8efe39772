/* What a backend is told to make one kernel of several, and what it tells of each beforehand. */
#ifndef CWI_BACKEND_RECIPE_H
#define CWI_BACKEND_RECIPE_H

#include "base/facts.h"

#define CWI_FUSED_NAME "clweave_fused"

enum { CWI_MOST_STAGES = 16, CWI_MOST_STAGE_PARAMETERS = 96, CWI_MOST_HELD = 16 };

/* What the text of a kernel's program allows. */
typedef struct cwi_text_traits {
    const char *hindrance; /* why it cannot be fused at all, or NULL; a static string */
    uint64_t program;      /* its fingerprint */
    uint64_t options;      /* programs go together only if this is equal, and not 0 */
    bool can_be_entry;     /* a copy of its definition can be the fused kernel */
    bool restricts;        /* it has that qualifier, which the fused kernel is without */
    bool is_steady;        /* its compilers round straight code, and mad, alike in any kernel */
    uint64_t subscripted;  /* a bit for each pointer that is only ever used as in `p[i]` */
} cwi_text_traits;

typedef struct cwi_stage {
    const cwi_kernel_facts *kernel;
    const char *name;
} cwi_stage;

/* Data of which each work-item touches one element, and holds that in a variable from stage to
 * stage. It is loaded where it is first read, and stored after the last stage that writes it. */
typedef struct cwi_held {
    size_t parameter; /* the first that points to it */
    int64_t stride;   /* in bytes, along x */
    bool is_elided;   /* it is neither loaded nor stored, and need not be in memory */
} cwi_held;

typedef struct cwi_passing {
    uint8_t held; /* its index + 1, or 0 if the parameter is passed as it is */
    bool reads, writes;
} cwi_passing;

/* The kernel runs the stages in turn for each work-item. Its parameters are all of theirs, and then
 * cwi_recipe_extras longs:
 *
 *   0, which the compiler cannot know. Each held value is combined with it between two stages, so
 *     that a product in one is not contracted with a sum in the next.
 *   For each held data, `rank` more: the byte of global id 0, and the strides along y and z.
 *
 * Data that is not held passes through parameters that the compiler cannot know to be equal. */
typedef struct cwi_recipe {
    cwi_stage stages[CWI_MOST_STAGES];
    size_t stage_count;
    cwi_held held[CWI_MOST_HELD];
    size_t held_count;
    cwi_passing passings[CWI_MOST_STAGE_PARAMETERS];
    size_t rank;
    size_t required_local[3]; /* or all 0 */
    bool ends_in_groups; /* the last stage has barriers or local memory, and writes no held data */
} cwi_recipe;

enum { CWI_EXTRA_ZERO, CWI_FIRST_HELD_EXTRA };

static inline size_t cwi_recipe_extras(const cwi_recipe *recipe)
{
    return CWI_FIRST_HELD_EXTRA + recipe->held_count * recipe->rank;
}

/* A program whose kernel CWI_FUSED_NAME follows a recipe. The caller frees both. */
typedef struct cwi_fused_source {
    char *text;
    char *options;
} cwi_fused_source;

#endif
