/* A program: its builds for each device, the signatures of its kernels, and its variants. */
#ifndef CWI_BACKEND_OPENCL_COMPILER_INTERNAL_H
#define CWI_BACKEND_OPENCL_COMPILER_INTERNAL_H

#include "backend/opencl/compiler/compiler.h"
#include "backend/opencl/compiler/source.h"

/* One kernel, as one device's compiler saw it. It owns its strings, the parameters' too. */
typedef struct cwi_cl_signature {
    char *symbol;     /* the driver's name for it */
    const char *name; /* the user's */
    cw_parameter *parameters;
    size_t parameter_count;
    size_t required_local[3];
    size_t max_work_group;
    size_t own_local_bytes;
    bool sliceable;
} cwi_cl_signature;

typedef struct cwi_cl_variant {
    struct cwi_cl_variant *next;
    cwi_cl_variant_key key;
    cl_program program;
} cwi_cl_variant;

typedef struct cwi_cl_build {
    cl_program program; /* NULL if it failed */
    cwi_error failure;
    cwi_cl_signature *signatures;
    size_t signature_count;
    bool has_variables; /* at program scope, which each variant would have its own of */
    bool has_types;

    pthread_mutex_t lock; /* for `variants` */
    cwi_cl_variant *variants;
} cwi_cl_build;

typedef struct cwi_cl_program {
    cwi_program_facts facts;
    cwi_cl_source source;
    cwi_device_set devices; /* those that built it */
    CWI_ARRAY(const char *) names;
    pthread_mutex_t typing;
    cwi_cl_build builds[];
} cwi_cl_program;

/* All that follows runs inside the driver's brackets. */

/* ---- program.c ---- */

/* Builds the source between two pieces of our own. NULL on failure: CW_ERROR_BUILD if the compiler
 * rejected it. */
cl_program cwi_cl_compile(cwi_cl_device *device, const cwi_cl_source *source, const char *before,
                          const char *after, cwi_error *error);

/* ---- signature.c ---- */

cl_int cwi_cl_read_signatures(cwi_cl_device *device, cwi_cl_build *build);
void cwi_cl_release_signatures(cwi_cl_build *build);

/* OpenCL C's name for a type, which is not CW_RECORD. */
const char *cwi_cl_type_name(cw_type type);

/* The type of a value, or the one that a pointer points to, as the source could spell it. */
cwi_phrase cwi_cl_spell_type(const cw_parameter *parameter);

/* ---- types.c ---- */

bool cwi_cl_is_unresolved(const cw_parameter *parameter);

/* Asks the compiler what the build's typedefs and structs are. */
cw_status cwi_cl_resolve_types(cwi_cl_device *device, const cwi_cl_source *source,
                               cwi_cl_build *build, cwi_error *error);

/* ---- variant.c ---- */

/* The program keeps what this returns. NULL on failure. A build extends `building`. */
cl_program cwi_cl_variant_of(cwi_cl_device *device, cwi_cl_program *program,
                             const cwi_cl_variant_key *key, cwi_interval *building,
                             cwi_error *error);

/* The name of the entry kernel for the build's signature at `position`. */
cwi_phrase cwi_cl_entry_name(size_t position);

/* Whether it is a value, or points to values. */
static inline bool cwi_cl_has_type(const cw_parameter *parameter)
{
    return parameter->kind == CW_PARAMETER_VALUE || parameter->kind == CW_PARAMETER_LOCAL ||
           cwi_cl_takes_shift(parameter);
}

#endif
