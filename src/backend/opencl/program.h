/* A program: its builds for each device, the signatures of its kernels, and its variants. */
#ifndef CWI_BACKEND_OPENCL_PROGRAM_H
#define CWI_BACKEND_OPENCL_PROGRAM_H

#include "backend/opencl/device.h"
#include "backend/opencl/source.h"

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

/* How a variant makes a part of a launch look like the whole. All zero is the program itself. */
typedef struct cwi_cl_disguise {
    size_t base[3]; /* added to the offset that the driver is given */
    size_t size[3]; /* of the whole range, along the axes where it is built in; else 0 */
    /* If not 0, the launch has this rank but is enqueued with 3 dimensions, and the offset of the
     * last carries the size of the whole range along `carried_axis`. */
    uint16_t carrier_rank;
    uint16_t carried_axis;
    uint16_t disguised; /* the work-item functions are replaced */
    uint8_t shifted;    /* there are entry kernels, which take a shift for each pointer */
    uint8_t apart;      /* the driver must not take it for the stream's; see overlap.h */
} cwi_cl_disguise;

typedef struct cwi_cl_variant {
    struct cwi_cl_variant *next;
    cwi_cl_disguise disguise;
    cl_program program;
} cwi_cl_variant;

typedef struct cwi_cl_build {
    cl_program program; /* NULL if it failed */
    cwi_error failure;
    cwi_cl_signature *signatures;
    size_t signature_count;
    bool has_variables; /* at program scope, which each variant would have its own of */
    bool probed;

    pthread_mutex_t lock; /* for `variants` */
    cwi_cl_variant *variants;
} cwi_cl_build;

typedef struct cwi_cl_program {
    cwi_program_facts facts;
    cwi_cl_source source;
    cwi_device_set devices; /* those that built it */
    CWI_ARRAY(const char *) names;
    pthread_mutex_t probing;
    cwi_cl_build builds[];
} cwi_cl_program;

/* ---- program.c ---- */

cwi_program_facts *cwi_cl_build_program(cwi_backend *backend, const cwi_source *source,
                                        cwi_error *error);
void cwi_cl_release_program(cwi_backend *backend, cwi_program_facts *facts);

/* The rest runs inside the driver's brackets. */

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

/* ---- probe.c ---- */

bool cwi_cl_needs_probe(const cw_parameter *parameter);

/* Asks the compiler what the build's typedefs and structs are. */
cw_status cwi_cl_probe(cwi_cl_device *device, const cwi_cl_source *source, cwi_cl_build *build,
                       cwi_error *error);

/* ---- variant.c ---- */

/* The program keeps what this returns. NULL on failure. A build extends `building`. */
cl_program cwi_cl_variant_of(cwi_cl_device *device, cwi_cl_program *program,
                             const cwi_cl_disguise *disguise, cwi_interval *building,
                             cwi_error *error);

/* The name of the entry kernel for the build's signature at `position`. */
cwi_phrase cwi_cl_entry_name(size_t position);

static inline bool cwi_cl_takes_shift(const cw_parameter *parameter)
{
    return parameter->kind == CW_PARAMETER_GLOBAL || parameter->kind == CW_PARAMETER_CONSTANT;
}

#endif
