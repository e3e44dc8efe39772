/* The contender in plain OpenCL: one in-order queue, no events, and blocking transfers. */
#include "contender.h"

#include <CL/cl.h>
#include <err.h>
#include <stdlib.h>

enum { MAX_PLATFORMS = 16, NAME_BYTES = 256 };

/* What this contender hands out as a cw_data, which applications never look into. */
typedef struct buffer {
    cl_mem memory;
    size_t bytes;
} buffer;

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernels[APP_MAX_KERNELS];

static void check(cl_int status, const char *call)
{
    if (status != CL_SUCCESS) {
        errx(EXIT_FAILURE, "%s gave %d", call, status);
    }
}

static void choose_device(const char *kind)
{
    cl_device_type type = strcmp(kind, "gpu") == 0 ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    for (cl_uint at = 0; at < count && at < MAX_PLATFORMS; at++) {
        if (clGetDeviceIDs(platforms[at], type, 1, &device, NULL) == CL_SUCCESS) {
            return;
        }
    }
    errx(EXIT_FAILURE, "there is no %s device; see --devices", kind);
}

static void start(const app *program, contender_devices devices)
{
    choose_device(devices.list);
    cl_int status;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "clCreateContext");
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "clCreateCommandQueue");

    const char *source = program->source;
    cl_program built = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "clCreateProgramWithSource");
    check(clBuildProgram(built, 1, &device, "", NULL, NULL), "clBuildProgram");
    for (size_t at = 0; at < APP_MAX_KERNELS && program->kernels[at]; at++) {
        kernels[at] = clCreateKernel(built, program->kernels[at], &status);
        check(status, "clCreateKernel");
    }
    clReleaseProgram(built);
}

static void stop(void)
{
    for (size_t at = 0; at < APP_MAX_KERNELS && kernels[at]; at++) {
        clReleaseKernel(kernels[at]);
    }
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

static const char *device_name(size_t position)
{
    static char name[NAME_BYTES];
    clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    return position == 0 ? name : NULL;
}

static cw_data *create(const char *name, cw_type type, cw_size size)
{
    (void)name;
    buffer *made = allocate(1, sizeof *made);
    made->bytes = size.x * size.y * size.z * cw_type_bytes(type);
    cl_int status;
    made->memory = clCreateBuffer(context, CL_MEM_READ_WRITE, made->bytes, NULL, &status);
    check(status, "clCreateBuffer");
    return (cw_data *)made;
}

static void release(cw_data *array)
{
    check(clReleaseMemObject(((buffer *)array)->memory), "clReleaseMemObject");
    free(array);
}

static void write_array(cw_data *array, const void *from)
{
    const buffer *to = (const buffer *)array;
    check(clEnqueueWriteBuffer(queue, to->memory, CL_TRUE, 0, to->bytes, from, 0, NULL, NULL),
          "clEnqueueWriteBuffer");
}

static void read_array(cw_data *array, void *to)
{
    const buffer *from = (const buffer *)array;
    check(clEnqueueReadBuffer(queue, from->memory, CL_TRUE, 0, from->bytes, to, 0, NULL, NULL),
          "clEnqueueReadBuffer");
}

static void launch(unsigned kernel, cw_size range, cw_size local, cw_args args)
{
    for (cl_uint at = 0; at < args.count; at++) {
        const cw_arg *arg = &args.items[at];
        const buffer *array = (const buffer *)arg->data;
        check(array ? clSetKernelArg(kernels[kernel], at, sizeof(cl_mem), &array->memory)
                    : clSetKernelArg(kernels[kernel], at, cw_type_bytes(arg->type), arg->scalar),
              "clSetKernelArg");
    }
    check(clEnqueueNDRangeKernel(queue, kernels[kernel], (cl_uint)range.rank, NULL,
                                 (size_t[]){range.x, range.y, range.z},
                                 (size_t[]){local.x, local.y, local.z}, 0, NULL, NULL),
          "clEnqueueNDRangeKernel");
}

static void finish(unsigned times)
{
    (void)times;
    check(clFinish(queue), "clFinish");
}

const contender on_opencl = {start,       stop,       device_name, create, release,
                             write_array, read_array, launch,      finish, .builds_graphs = false};
