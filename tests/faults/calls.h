/* The OpenCL functions that the layer stands in front of, by the shape of their wrappers. Each has
 * its name, its own parameters, and those again as arguments. */
#ifndef TESTS_FAULTS_CALLS_H
#define TESTS_FAULTS_CALLS_H

/* clang-format off */

/* These end with a question and the room for its answer. */
#define QUERIES(X) \
    X(clGetPlatformInfo, (cl_platform_id a), (a)) \
    X(clGetDeviceInfo, (cl_device_id a), (a)) \
    X(clGetContextInfo, (cl_context a), (a)) \
    X(clGetProgramInfo, (cl_program a), (a)) \
    X(clGetKernelInfo, (cl_kernel a), (a)) \
    X(clGetKernelArgInfo, (cl_kernel a, cl_uint b), (a, b))

/* These return a code. The last column is an object of the context, if there is one. */
#define ACTIONS(X) \
    X(clGetDeviceIDs, (cl_platform_id a, cl_device_type b, cl_uint c, cl_device_id *d, cl_uint *e), \
      (a, b, c, d, e), NULL) \
    X(clCreateSubDevices, (cl_device_id a, const cl_device_partition_property *b, cl_uint c, \
      cl_device_id *d, cl_uint *e), (a, b, c, d, e), NULL) \
    X(clGetSupportedImageFormats, (cl_context a, cl_mem_flags b, cl_mem_object_type c, cl_uint d, \
      cl_image_format *e, cl_uint *f), (a, b, c, d, e, f), a) \
    X(clBuildProgram, (cl_program a, cl_uint b, const cl_device_id *c, const char *d, \
      void (CL_CALLBACK *e)(cl_program, void *), void *f), (a, b, c, d, e, f), a)

/* These end with a place for the code. Then come the result's type, an object of its context, and
 * the bytes of the device's memory that it takes. */
#define CREATIONS(X) \
    X(clCreateContext, (const cl_context_properties *a, cl_uint b, const cl_device_id *c, \
      void (CL_CALLBACK *d)(const char *, const void *, size_t, void *), void *e), \
      (a, b, c, d, e), cl_context, NULL, 0) \
    X(clCreateCommandQueue, (cl_context a, cl_device_id b, cl_command_queue_properties c), \
      (a, b, c), cl_command_queue, a, 0) \
    X(clCreateBuffer, (cl_context a, cl_mem_flags b, size_t c, void *d), (a, b, c, d), cl_mem, a, \
      b & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR) ? 0 : c) \
    X(clCreateImage, (cl_context a, cl_mem_flags b, const cl_image_format *c, \
      const cl_image_desc *d, void *e), (a, b, c, d, e), cl_mem, a, \
      d->image_width * d->image_height * 4) \
    X(clCreateSampler, (cl_context a, cl_bool b, cl_addressing_mode c, cl_filter_mode d), \
      (a, b, c, d), cl_sampler, a, 0) \
    X(clCreateProgramWithSource, (cl_context a, cl_uint b, const char **c, const size_t *d), \
      (a, b, c, d), cl_program, a, 0) \
    X(clCreateKernel, (cl_program a, const char *b), (a, b), cl_kernel, a, 0)

/* These start with a queue and end with events. The last two columns are the objects they use. */
#define COMMANDS(X) \
    X(clEnqueueReadBuffer, (cl_mem a, cl_bool b, size_t c, size_t d, void *e), \
      (a, b, c, d, e), a, NULL) \
    X(clEnqueueWriteBuffer, (cl_mem a, cl_bool b, size_t c, size_t d, const void *e), \
      (a, b, c, d, e), a, NULL) \
    X(clEnqueueCopyBuffer, (cl_mem a, cl_mem b, size_t c, size_t d, size_t e), \
      (a, b, c, d, e), a, b) \
    X(clEnqueueFillBuffer, (cl_mem a, const void *b, size_t c, size_t d, size_t e), \
      (a, b, c, d, e), a, NULL) \
    X(clEnqueueReadBufferRect, (cl_mem a, cl_bool b, const size_t *c, const size_t *d, \
      const size_t *e, size_t f, size_t g, size_t h, size_t i, void *j), \
      (a, b, c, d, e, f, g, h, i, j), a, NULL) \
    X(clEnqueueWriteBufferRect, (cl_mem a, cl_bool b, const size_t *c, const size_t *d, \
      const size_t *e, size_t f, size_t g, size_t h, size_t i, const void *j), \
      (a, b, c, d, e, f, g, h, i, j), a, NULL) \
    X(clEnqueueCopyBufferRect, (cl_mem a, cl_mem b, const size_t *c, const size_t *d, \
      const size_t *e, size_t f, size_t g, size_t h, size_t i), (a, b, c, d, e, f, g, h, i), a, b) \
    X(clEnqueueReadImage, (cl_mem a, cl_bool b, const size_t *c, const size_t *d, size_t e, \
      size_t f, void *g), (a, b, c, d, e, f, g), a, NULL) \
    X(clEnqueueWriteImage, (cl_mem a, cl_bool b, const size_t *c, const size_t *d, size_t e, \
      size_t f, const void *g), (a, b, c, d, e, f, g), a, NULL) \
    X(clEnqueueCopyBufferToImage, (cl_mem a, cl_mem b, size_t c, const size_t *d, \
      const size_t *e), (a, b, c, d, e), a, b) \
    X(clEnqueueCopyImageToBuffer, (cl_mem a, cl_mem b, const size_t *c, const size_t *d, \
      size_t e), (a, b, c, d, e), a, b) \
    X(clEnqueueMigrateMemObjects, (cl_uint a, const cl_mem *b, cl_mem_migration_flags c), \
      (a, b, c), b[0], NULL)

/* These have a clRetain and a clRelease function. */
#define OBJECTS(X) \
    X(Context, cl_context) X(CommandQueue, cl_command_queue) X(MemObject, cl_mem) \
    X(Sampler, cl_sampler) X(Program, cl_program) X(Kernel, cl_kernel) X(Event, cl_event)

/* These have wrappers of their own. */
#define OTHERS(X) \
    X(clCreateKernelsInProgram) X(clSetKernelArg) X(clGetEventInfo) X(clSetEventCallback) \
    X(clGetProgramBuildInfo) X(clGetEventProfilingInfo) X(clFlush) X(clSetCommandQueueProperty) \
    X(clEnqueueNDRangeKernel) X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject) \
    X(clEnqueueMarkerWithWaitList) X(clEnqueueBarrierWithWaitList) X(clGetKernelWorkGroupInfo)

/* clang-format on */

#endif
