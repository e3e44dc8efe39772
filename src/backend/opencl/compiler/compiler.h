/* Programs, their kernels, and the variants in which a part of a launch looks like the whole. */
#ifndef CWI_BACKEND_OPENCL_COMPILER_COMPILER_H
#define CWI_BACKEND_OPENCL_COMPILER_COMPILER_H

#include "backend/opencl/devices/device.h"
#include "backend/opencl/subscripts/subscripts.h"
#include "reader/clang/clang.h"

/* How a variant makes a part of a launch look like the whole. All zero is the program itself. */
typedef struct cwi_cl_variant_key {
    size_t base[3];   /* added to the offset that the driver is given */
    size_t origin[3]; /* the task's global work offset, where the driver's does not carry it */
    size_t size[3];   /* of the whole range, along the axes where it is built in; else 0 */
    /* With shifts: a bit for each pointer that takes a layout, for each whose layout has
     * several cells, and for each whose data has several slices. Only the kernel that is launched
     * is built for them. */
    uint64_t packed, scattered, layered;
    /* If not 0, the launch has this rank but is enqueued with 3 dimensions, and the offset of the
     * last carries the size of the whole range along `carried_axis`. */
    uint16_t carrier_rank;
    uint16_t carried_axis;
    uint16_t replaces_ids; /* the work-item functions are replaced */
    uint8_t shifted;       /* kernels take a shift for each pointer */
    uint8_t isolated; /* the driver must not take it for the stream's; see launches/overlap.h */
} cwi_cl_variant_key;

static inline bool cwi_cl_is_variant(const cwi_cl_variant_key *key)
{
    return key->replaces_ids || key->shifted || key->isolated;
}

/* The driver's objects for a kernel in one variant. They hold its arguments, so one thread uses an
 * instance. */
typedef struct cwi_cl_instance cwi_cl_instance;

typedef struct cwi_cl_kernel {
    cwi_kernel_facts facts;
    struct cwi_cl_program *program;
    uint64_t name_hash;
    struct {
        const struct cwi_cl_signature *signature;
        unsigned uses;
        cwi_cl_instance *instances; /* those of the device's thread */
    } on[];
} cwi_cl_kernel;

/* A device's thread for building variants, which signals the device's wakeup after each. */
typedef struct cwi_cl_builder cwi_cl_builder;

cwi_cl_builder *cwi_cl_builder_open(cwi_cl_device *device, cwi_error *error);

/* Waits for the build that is under way. All programs have been released. It takes NULL. */
void cwi_cl_builder_close(cwi_cl_builder *builder);

/* With a builder for each device. */
cwi_program_facts *cwi_cl_build_program(cwi_backend *backend, cwi_cl_builder *const *builders,
                                        cwi_clang *clang, const cwi_source *source,
                                        cwi_error *error);
void cwi_cl_release_program(cwi_backend *backend, cwi_program_facts *facts);

cwi_kernel_facts *cwi_cl_open_kernel(cwi_backend *backend, cwi_program_facts *program,
                                     const char *name, cwi_error *error);
void cwi_cl_release_kernel(cwi_backend *backend, cwi_kernel_facts *facts);

/* The kernel's program, and its source; NULL if that differs between the kernel's devices. */
const cwi_program_facts *cwi_cl_kernel_program(const cwi_cl_kernel *kernel);
const cwi_cl_source *cwi_cl_kernel_source(const cwi_cl_kernel *kernel);

/* OpenCL C's name for a type, which is not CW_RECORD. */
const char *cwi_cl_type_name(cw_type type);

/* Only to await one does this call the driver. */
cwi_variant_status cwi_cl_variant_status(const cwi_cl_device *device, const cwi_cl_kernel *kernel,
                                         const cwi_cl_variant_key *key,
                                         cwi_variant_request request);

/* The rest runs inside the driver's brackets. */

/* NULL if the list has none. */
cwi_cl_instance *cwi_cl_find_instance(cwi_cl_instance *instances, const cwi_cl_variant_key *key);

/* Finds the instance in the list or adds it, which awaits its variant and extends `building`. */
cwi_cl_instance *cwi_cl_instance_of(cwi_cl_device *device, cwi_cl_kernel *kernel,
                                    cwi_cl_instance **instances, const cwi_cl_variant_key *key,
                                    cwi_interval *building, cwi_error *error);
void cwi_cl_release_instances(cwi_cl_instance *instances);

/* Calls the driver only if the value has changed. */
cl_int cwi_cl_set_argument(cwi_cl_instance *instance, size_t position, const void *value,
                           size_t bytes);

/* The driver's kernel, to be given its arguments next. */
cl_kernel cwi_cl_begin_arguments(cwi_cl_device *device, cwi_cl_instance *instance);

/* In a shifted variant these get a shift each, after the kernel's own parameters. */
static inline bool cwi_cl_takes_shift(const cw_parameter *parameter)
{
    return parameter->kind == CW_PARAMETER_GLOBAL || parameter->kind == CW_PARAMETER_CONSTANT;
}

#endif
