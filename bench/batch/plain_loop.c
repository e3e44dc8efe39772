/* Load, run, save, one file after another: a batch as it is written by hand in OpenCL.
 *
 * Usage: batch-plain-loop gpu|cpu KERNELS COMPRESSION OUTPUT_FOLDER FILE...
 * The files are pictures of three channels, or TIFFs of 16 bits, which are saved with COMPRESSION:
 * none or deflate. It reads and writes files with the command's own code, and makes its buffers
 * once, so only the overlap differs. It prints the seconds of its loop. */
#include "files/array_file.h"
#include "files/identify.h"
#include "support/path.h"

#include <CL/cl.h>

#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct device {
    cl_context context;
    cl_command_queue queue;
    cl_kernel blur;
    cl_mem buffers[2];
    size_t capacity;
    void *pixels;
} device;

static void check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        say("%s failed with %d", what, status);
        exit(EXIT_FAILURE);
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static cl_device_id find_device(cl_device_type type)
{
    cl_platform_id platforms[16];
    cl_uint count = 0;
    check(clGetPlatformIDs(COUNT_OF(platforms), platforms, &count), "listing the platforms");
    cl_device_id found = NULL;
    cl_int status = CL_DEVICE_NOT_FOUND;
    for (size_t i = 0; status != CL_SUCCESS && i < smaller(count, COUNT_OF(platforms)); i++) {
        status = clGetDeviceIDs(platforms[i], type, 1, &found, NULL);
    }
    check(status, "finding a device");
    return found;
}

static device open_device(cl_device_type type, const char *kernels, const char *name)
{
    static char text[1 << 16];
    FILE *file = fopen(kernels, "r");
    check(file && fread(text, 1, sizeof text - 1, file) ? CL_SUCCESS : CL_INVALID_VALUE, kernels);
    fclose(file);

    cl_device_id id = find_device(type);
    cl_int status = CL_SUCCESS;
    device made = {.context = clCreateContext(NULL, 1, &id, NULL, NULL, &status)};
    made.queue = clCreateCommandQueue(made.context, id, 0, &status);
    cl_program program =
        clCreateProgramWithSource(made.context, 1, (const char *[]){text}, NULL, &status);
    check(clBuildProgram(program, 1, &id, "", NULL, NULL), "the build");
    made.blur = clCreateKernel(program, name, &status);
    check(status, "creating the kernel");
    return made;
}

static void reserve(device *on, size_t bytes)
{
    for (cl_uint i = 0; bytes > on->capacity && i < 2; i++) {
        if (on->buffers[i]) {
            clReleaseMemObject(on->buffers[i]);
        }
        on->buffers[i] = clCreateBuffer(on->context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
        check(clSetKernelArg(on->blur, i, sizeof(cl_mem), &on->buffers[i]), "a buffer");
    }
    on->capacity = larger(on->capacity, bytes);
    on->pixels = allocated(realloc(on->pixels, larger(on->capacity, 1)));
}

static void blur(const device *on, const shape *layout)
{
    const size_t range[] = {layout->size.x, layout->size.y};
    size_t bytes = shape_bytes(layout);
    for (cl_uint axis = 0; axis < 2; axis++) {
        check(clSetKernelArg(on->blur, 2 + axis, sizeof(cl_int), &(cl_int){(cl_int)range[axis]}),
              "a size");
    }
    check(clEnqueueWriteBuffer(on->queue, on->buffers[0], CL_FALSE, 0, bytes, on->pixels, 0, NULL,
                               NULL),
          "the upload");
    check(clEnqueueNDRangeKernel(on->queue, on->blur, 2, NULL, range, NULL, 0, NULL, NULL),
          "the launch");
    check(clEnqueueReadBuffer(on->queue, on->buffers[1], CL_TRUE, 0, bytes, on->pixels, 0, NULL,
                              NULL),
          "the download");
}

static bool process(device *on, input_file source, output_file target, const char *folder,
                    problem *trouble)
{
    shape layout;
    if (!array_file_describe(&source, &layout, trouble)) {
        return false;
    }
    reserve(on, shape_bytes(&layout));
    if (!array_file_read(&source, &layout, on->pixels, trouble)) {
        return false;
    }
    blur(on, &layout);
    char *path = text_format("%s/%s", folder, path_name(source.path));
    target.path = path;
    bool saved = array_file_write(&target, (format_output){layout, .elements = on->pixels},
                                  &(uint64_t){0}, trouble);
    free(path);
    return saved;
}

int main(int count, char **arguments)
{
    const file_format *format = count > 5 ? format_of_path(arguments[5]) : NULL;
    if (!format) {
        say("usage: batch-plain-loop gpu|cpu KERNELS COMPRESSION OUTPUT_FOLDER FILE...");
        return OUTCOME_MISTAKE;
    }
    bool wants_gpu = strcmp(arguments[1], "gpu") == 0;
    bool is_tiff = format == &format_tiff;
    device on = open_device(wants_gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU, arguments[2],
                            is_tiff ? "blur_deep" : "blur");
    problem trouble = {0};
    input_file source = {.format = format, .options.asked.channels = is_tiff ? 1 : 3};
    output_file target = {.format = format};
    target.options.compression =
        strcmp(arguments[3], "deflate") == 0 ? COMPRESS_DEFLATE : COMPRESS_NONE;
    double start = now();
    for (int next = 5; next < count && trouble.outcome == OUTCOME_DONE; next++) {
        source.path = arguments[next];
        process(&on, source, target, arguments[4], &trouble);
    }
    printf("%f\n", now() - start);
    free(on.pixels);
    return (int)problem_report(&trouble);
}
