/* A program: its builds for each device, the signatures of its kernels, and its variants. */
#ifndef CWI_BACKEND_OPENCL_COMPILER_INTERNAL_H
#define CWI_BACKEND_OPENCL_COMPILER_INTERNAL_H

#include "backend/opencl/compiler/compiler.h"
#include "backend/opencl/source/source.h"

/* One kernel, as one device's compiler saw it. It owns its strings, the parameters' too. */
typedef struct cwi_cl_signature {
    char *symbol;     /* the driver's name for it */
    const char *name; /* the user's */
    cw_parameter *parameters;
    size_t parameter_count;
    size_t required_local[3];
    size_t max_work_group;
    size_t own_local_bytes;
} cwi_cl_signature;

typedef struct cwi_cl_variant cwi_cl_variant;

/* A program on one device. Macros can make even its included files differ from another's. */
typedef struct cwi_cl_build {
    cwi_cl_device *device;
    cwi_cl_builder *builder;
    struct cwi_cl_program *owner;
    cwi_cl_source source;
    cwi_cl_marked marked; /* only during a build that is to be listed */
    cl_program program;   /* NULL if it failed */
    cwi_error failure;
    cwi_cl_signature *signatures;
    size_t signature_count;
    unsigned uses;      /* those of the source that its compiler did not skip */
    bool has_variables; /* at program scope, which each variant would have its own of */
    bool has_types;
    cwi_cl_outline *outline; /* of the source, kept for opening kernels; under `typing` */

    /* Under the builder's lock. */
    cwi_cl_variant *variants;
    double seconds; /* that the latest compilation took */
} cwi_cl_build;

typedef struct cwi_cl_program {
    cwi_program_facts facts;
    cwi_device_set devices; /* those that built it */
    CWI_ARRAY(const char *) names;
    CWI_ARRAY(char *) listings;
    char *unlisted;
    pthread_mutex_t typing;
    atomic_uint live_builds; /* the last to be released frees the program */
    cwi_cl_build builds[];
} cwi_cl_program;

/* ---- listing.c ---- */

/* Gets one program's listings. */
typedef struct cwi_cl_lister cwi_cl_lister;

/* NULL if memory ran out. */
cwi_cl_lister *cwi_cl_lister_open(cwi_clang *clang, const cwi_source *source);

/* Call it for each build, from any thread, once its source is prepared. It marks the source if that
 * is to be listed, and sets Clang to work. False if memory ran out. */
bool cwi_cl_lister_prepare(cwi_cl_lister *lister, cwi_cl_build *build);

/* After all builds: gives the program's facts their listings or the reason, and frees the lister.
 * It fails only for lack of memory. */
void cwi_cl_lister_finish(cwi_cl_lister *lister, cwi_cl_program *program, cwi_error *error);

/* All that follows runs inside the driver's brackets, unless it says otherwise. */

/* ---- compile.c ---- */

/* Builds the source between two pieces of our own. NULL on failure: CW_ERROR_BUILD if the compiler
 * rejected it. */
cl_program cwi_cl_compile(cwi_cl_device *device, const cwi_cl_source *source, const char *before,
                          const char *after, cwi_error *error);

/* Runs one work-item of the program's kernel clweave_query, which writes `answer`. */
cl_int cwi_cl_run_query(cwi_cl_device *device, cl_program program, void *answer, size_t bytes);

/* A cwi_cl_ask_function, for a cwi_cl_device. */
bool cwi_cl_ask_compiler(void *device, const cwi_cl_source *question,
                         char answer[CWI_CL_LONGEST_ANSWER], cwi_error *error);

/* ---- signature.c ---- */

/* Also adds the conditional uses that were compiled, and the branches of a marked source. */
cl_int cwi_cl_read_signatures(cwi_cl_build *build);
void cwi_cl_release_signatures(cwi_cl_build *build);

/* The type of a value, or the one that a pointer points to, as the source could spell it. */
cwi_phrase cwi_cl_spell_type(const cw_parameter *parameter);

/* ---- types.c ---- */

bool cwi_cl_is_unresolved(const cw_parameter *parameter);

/* Asks the compiler what the build's typedefs and structs are. */
cw_status cwi_cl_resolve_types(cwi_cl_build *build, cwi_error *error);

/* ---- generate.c ---- */

/* How a kernel comes by its shifts. Either way they follow its own parameters. */
typedef enum cwi_cl_shifting {
    CWI_CL_EDIT_KERNEL, /* it is given the parameters, and moves its pointers first of all */
    CWI_CL_CALL_KERNEL  /* the kernel CWI_CL_ENTRY takes them, and calls it */
} cwi_cl_shifting;

#define CWI_CL_ENTRY "clweave_entry"

/* A packed key needs a subject. With a shifted one, only `subject` gets shifts, or if that is NULL
 * every kernel that can be edited. Fails as cwi_cl_compile does. */
cl_program cwi_cl_compile_variant(const cwi_cl_build *build, const cwi_cl_variant_key *key,
                                  const cwi_cl_signature *subject, cwi_cl_shifting shifting,
                                  cwi_error *error);

/* Why the kernel cannot be called from another, or NULL. */
const char *cwi_cl_why_uncallable(const cwi_cl_build *build, const cwi_cl_signature *signature);

/* The same, if it is clear without a build that the kernel cannot be edited either. */
const char *cwi_cl_why_unsliceable(const cwi_cl_build *build, const cwi_cl_signature *signature);

/* Those of the kernel, with the shifts and the layouts that it gains in the variant. */
size_t cwi_cl_parameter_count(const cwi_cl_signature *signature, const cwi_cl_variant_key *key);

/* ---- variant.c ---- */

/* The driver's kernel in a variant, which is built if need be; NULL on failure. The first caller
 * gets the time of that build added to `building`. */
cl_kernel cwi_cl_create_variant_kernel(cwi_cl_build *build, const cwi_cl_signature *signature,
                                       const cwi_cl_variant_key *key, cwi_interval *building,
                                       cwi_error *error);

/* Outside the brackets: calls `release` once no variant of the build is being built, which may be
 * later and on the builder's thread. Its variants are gone by then. */
void cwi_cl_retire_variants(cwi_cl_build *build, void (*release)(cwi_cl_build *build));

/* Whether it is a value, or points to values. */
static inline bool cwi_cl_has_type(const cw_parameter *parameter)
{
    return parameter->kind == CW_PARAMETER_VALUE || parameter->kind == CW_PARAMETER_LOCAL ||
           cwi_cl_takes_shift(parameter);
}

#endif
