/* A kernel on all devices, and the driver's objects that launch it. */
#ifndef CWI_BACKEND_OPENCL_KERNEL_H
#define CWI_BACKEND_OPENCL_KERNEL_H

#include "backend/opencl/enqueue.h"
#include "backend/opencl/program.h"

/* What an argument was last set to. */
typedef struct cwi_cl_held_argument {
    size_t bytes; /* 0 if unknown */
    unsigned char value[24];
} cwi_cl_held_argument;

/* The kernel in one variant. A cl_kernel holds its arguments, so one thread uses an instance. */
typedef struct cwi_cl_instance {
    struct cwi_cl_instance *next;
    cwi_cl_disguise disguise;
    cl_kernel kernel;
    uint64_t releases; /* the device's count when the arguments were set */
    size_t argument_count;
    cwi_cl_held_argument arguments[];
} cwi_cl_instance;

typedef struct cwi_cl_kernel {
    cwi_kernel_facts facts;
    cwi_cl_program *program;
    uint64_t name_hash;
    struct {
        const cwi_cl_signature *signature;
        cwi_cl_instance *instances; /* those of the device's thread */
    } on[];
} cwi_cl_kernel;

cwi_kernel_facts *cwi_cl_open_kernel(cwi_backend *backend, cwi_program_facts *program,
                                     const char *name, cwi_error *error);
void cwi_cl_release_kernel(cwi_backend *backend, cwi_kernel_facts *facts);

/* These two run inside the driver's brackets. The first finds the instance in the list, or adds it.
 */
cwi_cl_instance *cwi_cl_instance_of(cwi_cl_enqueue *enqueue, cwi_cl_kernel *kernel,
                                    cwi_cl_instance **instances, const cwi_cl_disguise *disguise,
                                    cwi_error *error);
void cwi_cl_release_instances(cwi_cl_instance *instances);

#endif
