/* The driver's objects that launch a kernel, and the arguments that they hold. */
#include "backend/opencl/compiler/internal.h"

/* What an argument was last set to. */
typedef struct cached_argument {
    size_t bytes; /* 0 if unknown */
    unsigned char value[24];
} cached_argument;

struct cwi_cl_instance {
    cwi_cl_instance *next;
    cwi_cl_variant_key key;
    cl_kernel kernel;
    uint64_t releases; /* the device's count when the arguments were set */
    size_t argument_count;
    cached_argument arguments[];
};

static cwi_cl_instance *create_instance(cwi_cl_device *device, cwi_cl_kernel *kernel,
                                        const cwi_cl_variant_key *key, cwi_interval *building,
                                        cwi_error *error)
{
    unsigned position = device->facts->position;
    const cwi_cl_signature *signature = kernel->on[position].signature;
    size_t count = cwi_cl_parameter_count(signature, key);
    cwi_cl_instance *instance = cwi_alloc(1, sizeof *instance + count * sizeof(cached_argument));
    if (!instance) {
        cwi_fail_memory(error);
        return NULL;
    }
    instance->kernel = cwi_cl_create_variant_kernel(&kernel->program->builds[position], signature,
                                                    key, building, error);
    if (!instance->kernel) {
        free(instance);
        return NULL;
    }
    instance->key = *key;
    instance->argument_count = count;
    return instance;
}

cwi_cl_instance *cwi_cl_find_instance(cwi_cl_instance *instances, const cwi_cl_variant_key *key)
{
    while (instances && memcmp(&instances->key, key, sizeof *key) != 0) {
        instances = instances->next;
    }
    return instances;
}

cwi_cl_instance *cwi_cl_instance_of(cwi_cl_device *device, cwi_cl_kernel *kernel,
                                    cwi_cl_instance **instances, const cwi_cl_variant_key *key,
                                    cwi_interval *building, cwi_error *error)
{
    cwi_cl_instance *instance = cwi_cl_find_instance(*instances, key);
    if (!instance && (instance = create_instance(device, kernel, key, building, error))) {
        instance->next = *instances;
        *instances = instance;
    }
    return instance;
}

void cwi_cl_release_instances(cwi_cl_instance *instances)
{
    while (instances) {
        cwi_cl_instance *next = instances->next;
        clReleaseKernel(instances->kernel);
        free(instances);
        instances = next;
    }
}

cl_int cwi_cl_set_argument(cwi_cl_instance *instance, size_t position, const void *value,
                           size_t bytes)
{
    cached_argument *cached = &instance->arguments[position];
    bool fits = !value || bytes <= sizeof cached->value;
    if (fits && cached->bytes == bytes && (!value || memcmp(cached->value, value, bytes) == 0)) {
        return CL_SUCCESS;
    }
    cl_int code = clSetKernelArg(instance->kernel, (cl_uint)position, bytes, value);
    cached->bytes = code == CL_SUCCESS && fits ? bytes : 0;
    if (cached->bytes && value) {
        memcpy(cached->value, value, bytes);
    }
    return code;
}

cl_kernel cwi_cl_begin_arguments(cwi_cl_device *device, cwi_cl_instance *instance)
{
    uint64_t releases = atomic_load(&device->releases);
    if (instance->releases != releases) {
        instance->releases = releases;
        memset(instance->arguments, 0, instance->argument_count * sizeof *instance->arguments);
    }
    return instance->kernel;
}
