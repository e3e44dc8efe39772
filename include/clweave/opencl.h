/* Library tasks: calls of other OpenCL code, such as CLBlast, on the device that clweave chooses.
 */
#ifndef CLWEAVE_OPENCL_H
#define CLWEAVE_OPENCL_H

#include <clweave/clweave.h>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A box of some data on a device. Element (x, y, z) of the box, counted from its origin, is
 * offset + x + y * row_pitch + z * slice_pitch elements into `memory`. */
typedef struct cw_buffer_view {
    cl_mem memory; /* NULL for an empty box */
    size_t offset;
    cw_box box;
    size_t row_pitch;
    size_t slice_pitch;
} cw_buffer_view;

/* Adds a task whose `function` enqueues work on cw_call_queue, and on no other queue, and returns
 * without waiting for it. Its arguments are values, and fixed regions of data. The function runs on
 * the chosen device's thread. Such functions take turns in the whole process, so the library need
 * not be thread-safe; the work that they enqueue overlaps. */
CW_API cw_task cw_graph_add_library(cw_graph *graph, const cw_task_params *params);

/* These are for the function of a library task. What they return is valid until it returns; in a
 * host task it is NULL or cleared. */
CW_API cl_command_queue cw_call_queue(const cw_call *call);
CW_API cw_device *cw_call_device(const cw_call *call);
CW_API cw_buffer_view cw_call_buffer(const cw_call *call, size_t position);

/* The device and its context, for setting things up ahead. The runtime owns them. NULL in a
 * simulation. */
CW_API cl_device_id cw_device_opencl_id(const cw_device *device);
CW_API cl_context cw_device_opencl_context(const cw_device *device);

#ifdef __cplusplus
}
#endif

#endif
