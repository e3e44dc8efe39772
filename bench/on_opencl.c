/* The workloads in plain OpenCL: one in-order queue, no events, and buffers made ahead. */
#include "implementations.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 16 };

typedef struct array {
    cl_mem buffer; /* arrays that live on the host share the first one's */
    cl_mem pinned;
    uint32_t *host;
} array;

static cl_device_id device;
static cl_context context;
static cl_command_queue the_queue;
static cl_kernel kernels[BENCH_KERNELS];
static array *arrays;

void bench_check(cl_int status, const char *call)
{
    if (status != CL_SUCCESS) {
        bench_fail("%s gave %d", call, status);
    }
}

const char *bench_device_name(cl_device_id id)
{
    static char name[BENCH_TEXT];
    clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof name, name, NULL);
    return name;
}

static cl_device_id find_device(cl_device_type type)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    for (cl_uint at = 0; at < count && at < MAX_PLATFORMS; at++) {
        cl_device_id found;
        if (clGetDeviceIDs(platforms[at], type, 1, &found, NULL) == CL_SUCCESS) {
            return found;
        }
    }
    return NULL;
}

double bench_has_gpu(const bench_workload *workload, unsigned variant)
{
    (void)workload;
    (void)variant;
    return find_device(CL_DEVICE_TYPE_GPU) != NULL;
}

static const char *start(const bench_setting *setting)
{
    bool gpu = strcmp(setting->devices, "gpu") == 0;
    device = find_device(gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
    if (!device) {
        bench_fail("there is no %s device", setting->devices);
    }
    cl_int status;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    bench_check(status, "clCreateContext");
    the_queue = clCreateCommandQueue(context, device, 0, &status);
    bench_check(status, "clCreateCommandQueue");

    const char *source = bench_source;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    bench_check(status, "clCreateProgramWithSource");
    bench_check(clBuildProgram(program, 1, &device, "", NULL, NULL), "clBuildProgram");
    for (size_t kernel = 0; kernel < BENCH_KERNELS; kernel++) {
        kernels[kernel] = clCreateKernel(program, bench_signatures[kernel].name, &status);
        bench_check(status, "clCreateKernel");
    }
    return bench_device_name(device);
}

static cl_mem create_buffer(cl_mem_flags flags, size_t bytes)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE | flags, bytes, NULL, &status);
    bench_check(status, "clCreateBuffer");
    return buffer;
}

static void upload(const array *from, size_t bytes)
{
    bench_check(clEnqueueWriteBuffer(the_queue, from->buffer, CL_FALSE, 0, bytes, from->host, 0,
                                     NULL, NULL),
                "clEnqueueWriteBuffer");
}

static void download(const array *to, size_t bytes)
{
    bench_check(
        clEnqueueReadBuffer(the_queue, to->buffer, CL_FALSE, 0, bytes, to->host, 0, NULL, NULL),
        "clEnqueueReadBuffer");
}

static void finish(void)
{
    bench_check(clFinish(the_queue), "clFinish");
}

static void load(const bench_case *work)
{
    bench_home home = work->workload.home;
    size_t bytes = work->array_bytes;
    arrays = bench_allocate(work->workload.arrays * sizeof *arrays);
    for (size_t at = 0; at < work->workload.arrays; at++) {
        array *item = &arrays[at];
        bool shares = home != BENCH_ON_DEVICE && at > 0;
        *item = (array){.buffer = shares ? arrays[0].buffer : create_buffer(0, bytes)};
        if (home == BENCH_IN_PINNED) {
            cl_int status;
            item->pinned = create_buffer(CL_MEM_ALLOC_HOST_PTR, bytes);
            item->host =
                clEnqueueMapBuffer(the_queue, item->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                   bytes, 0, NULL, NULL, &status);
            bench_check(status, "clEnqueueMapBuffer");
        } else {
            item->host = bench_allocate(bytes);
        }
        bench_case_fill(work, at, item->host);
        if (home == BENCH_ON_DEVICE) {
            upload(item, bytes);
        }
    }
    finish();
}

void bench_launch(cl_command_queue queue, cl_kernel kernel, const bench_case *work,
                  const bench_task *task, const cl_mem *buffers)
{
    cl_uint position = 0;
    cl_int status = CL_SUCCESS;
    for (; position <= bench_signatures[task->kernel].inputs; position++) {
        status |= clSetKernelArg(kernel, position, sizeof(cl_mem), &buffers[position]);
    }
    status |= clSetKernelArg(kernel, position, sizeof(cl_uint), &task->number);
    status |= clSetKernelArg(kernel, position + 1, sizeof(cl_uint), &work->workload.parameter);
    bench_check(status, "clSetKernelArg");
    bench_check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &work->workload.elements,
                                       &work->group, 0, NULL, NULL),
                "clEnqueueNDRangeKernel");
}

static void run(const bench_case *work)
{
    bool streams = work->workload.home != BENCH_ON_DEVICE;
    for (size_t number = 0; number < work->workload.tasks; number++) {
        const bench_task *task = &work->tasks[number];
        cl_mem buffers[1 + BENCH_WIDTH];
        for (unsigned at = 0; at <= bench_signatures[task->kernel].inputs; at++) {
            buffers[at] = arrays[task->arrays[at]].buffer;
        }
        if (streams) {
            upload(&arrays[task->arrays[0]], work->array_bytes);
        }
        bench_launch(the_queue, kernels[task->kernel], work, task, buffers);
        if (streams) {
            download(&arrays[task->arrays[0]], work->array_bytes);
        }
        if (work->workload.one_by_one) {
            finish();
        }
    }
    finish();
}

static void verify(const bench_case *work)
{
    for (size_t at = 0; at < work->workload.arrays; at++) {
        if (work->workload.home == BENCH_ON_DEVICE) {
            download(&arrays[at], work->array_bytes);
            finish();
        }
        bench_case_verify(work, at, arrays[at].host);
    }
}

static void unload(const bench_case *work)
{
    for (size_t at = 0; at < work->workload.arrays; at++) {
        if (arrays[at].pinned) {
            clEnqueueUnmapMemObject(the_queue, arrays[at].pinned, arrays[at].host, 0, NULL, NULL);
            clReleaseMemObject(arrays[at].pinned);
        } else {
            free(arrays[at].host);
        }
        if (work->workload.home == BENCH_ON_DEVICE || at == 0) {
            clReleaseMemObject(arrays[at].buffer);
        }
    }
    finish();
    free(arrays);
}

const bench_implementation bench_on_opencl = {"plain", false, start, load, run, verify, unload};

/* ---- The link alone ---- */

/* The first half of the arrays go up in turn, while a second queue brings a buffer that holds the
 * first array down into the second half. */
static cl_command_queue down_queue;
static cl_mem down_buffer;

static void load_link(const bench_case *work)
{
    load(work);
    cl_int status;
    down_queue = clCreateCommandQueue(context, device, 0, &status);
    bench_check(status, "clCreateCommandQueue");
    down_buffer = create_buffer(0, work->array_bytes);
    upload(&(array){.buffer = down_buffer, .host = arrays[0].host}, work->array_bytes);
    finish();
}

static void run_link(const bench_case *work)
{
    size_t half = work->workload.arrays / 2;
    for (size_t number = 0; number < work->workload.tasks; number++) {
        upload(&arrays[number % half], work->array_bytes);
        bench_check(clEnqueueReadBuffer(down_queue, down_buffer, CL_FALSE, 0, work->array_bytes,
                                        arrays[half + number % half].host, 0, NULL, NULL),
                    "clEnqueueReadBuffer");
        clFlush(the_queue);
        clFlush(down_queue);
    }
    finish();
    bench_check(clFinish(down_queue), "clFinish");
}

static void verify_link(const bench_case *work)
{
    size_t half = work->workload.arrays / 2;
    bool right = true;
    for (size_t at = half; at < 2 * half; at++) {
        right &= memcmp(arrays[at].host, arrays[0].host, work->array_bytes) == 0;
    }
    download(&arrays[half], work->array_bytes);
    finish();
    const uint32_t *last_up = arrays[(work->workload.tasks - 1) % half].host;
    if (!right || memcmp(arrays[half].host, last_up, work->array_bytes) != 0) {
        bench_fail("a copy came out wrong");
    }
}

static void unload_link(const bench_case *work)
{
    clReleaseMemObject(down_buffer);
    clReleaseCommandQueue(down_queue);
    unload(work);
}

const bench_implementation bench_on_link = {"plain",  false,       start,      load_link,
                                            run_link, verify_link, unload_link};
