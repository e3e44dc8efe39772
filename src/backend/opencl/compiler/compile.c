/* Has the driver compile a text, and answer questions about one. */
#include "backend/opencl/compiler/internal.h"
#include "backend/opencl/devices/enqueue.h"

static void fail_with_log(cwi_cl_device *device, cl_program program, const char *text, cl_int code,
                          cwi_error *error)
{
    size_t bytes = 0;
    (void)clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *raw = cwi_alloc(bytes + 1, 1);
    if (raw) {
        (void)clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, bytes, raw, NULL);
    }
    char *log = raw ? cwi_cl_translate_log(raw, text) : NULL;
    if (!log) {
        cwi_fail_memory(error);
    } else {
        cwi_fail(error, CW_ERROR_BUILD, "the compiler of '%s' rejected %s:\n%s", device->name.text,
                 code == CL_INVALID_BUILD_OPTIONS ? "the options" : "it",
                 *log ? log : cwi_cl_code_phrase(code).text);
    }
    free(log);
    free(raw);
}

cl_program cwi_cl_compile(cwi_cl_device *device, const cwi_cl_source *source, const char *before,
                          const char *after, cwi_error *error)
{
    char *text = cwi_cl_surround(source, before, after);
    char *options = device->identity
                        ? cwi_format("%s -DCLWEAVE_BUILD=%u", source->options, device->identity)
                        : cwi_strdup(source->options);
    if (!text || !options) {
        free(options);
        free(text);
        cwi_fail_memory(error);
        return NULL;
    }
    cl_int code = CL_SUCCESS;
    cl_program program =
        clCreateProgramWithSource(device->context, 1, &(const char *){text}, NULL, &code);
    if (code == CL_SUCCESS) {
        code = clBuildProgram(program, 1, &device->id, options, NULL, NULL);
    }
    /* NVIDIA reports what its assembler rejects as an invalid binary. */
    if (code == CL_BUILD_PROGRAM_FAILURE || code == CL_INVALID_BUILD_OPTIONS ||
        code == CL_INVALID_BINARY) {
        fail_with_log(device, program, text, code, error);
    } else if (code != CL_SUCCESS) {
        cwi_cl_fail(error, code, cwi_phrase_of("'%s' could not build it", device->name.text).text);
    }
    free(options);
    free(text);
    if (code != CL_SUCCESS && program) {
        clReleaseProgram(program);
    }
    return code == CL_SUCCESS ? program : NULL;
}

cl_int cwi_cl_run_query(cwi_cl_device *device, cl_program program, void *answer, size_t bytes)
{
    cwi_cl_enqueue enqueue = {.device = device, .wants_events = true};
    const size_t one = 1;
    cl_mem memory = NULL;
    cl_int code = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, "clweave_query", &code);
    if (code == CL_SUCCESS) {
        memory = clCreateBuffer(device->context, 0, bytes, NULL, &code);
    }
    code = code ? code : clSetKernelArg(kernel, 0, sizeof memory, &memory);
    code = code ? code : cwi_cl_side_queue(device, &enqueue.queue);
    code = code ? code
                : cwi_cl_enqueued(&enqueue,
                                  clEnqueueNDRangeKernel(enqueue.queue, kernel, 1, NULL, &one, &one,
                                                         CWI_CL_EVENTS(&enqueue)));
    code = code ? code
                : cwi_cl_enqueued(&enqueue,
                                  clEnqueueReadBuffer(enqueue.queue, memory, CL_FALSE, 0, bytes,
                                                      answer, CWI_CL_EVENTS(&enqueue)));
    if (!cwi_cl_finish(&enqueue)) {
        code = CL_DEVICE_NOT_AVAILABLE;
    }
    if (memory) {
        clReleaseMemObject(memory);
    }
    if (kernel) {
        clReleaseKernel(kernel);
    }
    return code;
}

bool cwi_cl_ask_compiler(void *device, const cwi_cl_source *question,
                         char answer[CWI_CL_LONGEST_ANSWER], cwi_error *error)
{
    cwi_phrase kernel =
        cwi_phrase_of(";\n__kernel void clweave_query(__global char *to) {\n"
                      "for (int i = 0; i < %d; i++)\n"
                      "to[i] = i < (int)sizeof clweave_answer ? clweave_answer[i] : 0; }\n",
                      CWI_CL_LONGEST_ANSWER);
    cwi_error failure = {0};
    cl_program program = cwi_cl_compile(
        device, question, "__constant char clweave_answer[] = \"\"\n", kernel.text, &failure);
    if (program) {
        cl_int code = cwi_cl_run_query(device, program, answer, CWI_CL_LONGEST_ANSWER);
        answer[CWI_CL_LONGEST_ANSWER - 1] = '\0';
        clReleaseProgram(program);
        if (code != CL_SUCCESS) {
            cwi_cl_fail(&failure, code, "the files that it includes could not be found out");
        }
    }
    bool answered = failure.status == CW_OK;
    if (failure.status != CW_ERROR_BUILD) {
        cwi_fail_from(error, &failure);
    }
    cwi_error_clear(&failure);
    return answered;
}
