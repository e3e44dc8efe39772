/* A workload in plain OpenCL: one in-order queue, and a kernel object for each launch of a pass. */
#include "harness/allocate.h"
#include "workload.h"

#include <CL/cl.h>
#include <err.h>

enum { MOST_PLATFORMS = 16 };

static workload work;
static cl_context context;
static cl_command_queue queue;
static cl_mem arrays[MOST_ARRAYS];
static cl_kernel first[MOST_LAUNCHES], pass[MOST_LAUNCHES];

static void check(cl_int status)
{
    if (status != CL_SUCCESS) {
        errx(EXIT_FAILURE, "plain OpenCL gave %d", status);
    }
}

static cl_device_id find_device(const char *kind)
{
    cl_device_type type = strcmp(kind, "gpu") == 0 ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    cl_device_id device = NULL;
    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++) {
        if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS) {
            return device;
        }
    }
    errx(EXIT_FAILURE, "there is no %s device", kind);
}

static void prepare(cl_program program, const launch *launches, cl_kernel *kernels)
{
    for (cl_int status = 0; launches->kernel; launches++, kernels++) {
        *kernels = clCreateKernel(program, launches->kernel, &status);
        check(status);
        for (cl_uint i = 0; launches->arrays[i]; i++) {
            check(clSetKernelArg(*kernels, i, sizeof(cl_mem), &arrays[launches->arrays[i] - '0']));
        }
    }
}

static void open_plain(const workload *given, const char *kind, const cw_runtime_params *params)
{
    (void)params;
    work = *given;
    cl_device_id device = find_device(kind);
    cl_int status = 0;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status);
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status);
    for (size_t i = 0; work.lengths[i]; i++) {
        float *values = allocate(work.lengths[i], sizeof *values);
        for (size_t at = 0; at < work.lengths[i]; at++) {
            values[at] = initial_value(at);
        }
        arrays[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, work.lengths[i] * sizeof *values,
                                   values, &status);
        check(status);
        free(values);
    }
    cl_program program = clCreateProgramWithSource(
        context, 2, (const char *[]){workload_source, by_hand_source}, NULL, &status);
    check(status);
    check(clBuildProgram(program, 1, &device, "", NULL, NULL));
    prepare(program, work.first, first);
    prepare(program, work.pass, pass);
    clReleaseProgram(program);
}

static void enqueue(const launch *launches, const cl_kernel *kernels)
{
    for (; launches->kernel; launches++, kernels++) {
        check(clEnqueueNDRangeKernel(queue, *kernels, 1, NULL, &launches->items, &(size_t){GROUP},
                                     0, NULL, NULL));
    }
}

static void run_plain(void)
{
    enqueue(work.first, first);
    for (size_t i = 0; i < work.passes; i++) {
        enqueue(work.pass, pass);
    }
    check(clFinish(queue));
}

static void close_plain(float *result)
{
    check(clEnqueueReadBuffer(queue, arrays[work.result], CL_TRUE, 0,
                              work.lengths[work.result] * sizeof *result, result, 0, NULL, NULL));
    for (size_t i = 0; work.first[i].kernel; i++) {
        clReleaseKernel(first[i]);
    }
    for (size_t i = 0; work.pass[i].kernel; i++) {
        clReleaseKernel(pass[i]);
    }
    for (size_t i = 0; work.lengths[i]; i++) {
        clReleaseMemObject(arrays[i]);
    }
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

const contender on_opencl = {open_plain, run_plain, close_plain};
